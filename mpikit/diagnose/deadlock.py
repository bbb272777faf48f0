"""Explain ranks that wait for ever, or that would if MPI buffered nothing."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from mpikit.diagnose import deadlock_reasons, lock_waits, words
from mpikit.diagnose.assemble import Remark, about_calls
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.stuck_calls import (
    DeadlockedCalls,
    Need,
    deadlocked,
    deadlocked_without_buffering,
    one_is_enough,
)
from mpikit.prose import name_ranks, verb
from mpikit.trace.events import ANY
from mpikit.trace.families import Family
from mpikit.trace.model import Message, Operation, Trace

_MOST_NEEDS = 2  # that are spelt out for one call


def deadlock(trace: Trace, strict: bool) -> Iterator[Finding]:
    """The finding for the calls that can never return, if there are any."""
    stuck = deadlocked(trace)
    if not stuck:
        return
    core = _core(stuck)
    needs = _all_needs(core)
    near_misses = find_near_misses(trace, stuck, needs)
    finding = about_calls(
        trace,
        "deadlock",
        f"{name_ranks(_ranks(core))} {verb(core, 'waits', 'wait')} {_for_whom(core)}",
        _remarks(stuck, core, "waits") + lock_waits.remarks(trace, needs) + near_misses,
        deadlock_reasons.for_deadlock(trace, needs, bool(near_misses), strict),
    )
    yield replace(finding, ranks=tuple(_ranks(stuck)), waits_for=_who_waits_for_whom(stuck))


def needs_buffering(trace: Trace) -> Iterator[Finding]:
    """The finding for a run that finished only because a send or a collective returned early."""
    core = _core(deadlocked_without_buffering(trace))
    if not core:
        return
    finding = about_calls(
        trace,
        "needs-buffering",
        f"if MPI buffered nothing, {name_ranks(_ranks(core))} would wait {_for_whom(core)}",
        _remarks(core, core, "would wait"),
        deadlock_reasons.for_needs_buffering(_all_needs(core)),
    )
    yield replace(finding, waits_for=_who_waits_for_whom(core))


def waits_for(need: Need) -> str:
    """What an operation waits for, in words that follow "waits": "for rank 1 to send"."""
    op = need.op
    on_comm = words.on(op.comm)
    if op.part:
        has_tag = op.part.scope and op.family in (Family.CREATE_GROUP, Family.CREATE_INTERCOMM)
        with_tag = f" with {op.part.scope}" if has_tag else ""
        return f"for {name_ranks(need.ranks)} to call {op.part.name}{with_tag}{on_comm}"
    if op.kind == "lock":
        return f"for {name_ranks(need.ranks)} to unlock rank {op.peer}'s window"
    if op.mode == "signal":
        awaited = "Post" if op.family is Family.WINDOW_START else "Complete"
        return f"for rank {op.peer} to call {awaited}{on_comm}"
    action = "receive" if op.kind == "send" else "send"
    tag = "" if op.tag in (0, ANY) else f" {words.tag(op)}"
    return f"for {words.peer(op)} to {action}{tag}{on_comm}"


def _ranks(stuck: DeadlockedCalls) -> list[int]:
    return sorted(call.rank for call in stuck)


def _all_needs(stuck: DeadlockedCalls) -> list[Need]:
    return [need for needs in stuck.values() for need in needs]


def _who_waits_for_whom(stuck: DeadlockedCalls) -> tuple[tuple[int, int], ...]:
    """The pairs (waiting rank, awaited rank). A wildcard is not taken to wait for its own rank."""
    pairs = (
        (call.rank, awaited)
        for call, needs in stuck.items()
        for need in needs
        for awaited in need.ranks
        if awaited != call.rank or len(need.ranks) == 1
    )
    return tuple(dict.fromkeys(pairs))


def _core(stuck: DeadlockedCalls) -> DeadlockedCalls:
    """The calls in a cycle, or that wait for finished ranks; the others queue up behind them."""
    ranks = core_ranks(_ranks(stuck), _who_waits_for_whom(stuck))
    in_order = sorted(stuck, key=lambda call: call.rank)
    return {call: stuck[call] for call in in_order if call.rank in ranks}


def core_ranks(stuck: Iterable[int], pairs: Iterable[tuple[int, int]]) -> set[int]:
    """Of the stuck ranks, those in the core, given the pairs (waiting rank, awaited rank)."""
    # For each stuck rank, the stuck ranks for which it waits, directly or through others.
    awaited: dict[int, set[int]] = {rank: set() for rank in stuck}
    for rank, other in pairs:
        if rank in awaited and other in awaited:
            awaited[rank].add(other)
    for middle in awaited:  # Warshall's algorithm
        for others in awaited.values():
            if middle in others:
                others |= awaited[middle]
    return {rank for rank in awaited if all(rank in awaited[other] for other in awaited[rank])}


def _for_whom(core: DeadlockedCalls) -> str:
    """The end of a title: "for each other", "for rank 1, which has finished"."""
    ranks = set(_ranks(core))
    needs = _all_needs(core)
    if all(need.ranks == (need.op.rank,) for need in needs):
        return f"for {verb(ranks, 'itself', 'themselves')}"
    if len(ranks) == 1 and not all(need.everyone for need in needs):
        return "for a message, but all who could send one have finished"
    others = {rank for need in needs for rank in need.ranks if rank != need.op.rank}
    if others & ranks:
        return "for each other"
    return f"for {name_ranks(others)}, which {verb(others, 'has', 'have')} finished"


def _remarks(stuck: DeadlockedCalls, core: DeadlockedCalls, waits: str) -> list[Remark]:
    """What each call waits for, the core first; then where the core's requests were started."""
    remarks = []
    behind = sorted(stuck.keys() - core.keys(), key=lambda call: call.rank)
    for call in [*core, *behind]:
        phrases = list(dict.fromkeys(waits_for(need) for need in stuck[call]))
        if len(phrases) > _MOST_NEEDS:
            phrases[_MOST_NEEDS:] = [f"{len(phrases) - _MOST_NEEDS} more"]
        is_one_of_several = any(need.op not in call.waits for need in stuck[call])  # of polls
        conjunction = " or " if one_is_enough(call) or is_one_of_several else " and "
        remarks.append(Remark(call, f"{waits} {conjunction.join(phrases)}"))
    for call, needs in core.items():
        started_elsewhere = [need.op for need in needs if need.op.start.place != call.place]
        for op in started_elsewhere[:_MOST_NEEDS]:
            remarks.append(Remark(op.start, f"started the {op.kind} that it {waits} for"))
    return remarks


