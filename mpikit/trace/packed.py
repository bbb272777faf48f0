"""A rank's log in memory, where the rounds of a loop take a few bytes for each call.

A loop logs the same events again and again, except for their times, their tags and the numbers of
their operations. So each event is kept as a *form*, which is the event without those, a time, and
some numbers:

    Enter   each post's tag, and its claim if it has one; the waits; `waits_since` if it has that
    Leave   each Done's operation and tag
"""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple, overload

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from mpikit.trace import arrays
from mpikit.trace.arrays import Ints
from mpikit.trace.events import Done, Enter, Event, Leave, Noted, Post

NUMBERS_OF_A_DONE = 2


class Form(NamedTuple):
    """What the repeats of an event have in common. Only an `Enter` or a `Leave` is ever repeated.

    Attributes:
        event: it has 0 for each number that is taken out.
        width: how many numbers are taken out.
        waits: how many of those are an `Enter`'s waits.
    """

    event: Event
    width: int = 0
    waits: int = 0

    @property
    def first_wait(self) -> int:
        """Where the waits begin among its numbers."""
        posts = self.event.posts if isinstance(self.event, Enter) else ()
        return sum(map(numbers_of_post, posts))


class PackedLog(Sequence[Event]):
    """The events of one rank. Getting one by its index is quick only near either end.

    Attributes:
        forms: of all its events.
        codes: for each event, the index of its form.
        times: for each event, its time if it is an `Enter` or a `Leave`; otherwise 0.
        numbers: those of one event after another.
        notes: the `noted` of each event that has one, by its index.
        calls: how many events are an `Enter`.
    """

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.forms: list[Form] = []
        self.codes = array("i")
        self.times = array("d")
        self.numbers = array("q")
        self.notes: dict[int, Noted] = {}
        self._known: dict[Hashable, int] = {}
        self.calls = 0
        self.extend(events)

    def extend(self, events: Iterable[Event]) -> None:
        """Add events."""
        for event in events:
            self.append(event)

    def append(self, event: Event) -> None:
        """Add an event."""
        if type(event) is Enter:
            key, numbers = _split_entry(event)
            self.calls += 1
        elif type(event) is Leave:
            key, numbers = _split_return(event)
        else:
            self._append(self._new_form(Form(event)), 0.0)
            return
        self.numbers.fromlist(numbers)
        code = self._known.get(key)
        if code is None:
            code = self._known[key] = self._new_form(_form_of(event, len(numbers)))
        if event.noted:
            self.notes[len(self.codes)] = event.noted
        self._append(code, event.time)

    def add_repeats(
        self, codes: list[int], times: list[float], numbers: list[int], calls: int
    ) -> None:
        """Add events whose forms it has, in its own terms. `calls` of them are an `Enter`."""
        self.numbers.fromlist(numbers)
        self.times.fromlist(times)
        self.codes.fromlist(codes)
        self.calls += calls

    def _new_form(self, form: Form) -> int:
        self.forms.append(form)
        return len(self.forms) - 1

    def _append(self, code: int, time: float) -> None:
        self.times.append(time)
        self.codes.append(code)

    def pop(self) -> None:
        """Forget the last event."""
        event, width, _ = self.forms[self.codes.pop()]
        self.calls -= type(event) is Enter
        if not isinstance(event, Enter | Leave):
            self.forms.pop()
        self.times.pop()
        del self.numbers[len(self.numbers) - width :]
        self.notes.pop(len(self.codes), None)

    def with_start(self, count: int, events: Iterable[Event]) -> "PackedLog":
        """A copy that has these events in place of its first `count`, which come before any call.

        Each of the new events has a form of its own.
        """
        other = PackedLog()
        other.forms += self.forms
        for event in events:
            other._known.clear()
            other.append(event)
        other.notes = {index - count + len(other): note for index, note in self.notes.items()}
        other.calls += self.calls
        other.codes += self.codes[count:]
        other.times += self.times[count:]
        other.numbers += self.numbers
        return other

    @property
    def latest_time(self) -> float:
        """When its latest call was entered or returned; 0 if it has none."""
        return next(filter(None, reversed(self.times)), 0.0)

    def first_numbers(self) -> Ints:
        """For each event, where its numbers begin; and last, where they all end."""
        widths = arrays.ints(form.width for form in self.forms)
        return arrays.offsets(widths[np.asarray(self.codes)])

    def event_at(self, index: int, first_number: int) -> Event:
        """The event with this index, whose numbers begin at that place."""
        form = self.forms[self.codes[index]]
        numbers = self.numbers[first_number : first_number + form.width]
        return joined(form, self.times[index], numbers, self.notes.get(index))

    def other_events(self) -> Iterator[Event]:
        """The events that neither enter nor leave a call. It is quick, however long the log is."""
        return (form.event for form in self.forms if not isinstance(form.event, Enter | Leave))

    def __len__(self) -> int:
        return len(self.codes)

    def __iter__(self) -> Iterator[Event]:
        first_number = 0
        for index, code in enumerate(self.codes):
            yield self.event_at(index, first_number)
            first_number += self.forms[code].width

    def __reversed__(self) -> Iterator[Event]:
        first_number = len(self.numbers)
        for index in reversed(range(len(self.codes))):
            first_number -= self.forms[self.codes[index]].width
            yield self.event_at(index, first_number)

    @overload
    def __getitem__(self, index: int) -> Event: ...

    @overload
    def __getitem__(self, index: slice) -> list[Event]: ...

    def __getitem__(self, index: int | slice) -> Event | list[Event]:
        if isinstance(index, slice):
            return list(self)[index]
        if not -len(self) <= index < len(self):
            raise IndexError(index)
        events = iter(self) if index >= 0 else reversed(self)
        return next(islice(events, max(index, ~index), None))


