"""`mpikit.scaling`: time one program on several numbers of ranks."""

import ast
import inspect
import re
import textwrap
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from keyword import iskeyword
from numbers import Integral
from pathlib import Path
from typing import Any

import psutil

from mpikit import cluster
from mpikit.cell_syntax.inlining import HELPERS
from mpikit.cluster import processes
from mpikit.cluster.cores import ForeignLoad, cpu_quota, usable_cores
from mpikit.errors import BadInput
from mpikit.experiments.subjects import program_and_options
from mpikit.prose import listing
from mpikit.runs import runner
from mpikit.runs.program import Program
from mpikit.runs.result import Run
from mpikit.settings import settings
from mpikit.source_files import parse, read_program
from mpikit.stopwatch import Stopwatch
from mpikit.views.scaling import Scaling

# All times here are in seconds.
_TIMEOUT = 120.0  # of one run, as for a cell
_LONGEST_CHECK = 10.0  # of the recorded run that looks for mistakes
_WATCHING_THE_LOAD = 0.35
_TIME_FOR_REPEATS = 3.0  # on each number of ranks, unless the fewest repeats need more
_FEWEST_REPEATS = 3
_MOST_REPEATS = 9

# This runs on the ranks just before the program. Its `atexit` function is called after the
# program's own, even after `sys.exit`, and before mpikit pickles the result and cleans up.
_ELAPSED = "_mpikit_elapsed"
_START_THE_CLOCK = f"""
def _mpikit_start_the_clock():
    from atexit import register
    from time import perf_counter
    from mpi4py import MPI

    register(lambda: globals().update({_ELAPSED}=perf_counter() - start))
    MPI.COMM_WORLD.Barrier()
    start = perf_counter()

_mpikit_start_the_clock()
"""

# A magic that belongs with the imports, as cell_syntax/inlining.py writes it.
_SETTING = re.compile(rf"{HELPERS}\..*?run_line_magic\('(matplotlib|config|load_ext|autoreload)'")

_Start = Callable[..., Run]  # `mpikit.run`, with the program and its inputs filled in


@dataclass(frozen=True)
class _Plan:
    """How a program is timed on each number of ranks."""

    start: _Start
    setup: list[str]  # the texts that run before the clock starts
    timeout: float
    repeats: int | None
    checked: bool  # whether a recorded run comes first


def scaling(
    program: Run | Program,
    n: Iterable[int] = (1, 2, 4),
    *,
    weak: bool = False,
    repeats: int | None = None,
    timeout: float | None = None,
    inputs: Mapping[str, Any] | None = None,
    setup: Sequence[str] = (),
    args: Sequence[str] = (),
) -> Scaling:
    """Time a program unrecorded, and compare its speed-up and efficiency with the ideal.

    End a cell with this call to see the table and the picture. A faulty program raises nothing:
    it gets findings in place of a time.

    Args:
        program: what `mpikit.run` takes, or the Run of a named cell.
        n: the numbers of ranks. The others are compared with the smallest that works.
        weak: the program gives each rank the same work whatever their number, so its ideal time
            is constant.
        repeats: how many runs to time on each number of ranks. By default 3 to 9.
        timeout: seconds after which one run is stopped. By default 120, or the named cell's.
        inputs: as in `mpikit.run`. They replace a named cell's values of the same names.
        setup: as in `mpikit.run`. Their time does not count.
        args: as in `mpikit.run`.
    """
    sizes = _sizes(n)
    if repeats is not None and not (isinstance(repeats, Integral) and repeats > 0):
        raise BadInput(f"repeats must be a whole number, 1 or more, not {repeats!r}.")
    if isinstance(setup, str):
        raise BadInput("setup takes a list of strings.")
    if isinstance(program, str) and program.isidentifier() and not iskeyword(program):
        raise BadInput(f"To time the cell with --name {program}, leave out the quotes.")
    program, options = program_and_options(program)
    if options and isinstance(program, str):
        _refuse_new_names(inputs or {}, options.get("inputs") or {})
    if options.get("rank_inputs"):
        raise BadInput("A run with rank_inputs cannot be repeated on another number of ranks.")
    all_inputs = {**(options.get("inputs") or {}), **(inputs or {})}
    plan = _Plan(
        start=partial(runner.run, program, inputs=all_inputs, args=args or options.get("args", ())),
        setup=[*options.get("setup", ()), *setup, _first_imports(program)],
        timeout=(options.get("timeout") or _TIMEOUT) if timeout is None else timeout,
        repeats=repeats,
        checked=not options.get("raw"),
    )
    cores = _cores()
    busy_cores = _busy_cores() if cores else 0
    times = {}
    failures = {}
    for size in sizes:
        try:
            times[size] = _measure(plan, size)
        except _Failed as failure:
            failures[size] = failure.run.errors
    return Scaling(times, failures, weak, cores, busy_cores)


