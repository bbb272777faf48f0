"""Members of a communicator that disagree about a collective."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from mpikit.diagnose import advice, words
from mpikit.diagnose.advice import Advice, Section
from mpikit.diagnose.assemble import Remark, about_calls
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.messages import signatures_differ
from mpikit.prose import name_ranks, plural, verb
from mpikit.trace.events import NOBODY, PICKLE, Data, Part
from mpikit.trace.families import CONSTRUCTORS, Family
from mpikit.trace.flows import received, transfers
from mpikit.trace.model import Collective, Communicator, Operation, Trace, Transfer

# Methods that match each other, since they are one operation to MPI. No others in a family do.
_SYNONYMS = {
    "barrier": "Barrier",
    "Clone": "Dup",
    "Dup_with_info": "Dup",
    "Idup_with_info": "Idup",
}
_REDUCTIONS = (Family.REDUCE, Family.ALLREDUCE, Family.SCAN, Family.EXSCAN)
# The arguments of a file's calls for which there is more to say than that they must agree.
_FILE_ARGUMENTS = {
    "filename": advice.files.DIFFERENT_NAMES,
    "amode": advice.files.DIFFERENT_MODES,
    "size": advice.files.DIFFERENT_SIZES,
}

_SECTIONS = {  # for the calls that make a communicator in another way than from a group
    Family.DUP: Section.DUP,
    Family.SPLIT: Section.SPLIT,
    Family.CREATE_GRID: Section.GRIDS,
    Family.CREATE_GRAPH: Section.GRIDS,
    Family.CREATE_INTERCOMM: Section.INTERCOMMS,
    Family.MERGE: Section.INTERCOMMS,
}


class _Disagreement(NamedTuple):
    title: str
    remarks: list[Remark]
    advice: Advice


def mismatches(trace: Trace) -> Iterator[Finding]:
    """The first disagreement on each communicator: after it, the calls no longer line up."""
    out_of_step: set[Communicator] = set()
    reported_places = set()
    for collective in trace.collectives.one_of_each_sort():
        comm = collective.comm
        if comm in out_of_step or (comm.is_file and comm.parent in out_of_step):
            continue
        disagreement = _disagreement(trace, collective)
        if not disagreement:
            continue
        out_of_step.add(comm)
        finding = about_calls(
            trace,
            "collective-mismatch",
            disagreement.title + words.on(comm),
            disagreement.remarks,
            _with_section(disagreement.advice, collective),
        )
        places = tuple(dict.fromkeys(call.place for call, _ in disagreement.remarks))
        if places not in reported_places:  # as when every team makes the same mistake
            reported_places.add(places)
            yield replace(finding, ranks=tuple(sorted({*finding.ranks, *collective.missing})))


def _disagreement(trace: Trace, collective: Collective) -> _Disagreement | None:
    """The first thing on which the members disagree, if there is one."""
    return (
        _different_calls(collective)
        or _different_roots(collective)
        or _different_reductions(collective)
        or _different_grids(collective)
        or _different_file_arguments(collective)
        or _some_in_place(collective)
        or _different_amounts(trace, collective)
        or _absent_members(trace, collective)
    )


def _with_section(general: Advice, collective: Collective) -> Advice:
    """The advice, pointing to the section that teaches this collective, if it has its own."""
    if collective.family in CONSTRUCTORS:
        return replace(general, section=_SECTIONS.get(collective.family, Section.CREATE))
    if collective.comm.remote:
        return replace(general, section=Section.INTERCOMM_COLLECTIVES)
    return general


def _parts(collective: Collective) -> list[Part]:
    return [op.part for op in collective.operations.values() if op.part]


def _remark_on_each(collective: Collective, note: Callable[[Part], str]) -> list[Remark]:
    """A remark on each member's call, from what that member says about the collective."""
    return [Remark(op.start, note(op.part)) for op in collective.operations.values() if op.part]


