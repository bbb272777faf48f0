"""The protocol of a recorded call: describe it, enter it, make it, and leave it or fail.

    describe   The handler reads the arguments. If that raises, nothing has happened yet, and the
               call is made without a description.
    enter      The call is logged before it is made, so that the log survives a hang or a crash.
    make       mpi4py's own function runs. An MPI call from within it is not logged.
    leave      What the call completed is logged.
    fail       An exception takes the place of `leave`.

A poll cannot hang. It is made first, and then entered only if it is not a repeat.

wrappers.py takes each call through these steps. A handler gets an `Invocation`, and sets no flag.
"""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from pathlib import Path
from threading import get_ident
from time import monotonic
from typing import Any, Protocol

from msgspec import Struct

from mpikit.job import Job
from mpikit.record.failures import summarise, took_effect
from mpikit.record.internals.cpython import caller_frame, thread_count
from mpikit.record.methods import Arguments, Method, Values
from mpikit.record.polls import PollCounter
from mpikit.record.sites import Position, Sites
from mpikit.record.spots import Entry, Spot, Spots
from mpikit.trace.events import (
    CallKind,
    Done,
    Enter,
    Event,
    Fault,
    Leave,
    Misuse,
    Noted,
    Post,
    Problem,
    Steered,
    Unchecked,
)
from mpikit.trace.families import Family
from mpikit.trace.logfile import EncodedEvent, LogWriter, encode_once
from mpikit.trace.table import Row

NO_THREAD = 0  # whose calls are logged between two %%px cells
_CALLS_FOR_A_BYTE = 4096  # in the file by which the ranks count their calls together
_MOST_FAULTS = 100
_MOST_REMEMBERED = 4096
_DID_ALL = encode_once(Leave(0.0, None))
_DID_NOTHING = encode_once(Leave(0.0, ()))
_MARK = Row("", "", Family.MARK)
NOWHERE = Spot(Row("", "", Family.OTHER), (0, 0))  # for the calls that are not logged


class NoteTaker(Protocol):
    """Says what is to be logged of the variables with a call: see history/."""

    def before_poll(self) -> None:
        """Take in that a poll is about to be made outside a loop, and entered afterwards."""

    def after_success(self) -> None:
        """Take in that the poll which is about to be entered has found something."""

    def count_repeat(self, entry: Entry) -> None:
        """Take in that the next call has the same entry as an earlier one."""

    def at_entry(self, previews: tuple[str, ...]) -> Noted | None:
        """The note for the entry of a call that sends messages with these previews."""

    def at_return(self) -> Noted | None:
        """The note for its return."""

    def after_return(self, method: Method, result: Any) -> None:
        """Take in what the latest call is about to give to the program."""

    def shows_messages(self) -> bool:
        """Whether the messages of the call that is being described may have previews."""

    def paused(self) -> AbstractContextManager[None]:
        """Note nothing within the block."""


