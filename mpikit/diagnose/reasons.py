"""Why these ranks wait, and what to try: the first reason that fits."""

from collections.abc import Callable
from dataclasses import dataclass

from mpikit.diagnose.stuck_calls import Need
from mpikit.diagnose.words import Reason
from mpikit.prose import plural
from mpikit.trace.model import Operation, Trace


@dataclass(frozen=True)
class Situation:
    trace: Trace
    needs: list[Need]
    near_miss: bool = False
    strict: bool = False

    def ops(self, *kinds: str) -> list[Operation]:
        return [need.op for need in self.needs if need.op.kind in kinds]

    def probes(self) -> list[Operation]:
        """Those that have seen a message whose send is waiting."""
        return [probe for op in self.ops("send") if op.message for probe in op.message.probes]

    def awaited_have_finished(self) -> bool:
        others = [rank for need in self.needs for rank in need.ranks if rank != need.op.rank]
        return bool(others) and all(self.trace.lanes[rank].ending for rank in others)


_REASONS: list[tuple[Callable[[Situation], bool], Reason]] = [
    (
        lambda s: any(probe.mode == "matched" for probe in s.probes()),
        Reason(
            "A matched probe has claimed this message, and no other receive can take it.",
            "Receive it through the Message that the probe returned.",
            "05_probing",
        ),
    ),
    (
        lambda s: bool(s.probes()),
        Reason(
            "A probe sees the envelope, but starts no receive, so it does not let the send finish.",
            "Receive the message before you wait for anything that its sender does later.",
            "05_probing",
        ),
    ),
    (
        lambda s: s.near_miss,
        Reason(
            "A receive takes only a message whose envelope fits: source, tag and communicator.",
            "If these two are meant for each other, make them agree. If not, receive that message"
            " before waiting here: its sender may be waiting for an answer.",
            "01_send_recv",
        ),
    ),
    (
        lambda s: any(op.peer == op.rank and op.comm.parent for op in s.ops("receive", "probe")),
        Reason(
            "This rank names itself as the source: each communicator numbers its ranks afresh.",
            "Test the communicator's own .rank, and not the world's `rank`.",
            "07_groups_communicators",
        ),
    ),
    (
        Situation.awaited_have_finished,
        Reason(
            "Every send needs a receive, and every receive a send. A rank that has reached the end"
            " of the program will make neither.",
            "Count the messages on both sides: check the loops' bounds and the tests on rank.",
            "02_deadlock",
        ),
    ),
    (
        lambda s: bool(s.ops("lock")),
        Reason(
            "An exclusive lock keeps every other rank out until its Unlock.",
            "Unlock before you wait for another rank, or use MPI.LOCK_SHARED.",
            "11_distributed_array",
        ),
    ),
    (
        lambda s: any(op.mode == "signal" for op in s.ops("receive")),
        Reason(
            "Start waits for each target's Post, and Wait for each origin's Complete.",
            "Make the groups agree on both sides, and Post before you Start.",
            "11_distributed_array",
        ),
    ),
    (
        lambda s: bool(s.ops("collective")) and not s.ops("send"),
        Reason(
            "A collective may wait until every member of its communicator has called it.",
            "Have all ranks make these calls in the same order.",
            "06_collectives",
        ),
    ),
    (
        lambda s: not s.ops("send"),
        Reason(
            "A receive returns only once its message has come, and no rank gets as far as sending"
            " it.",
            "Let one rank send first, or use Sendrecv.",
            "02_deadlock",
        ),
    ),
]


def deadlock(situation: Situation) -> Reason:
    for fits, reason in _REASONS:
        if fits(situation):
            return reason
    return _mend_sends(situation, _why_sends_wait(situation.ops("send")[0], situation.strict))


def needs_buffering(situation: Situation) -> Reason:
    if situation.ops("send"):
        return _mend_sends(
            situation,
            "It finished only because MPI kept a copy of a small message and let its send return"
            " early. The standard does not promise that, and calls such a program unsafe: with"
            " larger messages, or on another MPI, it hangs.",
        )
    return Reason(
        "It finished only because MPI let a rank leave a collective before the others had entered"
        " it. A collective is allowed to wait for everyone, and then this hangs.",
        "Have all ranks make these calls in the same order.",
        "06_collectives",
    )


def _why_sends_wait(send: Operation, strict: bool) -> str:
    if send.mode == "synchronous":
        return "A synchronous send returns only once its receive has started."
    if send.mode == "buffered":
        return "Detaching the buffer waits until the buffered messages have been delivered."
    if strict:
        return "A send may wait until its receive has started, and under strict it always does."
    size = plural(send.data.nbytes if send.data else 0, "byte")
    if send.data and send.data.nbytes < 256:
        return f"A send may wait until its receive has started, and this one ({size}) does."
    return f"A send this large ({size}) returns only once its receive has started."


def _mend_sends(situation: Situation, why: str) -> Reason:
    sends, receives = situation.ops("send"), situation.ops("receive")
    if any(op.nonblocking for op in sends):
        return Reason(why, "Start the receives before you wait for the sends.", "03_nonblocking")
    if any(op.peer == op.rank for op in sends):
        advice = "A rank needs no message to reach its own data: use it directly, or use Sendrecv."
    elif any("sendrecv" in need.op.start.name.lower() for need in situation.needs):
        advice = "Check that each message is taken by the receive that it is meant for: tags help."
    elif len(sends) == len(situation.needs):
        advice = "Let one rank receive first, or use Sendrecv."
    elif any(send.peer == op.rank and send.rank != op.peer for send in sends for op in receives):
        advice = "Receive from whoever is ready: post all the receives first, or use ANY_SOURCE."
    else:
        advice = "Make the calls in the same order on both sides, or use Isend and wait later."
    return Reason(why, advice, "02_deadlock")
