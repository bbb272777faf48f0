"""Members of a communicator that disagree about a collective."""

from collections.abc import Callable, Iterator

from mpikit.diagnose import words
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.messages import signatures_differ
from mpikit.diagnose.words import Remark, contents
from mpikit.prose import name_ranks, plural, verb
from mpikit.trace.events import NOBODY, PICKLE, Data, Part
from mpikit.trace.flows import received, transfers
from mpikit.trace.model import Collective, Operation, Trace, Transfer

# Different names for what is one operation to MPI.
_SAME = {"barrier": "Barrier", "Clone": "Dup", "Dup_with_info": "Dup", "Idup_with_info": "Idup"}
_WITHIN = ("All members must name the same root.", "Pass one fixed rank as root, everywhere.")
_ACROSS = (
    "On an intercommunicator, the data goes between one root and the whole of the other group.",
    "The root passes MPI.ROOT, the rest of its group MPI.PROC_NULL, and the other group the root's"
    " rank in its own group.",
)
_TYPES = "Give all the buffers one dtype. np.empty and np.zeros make float64 unless told."
_COUNTS = "Each rank's receive counts must be what the others send it: exchange the counts first."
_LENGTHS = (
    "Check the length of the buffers on every rank. For parts of different sizes there"
    " are the v forms, such as Gatherv."
)
Disagreement = tuple[str, list[Remark], str, str]  # title, remarks, why, advice


def mismatches(trace: Trace) -> Iterator[Finding]:
    """The first disagreement on each communicator: after it, the calls no longer line up."""
    spoiled, seen = set(), set()
    for collective in trace.collectives:
        if collective.comm in spoiled:
            continue
        found = next(filter(None, (rule(trace, collective) for rule in _RULES)), None)
        if not found:
            continue
        spoiled.add(collective.comm)
        title, remarks, why, advice = found
        made = words.finding(
            trace,
            "collective-mismatch",
            title + words.on(collective.comm),
            remarks,
            why=why,
            advice=advice,
            lesson=_lesson(collective),
            ranks=tuple(sorted({*collective.missing, *(call.rank for call, _ in remarks)})),
        )
        if made.lines not in seen:
            seen.add(made.lines)
            yield made


def _lesson(collective: Collective) -> str:
    if collective.comm.remote or collective.name in ("Create_cart", "Sub"):
        return "08_topologies_intercomms"
    makes = collective.name.startswith(("Create", "Split", "Dup"))
    return "07_groups_communicators" if makes else "06_collectives"


def _part(op: Operation) -> Part:
    assert op.part
    return op.part


def _each(collective: Collective, say: Callable[[Operation], str]) -> list[Remark]:
    return [(op.start, say(op)) for op in collective.operations.values()]


def _operation(trace: Trace, collective: Collective) -> Disagreement | None:
    names = {_part(op).name for op in collective.operations.values()}
    if len(names) == 1 or len({_SAME.get(name, name) for name in names}) == 1:
        return None
    if len({name.lower() for name in names}) == 1:
        why = "The lowercase form pickles objects and the uppercase form moves buffers."
        advice = "Use the same spelling on every rank."
    else:
        why = "All members must call the same collectives, in the same order."
        advice = "Look for a collective inside a test on rank, or a loop whose length differs."
    title = f"ranks call different collectives ({', '.join(sorted(names))})"
    return title, _each(collective, lambda op: f"calls {_part(op).name}"), why, advice


def _absent(trace: Trace, collective: Collective) -> Disagreement | None:
    if len(collective.operations) == len(collective.ranks):
        return None
    lanes = [trace.lanes[rank] for rank in collective.missing]
    gone = [lane.rank for lane in lanes if lane.state == "finished" and not lane.cut]
    if not gone:
        return None
    why = "Every member of the communicator must call a collective, whatever its part in it."
    advice = "Keep the call out of any test or loop that can differ from rank to rank."
    if collective.name == "Create":
        why = "Every rank of the parent communicator must call Create, in the group or not."
        advice = "Have all call it, or use Create_group, which only the group's members call."
    return (
        f"{name_ranks(gone)} never {verb(gone, 'calls', 'call')} this {collective.name}",
        _each(collective, lambda op: f"calls {collective.name}; {name_ranks(gone)} finished"),
        why,
        advice,
    )


