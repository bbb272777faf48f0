"""Cut the values of a collective into blocks, each with the rank that it comes from or goes to.

A block is given an origin only if the sender's values and the receiver's agree, as far as both
were logged. They do not where the two use different types.
"""

from itertools import groupby
from typing import NamedTuple

from mpikit.prose import name_ranks
from mpikit.trace.events import NOBODY, PICKLE, Data
from mpikit.trace.families import Family
from mpikit.trace.flows import received, transfers
from mpikit.trace.model import Collective, Operation, Trace, Transfer

Values = tuple[str, ...]

_GIVE_EACH_A_BLOCK = (Family.SCATTER, Family.ALLTOALL, Family.REDUCE_SCATTER)


class Block(NamedTuple):
    """Neighbouring values of a buffer that have one origin or one destination."""

    values: Values
    origin: int | None  # a rank; None if they are combined from several, or it is not known
    note: str = ""
    number: int = 0  # its place among the blocks that the call names


class _Label(NamedTuple):
    """What is known of one value: the fields of its `Block`."""

    origin: int | None
    note: str
    number: int = 0


def given(op: Operation) -> Values:
    """Return the values of a member's send buffer, if they were logged."""
    return op.part.values if op.part and op.part.values else ()


def taken(op: Operation) -> Values:
    """Return the values that a member ended with, if they were logged."""
    return op.done.values if op.done and op.done.values else ()


class Blocks:
    """The blocks of each member of one collective, in the order in which they lie in memory."""

    def __init__(self, trace: Trace, collective: Collective) -> None:
        self._trace = trace
        self._transfers = list(transfers(trace, collective))
        members = collective.operations.values()
        self._sent = {op: self._places_sent(op) for op in members}
        self._filled = {op: self._places_filled(op) for op in members}

    def before(self, op: Operation) -> list[Block]:
        """Cut what a member gives, by the rank that each block goes to."""
        places = self._sent[op]
        labels = {place: _Label(op.rank, "") for block in places for place in block}
        if op.family in _GIVE_EACH_A_BLOCK:
            takers: dict[int, list[Transfer]] = {}  # by place, since blocks may overlap
            for transfer in self._transfers:
                if transfer.giver is op and self._agree(transfer):
                    for place in _nth(places, transfer.block):
                        takers.setdefault(place, []).append(transfer)
            for place, found in takers.items():
                ranks = ", ".join(str(transfer.taker.rank) for transfer in found)
                labels[place] = _Label(op.rank, f"to {ranks}", found[0].block)
        other = _Label(None, "not sent", len(places)) if places else _Label(op.rank, "")
        return _cut(given(op), labels, other)

    def after(self, op: Operation) -> list[Block]:
        """Cut what a member ends with, by the rank that each block came from."""
        if op.family is Family.BCAST and op.peer == op.rank and not taken(op):
            return _cut(given(op) if op.completed else (), {}, _Label(op.rank, "kept"))
        places = self._filled[op]
        incoming = [transfer for transfer in self._transfers if transfer.taker is op]
        combined = _Label(None, _reduction(op, incoming))
        labels = {place: combined for block in places for place in block}
        for transfer in incoming:
            if not combined.note and self._agree(transfer):
                origin = transfer.giver.rank
                label = _Label(origin, f"from {origin}", transfer.slot)
                labels |= dict.fromkeys(_nth(places, transfer.slot, _has_one_slot(op)), label)
        rest = "not in the result" if op.family is Family.REDUCE_SCATTER else "untouched"
        other = _Label(None, rest, len(places)) if places else combined
        return _cut(taken(op), labels, other)

    def _agree(self, transfer: Transfer) -> bool:
        """Whether a block arrived as it was sent, or nothing in the logs says otherwise."""
        giver = transfer.giver
        taker = transfer.taker
        if _is_pickled(giver.data) or _is_reduction(giver):
            return True
        if transfer.sent != transfer.expected:
            return False
        if not given(giver) or not taken(taker):
            return True
        sent = _nth(self._sent[giver], transfer.block, giver.family not in _GIVE_EACH_A_BLOCK)
        filled = _nth(self._filled[taker], transfer.slot, _has_one_slot(taker))
        # Sorted, since a derived datatype may put them in another order.
        return sorted(given(giver)[i] for i in sent) == sorted(taken(taker)[i] for i in filled)

    def _places_sent(self, op: Operation) -> list[list[int]]:
        if not op.part:
            return []
        peers = self._peers(op, sending=True) if op.family in _GIVE_EACH_A_BLOCK else (op.rank,)
        return _places(given(op), op.part.sent_from, op.data, peers)

    def _places_filled(self, op: Operation) -> list[list[int]]:
        if not op.part:
            return []
        if op.family is Family.REDUCE_SCATTER and op.part.in_place:
            # The whole buffer is sent, and the rank's share of the result is put at its start.
            sent = [place for block in self._sent[op] for place in block]
            share = _nth(self._sent[op], op.comm.ranks.index(op.rank))
            return [sent[: len(share)]]
        peers = (op.rank,) if _has_one_slot(op) else self._peers(op, sending=False)
        return _places(taken(op), op.part.received_into, received(op), peers)

    def _peers(self, op: Operation, sending: bool) -> tuple[int, ...]:
        """Return the rank that each block of a buffer is for, or NOBODY."""
        topology = self._trace.lanes[op.rank].topologies.get(op.comm)
        if topology and op.part and op.part.flow == "neighbours":
            return topology.destinations if sending else topology.sources
        return op.comm.peers(op.rank)


