"""Apply the events of a rank's log that are no calls: communicators, faults, variables, the end."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from msgspec.structs import replace

from mpikit.trace.arrays import NONE, Ints
from mpikit.trace.columns import CallDetails, LaneColumns
from mpikit.trace.events import (
    SELF,
    WORLD,
    At,
    Attached,
    Begin,
    Display,
    End,
    EndlessLoop,
    Enter,
    Fault,
    HarmlessThreads,
    Leave,
    Misuse,
    NewComm,
    Noted,
    Polls,
    Result,
    Resume,
    Site,
    Skipped,
    Steered,
    Swept,
    Touch,
    Unchecked,
    Variables,
)
from mpikit.trace.families import Family
from mpikit.trace.model import (
    Call,
    Communicator,
    Gap,
    Lane,
    LocalAccess,
    PersistentRequest,
    PollingLoop,
    RankNumbers,
)
from mpikit.trace.objects import planned_operation
from mpikit.trace.places import frames_of, place_name
from mpikit.trace.regions import Regions
from mpikit.trace.rows import Rows
from mpikit.trace.unpack import Unpacker
from mpikit.trace.variables import Change, Snapshot, Value

_SLOWEST_POLL = 1e-4  # seconds; where a log does not say, the rest of a loop's time is work


@dataclass
class Shared:
    """What the lanes of one trace fill in together.

    Each member logs a communicator under a number of its own. So the first member to make one
    leaves it in `comms` for the others, under a key on which they agree.
    """

    source: str
    comms: dict[Hashable, Communicator]
    files: dict[str, str] = field(default_factory=dict)
    main: str = ""


class LaneReader:
    """Fills in one lane, with a method for each class of event. It must use no field of a call.

    Attributes:
        cancelling: the indices of the operations that an earlier %%px cell began to cancel.
        dropped: those of the operations whose requests this cell let go.
    """

    def __init__(
        self, shared: Shared, lane: Lane, columns: LaneColumns, unpacker: Unpacker
    ) -> None:
        self.cancelling: list[int] = []
        self.dropped: list[int] = []
        self._shared = shared
        self._lane = lane
        self._columns = columns
        self._log = columns.log
        self._unpacker = unpacker
        self._calls = unpacker.calls
        self._comms = {WORLD: shared.comms["world"]}  # by this rank's own numbers
        self._next_comm = SELF + 1
        self._made_alike: Counter[Hashable] = Counter()
        self._latest = NONE  # the index of the latest call that was entered
        self._in_call = False
        self._latest_at_loop = NONE  # at the latest `EndlessLoop`

    def read(self) -> None:
        """Apply every event to the lane."""
        handlers: dict[type, Callable[[Any], None]] = {
            Begin: self._begin,
            Resume: self._resume,
            Skipped: self._skipped,
            Result: self._result,
            Polls: self._polls,
            EndlessLoop: self._endless_loop,
            HarmlessThreads: self._harmless_threads,
            Steered: lambda event: self._lane.steered.append(self._link(self._latest_call())),
            At: self._at,
            Site: self._site,
            Variables: self._variables,
            NewComm: self._new_comm,
            Attached: self._attached,
            Touch: self._touch,
            Fault: self._fault,
            Misuse: self._misuse,
            Unchecked: self._unchecked,
            Display: lambda event: None,  # `Run.displays` reads these from the log
            End: self._end,
            Swept: self._swept,
        }
        log = self._log
        read = 0  # how many events
        for position, latest in self._unpacker.visits:
            if note := log.notes.get(position):
                self._pass_calls(position, latest)
                self._noted(note, 2 * latest + (not self._in_call))
            elif position > read:
                self._pass_calls(position - 1, latest)
            if not note and position < len(log):
                event = log.forms[log.codes[position]].event
                handlers[type(event)](event)
            read = position + 1
        self._read_persistent_requests()
        if self._lane.ending or self._lane.cut or self._latest > self._latest_at_loop:
            self._lane.endless_loop = None

    def comm(self, number: int) -> Communicator:
        """The communicator for which the rank has this number."""
        if number == SELF and SELF not in self._comms:  # the trace lists it only if it is used
            rank = self._lane.rank
            comm = Communicator(len(self._shared.comms), "COMM_SELF", (rank,), is_self=True)
            self._comms[SELF] = self._shared.comms["self", rank] = comm
        return self._comms[number]

    # The calls

    def _pass_calls(self, position: int, latest: int) -> None:
        """Go past some calls, up to the `Enter` or `Leave` at this position of the log."""
        lane = self._lane
        log = self._log
        self._in_call = type(log.forms[log.codes[position]].event) is not Leave
        lane.end = log.times[position] + self._columns.shift
        if latest != self._latest:
            self._latest = latest
            entry = self._entry()
            lane.line = entry.line
            lane.frames = lane.sites.get(entry.site, ())

    def _latest_call(self) -> int:
        if self._latest == NONE:
            raise IndexError("an event belongs to a call, but comes before any")
        return self._latest

    def _entry(self) -> Enter:
        """The form of the latest call."""
        event = self._log.forms[self._calls.entry[self._latest_call()]].event
        assert isinstance(event, Enter)
        return event

    def _link(self, index: int) -> Call:
        return self._lane.calls.table.link(self._columns.first_call + index)

    def _details(self, index: int) -> CallDetails:
        details = self._columns.details
        return details.get(index) or details.setdefault(index, CallDetails())

    def _indices(self, numbers: Iterable[int]) -> tuple[int, ...]:
        """The indices of those calls with these numbers that the lane has."""
        indices = map(self._columns.calls.index_of, numbers)
        return tuple(index for index in indices if index is not None)

    def _read_persistent_requests(self) -> None:
        """Find the calls that make or start each request, or wait for it in vain."""
        requests: dict[int, PersistentRequest] = {}  # by `Persistent.made_by`
        starts: dict[int, list[Ints]] = defaultdict(list)
        idle_waits: dict[int, list[Ints]] = defaultdict(list)
        for entry, calls in self._unpacker.calls_by_form(lambda entry: entry.persistent):
            for logged in entry.persistent:
                made = self._columns.calls.index_of(logged.made_by)
                new = PersistentRequest(None if made is None else self._link(made))
                request = requests.setdefault(logged.made_by, new)
                if entry.family is Family.START:
                    starts[logged.made_by].append(calls)
                elif calls[0] != made:
                    idle_waits[logged.made_by].append(calls)
                request.planned = request.planned or tuple(
                    planned_operation(
                        self._lane.rank, post, self.comm(post.comm), self._link(int(calls[0]))
                    )
                    for post in logged.posts
                    # An earlier %%px cell may have freed the communicator.
                    if post.comm in self._comms or post.comm == SELF
                )
        for made_by, request in requests.items():
            request.starts = self._rows(starts[made_by])
            request.idle_waits = self._rows(idle_waits[made_by])
        self._lane.persistent += requests.values()

    def _rows(self, parts: list[Ints]) -> Rows[Call]:
        indices = np.sort(np.concatenate([np.empty(0, np.int32), *parts]))
        return Rows(self._lane.calls.table, indices + self._columns.first_call)

    # The other events

    def _begin(self, event: Begin) -> None:
        self._lane.start = self._lane.end = event.time + self._columns.shift
        self._lane.host = event.host
        self._lane.raw = event.raw
        self._lane.proc_null = event.proc_null

    def _resume(self, event: Resume) -> None:
        """Take in the earlier cells. Their calls follow in the log: see `build`."""
        for comm in event.comms:
            made = comm.made
            key = ("earlier", frozenset((made.ranks, made.remote)), comm.serial)
            parent = None if made.parent is None else self._comms.get(made.parent)
            self._add_comm(comm.number, key, comm.name, made, parent, is_earlier=True)
        self._next_comm = event.next_comm
        calls = self._columns.calls
        for index, call in enumerate(event.earlier):
            calls.go_on_from(index, call.number)
            self._columns.details[index] = CallDetails(earlier=True, frames=call.frames)
        calls.go_on_from(len(event.earlier), event.calls)
        operations = self._columns.operations
        earlier = [op for call in event.earlier for op in call.operations]
        for index, op in enumerate(earlier):
            operations.go_on_from(index, op.number)
        operations.go_on_from(len(earlier), event.operations)
        self.cancelling = [index for index, op in enumerate(earlier) if op.cancelling]
        self._lane.numbers = RankNumbers(calls, operations, self._comms)

    def _skipped(self, event: Skipped) -> None:
        columns = self._columns
        call = self._latest + 1
        is_last = call == columns.calls.count
        op = columns.operations.count if is_last else int(self._calls.first_operation[call])
        columns.calls.go_on_from(call, columns.calls.number_at(call) + event.calls)
        columns.operations.go_on_from(op, columns.operations.number_at(op) + event.operations)
        if self._lane.changes_until is None:
            self._lane.changes_until = 2 * call
        self._lane.end = event.end + columns.shift
        self._lane.gaps.append(Gap(call, event.calls, event.start + columns.shift, self._lane.end))

    def _noted(self, noted: Noted, moment: int) -> None:
        lane = self._lane
        if noted.is_over and not lane.gaps:
            lane.changes_until = moment
        if noted.changes and not lane.gaps:
            values = {name: Value(*each) if each else None for name, each in noted.changes.items()}
            lane.changes.append(Change(moment, values))
        if noted.previews:
            previews = noted.previews[: len(self._entry().posts)]
            first = int(self._calls.first_operation[self._latest])
            lane.previews |= {index: text for index, text in enumerate(previews, first) if text}

    def _result(self, event: Result) -> None:
        previews = (event.preview,) if event.preview else ()
        self._noted(Noted(event.assigned, previews), 2 * self._latest_call() + 1)

    def _polls(self, event: Polls) -> None:
        lane = self._lane
        for index in self._indices([event.call]):
            self._details(index).count += event.count
        # A loop may poll for several things in turn: its last call spans it, so that none overlap.
        end = max(lane.end, event.time + self._columns.shift)
        estimate = max(0.0, end - lane.end - event.count * _SLOWEST_POLL)
        details = self._details(self._latest_call())
        details.between += estimate if event.between is None else event.between
        lane.end = self._calls.end[self._latest] = end

    def _endless_loop(self, event: EndlessLoop) -> None:
        polls = tuple(map(self._link, self._indices(event.polls)))
        self._lane.endless_loop = PollingLoop(polls, event.line)
        self._latest_at_loop = self._latest

    def _harmless_threads(self, event: HarmlessThreads) -> None:
        for index in self._indices([event.call]):
            self._details(index).is_cleared = True

    def _at(self, event: At | End) -> None:
        self._lane.line = event.line
        self._lane.frames = self._lane.sites.get(event.site, ())

    def _site(self, event: Site) -> None:
        shared = self._shared
        shared.main = event.main
        for name, text in event.texts.items():
            shared.files.setdefault(name, text)
        self._lane.sites[event.site] = frames_of(event.way, shared.source, shared.files)
        self._at(event)

    def _variables(self, event: Variables) -> None:
        lane = self._lane
        frames = lane.sites.get(event.site, ())
        line = event.line if frames or not event.site else 0
        snapshot = Snapshot(event.values, self._latest + 1, line, frames, event.function)
        is_outdated = event.occasion == "in call" and not (
            self._in_call and self._latest in self._indices([event.call])
        )
        is_in_program = bool(event.values or line) or event.occasion == "ended"
        if event.occasion == "breakpoint":
            lane.breakpoints.append(snapshot)
        elif is_in_program and not is_outdated and not lane.ending:
            lane.variables = snapshot
            if event.occasion == "stopped" and (line or frames):
                self._at(event)

    def _new_comm(self, event: NewComm) -> None:
        parent = None if event.parent is None else self.comm(event.parent)
        entry = self._entry()
        place = place_name(entry.line, self._lane.sites.get(entry.site, ()))
        name = f"{entry.name} at {place}" if place else entry.name
        self._add_comm(self._next_comm, self._key(event, parent), name, event, parent)
        self._details(self._latest).made = self._comms[self._next_comm].id
        self._next_comm += 1

    def _add_comm(
        self,
        number: int,
        key: Hashable,
        name: str,
        made: NewComm,
        parent: Communicator | None,
        is_earlier: bool = False,
    ) -> None:
        """Let `number` stand for the communicator with this key, which is made if it is new."""
        new = Communicator(
            len(self._shared.comms),
            name,
            made.ranks,
            parent,
            made.remote,
            is_window=bool(made.window),
            is_earlier=is_earlier,
            path=made.path,
        )
        comm = self._shared.comms.setdefault(key, new)
        self._comms[number] = comm
        if made.window:
            self._lane.windows[comm] = made.window
            self._lane.regions[comm] = Regions([made.region] if made.region else [])
        if made.sources or made.destinations:
            self._lane.topologies[comm] = made

    def _key(self, event: NewComm, parent: Communicator | None) -> Hashable:
        """A key for a new communicator, on which all of its members agree.

        They make those with the same parent and the same groups in the same order, so they can
        count them.
        """
        if event.remote and not (parent and parent.remote):
            parent = None  # the two sides of a new intercommunicator have no parent in common
        groups = frozenset((event.ranks, event.remote))
        description = (parent, groups, bool(event.window), bool(event.path))
        self._made_alike[description] += 1
        return description, self._made_alike[description]

    def _attached(self, event: Attached) -> None:
        self._lane.regions[self._comms[event.window]].append(event.region)

    def _touch(self, event: Touch) -> None:
        lane = self._lane
        window = self._comms[event.window]
        frames = lane.sites.get(event.site, ())
        lane.local_accesses.append(LocalAccess(lane.rank, window, event, self._latest, frames))

    def _fault(self, event: Fault) -> None:
        self._lane.faults.append(replace(event, calls=self._indices(event.calls)))

    def _misuse(self, event: Misuse) -> None:
        self._lane.misuses.append(replace(event, calls=self._indices(event.calls)))

    def _unchecked(self, event: Unchecked) -> None:
        self._lane.unchecked.append(event)
        if event.cut:
            self._lane.cut = True

    def _end(self, event: End) -> None:
        self._lane.ending = replace(event, leaks=self._indices(event.leaks))
        indices = map(self._columns.operations.index_of, event.dropped)
        self.dropped = [index for index in indices if index is not None]
        self._lane.end = event.time + self._columns.shift
        self._at(event)

    def _swept(self, event: Swept) -> None:
        self._lane.empty = {self._comms[number] for number in event.empty if number in self._comms}
