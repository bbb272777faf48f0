"""Find where a rank is in the learner's code, and log the way there once for each site.

A position is a line of the main text and the number of a site. That number is 0 if the innermost
of the learner's lines is in the main text itself.
"""

import linecache
from collections.abc import Callable, Container, Iterable
from functools import cached_property
from itertools import count, takewhile
from traceback import walk_stack
from types import CodeType, FrameType
from typing import Any

from mpikit import origins
from mpikit.origins import ProgramFiles
from mpikit.record.edits import Edits
from mpikit.record.failures import printable
from mpikit.record.internals.cpython import caller_frame
from mpikit.trace.events import Event, Frame, Site, Step
from mpikit.trace.places import LONGEST_TEXT, frame_name, shortened

Position = tuple[int, int]
# A tree of stacks, from the innermost frame outwards, with their positions as its leaves. A frame's
# key is the `id` of its code plus the offset of its instruction, which lies within that object.
_Stacks = dict[int, Any]

_TOP_LEVEL = "<module>"  # the name of code outside any function
_BEFORE_THE_EDIT = " (as it was before your edit)"  # its text is gone, so none is quoted
_MOST_STACKS = 20_000  # that are remembered; a recursion can have any number
_MOST_SITES = 20_000  # after these, a way has only its innermost line and that of the main text


