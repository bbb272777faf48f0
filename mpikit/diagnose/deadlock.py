"""Explain ranks that wait for ever, or that would if MPI buffered nothing."""

from collections.abc import Callable, Iterator

from mpikit.diagnose import reasons, words
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.reasons import Situation
from mpikit.diagnose.stuck_calls import Knot, Moment, Need, deadlocked, waits_for_receive
from mpikit.diagnose.words import Remark
from mpikit.prose import name_ranks, verb
from mpikit.trace.events import ANY
from mpikit.trace.model import Call, Operation, Trace
from mpikit.trace.order import Replay


def deadlock(trace: Trace, strict: bool) -> Iterator[Finding]:
    knot = deadlocked(trace)
    if not knot:
        return
    core = _core(knot)
    needs = [need for call in core for need in knot[call]]
    misses = _near_misses(trace, knot, needs)
    why, advice, lesson = reasons.deadlock(Situation(trace, needs, bool(misses), strict))
    yield words.finding(
        trace,
        "deadlock",
        _title(trace, core, needs, "waits", "wait"),
        _remarks(trace, knot, core, "waits") + misses,
        why=why,
        advice=advice,
        lesson=lesson,
        ranks=tuple(sorted(call.rank for call in knot)),
        waits_for=_edges(knot),
    )


def needs_buffering(trace: Trace) -> Iterator[Finding]:
    """Replay a finished run on an MPI that buffers nothing, and whose collectives synchronise."""
    replay = Replay(trace, _unbuffered_causes)
    for _ in replay.run():
        pass
    if not replay.held:
        return

    def posted(op: Operation) -> bool:
        return op.start.index <= replay.entered[op.rank]

    def pending(op: Operation) -> bool:
        return posted(op) and not (op.finish and op.finish.index < replay.entered[op.rank])

    # A wildcard stays open: with nothing buffered, a correct program may match another sender.
    sends = [m.send for m in trace.messages if posted(m.send) and not _met(m.send, posted)]
    receives = [
        op
        for lane in trace.lanes
        for op in lane.operations
        if op.kind == "receive" and pending(op) and not _met(op, posted)
    ]
    knot = Moment(posted, lambda op: op.peer, sends, receives).knot(replay.held.values(), ())
    if not knot:
        return
    core = _core(knot)
    needs = [need for call in core for need in knot[call]]
    why, advice, lesson = reasons.needs_buffering(Situation(trace, needs))
    yield words.finding(
        trace,
        "needs-buffering",
        "if MPI buffered nothing, " + _title(trace, core, needs, "would wait", "would wait"),
        _remarks(trace, {call: knot[call] for call in core}, core, "would wait"),
        why=why,
        advice=advice,
        lesson=lesson,
        waits_for=_edges({call: knot[call] for call in core}),
    )


def _met(op: Operation, posted: Callable[[Operation], bool]) -> bool:
    """Whether its partner in the trace has been posted."""
    message = op.message
    partner = message and (message.receive if op.kind == "send" else message.send)
    return bool(partner and posted(partner))


def _unbuffered_causes(call: Call) -> Iterator[Call]:
    for op in call.waits if call.kind == "drain" else call.completes:
        if op.done and op.done.how != "done":
            continue
        if op.collective:
            yield from (other.start for other in op.collective.operations.values())
        elif op.message and op.kind != "send":
            yield op.message.send.start
        elif op.message and op.message.receive and waits_for_receive(op, call):
            yield op.message.receive.start


def _edges(knot: Knot) -> tuple[tuple[int, int], ...]:
    pairs = (
        (call.rank, rank)
        for call, needs in knot.items()
        for need in needs
        for rank in need.ranks
        if rank != call.rank or len(need.ranks) == 1
    )
    return tuple(dict.fromkeys(pairs))


def _core(knot: Knot) -> list[Call]:
    """The calls in a cycle, or that wait for finished ranks; the others queue up behind them."""
    reach: dict[int, set[int]] = {call.rank: set() for call in knot}
    for rank, other in _edges(knot):
        if other in reach:
            reach[rank].add(other)
    for middle in reach:
        for reached in reach.values():
            if middle in reached:
                reached |= reach[middle]
    return sorted(
        (call for call in knot if all(call.rank in reach[r] for r in reach[call.rank])),
        key=lambda call: call.rank,
    )


