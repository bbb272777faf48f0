"""What `mpikit.scaling` returns: the numbers, and their table and picture."""

from __future__ import annotations

from dataclasses import dataclass
from html import escape
from statistics import median
from typing import TYPE_CHECKING

from IPython.display import display

from mpikit.diagnose.finding import Finding
from mpikit.prose import listing, plural
from mpikit.views import finding_cards, markup
from mpikit.views.palette import FOREGROUND, GREY, series_ink, shade

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SHORT_SECONDS = 0.01  # less than the system may give to another process in one turn
_UNSTEADY = 0.25  # the share of the median by which a repeat may differ from it without a note
_NEGLIGIBLE_CORES = 0.5
_MILLISECONDS = 1000
_HEADINGS = ["ranks", "time", "fastest to slowest", "runs", "speed-up", "ideal", "efficiency", ""]
_CROWDED = "more ranks than cores"
_FIGURE_INCHES = (9, 3.3)
_HEADROOM = 1.12  # of an axis, above its highest mark
_MARGIN = 0.3  # ranks, on each side of the picture


@dataclass(frozen=True, repr=False)
class Scaling:
    """The times of one program. Each dictionary has the number of ranks as its key.

    Attributes:
        times: The seconds of each repeat, on its slowest rank.
        failures: The errors, where a run failed. Those numbers of ranks have no times.
        weak: Whether the work grows with the ranks.
        cores: How many cores the ranks could use; None if they were not started on this machine.
        busy_cores: How many of those other programs were using at the start.
    """

    times: dict[int, list[float]]
    failures: dict[int, list[Finding]]
    weak: bool
    cores: float | None
    busy_cores: float = 0

    @property
    def ok(self) -> bool:
        """Whether no run failed."""
        return not self.failures

    @property
    def seconds(self) -> dict[int, float]:
        """The median of the repeats."""
        return {n: median(times) for n, times in self.times.items()}

    @property
    def ideal(self) -> dict[int, float]:
        """The speed-up if no time were lost: the ranks, as a multiple of the fewest with a time."""
        return {n: n / min(self.times) for n in self.times}

    @property
    def speedup(self) -> dict[int, float]:
        """How many times as much work is done in a second as on the fewest ranks."""
        return {n: self._speedup(n, seconds) for n, seconds in self.seconds.items()}

    @property
    def efficiency(self) -> dict[int, float]:
        """The speed-up as a share of the ideal."""
        return {n: speedup / self.ideal[n] for n, speedup in self.speedup.items()}

    @property
    def oversubscribed(self) -> list[int]:
        """The numbers of ranks that are larger than the number of cores."""
        return [n for n in self.times if self.cores and n > self.cores]

    def _speedup(self, n: int, seconds: float) -> float:
        work = self.ideal[n] if self.weak else 1
        return work * self.seconds[min(self.times)] / seconds

    def plot(self) -> Figure:
        """Return the speed-up and the efficiency as a matplotlib Figure."""
        from mpikit.views.exports.figure import NotebookFigure  # matplotlib is slow to import

        figure = NotebookFigure(_FIGURE_INCHES, layout="constrained")
        left, right = figure.subplots(1, 2)
        speedups = {n: [self._speedup(n, t) for t in times] for n, times in self.times.items()}
        shares = {n: [100 * each / self.ideal[n] for each in speedups[n]] for n in speedups}
        efficiency = {n: 100 * share for n, share in self.efficiency.items()}
        _draw(left, self, self.speedup, speedups, self.ideal)
        _draw(right, self, efficiency, shares, dict.fromkeys(self.times, 100))
        left.set_ylabel(_speedup_name(self))
        right.set_ylabel("efficiency (%)")
        figure.suptitle(_title(self), size="medium")
        figure.legend(*left.get_legend_handles_labels(), loc="outside lower center", ncols=4)
        return figure

    def __repr__(self) -> str:
        rows = _rows(self)
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
        for sizes, errors in _failures(self):
            lines += ["", sizes, *(error.message for error in errors)]
        return "\n".join([_title(self), *lines, *_notes(self)])

    def _ipython_display_(self) -> None:
        """Show the table and the picture. IPython calls this when a cell ends with the result."""
        display({"text/html": _html(self), "text/plain": repr(self)}, raw=True)  # type: ignore[no-untyped-call]
        if len(self.times) > 1:
            display(self.plot())  # type: ignore[no-untyped-call]


def _title(scaling: Scaling) -> str:
    title = "Weak scaling" if scaling.weak else "Strong scaling"
    if scaling.cores:
        title += f" on {_cores(scaling.cores)}"
    if scaling.times:
        title += f", compared with {plural(min(scaling.times), 'rank')}"
    return title


def _cores(cores: float) -> str:
    return "1 core" if cores == 1 else f"{cores:g} cores"


def _speedup_name(scaling: Scaling) -> str:
    return "scaled speed-up" if scaling.weak else "speed-up"


def _ranks(sizes: list[int]) -> str:
    return "1 rank" if sizes == [1] else f"{listing(map(str, sizes))} ranks"


def _duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:,.2f} s"
    return f"{seconds * _MILLISECONDS:.3g} ms" if round(seconds, 3) < 1 else "1.00 s"


