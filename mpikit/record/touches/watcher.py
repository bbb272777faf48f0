"""Follow the learner's lines while some memory is watched, and report those that touch it.

It uses `sys.settrace`, and stands back if a debugger or a coverage tool does. Any trace function
makes Python several times slower, so the cost is bounded in three ways:

- A statement is previewed only the first times that it runs.
- A *stretch*, the code from one MPI call to the next, is followed only for so many lines. Then the
  rest is previewed at once, as far as it can be, and runs at full speed.
- The stretches that begin at one `Spot` have an allowance of lines, for the whole run. It
  lasts longer while they pass a branch that has not run yet, such as `if step == 99:`.
"""

import ast
import inspect
import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FrameType
from typing import Any, NamedTuple, Protocol

from mpikit.record.calllog import CallLog
from mpikit.record.internals.cpython import caller_frame
from mpikit.record.sites import Position
from mpikit.record.spots import Allowance
from mpikit.record.touches import preview
from mpikit.record.touches.addresses import Bytes
from mpikit.record.touches.outline import TOP_LEVEL, Statement, last_line, outline_of
from mpikit.record.touches.preview import Forecast

_MOST_PREVIEWS = 50  # of one statement
_LONGEST_STRETCH = 2_000  # lines and calls
_ALLOWANCE = 12_000  # lines and calls
_COST_OF_A_STRETCH = 480  # from 3.12 on, beginning one takes as long as following so many lines
_COST_WITH_A_NEW_BRANCH = 40
_RESUMABLE = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR


class LineAccess(NamedTuple):
    """A read or a write by one of the learner's lines, since the latest MPI call."""

    region: Bytes
    written: bool
    position: Position


class Watch(Protocol):
    """Somebody who wants to know when certain bytes are touched."""

    def concerns(self, region: Bytes, written: bool) -> bool:
        """Whether such an access is to be reported."""

    def touched(self, access: LineAccess) -> None:
        """Take the report of one. It comes before the next MPI call is entered."""


class _Expected(NamedTuple):
    """A touch that counts once its frame has left these lines, unless an MPI call comes first."""

    watch: Watch
    touch: LineAccess
    frame: int  # its id, since the frame would keep its variables alive
    lines: range


class _Source(NamedTuple):
    """One function.

    Attributes:
        statements: By their lines.
        shared_names: Those of its text.
        resizes: It may call an array's `resize`, which NumPy refuses under Python 3.11's tracing.
    """

    statements: dict[int, Statement]
    shared_names: set[str]
    resizes: bool