def _different_calls(collective: Collective) -> _Disagreement | None:
    names = {part.name for part in _parts(collective)}
    if len(names) == 1 or len({_SYNONYMS.get(name, name) for name in names}) == 1:
        return None
    if len({name.lower() for name in names}) == 1:
        chosen = advice.collectives.COLLECTIVE_IN_BOTH_CASES
    elif len({op.family for op in collective.operations.values()}) == 1:
        chosen = advice.collectives.DIFFERENT_FORMS
    else:
        chosen = _for_file(collective) or advice.collectives.DIFFERENT_COLLECTIVES
    return _Disagreement(
        f"ranks call different collectives ({', '.join(sorted(names))})",
        _remark_on_each(collective, lambda part: f"calls {part.name}"),
        chosen,
    )


def _for_file(collective: Collective) -> Advice | None:
    """The advice for members that do not all make the same call, if one of them is about a file."""
    families = {op.family for op in collective.operations.values()}
    if Family.OPEN_FILE in families:
        return advice.files.OPENED_BY_SOME
    if not collective.comm.is_file:
        return None
    # A rank that skips an access comes to a call that follows the accesses.
    skipped = families - {Family.SYNC_FILE, Family.CLOSE_FILE}
    if skipped and skipped <= {Family.READ_ALL, Family.WRITE_ALL}:
        return advice.files.ACCESSED_BY_SOME
    return advice.files.CALLED_BY_SOME


def _different_roots(collective: Collective) -> _Disagreement | None:
    if collective.flow not in ("from-root", "to-root") or collective.root is None:
        return None
    operations = collective.operations
    # On an intercommunicator, the root's own group says PROC_NULL, and the root says ROOT.
    roots = {op.peer for op in operations.values()} - {NOBODY}
    root = operations.get(collective.root)
    if len(roots) == 1 and (root is None or root.peer == root.rank):
        return None
    return _Disagreement(
        f"ranks disagree on the root of {collective.name}",
        [Remark(op.start, _names_as_root(op)) for op in operations.values()],
        advice.collectives.DIFFERENT_ROOTS_ON_INTERCOMM
        if collective.comm.remote
        else advice.collectives.DIFFERENT_ROOTS,
    )


def _names_as_root(op: Operation) -> str:
    if op.peer == NOBODY:
        return "names no root"
    if op.comm.remote and op.peer == op.rank:
        return "names itself as root"
    return f"names {words.peer(op)} as root"


def _different_reductions(collective: Collective) -> _Disagreement | None:
    # A learner's own function has no name, and cannot be compared.
    if len({part.reduction for part in _parts(collective) if part.reduction}) <= 1:
        return None
    return _Disagreement(
        f"ranks disagree on the operation of {collective.name}",
        _remark_on_each(
            collective, lambda part: f"reduces with {part.reduction or 'its own function'}"
        ),
        advice.collectives.DIFFERENT_REDUCTIONS,
    )


def _different_grids(collective: Collective) -> _Disagreement | None:
    if len({part.shape for part in _parts(collective)}) <= 1:
        return None
    return _Disagreement(
        f"ranks disagree on the grid in {collective.name}",
        _remark_on_each(collective, lambda part: f"passes {part.shape}"),
        advice.collectives.DIFFERENT_GRIDS,
    )


def _different_file_arguments(collective: Collective) -> _Disagreement | None:
    for arguments in zip(*(part.common for part in _parts(collective)), strict=False):
        if len(set(arguments)) > 1:
            name, _ = arguments[0]
            calls = (op.start for op in collective.operations.values())
            notes = (f"passes the {name} {value}" for _, value in arguments)
            return _Disagreement(
                f"ranks disagree on the {name} in {collective.name}",
                list(map(Remark, calls, notes)),
                _FILE_ARGUMENTS.get(name, advice.files.DIFFERENT_ARGUMENTS).fill(name=name),
            )
    return None


def _some_in_place(collective: Collective) -> _Disagreement | None:
    if collective.flow != "all" or collective.family is Family.REDUCE_SCATTER:
        return None
    if len({part.in_place for part in _parts(collective)}) <= 1:
        return None
    return _Disagreement(
        f"only some ranks pass MPI.IN_PLACE to {collective.name}",
        _remark_on_each(
            collective, lambda part: "works in place" if part.in_place else "has two buffers"
        ),
        advice.collectives.SOME_IN_PLACE,
    )