class CallLog:
    """One rank's log of one run. Handlers reach its protocol through an `Invocation`.

    Attributes:
        writer: Takes the events that are no part of a call, even after `stop`.
        write: Logs an event, until `stop`.
        filename: The frames with this file name are the main text.
        sites: The ways into the learner's other files, by their numbers in this log.
        spots: What is remembered of each line's calls.
        thread: The thread whose calls are logged.
        threads_at_start: While there are more threads, one of them may make unlogged calls.
        calls: How many calls have been entered.
        operations: How many operations those have posted.
        entry: That of the latest call.
        in_call: Whether the logged thread has entered or made a call that is not over.
        polls: Those of the loop that the rank may be in.
        remembered: The entries of the calls that repeats.py need not describe again.
        first_error: What the first call that failed raised.
        history: None unless the variables are still followed.
        unchecked_notes: What was not recorded, by its description.
    """

    def __init__(self, writer: LogWriter, job: Job, folder: Path) -> None:
        self.writer = writer
        self.write: Callable[[Event], None] = writer.write
        self._stamp: Callable[[EncodedEvent], None] = writer.stamp
        self.filename = job.filename
        self.sites = Sites(job.files, writer.write)
        self.spots = Spots(self.sites)
        self.thread = get_ident()
        self.threads_at_start = thread_count()
        self.calls = 0
        self.operations = 0
        self.entry = Entry(NOWHERE, "local")
        self.in_call = False
        self.polls = PollCounter(lambda event: self.write(event))
        self.remembered: dict[Hashable, Entry] = {}
        self.first_error = ""
        self.unchecked_notes: dict[str, Unchecked] = {}
        self.history: NoteTaker | None = None
        self._most_calls = job.max_calls
        self._tally = folder / "tally"
        self._doubted_call = 0  # counted from 1
        self._awaits_leave = False  # the log has an Enter without its Leave
        self._faults: set[Fault] = set()
        self._misuses: set[tuple[str, Position]] = set()

    # A log that lasts through many %%px cells

    def begin_part(self, writer: LogWriter, job: Job, folder: Path) -> None:
        """Log the calling thread's calls to a new file. Calls and operations keep their numbers."""
        self.writer = writer
        self.write = writer.write
        self._stamp = writer.stamp
        self.filename = job.filename
        self.sites = Sites(job.files, writer.write)
        self.spots = Spots(self.sites)
        self.thread = get_ident()
        self.remembered.clear()
        self.first_error = ""
        self.unchecked_notes.clear()
        self._tally = folder / "tally"
        self._faults.clear()
        self._misuses.clear()

    def end_part(self) -> None:
        """Log no thread's calls until the next part. `unchecked_notes` tells if there were any."""
        self.polls.end()
        self.stop()
        self.sites.close()
        self.thread = NO_THREAD
        self.unchecked_notes.clear()

    # The protocol

    def accepts_a_call(self) -> bool:
        """Whether a call that begins now is logged: it is in `thread`, and not within a call."""
        return not self.in_call and get_ident() == self.thread

    def enter(
        self,
        entry: Entry,
        previews: tuple[str, ...] = (),
        waits: tuple[int, ...] = (),
        doubt: bool = False,
        time: float = 0.0,
    ) -> int:
        """Log a call that is about to be made, and return the number of its first operation.

        See `Enter` and `Noted` for the arguments. The time is the present one unless it is given.
        """
        if self.polls.series:
            self.polls.report()
            if entry.kind != "poll":
                self.polls.end()
        noted = None
        if self.history:
            time = time or monotonic()
            if entry.is_logged:
                self.history.count_repeat(entry)
            noted = self.history.at_entry(previews)
        self.calls += 1
        if not self.calls % _CALLS_FOR_A_BYTE:
            self._stop_at_the_limit()
        first = self.operations
        self.operations = first + len(entry.posts)
        self.entry = entry
        self.in_call = self._awaits_leave = True
        if doubt or thread_count() > self.threads_at_start:
            doubt = True
            self._doubted_call = self.calls
        elif entry.encoded and not (waits or time):
            self._stamp(entry.encoded)
            return first
        if entry.is_logged and not entry.encoded:
            entry.encoded = encode_once(_event(entry, 0.0, (), False, None))
        entry.is_logged = True
        self.write(_event(entry, time or monotonic(), waits, doubt, noted))
        return first

    def make(self, function: Callable[[], Any]) -> Any:
        """Call into MPI. From now on, an exception does not lead to a second attempt."""
        self.in_call = True
        return function()

    def leave(
        self,
        done: tuple[Done, ...] | None = (),
        error: BaseException | None = None,
        explanation: str = "",
    ) -> None:
        """Log that the current call is over.

        Args:
            done: What it completed, as in `Leave`.
            error: What it raised, perhaps after it took effect.
            explanation: Takes the place of that exception's own message.
        """
        self._awaits_leave = False
        if not done and error is None and not self.history:
            self._stamp(_DID_ALL if done is None else _DID_NOTHING)
        else:
            summary = "" if error is None else summarise(error, explanation)
            self.first_error = self.first_error or summary
            noted = self.history.at_return() if self.history else None
            self.write(Leave(monotonic(), done, summary, noted))
        if self.polls.series:
            self.polls.left_at = monotonic()

    def all_done(self) -> list[Done]:
        """A plain `Done` for each operation that the current call has posted."""
        return [Done(operation) for operation in self._posted()]

    def _posted(self) -> range:
        return range(self.operations - len(self.posts), self.operations)

    def fail(self, error: BaseException, explanation: str = "") -> None:
        """Log that the current call raised and started nothing, unless it has been left already."""
        if self._awaits_leave:
            void = tuple(Done(operation, how="void") for operation in self._posted())
            self.leave(void, error, explanation)

    def mark(self, name: str) -> None:
        """Log a call that is not MPI's, and takes no time."""
        if self.accepts_a_call():
            self.enter(Entry(Spot(_MARK, self.position()), "local", name=name))
            self.leave()
            self.in_call = False

    # The same protocol, for a blocking call that is repeated

    def remember(self, key: Hashable) -> None:
        """Keep the entry of the call that has just been left, for `repeat`."""
        if len(self.remembered) == _MOST_REMEMBERED:
            self.remembered.clear()
        self.remembered[key] = self.entry

    def repeat(
        self,
        entry: Entry,
        method: Method,
        target: Any,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
    ) -> None:
        """Enter, make and leave a call that is just like a remembered one."""
        try:
            self.enter(entry)
            method.real(target, *args, **kwargs)
            self.leave(None)
        except BaseException as error:
            if took_effect(method, error):
                self.leave((), error)
            self.fail(error)
            raise
        finally:
            self.in_call = False

    # Polls

    def begin_poll(self) -> None:
        """Note that a poll is about to be made, or to fail without that. See `make`."""
        polls = self.polls
        polls.made_at = monotonic()
        if self.history and not polls.series:
            self.history.before_poll()
        self.in_call = True

    def enter_poll(
        self,
        entry: Entry,
        key: tuple[Hashable, ...] | None,
        waits: tuple[int, ...] = (),
        is_steered: bool = False,
    ) -> int:
        """Log a poll that has been made and is no repeat. Returns the same as `enter`.

        Args:
            entry: As for `enter`.
            key: A `Poll`, or None if it completed or took something, which is never repeated.
            waits: As for `enter`.
            is_steered: It has failed without being made.
        """
        if key is None:
            self.polls.end()
        else:
            self.polls.begin(key, self.calls)
        if self.history and (key is None or key[-1]):
            self.history.after_success()
        first = self.enter(entry, (), waits, False, self.polls.made_at)
        if is_steered:
            self.write(Steered())
        return first

    # Other events

    def fault(self, problem: str, earlier_call: int | None = None, detail: str = "") -> None:
        """Log a mistake that the current call makes or reveals. diagnose/ has its words."""
        earlier = () if earlier_call is None else (earlier_call,)
        self._write_fault(Fault(problem, (*earlier, self.latest_call), detail))

    def fault_at(self, position: Position, problem: str, earlier_call: int) -> None:
        """Log a mistake that a line makes between two calls."""
        self._write_fault(Fault(problem, (earlier_call,), "", *position))

    def _write_fault(self, fault: Fault) -> None:
        if len(self._faults) < _MOST_FAULTS and fault not in self._faults:
            self._faults.add(fault)
            self.write(fault)

    def misuse(self, problem: Problem, earlier_call: int | None = None) -> None:
        """Log a problem with the latest call's arguments, unless its line has had it before."""
        key = (problem.name, self.position())
        if key not in self._misuses:
            self._misuses.add(key)
            earlier = () if earlier_call is None else (earlier_call,)
            self.write(Misuse(problem, (*earlier, self.latest_call)))

    def unchecked(self, what: str, blind: bool = False, cut: bool = False) -> None:
        """Log, once, that something was not recorded. See `Unchecked` for the arguments."""
        if what not in self.unchecked_notes:
            line, site = self.position()
            self.unchecked_notes[what] = Unchecked(what, line, blind, cut, site)
            self.write(self.unchecked_notes[what])

    def stop(self) -> None:
        """Log no more calls. The wrappers go on working, because `strict` depends on them."""
        self.history = None
        self.write = lambda event: None
        self._stamp = lambda event: None

    def _stop_at_the_limit(self) -> None:
        """Add this rank's latest calls to the count of all ranks, and stop if that is too high."""
        with self._tally.open("ab", buffering=0) as tally:
            tally.write(b".")
            total = tally.tell() * _CALLS_FOR_A_BYTE
        if total > self._most_calls:
            self.unchecked(f"everything after the first {self._most_calls:,} calls", cut=True)
            self.stop()

    # Where the rank is

    @property
    def latest_call(self) -> int:
        """The index of the call that was entered last."""
        return self.calls - 1

    @property
    def posts(self) -> tuple[Post, ...]:
        """Those of the latest call."""
        return self.entry.posts

    @property
    def is_in_doubt(self) -> bool:
        """Whether the latest call was logged as one that something unrecorded could end."""
        return self._doubted_call == self.calls > 0

    def position(self) -> Position:
        """The line of the main text that the calling thread is at, or 0; and its site."""
        return self.sites.of_caller(caller_frame(2))

    def place(self) -> str:
        """Where the calling thread is, in words that a later %%px cell can use; or nothing."""
        return self.sites.name_of(caller_frame(1))

    def has_other_threads(self) -> bool:
        """Whether the program has threads, whose calls are not logged."""
        return thread_count() > self.threads_at_start