def _root(trace: Trace, collective: Collective) -> Disagreement | None:
    if collective.flow not in ("from-root", "to-root"):
        return None
    operations = collective.operations
    roots = {op.peer for op in operations.values()} - {NOBODY}
    # On an intercommunicator, the root's own group says PROC_NULL, and the root says ROOT.
    root = operations.get(collective.root) if collective.root is not None else None
    if (len(roots) == 1 and (root is None or root.peer == root.rank)) or not roots:
        return None
    why, advice = _ACROSS if collective.comm.remote else _WITHIN
    return (
        f"ranks disagree on the root of {collective.name}",
        _each(
            collective,
            lambda op: "names no root" if op.peer == NOBODY else f"names {_root_name(op)} as root",
        ),
        why,
        advice,
    )


def _root_name(op: Operation) -> str:
    return "itself" if op.comm.remote and op.peer == op.rank else words.peer(op)


def _reduction(trace: Trace, collective: Collective) -> Disagreement | None:
    if len({_part(op).reduction for op in collective.operations.values()} - {""}) < 2:
        return None
    return (
        f"ranks disagree on the operation of {collective.name}",
        _each(collective, lambda op: f"reduces with {_part(op).reduction or 'its own function'}"),
        "Any member may do part of the reducing, so all must name the same operation.",
        "Pass the same op on every rank; it is MPI.SUM where none is given.",
    )


def _shape(trace: Trace, collective: Collective) -> Disagreement | None:
    if len({_part(op).shape for op in collective.operations.values()}) < 2:
        return None
    return (
        f"ranks disagree on the grid in {collective.name}",
        _each(collective, lambda op: f"passes {_part(op).shape}"),
        "Each member works out its own place in the grid, so all must describe the same one.",
        "Pass the same arguments on every rank.",
    )


def _in_place(trace: Trace, collective: Collective) -> Disagreement | None:
    if collective.flow != "all" or "scatter" in collective.name:
        return None
    if len({_part(op).in_place for op in collective.operations.values()}) < 2:
        return None
    return (
        f"only some ranks pass MPI.IN_PLACE to {collective.name}",
        _each(collective, lambda op: "works in place" if _part(op).in_place else "has two buffers"),
        "In a collective without a root, either all members work in place or none does.",
        "Pass MPI.IN_PLACE on every rank, or on none.",
    )


def _amounts(trace: Trace, collective: Collective) -> Disagreement | None:
    buffers = {d for op in collective.operations.values() for d in (op.data, received(op)) if d}
    if all(data.dtype == PICKLE for data in buffers):
        return None
    if len(buffers) == 1 and not buffers.pop().blocks:
        return None
    for transfer in transfers(trace, collective):
        sent, room = transfer.giver.data, received(transfer.taker)
        if sent is None or room is None or transfer.expected is None:
            continue
        types = signatures_differ(sent, room, min(transfer.sent, transfer.expected))
        if types or transfer.sent != transfer.expected:
            return (
                f"ranks disagree on the {'type' if types else 'count'} in {collective.name}",
                _both_sides(transfer, sent, room),
                "In a collective, each rank must expect exactly what it is sent: as many items, of"
                " the same type.",
                _TYPES if types else _COUNTS if sent.blocks or room.blocks else _LENGTHS,
            )
    return None


def _both_sides(transfer: Transfer, sent: Data, room: Data) -> list[Remark]:
    def amount(data: Data, nbytes: int) -> str:
        return f"{plural(nbytes, 'byte')} of {data.dtype}" if data.blocks else contents(data)

    giver, taker = transfer.giver, transfer.taker
    return [
        (giver.start, f"gives {amount(sent, transfer.sent)} to rank {taker.rank}"),
        (taker.start, f"expects {amount(room, transfer.expected or 0)} from rank {giver.rank}"),
    ]


_RULES = (_operation, _root, _reduction, _shape, _in_place, _amounts, _absent)
