"""The shapes of a diagram while it is made, and what all who add them need to know."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import product
from operator import attrgetter

from mpikit.diagnose.finding import Finding
from mpikit.trace.clocks import Points
from mpikit.trace.model import Call, Communicator, Operation
from mpikit.trace.rows import Rows
from mpikit.views.labels import MOST_TOLD_APART
from mpikit.views.palette import FOREGROUND, Badges
from mpikit.views.timeline.deadlock import Deadlock
from mpikit.views.timeline.diagram import Layers
from mpikit.views.timeline.lanes import Lanes
from mpikit.views.timeline.part import Part
from mpikit.views.timeline.words import Words


class Sheet:
    """A diagram in the making.

    Attributes:
        live: the run has not ended.
        errors: the findings that are errors.
        layers: the shapes so far.
        folded: see `Diagram.folded`.
    """

    def __init__(self, part: Part, findings: Sequence[Finding], badges: Badges, live: bool) -> None:
        self.part = part
        self.trace = trace = part.trace
        self.live = live
        self.errors = [finding for finding in findings if finding.severity == "error"]
        self.deadlock = Deadlock(trace, self.errors)
        self.points = Points(trace)
        self.lanes = Lanes(part, self.points)
        self.words = Words(trace, badges)
        self.layers: Layers = defaultdict(list)
        self.folded: Layers = defaultdict(list)
        self._blamed = {call for error in self.errors for call in error.calls}  # (rank, index)
        with_messages = {message.comm.id for message in trace.messages.one_of_each_sort()}
        with_accesses = {op.comm.id for op in trace.operations("put", "get").one_of_each_sort()}
        self._coloured = {
            comm for ids in (with_messages, with_accesses) if len(ids) > 1 for comm in ids
        }
        self._ties: dict[object, int] = {}
        self._started = _started_by_maker(part)

    def is_blamed(self, call: Call) -> bool:
        """Tell whether an error names a call."""
        return (call.rank, call.index) in self._blamed

    def arrow_ink(self, comm: Communicator) -> int:
        """Return the ink of a communicator's or a window's arrows.

        They stand out best without a colour, so they have one only where others have arrows too.
        """
        is_coloured = comm.id in self._coloured and not comm.is_world
        return self.words.badge(comm).ink if is_coloured else FOREGROUND

    def ties(self, operations: Iterable[Operation]) -> tuple[int, ...]:
        """Return `Shape.ties` for a shape that is about these operations."""
        ties = self._ties
        return tuple(
            [ties.setdefault(op.message or op.collective or op, len(ties)) for op in operations]
        )

    def ties_of(self, call: Call) -> tuple[int, ...]:
        """Return `Shape.ties` for a call's bar."""
        if call in self._started:
            return self.ties(self._started[call])
        if call.completes is call.posts or not call.completes:
            return self.ties(call.posts or call.waits[:MOST_TOLD_APART])
        operations = call.posts + call.completes
        if len(operations) > MOST_TOLD_APART:
            operations = tuple(filter(self._drawn.__contains__, operations))
        return self.ties(dict.fromkeys(operations))

    @cached_property
    def _drawn(self) -> set[Operation]:
        return set(self.part.operations)


def _started_by_maker(part: Part) -> dict[Call | None, list[Operation]]:
    """For each call such as Send_init, the operations that its request was later started for."""
    requests = [request for lane in part.trace.lanes for request in lane.persistent]
    envelope = attrgetter("kind", "comm", "peer", "tag")
    by_start = defaultdict(list)
    for op in part.operations if requests else ():
        by_start[op.start, envelope(op)].append(op)
    started = {}
    for request in requests:
        starts = request.starts
        if isinstance(starts, Rows):
            starts = starts.only(part.shown[starts.rows])
        keys = product(starts, map(envelope, request.planned))
        started[request.made] = [op for key in keys for op in by_start[key]]
    return started
