"""Programs that are correct by construction, as source text and as the logs that they would write.

A program is one global list of steps. Each rank does its own part of each in that order, so even if
every call blocks until its partners come, the first unfinished step can always go ahead.

`programs` is a Hypothesis strategy. A failure shrinks to the fewest, plainest steps that show it.
"""

from collections import defaultdict
from dataclasses import dataclass, replace

from hypothesis import strategies as st
from msgspec import structs

from mpikit.trace.events import ANY, WORLD, Begin, Data, Done, End, Enter, Leave, Part, Post
from mpikit.trace.families import Family
from mpikit.trace.table import row_named

ITEM_BYTES = 8
COUNTS = st.sampled_from([1, 3, 3000])  # the last is too large for MPI to buffer
FIRST_OWN_TAG = 100  # a step with ANY_SOURCE has a tag of its own, so it takes no other's message
FAULT_TAG = 999


@dataclass(frozen=True)
class Act:
    """One call by one rank, and one line of the program."""

    rank: int
    name: str
    peer: int = 0  # the real partner, or the root
    tag: int = 0
    count: int = 1
    dtype: str = "float64"
    wild: str = ""  # "source" or "tag": what a receive leaves open
    request: str = ""  # the variable that a nonblocking call sets, and that Wait uses
    hangs: bool = False


@dataclass(frozen=True)
class Step:
    """Acts that belong together, and after how many more steps each one's request is waited for."""

    acts: list
    delays: tuple = ()


@dataclass(frozen=True)
class Program:
    """The acts of `n` ranks, and the index of the first act of each step."""

    n: int
    acts: list
    step_starts: list

    def _repr_pretty_(self, printer, cycle):
        """Have Hypothesis show a failing program as its text."""
        printer.text(f"<on {self.n} ranks:\n{source(self.acts)}\n>")


@st.composite
def _message(draw, n):
    sender = draw(st.integers(0, n - 1))
    receiver = (sender + draw(st.integers(1, n - 1))) % n
    tag = draw(st.integers(0, 1))
    count = draw(COUNTS)
    send = draw(st.sampled_from(["Send", "Ssend", "Isend", "Issend"]))
    receive = draw(st.sampled_from(["Recv", "Irecv"]))
    wild = draw(st.sampled_from(["", "tag", "source"]))
    acts = [
        Act(sender, send, receiver, tag, count),
        Act(receiver, receive, sender, tag, count + 1, wild=wild),
    ]
    delays = tuple(draw(st.integers(0, 9)) if _is_nonblocking(act) else 0 for act in acts)
    return Step(acts, delays)


@st.composite
def _race(draw, n):
    """All other ranks send to one, which takes their messages as they come."""
    receiver, *senders = draw(st.permutations(range(n)))
    count = draw(COUNTS)
    acts = []
    for sender in senders:
        acts.append(Act(sender, draw(st.sampled_from(["Send", "Ssend"])), receiver, count=count))
        acts.append(Act(receiver, "Recv", sender, count=count, wild="source"))
    return Step(acts)


@st.composite
def _collective(draw, n):
    name = draw(st.sampled_from(["Barrier", "Bcast", "Reduce"]))
    root = draw(st.integers(0, n - 1))
    count = draw(COUNTS)
    return Step([Act(rank, name, root, count=count) for rank in range(n)])


@st.composite
def programs(draw, ranks=range(2, 6), least_steps=1, most_steps=10):
    """Correct programs, for one of these numbers of ranks."""
    n = draw(st.sampled_from(ranks))
    step = st.one_of(_message(n), _collective(n), _race(n), _message(n))  # half are messages
    return _join(n, draw(st.lists(step, min_size=least_steps, max_size=most_steps)))


def _join(n, steps):
    acts = []
    step_starts = []
    waits_after = defaultdict(list)  # by the number of a step
    for number, step in enumerate(steps):
        step_starts.append(len(acts))
        has_own_tag = any(act.wild == "source" for act in step.acts)
        for index, act in enumerate(step.acts):
            if has_own_tag:
                act = replace(act, tag=FIRST_OWN_TAG + number)
            if _is_nonblocking(act):
                act = replace(act, request=f"request{len(acts)}")
                due = min(number + step.delays[index], len(steps) - 1)
                waits_after[due].append(Act(act.rank, "Wait", request=act.request))
            acts.append(act)
        acts += waits_after[number]
    return Program(n, acts, step_starts)


