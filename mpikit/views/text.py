"""The timeline as plain text, for a terminal."""

from mpikit.prose import plural
from mpikit.trace import clocks
from mpikit.trace.arrays import Times
from mpikit.trace.clock_choice import suitable_clock
from mpikit.trace.model import Call, Lane, Trace
from mpikit.views import labels
from mpikit.views.bar_labels import bar_label

# A long timeline is shown without its middle.
_FIRST_STEPS = 30
_LAST_STEPS = 10
_LONG_RUN = 5_000  # calls; for more, a sentence says how much is left out
_WIDEST_CELL = 32  # characters, unless a call's name alone has more


def timeline(trace: Trace, strict: bool = False) -> str:
    """Return a column for each rank and a row for each logical step. "|" is a call that waits."""
    if reason := labels.why_no_timeline(trace):
        return reason
    order = clocks.walk(trace, clocks.NO_BUFFERING if strict else clocks.EAGER_LIMIT)
    times = clocks.logical(trace, order)
    steps = range(int(times.max()))
    shown = [*steps[:_FIRST_STEPS], *steps[-_LAST_STEPS:]]
    rows = [["step", *(f"rank {rank}" for rank in range(trace.size))]]
    for step in sorted(set(shown)):
        if step > 0 and step - 1 not in shown:
            rows.append(["..."] * (trace.size + 1))
        rows.append([str(step), *(_cell_at(trace, lane, times, step) for lane in trace.lanes)])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if suitable_clock(trace, order) == "wall":
        lines.append("Steps are not time: they hide this run's computing. --html shows it.")
    if len(trace.calls) > _LONG_RUN or trace.has_gaps:
        left_out = len(steps) - len(shown)
        dots = f"... stands for {plural(left_out, 'step')}. " if left_out > 0 else ""
        lines.append(f"{dots}The run has {labels.summary(trace)}.")
    if trace.has_gaps:
        lines.append("It was too long to keep whole, so the last steps' numbers may be too low.")
    if trace.cut:
        lines.append("Later calls were not recorded.")
    return "\n".join(lines)


def _cell_at(trace: Trace, lane: Lane, times: Times, step: int) -> str:
    """Return what is shown for a rank at a step."""
    first, stop = clocks.Points(trace).first[lane.rank : lane.rank + 2]
    index, is_in_call = divmod(int(times[first:stop].searchsorted(step, "right")), 2)
    if not is_in_call:
        return "(not kept)" if any(gap.before == index for gap in lane.gaps) else ""
    entry = first + 2 * index
    return _cell(lane.calls[index], step, range(int(times[entry]), int(times[entry + 1])))


def _cell(call: Call, step: int, own_steps: range) -> str:
    """Return what is shown for a call at one of the steps that it lasts."""
    if step == own_steps[0]:
        name, details = bar_label(call, labels.operations_of(call))
        forms = (f"{name} {detail}".rstrip() for detail in details if detail.isascii())
        return next((form for form in forms if len(form) <= _WIDEST_CELL), name)
    if step == own_steps[-1] and not call.returned:
        return "| never returned"
    return "|"
