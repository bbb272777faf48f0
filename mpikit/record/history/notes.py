"""Follow the variables that the learner's innermost frame can see, from call to call."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import thread_time
from types import FrameType
from typing import Any, NamedTuple

from mpikit.job import Job
from mpikit.record.calllog import CallLog
from mpikit.record.handles import Handles
from mpikit.record.history.budget import Budget
from mpikit.record.history.contents import Contents
from mpikit.record.history.previews import of_object
from mpikit.record.history.targets import Targets
from mpikit.record.internals.cpython import caller_frame, may_read_variables
from mpikit.record.memory.guard import MemoryGuard
from mpikit.record.methods import Method
from mpikit.record.spots import Entry
from mpikit.record.variables.summaries import summarise
from mpikit.record.variables.visible import MOST_GLOBALS, shown_variables, visible_variables
from mpikit.trace.events import NOBODY, Noted, Owned, Result
from mpikit.trace.families import COLLECTIVES

_Shown = tuple[str, Owned]
_Changes = dict[str, _Shown | None]

_NO_NUMBER = object()
_RECORDER = str(Path(__file__).parents[1]) + os.sep


class _Variable(NamedTuple):
    """What was last noted of a variable."""

    shown: _Shown
    contents: Contents
    number: Any  # its value if that is a number, which most are, and which cannot change


class History:
    """The `NoteTaker` of one run or %%px cell. It leaves the log when its budget is spent."""

    def __init__(self, job: Job, log: CallLog, memory: MemoryGuard, handles: Handles) -> None:
        self._job = job
        self._log = log
        self._memory = memory
        self._windows = handles.windows.values()
        self._budget = Budget(job.n)
        self._targets = Targets(log.sites)
        self._variables: dict[str, _Variable] = {}
        self._codes: set[int] = set()  # the ids of those on the way to which it has sought a clock
        self._changes: _Changes = {}  # that are not logged yet
        self._has_failed = False
        self._has_looked = False  # before the latest poll
        self._is_too_late = False  # to see requests and statuses as they were before a poll
        self._is_paused = False

    def before_poll(self) -> None:
        """Look now. That is left out within a polling loop, where most polls are only counted."""
        self._has_looked = True
        self._look()

    def after_success(self) -> None:
        """Take in that the poll which is about to be entered has found something."""
        self._is_too_late = True

    def count_repeat(self, entry: Entry) -> None:
        """Take in that the next call has the same entry as an earlier one."""
        # One step of a halo exchange may start several transfers with PROC_NULL, all alike.
        if entry.kind != "local" or any(post.peer != NOBODY for post in entry.posts):
            self._budget.count_repeat(entry)

    def at_entry(self, previews: tuple[str, ...]) -> Noted | None:
        """The note for the entry of a call that sends messages with these previews."""
        if not self._is_paused and not self._budget.allows_a_call():
            return self._end()
        is_made = self._log.in_call  # as only a poll is before its entry
        if not (is_made and self._has_looked):
            self._look()
        self._has_looked = self._is_too_late = False
        return self._note(previews)

    def at_return(self) -> Noted | None:
        """The note for the return of a call."""
        self._look()
        return self._note(())

    def after_return(self, method: Method, result: Any) -> None:
        """Log a collective's result, and the variable that the statement is sure to set to it."""
        if self._has_failed or self._is_paused:
            return
        frame = _calling_frame()
        sites = self._log.sites
        is_seen = sites.is_shown(frame) and may_read_variables(frame)
        is_collective = (
            method.family in COLLECTIVES and method.pickled and method.style == "blocking"
        )
        preview = ""
        with self._looking():
            name = self._targets.of(frame, method.name) if is_seen else ""
            if name and shown_variables({name: result}, self._job):
                self._update(name, result, self._variables.get(name))
            if is_collective and self.shows_messages():
                preview = of_object(result, 0)
        if self._changes or preview:
            self._log.write(Result(self._changes, preview))
            self._changes = {}

    def shows_messages(self) -> bool:
        """Whether the call is the learner's own, and no part of an exercise's hidden code."""
        if self._is_paused or not self._job.main_only:
            return not self._is_paused
        return _calling_frame().f_code.co_filename == self._job.filename

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Show no variables and no messages at the calls of a block that is being timed."""
        was_paused = self._is_paused
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = was_paused

    def _end(self) -> Noted:
        self._log.history = None
        return Noted(is_over=True)

    def _note(self, previews: tuple[str, ...]) -> Noted | None:
        if self._has_failed:
            return self._end()
        changes = self._changes
        self._changes = {}
        return Noted(changes, previews) if changes or previews else None

    def _look(self) -> None:
        """Compare the variables with what was noted, and add those that differ to the changes."""
        if self._is_paused and not self._variables:
            return
        with self._looking():
            self._compare(self._visible())

    @contextmanager
    def _looking(self) -> Iterator[None]:
        """Count what the block costs. If it fails, the history ends."""
        start = thread_time()
        try:
            yield
        except Exception:  # such as a list that another thread changes: the call must still be made
            self._has_failed = True
        characters = sum(len(shown[0]) for shown in self._changes.values() if shown)
        self._budget.spend(thread_time() - start, characters)

    def _visible(self) -> dict[str, Any]:
        frame = None if self._is_paused else self._log.sites.innermost(caller_frame(1))
        if frame is None or not may_read_variables(frame):
            return {}
        if len(frame.f_globals) > MOST_GLOBALS:
            self._has_failed = True
            return {}
        if id(frame.f_code) not in self._codes:
            self._look_for_clock(frame)
        return visible_variables(frame, self._job)

    def _look_for_clock(self, innermost: FrameType) -> None:
        sites = self._log.sites
        for frame, _ in sites.program_frames(innermost):
            if id(frame.f_code) not in self._codes:
                self._codes.add(id(frame.f_code))
                self._budget.look_for_clock(sites.text_of(frame.f_code))

    def _compare(self, values: dict[str, Any]) -> None:
        variables = self._variables
        for name in [name for name in variables if name not in values]:
            self._forget(name)
        for name, value in values.items():
            old = variables.get(name)
            if old is None or old.number is not value:
                self._update(name, value, old)

    def _update(self, name: str, value: Any, old: _Variable | None) -> None:
        contents = Contents(value, self._memory, self._windows)
        if old and old.contents.data != contents.data:
            old = None
        if self._is_too_late and contents.handles:  # what the poll has set must show at its return
            if old is None:
                self._forget(name)
            return
        if old and old.contents.handles != contents.handles:
            old = None
        text = old.shown[0] if old and not contents.is_partial else self._text(value, contents)
        shown = (text, contents.owned)
        is_number = type(value) is int or type(value) is float
        self._variables[name] = _Variable(shown, contents, value if is_number else _NO_NUMBER)
        if old is None or old.shown != shown:
            self._changes[name] = shown

    def _text(self, value: Any, contents: Contents) -> str:
        may_arrive = contents.owned == "receive" or (contents.is_partial and self._memory.holding)
        return summarise(value, self._windows, self._memory.is_arriving if may_arrive else None)

    def _forget(self, name: str) -> None:
        if self._variables.pop(name, None):
            self._changes[name] = None


def _calling_frame() -> FrameType:
    """The frame that made the current MPI call."""
    frame = caller_frame(1)
    while frame.f_back and frame.f_code.co_filename.startswith(_RECORDER):
        frame = frame.f_back
    return frame
