"""Mistakes that one rank makes with its own buffers, requests and handles."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mpikit.diagnose import words
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.words import Remark, alike
from mpikit.prose import name_ranks, plural, verb
from mpikit.trace.events import NOBODY
from mpikit.trace.model import Call, Operation, Trace


@dataclass(frozen=True)
class Problem:
    kind: str
    title: str
    earlier: str  # the note on the earlier call, if there is one
    here: str
    why: str
    advice: str
    lesson: str


_OWNED = "From the start of a nonblocking operation until its completion, the buffer is MPI's."
_EPOCH = (
    "One-sided calls belong in an epoch: between two Fences, Lock and Unlock, or Start and"
    " Complete."
)
_NONBLOCKING, _ONE_SIDED = "03_nonblocking", "11_distributed_array"
PROBLEMS = {
    "send-changed": Problem(
        "buffer-in-use",
        "a buffer was changed while MPI was still sending from it",
        "hands the buffer to MPI",
        "gets it back, changed in between",
        f"{_OWNED} The other side may get the old values, the new ones, or a mixture.",
        "Wait before you write to the buffer again, or give each send a buffer of its own.",
        _NONBLOCKING,
    ),
    "receive-changed": Problem(
        "buffer-in-use",
        "a buffer was changed while MPI was still receiving into it",
        "hands the buffer to MPI",
        "gets it back, changed in between",
        f"{_OWNED} Your values and the message overwrite each other, in either order.",
        "Wait before you touch the buffer.",
        _NONBLOCKING,
    ),
    "shared-with-receive": Problem(
        "buffer-in-use",
        "a buffer is used while a receive into it is pending",
        "starts a receive into the buffer",
        "uses some of the same bytes",
        f"{_OWNED} The message may arrive at any moment.",
        "Wait for the receive first, or give each operation bytes of its own.",
        _NONBLOCKING,
    ),
    "received-into-send": Problem(
        "buffer-in-use",
        "a receive writes into a buffer that is still being sent",
        "starts to send from the buffer",
        "receives into some of the same bytes",
        f"{_OWNED} The receive may overwrite data that has not left yet.",
        "Receive into another buffer, or use Sendrecv_replace.",
        _NONBLOCKING,
    ),
    "aliased": Problem(
        "buffer-in-use",
        "the send and receive buffers share memory",
        "",
        "reads and writes the same bytes",
        "MPI may write the result before it has read the input. A NumPy slice is a view, no copy.",
        "Send a .copy(); or use MPI.IN_PLACE in a collective, Sendrecv_replace for a swap.",
        "06_collectives",
    ),
    "overlapping-blocks": Problem(
        "buffer-in-use",
        "parts of the receive buffer overlap",
        "",
        "would write some bytes twice",
        "No byte of a receive buffer may be written more than once by one call.",
        "Check the displacements against the counts.",
        "06_collectives",
    ),
    "overrun": Problem(
        "invalid-argument",
        "a count reaches past the end of its buffer",
        "",
        "",
        "mpi4py passes counts on unchecked, so MPI would touch memory that is not the array's.",
        "Check the counts and displacements (they are in items), and the size of the datatype.",
        "01_send_recv",
    ),
    "started-twice": Problem(
        "invalid-argument",
        "a persistent request is started while it is active",
        "",
        "starts it again",
        "Each Start must be completed before the next.",
        "Wait for the request before you start it again.",
        _NONBLOCKING,
    ),
    "after-finalize": Problem(
        "invalid-argument",
        "MPI is called after MPI.Finalize()",
        "",
        "comes too late",
        "Finalize ends this rank's use of MPI.",
        "Remove the call to Finalize: mpi4py makes it for you at the end.",
        "00_start",
    ),
    "no-epoch": Problem(
        "invalid-argument",
        "a window is accessed outside an epoch",
        "",
        "has no epoch open on its target",
        _EPOCH,
        "Call Fence on all ranks, or Lock the target, first.",
        _ONE_SIDED,
    ),
    "no-lock": Problem(
        "invalid-argument",
        "a window is unlocked or flushed, but was not locked",
        "",
        "holds no lock on its target",
        "Unlock and Flush belong to an epoch that Lock or Lock_all has opened.",
        "Lock the same rank first.",
        _ONE_SIDED,
    ),
    "open-epoch": Problem(
        "invalid-argument",
        "a window is freed while an epoch is open",
        "is never completed",
        "frees the window",
        f"{_EPOCH} Only the call that closes it completes them.",
        "Close the epoch with Fence, Unlock or Complete before Free.",
        _ONE_SIDED,
    ),
    "target-too-small": Problem(
        "truncation",
        "the target of a one-sided call is smaller than its origin",
        "",
        "puts",
        "The target's count and datatype must have room for all that the origin sends.",
        "Leave the target's count out, or make it match.",
        _ONE_SIDED,
    ),
}


def faults(trace: Trace) -> Iterator[Finding]:
    found = [
        (fault, [lane.calls[index] for index in fault.calls])
        for lane in trace.lanes
        for fault in lane.faults
    ]
    reported: set[int] = set()
    for group in alike(found, lambda item: (item[0].problem, item[1][0].line)):
        problem = PROBLEMS[group[0][0].problem]
        if problem.earlier and problem.kind == "buffer-in-use" and _one_sided(group[0][1][0]):
            advice = "Complete it first, with Flush, Unlock or Fence; or use a second buffer."
            problem = replace(problem, advice=advice, lesson=_ONE_SIDED)
        remarks: list[Remark] = []
        for fault, (*earlier, here) in group:
            remarks += [(call, problem.earlier) for call in earlier]
            remarks.append((here, f"{problem.here} {fault.detail}".strip()))
        if remarks[0][0].line in reported:  # a receive into a send's buffer also changes it
            continue
        reported.add(remarks[0][0].line)
        yield words.finding(
            trace,
            problem.kind,
            problem.title,
            remarks,
            why=problem.why,
            advice=problem.advice,
            lesson=problem.lesson,
        )


def _one_sided(call: Call) -> bool:
    return any(op.kind in ("put", "get") for op in call.posts)


def outside_window(trace: Trace) -> Iterator[Finding]:
    def reach(op: Operation) -> str:
        size, unit = trace.lanes[op.peer].windows.get(op.comm, (-1, 1))
        if size < 0 or not op.data or not op.data.nbytes:
            return ""
        first, last = (op.tag * unit + edge for edge in op.data.reach or (0, op.data.nbytes))
        if first >= 0 and last <= size:
            return ""
        return f"reaches bytes {first:,} to {last:,} of rank {op.peer}'s {size:,}"

    for ops in alike(filter(reach, trace.operations("put", "get")), lambda op: op.start.line):
        yield words.finding(
            trace,
            "invalid-argument",
            "a one-sided call reaches outside the window",
            [(op.start, reach(op)) for op in ops],
            why="The displacement counts in the target's disp_unit, one byte unless given.",
            advice="Check the displacement, the count, and the size of the target's window.",
            lesson=_ONE_SIDED,
        )


def lost_requests(trace: Trace) -> Iterator[Finding]:
    lost = (
        op
        for lane in trace.lanes
        if lane.state == "finished" and not lane.cut
        for op in lane.operations
        if op.done is None and op.nonblocking
    )
    for ops in alike(lost, lambda op: op.start.line):
        ranks = [op.rank for op in ops]
        if ops[0].kind in ("put", "get") or ops[0].mode == "signal":
            noun, why = "one-sided operation", _EPOCH
            advice, lesson = "Close the epoch.", _ONE_SIDED
        else:
            noun, lesson = "request", _NONBLOCKING
            why = (
                "Starting is not completing: until Wait, or a Test that succeeds, the operation may"
                " not have happened, and its buffer is still MPI's."
            )
            advice = "Keep every request, and Wait for it (after Cancel too) or use Waitall."
        yield words.finding(
            trace,
            "lost-request",
            f"{name_ranks(ranks)} never {verb(ranks, 'completes', 'complete')}"
            f" {plural(len(ops), noun)}",
            [(op.start, f"starts {_started(op)}, which is never completed") for op in ops],
            why=why,
            advice=advice,
            lesson=lesson,
        )


def _started(op: Operation) -> str:
    if op.part:
        return op.part.name
    other = "PROC_NULL" if op.peer == NOBODY else words.peer(op)
    return f"a {op.kind} {'to' if op.kind in ('send', 'put') else 'from'} {other}"


def leaks(trace: Trace) -> Iterator[Finding]:
    lanes = [lane for lane in trace.lanes if lane.ending and not lane.cut]
    calls = [lane.calls[i] for lane in lanes if lane.ending for i in lane.ending.leaks]
    if not calls:
        return
    nouns = [
        "datatype" if c.name == "Commit" else "window" if "Win." in c.name else "communicator"
        for c in calls
    ]
    yield words.finding(
        trace,
        "leak",
        f"a {' and a '.join(dict.fromkeys(nouns))} {verb(nouns, 'was', 'were')} never freed",
        [(call, f"makes a {noun}") for call, noun in zip(calls, nouns, strict=True)],
        why="Python's garbage collector does not free these, and MPI has room for only so many.",
        advice="Call Free() when you are done with it.",
        lesson="07_groups_communicators",
    )
