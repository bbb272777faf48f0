"""The protocol of a recorded call: describe it, enter it, make it, and leave it or fail.

    describe   The handler reads the arguments. If that raises, nothing has happened yet, and the
               call is made without a description.
    enter      The call is logged before it is made, so that the log survives a hang or a crash.
    make       mpi4py's own function runs. An MPI call from within it is not logged.
    leave      What the call completed is logged.
    fail       An exception takes the place of `leave`.

A poll cannot hang. It is made first, and then entered only if it is not a repeat.

Only this module knows which step a rank is at. A handler uses an `Invocation`, and sets no flag.
"""

from collections.abc import Callable, Hashable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from threading import get_ident
from time import monotonic
from typing import Any, NamedTuple, Protocol

from msgspec.structs import replace

from mpikit.job import Job
from mpikit.record.failures import summarise, took_effect
from mpikit.record.internals.cpython import caller_frame, thread_count
from mpikit.record.methods import Arguments, Method
from mpikit.record.polls import PollCounter
from mpikit.record.sites import Position, Sites
from mpikit.trace.events import (
    CallKind,
    Done,
    Enter,
    Event,
    Fault,
    Leave,
    Misuse,
    Noted,
    Persistent,
    Post,
    Problem,
    Unchecked,
)
from mpikit.trace.families import Family
from mpikit.trace.logfile import EncodedEvent, LogWriter, encode_once

NO_THREAD = 0  # whose calls are logged between two %%px cells
_CALLS_FOR_A_BYTE = 4096  # in the file by which the ranks count their calls together
_MOST_FAULTS = 100
_MOST_REMEMBERED = 4096
_RETURNED = encode_once(Leave(0.0, None))


class Remembered(NamedTuple):
    """A call that can be logged again without being described: see repeats.py."""

    method: Method
    entry: EncodedEvent
    posts: tuple[Post, ...]