class Sites:
    """The sites of one log. Any thread may use it: at worst, a site is then logged twice."""

    def __init__(self, files: ProgramFiles, write: Callable[[Event], None]) -> None:
        """Make it in the thread that will run the program."""
        self.files = files
        self._write = write
        self._main = files.main
        self._names = _Names(files)
        self._numbers: dict[tuple[Step, ...], int] = {}
        self._new_numbers = count(1)
        self._logged_files: set[str] = set()
        self._edits = Edits()
        self._stacks: _Stacks = {}
        self._stack_count = 0
        self._codes: dict[int, CodeType] = {}  # of those, kept so that no other code gets their ids
        # The functions that run the program. Beyond them there is only the engine.
        running = (frame.f_code for frame, _ in walk_stack(caller_frame()))
        self._runners = {id(code) for code in running if origins.is_own(code.co_filename)}
        # The code at which a stack may end: that of those, and the main text's top level.
        self._outermost: dict[int, CodeType | None] = dict.fromkeys(self._runners)

    def close(self) -> None:
        """Log no more sites."""
        self._write = lambda event: None

    def of_caller(self, frame: FrameType | None) -> Position:
        """The position of the calling thread, from this frame outwards. Every call uses this."""
        node: Any = self._stacks
        outer = frame
        while outer is not None:
            node = node.get(id(outer.f_code) + outer.f_lasti)
            if type(node) is not dict:
                return node or self._remember(frame)
            outer = outer.f_back
        return self._remember(frame)

    def _remember(self, frame: FrameType | None) -> Position:
        """Work out the position of a stack that is new, and keep it."""
        innermost = self.innermost(frame)
        if innermost and innermost.f_code.co_filename == self._main:
            position = (innermost.f_lineno or 0, 0)
            self._keep(frame, {id(innermost.f_code)}, position)
            return position
        frames = self.program_frames(innermost)
        position = self.of_frames(reversed(frames))
        in_main_text = [each.f_code for each, _ in frames if each.f_code.co_filename == self._main]
        if in_main_text and in_main_text[-1].co_name == _TOP_LEVEL:
            self._outermost[id(in_main_text[-1])] = in_main_text[-1]
        self._keep(frame, self._outermost, position)
        return position

    def _keep(self, frame: FrameType | None, ends: Container[int], position: Position) -> None:
        """Put a stack into the tree, as far as a frame whose code has one of these ids."""
        self._stack_count += 1
        if not self._stack_count % _MOST_STACKS:
            self._stacks = {}
            self._codes = {}
        node = self._stacks
        while frame is not None and type(node) is dict:
            code = frame.f_code
            self._codes[id(code)] = code
            if id(code) in ends:
                node[id(code) + frame.f_lasti] = position
                return
            node = node.setdefault(id(code) + frame.f_lasti, {})
            frame = frame.f_back

    def is_shown(self, frame: FrameType) -> bool:
        """Whether the frame is in one of the learner's texts."""
        filename = frame.f_code.co_filename
        return filename == self._main or bool(self._names[filename])

    def innermost(self, frame: FrameType | None) -> FrameType | None:
        """The first frame of the learner's, from this one outwards."""
        while frame is not None and not self.is_shown(frame):
            frame = frame.f_back
        return frame

    def of_thread(self, frame: FrameType | None) -> Position:
        """The position of another thread, which is in this frame and may go on meanwhile."""
        frames = reversed(self.program_frames(frame))
        return self.of_frames((each, line or _line_before(each)) for each, line in frames)

    def of_line(self, frame: FrameType, line: int) -> Position:
        """The position at which this frame of the learner's would be at that line."""
        if frame.f_code.co_filename == self._main:
            return line, 0
        callers = self.program_frames(frame.f_back)
        return self.of_frames([*reversed(callers), (frame, line)])

    def text_of(self, code: CodeType) -> str:
        """The text that the code came from; empty unless it is the learner's, and is at hand."""
        filename = code.co_filename
        is_shown = filename == self._main or self._names[filename]
        if not is_shown or self._edits.is_outdated(code):
            return ""
        return "".join(linecache.getlines(filename))

    def of_frames(self, frames: Iterable[tuple[FrameType, int]]) -> Position:
        """The position that these frames and their lines lead to, from the outermost."""
        line = 0
        way = []
        filenames = {}  # by the name to show
        for frame, frame_line in frames:
            filename = frame.f_code.co_filename
            function = "" if frame.f_code.co_name == _TOP_LEVEL else frame.f_code.co_name
            if filename == self._main:
                line = frame_line or 0
                way.append(Step("", line, function))
            elif name := self._names[filename]:
                if self._edits.is_outdated(frame.f_code):
                    name += _BEFORE_THE_EDIT
                else:
                    filenames[name] = filename
                way.append(Step(name, frame_line or 0, function))
        if not way or not way[-1].file:
            return line, 0
        if len(self._numbers) >= _MOST_SITES:
            way = [Step("", line), way[-1]] if line else way[-1:]
        return line, self._number(line, shortened(way), filenames)

    def name_of(self, frame: FrameType | None) -> str:
        """The innermost of the learner's lines, with its file or cell: "cell [7], line 2"."""
        for each, line in self.program_frames(frame):
            if name := self._names[each.f_code.co_filename]:
                return frame_name(Frame(name, line, ""))
        return ""

    def program_frames(self, frame: FrameType | None) -> list[tuple[FrameType, int]]:
        """This frame and its callers within the program, each with its line."""
        frames = walk_stack(frame) if frame else ()
        return list(takewhile(lambda each: id(each[0].f_code) not in self._runners, frames))

    def _number(self, line: int, way: tuple[Step, ...], filenames: dict[str, str]) -> int:
        """The number of the site with this way, which is logged if it is new."""
        if way not in self._numbers:
            number = next(self._new_numbers)
            new_files = filenames.keys() - self._logged_files
            texts = {name: _text(filenames[name]) for name in sorted(new_files)}
            self._write(Site(line, number, way, texts, self._names.main))
            self._logged_files |= new_files
            self._numbers[way] = number
        return self._numbers[way]


class _Names(dict[str, str]):
    """By file name, the name to show. It is empty for code that is not shown, or has no text."""

    def __init__(self, files: ProgramFiles) -> None:
        self._files = files

    @cached_property
    def main(self) -> str:
        """The name of the main text."""
        return printable(self._files.main_name())

    def __missing__(self, filename: str) -> str:
        name = self._files.name(filename)
        if name:
            linecache.checkcache(filename)  # an earlier run may have read it before an edit
        self[filename] = printable(name) if name and linecache.getlines(filename) else ""
        return self[filename]


def _line_before(frame: FrameType) -> int:
    """The line for an instruction that has none, such as the jump back at the end of a loop."""
    lines = [line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti]
    return lines[-1] if lines else 0


def _text(filename: str) -> str:
    return printable("".join(linecache.getlines(filename))[:LONGEST_TEXT])
