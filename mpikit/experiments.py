"""Experiments in a notebook: compare runs, or rerun one with sliders."""

from numbers import Integral
from typing import Any

from mpikit.errors import BadInput, MpikitError
from mpikit.runs import runner
from mpikit.runs.program import Program
from mpikit.runs.result import Run
from mpikit.trace.clocks import BANDWIDTH, LATENCY
from mpikit.views import findings, markup
from mpikit.views.scene import TIMELINES, Scene, Settings, scene_of
from mpikit.views.widget import Board

Subject = Run | Program

_RUN_OPTIONS = ("n", "strict", "explore", "timeout")  # any other name goes to the program
_TIMEOUT = 20.0  # seconds: a slider cannot be interrupted as a cell can
_MOST_VALUES = 1000


def compare(
    *programs: Subject,
    n: int | None = None,
    clock: str = "logical",
    view: str = "timeline",
    latency: float = LATENCY,
    bandwidth: float = BANDWIDTH,
    **titled: Subject,
) -> Board:
    """Timelines on one axis. Keywords are titles: `compare(linear=a, tree=b, clock="model")`.

    A Run is shown as it is; text, a path or a function is first run on `n` ranks.
    """
    settings = Settings(clock, view, latency, bandwidth)
    titles = (
        ["before", "after"]
        if len(programs) == 2
        else [f"run {i + 1}" for i in range(len(programs))]
    )
    named = [*zip(titles, programs, strict=True), *titled.items()]
    if len(named) < 2:
        raise BadInput("compare() needs two runs or programs, or more.")
    runs = [(title, p if isinstance(p, Run) else _run(p, {"n": n})) for title, p in named]
    return Board([scene_of(run, settings, _title(title, run)) for title, run in runs], settings)


def _title(title: str, run: Run) -> str:
    return f"{title} ({run.errors[0].kind})" if run.errors else title


def interact(
    program: Subject,
    *,
    clock: str = "logical",
    view: str = "timeline",
    latency: float = LATENCY,
    bandwidth: float = BANDWIDTH,
    **parameters: Any,
) -> Board:
    """Sliders that rerun a program: `interact(swap, n=(2, 8), nbytes=[8, 8_000, 800_000])`.

    A list, a range or (first, last[, step]) makes a slider; any other value stays fixed. n,
    strict, explore and timeout go to `mpikit.run`, and the rest to the program, as `-i` would pass
    them. A named cell's Run is rerun with the rest of its options.
    """
    settings = Settings(clock, view, latency, bandwidth)
    if view not in TIMELINES:
        raise BadInput(f"interact() starts on a timeline; {view!r} is one of its tabs.")
    sliders = {name: values for name, v in parameters.items() if (values := _values(name, v))}

    own = program.options.get("timeout") if isinstance(program, Run) else None
    timeout = min(own or _TIMEOUT, _TIMEOUT)

    def attempt(places: list[int]) -> tuple[list[Scene], str]:
        """The run at these places, titled with its values: a saved picture has no sliders."""
        chosen = {name: sliders[name][i] for name, i in zip(sliders, places, strict=True)}
        run = _run(program, {"timeout": timeout} | parameters | chosen)
        title = ", ".join(f"{name} = {_text(value)}" for name, value in chosen.items())
        return [scene_of(run, settings, title)], _report(run)

    def rerun(change: dict[str, Any]) -> None:
        board.running = True
        try:
            scenes, report = attempt(change["new"])
        except (Exception, KeyboardInterrupt) as error:  # no cell is running to show it
            scenes, report = [], _failure(error)
        with board.hold_sync():
            board.update(scenes, report)
            board.shown = change["new"]
            board.running = False

    places = [0] * len(sliders)
    scenes, report = attempt(places)
    knobs = [(name, [_text(value) for value in values]) for name, values in sliders.items()]
    board = Board(scenes, settings, report, knobs=knobs, chosen=places, shown=places)
    board.observe(rerun, "chosen")
    return board


def _values(name: str, given: Any) -> list[Any]:
    """The places of a slider; none for a fixed value."""
    if isinstance(given, tuple):
        given = _inclusive_range(name, given)
    if not isinstance(given, list | range):
        return []
    if not given or given[_MOST_VALUES:]:  # len() overflows on a very long range
        count = "more" if given else "none"
        raise BadInput(f"A slider takes 1 to {_MOST_VALUES:,} values; {name} has {count}.")
    return list(given)


def _inclusive_range(name: str, given: tuple[Any, ...]) -> range:
    """The numbers of (first, last[, step]). Unlike a range's, they include the last."""
    if len(given) not in (2, 3) or not all(isinstance(x, Integral) for x in given):
        raise BadInput(f"{name}={given}: give whole numbers (first, last[, step]), or a list.")
    first, last, step = map(int, given if len(given) == 3 else (*given, 1))
    if step == 0 or (last - first) * step < 0:
        cure = (first, last, (abs(step) or 1) * (-1 if last < first else 1))
        raise BadInput(
            f"{name}={given}: steps of {step} do not lead from {first} to {last}. Use {cure}."
        )
    return range(first, last + (1 if step > 0 else -1), step)


def _text(value: Any) -> str:
    if type(value) is int:
        return f"{value:,}"
    return str(getattr(value, "__name__", value))[:40]


def _run(program: Subject, parameters: dict[str, Any]) -> Run:
    options: dict[str, Any] = {}
    if isinstance(program, Run):
        if program.program is None:
            raise BadInput("A loaded run cannot be run again. Pass its program instead.")
        options = dict(program.options)
        program = program.program
    options |= {name: parameters[name] for name in _RUN_OPTIONS if name in parameters}
    inputs = {name: value for name, value in parameters.items() if name not in _RUN_OPTIONS}
    options["inputs"] = {**(options.get("inputs") or {}), **inputs}
    return runner.run(program, **options)


def _failure(error: BaseException) -> str:
    """A card that says why there is no run to show."""
    if isinstance(error, KeyboardInterrupt):
        words = "Interrupted."
    elif isinstance(error, MpikitError):
        words = str(error)
    else:
        words = f"{type(error).__name__}: {error}"
    return markup.card(markup.prose(words), markup.RED)


def _report(run: Run) -> str:
    shade = markup.GREEN if run.ok else markup.GREY
    verdict = markup.card("Every rank finished.", shade) if run.trace.finished else ""
    return verdict + findings.cards(run.findings) + findings.printed(run)
