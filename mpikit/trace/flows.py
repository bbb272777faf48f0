"""Who gives what to whom in a collective."""

from collections import defaultdict, deque
from collections.abc import Iterator

from mpikit.trace.events import NOBODY, PICKLE, Data
from mpikit.trace.families import Family
from mpikit.trace.model import Collective, Operation, Trace, Transfer

# (the giver's rank, which block of its send buffer, the taker's rank, which slot of its receive
# buffer). A plain tuple, since an Alltoall on p ranks has p * p of them.
_Route = tuple[int, int, int, int]


def transfers(trace: Trace, collective: Collective) -> Iterator[Transfer]:
    """The collective's transfers among the members that have called it, to themselves included."""
    if collective.flow == "none":
        return
    among_neighbours = collective.flow == "neighbours"
    routes = _neighbour_routes(trace, collective) if among_neighbours else _routes(collective)
    for giver_rank, block, taker_rank, slot in routes:
        giver = collective.operations.get(giver_rank)
        taker = collective.operations.get(taker_rank)
        if giver and taker and giver.data:
            room = received(taker)
            expected = _block_size(room, slot) if room and room.dtype != PICKLE else None
            yield Transfer(giver, taker, _block_size(giver.data, block), expected, block, slot)


def must_wait(taker: Operation, giver: Operation) -> bool:
    """Whether one member of a collective cannot finish before another has started.

    That is so in a barrier, and where it is given data. False where it would depend on a topology.
    """
    takers = giver.comm.peers(giver.rank)
    if not giver.part or giver.part.flow == "neighbours" or taker.rank not in takers:
        return False
    if giver.data:
        return _block_size(giver.data, takers.index(taker.rank)) > 0
    return giver.family is Family.BARRIER


def received(op: Operation) -> Data | None:
    """The receive buffer of a member of a collective, if it has one."""
    return op.part.receives if op.part else None


def _block_size(data: Data, index: int) -> int:
    """The bytes that a buffer has for, or from, the peer with this index."""
    return data.blocks[index] if index < len(data.blocks) else data.nbytes


def _routes(collective: Collective) -> Iterator[_Route]:
    """The routes of an ordinary collective, whose buffers have their blocks in order of rank."""
    comm = collective.comm
    flow = collective.flow
    place = {rank: i for group in (comm.ranks, comm.remote) for i, rank in enumerate(group)}
    for giver in collective.ranks:
        if flow == "from-root" and giver != collective.root:
            continue
        for taker in comm.peers(giver):
            if flow == "to-root" and taker != collective.root:
                continue
            if flow == "prefix" and place[taker] < place[giver]:
                continue
            yield giver, place[taker], taker, place[giver]


def _neighbour_routes(trace: Trace, collective: Collective) -> Iterator[_Route]:
    """The routes of a neighbourhood collective, whose blocks are in the order of the neighbours."""
    topologies = {
        rank: topology
        for rank in collective.ranks
        if (topology := trace.lanes[rank].topologies.get(collective.comm))
    }
    slots: dict[tuple[int, int], deque[int]] = defaultdict(deque)  # two may be neighbours twice
    for taker, topology in topologies.items():
        for slot, giver in enumerate(topology.sources):
            slots[giver, taker].append(slot)
    for giver, topology in topologies.items():
        for block, taker in enumerate(topology.destinations):
            if taker != NOBODY and slots[giver, taker]:
                slot = _opposite_side(block) if topology.grid else slots[giver, taker].popleft()
                yield giver, block, taker, slot


def _opposite_side(index: int) -> int:
    """The other neighbour in the same dimension of a grid, where they come in pairs.

    What goes left arrives from the right, even where both are the same rank.
    """
    return index - 1 if index % 2 else index + 1