def find_near_misses(trace: Trace, stuck: DeadlockedCalls, needs: list[Need]) -> list[Remark]:
    """Unreceived messages that a waiting receive would take, but for one part of the envelope."""
    strays = [message.send for message in trace.messages.where(_is_unseen)]
    receives = {need.op.rank: need.op for need in needs if need.op.kind in ("receive", "probe")}
    proven = _usages_that_worked(trace) if strays and receives else set()
    remarks: dict[Operation, Remark] = {}  # by send
    for receive in receives.values():
        # A message that has come to this rank says more than one that went elsewhere.
        for send in sorted(strays, key=lambda send: send.peer != receive.rank):
            # A send to or from another rank that waits itself has its own row, and may be right.
            between_them = send.rank == receive.peer and send.peer == receive.rank
            if send.start in stuck and not between_them:
                continue
            # Both have worked in a loop's earlier rounds, so the sender is only a round ahead.
            if not between_them and {_usage(send), _usage(receive)} <= proven:
                continue
            if miss := words.near_miss(send, receive):
                remarks.setdefault(send, Remark(send.start, miss))
                break
    return list(remarks.values())


def _is_unseen(message: Message) -> bool:
    return not (message.receive or message.probes)


def _usages_that_worked(trace: Trace) -> set[tuple[object, ...]]:
    paired = trace.operations("send", "receive").where(lambda op: op.message and op.message.receive)
    return set(map(_usage, paired.one_of_each(trace.columns.operations.tag)))


def _usage(op: Operation) -> tuple[object, ...]:
    """What an operation has in common with its repeats in a loop: its line and its envelope."""
    return op.rank, op.kind, op.start.place, op.peer, op.tag, op.comm
