"""Let a poll fail although it could succeed, as the standard allows.

The standard promises only that a poll which is repeated succeeds in the end. So under `strict`,
the first few polls for each request or message fail. A rerun of `explore` lets those of one line
fail for longer. A poll whose answer is certain is always made:
one for a null request, for PROC_NULL, or for what an earlier call has found.
"""

import re
from collections import Counter
from collections.abc import Hashable, Sequence
from time import monotonic
from typing import Any

from mpi4py import MPI

from mpikit.job import Job
from mpikit.record.calllog import Invocation
from mpikit.record.methods import Method
from mpikit.record.state import Pending
from mpikit.trace.events import ANY, NOBODY, Done, Post
from mpikit.trace.families import Family

_FAILURES = 3  # in a row, for one request or message
_FAILURES_OF_A_LINE = 24  # in all, since a loop may sleep after each
# For `explore`. The time is short, so that a program with a sensible deadline does not reach it.
_FAILURES_IN_A_RERUN = 6
_SECONDS_IN_A_RERUN = 0.1
_SECONDS_IN_A_CHECK = 1.0  # an exercise's answer may not rely on any deadline
_USES_A_CLOCK = re.compile(r"sleep|time\(|monotonic|perf_counter")

_Envelope = tuple[int, int, int]  # a communicator's number, a source and a tag


class FailingPolls:
    """Decides which of a rank's polls fail without being made."""

    def __init__(self, job: Job) -> None:
        self._chosen = job.failing_poll
        is_harsh = job.main_only and _USES_A_CLOCK.search(job.source)
        self._seconds = _SECONDS_IN_A_CHECK if is_harsh else _SECONDS_IN_A_RERUN
        self._deadline: float | None = None  # until which the chosen poll fails
        self._by_question: Counter[Hashable] = Counter()
        self._by_position: Counter[Hashable] = Counter()
        self._seen: set[_Envelope] = set()  # of messages that a probe has found and left in place

    def begin_part(self) -> None:
        """Go on with the next %%px cell, whose lines have the same numbers."""
        self._by_position.clear()

    def test_fails(self, call: Invocation, given: Sequence[Pending | None], strict: bool) -> bool:
        """Whether a test of these requests is to fail. None stands for an unknown request."""
        if not (strict or self._is_chosen(call)) or not all(given):
            return False
        pendings = [pending for pending in given if pending and pending.is_active]
        unsure = [pending for pending in pendings if not _is_surely_complete(pending)]
        if call.method.family is not Family.COMPLETE_ALL and len(unsure) < len(pendings):
            return False
        return bool(unsure) and self._fails(call, [pending.first for pending in unsure])

    def probe_fails(self, call: Invocation, probe: Post, strict: bool) -> bool:
        """Whether this nonblocking probe is to fail."""
        if not (strict or self._is_chosen(call)):
            return False
        if probe.peer == NOBODY or any(_fits(probe, envelope) for envelope in self._seen):
            return False
        return self._fails(call, [_question(probe)])

    def note_found(self, probe: Post, found: Done) -> None:
        """Note a probe that succeeded. Its message stays visible, and the next one does not."""
        self._by_question.pop(_question(probe), None)
        envelope = (probe.comm, found.source, found.tag)
        if probe.mode == "matched":
            self._seen.discard(envelope)
        else:
            self._seen.add(envelope)

    def note_receive(self, receive: Post) -> None:
        """Note a receive, which may take a message that a probe has found."""
        if self._seen:
            self._seen = {envelope for envelope in self._seen if not _fits(receive, envelope)}

    def _is_chosen(self, call: Invocation) -> bool:
        """Whether `explore` has this poll fail."""
        line, _ = call.spot.position
        return self._chosen == (line, call.method.logged_name)

    def _fails(self, call: Invocation, questions: Sequence[Hashable]) -> bool:
        """Count a failure for each of these, unless one of them has had enough."""
        is_chosen = self._is_chosen(call)
        most = _FAILURES_IN_A_RERUN if is_chosen else _FAILURES
        has_had_enough = self._by_position[call.spot.position] >= _FAILURES_OF_A_LINE or any(
            self._by_question[question] >= most for question in questions
        )
        if is_chosen:
            self._deadline = self._deadline or monotonic() + self._seconds
            waits_anyway = bool(call.log.polls.series and call.log.polls.endless)
            has_had_enough = waits_anyway or (has_had_enough and monotonic() > self._deadline)
        if has_had_enough:
            return False
        self._by_position[call.spot.position] += 1
        self._by_question.update(questions)
        return True


def failure(method: Method) -> Any:
    """What mpi4py returns from this poll when it fails."""
    has_object = method.name.startswith("test")
    match method.family:
        case Family.MATCHED_PROBE:
            return None
        case Family.COMPLETE_ANY:
            return (MPI.UNDEFINED, False, None) if has_object else (MPI.UNDEFINED, False)
        case Family.COMPLETE_SOME:
            return ([], []) if has_object else []
        case _:
            return (False, None) if has_object else False


def _is_surely_complete(pending: Pending) -> bool:
    """Whether it needs no other rank, so that a program may expect its first test to succeed."""
    is_local = (
        post.mode in ("buffered", "matched") or (post.peer == NOBODY and not post.part)
        for post in pending.posts
    )
    return pending.cancelling or all(is_local)


def _question(probe: Post) -> _Envelope:
    return (probe.comm, probe.peer, probe.tag)


def _fits(post: Post, envelope: _Envelope) -> bool:
    comm, source, tag = envelope
    return post.comm == comm and post.peer in (ANY, source) and post.tag in (ANY, tag)
