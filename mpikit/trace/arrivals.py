"""When each message arrived, and so in which orders a run can be stepped through.

Only calls are recorded, and not the arrival of a message. So a message is taken to arrive as soon
as it is sent, unless the run shows that it did not: a receive that fits it took another message,
or a poll did not find it. It is then on its way until that is over.

A *moment* is a point of the trace, or a higher number that stands for an arrival.
"""

from collections import defaultdict
from collections.abc import Container, Iterator
from heapq import heappop, heappush
from itertools import product
from math import inf
from typing import Literal

from msgspec import Struct

from mpikit.trace.clocks import Points, Walk, in_vain
from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.families import Family
from mpikit.trace.match import takes_message
from mpikit.trace.model import Call, Lane, Message, Operation, Trace

# What a receive or probe did. A message that fits it, and is taken later, arrived after that.
_Outcome = Literal["took", "saw", "found nothing", "was made to fail", "ended", "stays"]
# MPI does not promise these: a probe need not see the oldest message, and a poll may fail.
_NOT_BINDING = ("saw", "was made to fail")
# By (communicator, source, tag) as they were asked for: the latest moment of each outcome.
_Outcomes = dict[tuple[int, int, int], dict[_Outcome, int]]

_AT_ONCE = (-inf, -1)  # sorts before any (time, place in the walk)


class StepOrder(Struct):
    """A run as a series of steps, each of which is the entry or the return of a call."""

    points: list[int]
    # By moment, after how many steps it has happened; one more if never. Empty if `points` has
    # only the first steps of a long run.
    positions: list[int]


class Moments:
    """What must come before what, among the points of a trace and the arrivals of its messages.

    Attributes:
        unsure: the ranks whose arrivals are left out.
        arrivals: the moment of each other message.
        withdrawals: for a receive that ended without a message, the point at which it did.
    """

    def __init__(self, trace: Trace, order: Walk, unsure: Container[int]) -> None:
        self.points = Points(trace)
        self.unsure = unsure
        self._never = self.points.count
        messages = [each for each in trace.messages if each.dest not in unsure and _is_open(each)]
        self.arrivals = {each: self._never + 1 + i for i, each in enumerate(messages)}
        self.withdrawals: dict[Operation, int] = {}

        count = self._never + 1 + len(messages)
        # For each moment, those that must come later, and those that should if they can.
        self._later: list[list[int]] = [[] for _ in range(count)]
        self._better_later: dict[int, list[int]] = defaultdict(list)
        self._causes = [0] * count  # how many moments must come before it
        self._wishes = [0] * count  # how many more should
        self._steps: dict[int, int] = {}  # each point that is a step, and its place in the walk
        entries = [self.points.entry(call) for call in trace.calls if call.earlier]
        self._earlier = [point for entry in entries for point in (entry, entry + 1)]

        self._add_calls(order)
        self._add_messages(trace)
        unreceived = defaultdict(list)
        for message in messages:
            if not taker_of(message):
                unreceived[message.dest].append(message)
        for lane in trace.lanes:
            if lane.rank not in unsure:
                self._add_receives(lane, unreceived[lane.rank])

    def in_order(self, times: list[float]) -> list[int] | None:
        """The moments that happen, as near to this clock's order as can be; None if none fits."""
        # An arrival takes place as soon as it can, and so do the calls of earlier %%px cells.
        keys = {point: (times[point], place) for point, place in self._steps.items()}
        for point in self._earlier:
            keys[point] = (-inf, self._steps[point])
        causes = list(self._causes)
        wishes = list(self._wishes)
        ready: list[tuple[tuple[float, int], int]] = []
        hindered = []  # the moments that only wishes hold back

        def offer(moment: int) -> None:
            if wishes[moment] > 0:
                hindered.append(moment)
            else:
                heappush(ready, (keys.get(moment, _AT_ONCE), moment))

        for point in self._steps:
            if not causes[point]:
                offer(point)
        happened = []
        while ready or hindered:
            if not ready:  # the wishes contradict each other, so give one up
                moment = hindered.pop()
                if wishes[moment] > 0:
                    wishes[moment] = 0
                    offer(moment)
                continue
            _, moment = heappop(ready)
            happened.append(moment)
            for later in self._later[moment]:
                causes[later] -= 1
                if not causes[later]:
                    offer(later)
            for later in self._better_later.get(moment, ()):
                wishes[later] -= 1
                if not wishes[later] and not causes[later]:
                    offer(later)
        return None if any(causes[point] for point in self._steps) else happened

    def as_steps(self, happened: list[int]) -> StepOrder:
        """Number the steps among these moments. An arrival belongs to the step before it."""
        total = len(self._steps)
        positions = [total] * self._never + [total + 1] * (len(self._causes) - self._never)
        for rank in range(len(self.points.first) - 1):
            positions[self.points.begin(rank)] = 0
        points = []
        for moment in happened:
            if moment < self._never:
                points.append(moment)
            positions[moment] = len(points)
        return StepOrder(points, positions)

    def _before(self, moment: int, later: int, is_binding: bool = True) -> None:
        if is_binding:
            self._later[moment].append(later)
            self._causes[later] += 1
        else:
            self._better_later[moment].append(later)
            self._wishes[later] += 1

    def _add_calls(self, order: Walk) -> None:
        """Keep each rank's steps in their order, and each return after the calls it awaited."""
        for call, awaited in order:
            entry = self.points.entry(call)
            if awaited is None:
                self._steps[entry] = len(self._steps)
                if call.index and entry - 1 in self._steps:
                    self._before(entry - 1, entry)
                continue
            self._steps[entry + 1] = len(self._steps)
            for cause in map(self.points.entry, [call, *awaited]):
                if cause in self._steps:  # it is not, where the walk had to break a cycle
                    self._before(cause, entry + 1)

    def _add_messages(self, trace: Trace) -> None:
        """Put each arrival after its send, and before the returns that show it to have happened."""
        latest: dict[tuple[int, int, int], int] = {}  # by (communicator, source, dest)
        for send in trace.operations("send"):
            message = send.message
            if message is None or message not in self.arrivals:
                continue
            arrival = self.arrivals[message]
            self._before(self.points.entry(send.start), arrival)
            route = (message.comm.id, message.source, message.dest)
            if route in latest:
                self._before(latest[route], arrival)
            latest[route] = arrival
            for op in (message.receive, *message.probes):
                if op and op.completed and op.finish and not op.finish.earlier:
                    self._before(arrival, self.points.exit(op.finish))
            finish = send.finish
            if message.receive and send.completed and finish and not finish.earlier:
                end = self.points.exit(finish)
                if end in self._later[self.points.entry(message.receive.start)]:  # it waited
                    self._before(arrival, end, is_binding=send.mode == "synchronous")

    def _add_receives(self, lane: Lane, unreceived: list[Message]) -> None:
        """Hold back each message to this rank from the receives and probes that did not get it."""
        cancels = {
            op: self.points.exit(call)
            for call in reversed(lane.calls)
            if call.family is Family.CANCEL and call.returned
            for op in call.waits
        }
        steered = set(lane.steered)
        outcomes: _Outcomes = defaultdict(dict)
        for op in filter(looks_for_message, lane.operations):
            latest = outcomes[op.comm.id, op.peer, op.tag]
            if op.message or op.completed:
                if op.message and (arrival := self.arrivals.get(op.message)):
                    if takes_message(op):
                        self._hold_back(op.message, outcomes)
                    latest["took" if takes_message(op) else "saw"] = arrival
                    if op in cancels:  # that came too late
                        self._before(arrival, cancels[op], is_binding=False)
            elif op.kind == "probe":
                if op.start.kind == "poll" and op.start.returned:
                    end = self.points.exit(op.start)
                    latest["was made to fail" if op.start in steered else "found nothing"] = end
            elif op.cancelling or op.withdrawn:
                end = cancels.get(op) or self.points.exit(op.finish or op.start)
                self.withdrawals[op] = end
                latest["ended"] = max(end, latest.get("ended", 0))
            else:
                latest["stays"] = self._never
        for message in unreceived:
            self._hold_back(message, outcomes)
        for call in filter(in_vain, lane.calls):
            for message in _missed_by(call):
                if call.returned and message in self.arrivals:
                    self._before(self.points.exit(call), self.arrivals[message], is_binding=False)

    def _hold_back(self, message: Message, outcomes: _Outcomes) -> None:
        arrival = self.arrivals[message]
        for source, tag in product((message.source, ANY), (message.tag, ANY)):
            for outcome, moment in outcomes.get((message.comm.id, source, tag), {}).items():
                if moment != arrival:
                    self._before(moment, arrival, outcome not in _NOT_BINDING)


