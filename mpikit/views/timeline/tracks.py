"""The shapes under a lane: its requests and its epochs."""

from operator import attrgetter

from mpikit.prose import plural
from mpikit.trace.families import Family
from mpikit.trace.model import Operation
from mpikit.views.labels import comm_name
from mpikit.views.palette import ALARM, GREY
from mpikit.views.timeline.diagram import Layers, Shape
from mpikit.views.timeline.epochs import Epoch
from mpikit.views.timeline.lanes import Span, completer
from mpikit.views.timeline.sheet import Sheet

# By kind; any other is "request".
_REQUEST_LOOKS = {"receive": "receiving", "send": "sending", "put": "accessing", "get": "accessing"}


def add_tracks(sheet: Sheet) -> None:
    """Add every request and epoch, on its own track or in a fold."""
    for span in sheet.lanes.spans:
        _add_span(sheet, span, sheet.layers)
    for rank, spans in enumerate(sheet.lanes.folded):
        for span in spans:
            _add_span(sheet, span, sheet.folded)
        for overlapping in _overlapping(spans):
            _add_fold(sheet, rank, overlapping)


def _add_span(sheet: Sheet, span: Span, layers: Layers) -> None:
    if isinstance(span.subject, Epoch):
        _add_epoch(sheet, span, span.subject, layers)
    else:
        _add_request(sheet, span, span.subject, layers)


def _add_request(sheet: Sheet, span: Span, op: Operation, layers: Layers) -> None:
    ink, label, tip, _ = sheet.words.of_request(op)
    if ink == sheet.arrow_ink(op.comm):
        ink = GREY
    look = _REQUEST_LOOKS.get(op.kind, "request")
    if not completer(op):
        look = "unfinished"
        ink = ALARM if sheet.is_blamed(op.start) else ink
    labels = (label,) if sheet.lanes.labelled else ("",)
    layers[look].append(_track(sheet, op.rank, span, ink, labels, tip, sheet.ties([op])))


def _add_epoch(sheet: Sheet, span: Span, epoch: Epoch, layers: Layers) -> None:
    opener = epoch.opener
    closer = epoch.closer
    lines = [
        epoch.labels[0].capitalize(),
        f"on {comm_name(epoch.window)}",
        f"opened by {opener.name}",
        f"closed by {closer.name}" if closer else "not closed",
    ]
    tip = sheet.words.tip("\n".join(lines), opener)
    ink = sheet.words.badge(epoch.window).ink
    look = "epoch" if closer else "open epoch"
    is_repeat = opener.family is Family.FENCE and bool(layers.get(look))  # they are all alike
    labels = epoch.labels if sheet.lanes.labelled and not is_repeat else ("",)
    ties = sheet.ties([*opener.posts, *epoch.accesses, *(closer.posts if closer else ())])
    layers[look].append(_track(sheet, opener.rank, span, ink, labels, tip, ties))


def _add_fold(sheet: Sheet, rank: int, spans: list[Span]) -> None:
    """Add one shape for spans that have no tracks of their own."""
    has_requests = any(isinstance(span.subject, Operation) for span in spans)
    noun = "more request" if has_requests else "more epoch"
    labels = (plural(len(spans), noun), f"+{len(spans):,}")
    if not sheet.part.is_whole:  # there may be others, which are not drawn
        labels = (f"{noun}s", "more")
    tip = sheet.words.tip(f"{labels[0]}\nPoint at a call to see its own.")
    whole = spans[0]._replace(end=max(span.end for span in spans))
    sheet.layers["fold"].append(_track(sheet, rank, whole, GREY, labels, tip, ()))


def _track(
    sheet: Sheet,
    rank: int,
    span: Span,
    ink: int,
    labels: tuple[str, ...],
    tip: int,
    ties: tuple[int, ...],
) -> Shape:
    under_bars = sheet.lanes.ys[rank] + sheet.lanes.half
    y = sheet.lanes.track_ys[span.subject]
    return Shape(span.start, under_bars, span.end, y, ink, labels[0], tip, ties, labels[1:])


def _overlapping(spans: list[Span]) -> list[list[Span]]:
    """Divide spans into groups that do not overlap each other."""
    groups: list[list[Span]] = []
    end = -1
    for span in sorted(spans, key=attrgetter("start")):
        if span.start > end:
            groups.append([])
        groups[-1].append(span)
        end = max(end, span.end)
    return groups
