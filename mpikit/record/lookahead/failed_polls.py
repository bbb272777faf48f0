"""What the polls in a loop return, as long as nothing new arrives."""

from collections.abc import Hashable
from typing import Any

from mpi4py import MPI

from mpikit.record import failing_polls
from mpikit.record.lookahead.values import Memory, NoProof
from mpikit.record.methods import METHODS, Arguments, Method
from mpikit.record.recorder import Recorder
from mpikit.trace.events import ANY
from mpikit.trace.families import COMPLETIONS, Family

_BY_FUNCTION = {id(method.original): method for method in METHODS.values()}


def method_of(function: Any) -> Method | None:
    """The method of mpi4py for which this function is the recorder's wrapper, if it is one."""
    return _BY_FUNCTION.get(id(vars(function).get("__wrapped__")))


class FailedPolls:
    """Answers each poll as the same poll in the log was answered. Any other call ends the proof.

    Attributes:
        awaited: The indices of the logged polls whose success the loop would notice.
    """

    def __init__(self, recorder: Recorder, memory: Memory) -> None:
        self.awaited: set[int] = set()
        self._recorder = recorder
        self._memory = memory
        self._tests: dict[tuple[str, Hashable], int] = {}
        self._probes: dict[Hashable, int] = {}
        self._found: set[Hashable] = set()  # a message is there, and stays there
        for poll, call in recorder.log.polls.calls():
            row = poll.spot.row
            if row.family not in (Family.PROBE, Family.MATCHED_PROBE):
                self._tests.setdefault((row.name, frozenset(poll.subject)), call)
                continue
            self._probes.setdefault(poll.subject, call)
            if poll.saw:
                self._found.add(poll.subject)

    def answer(self, method: Method, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """What the call returns. Its first argument is the object or class."""
        if method.style != "poll":
            raise NoProof
        target, *others = args
        arguments = method.parameters.bind(tuple(others), kwargs)
        self._memory.change(arguments.get("statuses"))
        if method.family in COMPLETIONS:
            return self._test(method, arguments.get("requests", (target,)))
        if method.family is Family.WINDOW_WAIT:
            exposure = self._recorder.handles.window(target).exposure
            return self._fail(method, exposure.operations if exposure else ())
        return self._probe(method, arguments.get("comm", target), arguments)

    def _test(self, method: Method, requests: Any) -> Any:
        if not self._memory.has_known_items(requests):
            raise NoProof
        if not all(isinstance(request, MPI.Request) for request in requests):
            raise NoProof
        live = self._recorder.requests.live
        pendings = [live[id(request)] for request in requests if request]
        if waits := tuple(number for pending in pendings for number in pending.operations):
            return self._fail(method, waits)
        if method.family is Family.COMPLETE_ONE:
            return method.real(MPI.Request())
        return method.real(MPI.Request, [MPI.Request() for _ in requests])

    def _fail(self, method: Method, waits: tuple[int, ...]) -> Any:
        self.awaited.add(self._tests[method.name, frozenset(waits)])
        return failing_polls.failure(method)

    def _probe(self, method: Method, comm: MPI.Comm, arguments: Arguments) -> Any:
        source = arguments["source"]
        tag = arguments["tag"]
        if not self._memory.is_known((source, tag)):
            raise NoProof
        context = self._recorder.handles.context(comm)
        peer = context.world_rank(source, "source")
        question = (context.number, peer, ANY if tag == MPI.ANY_TAG else tag)
        if question not in self._found:
            self.awaited.add(self._probes[question])
            return failing_polls.failure(method)
        if method.family is not Family.PROBE:
            raise NoProof
        return True
