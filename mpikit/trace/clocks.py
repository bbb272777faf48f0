"""Three ways to tell when things happened: measured, in causal steps, and by a cost model.

A clock has a time for each point. The points are the entry and the return of every call, then the
beginning and the end of every rank: see `Points`. Each clock is computed from one `walk` through
the trace. The wall and logical clocks work on columns, and the cost model needs every object.
"""

from math import inf
from typing import Literal

import numpy as np

from mpikit.trace.arrays import Flags, Times
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Collective, Message, Operation, Trace
from mpikit.trace.walk import EAGER_LIMIT as EAGER_LIMIT
from mpikit.trace.walk import NO_BUFFERING as NO_BUFFERING
from mpikit.trace.walk import Walk as Walk

LATENCY = 1e-6  # seconds
BANDWIDTH = 1e9  # bytes a second

_STUCK_STEPS = 2  # the least length, on the logical clock, of a call that never returned

# (point, earlier, latencies, nbytes): the point comes at least that cost after the earlier point.
Constraint = tuple[int, int, int, int]


class Points:
    """Numbers the points of a trace. A call's return is the point after its entry.

    Attributes:
        first: for each rank, the entry of its first call; and last, the point after all calls.
        count: how many points there are.
        entries: the part of a clock that has the entries of the calls, by row.
        exits: the same for their returns.
    """

    def __init__(self, trace: Trace) -> None:
        self.first = [2 * row for row in trace.columns.first_calls]
        self.count = self.first[-1] + 2 * trace.size
        self.entries = slice(0, self.first[-1], 2)
        self.exits = slice(1, self.first[-1], 2)

    def entry(self, call: Call) -> int:
        """The point at which a call was entered."""
        return 2 * call.row

    def exit(self, call: Call) -> int:
        """The point at which a call returned, or at which the trace ends if it never did."""
        return 2 * call.row + 1

    def begin(self, rank: int) -> int:
        """The point at which a rank began the program."""
        return self.first[-1] + 2 * rank

    def end(self, rank: int) -> int:
        """The point at which a rank ended."""
        return self.begin(rank) + 1


def walk(trace: Trace, limit: float = EAGER_LIMIT) -> Walk:
    """The order of a trace's calls, under this eager limit."""
    return Walk(trace, limit)


def _awaited_receive(send: Operation, limit: float) -> Call | None:
    """The call that started the receive, if this send is taken to have waited for it."""
    message = send.message
    if message is None or message.receive is None:
        return None
    receive = message.receive.start
    if send.mode == "synchronous" or (send.mode == "standard" and limit == NO_BUFFERING):
        return receive
    is_large = send.mode == "standard" and message.nbytes > limit
    return receive if is_large and send.finish and receive.start <= send.finish.end else None


def in_vain(call: Call) -> bool:
    """Whether the call is a poll, or a series of them, that found nothing."""
    return call.kind == "poll" and not any(op.completed for op in call.completes)


def all_in_vain(trace: Trace) -> Flags:
    """By call, whether it is `in_vain`."""
    flags = np.zeros(len(trace.calls), np.bool_)
    polls = trace.calls.where(lambda call: call.kind == "poll")
    if polls:
        flags[polls.rows] = True
        completed = trace.all_operations.where(lambda op: op.completed)
        flags[trace.columns.operations.finish[completed.rows]] = False
    return flags


def between_polls(trace: Trace) -> Times:
    """By call, its `between`."""
    seconds = np.zeros(len(trace.calls))
    for own in trace.columns.lanes:
        for index, details in own.details.items():
            seconds[own.first_call + index] = details.between
    return seconds


def wall(trace: Trace, order: Walk) -> Times:
    """The measured clock, in seconds.

    On several hosts, the rest of a rank moves later wherever a call would return before its cause.
    """
    points = Points(trace)
    calls = trace.columns.calls
    times = np.zeros(points.count)
    times[points.entries] = calls.start
    times[points.exits] = calls.end
    for lane in trace.lanes:
        if lane.start is not None:
            times[points.begin(lane.rank)] = lane.start
            times[points.end(lane.rank)] = lane.end
    if len({lane.host for lane in trace.lanes}) > 1:
        _delay(trace, times, order.delays(calls.start, calls.end))
    return times


