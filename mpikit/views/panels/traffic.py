"""The "Bytes" panel: who sent how much to whom."""

from collections import Counter
from collections.abc import Hashable

from mpikit.trace.flows import transfers
from mpikit.trace.model import Collective, Trace
from mpikit.views import labels
from mpikit.views.markup import caption, cell, centred_cell, table, tag, tint
from mpikit.views.palette import series_ink

Traffic = Counter[tuple[int, int]]  # bytes, by (source, destination)

# The opacity of a cell's colour grows with its bytes.
_LEAST_OPACITY = 0.12
_OPACITY_RANGE = 0.45


def traffic_tables(trace: Trace) -> str:
    """Return a matrix for messages and one for collectives, or "" if no data moved."""
    note = "What they mean, not how MPI carried them out."
    matrices = _matrix(trace.size, message_bytes(trace), "Messages", "")
    matrices += _matrix(trace.size, collective_bytes(trace), "Collectives", note)
    return tag("div", matrices, "display:flex;flex-wrap:wrap;gap:8px 48px") if matrices else ""


def message_bytes(trace: Trace) -> Traffic:
    """Add up the bytes of all messages, puts and gets."""
    traffic = Traffic()
    for message in trace.messages:
        traffic[message.source, message.dest] += message.nbytes
    for op in trace.operations("put", "get"):
        if op.data:
            pair = (op.rank, op.peer) if op.kind == "put" else (op.peer, op.rank)
            traffic[pair] += op.data.nbytes
    return traffic


def collective_bytes(trace: Trace) -> Traffic:
    """Add up the bytes that the members of all collectives give each other."""
    # A solver repeats a few collectives thousands of times, so work out each only once.
    repeats: dict[Hashable, list[Collective]] = {}
    for collective in trace.collectives:
        buffers = frozenset((rank, op.data) for rank, op in collective.operations.items())
        facts = (collective.name, collective.comm.id, collective.root, buffers)
        repeats.setdefault(facts, []).append(collective)
    traffic = Traffic()
    for same in repeats.values():
        for transfer in transfers(trace, same[0]):
            if transfer.sent > 0:
                traffic[transfer.giver.rank, transfer.taker.rank] += transfer.sent * len(same)
    return traffic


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

    rows = [cell("") + "".join(centred_cell(f"to {dest}") for dest in range(size))]
    for source in range(size):
        name = cell(f"from&nbsp;{source}", "padding-right:8px")
        rows.append(name + "".join(entry(source, dest) for dest in range(size)))
    heading = f"<b>{title}</b>: {labels.size(traffic.total())} in all"
    return tag("div", heading + table(rows) + caption(note))
