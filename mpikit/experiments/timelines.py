"""Compare the timelines of runs, or rerun one with sliders."""

from numbers import Integral
from typing import Any

from mpikit.errors import BadInput, MpikitError
from mpikit.experiments.subjects import program_and_options
from mpikit.runs import runner
from mpikit.runs.program import Program
from mpikit.runs.result import Run
from mpikit.trace.clocks import BANDWIDTH, LATENCY
from mpikit.views import finding_cards, markup
from mpikit.views.palette import assign_badges
from mpikit.views.scene import Scene, ViewSettings, scene_of
from mpikit.views.still import heading
from mpikit.views.widget import Board, Slider, SliderBoard

_RUN_OPTIONS = ("n", "strict", "explore", "timeout")  # any other name goes to the program
_LONGEST_RUN = 20.0  # seconds, unless told otherwise: a slider cannot be interrupted as a cell can
_MOST_VALUES = 1000  # of one slider
_LONGEST_TEXT = 40  # characters of a slider's value


def compare(
    *programs: Run | Program,
    n: int | None = None,
    clock: str = "auto",
    view: str = "timeline",
    latency: float = LATENCY,
    bandwidth: float = BANDWIDTH,
    **titled: Run | Program,
) -> Board:
    """Show timelines on one axis. Keywords are titles: `compare(linear=a, tree=b, clock="model")`.

    A Run is shown as it is. Text, a path or a function is first run on `n` ranks. The other
    arguments are those of `Run.show`.
    """
    settings = ViewSettings(clock, view, latency, bandwidth)
    subjects = [*zip(_default_titles(len(programs)), programs, strict=True), *titled.items()]
    if len(subjects) < 2:
        raise BadInput("compare() needs two runs or programs, or more.")
    scenes = []
    report = ""
    badges_taken = 0
    for title, subject in subjects:
        run = subject if isinstance(subject, Run) else runner.run(subject, n)
        scenes.append(scene_of(run, settings, _with_outcome(title, run), badges_taken))
        badges_taken += len(assign_badges(run.trace))
        if run.findings:
            report += heading(title) + finding_cards.cards(run.findings, linked=True)
    return Board(scenes, settings, report)


def _with_outcome(title: str, run: Run) -> str:
    return title if run.ok else f"{title} ({run.errors[0].label})".lstrip()


def _default_titles(count: int) -> list[str]:
    if count == 2:
        return ["before", "after"]
    return [f"run {number}" for number in range(1, count + 1)]


def interact(
    program: Run | Program,
    *,
    clock: str = "auto",
    view: str = "timeline",
    latency: float = LATENCY,
    bandwidth: float = BANDWIDTH,
    **parameters: Any,
) -> Board:
    """Show sliders that rerun a program: `interact(swap, n=(2, 8), nbytes=[8, 8_000, 800_000])`.

    A list, a range or (first, last[, step]) makes a slider; any other value stays fixed. n,
    strict, explore and timeout go to `mpikit.run`, and the rest to the program, as `-i` would pass
    them. A named cell's Run is rerun with the rest of its options. The other arguments are those
    of `Run.show`.
    """
    settings = ViewSettings(clock, view, latency, bandwidth)
    values = {
        name: slider_values(name, given)
        for name, given in parameters.items()
        if isinstance(given, list | range | tuple)
    }
    program, options = program_and_options(program)
    options["timeout"] = min(options.get("timeout") or _LONGEST_RUN, _LONGEST_RUN)

    def title_at(places: list[int]) -> str:
        """Name the sliders' values, since a saved notebook has no sliders."""
        pairs = zip(sliders, places, strict=True)
        return ", ".join(f"{slider['name']} = {slider['texts'][place]}" for slider, place in pairs)

    def run_at(places: list[int]) -> tuple[list[Scene], str]:
        """Run with each slider at its place, and return the scenes and the report to show."""
        chosen = {name: values[name][place] for name, place in zip(values, places, strict=True)}
        run = _run(program, options, parameters | chosen)
        title = title_at(places)
        return [scene_of(run, settings, _with_outcome(title, run))], heading(title) + _report(run)

    def rerun(change: dict[str, Any]) -> None:
        """Show the run for the places to which the reader has moved the sliders."""
        places = change["new"]
        board.running = True
        try:
            scenes, report = run_at(places)
        except (Exception, KeyboardInterrupt) as error:  # no cell is running that could show it
            scenes = []
            report = heading(title_at(places)) + _failure_card(error)
        with board.hold_sync():
            board.update(scenes, report)
            board.shown = places
            board.running = False

    start = [0] * len(values)
    sliders = [Slider(name=name, texts=list(map(_value_text, values[name]))) for name in values]
    scenes, report = run_at(start)
    board = SliderBoard(scenes, settings, report, sliders=sliders, chosen=start, shown=start)
    board.observe(rerun, "chosen")
    return board


def slider_values(name: str, given: list[Any] | range | tuple[Any, ...]) -> list[Any]:
    """Return the values of the slider that a parameter of `interact` asks for."""
    values = _inclusive_range(name, given) if isinstance(given, tuple) else given
    if not values or values[_MOST_VALUES:]:  # len() overflows on a very long range
        count = "more" if values else "none"
        raise BadInput(f"A slider takes 1 to {_MOST_VALUES:,} values; {name} has {count}.")
    return list(values)


def _inclusive_range(name: str, given: tuple[Any, ...]) -> range:
    """Return the numbers of (first, last[, step]). Unlike a range's, they include the last."""
    if len(given) not in (2, 3) or not all(isinstance(number, Integral) for number in given):
        raise BadInput(f"{name}={given}: give whole numbers (first, last[, step]), or a list.")
    first, last, *rest = map(int, given)
    step = rest[0] if rest else 1
    if step == 0 or (last - first) * step < 0:
        size = abs(step) or 1
        cure = (first, last, -size if last < first else size)
        raise BadInput(
            f"{name}={given}: steps of {step} do not lead from {first} to {last}. Use {cure}."
        )
    return range(first, last + 1 if step > 0 else last - 1, step)


def _value_text(value: Any) -> str:
    """Write a slider's value briefly. A function is shown by its name."""
    if type(value) is int:
        return f"{value:,}"
    return str(getattr(value, "__name__", value))[:_LONGEST_TEXT]


def _run(program: Program, options: dict[str, Any], parameters: dict[str, Any]) -> Run:
    """Call `mpikit.run` with these options, changed by the parameters of `interact`."""
    options = dict(options)
    inputs = dict(options.pop("inputs", None) or {})
    for name, value in parameters.items():
        if name in _RUN_OPTIONS:
            options[name] = value
        else:
            inputs[name] = value
    return runner.run(program, inputs=inputs, **options)


def _failure_card(error: BaseException) -> str:
    """Return a card that says why there is no run to show."""
    if isinstance(error, KeyboardInterrupt):
        text = "Interrupted."
    elif isinstance(error, MpikitError):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return markup.card(markup.prose(text), markup.RED)


def _report(run: Run) -> str:
    """Return the HTML under a run's timeline: whether it finished, its findings and its output."""
    colour = markup.GREEN if run.ok else markup.GREY
    verdict = markup.card("Every rank finished.", colour) if run.trace.finished else ""
    return verdict + finding_cards.cards(run.findings, linked=True) + finding_cards.printed(run)
