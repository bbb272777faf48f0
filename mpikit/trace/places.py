"""Name and quote a place in a program, which may have several files.

A place is a line of the main text, and `frames`: the way from there into the learner's other files
and cells. The texts come from the logs, so that a run is shown as it was, and without its files.
"""

import ast
import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from mpikit.source_files import parse
from mpikit.trace.events import Frame, Step

LONGEST_TEXT = 1_000_000  # characters of a file that is logged, or searched for calls

_MOST_STEPS = 12  # on one way
_LONGEST_QUOTE = 400  # characters of a call that spans lines
_STRING_OR_COMMENT = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|#.*""")


def place_name(line: int, frames: Sequence[Frame] = (), main: str = "") -> str:
    """The innermost line in words: "line 4" or "solver/halo.py, line 12". Empty if there is none.

    `main` is the name of the main text, if that is to be given too.
    """
    if frames:
        return frame_name(frames[-1], main)
    return frame_name(Frame("", line, ""), main) if line else ""


def frame_name(frame: Frame, main: str = "") -> str:
    """A frame's file and line in words. See `place_name`."""
    file = frame.file or main
    return f"{file}, line {frame.line}" if file else f"line {frame.line}"


def callers(frames: Sequence[Frame], main: str = "") -> list[tuple[str, str]]:
    """The way to a place from there outwards, as pairs such as ("called from line 4", its code)."""
    return [(f"called from {frame_name(frame, main)}", frame.code) for frame in frames[-2::-1]]


def shortened(way: Sequence[Step]) -> tuple[Step, ...]:
    """The way with each line only once, as in a recursion, and without its middle if it is long."""
    steps = list(dict.fromkeys(reversed(way)))[::-1]
    if len(steps) > _MOST_STEPS:
        del steps[_MOST_STEPS // 2 : -_MOST_STEPS // 2]
    return tuple(steps)


def frames_of(way: Sequence[Step], source: str, files: Mapping[str, str]) -> tuple[Frame, ...]:
    """The steps of a way, each with its code from the main text or from one of these files."""
    frames = []
    for step in shortened(way):
        text = files.get(step.file, "") if step.file else source
        frames.append(Frame(step.file, step.line, quote(text, step.line), step.function))
    return tuple(frames)


def quote(text: str, line: int) -> str:
    """A line of a text, stripped. If a call there spans lines, they are all joined into one."""
    lines, spans = _outline(text)
    if not 0 < line <= len(lines):
        return ""
    if line not in spans:
        return lines[line - 1].strip()
    first, last = spans[line]
    joined = ""
    for part in filter(None, map(_without_comment, lines[first - 1 : last])):
        is_tight = not joined or joined.endswith(("(", "[", "{")) or part[0] in ")]}."
        joined += part if is_tight else f" {part}"
        if len(joined) > _LONGEST_QUOTE:
            return f"{joined[:_LONGEST_QUOTE]} ..."
    return joined


def quoted_lines(text: str, line: int) -> range:
    """The lines that `quote` joins for this one."""
    first, last = _outline(text).spans.get(line, (line, line))
    return range(first, last + 1)


def spans_lines(text: str, line: int) -> bool:
    """Whether a call at this line of a text takes more than one line."""
    return line in _outline(text).spans


def _without_comment(line: str) -> str:
    start = line.strip()[: _LONGEST_QUOTE + 1]
    return _STRING_OR_COMMENT.sub(r"\1", start).removesuffix("\\").rstrip()


class _Outline(NamedTuple):
    """A text's lines, and the first and last line of the calls that span more than one.

    A call is listed under the line that Python gives for it, which is that of its method's name.
    """

    lines: list[str]
    spans: dict[int, tuple[int, int]]


@lru_cache(maxsize=256)  # a trace is built many times while its run goes on
def _outline(text: str) -> _Outline:
    tree = parse(text) if len(text) <= LONGEST_TEXT else None
    spans: dict[int, tuple[int, int]] = {}
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Call) and node.end_lineno and node.end_lineno > node.lineno:
            is_method = isinstance(node.func, ast.Attribute)
            line = (node.func.end_lineno or 0) if is_method else node.lineno
            first, last = spans.get(line, (line, line))
            spans[line] = (min(first, node.lineno), max(last, node.end_lineno))
    return _Outline(text.split("\n"), spans)
