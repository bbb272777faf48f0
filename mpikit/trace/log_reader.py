"""Read a rank's log file, which logfile.py describes, while it is written or afterwards."""

import mmap
import os
import struct
import sys
from bisect import bisect
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from math import inf
from pathlib import Path
from time import monotonic

import msgspec

from mpikit.trace.events import Begin, Enter, Event, Leave
from mpikit.trace.logfile import END_OF_FILE, HEADER, LENGTH, both_files, size_of
from mpikit.trace.packed import PackedLog
from mpikit.trace.stencils import START, Stencils

_MOST_AT_ONCE = 10_000  # events, which take much more room in lists than in a log

# These sizes are in bytes.
_SMALL_LOG = 1 << 14
_FEW_CALLS = 1 << 9
_LONGEST_BLANK = 64  # this many zeros in a row are taken for the end of the log

_decode = msgspec.msgpack.Decoder(Event).decode


class LogReader:
    """Follows a log that may still be growing, or may not exist yet.

    Attributes:
        events: Those that have been read.
        count: How many events it has read in all.
        decoded: The bytes that those took.
        opened: When this reader was made, on the monotonic clock.
        first_read: When it first found an event.
        began: The time of the log's `Begin`, once that has been read.
    """

    def __init__(self, path: Path, takes_turns: bool = False) -> None:
        """If the log `takes_turns` between two files, the reader empties each that it has read."""
        self._takes_turns = takes_turns
        self.events = PackedLog()
        self.count = 0
        self.decoded = 0
        self.opened = monotonic()
        self.first_read = inf
        self.began: float | None = None
        self._paths = both_files(path)
        self._place = 0  # in the first of those
        self._known_size = 0  # of that file
        self._last_payload = b""
        self._stencils = Stencils()

    @property
    def written(self) -> int:
        """The bytes that the rank is known to have written."""
        return self.decoded + max(0, self._known_size - self._place)

    def go_on_with(self, events: PackedLog) -> None:
        """Add later events to these, and forget those that have been read."""
        self.events = events
        self._stencils = Stencils()
        self._last_payload = b""  # only the event that was read last may be taken back

    def is_full(self) -> bool:
        """Whether the rank has gone on in the other file, and will soon need this one again."""
        return self.written > _SMALL_LOG and size_of(self._paths[1]) > 0

    def racing(self) -> bool:
        """Whether it is long, and has grown by some calls since it was last read or asked."""
        before = max(self._place, self._known_size)
        if self.written > _SMALL_LOG:
            with self._paths[0].open("rb", buffering=0) as file:
                # What is written ends where the zeros begin.
                places = range(before, file.seek(0, os.SEEK_END), _LONGEST_BLANK)
                filled = bisect(places, False, key=partial(_is_blank, file.fileno()))
            self._known_size = before + filled * _LONGEST_BLANK
        return self._known_size > before + _FEW_CALLS

    def read(self, most: int = sys.maxsize) -> list[Event]:
        """Take in up to this many new events, and return those of them that are no calls.

        Raises msgspec.DecodeError for a damaged log.
        """
        others: list[Event] = []
        stop = self.count + most
        while self._read_file(stop - self.count, others):
            os.truncate(self._paths[0], 0)
            self._paths.reverse()
            self._place = self._known_size = 0
            self._last_payload = b""
        if self.count:
            self.first_read = min(self.first_read, monotonic())
        self.began = next((each.time for each in others if type(each) is Begin), self.began)
        return others

    def _read_file(self, most: int, others: list[Event]) -> bool:
        """Read on in the current file, and return whether its end mark has been reached."""
        try:
            file = self._paths[0].open("rb", buffering=0)
        except FileNotFoundError:
            return False
        with file:
            if not file.seek(0, os.SEEK_END):  # on NFS, only an open file's size is up to date
                return False
            with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
                self._take_back_if_changed(data)
                self._parse(data, most, others)
                is_at_mark = data[self._place : self._place + HEADER] == LENGTH.pack(END_OF_FILE)
        return is_at_mark and self._takes_turns

    def _take_back_if_changed(self, data: mmap.mmap) -> None:
        """Forget the last event if its end had not arrived, and zeros were read in its place."""
        size = len(self._last_payload)
        if data[self._place - size : self._place] != self._last_payload:
            self.events.pop()
            self.count -= 1
            self.decoded -= HEADER + size
            self._place -= HEADER + size
            self._last_payload = b""

    def _parse(self, data: mmap.mmap, most: int, others: list[Event]) -> None:
        """Take in up to this many events."""
        stop = self.count + most
        size = 0  # of the last
        while self.count < stop:
            size = self._parse_repeats(data, min(stop - self.count, _MOST_AT_ONCE)) or size
            new_size = self._parse_new(data, others) if self.count < stop else 0
            if not new_size:
                break
            size = new_size
            self._advance(1, size)
        if size:
            self._last_payload = data[self._place - size + HEADER : self._place]

    def _advance(self, events: int, nbytes: int) -> None:
        self.count += events
        self.decoded += nbytes
        self._place += nbytes

    def _parse_repeats(self, data: mmap.mmap, most: int) -> int:
        """Take in events for as long as stencils fit them, and return the size of the last, or 0.

        This loop is most of the kernel's work for a long run.
        """
        codes: list[int] = []
        times: list[float] = []
        numbers: list[int] = []
        stencils_for = self._stencils.get
        place = self._place
        calls = size = 0
        with suppress(struct.error):  # the file ends within an event
            for _ in range(most):
                for cut, its_size, is_entry, known, _ in stencils_for(
                    data[place : place + START], ()
                ):
                    parts = cut(data, place)
                    code = known.get(parts[1::2])
                    if code is not None:
                        codes.append(code)
                        times.append(parts[0])
                        numbers += parts[2::2]
                        calls += is_entry
                        size = its_size
                        place += size
                        break
                else:
                    break
        if codes:
            self.events.add_repeats(codes, times, numbers, calls)
            self._advance(len(codes), place - self._place)
        return size

    def _parse_new(self, data: mmap.mmap, others: list[Event]) -> int:
        """Decode the next event, and return its size; 0 if it is not there yet."""
        place = self._place
        start = place + HEADER
        length: int = LENGTH.unpack_from(data, place)[0] if start <= len(data) else 0
        if not length or start + length > len(data):
            return 0
        payload = data[start : start + length]
        try:
            event = _decode(payload)
        except (msgspec.DecodeError, UnicodeDecodeError):
            if payload[-1]:
                raise
            return 0  # its end has not arrived
        log = self.events
        numbers = len(log.numbers)
        log.append(event)
        code = log.codes[-1]
        if not isinstance(event, (Enter, Leave)):
            others.append(event)
        elif not event.noted and self._stencils.is_worth_learning(code):
            encoded = data[place : start + length]
            its_numbers = log.numbers[numbers:].tolist()
            self._stencils.learn(encoded, code, log.forms[code], event.time, its_numbers)
        return HEADER + length


def time_now(readers: Sequence[LogReader]) -> float:
    """The present on the clock from which `build` counts, for readers made before the job began.

    Each host's clock counts from its own boot. The job began after the readers were made and before
    they first read anything, so a start outside that span is on another clock than ours.
    """
    starts = [reader.began for reader in readers if reader.began is not None]
    if not starts:
        return 0.0
    origin = min(starts)
    earliest = min(reader.opened for reader in readers)
    latest = min(reader.first_read for reader in readers)
    offset = 0.0 if earliest <= origin <= latest else origin - latest
    return monotonic() + offset


def _is_blank(descriptor: int, place: int) -> bool:
    return not any(os.pread(descriptor, _LONGEST_BLANK, place))
