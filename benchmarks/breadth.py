"""Time each feature through each way of calling it, small and at ten times the size.

    python benchmarks/breadth.py [WORD ...]

With words, it measures only the rows that have one of them. README.md has the table.
"""

import contextlib
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

import nbformat
import numpy as np
from breadth_programs import FARM, JACOBI, MISTAKES, PROGRAMS, Program
from comparing import baseline_environment, seconds, shell
from IPython.utils.capture import capture_output

import mpikit
from mpikit import cluster
from mpikit.exercises import catalog
from mpikit.views.scene import VIEWS

SCALES = (1, 10)
REPEATS = 3
TEACHER_FILE = """\
from mpikit.exercises import Case, Exercise, Problem, Wrong, rules


def total(n, rng, rounds):
    return Problem(shared={{"rounds": rounds}}, expected={{"total": [rounds * n] * n}})


TOTAL = Exercise(
    "counting",
    "Count the ranks again and again",
    starter="total = 0",
    cases=[Case(2, rounds={rounds}), Case(1, rounds=1)],
    problem=total,
    rules=[rules.without("message-race")],
    hints=["Use allreduce."],
    solution={solution!r},
    explanation="Each round adds the number of ranks.",
    also_right=["total = comm.allreduce(rounds)"],
    wrong=[Wrong("value", "total = rounds"), Wrong("value", "total = size")],
)
"""
SOLUTION = "total = sum(comm.allreduce(1) for _ in range(rounds))"

_names = count()


class Row(NamedTuple):
    """A row of the table. `prepare` takes a scale, and returns the function to time."""

    what: str
    through: str
    prepare: Callable[[int], Callable[[], object]]

    def measure(self) -> str:
        """Time it at both scales, and return its line: the shortest of some repeats."""
        small, large = (self._shortest(scale) for scale in SCALES)
        return f"| {self.what} | {self.through} | {small:.3f} | {large:.3f} | {large / small:.1f} |"

    def _shortest(self, scale: int) -> float:
        action = self.prepare(scale)
        return min(seconds(action) for _ in range(REPEATS))


def _run(program: Program, error: str | None, scale: int, **options):
    def action():
        run = mpikit.run(program.text(scale), program.ranks, **options)
        assert [each.kind for each in run.errors] == ([error] if error else []), run.errors
        return run

    return action


def _cell(magic: str, program: Program, scale: int):
    return partial(_run_cell, f"{magic}\n{program.text(scale)}")


def _run_cell(text: str) -> None:
    with capture_output():
        shell().run_cell(text).raise_error()


def _command(*arguments, before=()):
    command = [*before, sys.executable, "-m", *map(str, arguments)]
    options = {"env": baseline_environment(), "capture_output": True, "check": True}
    return partial(subprocess.run, command, **options)


def _script(scale: int) -> Path:
    path = Path(f"jacobi{scale}.py")
    path.write_text(JACOBI.script(scale))
    return path


@cache
def _finished(program: Program, scale: int) -> mpikit.Run:
    return _run(program, None, scale)()


def _teacher_file(scale: int) -> Path:
    path = Path(f"teacher{scale}", "quiz.py")
    path.parent.mkdir(exist_ok=True)
    path.write_text(TEACHER_FILE.format(rounds=1_000 * scale, solution=SOLUTION))
    return path


def _write_notebook(path: Path | str, cell: str) -> None:
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(cell)]), path)


def program_rows() -> Iterator[Row]:
    """Running and diagnosing programs."""
    for name, program in PROGRAMS.items():
        yield Row(name, "`mpikit.run`", partial(_run, program, None))
        yield Row(name, "`%%mpi`", partial(_cell, f"%%mpi -n {program.ranks}", program))
    for name, (program, error) in MISTAKES.items():
        magic = f"%%mpi -n {program.ranks} --expect {error}"
        yield Row(name, "`mpikit.run`", partial(_run, program, error))
        yield Row(name, "`%%mpi`", partial(_cell, magic, program))

    def px(scale):
        _run_cell(f"%cluster -n {JACOBI.ranks}")
        return _cell("%%px", JACOBI, scale)

    def long_text(scale):
        return _cell("%%mpi -n 2", Program("comm.barrier()\n" * 100 * scale, 1), 1)

    def copied(scale):
        shell().user_ns["data"] = np.ones(2_500_000 * scale)
        return partial(_run_cell, "%%mpi -n 1 -i data -o data2\ndata2 = data")

    yield Row("Jacobi", "`%%px`", px)
    yield Row("Jacobi", "`strict`", partial(_run, JACOBI, None, strict=True))
    yield Row("Jacobi", "`raw`", partial(_run, JACOBI, None, raw=True))
    yield Row("task farm", "`explore`", partial(_run, FARM._replace(small=100), None, explore=True))
    yield Row("a cell of 100 lines with calls", "`%%mpi`", long_text)
    yield Row("an array of 20 MB", "`%%mpi -i -o`", copied)


