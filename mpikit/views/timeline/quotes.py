"""The code that a click on a shape shows, where one line of the main text does not say it all."""

from mpikit.trace.model import Call, Lane, Trace
from mpikit.trace.places import callers, place_name, spans_lines
from mpikit.views.timeline.diagram import NO_QUOTE, QuotedLine


class Quotes:
    """Collects `Diagram.quotes`: the calls that are in another file, or that span lines."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._indices: dict[tuple[QuotedLine, ...], int] = {(): NO_QUOTE}

    def index(self, where: Call | Lane) -> int:
        """Return the index of the quote for a call, or for where a rank was last seen."""
        trace = self._trace
        if not where.frames and not spans_lines(trace.source, where.line):
            return NO_QUOTE
        code = trace.quote(where.line, where.frames)
        innermost = QuotedLine(place_name(where.line, where.frames), code)
        quote = (innermost, *(QuotedLine(*each) for each in callers(where.frames, trace.main)))
        return self._indices.setdefault(quote, len(self._indices))

    def all(self) -> list[tuple[QuotedLine, ...]]:
        """Return the quotes so far, by index."""
        return list(self._indices)
