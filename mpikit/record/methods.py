"""mpi4py's own functions, taken before any wrapper replaces them."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

from mpi4py import MPI

from mpikit import libraries
from mpikit.trace.families import Family
from mpikit.trace.table import OPTIONAL, ROWS, Row

Arguments = dict[str, Any]  # by mpi4py's parameter names, in their order
Values = tuple[Any, ...]  # the same, without the names


class ArgumentsDoNotFit(Exception):
    """The arguments do not fit the method's signature."""


class Parameters:
    """A method's parameters, without `self` or `cls`.

    Attributes:
        missing: For each possible number of positional arguments, the defaults of the others.
    """

    def __init__(self, parameters: list[inspect.Parameter]) -> None:
        self.names = tuple(parameter.name for parameter in parameters)
        defaults = tuple(each.default for each in parameters)
        required = sum(each.default is each.empty for each in parameters)
        self.missing = {count: defaults[count:] for count in range(required, len(defaults) + 1)}
        self._defaults = defaults[required:]

    @cached_property
    def in_order(self) -> Callable[..., Values]:
        """A function with these parameters, which returns its arguments.

        It is compiled, since Python binds arguments many times faster than code in Python can.
        """
        listed = "".join(f"{name}, " for name in self.names)
        function: Callable[..., Values] = eval(f"lambda {listed}: ({listed})")
        function.__defaults__ = self._defaults
        return function

    def name(self, values: Values) -> Arguments:
        """Name the arguments, which are all there."""
        return dict(zip(self.names, values))  # noqa: B905  (`strict` would double its cost)

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Arguments:
        """Name the arguments and add the defaults."""
        try:
            return self.name(self.in_order(*args, **kwargs))
        except TypeError:
            raise ArgumentsDoNotFit from None


@dataclass(frozen=True, kw_only=True)
class Method(Row):
    """A row of the call table, with what this mpi4py has for it."""

    holder: Any  # the class that `owner` names, or the module MPI
    original: Callable[..., Any]  # as mpi4py defines it, with its name and help
    real: Callable[..., Any]  # the same, always taking the object, class or module first
    one_is_enough: bool  # it completes any or some of its requests, as Waitany and Testsome do
    may_bring_news: bool  # from it, the program may learn that an earlier operation is over

    __hash__ = object.__hash__  # each is made once, and is part of the key of each call

    @cached_property
    def parameters(self) -> Parameters:
        """Those of mpi4py's function."""
        parameters = list(inspect.signature(self.original).parameters.values())
        return Parameters(parameters if self.holder is MPI else parameters[1:])

    @property
    def qualified_name(self) -> str:
        """Its name, with its class unless that is a communicator: "Split", but "Win.Fence"."""
        is_of_comm = isinstance(self.holder, type) and issubclass(self.holder, MPI.Comm)
        return self.name if is_of_comm else self.full_name


def _method(row: Row, holder: Any) -> Method:
    found = vars(holder)[row.name]
    original = found.__func__ if isinstance(found, classmethod) else found
    real = _ignoring_first_argument(original) if holder is MPI else original
    of_row = (getattr(row, field.name) for field in fields(row))
    only_starts = row.style in ("nonblocking", "persistent") or row.family is Family.START
    return Method(
        *of_row,
        holder=holder,
        original=original,
        real=real,
        one_is_enough=row.family in (Family.COMPLETE_ANY, Family.COMPLETE_SOME),
        may_bring_news=not only_starts and row.family is not Family.FREE_REQUEST,
    )


def _ignoring_first_argument(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda _module, *args, **kwargs: function(*args, **kwargs)


def _methods() -> Iterator[Method]:
    """A Method for each row. Raises if mpi4py lacks one, since that call would go unchecked."""
    for row in ROWS:
        holder = MPI
        if row.owner != "MPI":
            libraries.require("mpi4py", MPI, row.owner)
            holder = getattr(MPI, row.owner)
        if row.name in vars(holder):
            yield _method(row, holder)
        elif row.name not in OPTIONAL:
            raise libraries.missing("mpi4py", row.full_name)


METHODS = {method.full_name: method for method in _methods()}


class Unwrapped:
    """The calls that the recorder makes for itself, which must not be logged."""

    allreduce = MPI.Comm.allreduce
    Barrier = MPI.Comm.Barrier
    Commit = MPI.Datatype.Commit
    Create_group = MPI.Intracomm.Create_group
    Dup = MPI.Comm.Dup
    Flush = MPI.Win.Flush
    Free_comm = MPI.Comm.Free
    Free_datatype = MPI.Datatype.Free
    Free_request = MPI.Request.Free
    Get_status = MPI.Request.Get_status
    Iprobe = MPI.Comm.Iprobe
    Irecv = MPI.Comm.Irecv
    Isend = MPI.Comm.Isend
    Issend = MPI.Comm.Issend
    Recv = MPI.Comm.Recv
    recv = MPI.Comm.recv
    Split = MPI.Comm.Split
    Test = MPI.Request.Test
    Testall = MPI.Request.Testall
    Wait = MPI.Request.Wait
