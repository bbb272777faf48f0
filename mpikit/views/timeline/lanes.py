"""The heights in a diagram: of each lane, and of the tracks under it.

A request, a one-sided access or an epoch lies on a track, which it shares with none that is open at
the same time.
"""

from typing import NamedTuple

from mpikit.trace.clocks import Points
from mpikit.trace.model import Call, Operation
from mpikit.trace.queues import is_request
from mpikit.views.labels import is_null
from mpikit.views.timeline.epochs import Epoch, epochs_of
from mpikit.views.timeline.part import Part

# In pixels
_TOP_MARGIN = 14
_BOTTOM_MARGIN = 12
_FIRST_TRACK = 9  # under the bars
_LABELLED_TRACK = 12  # from one track to the next
_BARE_TRACK = 7
_UNDER_TRACKS = 4  # which adds to the gap between two lanes

_TRACKS_OVER_FOLD = 8  # where a fold is needed anyway, a lane keeps only so many
_MOST_LABELLED = 56  # tracks in all lanes together; more are drawn closer, without labels


class _LaneSize(NamedTuple):
    half: int  # half the height of a bar
    pitch: int  # from one lane to the next, if it has no tracks
    most_tracks: int


class Span(NamedTuple):
    """The life of a request or an epoch, from one point to another."""

    subject: Operation | Epoch
    start: int
    end: int


class Lanes:
    """Places the lanes of a trace, and its requests and epochs under them.

    Attributes:
        half: half the height of a bar.
        ys: by rank, the middle of the lane.
        lowest: by rank, the height of its last track, or else of its bars' lower edge.
        height: of the diagram.
        labelled: the tracks are far enough apart for labels.
        spans: those that have a track of their own.
        folded: by rank, the spans for which no track was free. They share one under the others.
        track_ys: the height of each request and epoch.
    """

    def __init__(self, part: Part, points: Points) -> None:
        trace = part.trace
        self.half, pitch, most = _lane_size(trace.size)
        by_rank = _spans(part, points)
        tracks = [_assign_tracks(spans, most) for spans in by_rank]
        if any(most in each for each in tracks):
            most = _TRACKS_OVER_FOLD
            tracks = [_assign_tracks(spans, most) for spans in by_rank]
        counts = [max(each, default=-1) + 1 for each in tracks]
        self.labelled = sum(counts) <= _MOST_LABELLED
        track_pitch = _LABELLED_TRACK if self.labelled else _BARE_TRACK
        offsets = [_FIRST_TRACK + track * track_pitch for track in range(most)]
        offsets.append(offsets[-1] + _LABELLED_TRACK)  # the fold always has a label

        self.ys: list[int] = []
        self.lowest: list[int] = []
        self.spans: list[Span] = []
        self.folded: list[list[Span]] = [[] for _ in trace.lanes]
        self.track_ys: dict[Operation | Epoch, int] = {}
        y = _TOP_MARGIN + self.half
        for rank, count in enumerate(counts):
            self.ys.append(y)
            for span, track in zip(by_rank[rank], tracks[rank], strict=True):
                self.track_ys[span.subject] = y + self.half + offsets[track]
                (self.spans if track < most else self.folded[rank]).append(span)
            lowest = y + self.half + (offsets[count - 1] if count else 0)
            self.lowest.append(lowest)
            y = lowest - self.half + pitch + (_UNDER_TRACKS if count else 0)
        self.height = self.lowest[-1] + _BOTTOM_MARGIN

    def edges(self, source: int, dest: int) -> tuple[float, float]:
        """Return the heights at which a line leaves the bars of one lane and meets another's."""
        if source == dest:
            top = self.ys[source] - self.half
            return top, top
        half = self.half if dest > source else -self.half
        return self.ys[source] + half, self.ys[dest] - half


def completer(request: Operation) -> Call | None:
    """Return the call that gave a request's buffer back to the program.

    There is none if the request was freed: the transfer goes on, and nothing says when it ends.
    """
    return request.finish if request.done and request.done.how != "freed" else None


def _lane_size(ranks: int) -> _LaneSize:
    """Choose thinner lanes for more ranks."""
    if ranks <= 5:
        return _LaneSize(half=13, pitch=52, most_tracks=16)
    if ranks <= 9:
        return _LaneSize(half=12, pitch=42, most_tracks=16)
    return _LaneSize(half=8, pitch=28, most_tracks=12)


def _spans(part: Part, points: Points) -> list[list[Span]]:
    """List each rank's spans by their ends. Of those that end together, the latest comes first."""
    by_rank: list[list[Span]] = [[] for _ in part.trace.lanes]

    def add(subject: Operation | Epoch, rank: int, start: int, closer: Call | None) -> None:
        end = points.exit(closer) if closer else points.end(rank)
        by_rank[rank].append(Span(subject, start, end))

    for op in filter(_has_track, part.operations):
        add(op, op.rank, points.entry(op.start), completer(op))
    for epoch in epochs_of(part):
        add(epoch, epoch.opener.rank, points.exit(epoch.opener), epoch.closer)
    return [sorted(spans, key=lambda span: (span.end, -span.start)) for spans in by_rank]


def _has_track(op: Operation) -> bool:
    is_access = op.kind in ("put", "get") and op.finish is not op.start
    return (is_access or is_request(op)) and not is_null(op)


def _assign_tracks(spans: list[Span], most: int) -> list[int]:
    """Give each span the first track that is free, or else the track `most`."""
    busy_until = [-1] * most  # a point
    tracks = []
    for span in spans:
        track = 0
        while track < most and busy_until[track] > span.start:
            track += 1
        if track < most:
            busy_until[track] = span.end
        tracks.append(track)
    return tracks
