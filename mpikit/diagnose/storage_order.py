"""An array in Fortran order at one end of a transfer, and one in C order at the other.

A program may do that on purpose, to transpose. So the shapes must show that it did not mean to.
"""

import ast
from collections.abc import Iterator
from math import prod
from typing import NamedTuple

from mpikit.diagnose import advice
from mpikit.diagnose.assemble import Remark, about_calls, group_repeats
from mpikit.diagnose.causes.program import nodes_of, syntax_around
from mpikit.diagnose.finding import Finding
from mpikit.trace.events import Data
from mpikit.trace.families import Family
from mpikit.trace.flows import received, transfers
from mpikit.trace.model import Call, Trace

_UNDIVIDED = (
    Family.SEND,
    Family.BCAST,
    Family.REDUCE,
    Family.ALLREDUCE,
    Family.SCAN,
    Family.EXSCAN,
)
_GATHERS = (Family.GATHER, Family.ALLGATHER)
_TRANSPOSES = ("T", "transpose", "swapaxes")


class _End(NamedTuple):
    """A call, with the buffer that it gives or fills."""

    call: Call
    data: Data

    @property
    def shape(self) -> tuple[int, ...]:
        """The shape of its array. The log leaves out that of a flat one."""
        return self.data.shape or (self.data.count,)


class _Move(NamedTuple):
    """Data that goes from one buffer to another."""

    giver: _End
    taker: _End
    family: Family


def different_orders(trace: Trace) -> Iterator[Finding]:
    """Transfers that put the elements of an array in the wrong places."""
    # One move stands for all that are like it, as in a loop.
    moves = {_likeness(move): move for move in _moves(trace)}.values()
    scrambled = [move for move in moves if _scrambles(move, trace)]
    # What goes out from Fortran order and comes back to it is in its place again.
    there = {
        (move.giver.call.rank, move.giver.shape) for move in scrambled if move.giver.data.fortran
    }
    back = {
        (move.taker.call.rank, move.taker.shape) for move in scrambled if move.taker.data.fortran
    }
    restored = there & back
    wrong = [move for move in scrambled if not _is_one_of(move, restored)]
    for repeats in group_repeats(
        wrong, lambda move: (move.giver.call.place, move.taker.call.place)
    ):
        remarks = [Remark(move.giver.call, f"sends {_describe(move.giver)}") for move in repeats]
        remarks += [Remark(move.taker.call, f"fills {_describe(move.taker)}") for move in repeats]
        title = "an array in Fortran order does not fit the array at the other end"
        yield about_calls(trace, "suspicious", title, remarks, advice.misuses.DIFFERENT_ORDERS)


def _likeness(move: _Move) -> tuple[object, ...]:
    return tuple((end.call.rank, end.call.place, end.data) for end in (move.giver, move.taker))


def _is_one_of(move: _Move, arrays: set[tuple[int, tuple[int, ...]]]) -> bool:
    ends = (move.giver, move.taker)
    return any(end.data.fortran and (end.call.rank, end.shape) in arrays for end in ends)


def _describe(end: _End) -> str:
    order = "Fortran" if end.data.fortran else "C"
    return f"shape {end.shape} in {order} order" if end.data.shape else f"shape {end.shape}"


def _moves(trace: Trace) -> Iterator[_Move]:
    """The transfers that have Fortran order at one end at least."""
    for message in trace.messages.one_of_each_sort():
        receive = message.receive
        sent = message.send.data
        room = receive.data if receive and message.certain else None
        if receive and sent and room and (sent.fortran or room.fortran):
            yield _Move(_End(message.send.start, sent), _End(receive.start, room), Family.SEND)
    for collective in trace.collectives.one_of_each_sort():
        buffers = (
            data for op in collective.operations.values() for data in (op.data, received(op))
        )
        if not any(data and data.fortran for data in buffers):
            continue
        for transfer in transfers(trace, collective):
            sent = transfer.giver.data
            room = received(transfer.taker)
            if sent and room and transfer.sent and (sent.fortran or room.fortran):
                giver = _End(transfer.giver.start, sent)
                yield _Move(giver, _End(transfer.taker.start, room), collective.family)


def _scrambles(move: _Move, trace: Trace) -> bool:
    giver, taker, family = move
    if giver.data.dtype != taker.data.dtype:  # a datatype arranges the elements at one end
        return False
    if family is Family.SCATTER:
        is_wrong = _is_cut_wrongly(giver, taker, trace)
    elif family in _GATHERS:
        is_wrong = _is_cut_wrongly(taker, giver, trace)
    else:
        is_square = len(set(giver.shape)) == 1  # of which Alltoall may deal out columns on purpose
        is_whole = family in _UNDIVIDED or (family is Family.ALLTOALL and not is_square)
        is_wrong = (
            is_whole and giver.shape == taker.shape and giver.data.fortran != taker.data.fortran
        )
    # A square has the shape of its transpose, so only the text tells what was meant.
    may_be_meant = prod(taker.shape) > 0 and _has_transposed_shape(giver, taker)
    return is_wrong and not (may_be_meant and _transposes_later(taker.call, trace))


def _is_cut_wrongly(whole: _End, part: _End, trace: Trace) -> bool:
    """Whether the part's shape is that of a piece of the whole which MPI does not move.

    MPI cuts C order along its first axis, and Fortran order along its last.
    """
    is_rows = whole.shape[1:] in (part.shape, part.shape[1:])
    is_columns = whole.shape[:-1] in (part.shape, part.shape[:-1])
    if not whole.data.fortran:
        return is_rows and bool(whole.data.shape)
    has_one_axis = sum(length > 1 for length in part.shape) <= 1
    if is_columns and (part.data.fortran or has_one_axis):
        # Of a square, it gets columns as it should; but `a.T` is written to get those of `a`.
        return is_rows and has_one_axis and _passes_a_transpose(whole.call, trace)
    return is_rows or is_columns


def _has_transposed_shape(one: _End, other: _End) -> bool:
    """Whether the shape in C order is also that of the other array, or of a piece, reversed."""
    fortran, c = (one, other) if one.data.fortran else (other, one)
    turned = fortran.shape[::-1]
    return c.shape[1:] in (turned, turned[1:]) or c.shape == turned[1:]


def _passes_a_transpose(call: Call, trace: Trace) -> bool:
    return any(
        map(_is_transpose, (each for node in nodes_of(trace, call) for each in ast.walk(node)))
    )


def _transposes_later(call: Call, trace: Trace) -> bool:
    """Whether a line after the call transposes a variable that the call names."""
    for node in nodes_of(trace, call):
        names = {each.id for each in ast.walk(node) if isinstance(each, ast.Name)} - {"np"}
        expressions = (
            each for each in syntax_around(trace, call).nodes if isinstance(each, ast.expr)
        )
        later = (each for each in expressions if each.lineno > (node.end_lineno or 0))
        if not names.isdisjoint(map(_transposed_name, later)):
            return True
    return False


def _is_transpose(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and node.attr in _TRANSPOSES


def _transposed_name(node: ast.expr) -> str:
    """The variable of `a.T`, `a.transpose` or `np.transpose(a)`; or nothing."""
    match node:
        case ast.Call(function, [ast.Name(name), *_]) if _is_transpose(function):
            return name
        case ast.Attribute(ast.Name(name)) if _is_transpose(node):
            return name
    return ""