class NoteTaker(Protocol):
    """Says what is to be logged of the variables with a call: see history/."""

    def before_poll(self) -> None:
        """Take in that a poll is about to be made, which may be entered afterwards."""

    def after_success(self) -> None:
        """Take in that the poll which is about to be entered has found something."""

    def count_repeat(self, key: Hashable) -> None:
        """Take in that the next call is just like the one remembered by this key."""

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
        thread: The thread whose calls are logged.
        threads_at_start: While there are more threads, one of them may make unlogged calls.
        calls: How many calls have been entered.
        operations: How many operations those have posted.
        posts: Those of the latest call.
        in_call: Whether the logged thread has entered or made a call that is not over. Read-only.
        polls: Not empty while the rank may be in a polling loop.
        remembered: The calls that `repeat` can log, by a key that `remember` was given.
        first_error: What the first call that failed raised.
        history: None unless the variables are still followed.
        unchecked_notes: What was not recorded, by its description.
    """

    def __init__(self, writer: LogWriter, job: Job, folder: Path) -> None:
        self.writer = writer
        self.write: Callable[[Event], None] = writer.write
        self.filename = job.filename
        self.sites = Sites(job.files, writer.write)
        self.thread = get_ident()
        self.threads_at_start = thread_count()
        self.calls = 0
        self.operations = 0
        self.posts: tuple[Post, ...] = ()
        self.in_call = False
        self.polls = PollCounter()
        self.remembered: dict[Hashable, Remembered] = {}
        self.first_error = ""
        self.unchecked_notes: dict[str, Unchecked] = {}
        self.history: NoteTaker | None = None
        self._most_calls = job.max_calls
        self._tally = folder / "tally"
        self._stopped = False
        self._entry: Enter | None = None  # of the latest call that `enter` logged
        self._awaits_leave = False  # the log has an Enter without its Leave
        self._faults: set[Fault] = set()
        self._misuses: set[tuple[str, Position]] = set()

    # A log that lasts through many %%px cells

    def begin_part(self, writer: LogWriter, job: Job, folder: Path) -> None:
        """Log the calling thread's calls to a new file. Calls and operations keep their numbers."""
        self.writer = writer
        self.write = writer.write
        self.filename = job.filename
        self.sites = Sites(job.files, writer.write)
        self.thread = get_ident()
        self.remembered.clear()
        self.first_error = ""
        self.unchecked_notes.clear()
        self._tally = folder / "tally"
        self._stopped = False
        self._faults.clear()
        self._misuses.clear()

    def end_part(self) -> None:
        """Log no thread's calls until the next part. `unchecked_notes` tells if there were any."""
        self.end_polling()
        self.stop()
        self.sites.close()
        self.thread = NO_THREAD
        self.unchecked_notes.clear()

    # The protocol

    def accepts_a_call(self) -> bool:
        """Whether a call that begins now is logged: it is in `thread`, and not within a call."""
        return not self.in_call and get_ident() == self.thread

    def record(
        self, handle: Callable[..., Any], undescribed: Callable[..., Any], *given: Any
    ) -> Any:
        """Take one call through the protocol, and return its result.

        Args:
            handle: Describes, enters, makes and leaves the call.
            undescribed: Takes its place if it raises while it describes. It gets that exception
                as a further argument.
            *given: The arguments of those two.
        """
        try:
            try:
                return handle(*given)
            except Exception as error:
                if self.in_call:
                    raise
                reason = error  # for use outside this block, or it would show in a traceback
            try:
                return undescribed(*given, reason)
            finally:
                del reason  # its traceback holds this frame, and so would keep the arguments alive
        except BaseException as error:
            self.fail(error)
            raise
        finally:
            self.in_call = False

    def enter(self, entry: Enter, previews: tuple[str, ...] = ()) -> int:
        """Log a call that is about to be made, and return the number of its first operation."""
        if self.polls:
            self._report_polls()
            if entry.kind != "poll":
                self.polls.clear()
        if self.history:
            entry = replace(entry, noted=self.history.at_entry(previews))
        first = self.operations
        self._begin(entry.posts)
        self._entry = entry
        self.write(entry)
        return first

    def _begin(self, posts: tuple[Post, ...]) -> None:
        self.calls += 1
        if not self.calls % _CALLS_FOR_A_BYTE:
            self._stop_at_the_limit()
        self.posts = posts
        self.operations += len(posts)
        self.in_call = self._awaits_leave = True

    def make(self, function: Callable[..., Any], *args: Any) -> Any:
        """Call into MPI. From now on, an exception does not lead to a second attempt."""
        if get_ident() == self.thread:
            self.in_call = True
        return function(*args)

    def leave(self, done: tuple[Done, ...] | None = (), error: str = "") -> None:
        """Log that the current call is over, and what it completed."""
        self._awaits_leave = False
        if error and not self.first_error:
            self.first_error = error
        noted = self.history.at_return() if self.history else None
        self.write(Leave(monotonic(), done, error, noted))

    def all_done(self) -> list[Done]:
        """A plain `Done` for each operation that the current call has posted."""
        return [Done(operation) for operation in self._posted()]

    def _posted(self) -> range:
        return range(self.operations - len(self.posts), self.operations)

    def fail(self, error: BaseException, explanation: str = "") -> None:
        """Log that the current call raised and started nothing, unless it has been left already."""
        if self._awaits_leave:
            void = tuple(Done(operation, how="void") for operation in self._posted())
            self.leave(void, summarise(error, explanation))

    def mark(self, name: str) -> None:
        """Log a call that is not MPI's, and takes no time."""
        if self.accepts_a_call():
            doubt = self.has_other_threads()
            line, site = self.position()
            self.enter(Enter(monotonic(), name, line, "local", (), (), doubt, Family.MARK, site))
            self.leave()
            self.in_call = False

    # The same protocol, for a call that is repeated

    def remember(self, key: Hashable, method: Method) -> None:
        """Keep the call that has just been left, encoded, for `repeat`."""
        if self._entry and not self._stopped:
            if len(self.remembered) == _MOST_REMEMBERED:
                self.remembered.clear()
            entry = encode_once(replace(self._entry, time=0.0, doubt=False, noted=None))
            self.remembered[key] = Remembered(method, entry, self.posts)

    def repeat(
        self, call: Remembered, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> None:
        """Enter, make and leave a call that is just like a remembered one."""
        method, entry, posts = call
        self._begin(posts)
        try:
            if not self._stopped:
                self.writer.stamp(entry)
            method.real(target, *args, **kwargs)
        except BaseException as error:
            if took_effect(method, error):
                self.leave((), summarise(error))
            self.fail(error)
            raise
        finally:
            self.in_call = self._awaits_leave = False
        if not self._stopped:
            self.writer.stamp(_RETURNED)

    # Polls

    def counts_as_repeat(self, key: Hashable) -> bool:
        """Count a poll that changed nothing, unless it is the first with this key."""
        if key not in self.polls:
            self.polls.begin(key, self.calls)
            return False
        if report := self.polls.count(key):
            self.write(report)
        return True

    def end_polling(self) -> None:
        """Log the counts so far, and let the next poll start a new call."""
        self._report_polls()
        self.polls.clear()

    def _report_polls(self) -> None:
        for report in self.polls.reports():
            self.write(report)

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
        self._stopped = True
        self.history = None
        self.write = lambda event: None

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

    def position(self) -> Position:
        """The line of the main text that the calling thread is at, or 0; and its site."""
        return self.sites.of_caller(caller_frame(2))

    def place(self) -> str:
        """Where the calling thread is, in words that a later %%px cell can use; or nothing."""
        return self.sites.name_of(caller_frame(1))

    @property
    def is_in_doubt(self) -> bool:
        """Whether the latest call was logged as one that something unrecorded could end."""
        return self._entry is not None and self._entry.doubt

    def has_other_threads(self) -> bool:
        """Whether the program has threads, whose calls are not logged."""
        return thread_count() > self.threads_at_start


@dataclass(slots=True)
class Invocation:
    """A call that the program is making, as its handler sees it.

    Attributes:
        method: Its row of the call table, and mpi4py's function.
        target: The object or class on which it was called.
        arguments: A handler may change them before `make`.
        position: Its line in the main text and its site; zeros if the call is not logged.
        previews: Of the messages that it sends, in the order of its posts. Set them before `enter`.
    """

    log: CallLog
    method: Method
    target: Any
    arguments: Arguments
    position: Position = (0, 0)
    previews: tuple[str, ...] = ()
    _made_at: float = 0.0

    def enter(
        self,
        kind: CallKind,
        posts: tuple[Post, ...] = (),
        waits: tuple[int, ...] = (),
        doubt: bool = False,
        name: str = "",
        persistent: tuple[Persistent, ...] = (),
    ) -> int:
        """Log the call, and return the number of its first operation.

        See `Enter` for the arguments. The name is the table's unless one is given.
        """
        time = self._made_at or monotonic()
        name = name or self.method.logged_name
        doubt = doubt or self.log.has_other_threads()
        line, site = self.position
        family = self.method.family
        entry = Enter(time, name, line, kind, posts, waits, doubt, family, site, persistent)
        return self.log.enter(entry, self.previews)

    def enter_poll(
        self,
        posts: tuple[Post, ...] = (),
        waits: tuple[int, ...] = (),
        changed: bool = False,
        saw: Hashable = None,
    ) -> int | None:
        """Log a poll that has just been made, or return None if it was counted as a repeat.

        Args:
            posts: As for `enter`.
            waits: As for `enter`.
            changed: Whether it completed or took something, which is never a repeat.
            saw: What it found and left in place.
        """
        if changed:
            self.log.end_polling()
        elif self.log.counts_as_repeat((self.method.name, self.position, posts, waits, saw)):
            return None
        if self.log.history and (changed or saw):
            self.log.history.after_success()
        return self.enter("poll", posts, waits)

    def make(self) -> Any:
        """Call mpi4py's own function with `arguments`."""
        if self.method.style == "poll":  # it is entered afterwards
            self._made_at = monotonic()
            if self.log.history and self.log.accepts_a_call():
                self.log.history.before_poll()
        return self.log.make(self.method.real, self.target, *self.arguments.values())

    def leave(self, *done: Done, error: BaseException | None = None) -> None:
        """Log what the call completed. Pass an `error` that it raised after it took effect."""
        self.log.leave(done, "" if error is None else summarise(error))
