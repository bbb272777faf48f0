"""The timeline as plain text, for a terminal."""

from mpikit.trace import clocks
from mpikit.trace.clock_choice import suitable_clock
from mpikit.trace.model import Call, Trace
from mpikit.views import labels
from mpikit.views.bar_labels import bar_label

# A long timeline is shown without its middle.
_FIRST_STEPS = 30
_LAST_STEPS = 10
_WIDEST_CELL = 32  # characters, unless a call's name alone has more


def timeline(trace: Trace, strict: bool = False) -> str:
    """Return a column for each rank and a row for each logical step. "|" is a call that waits."""
    if reason := labels.why_no_timeline(trace):
        return reason
    order = clocks.walk(trace, clocks.NO_BUFFERING if strict else clocks.EAGER_LIMIT)
    times = clocks.logical(trace, order)
    steps = range(int(max(times, default=0)))
    shown = [*steps[:_FIRST_STEPS], *steps[-_LAST_STEPS:]]
    cells = {step: [""] * trace.size for step in shown}
    points = clocks.Points(trace)
    for call in trace.calls:
        own_steps = range(int(times[points.entry(call)]), int(times[points.exit(call)]))
        for step in own_steps:
            if step in cells:
                cells[step][call.rank] = _cell(call, step, own_steps)
    rows = [["step", *(f"rank {rank}" for rank in range(trace.size))]]
    for step, row in cells.items():
        if step > 0 and step - 1 not in cells:
            rows.append(["..."] * (trace.size + 1))
        rows.append([str(step), *row])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if suitable_clock(trace, order) == "wall":
        lines.append("Steps are not time: they hide this run's computing. --html shows it.")
    if trace.cut:
        lines.append("Later calls were not recorded.")
    return "\n".join(lines)


def _cell(call: Call, step: int, own_steps: range) -> str:
    """Return what is shown for a call at one of the steps that it lasts."""
    if step == own_steps[0]:
        name, details = bar_label(call, labels.operations_of(call))
        forms = (f"{name} {detail}".rstrip() for detail in details if detail.isascii())
        return next((form for form in forms if len(form) <= _WIDEST_CELL), name)
    if step == own_steps[-1] and not call.returned:
        return "| never returned"
    return "|"
