"""What had to happen before what."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from mpikit.trace.events import NOBODY
from mpikit.trace.flows import must_wait
from mpikit.trace.model import Call, Operation, Trace

Causes = Callable[[Call], Iterable[Call]]
Knowledge = tuple[int, ...]  # for each rank, the index of its last call known to have been entered

_CLOCK_ERROR = 0.01  # seconds by which two hosts may still differ after skew.py


def causes(call: Call) -> Iterator[Call]:
    """The calls that had to be entered before this one could return."""
    for op in call.completes:
        if not op.completed:
            continue
        if op.collective or op.mode == "signal":
            # These need not synchronise, so only those who had really come can be causes.
            yield from (other.start for other in _givers(op) if _had_come(other, op, call))
        elif op.message and op.kind != "send":
            yield op.message.send.start
        elif op.message and op.mode == "synchronous" and op.message.receive:
            yield op.message.receive.start


def _had_come(giver: Operation, op: Operation, finish: Call) -> bool:
    """Whether the giver had started when `finish` completed `op`."""
    late = giver.start.start - finish.end
    if late <= 0:
        return True
    two_clocks = giver.start.host != finish.host
    return two_clocks and (late < _CLOCK_ERROR or must_wait(op, giver))


def _givers(op: Operation) -> Iterable[Operation]:
    collective = op.collective
    if collective is None:
        return [op.message.send] if op.message else []
    operations, flow = collective.operations, collective.flow
    if flow == "from-root":
        return [operations[op.peer]] if op.peer != NOBODY and op.peer in operations else []
    if flow == "to-root" and op.peer != op.rank:
        return []
    if flow == "prefix":
        before = collective.ranks[: collective.ranks.index(op.rank)]
        return [operations[rank] for rank in before if rank in operations]
    return operations.values()


class Replay:
    """Walks all lanes, letting a call return only once its causes have been entered."""

    def __init__(self, trace: Trace, causes: Causes) -> None:
        self._lanes, self._causes = trace.lanes, causes
        self.entered = [-1] * trace.size
        self.held: dict[int, Call] = {}  # the calls that cannot return yet
        self._needs: dict[int, list[Call]] = {}
        self._watchers: dict[int, set[int]] = defaultdict(set)
        self._ready = list(reversed(range(trace.size)))

    def run(self) -> Iterator[tuple[Call, bool]]:
        """Yield (call, returning) until every lane has ended or is held."""
        while self._ready:
            rank = self._ready.pop()
            before = self.entered[rank]
            yield from self._advance(rank)
            if self.entered[rank] != before and rank in self._watchers:
                self._ready += self._watchers.pop(rank)

    def release(self, rank: int) -> None:
        """Let a held call return regardless."""
        self._needs[rank].clear()
        self._ready.append(rank)

    def _advance(self, rank: int) -> Iterator[tuple[Call, bool]]:
        calls, entered = self._lanes[rank].calls, self.entered
        call, needs = self.held.pop(rank, None), self._needs.pop(rank, [])
        while True:
            if call is not None:
                while needs and entered[needs[-1].rank] >= needs[-1].index:
                    needs.pop()
                if needs:
                    self.held[rank], self._needs[rank] = call, needs
                    self._watchers[needs[-1].rank].add(rank)
                    return
                yield call, True
            if entered[rank] + 1 == len(calls):
                return
            entered[rank] += 1
            call = calls[entered[rank]]
            needs = list(self._causes(call))
            yield call, False


def causal_order(trace: Trace, causes: Causes = causes) -> Iterator[tuple[Call, bool]]:
    """Every call's entry and its return, (call, False) and (call, True), each after its causes.

    A call that never returned gets both too.
    """
    replay = Replay(trace, causes)
    yield from replay.run()
    while replay.held:  # a cycle: the matching is wrong, as it may be where the logs miss calls
        replay.release(min(replay.held.values(), key=lambda call: call.end).rank)
        yield from replay.run()


def knowledge(trace: Trace) -> list[list[Knowledge]]:
    """Vector clocks: `[rank][index]` is what that call knew of the other ranks on entry."""
    now: list[Knowledge] = [(-1,) * trace.size] * trace.size
    known: list[list[Knowledge]] = [[] for _ in trace.lanes]
    for call, returning in causal_order(trace):
        if not returning:
            known[call.rank].append(now[call.rank])
            continue
        for cause in causes(call):
            if now[call.rank][cause.rank] < cause.index < len(known[cause.rank]):
                merged = list(map(max, now[call.rank], known[cause.rank][cause.index]))
                merged[cause.rank] = cause.index
                now[call.rank] = tuple(merged)
    return known