def _swap(first, second, hangs=False):
    return [
        *(Act(rank, first, 1 - rank, FAULT_TAG, hangs=hangs) for rank in (0, 1)),
        *(Act(rank, second, 1 - rank, FAULT_TAG) for rank in (0, 1)),
    ]


def faults(n):
    """For each kind of finding, the acts that cause it. The finding must name the first's line."""
    send = Act(0, "Send", 1, FAULT_TAG, count=4)
    receive = Act(1, "Recv", 0, FAULT_TAG, count=4)
    return {
        "type-mismatch": [send, replace(receive, dtype="int64")],
        "truncation": [send, replace(receive, count=3)],
        "unreceived-message": [send],
        "lost-request": [replace(send, name="Isend", request="lost"), receive],
        "needs-buffering": _swap("Send", "Recv"),
        "deadlock": _swap("Recv", "Send", hangs=True),
        "collective-mismatch": [Act(rank, "Reduce", 1 if rank == 0 else 0) for rank in range(n)],
    }


def lines_for_a_fault(program):
    """The lines at which a fault can go in: between two steps, or at the end.

    A stray message must not come before a receive with ANY_TAG, which would take it.
    """
    return [
        start + 1
        for start in [*program.step_starts, len(program.acts)]
        if not any(act.wild == "tag" for act in program.acts[start:])
    ]


def with_fault(program, kind, line):
    """The program's acts, with a fault of this kind that begins at this line."""
    return program.acts[: line - 1] + faults(program.n)[kind] + program.acts[line - 1 :]


def _is_nonblocking(act):
    return row_named(act.name).style == "nonblocking"


def source(acts):
    """The program's text. The semicolons keep a cell from showing the value of its last line."""
    return "\n".join(f"if rank == {act.rank}: {_statement(act)};" for act in acts)


def _statement(act):
    buffer = f"np.zeros({act.count}, {act.dtype!r})"
    match act.name:
        case "Wait":
            return f"{act.request}.Wait()"
        case "Barrier":
            return "comm.Barrier()"
        case "Bcast":
            return f"comm.Bcast({buffer}, root={act.peer})"
        case "Reduce":
            return f"comm.Reduce({buffer}, {buffer}, root={act.peer})"
    peer = "MPI.ANY_SOURCE" if act.wild == "source" else act.peer
    tag = "MPI.ANY_TAG" if act.wild == "tag" else act.tag
    call = f"comm.{act.name}({buffer}, {peer}, {tag})"
    return f"{act.request} = {call}" if act.request else call


def logs(acts, n):
    """What the ranks would log, with each line's number for its time.

    The logs all stop where a rank that hangs would have to go on.
    """
    events = [[Begin(0.0)] for _ in range(n)]
    posted = [0] * n
    outcomes = {}  # by request
    for line, act in enumerate(acts, 1):
        log = events[act.rank]
        time = float(line)
        if isinstance(log[-1], Enter):
            return events
        if act.name == "Wait":
            done = outcomes[act.request]
            log.append(Enter(time, "Wait", line, "all", waits=(done.operation,)))
            log.append(Leave(time, (done,)))
            continue
        done = outcomes[act.request] = Done(posted[act.rank], act.peer, act.tag)
        posted[act.rank] += 1
        blocking = not _is_nonblocking(act)
        log.append(Enter(time, act.name, line, "all" if blocking else "local", (_post(act),)))
        if not act.hangs:
            log.append(Leave(time, (done,) if blocking else ()))
    end = End(float(len(acts)), "finished")
    return [log if isinstance(log[-1], Enter) else [*log, end] for log in events]


def _post(act):
    row = row_named(act.name)
    data = Data(ITEM_BYTES * act.count, act.dtype, act.count, ((act.dtype, ITEM_BYTES),))
    match row.family:
        case Family.SEND:
            return Post("send", WORLD, act.peer, act.tag, data, row.mode)
        case Family.RECEIVE:
            peer = ANY if act.wild == "source" else act.peer
            tag = ANY if act.wild == "tag" else act.tag
            return Post("receive", WORLD, peer, tag, data)
        case Family.BARRIER:
            return Post("collective", WORLD, part=Part(act.name))
    return Post("collective", WORLD, act.peer, data=data, part=Part(act.name, row.flow, data))


def in_a_loop(event, lines):
    """The event, as if its program were a loop of this many lines."""
    if not isinstance(event, Enter):
        return event
    return structs.replace(event, line=(event.line - 1) % lines + 1)