class Recording(Struct, frozen=True):
    """All that a trace is built from: see `build`."""

    source: str
    logs: list[PackedLog]
    until: float = 0.0
    settled: bool = False


def joined(form: Form, time: float, numbers: Iterable[int], noted: Noted | None = None) -> Event:
    """The event with this form, time and numbers."""
    event = form.event
    rest = iter(numbers)
    if isinstance(event, Enter):
        posts = tuple([_joined_post(post, rest) for post in event.posts])
        waits = tuple(islice(rest, form.waits))
        since = next(rest, -1)
        return replace(event, time=time, posts=posts, waits=waits, noted=noted, waits_since=since)
    if isinstance(event, Leave):
        done = event.done and tuple([_joined_done(done, rest) for done in event.done])
        return replace(event, time=time, done=done, noted=noted)
    return event


def numbers_of_post(post: Post) -> int:
    """How many numbers are taken out of a post."""
    return 1 if post.claim is None else 2


def _split_entry(event: Enter) -> tuple[Hashable, list[int]]:
    """A key to the event's form, and its numbers."""
    numbers = []
    posts = event.posts
    for post in posts:
        numbers.append(post.tag)
        if post.claim is not None:
            numbers.append(post.claim)
    if any(numbers):
        posts = tuple(map(_bare_post, posts))
    numbers += event.waits
    if event.waits_since >= 0:
        numbers.append(event.waits_since)
    key = (
        event.name,
        event.line,
        event.kind,
        posts,
        len(event.waits),
        len(numbers),
        event.doubt,
        event.family,
        event.site,
        event.persistent,
    )
    return key, numbers


def _split_return(event: Leave) -> tuple[Hashable, list[int]]:
    """The same for a `Leave`."""
    numbers: list[int] = []
    key: list[Hashable] = [event.error, event.done is None]
    for done in event.done or ():
        numbers += (done.operation, done.tag)
        key += (done.source, done.nbytes, done.how, done.data, done.values)
    return tuple(key), numbers


def _form_of(event: Enter | Leave, width: int) -> Form:
    bare = replace(event, time=0.0, noted=None)
    if isinstance(bare, Leave):
        return Form(replace(bare, done=bare.done and tuple(map(_bare_done, bare.done))), width)
    posts = tuple(map(_bare_post, bare.posts))
    since = min(bare.waits_since, 0)
    return Form(replace(bare, posts=posts, waits=(), waits_since=since), width, len(bare.waits))


def _bare_post(post: Post) -> Post:
    return replace(post, tag=0, claim=post.claim and 0)


def _bare_done(done: Done) -> Done:
    return replace(done, operation=0, tag=0)


def _joined_post(post: Post, numbers: Iterator[int]) -> Post:
    return replace(post, tag=next(numbers), claim=None if post.claim is None else next(numbers))


def _joined_done(done: Done, numbers: Iterator[int]) -> Done:
    return replace(done, operation=next(numbers), tag=next(numbers))
