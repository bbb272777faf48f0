"""Measure how long checking and grading take, beside plain mpiexec.

    python benchmarks/grading.py [--submissions N] [--only NAMES]

The baseline starts mpiexec once for each case of each answer, on the same kind of inputs. It
records and judges nothing, and gets right answers only: on a deadlock it would wait for ever.
"""

import argparse
import csv
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median
from typing import NamedTuple

import cloudpickle
import nbformat
import numpy as np
from comparing import TABLE_HEAD, Comparison, seconds

from mpikit import cluster
from mpikit.cluster import mpi
from mpikit.exercises import catalog, check
from mpikit.exercises.checker import draw
from mpikit.exercises.model import Exercise, by_rank

PREAMBLE = """\
import pickle
import numpy as np
from mpi4py import MPI
comm = MPI.COMM_WORLD
rank, size = comm.rank, comm.size
traced, mark = (lambda function: function), (lambda name: None)
with open("inputs", "rb") as file:
    globals().update(pickle.load(file)[rank])
"""


class Answer(NamedTuple):
    """A learner's code for an exercise. A submission is a list of these."""

    exercise: Exercise
    code: str


def _inputs_by_rank(exercise, case):
    """Draw a problem, and return the variables that each rank is given."""
    problem = draw(exercise, case, np.random.default_rng())
    inputs = [dict(problem.shared) for _ in range(case.n)]
    for name, each in problem.each.items():
        values = by_rank(name, each, case.n)
        for rank, variables in enumerate(inputs):
            variables[name] = values.get(rank)
    return inputs


def _run_with_mpiexec(submission, folder):
    environment = {**mpi.ONE_THREAD, **mpi.ONE_MACHINE, **os.environ, "PATH": mpi.search_path()}
    for exercise, code in submission:
        script = "\n".join([PREAMBLE, exercise.before, code, exercise.after])
        (folder / "answer.py").write_text(script)
        for case in exercise.cases:
            (folder / "inputs").write_bytes(cloudpickle.dumps(_inputs_by_rank(exercise, case)))
            command = [*mpi.find_mpiexec(), "-n", str(case.n), sys.executable, "answer.py"]
            subprocess.run(command, cwd=folder, env=environment, check=True, capture_output=True)


def _grade(submissions, folder):
    """Grade as a teacher would, and make sure that exactly the right answers got full points."""
    paths = [folder / f"learner{number:02}.ipynb" for number in range(len(submissions))]
    for path, submission in zip(paths, submissions, strict=True):
        sources = [f"%%exercise {exercise.id}\n{code}" for exercise, code in submission]
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    command = [sys.executable, "-m", "mpikit", "grade", *paths, "--csv", folder / "grades.csv"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    with open(folder / "grades.csv", newline="") as file:
        for row, submission in zip(csv.DictReader(file), submissions, strict=True):
            for exercise, code in submission:
                has_full_points = float(row[exercise.id]) == exercise.points
                assert has_full_points == (code in _right_answers(exercise)), row


def _right_answers(exercise):
    return [exercise.solution, *exercise.also_right]


def _make_submissions(exercises, count, share_wrong):
    """Choose each learner's answers from those that the exercises declare, always the same."""
    rng = random.Random(1)

    def choose(exercise):
        if rng.random() < share_wrong:
            codes = [wrong.code for wrong in exercise.wrong if "timeout" not in wrong.because]
        else:
            codes = _right_answers(exercise)
        return Answer(exercise, rng.choice(codes))

    return [[choose(exercise) for exercise in exercises] for _ in range(count)]


def _check_solution(exercise):
    assert check(exercise, exercise.solution).passed


def compare_checks(exercises, folder):
    """Time a passing check of each exercise, on a warm cluster."""
    for exercise in exercises:  # so that the cluster is warm, and large enough
        _check_solution(exercise)
    ours = [seconds(_check_solution, exercise) for exercise in exercises]
    cluster.stop()
    plain = [
        seconds(_run_with_mpiexec, [Answer(exercise, exercise.solution)], folder)
        for exercise in exercises
    ]
    yield Comparison("a passing check, median", median(ours), "`mpiexec`", median(plain))
    slowest = ours.index(max(ours))
    yield Comparison("a passing check, slowest", ours[slowest], "`mpiexec`", plain[slowest])


def compare_grading(exercises, count, folder):
    """Time the grading of `count` submissions, first all right and then partly wrong."""
    right = _make_submissions(exercises, count, share_wrong=0)
    mixed = _make_submissions(exercises, count, share_wrong=0.25)
    baseline = sum(seconds(_run_with_mpiexec, submission, folder) for submission in right)
    for which, submissions in (("all right", right), ("about a quarter wrong", mixed)):
        what = f"{count} submissions of {len(exercises)} answers, {which}"
        yield Comparison(what, seconds(_grade, submissions, folder), "`mpiexec`", baseline)


def main():
    """Print the figures as a Markdown table."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--submissions", type=int, default=30)
    parser.add_argument("--only", default="00,02", help="exercises or lessons")
    arguments = parser.parse_args()
    exercises = list(catalog.select(catalog.course(), arguments.only.split(",")).values())
    print(TABLE_HEAD)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print(*compare_checks(exercises, folder), sep="\n", flush=True)
        print(*compare_grading(exercises, arguments.submissions, folder), sep="\n")


if __name__ == "__main__":
    main()