def _different_amounts(trace: Trace, collective: Collective) -> _Disagreement | None:
    if _buffers_plainly_agree(collective):
        return None
    for transfer in transfers(trace, collective):
        sent = transfer.giver.data
        room = received(transfer.taker)
        if sent is None or room is None or transfer.expected is None:
            continue
        if signatures_differ(sent, room, min(transfer.sent, transfer.expected)):
            if transfer.giver is transfer.taker:
                return _own_types_differ(collective, sent, room)
            title = f"ranks disagree on the type in {collective.name}"
            return _Disagreement(
                title, _both_sides(transfer, sent, room), advice.collectives.DIFFERENT_TYPES
            )
        if transfer.sent != transfer.expected:
            return _Disagreement(
                f"ranks disagree on the count in {collective.name}",
                _both_sides(transfer, sent, room),
                advice.collectives.DIFFERENT_COUNTS
                if sent.blocks or room.blocks
                else _for_lengths(collective),
            )
    return None


def _own_types_differ(collective: Collective, sent: Data, room: Data) -> _Disagreement:
    """The disagreement of every member that has these two buffers."""
    note = f"sends {sent.dtype}, but receives into {room.dtype}"
    remarks = [
        Remark(op.start, note)
        for _, op in sorted(collective.operations.items())
        if op.data == sent and received(op) == room
    ]
    title = f"the two buffers of {collective.name} have different types"
    return _Disagreement(title, remarks, advice.collectives.DIFFERENT_TYPES)


def _for_lengths(collective: Collective) -> Advice:
    """The advice for buffers whose lengths do not fit, in a collective without lists of counts."""
    if collective.family is Family.BCAST:
        return advice.collectives.LENGTH_OF_BCAST
    if collective.family in _REDUCTIONS:
        return advice.collectives.LENGTH_OF_REDUCTION
    operations = collective.operations.values()
    if any(op.part and op.part.flow == "neighbours" for op in operations):
        return advice.collectives.LENGTHS_FOR_NEIGHBOURS
    is_scatter = collective.family in (Family.SCATTER, Family.REDUCE_SCATTER)
    parts = (received(op) if is_scatter else op.data for op in operations)
    if len({part.nbytes for part in parts if part}) > 1:
        return advice.collectives.UNEQUAL_PARTS
    return advice.collectives.DIFFERENT_LENGTHS


def _buffers_plainly_agree(collective: Collective) -> bool:
    """Whether all are pickles, or all alike. That saves comparing every pair of members."""
    buffers = {
        data for op in collective.operations.values() for data in (op.data, received(op)) if data
    }
    if all(data.dtype == PICKLE for data in buffers):
        return True
    amounts = {(data.nbytes, data.signature) for data in buffers}
    return len(amounts) == 1 and not any(data.blocks for data in buffers)


def _both_sides(transfer: Transfer, sent: Data, room: Data) -> list[Remark]:
    given = _amount(sent, transfer.sent)
    expected = _amount(room, transfer.expected or 0)
    return [
        Remark(transfer.giver.start, f"gives {given} to rank {transfer.taker.rank}"),
        Remark(transfer.taker.start, f"expects {expected} from rank {transfer.giver.rank}"),
    ]


def _amount(data: Data, nbytes: int) -> str:
    return f"{plural(nbytes, 'byte')} of {data.dtype}" if data.blocks else words.contents(data)


def _absent_members(trace: Trace, collective: Collective) -> _Disagreement | None:
    if len(collective.operations) == len(collective.ranks):
        return None
    if trace.continues and not _holds_a_rank(trace, collective):
        return None  # the others may call it in a later %%px cell
    absent = [rank for rank in collective.missing if trace.lanes[rank].made_last_call]
    if not absent:
        return None
    note = f"calls {collective.name}; {name_ranks(absent)} finished"
    return _Disagreement(
        f"{name_ranks(absent)} never {verb(absent, 'calls', 'call')} this {collective.name}",
        _remark_on_each(collective, lambda part: note),
        advice.collectives.ABSENT_FROM_CREATE
        if collective.family is Family.CREATE
        else _for_file(collective) or advice.collectives.ABSENT_MEMBER,
    )


def _holds_a_rank(trace: Trace, collective: Collective) -> bool:
    """Whether a member is still in a call that waits for it."""
    calls = ((trace.lanes[rank].current, op) for rank, op in collective.operations.items())
    return any(call and op in call.waits for call, op in calls)