def unsure_ranks(trace: Trace) -> Iterator[set[int]]:
    """Growing sets of ranks whose arrivals are not known. Use the first that an order fits."""
    unsure = _unsure_of_matching(trace)
    yield unsure
    # Open MPI may give a wildcard a message that came after another which a probe has seen.
    yield unsure | {op.rank for op in trace.operations("receive", "probe") if op.peer == ANY}
    yield set(range(trace.size))


def _unsure_of_matching(trace: Trace) -> set[int]:
    """The ranks of which the logs do not say which receive got which message."""
    if trace.blind or trace.cut:
        return set(range(trace.size))
    unsure = set()
    for message in trace.messages:
        was_received = message.send.mode == "synchronous" and message.send.completed
        if not message.certain or (was_received and not message.receive):
            unsure.add(message.dest)
    for op in trace.operations("receive"):
        if op.completed and not op.message and not op.start.earlier:
            unsure.add(op.rank)
    return unsure


def looks_for_message(op: Operation) -> bool:
    """Whether it is a probe or a receive that is matched against the messages which arrive."""
    if op.peer == NOBODY or (op.withdrawn and op.start.error):
        return False
    return op.kind == "probe" or (op.kind == "receive" and op.mode not in ("matched", "signal"))


def taker_of(message: Message) -> Operation | None:
    """The matched probe or else the receive that took a message, if one did."""
    return next(filter(takes_message, message.probes), message.receive)


def _is_open(message: Message) -> bool:
    """Whether it was not yet received when this %%px cell began. In any other run, none was."""
    finish = message.receive.finish if message.receive else None
    return not (finish and finish.earlier)


def _missed_by(test: Call) -> list[Message]:
    """The messages that a Test which failed did not find. A Testall need only miss one."""
    receives = [op for op in test.waits if op.kind == "receive" and not op.claim]
    messages = [op.message for op in receives if op.message]
    if test.family is not Family.COMPLETE_ALL or not messages:
        return messages
    return [max(messages, key=lambda message: message.send.start.start)]