def _delay(trace: Trace, times: Times, delays: Times) -> None:
    """Add each call's delay to its return, and to the next point of its rank."""
    points = Points(trace)
    times[points.exits] += delays
    for lane in trace.lanes:
        first, stop = trace.columns.first_calls[lane.rank : lane.rank + 2]
        if stop > first:
            times[points.entries][first + 1 : stop] += delays[first : stop - 1]
            times[points.end(lane.rank)] += delays[stop - 1]


def played(trace: Trace, order: Walk, before: Times, during: Times) -> Times:
    """A clock on which each call has these times before it, and after all that it awaited."""
    points = Points(trace)
    times = np.zeros(points.count)
    times[points.entries] = before
    times[points.exits] = during
    for rank in range(trace.size):
        own = times[points.first[rank] : points.first[rank + 1]]
        np.cumsum(own, out=own)
        times[points.end(rank)] = own[-1] if len(own) else 0.0
    _delay(trace, times, order.delays(times[points.entries], times[points.entries]))
    return times


def logical(trace: Trace, order: Walk) -> Times:
    """The logical clock: a call returns one step after it, and all that it awaited, were entered.

    Polls that found nothing take no step, because their number differs from run to run. An
    endless polling loop lasts to the end, as a call that never returns does. Each call in a gap
    takes one step, which is too few if it waited.
    """
    points = Points(trace)
    steps = np.where(all_in_vain(trace), 0.0, 1.0)
    left_out = np.zeros(len(steps))
    for lane in trace.lanes:
        if lane.current:
            steps[lane.current.row] = 0
        for gap in lane.gaps:
            left_out[lane.calls[gap.before :][:1].rows] += gap.calls
    times = played(trace, order, left_out, steps)
    now = [times.item(points.end(rank)) for rank in range(trace.size)]
    stuck = [lane.waiting_in for lane in trace.lanes if lane.waiting_in]
    end = max([*now, *(now[call.rank] + _STUCK_STEPS for call in stuck)], default=0.0)
    for lane in trace.lanes:
        if lane.current or not lane.ending:
            times[points.end(lane.rank)] = end
    for call in stuck:
        times[points.exit(call)] = end
    return times


class CostModel:
    """The clock of a cost model: a message takes latency + bytes / bandwidth; computing is free.

    A rank has two ports, so it sends one message at a time, and receives one at a time.

    Attributes:
        times: the clock. After the trace's own points come those at which a message passed a port.
        rules: applied in order, these give `times` for any other latency and bandwidth. The
            timeline's sliders do that.
    """

    def __init__(
        self, trace: Trace, order: Walk, limit: float, latency: float, bandwidth: float
    ) -> None:
        self._points = Points(trace)
        self._limit = limit
        self._latency = latency
        self._bandwidth = bandwidth
        self.rules: list[Constraint] = []
        self.times = [0.0] * self._points.count
        self._departures: dict[Operation, int] = {}  # by send: when its message had left
        self._ports: dict[tuple[int, str], int] = {}  # by (rank, port): when it was last passed
        latest = [self._points.begin(rank) for rank in range(trace.size)]
        for call, awaited in order:
            point = self._points.entry(call) if awaited is None else self._points.exit(call)
            self._after(point, latest[call.rank])
            latest[call.rank] = point
            if awaited is None:
                self._start_sends(call, point)
            else:
                self._complete(call, point, awaited)
        self._end_lanes(trace, latest)

    def _after(self, point: int, earlier: int, latencies: int = 0, nbytes: int = 0) -> None:
        """Add the rule that a point comes at least this cost after an earlier one, and apply it."""
        self.rules.append((point, earlier, latencies, nbytes))
        time = self.times[earlier] + latencies * self._latency + nbytes / self._bandwidth
        self.times[point] = max(self.times[point], time)

    def _pass_port(self, rank: int, port: Literal["in", "out"], message: Message) -> int:
        """A new point: when the message has passed this port, behind the one before it."""
        point = len(self.times)
        self.times.append(0.0)
        if message.source != message.dest:
            if (rank, port) in self._ports:
                self._after(point, self._ports[rank, port], *_cost(message))
            self._ports[rank, port] = point
        return point

    def _start_sends(self, call: Call, entry: int) -> None:
        for op in call.posts:
            if op.kind == "send" and op.message:
                self._departures[op] = self._pass_port(op.rank, "out", op.message)
                self._after(self._departures[op], entry, *_cost(op.message))

    def _complete(self, call: Call, point: int, awaited: list[Call]) -> None:
        """Put a call's return after all that it completes, and all that it awaited."""
        arrivals = []
        for op in call.completes:
            if op.collective:
                cost = _ideal_cost(op.collective)
                for member in _awaited_members(op, awaited):
                    self._after(point, self._points.entry(member), *cost)
            elif op.kind in ("put", "get") and op.data:
                self._after(point, self._points.entry(op.start), 1, op.data.nbytes)
            elif op.message is None or op.message.send not in self._departures or not op.completed:
                continue
            elif op.kind == "receive":
                arrivals.append(op.message)
            elif op.kind == "probe":
                self._after(point, self._points.entry(op.message.send.start), latencies=1)
            elif op.mode != "buffered":
                self._after_delivery(point, op.message)
        arrivals.sort(key=lambda message: self.times[self._departures[message.send]])
        for message in arrivals:
            arrival = self._pass_port(call.rank, "in", message)
            self._after_delivery(arrival, message)
            self._after(point, arrival)
        for other in awaited:
            self._after(point, self._points.entry(other))

    def _after_delivery(self, point: int, message: Message) -> None:
        """Put a point after a message's transfer, which may have had to wait for the receive."""
        self._after(point, self._departures[message.send])
        if receive := _awaited_receive(message.send, self._limit):
            self._after(point, self._points.entry(receive), *_cost(message))

    def _end_lanes(self, trace: Trace, latest: list[int]) -> None:
        """End each rank after its latest point. A call that never returned outlasts everything."""
        for lane in trace.lanes:
            end = self._points.end(lane.rank)
            self._after(end, latest[lane.rank])
            if lane.current:
                stuck = self._points.exit(lane.current)
                for point in [*latest, *self._ports.values()]:
                    self._after(stuck, point, latencies=1)
                self._after(end, stuck)


