"""The one layout behind every timeline.

A shape's heights are pixels, but its ends are points of the trace (see trace.clocks), so that the
same shapes serve every clock and zoom.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_uppercase

from mpikit.diagnose.finding import Finding
from mpikit.prose import name_ranks
from mpikit.trace.clocks import Points
from mpikit.trace.events import WORLD
from mpikit.trace.model import Call, Collective, Communicator, Lane, Message, Operation, Trace
from mpikit.trace.queues import is_request
from mpikit.trace.time_use import Leg
from mpikit.views import words
from mpikit.views.looks import ALARM, GREY, HIGHLIGHT, INK, colour

# From (point, y) to (point, y), its colour, its label, and its place in `tips` (0: none).
# A band or a link joins two calls, named by their entries.
Shape = tuple[int, float, int, float, int, str, int]
Layers = dict[str, list[Shape]]  # by look

_TRACKS = 4  # under a lane, for requests that are pending together
_TRACK = 6  # pixels
_BARS = {"poll": "polling", "local": "local"}


def letters(trace: Trace) -> dict[Communicator, str]:
    """A letter for each communicator in use but COMM_WORLD, so that colour never stands alone."""
    used = {op.comm.id: op.comm for lane in trace.lanes for op in lane.operations}
    made = [comm for comm in trace.communicators if comm.parent]
    others = {comm.id: comm for comm in [*made, *used.values()] if comm.id != WORLD}
    names = {name: i for i, name in enumerate(dict.fromkeys(c.name for c in others.values()))}
    ordered = sorted(others.values(), key=lambda comm: names[comm.name])  # siblings together
    return {
        comm: ascii_uppercase[i % 26] + (str(i // 26) if i >= 26 else "")
        for i, comm in enumerate(ordered)
    }


class Layout:
    """The shapes of a trace. `live` means that the run has not ended."""

    def __init__(self, trace: Trace, findings: Sequence[Finding], live: bool) -> None:
        self.trace, self.live, self.points = trace, live, Points(trace)
        self.layers: Layers = defaultdict(list)
        self.tips: dict[tuple[str, int], int] = {("", 0): 0}  # (text, line): its place
        self.letters = letters(trace)
        self._inks = {c.id: (colour(i + 1), x) for i, (c, x) in enumerate(self.letters.items())}
        self._inks[WORLD] = colour(0), ""
        errors = [finding for finding in findings if finding.severity == "error"]
        self._blamed = {call for finding in errors for call in finding.calls}
        self._lost = any(finding.kind == "unreceived-message" for finding in errors)
        self._blind = trace.blind  # then a message may have been received unseen
        self._crashed = {rank for f in errors if f.kind == "crash" for rank in f.ranks}
        self._known: dict[object, tuple[int, str, int]] = {}  # loops repeat the same words
        tracks = [_tracks(lane) for lane in trace.lanes]
        depth = max((track + 1 for lane in tracks for _, track in lane), default=0)
        self.half, pitch = (12, 52) if trace.size <= 5 else (10, 40) if trace.size <= 9 else (8, 28)
        pitch += max(0, depth * _TRACK - 8)
        self.ys = [14 + self.half + pitch * rank for rank in range(trace.size)]
        self.height = self.ys[-1] + self.half + depth * _TRACK + 12
        for lane in trace.lanes:
            self._lane(lane)
            for op, track in tracks[lane.rank]:
                self._request(op, track)
        for message in trace.messages:
            self._message(message)
        for op in trace.operations("put", "get"):
            self._access(op)
        for collective in trace.collectives:
            self._collective(collective)
        for finding in errors:
            self._waits(finding)

    def tip(self, text: str, line: int = 0) -> int:
        return self.tips.setdefault((text, line), len(self.tips))

    def _lane(self, lane: Lane) -> None:
        y, end = self.ys[lane.rank], self.points.end(lane.rank)
        begin = self.points.begin(lane.rank)
        seen = (
            end if not lane.cut else self.points.entry(lane.calls[-1]) + 1 if lane.calls else begin
        )
        self.layers["computing"].append((begin, y - 2, seen, y + 2, GREY, "", 0))
        if lane.cut:
            self.layers["unrecorded"].append((seen, y, end, y, GREY, "", 0))
        point, top, bottom = self.points.first[lane.rank], y - self.half, y + self.half
        for call in lane.calls:
            ink, label, tip = self._describe(call)
            look = _BARS.get(call.kind, "blocked")
            if look == "local" and ink == GREY and _is_helper(call):
                look = "work"
            if not call.returned and not self.live:
                look = "stuck"
            if self._blamed and (call.rank, call.index) in self._blamed:
                ink, look = ALARM, "stuck" if look == "stuck" else "blamed"
            elif look == "stuck":
                ink = GREY  # an echo of the cause
            self.layers[look].append((point, top, point + 1, bottom, ink, label, tip))
            point += 2
        self._ending(lane, end, y)

    def _ending(self, lane: Lane, end: int, y: int) -> None:
        ending = lane.ending
        if ending and ending.how == "finished":
            label = "" if self.trace.finished else "finished"
            self.layers["finished"].append((end, y, end, y, GREY, label, 0))
        elif ending or lane.rank in self._crashed:
            why = (ending.error or "aborted") if ending else "crashed"
            tip = self.tip(f"Rank {lane.rank}: {why}", lane.line)
            self.layers["failed"].append((end, y, end, y, ALARM, why.partition(":")[0], tip))

    def _describe(self, call: Call) -> tuple[int, str, int]:
        operations = call.posts or call.completes or call.waits
        key = (call.rank, call.name, call.line, call.count, call.returned, call.error)
        facts = (key, not call.completes, len(operations), *map(_facts, operations[:4]))
        if facts not in self._known:
            comms = {op.comm.id for op in operations}
            ink, letter = self._inks[comms.pop()] if len(comms) == 1 else (GREY, "")
            tip = self.tip(words.call_tip(call), call.line)
            self._known[facts] = ink, words.call_label(call, letter), tip
        return self._known[facts]

    def _request(self, op: Operation, track: int) -> None:
        y = self.ys[op.rank] + self.half + 5 + track * _TRACK
        ink, done = self._inks[op.comm.id][0], op.finish
        key = ("request", op.start.name, op.start.line, done and done.line, _facts(op))
        if key not in self._known:
            fate = f"ended by {done.name}, line {done.line}" if done else "not completed"
            text = f"Request of {op.start.name}, line {op.start.line}\n{words.operation_tip(op)}"
            self._known[key] = ink, "", self.tip(f"{text}\n{fate}", op.start.line)
        if op.done and op.done.how == "freed":
            done = None  # the transfer goes on, and nothing says when the buffer is free
        if not done and (op.rank, op.start.index) in self._blamed:
            ink = ALARM
        end = self.points.entry(done) + 1 if done else self.points.end(op.rank)
        shape = (self.points.entry(op.start), y, end, y, ink, "", self._known[key][2])
        self.layers["request" if done else "unfinished"].append(shape)

    def _edges(self, source: int, dest: int) -> tuple[float, float]:
        """The heights at which a line leaves one lane's bars and meets another's."""
        if source == dest:
            return self.ys[source] - self.half, self.ys[source] - self.half
        half = self.half if dest > source else -self.half
        return self.ys[source] + half, self.ys[dest] - half

    def _message(self, message: Message) -> None:
        send, entry = message.send.start, self.points.entry
        finish = message.receive.finish if message.receive else None
        key = (message.source, send.name, send.line, finish and finish.line, _facts(message.send))
        if key not in self._known:
            ink = INK if message.comm.id == WORLD else self._inks[message.comm.id][0]
            self._known[key] = ink, "", self.tip(words.message_tip(message), send.line)
        ink, _, tip = self._known[key]
        start, (y0, y1) = entry(send), self._edges(message.source, message.dest)
        if finish:
            self.layers["message"].append((start, y0, entry(finish) + 1, y1, ink, "", tip))
        elif not self._blind:
            lost = not message.receive and not self.live
            blamed = lost and (self._lost or (send.rank, send.index) in self._blamed)
            shape = (start, y0, start, y1 - (y1 - y0) / 8, ALARM if blamed else GREY, "", tip)
            self.layers["unreceived" if lost else "sent"].append(shape)
        for probe in message.probes:
            if probe.finish:
                self.layers["probe"].append((start, y0, entry(probe.finish) + 1, y1, ink, "", tip))

    def _access(self, op: Operation) -> None:
        if 0 <= op.peer < self.trace.size:
            ends = (op.rank, op.peer) if op.kind == "put" else (op.peer, op.rank)
            (y0, y1), (ink, _, tip) = self._edges(*ends), self._describe(op.start)
            start, end = self.points.entry(op.start), self.points.entry(op.finish or op.start) + 1
            self.layers["access"].append((start, y0, end, y1, ink, "", tip))

    def _collective(self, collective: Collective) -> None:
        calls = [op.start for _, op in sorted(collective.operations.items())]
        key = (collective.name, collective.comm.id, calls[0].line, *collective.operations)
        if key not in self._known:
            text = f"{collective.name} on {collective.comm.name}\n{name_ranks(collective.ranks)}"
            if collective.missing:
                text += f"\nnot called by {name_ranks(collective.missing)}"
            self._known[key] = self._inks[collective.comm.id][0], "", self.tip(text, calls[0].line)
        ink, _, tip = self._known[key]
        for upper, lower in pairwise(calls):
            a, b = self.points.entry(upper), self.points.entry(lower)
            y0, y1 = self._edges(upper.rank, lower.rank)
            if lower.rank == upper.rank + 1:
                self.layers["band"].append((a, y0, b, y1, ink, "", tip))
            else:  # a band would seem to take in the ranks between them
                self.layers["link"].append((a, y0 + 3, b, y1 - 3, ink, "", tip))

    def _waits(self, finding: Finding) -> None:
        lanes = self.trace.lanes
        for waiter, awaited in finding.waits_for:
            call = lanes[waiter].current
            if call and 0 <= awaited < len(lanes):
                # It leaves high and arrives low, so an arc down goes round one up, as a loop.
                y0, y1 = self.ys[waiter] - self.half / 2, self.ys[awaited] + self.half / 2
                end = self.points.entry(call) + 1
                other = lanes[awaited].current
                target = self.points.entry(other) + 1 if other else end
                tip = self.tip(f"Rank {waiter} waits for rank {awaited}", call.line)
                self.layers["waits"].append((end, y0, target, y1, ALARM, "", tip))

    def last_arrivals(self, times: list[float]) -> list[Shape]:
        """A mark on the member that entered each collective after all the others."""
        marks: list[Shape] = []
        for collective in self.trace.collectives:
            entries = {self.points.entry(op.start): r for r, op in collective.operations.items()}
            if len(entries) > 1 and len(entries) == len(collective.ranks):
                *_, before, last = sorted(entries, key=times.__getitem__)
                if times[last] > times[before]:
                    y = self.ys[entries[last]] - self.half
                    marks.append((last, y, last, y, INK, "", self.tip("Arrived last")))
        return marks

    def path(self, legs: list[Leg]) -> Layers:
        """A glow behind the critical path's stretches of lane, and along its arrows."""
        layers: Layers = {"path": [], "crossing": []}
        for leg in legs:
            y, reach = self.ys[leg.rank], self.half + 4
            layers["path"].append((leg.start, y - reach, leg.end, y + reach, HIGHLIGHT, "", 0))
        for leg, following in pairwise(legs):
            y0, y1 = self._edges(leg.rank, following.rank)
            layers["crossing"].append((leg.end, y0, following.start, y1, HIGHLIGHT, "", 0))
        return layers


def _is_helper(call: Call) -> bool:
    """It marks the start of a function under record.marks.traced, and is no MPI call."""
    return call.name[:1].islower() and call.name not in ("free", "cancel")


def _facts(op: Operation) -> tuple[object, ...]:
    """All that the words about an operation depend on."""
    message = op.message
    found = op.done and (op.done.how, message and (message.source, message.tag, message.nbytes))
    return op.kind, op.comm.id, op.peer, op.tag, op.data, found, op.part and op.part.name


def _tracks(lane: Lane) -> list[tuple[Operation, int]]:
    """Give each request the first track that is free; the last track takes any that are left."""
    busy_until, placed = [-1] * _TRACKS, []
    for op in lane.operations:
        if is_request(op):
            track = 0
            while track < _TRACKS - 1 and busy_until[track] >= op.start.index:
                track += 1
            ended = op.finish if op.done and op.done.how != "freed" else None
            busy_until[track] = ended.index if ended else len(lane.calls)
            placed.append((op, track))
    return placed
