"""Who gives what to whom in a collective."""

from collections import defaultdict, deque
from collections.abc import Iterator

from mpikit.trace.events import NOBODY, PICKLE, Data
from mpikit.trace.model import Collective, Operation, Trace, Transfer

_Edge = tuple[int, int, int, int]  # giver, its block, taker, its block


def transfers(trace: Trace, collective: Collective) -> Iterator[Transfer]:
    """The collective's transfers among the members that have called it, to themselves included."""
    operations = collective.operations
    for giver, block, taker, slot in _edges(trace, collective):
        gives, takes = operations.get(giver), operations.get(taker)
        if gives and takes and gives.data:
            room = received(takes)
            expected = _block(room, slot) if room and room.dtype != PICKLE else None
            yield Transfer(gives, takes, _block(gives.data, block), expected)


def must_wait(taker: Operation, giver: Operation) -> bool:
    """Whether a member of a barrier, or one that is given data, cannot finish before the giver.

    False where that would depend on a topology.
    """
    takers = giver.comm.peers(giver.rank)
    if not giver.part or giver.part.flow == "neighbours" or taker.rank not in takers:
        return False
    if giver.data:
        return _block(giver.data, takers.index(taker.rank)) > 0
    return "barrier" in giver.part.name.lower()


def received(op: Operation) -> Data | None:
    """The receive buffer of a member of a collective."""
    return op.part.receives if op.part else None


def _block(data: Data, index: int) -> int:
    return data.blocks[index] if index < len(data.blocks) else data.nbytes


def _edges(trace: Trace, collective: Collective) -> Iterator[_Edge]:
    comm, flow, root = collective.comm, collective.flow, collective.root
    if flow == "neighbours":
        yield from _neighbour_edges(trace, collective)
    elif flow != "none":
        place = {rank: i for group in (comm.ranks, comm.remote) for i, rank in enumerate(group)}
        for giver in collective.ranks:
            if flow == "from-root" and giver != root:
                continue
            for taker in comm.peers(giver):
                if flow == "to-root" and taker != root:
                    continue
                if flow != "prefix" or place[taker] >= place[giver]:
                    yield giver, place[taker], taker, place[giver]


def _neighbour_edges(trace: Trace, collective: Collective) -> Iterator[_Edge]:
    known = ((r, trace.lanes[r].topologies.get(collective.comm)) for r in collective.ranks)
    topologies = {rank: topology for rank, topology in known if topology}
    slots: dict[tuple[int, int], deque[int]] = defaultdict(deque)
    for taker, topology in topologies.items():
        for slot, giver in enumerate(topology.sources):
            slots[giver, taker].append(slot)
    for giver, topology in topologies.items():
        for block, taker in enumerate(topology.destinations):
            if taker != NOBODY and slots[giver, taker]:
                # What goes left arrives from the right, even where both are the same rank.
                slot = block ^ 1 if topology.grid else slots[giver, taker].popleft()
                yield giver, block, taker, slot