def _cost(message: Message) -> tuple[int, int]:
    """The (latencies, bytes) that a message costs. One to oneself is free."""
    return (0, 0) if message.source == message.dest else (1, message.nbytes)


def _awaited_members(op: Operation, awaited: list[Call]) -> list[Call]:
    """The call that started this part of a collective, and the awaited ones that started others."""
    others = [
        call for call in awaited if any(post.collective is op.collective for post in call.posts)
    ]
    return [op.start, *others]


def _ideal_cost(collective: Collective) -> tuple[int, int]:
    """The least (latencies, bytes) that any algorithm needs, since the library's is not visible."""
    others = len(collective.ranks) - 1
    rounds = others.bit_length()  # ceil(log2 p), as in a tree
    given = [op.data for op in collective.operations.values() if op.data]
    block = max((max(data.blocks, default=data.nbytes) for data in given), default=0)
    part = next(iter(collective.operations.values())).part
    # A broadcast or a reduction moves one block to or from a rank; the rest, one for each peer.
    one_block = collective.family is Family.BCAST or (part and part.reduction)
    blocks = min(others, 1) if one_block else others
    return rounds, block * blocks


def model_time(
    trace: Trace, latency: float = LATENCY, bandwidth: float = BANDWIDTH, synchronous: bool = False
) -> float:
    """The seconds that the run's communication takes in the cost model.

    Args:
        trace: the run's trace.
        latency: the seconds that every message takes, whatever its size.
        bandwidth: bytes a second.
        synchronous: every standard send waits for its receive.
    """
    return _model_length(trace, NO_BUFFERING if synchronous else EAGER_LIMIT, latency, bandwidth)


def steps(trace: Trace, synchronous: bool = False) -> int:
    """The rounds of messages in the cost model, whatever their size: ceil(log2 p) for a tree.

    If `synchronous`, every standard send waits for its receive.
    """
    limit = NO_BUFFERING if synchronous else inf
    return round(_model_length(trace, limit, latency=1, bandwidth=inf))


def _model_length(trace: Trace, limit: float, latency: float, bandwidth: float) -> float:
    model = CostModel(trace, walk(trace, limit), limit, latency, bandwidth)
    return max(model.times, default=0.0)
