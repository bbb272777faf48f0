"""The process that checks answers, for one submission at a time, on ranks of that one's own.

    python -m mpikit.grading.examiner SOCKET_FD

supervisor.py starts it, and protocol.py lists their messages. It is told the seed and the teacher's
files over the socket, because the ranks inherit its arguments and its environment.

It is not confined, so it must never load anything that a rank names. An answer's outputs pass
through exercises/plain_data.py, and `_refuse_code_from_ranks` guards ipyparallel's own messages.
"""

import os
import re
import resource
import sys
import threading
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection

from mpikit import cluster, linux
from mpikit.diagnose.endings import memory_ran_short
from mpikit.errors import MpikitError
from mpikit.exercises import catalog, checker, feedback
from mpikit.exercises.judge import Failure
from mpikit.grading.leftovers import Leftovers
from mpikit.grading.protocol import (
    BatchSettings,
    CaseResult,
    CheckCase,
    ExplainFailure,
    Ready,
    Renew,
    Reply,
    Request,
)
from mpikit.runs import runner
from mpikit.trace.model import Trace
from mpikit.views import markup

_LONGEST_MESSAGE = 1000  # characters
_LONGEST_ACCESS_ERROR = 200
# The errors of an answer that uses a file or a right which grading does not give it.
_ACCESS_ERROR = re.compile(
    r"ModuleNotFoundError|FileNotFoundError|PermissionError|No such file|Permission denied"
    r"|ERR_NO_SUCH_FILE|ERR_ACCESS"
)


class _Examiner:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._failure: Failure | None = None  # of the latest case

    def serve(self) -> None:
        """Reply to each request, until the connection breaks."""
        while True:
            request = self._connection.recv()
            self._connection.send(self._reply_to(request))

    def _reply_to(self, request: Request) -> Reply:
        try:
            match request:
                case BatchSettings():
                    return self._set_up(request)
                case CheckCase():
                    return self._check_case(request)
                case ExplainFailure():
                    return self._explain_failure()
                case Renew():
                    return self._renew(request)
        except MpikitError as error:
            return MpikitError(str(error))  # a subclass might not unpickle
        except MemoryError:
            return MemoryError()
        except Exception as error:
            return MpikitError(f"The check raised {type(error).__name__}: {error}")

    def _set_up(self, batch: BatchSettings) -> Ready:
        self._exercises = catalog.course_with(batch.exercise_files)
        self._batch = batch
        # One huge allocation then fails at its line. The supervisor watches the sum.
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (batch.memory_bytes, batch.memory_bytes))
        if errors := runner.run("", 1).errors:
            raise MpikitError(f"An empty program fails. {errors[0].message}")
        self._leftovers = Leftovers(batch.memory_bytes)
        return Ready()

    def _renew(self, request: Renew) -> Ready:
        self._failure = None
        if not cluster.renew():
            raise MpikitError("The cluster could not be renewed.")
        if found := self._leftovers.find(request.has_own_shared_memory):
            raise MpikitError(f"The submission has left {found}.")
        self._exercises = catalog.course_with(self._batch.exercise_files)  # they may keep a state
        return Ready()

    def _check_case(self, request: CheckCase) -> CaseResult:
        exercise = self._exercises[request.exercise]
        answer = request.answer
        if answer is None:
            answer = exercise.solution
            if not answer:
                exercise = replace(exercise, after="")  # which would use the answer's names

        def report_ready() -> None:
            # The lease waits until the ranks have started, which is not the answer's time.
            with cluster.lease(exercise.cases[request.case].n, exact=exercise.raw):
                self._connection.send(Ready())

        self._failure = None
        result = checker.check_case(
            exercise,
            answer,
            request.case,
            self._batch.seed,
            request.folder,
            report_ready,
            history=False,
        )
        if not isinstance(result, Failure):
            return CaseResult()
        if any(map(memory_ran_short, result.attempt.run.errors)):
            raise MpikitError(
                "This machine's memory ran short before the answer reached its limit. Free some"
                " memory, or give a smaller --memory."
            )
        self._failure = result
        message = result.message[:_LONGEST_MESSAGE]
        return CaseResult(result.reason, message, _access_error(result.attempt.trace))

    def _explain_failure(self) -> str:
        from mpikit.views.report import run_html  # slow to import, and a right answer needs none

        failure = self._failure
        assert failure
        card = feedback.card("✗", failure.summary, markup.RED, feedback.details(failure))
        return card["text/html"] + run_html(failure.attempt.run)


def _access_error(trace: Trace) -> str:
    """Return the first line of a rank's error about a missing module, file or permission."""
    for lane in trace.lanes:
        if lane.ending and _ACCESS_ERROR.search(lane.ending.error):
            first_line = lane.ending.error.partition("\n")[0]
            return first_line[:_LONGEST_ACCESS_ERROR]
    return ""


def _refuse_code_from_ranks(event: str, arguments: tuple[object, ...]) -> None:
    """Stop any other thread from loading a class or function from a pickle: an audit hook.

    ipyparallel unpickles whatever a rank replies, in a thread of its own.
    """
    if event == "pickle.find_class" and threading.current_thread() is not threading.main_thread():
        raise MpikitError("A rank's reply is not plain data.")


def main(descriptor: int) -> None:
    """Serve the supervisor at the other end of this socket, until it goes."""
    sys.addaudithook(_refuse_code_from_ranks)
    linux.adopt_orphans()  # so that the supervisor finds every process that an answer leaves
    os.set_inheritable(descriptor, False)
    with suppress(EOFError, ConnectionError):
        _Examiner(Connection(descriptor)).serve()


if __name__ == "__main__":
    main(int(sys.argv[1]))
