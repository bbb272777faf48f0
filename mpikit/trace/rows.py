"""Lists of calls, operations, messages or collectives, whose objects are made on first use.

A million calls take about 100 MB as columns of numbers, and 1 GB as objects. So code that runs on
every trace does not go through a whole list. It asks `where`, which looks at one item of each
*sort*: the rounds of a loop give items of the same sort. `sorts.py` says what they have in common.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any, Generic, TypeVar, overload

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import Flags, Ints

_PAGE_BITS = 8  # objects are kept in pages, so that a few take little room, and so do all
_PAGE_SIZE = 1 << _PAGE_BITS


class Item:
    """An object for one row of a table.

    Attributes:
        row: its place in the trace's columns.
    """

    __slots__ = ("_table", "row")
    row: int
    _table: "Table[Any]"


T = TypeVar("T", bound=Item)


def _fill_and_get(self: Item, name: str) -> Any:
    self._table.fill(self)
    return getattr(self, name)


_BLANK_CLASSES: dict[type, type] = {}


def _blank_class(cls: type[T]) -> type[T]:
    """The class of an item whose fields are not set yet. Using one of them sets them all.

    An item then changes its class, because `__getattr__` slows down every attribute.
    """
    if cls not in _BLANK_CLASSES:
        members = {"__slots__": (), "__getattr__": _fill_and_get}
        _BLANK_CLASSES[cls] = type(cls.__name__, (cls,), members)
    return _BLANK_CLASSES[cls]


class Table(Generic[T]):
    """All the items of one class in a trace. A row always gives the same object."""

    def __init__(
        self, cls: type[T], fields: Callable[[int], Iterable[Any]], sorts: Callable[[], Ints]
    ) -> None:
        """`fields` gives the arguments of the class for a row, and `sorts` each row's sort."""
        self._class = cls
        self._blank = _blank_class(cls)
        self._fields = fields
        self._sorts = sorts
        self._pages: dict[int, list[T | None]] = defaultdict(lambda: [None] * _PAGE_SIZE)

    @cached_property
    def sorts(self) -> Ints:
        """By row, the number of its sort."""
        return self._sorts()

    @cached_property
    def samples(self) -> list[int]:
        """By sort, the first row of that sort."""
        firsts: list[int] = arrays.first_rows(self.sorts).tolist()
        return firsts

    @property
    def room(self) -> int:
        """How many items its pages have room for. That is about their number, if there are many."""
        return len(self._pages) * _PAGE_SIZE

    def link(self, row: int) -> T:
        """The item for this row, to be put in a field of another. It may still be blank."""
        page = self._pages[row >> _PAGE_BITS]
        item = page[row % _PAGE_SIZE]
        if item is None:
            item = page[row % _PAGE_SIZE] = object.__new__(self._blank)
            item._table = self
            item.row = row
        return item

    def fill(self, item: T) -> None:
        """Set the fields of a blank item."""
        self._class.__init__(item, *self._fields(item.row))
        item.__class__ = self._class

    def __getitem__(self, row: int) -> T:
        item = self.link(row)
        if type(item) is self._blank:
            self.fill(item)
        return item

    def by_row(self, function: Callable[[T], int]) -> Ints:
        """A narrowed column with a number for every row. The function sees one of each sort."""
        by_sort = arrays.ints(function(self[row]) for row in self.samples)
        return arrays.narrowed(by_sort)[self.sorts]


class Rows(Sequence[T]):
    """A list of some items of a table. It cannot be changed.

    Attributes:
        table: from which they come.
    """

    __slots__ = ("_rows", "table")

    def __init__(self, table: Table[T], rows: range | Ints) -> None:
        self.table = table
        self._rows = rows

    @property
    def rows(self) -> Ints:
        """The row of each item."""
        rows = self._rows
        if isinstance(rows, range):
            return np.arange(rows.start, rows.stop, rows.step, dtype=np.int32)
        return rows

    @property
    def sorts(self) -> Ints:
        """The sort of each item."""
        rows = self._rows
        is_slice = isinstance(rows, range) and rows.step == 1
        return self.table.sorts[slice(rows[0], rows[-1] + 1) if is_slice and rows else self.rows]

    def where(self, test: Callable[[T], object]) -> "Rows[T]":
        """The items that pass a test. That must give the same for all items of one sort."""
        if not self:
            return self
        table = self.table
        sorts = self.sorts
        passes = np.zeros(len(table.samples), np.bool_)
        passes[sorts] = True
        present = passes.nonzero()[0].tolist()
        passes[present] = [bool(test(table[table.samples[sort]])) for sort in present]
        return self.only(passes[sorts])

    def only(self, chosen: Flags | Ints) -> "Rows[T]":
        """The items with a true flag, or those at these places."""
        return Rows(self.table, self.rows[chosen])

    def one_of_each_sort(self) -> "Rows[T]":
        """The first item of each sort, in the order of this list."""
        firsts = arrays.first_rows(self.sorts)
        return self.only(np.sort(firsts[firsts >= 0]))

    def one_of_each(self, column: Ints) -> "Rows[T]":
        """The first item of each sort and each value in a column of its table, in order."""
        return self.only(
            np.sort(arrays.first_rows(arrays.number_alike(self.sorts, column[self.rows])))
        )

    def counted(self) -> Iterator[tuple[T, int]]:
        """The first item of each sort, with the number of items of that sort."""
        firsts = self.one_of_each_sort()
        return zip(firsts, np.bincount(self.sorts)[firsts.sorts].tolist(), strict=True)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[T]:
        rows = self._rows
        return map(self.table.__getitem__, rows if isinstance(rows, range) else rows.data)

    def __reversed__(self) -> Iterator[T]:
        return iter(self[::-1])

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> "Rows[T]": ...

    def __getitem__(self, index: int | slice) -> "T | Rows[T]":
        if isinstance(index, slice):
            return Rows(self.table, self._rows[index])
        return self.table[int(self._rows[index])]

    def __contains__(self, item: object) -> bool:
        is_of_table = isinstance(item, Item) and getattr(item, "_table", None) is self.table
        return is_of_table and item.row in self._rows  # type: ignore[attr-defined]

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rows | list | tuple):
            return NotImplemented
        return len(self) == len(other) and list(self) == list(other)

    def __add__(self, other: Iterable[T]) -> list[T]:
        return [*self, *other]

    def __radd__(self, other: Iterable[T]) -> list[T]:
        return [*other, *self]

    def __repr__(self) -> str:
        return repr(list(self))