def _sizes(n: Iterable[int]) -> list[int]:
    """Return the numbers of ranks in rising order, and refuse bad ones before anything runs."""
    is_list = isinstance(n, Iterable) and not isinstance(n, str)
    sizes = sorted({cluster.check_ranks(size) for size in n}) if is_list else []
    if not sizes:
        raise BadInput(f"n must list the numbers of ranks, as in n=[1, 2, 4], and not be {n!r}.")
    return sizes


def _refuse_new_names(inputs: Mapping[str, Any], cells_inputs: Mapping[str, Any]) -> None:
    """A misspelt input would have no effect, and the wrong thing would be timed."""
    if unknown := [name for name in inputs if name not in cells_inputs]:
        known = f"Its inputs are {listing(cells_inputs)}." if cells_inputs else "Name it after -i."
        raise BadInput(f"The cell has no input {unknown[0]}. {known}")


def _cores() -> float | None:
    """Return how many cores the ranks may use, or None if they need not be on this machine."""
    if settings().cluster != "local":
        return None
    return min(len(usable_cores()), cpu_quota())


def _busy_cores() -> float:
    """Return how many cores other programs keep busy now."""

    def own_cpu_seconds() -> float:
        own = processes.with_descendants(psutil.Process())
        return sum(processes.cpu_seconds(process) or 0 for process in own)

    load = ForeignLoad(own_cpu_seconds)
    time.sleep(_WATCHING_THE_LOAD)
    return load.busy_cores()


class _Failed(Exception):
    """A run had an error, so its number of ranks gets no time."""

    def __init__(self, run: Run) -> None:
        self.run = run


def _measure(plan: _Plan, n: int) -> list[float]:
    """Return the time of each repeat on `n` ranks."""
    if plan.checked:
        _check(plan, n)
    times: list[float] = []
    stopwatch = Stopwatch()
    while len(times) < (plan.repeats or _MOST_REPEATS):
        has_enough = not plan.repeats and len(times) >= _FEWEST_REPEATS
        if has_enough and stopwatch.elapsed() > _TIME_FOR_REPEATS:
            break
        times.append(_time_once(plan, n))
    return times


def _check(plan: _Plan, n: int) -> None:
    """Make a recorded run, in which a deadlock is explained at once and not at the time-out.

    Recording takes time and memory, so to run out of either says nothing about the program.
    """
    is_long = isinstance(plan.timeout, int | float) and plan.timeout > _LONGEST_CHECK
    timeout = _LONGEST_CHECK if is_long else plan.timeout
    run = plan.start(n, setup=plan.setup, timeout=timeout, history=False)
    if any(error.kind != "timeout" for error in run.errors):
        raise _Failed(run)


def _time_once(plan: _Plan, n: int) -> float:
    """Make an unrecorded run, and return the time of its slowest rank."""
    setup = [*plan.setup, _START_THE_CLOCK]
    run = plan.start(n, raw=True, setup=setup, timeout=plan.timeout, outputs=[_ELAPSED])
    if not run.ok:
        raise _Failed(run)
    return float(max(run.values[_ELAPSED]))


def _first_imports(program: Program) -> str:
    """Return a text that loads the modules with which a program begins, and ignores failures.

    A later import is left alone, since the program may prepare for it, as with `petsc4py.init`.
    A module that cannot be imported then fails again, at its line of the program.
    """
    lines = ["import contextlib as _contextlib"]
    for statement in _opening_imports(_statements(program)):
        lines += ["with _contextlib.suppress(Exception):", f"    {ast.unparse(statement)}"]
    return "\n".join(lines)


def _opening_imports(statements: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in statements:
        match statement:
            case ast.ImportFrom(module="__future__") | ast.Expr(value=ast.Constant()):
                continue
            case ast.Import() | ast.ImportFrom():
                yield statement
            case ast.Expr() if ast.unparse(statement).startswith(f"{HELPERS}.start_timing("):
                continue
            case ast.Expr() if _SETTING.match(ast.unparse(statement)):
                yield statement
            case _:
                return


def _statements(program: Program) -> list[ast.stmt]:
    """Return the top level of a text or a script, or the body of a function, if it can be read."""
    if isinstance(program, str | Path):
        tree = parse(program if isinstance(program, str) else read_program(program))
        return tree.body if tree else []
    while isinstance(program, partial):
        program = program.func
    try:
        tree = parse(textwrap.dedent(inspect.getsource(program)))
    except (OSError, TypeError):
        return []
    match tree:
        case ast.Module(body=[ast.FunctionDef(body=body)]):
            return body
    return []