def _event(
    entry: Entry, time: float, waits: tuple[int, ...], doubt: bool, noted: Noted | None
) -> Enter:
    row = entry.spot.row
    line, site = entry.spot.position
    return Enter(
        time,
        entry.name or row.logged_name,
        line,
        entry.kind,
        entry.posts,
        waits,
        doubt,
        row.family,
        site,
        entry.persistent,
        noted,
        entry.waits_since,
    )


class Invocation(Struct, eq=False, gc=False):
    """A call that the program is making, as its handler sees it.

    Attributes:
        method: Its row of the call table, and mpi4py's function.
        target: The object or class on which it was called.
        spot: Where it is made, if it is logged.
        values: Its arguments in order, with the defaults, if it is logged.
        previews: Of the messages that it sends, in the order of its posts. Set them before `enter`.
    """

    log: CallLog
    method: Method
    target: Any
    _arguments: Arguments | None
    spot: Spot = NOWHERE
    values: Values = ()
    previews: tuple[str, ...] = ()

    @property
    def arguments(self) -> Arguments:
        """Its arguments by name. A handler may change them before `make`."""
        if self._arguments is None:
            self._arguments = self.method.parameters.name(self.values)
        return self._arguments

    def entry(self, kind: CallKind, posts: tuple[Post, ...] = (), name: str = "") -> Entry:
        """Its entry, which is the same object as for an earlier call that was just like it."""
        spot = self.spot
        key = (kind, posts, name)
        return spot.known.get(key) or spot.remember(key, Entry(spot, kind, posts, (), name))

    def enter(
        self,
        kind: CallKind,
        posts: tuple[Post, ...] = (),
        waits: tuple[int, ...] = (),
        name: str = "",
    ) -> int:
        """Log the call, and return the number of its first operation.

        See `Enter` for the arguments. The name is the table's unless one is given.
        """
        return self.log.enter(self.entry(kind, posts, name), self.previews, waits)

    def make(self) -> Any:
        """Call mpi4py's own function with `arguments`. See `CallLog.make`."""
        if self.spot is not NOWHERE:
            self.log.in_call = True
        values = self.values if self._arguments is None else self._arguments.values()
        return self.method.real(self.target, *values)

    def leave(self, *done: Done, error: BaseException | None = None) -> None:
        """Log what the call completed. Pass an `error` that it raised after it took effect."""
        self.log.leave(done, error)
