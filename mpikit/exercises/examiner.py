"""The process that checks one submission's answers, on ranks of its own.

    python -m mpikit.exercises.examiner SOCKET_FD

It is told the seed and the teacher's files over the socket, because the ranks inherit its
arguments and its environment.
"""

import os
import resource
import sys
import tempfile
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from mpikit.errors import MpikitError
from mpikit.exercises import catalog, feedback
from mpikit.exercises.checker import Failure, results
from mpikit.exercises.model import Attempt, Exercise
from mpikit.runs import runner
from mpikit.views import markup


class Terms(msgspec.Struct, frozen=True):
    """What is the same for a whole batch."""

    files: tuple[str, ...]  # the teacher's own exercises
    seed: int
    seconds: float  # for each answer
    megabytes: int  # for all the processes of a submission


class Mark(msgspec.Struct, frozen=True):
    share: float  # of the exercise's points
    reason: str = ""  # why it is not 1, in a line
    html: str = ""  # the same in full


def mark(exercise: Exercise, answer: str, seed: int) -> Mark:
    failures, passes = [], []
    for result in results(exercise, answer, seed):
        if isinstance(result, Attempt):
            passes.append(result)
            continue
        failures.append(result)
        if exercise.mend or result.reason == "timeout":
            break  # more cases would earn nothing, or each take as long
    if not failures:
        return Mark(1)
    first = failures[0]
    reason = f"{first.reason} with {first.attempt.case}"
    return Mark(share(exercise, [attempt.n for attempt in passes]), reason, _explain(first))


def share(exercise: Exercise, passed: list[int]) -> float:
    """Partial credit, from the rank counts of the cases passed. What needs no work earns none."""
    if exercise.mend:
        return 0
    return sum(n > 1 or exercise.cases[-1].n == 1 for n in passed) / len(exercise.cases)


def _explain(failure: Failure) -> str:
    from mpikit.views.report import run_html

    words = f"With {failure.attempt.case}: {failure.words}"
    card = feedback.card("✗", words, markup.RED, feedback.details(failure))
    return card["text/html"] + run_html(failure.attempt.run)


def serve(connection: Connection) -> None:
    """Send "" once the ranks work, or why they do not; then a Mark for each answer."""
    terms, scratch = msgspec.json.decode(connection.recv_bytes(), type=tuple[Terms, str])
    try:
        exercises = catalog.combined(map(Path, terms.files))
        os.chdir(scratch)
        # One huge allocation then fails at its line. The grader watches the sum.
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (terms.megabytes << 20,) * 2)
        runner.run("", 1)
    except MpikitError as error:
        connection.send_bytes(msgspec.json.encode(str(error)))
        return
    connection.send_bytes(msgspec.json.encode(""))
    while True:
        name, answer = msgspec.json.decode(connection.recv_bytes(), type=tuple[str, str])
        os.chdir(tempfile.mkdtemp(prefix="answer-", dir=scratch))
        try:
            result = mark(exercises[name], answer, terms.seed)
        except Exception as error:
            result = Mark(0, f"the check could not finish ({type(error).__name__}: {error})")
        connection.send_bytes(msgspec.json.encode(result))


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):  # the grader has gone
        serve(Connection(int(sys.argv[1])))