def _rows(scaling: Scaling) -> list[list[str]]:
    """Return the table as texts, with its headings."""
    rows = [[_speedup_name(scaling) if word == "speed-up" else word for word in _HEADINGS]]
    for n in sorted([*scaling.times, *scaling.failures]):
        if n in scaling.failures:
            row = [str(n), "failed", scaling.failures[n][0].kind]
            rows.append(row + [""] * (len(_HEADINGS) - len(row)))
            continue
        times = scaling.times[n]
        row = [
            str(n),
            _duration(scaling.seconds[n]),
            f"{_duration(min(times))} to {_duration(max(times))}",
            str(len(times)),
            f"{scaling.speedup[n]:.2f}",
            f"{scaling.ideal[n]:.3g}",
            f"{scaling.efficiency[n]:.0%}",
            _CROWDED if n in scaling.oversubscribed else "",
        ]
        rows.append(row)
    return rows


def _notes(scaling: Scaling) -> list[str]:
    """Return what a reader must know before trusting the numbers."""
    notes = []
    if scaling.cores and scaling.oversubscribed:
        notes.append(
            f"With {_ranks(scaling.oversubscribed)}, the ranks outnumber the"
            f" {_cores(scaling.cores)} here, and take turns. Such times do not show how the program"
            " scales."
        )
    if scaling.times and scaling.cores is None:
        notes.append("mpikit does not know whether each rank of this cluster has its own core.")
    if scaling.times and scaling.busy_cores >= _NEGLIGIBLE_CORES:
        notes.append(
            f"Other programs were using {_cores(round(scaling.busy_cores, 1))} of this machine, so"
            " the ranks may have had to wait for them."
        )
    if short := [n for n, seconds in scaling.seconds.items() if seconds < _SHORT_SECONDS]:
        notes.append(
            f"With {_ranks(short)}, a run takes less than {_duration(_SHORT_SECONDS)}, which is too"
            " short to time well. Give the program more work."
        )
    unsteady = [n for n, times in scaling.times.items() if _is_unsteady(times) and n not in short]
    if unsteady:
        notes.append(f"With {_ranks(unsteady)}, the times differ much from run to run.")
    return notes


def _is_unsteady(times: list[float]) -> bool:
    """Whether a third of the repeats are far from the median. A few do not move it."""
    middle = median(times)
    far = [seconds for seconds in times if abs(seconds - middle) > _UNSTEADY * middle]
    return 3 * len(far) >= len(times)


def _failures(scaling: Scaling) -> list[tuple[str, list[Finding]]]:
    """Return the errors under a heading. Those at the same lines are given once."""
    alike: dict[object, list[int]] = {}
    for n, errors in scaling.failures.items():
        alike.setdefault(tuple((error.kind, *error.lines) for error in errors), []).append(n)
    return [(f"With {_ranks(sizes[:1])}:", scaling.failures[sizes[0]]) for sizes in alike.values()]


def _html(scaling: Scaling) -> str:
    headings, *rows = _rows(scaling)
    cells = ["".join(markup.cell(text, "font-weight:600") for text in headings)]
    cells += ["".join(markup.cell(escape(text)) for text in row) for row in rows]
    html = markup.tag("b", _title(scaling)) + markup.table(cells)
    for sizes, errors in _failures(scaling):
        html += markup.tag("div", sizes) + finding_cards.cards(errors)
    if notes := _notes(scaling):
        html += markup.card("<br>".join(map(escape, notes)), markup.GREY)
    return html


def _draw(
    axes: Axes,
    scaling: Scaling,
    medians: dict[int, float],
    repeats: dict[int, list[float]],
    ideal: dict[int, float],
) -> None:
    """Draw one measure on linear axes from 0. No line leads to a point that shared its cores."""
    colour = shade(series_ink(0), 1)
    sizes = sorted([*scaling.times, *scaling.failures])
    crowded = scaling.oversubscribed
    axes.plot(list(ideal), list(ideal.values()), ":", color=shade(FOREGROUND, 1), label="ideal")
    lowest = [min(each) for each in repeats.values()]
    highest = [max(each) for each in repeats.values()]
    axes.vlines(list(repeats), lowest, highest, colour, alpha=0.4, lw=3, label="all runs")
    # A gap in the line is where a run failed.
    line = [float("nan") if n in crowded else medians.get(n, float("nan")) for n in sizes]
    axes.plot(sizes, line, "o-", color=colour, label="median")
    axes.plot(crowded, [medians[n] for n in crowded], "o", color=colour, markerfacecolor="white")
    left = sizes[0] - _MARGIN
    right = sizes[-1] + _MARGIN
    if scaling.cores and crowded:
        edge = max(left, int(scaling.cores) + 0.5)  # between the last that fits and the next
        axes.axvspan(edge, right, color=shade(GREY, 0.15), zorder=0, label=_CROWDED)
    top = _HEADROOM * max([*highest, *ideal.values()], default=1)
    labels = [f"{n}\nfailed" if n in scaling.failures else str(n) for n in sizes]
    axes.set_xticks(sizes, labels)
    axes.set(xlabel="ranks", xlim=(left, right), ylim=(0, top))