class LineWatcher:
    """The watches of one rank.

    Attributes:
        watches: Those that are on. Change them within an MPI call, with `watch` and `unwatch`.
        is_in_stretch: Whether one has begun, so that the next MPI call must `pause`.
    """

    def __init__(self, log: CallLog) -> None:
        self.watches: list[Watch] = []
        self.is_in_stretch = False
        self._log = log
        self._process = os.getpid()
        self._sources: dict[int, tuple[CodeType, _Source | None]] = {}  # by the code's id
        self._previews: Counter[Statement] = Counter()
        self._allowance = Allowance()  # of this stretch
        self._left = 0  # lines and calls, in this stretch
        self._has_new_branch = False
        self._expected: list[_Expected] = []
        self._tracer = self._on_call  # one object, to be compared with `sys.gettrace()`

    def watch(self, watch: Watch) -> None:
        """Report to this watch from the end of the current call on."""
        if watch not in self.watches:
            self.watches.append(watch)

    def unwatch(self, watch: Watch) -> None:
        """Report no more to it."""
        if watch in self.watches:
            self.watches.remove(watch)

    @contextmanager
    def during_a_program(self) -> Iterator[None]:
        """Run a program or a %%px cell in the block. An earlier cell may have left watches on."""
        self._sources.clear()
        self._previews.clear()
        if self.watches:
            self.resume(Allowance())
        try:
            yield
        finally:
            self._stop()
            self._expected.clear()

    def pause(self) -> None:
        """End the stretch, because the learner's code makes an MPI call."""
        self._stop()
        self.is_in_stretch = False
        if self._expected:
            lines = {id(frame): frame.f_lineno for frame in _outwards(caller_frame(1))}
            for each in self._expected:
                if lines.get(each.frame) not in each.lines:
                    each.watch.touched(each.touch)
            self._expected.clear()

    def resume(self, allowance: Allowance) -> None:
        """Begin a stretch, at the cost of an allowance that is not used up."""
        if sys.gettrace():
            return
        self.is_in_stretch = True
        self._has_new_branch = False
        self._allowance = allowance
        self._left = _LONGEST_STRETCH
        self._follow_caller(caller_frame(1))
        sys.settrace(self._tracer)

    def _stop(self) -> None:
        if sys.gettrace() is self._tracer:
            sys.settrace(None)
            cost = _COST_WITH_A_NEW_BRANCH if self._has_new_branch else _COST_OF_A_STRETCH
            self._allowance.spent += cost + _LONGEST_STRETCH - self._left
            self._allowance.is_used_up = self._allowance.spent >= _ALLOWANCE
        self._left = 0

    # The trace functions

    def _on_call(self, frame: FrameType, event: str, arg: Any) -> Any:
        self._left -= 1
        if self._left <= 0:
            self._look_ahead(frame)
        elif source := self._source_of(frame.f_code):
            is_resumed = frame.f_code.co_flags & _RESUMABLE
            return self._follower(source, frame.f_lineno if is_resumed else 0)
        return None

    def _follow_caller(self, frame: FrameType | None) -> None:
        """Trace the innermost frame of the learner's. When that returns, it passes this on."""
        while frame:
            if source := self._source_of(frame.f_code):
                frame.f_trace = self._follower(source, frame.f_lineno)
                return
            frame = frame.f_back

    def _follower(self, source: _Source, line: int) -> Any:
        """The trace function for a frame that is now at this line."""
        statements = source.statements
        previous = statements.get(line)

        def follow(frame: FrameType, event: str, arg: Any) -> Any:
            nonlocal previous
            if self._left <= 0:  # a debugger has taken over
                return None
            if self._expected:
                self._settle(frame, event)
            if event == "return":
                self._follow_caller(frame.f_back)
            elif event == "line":
                statement = statements.get(frame.f_lineno)
                if statement and statement is not previous:
                    if self._previews[statement] < _MOST_PREVIEWS:
                        self._preview(frame, source, statement, previous)
                    if not all(map(self._previews.get, statement.branches)):
                        self._has_new_branch = True
                    previous = statement
                self._left -= 1
                if not self._left or source.resizes:
                    self._look_ahead(frame)
            return None  # which keeps `f_trace` as it is

        return follow

    # What the lines touch

    def _preview(
        self, frame: FrameType, source: _Source, statement: Statement, previous: Statement | None
    ) -> None:
        node = statement.node
        is_back = previous and node.lineno <= previous.node.lineno <= last_line(node)
        if is_back and not isinstance(node, ast.While):  # for the next round, or a `with` ends
            return
        self._previews[statement] += 1
        if self._may_read_variables(frame):
            self._report(frame, preview.of_line(frame, statement, source.shared_names))

    def _look_ahead(self, innermost: FrameType) -> None:
        """Stop following the stretch, and preview what is left of it in each frame."""
        self._stop()
        for frame in _outwards(innermost):
            source = self._source_of(frame.f_code)
            statement = source.statements.get(frame.f_lineno) if source else None
            if source and statement and self._may_read_variables(frame):
                self._report(frame, preview.of_the_rest(frame, statement, source.shared_names))

    def _may_read_variables(self, frame: FrameType) -> bool:
        """Before 3.13, Python writes `f_locals` back, and so may undo another thread's change."""
        code = frame.f_code
        return not ((code.co_cellvars or code.co_freevars) and self._log.has_other_threads())

    def _report(self, frame: FrameType, forecasts: list[Forecast]) -> None:
        for (region, written, line, is_certain), lines in forecasts:
            for watch in self.watches:
                if not watch.concerns(region, written) or os.getpid() != self._process:
                    continue  # a forked child has memory of its own
                touch = LineAccess(region, written, self._log.sites.of_line(frame, line))
                if is_certain:
                    watch.touched(touch)
                else:
                    self._expected.append(_Expected(watch, touch, id(frame), lines))

    def _settle(self, frame: FrameType, event: str) -> None:
        """Report the expected touches that this frame has now passed. An exception voids them."""
        waiting = []
        for each in self._expected:
            if each.frame != id(frame) or (event == "line" and frame.f_lineno in each.lines):
                waiting.append(each)
            elif event != "exception":
                each.watch.touched(each.touch)
        self._expected = waiting

    def _source_of(self, code: CodeType) -> _Source | None:
        """None unless the code is the learner's, and has statements, which a lambda has not."""
        if known := self._sources.get(id(code)):
            return known[1]
        source = None
        has_statements = code.co_name == TOP_LEVEL or code.co_name.isidentifier()
        if has_statements and (text := self._log.sites.text_of(code)):
            outline = outline_of(text)
            statements = outline.statements.get(code.co_name, {})
            source = _Source(statements, outline.shared_names, "resize" in code.co_names)
        self._sources[id(code)] = (code, source)
        return source


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back
