"""A rank numbers its calls and operations through all %%px cells, and a lane holds only some."""

from collections.abc import Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Numbering(Generic[T]):
    """Finds the items of a list by the rank's numbers for them.

    The list starts with some items of earlier cells, and then has all those of this cell.
    """

    def __init__(self, items: list[T], earlier: Sequence[int], first: int) -> None:
        """`earlier` has the numbers of the former, and `first` is where the latter begin."""
        self._items = items
        self._earlier = earlier
        self._index_of_earlier = {number: index for index, number in enumerate(earlier)}
        self._skipped = first - len(earlier)
        self._first = first

    def __getitem__(self, number: int) -> T | None:
        """The item with this number; None if it is of an earlier cell, and not in the list."""
        if number >= self._first:
            return self._items[number - self._skipped]
        index = self._index_of_earlier.get(number)
        return None if index is None else self._items[index]

    def number_at(self, index: int) -> int:
        """The rank's number for the item at this index of the list."""
        return self._earlier[index] if index < len(self._earlier) else index + self._skipped