def _title(trace: Trace, core: list[Call], needs: list[Need], one: str, many: str) -> str:
    ranks = [call.rank for call in core]
    subject = f"{name_ranks(ranks)} {verb(ranks, one, many)}"
    awaited = {rank for need in needs for rank in need.ranks}
    if all(need.ranks == (need.op.rank,) for need in needs):
        return f"{subject} for {verb(ranks, 'itself', 'themselves')}"
    if any(not need.everyone for need in needs) and len(ranks) == 1:
        return f"{subject} for a message, but all who could send one have finished"
    if len(ranks) > 1 and any(set(need.ranks) & set(ranks) - {need.op.rank} for need in needs):
        return f"{subject} for each other"
    gone = sorted(awaited - set(ranks))
    return f"{subject} for {name_ranks(gone)}, which {verb(gone, 'has', 'have')} finished"


def awaits(need: Need) -> str:
    """What an operation is waiting for, to follow "waits"."""
    op = need.op
    if op.part:
        scope = f" with {op.part.scope}" if op.part.scope.startswith("tag") else ""
        return f"for {name_ranks(need.ranks)} to call {op.part.name}{scope}{words.on(op.comm)}"
    if op.kind == "lock":
        return f"for {name_ranks(need.ranks)} to unlock rank {op.peer}'s window"
    if op.mode == "signal":
        return f"for rank {op.peer} to call {'Complete' if op.tag else 'Post'}{words.on(op.comm)}"
    action = "receive" if op.kind == "send" else "send"
    tag = f" {words.tag(op)}" if op.tag not in (0, ANY) else ""
    return f"for {words.peer(op)} to {action}{tag}{words.on(op.comm)}"


def _remarks(trace: Trace, knot: Knot, core: list[Call], waits: str) -> list[Remark]:
    remarks = []
    for call in core + sorted(knot.keys() - set(core), key=lambda call: call.rank):
        wants = list(dict.fromkeys(awaits(need) for need in knot[call]))
        joint = " or " if call.kind == "any" else " and "
        more = f"{joint}{len(wants) - 2} more" if len(wants) > 2 else ""
        remarks.append((call, f"{waits} {joint.join(wants[:2])}{more}"))
    for call in core:
        started = [need.op for need in knot[call] if need.op.start.line != call.line][:2]
        remarks += [(op.start, f"started the {op.kind} that it {waits} for") for op in started]
    return remarks


def _near_misses(trace: Trace, knot: Knot, needs: list[Need]) -> list[Remark]:
    """Unreceived messages that a waiting receive would take, but for one part of the envelope."""
    strays = [message.send for message in trace.messages if not (message.receive or message.probes)]
    receives = {n.op.rank: n.op for n in needs if n.op.kind in ("receive", "probe")}
    remarks = []
    for receive in receives.values():
        for send in strays:
            # A send to or from another rank that waits itself has its own row, and may be right.
            between_them = (send.rank, send.peer) == (receive.peer, receive.rank)
            if (between_them or send.start not in knot) and (miss := near_miss(send, receive)):
                remarks.append((send.start, miss))
                break
    return remarks


def near_miss(send: Operation, receive: Operation) -> str:
    wrong = (
        send.peer != receive.rank,
        receive.peer not in (ANY, send.rank),
        receive.tag not in (ANY, send.tag),
        send.comm is not receive.comm,
    )
    if sum(wrong) != 1 or receive.mode == "signal":
        return ""
    whose = f"rank {receive.rank}'s {receive.kind}"
    return (
        f"sent to rank {send.peer}, not to rank {receive.rank}",
        f"sent to rank {send.peer}, but {whose} wants source {receive.peer}",
        f"sent tag {send.tag}; {whose} wants {words.tag(receive)}",
        f"sent on {words.where(send.comm)}; {whose} is on {words.where(receive.comm)}",
    )[wrong.index(True)]
