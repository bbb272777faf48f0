"""What a rank remembers of the calls that one line makes of one method, as in a loop."""

from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from types import CodeType, FrameType
from typing import Any, TypeVar

from msgspec import Struct

from mpikit.record.sites import Position, Sites
from mpikit.trace.events import CallKind, Persistent, Post
from mpikit.trace.logfile import EncodedEvent
from mpikit.trace.table import Row

# What a look-up in `Spot.known` raises for a new key. An array may stand for a rank or a tag, and
# a key with one in it has no hash.
NOT_KNOWN = (KeyError, TypeError)

_MOST_KNOWN = 1024  # at one spot

Description = TypeVar("Description")


@dataclass(slots=True)
class Allowance:
    """What touches/watcher.py has spent on following the lines after some calls."""

    spent: int = 0
    is_used_up: bool = False


@dataclass(eq=False, slots=True)
class Spot:
    """The calls of one method at one position.

    Attributes:
        row: That of the method.
        known: What its handler has worked out, by a key that lists all that this depends on.
        allowance: For the lines after its calls.
        allowance_in_polls: The same within a polling loop, which must not use up the other.
        looks_for_copies: How often copies.py is still to look at a call.
        countings: How often memory/guard.py is still to count the references to buffers.
    """

    row: Row
    position: Position
    known: dict[Hashable, Any] = field(default_factory=dict)
    allowance: Allowance = field(default_factory=Allowance)
    allowance_in_polls: Allowance = field(default_factory=Allowance)
    looks_for_copies: int = 16  # a line may get a view of a row first, and a column's copy later
    countings: int = 20

    def remember(self, key: Hashable, description: Description) -> Description:
        """Put a description into `known`, and return it. It must keep no buffer alive."""
        if len(self.known) == _MOST_KNOWN:
            self.known.clear()
        with suppress(TypeError):  # see NOT_KNOWN
            self.known[key] = description
        return description


class Entry(Struct, eq=False):
    """What the `Enter` of a call says in every round of a loop. See that for the fields.

    Attributes:
        name: Empty for the name in the call table.
        is_logged: Whether it has been, at least once.
        encoded: Its event, once it has been logged twice.
    """

    spot: Spot
    kind: CallKind
    posts: tuple[Post, ...] = ()
    persistent: tuple[Persistent, ...] = ()
    name: str = ""
    waits_since: int = -1
    is_logged: bool = False
    encoded: EncodedEvent | None = None


class Spots:
    """The spots of one log.

    Attributes:
        in_main_text: The latest one at each instruction there, by the key that sites.py uses too.
    """

    def __init__(self, sites: Sites) -> None:
        self.in_main_text: dict[int, Spot] = {}
        self._sites = sites
        self._by_position: dict[tuple[Row, Position], Spot] = {}
        self._codes: dict[int, CodeType] = {}  # kept, so that no other code gets their ids

    def of_call(self, row: Row, frame: FrameType) -> Spot:
        """The spot at which this frame calls a method."""
        spot = self.at(row, self._sites.of_caller(frame))
        code = frame.f_code
        if code.co_filename == self._sites.files.main:
            self.in_main_text[id(code) + frame.f_lasti] = spot
            self._codes[id(code)] = code
        return spot

    def at(self, row: Row, position: Position) -> Spot:
        """The spot of a method at a position."""
        spot = self._by_position.get((row, position))
        if spot is None:
            spot = self._by_position[row, position] = Spot(row, position)
        return spot