def _has_one_slot(op: Operation) -> bool:
    """Whether a member receives one block, and not one from each peer."""
    return op.family not in (Family.GATHER, Family.ALLGATHER, Family.ALLTOALL)


def _is_pickled(data: Data | None) -> bool:
    return data is not None and data.dtype == PICKLE


def _is_reduction(op: Operation) -> bool:
    moving = (Family.BCAST, Family.SCATTER, Family.GATHER, Family.ALLGATHER, Family.ALLTOALL)
    return op.family not in moving


def _reduction(op: Operation, incoming: list[Transfer]) -> str:
    """Say what a reduction's result is made of. Return "" for any other collective."""
    if not op.part or not _is_reduction(op):
        return ""
    givers = [transfer.giver.rank for transfer in incoming]
    if op.family is Family.EXSCAN:
        givers = [rank for rank in givers if rank != op.rank]
    name = op.part.reduction or "a user's op"
    return f"{name} of {name_ranks(givers)}" if givers else "undefined"


def _places(
    values: Values, used: tuple[int, ...] | None, data: Data | None, peers: tuple[int, ...]
) -> list[list[int]]:
    """Return which values make each peer's block, or nothing if they cannot be divided so."""
    order = [place for place in used or () if 0 <= place < len(values)]
    if used is None:
        order = list(range(len(values)))
    if _is_pickled(data):  # one object each, even for PROC_NULL
        sizes = [1] * len(peers)
    elif data:
        sizes = list(data.blocks) if len(data.blocks) == len(peers) else [data.nbytes] * len(peers)
        sizes = [0 if peer == NOBODY else size for peer, size in zip(peers, sizes, strict=True)]
    else:
        return []
    total = sum(sizes) or 1
    if any(size * len(order) % total for size in sizes):
        return []
    blocks = []
    start = 0
    for size in sizes:
        stop = start + size * len(order) // total
        blocks.append(order[start:stop])
        start = stop
    return blocks


def _nth(places: list[list[int]], index: int, is_only_block: bool = False) -> list[int]:
    if is_only_block:
        index = 0
    return places[index] if index < len(places) else []


def _cut(values: Values, labels: dict[int, _Label], other: _Label) -> list[Block]:
    """Make a block of each run of values that have the same label."""
    runs = groupby(range(len(values)), key=lambda place: labels.get(place, other))
    return [Block(tuple(values[place] for place in places), *label) for label, places in runs]
