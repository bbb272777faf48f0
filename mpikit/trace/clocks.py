"""Three ways to tell when things happened: measured, in causal steps, and by a cost model.

A clock is a list of times, one for each point. The points are the entry and the return of every
call, then the beginning and the end of every rank: see `Points`. Each clock is computed from one
`walk` through the trace.
"""

from itertools import accumulate
from math import inf
from typing import Literal

from mpikit.trace.families import Family
from mpikit.trace.model import Call, Collective, Message, Operation, Trace
from mpikit.trace.order import causal_order, causes

LATENCY = 1e-6  # seconds
BANDWIDTH = 1e9  # bytes a second

# An eager limit: a standard send of more bytes than this is taken to wait for its receive.
# Neither MPI buffers a larger one on one machine. Whether a smaller one waited cannot be seen, and
# guessing from the times would change the picture from run to run.
EAGER_LIMIT = 8192
NO_BUFFERING = -1  # the limit under which every standard send and blocking collective waits

_STUCK_STEPS = 2  # the least length, on the logical clock, of a call that never returned

# These two are plain tuples, since a long run has millions of them.
# (call, None) for a call's entry; (call, the calls that it awaited) for its return.
Walk = list[tuple[Call, list[Call] | None]]
# (point, earlier, latencies, nbytes): the point comes at least that cost after the earlier point.
Constraint = tuple[int, int, int, int]


class Points:
    """Numbers the points of a trace. A call's return is the point after its entry.

    Attributes:
        first: for each rank, the entry of its first call; and last, the point after all calls.
        count: how many points there are.
    """

    def __init__(self, trace: Trace) -> None:
        self.first = [0, *accumulate(2 * len(lane.calls) for lane in trace.lanes)]
        self.count = self.first[-1] + 2 * trace.size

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
    """Every call's entry and return, in causal order, under this eager limit."""
    awaited = [_awaited(trace, call, limit) for call in trace.calls]
    return [
        (call, awaited[call.row] if returning else None)
        for call, returning in causal_order(trace, lambda call: reversed(awaited[call.row]))
        if call.returned or not returning
    ]


def _awaited(trace: Trace, call: Call, limit: float) -> list[Call]:
    """The calls that this one is shown to wait for: its causes, and what the limit adds."""
    awaited = list(causes(call))
    for op in call.completes:
        if op.kind == "send" and (receive := _awaited_receive(op, limit)):
            awaited.append(receive)
        elif op.collective and limit == NO_BUFFERING and not op.nonblocking:
            return [member.start for member in op.collective.operations.values()]
        elif op.collective and op.collective.flow == "neighbours":
            # It waits for no member but its sources.
            topology = trace.lanes[op.rank].topologies.get(op.comm)
            sources = topology.sources if topology else ()
            members = op.collective.operations
            awaited = [
                other
                for other in awaited
                if other.rank in sources or members.get(other.rank) not in other.posts
            ]
    return awaited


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


def wall(trace: Trace, order: Walk) -> list[float]:
    """The measured clock, in seconds."""
    times = [time for call in trace.calls for time in (call.start, call.end)]
    for lane in trace.lanes:
        times += [0.0, 0.0] if lane.start is None else [lane.start, lane.end]
    if len({lane.host for lane in trace.lanes}) > 1:
        _correct_drift(trace, order, times)
    return times


def _correct_drift(trace: Trace, order: Walk, times: list[float]) -> None:
    """Move the rest of a rank later wherever a call seems to return before its cause."""
    points = Points(trace)
    shift = [0.0] * trace.size
    for call, awaited in order:
        if awaited is None:
            point = points.entry(call)
        else:
            point = points.exit(call)
            for other in awaited:
                shift[call.rank] = max(shift[call.rank], times[points.entry(other)] - times[point])
        times[point] += shift[call.rank]
    for lane in trace.lanes:
        times[points.end(lane.rank)] += shift[lane.rank]
        if lane.current:
            times[points.exit(lane.current)] += shift[lane.rank]


def logical(trace: Trace, order: Walk) -> list[float]:
    """The logical clock: a call returns one step after it, and all that it awaited, were entered.

    Polls that found nothing take no step, because their number differs from run to run. An
    endless polling loop lasts to the end, as a call that never returns does.
    """
    points = Points(trace)
    times = [0.0] * points.count
    now = [0.0] * trace.size
    for call, awaited in order:
        rank = call.rank
        entry = 2 * call.row  # as `points.entry`, but much quicker
        if awaited is None:
            times[entry] = now[rank]
        elif in_vain(call):
            times[entry + 1] = now[rank]
        else:
            latest = now[rank]
            for other in awaited:
                latest = max(latest, times[2 * other.row])
            times[entry + 1] = now[rank] = latest + 1
    stuck = [lane.waiting_in for lane in trace.lanes if lane.waiting_in]
    end = max([*now, *(now[call.rank] + _STUCK_STEPS for call in stuck)], default=0.0)
    for lane in trace.lanes:
        times[points.end(lane.rank)] = end if lane.current or not lane.ending else now[lane.rank]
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