def view_rows() -> Iterator[Row]:
    """Showing, saving and loading runs that have ended."""

    def shown(program, scale, **options):
        run = _finished(program, scale)
        return lambda: run.show(**options).release()

    def compared(scale):
        run = _finished(JACOBI, scale)
        return lambda: mpikit.compare(run, run).release()

    def plotted(scale):
        run = _finished(JACOBI, scale)
        return lambda: run.plot().savefig("jacobi.png")

    def loaded(scale):
        _finished(JACOBI, scale).save("saved.json")
        return partial(mpikit.load, "saved.json")

    for view in VIEWS:
        yield Row("Jacobi", f'`show(view="{view}")`', partial(shown, JACOBI, view=view))
    for clock in ("wall", "model"):
        yield Row("Jacobi", f'`show("{clock}")`', partial(shown, JACOBI, clock=clock))
    yield Row("task farm", "`show()`", partial(shown, FARM))
    yield Row("Jacobi", "`compare`", compared)
    yield Row("Jacobi", "`plot`", plotted)
    yield Row("Jacobi", "`save`", lambda scale: partial(_finished(JACOBI, scale).save, "run.json"))
    yield Row("Jacobi", "`load` of a saved run", loaded)


def command_rows() -> Iterator[Row]:
    """The commands, each in a new process."""

    def run(options, scale):
        return _command("mpikit", "run", _script(scale), "-n", JACOBI.ranks, *options)

    def record(scale, folder):
        arguments = ("mpikit.record", "--logs", folder, _script(scale))
        return _command(*arguments, before=("mpiexec", "-n", str(JACOBI.ranks)))()

    def loaded(scale):
        record(scale, f"logs{scale}")
        return partial(mpikit.load, f"logs{scale}")

    for options in (
        [],
        ["--timeline"],
        *([f"--{to}", "out"] for to in ("json", "html", "perfetto")),
    ):
        yield Row("Jacobi", f"`{' '.join(['mpikit run', *options[:1]])}`", partial(run, options))
    yield Row(
        "Jacobi",
        "`python -m mpikit.record`",
        lambda scale: lambda: record(scale, f"job{next(_names)}"),
    )
    yield Row("Jacobi", "`load` of its logs", loaded)


def exercise_rows() -> Iterator[Row]:
    """Checking and grading."""

    def checked(scale):
        _run_cell(f"%exercises {_teacher_file(scale)}")
        return partial(_run_cell, f"%%exercise counting\n{SOLUTION}")

    def handed_out(scale):
        file = _teacher_file(scale)
        notebook = file.with_suffix(".ipynb")
        _write_notebook(notebook, f"%%exercise counting\n{SOLUTION}")
        arguments = ("mpikit", "handout", file, notebook, "--to")
        return lambda: _command(*arguments, f"handout{next(_names)}")()

    def graded(scale):
        paths = [f"learner{number}.ipynb" for number in range(2 * scale)]
        for path in paths:
            _write_notebook(path, f"%%exercise ring\n{catalog.course()['ring'].solution}")
        return _command("mpikit", "grade", *paths, "--csv", "grades.csv")

    what = "an exercise of 2,000 calls"
    yield Row(what, "`%%exercise`", checked)
    yield Row(
        what, "`mpikit verify`", lambda scale: _command("mpikit", "verify", _teacher_file(scale))
    )
    yield Row(what, "`mpikit handout`", handed_out)
    yield Row("2 submissions", "`mpikit grade`", graded)


def main(words: list[str]) -> None:
    """Print the rows that have one of these words, or all of them."""
    print("| What | Through | Small, s | Ten times, s | Ratio |\n|---|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for rows in (program_rows, view_rows, exercise_rows, command_rows):
            for row in rows():
                if not words or any(word in f"{row.what} {row.through}" for word in words):
                    print(row.measure(), flush=True)
        cluster.stop()


if __name__ == "__main__":
    main(sys.argv[1:])
