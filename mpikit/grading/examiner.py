"""The process that checks one submission's answers, on ranks of its own.

    python -m mpikit.grading.examiner SOCKET_FD

It is told the seed and the teacher's files over the socket, because the ranks inherit its
arguments and its environment. supervisor.py is the other side.
"""

import os
import re
import resource
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from pathlib import Path

from mpikit import cluster, linux
from mpikit.diagnose.endings import NO_MEMORY
from mpikit.errors import MpikitError
from mpikit.exercises import catalog, checker, feedback
from mpikit.exercises.checker import Failure
from mpikit.runs import runner
from mpikit.views import markup

_LONGEST_MESSAGE = 1000  # characters
# The errors of an answer that reaches for something which grading does not give it.
_OUT_OF_REACH = re.compile(
    r"ModuleNotFoundError|FileNotFoundError|PermissionError|No such file|Permission denied"
    r"|ERR_NO_SUCH_FILE|ERR_ACCESS"
)


@dataclass(frozen=True)
class Terms:
    """What is the same for a whole batch. It is the first request."""

    files: tuple[str, ...]  # the teacher's own exercises
    seed: int
    seconds: float  # for each answer
    megabytes: int  # for all the processes of a submission


@dataclass(frozen=True)
class Check:
    """Try an answer on one case.

    There are two replies. The first comes when the inputs and the ranks are ready: from then on,
    time and memory are the answer's. The second is the verdict.
    """

    exercise: str
    answer: str | None  # None for the solution, or else for `before` alone
    case: int
    folder: str


@dataclass(frozen=True)
class Explain:
    """Give the latest failure in full, as HTML."""


@dataclass(frozen=True)
class Done:
    """The request was carried out."""

    reason: str = ""  # why the answer failed, if it did
    text: str = ""  # more about that
    out_of_reach: str = ""  # the error, if a limit of grading may have caused it


@dataclass(frozen=True)
class Trouble:
    """The request could not be carried out."""

    text: str
    out_of_memory: bool = False


Request = Terms | Check | Explain


class _Session:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._failure: Failure | None = None

    def serve(self) -> None:
        while True:
            self._connection.send(self._reply_to(self._connection.recv()))

    def _reply_to(self, request: Request) -> Done | Trouble:
        try:
            if isinstance(request, Terms):
                self._begin(request)
                return Done()
            return self._check(request) if isinstance(request, Check) else self._explain()
        except MpikitError as error:
            return Trouble(str(error))
        except Exception as error:
            text = f"The check raised {type(error).__name__}: {error}"
            return Trouble(text, out_of_memory=isinstance(error, MemoryError))

    def _begin(self, terms: Terms) -> None:
        self._exercises = catalog.combined(map(Path, terms.files))
        self._seed = terms.seed
        # One huge allocation then fails at its line. The supervisor watches the sum.
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (terms.megabytes << 20,) * 2)
        if errors := runner.run("", 1).errors:
            raise MpikitError(f"An empty program fails. {errors[0].message}")

    def _check(self, request: Check) -> Done:
        exercise, answer = self._exercises[request.exercise], request.answer
        if answer is None:
            answer = exercise.solution
            exercise = exercise if answer else replace(exercise, after="")

        def before_run() -> None:
            with cluster.lease(exercise.cases[request.case].n, exact=exercise.raw):
                self._connection.send(Done())

        self._failure = None
        result = checker.result_of_case(
            exercise, answer, request.case, self._seed, Path(request.folder), before_run
        )
        if not isinstance(result, Failure):
            return Done()
        if any(finding.title.endswith(NO_MEMORY) for finding in result.attempt.run.errors):
            raise MpikitError(
                "This machine's memory ran short before the answer reached its limit. Free some"
                " memory, or give a smaller --memory."
            )
        self._failure = result
        errors = (lane.ending.error for lane in result.attempt.trace.lanes if lane.ending)
        out_of_reach = next(filter(_OUT_OF_REACH.search, errors), "").partition("\n")[0]
        return Done(result.reason, result.message[:_LONGEST_MESSAGE], out_of_reach[:200])

    def _explain(self) -> Done:
        from mpikit.views.report import run_html

        failure = self._failure
        assert failure
        words = f"With {failure.attempt.case}: {failure.words}"
        card = feedback.card("✗", words, markup.RED, feedback.details(failure))
        return Done(text=card["text/html"] + run_html(failure.attempt.run))


def _refuse_code_from_ranks(event: str, arguments: tuple[object, ...]) -> None:
    """ipyparallel unpickles what a rank replies, in a thread. This process is not confined."""
    if event == "pickle.find_class" and threading.current_thread() is not threading.main_thread():
        raise MpikitError("A rank's reply is not plain data.")


def main(descriptor: str) -> None:
    sys.addaudithook(_refuse_code_from_ranks)
    linux.adopt_orphans()  # so that the supervisor finds every process that an answer leaves
    os.set_inheritable(int(descriptor), False)
    with suppress(EOFError, ConnectionError):  # the grader has gone
        _Session(Connection(int(descriptor))).serve()


if __name__ == "__main__":
    from mpikit.grading import examiner  # under its own name, which is how requests refer to it

    examiner.main(sys.argv[1])
