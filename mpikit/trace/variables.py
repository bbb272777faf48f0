"""What a rank's variables held during a run. Every value is a short text, such as "78".

A **moment** says how far a rank has come: 2i is the entry of its call i, and 2i + 1 the return.
"""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec

from mpikit.trace.events import Frame, Owned, Variables

MOST_STOPS = 20  # that a rank keeps of one `breakpoint()`
ARRAY = re.compile(r"(?P<values>\[.*\]) (?P<kind>\S+, shape \([\d, ]*\))")  # the text of one

_LARGEST_FILE = 4_000_000  # bytes


@dataclass(frozen=True, slots=True)
class Snapshot:
    """All the variables that a rank's code could see at one line.

    Attributes:
        values: by name. A function's own variables come first, and hide the global ones.
        calls: how many calls the rank had entered.
        line: in the main text, as for a call.
        frames: the way to that line, as for a call.
        function: the function that the line is in; empty outside any function.
    """

    values: dict[str, str]
    calls: int
    line: int = 0
    frames: tuple[Frame, ...] = ()
    function: str = ""


class Value(NamedTuple):
    """A variable's text, and whether MPI owns some of its memory, to fill it or to send it."""

    text: str
    owned: Owned = ""


class Change(NamedTuple):
    """The variables that differ at a moment from the change before. None: it is out of sight."""

    moment: int
    values: dict[str, Value | None]


def write_latest(path: Path, event: Variables) -> None:
    """Write the variables of a rank that may be killed. They belong at the end of its log."""
    path.write_bytes(msgspec.msgpack.encode(event))


def read_latest(path: Path) -> Variables | None:
    """Read what `write_latest` wrote; None unless all of it is there."""
    try:
        with path.open("rb") as file:
            return msgspec.msgpack.decode(file.read(_LARGEST_FILE), type=Variables)
    except (OSError, msgspec.DecodeError, UnicodeDecodeError):
        return None
