"""The "Bytes" panel: who sent how much to whom."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass

from mpikit.trace.flows import transfers
from mpikit.trace.model import Collective, Communicator, Trace, Transfer
from mpikit.trace.rows import Rows
from mpikit.views import labels
from mpikit.views.markup import caption, cell, centred_cell, table, tint
from mpikit.views.palette import series_ink
from mpikit.views.panels.pieces import scrolling, side_by_side

Traffic = Counter[tuple[int, int]]  # bytes, by (source, destination)

# The opacity of a cell's colour grows with its bytes.
_LEAST_OPACITY = 0.12
_OPACITY_RANGE = 0.45


@dataclass
class Stream:
    """All the data of one kind that went from one rank to another on one communicator."""

    source: int
    dest: int
    comm: Communicator  # see `first_alike`
    noun: str  # "message", "put", "get", or "block" of a neighbourhood collective
    count: int = 0
    nbytes: int = 0
    unreceived: int = 0


def traffic_tables(trace: Trace) -> str:
    """Return a matrix each for messages, one-sided calls and collectives; "" if no data moved."""
    direct = streams(trace)
    one_sided = "A put goes to its target, and a get comes from it."
    collective = "The data that each rank gave to another. MPI may have sent it by another route."
    matrices = [
        _matrix(trace.size, total_bytes(direct, "message"), "Messages", ""),
        _matrix(trace.size, total_bytes(direct, "put", "get"), "One-sided", one_sided),
        _matrix(trace.size, collective_bytes(trace), "Collectives", collective),
    ]
    return side_by_side(matrices) + caption(uncounted(trace)) if any(matrices) else ""


def uncounted(trace: Trace) -> str:
    """Say so if some traffic may be missing from the totals."""
    is_partial = trace.cut or trace.blind
    unrecorded = "Some calls were not recorded, and are not counted." if is_partial else ""
    return f"{labels.not_kept(trace)} {unrecorded}".strip()


def first_alike(trace: Trace) -> dict[Communicator, Communicator]:
    """Map each communicator or window that a loop makes again and again to the first of them."""
    firsts: dict[Hashable, Communicator] = {}
    alike: dict[Communicator, Communicator] = {}
    for comm in sorted(trace.communicators + trace.windows, key=lambda comm: comm.id):
        topology = trace.lanes[comm.ranks[0]].topologies.get(comm)
        parent = comm.parent and alike.get(comm.parent)
        facts = (comm.name, comm.ranks, comm.remote, parent, topology and topology.destinations)
        alike[comm] = firsts.setdefault(facts, comm)
    return alike


def streams(trace: Trace) -> list[Stream]:
    """Add up what ranks sent to chosen partners, in the order of senders and receivers."""
    found: dict[Hashable, Stream] = {}
    firsts = {comm.id: first for comm, first in first_alike(trace).items()}

    def add(
        source: int, dest: int, comm: Communicator, noun: str, nbytes: int, count: int
    ) -> Stream:
        comm = firsts.get(comm.id, comm)
        key = (source, dest, comm.id, noun)
        stream = found.get(key) or found.setdefault(key, Stream(source, dest, comm, noun))
        stream.count += count
        stream.nbytes += nbytes * count
        return stream

    for message, count in trace.messages.counted():
        stream = add(message.source, message.dest, message.comm, "message", message.nbytes, count)
        stream.unreceived += 0 if message.receive else count
    for op, count in trace.operations("put", "get").counted():
        nbytes = op.data.nbytes if op.data else 0
        if op.kind == "put":
            add(op.rank, op.peer, op.comm, "put", nbytes, count)
        else:
            add(op.peer, op.rank, op.comm, "get", nbytes, count)
    among_neighbours = trace.collectives.where(lambda each: each.flow == "neighbours")
    for transfer, count in _repeated_transfers(trace, among_neighbours):
        giver = transfer.giver
        add(giver.rank, transfer.taker.rank, giver.comm, "block", transfer.sent, count)
    return sorted(found.values(), key=lambda stream: (stream.source, stream.dest))


def total_bytes(found: list[Stream], *nouns: str) -> Traffic:
    """Add up the bytes of the streams of these kinds."""
    traffic = Traffic()
    for stream in found:
        if stream.noun in nouns:
            traffic[stream.source, stream.dest] += stream.nbytes
    return traffic


def collective_bytes(trace: Trace) -> Traffic:
    """Add up the bytes that the members of all collectives give each other."""
    traffic = Traffic()
    for transfer, count in _repeated_transfers(trace, trace.collectives):
        traffic[transfer.giver.rank, transfer.taker.rank] += transfer.sent * count
    return traffic


def _repeated_transfers(
    trace: Trace, collectives: Rows[Collective]
) -> Iterator[tuple[Transfer, int]]:
    """Yield each transfer that has data, and how often it was made."""
    # Collectives of different sorts often move the same bytes, so work out each only once.
    firsts: dict[Hashable, Collective] = {}
    counts: Counter[Hashable] = Counter()
    for collective, count in collectives.counted():
        buffers = frozenset((rank, op.data) for rank, op in collective.operations.items())
        facts = (collective.name, collective.comm.id, collective.root, buffers)
        firsts.setdefault(facts, collective)
        counts[facts] += count
    for key, first in firsts.items():
        for transfer in transfers(trace, first):
            if transfer.sent > 0:
                yield transfer, counts[key]


def _matrix(size: int, traffic: Traffic, title: str, note: str) -> str:
    if not traffic:
        return ""
    most = max(traffic.values()) or 1

    def entry(source: int, dest: int) -> str:
        style = "text-align:center;padding:4px 7px;white-space:nowrap;min-width:30px"
        if (source, dest) not in traffic:
            return cell("·", style)
        nbytes = traffic[source, dest]
        colour = tint(series_ink(0), _LEAST_OPACITY + _OPACITY_RANGE * nbytes / most)
        return cell(labels.size(nbytes), f"{style};background-color:{colour}")

    rows = [cell("") + "".join(centred_cell(f"to&nbsp;{dest}") for dest in range(size))]
    for source in range(size):
        name = cell(f"from&nbsp;{source}", "padding-right:8px")
        rows.append(name + "".join(entry(source, dest) for dest in range(size)))
    heading = f"<b>{title}</b>: {labels.size(traffic.total())} in all"
    return heading + scrolling(table(rows)) + caption(note)
