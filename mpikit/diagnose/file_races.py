"""Reads and writes of the same bytes of a file, with nothing to order them.

Any chain of messages and collectives counts as an order. The standard also asks for `Sync` on both
sides of it, but many programs leave that out, and a local file system does not need it.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator
from functools import cached_property
from operator import ne
from pathlib import PurePath
from typing import NamedTuple

from mpikit.diagnose import advice, words
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import Remark, about_calls
from mpikit.diagnose.files import latest_view
from mpikit.diagnose.finding import Finding
from mpikit.prose import byte_range, plural
from mpikit.trace import byte_sets, order
from mpikit.trace.events import ByteSet, FileAccess
from mpikit.trace.families import Family
from mpikit.trace.file_bytes import accesses, bytes_used
from mpikit.trace.model import Operation, Trace
from mpikit.trace.overlaps import Use, unordered_pairs

_END_OF_FILE = byte_sets.of_range(0, 1)  # stands for the one place at which all appends meet
_SHARED_POINTERS = ("shared", "ordered")


class _Kind(NamedTuple):
    writes: bool
    atomic: bool


class _Race(NamedTuple):
    """Two accesses, of which the second does not come before the first."""

    first: Operation
    second: Operation
    at_end: bool = False  # both append


def races(trace: Trace) -> Iterator[Finding]:
    """The first race in each file. Files whose races are at the same lines give one finding."""
    if not trace.open_files or _has_hidden_order(trace):
        return
    reported_places = set()
    search = _Search(trace)
    for operations in _by_file(trace):
        if race := next(search.races(operations), None):
            places = frozenset((race.first.start.place, race.second.start.place))
            if places not in reported_places:
                reported_places.add(places)
                yield _finding(trace, race, search.bytes)


def opened_too_soon(trace: Trace) -> Iterator[Finding]:
    """Ranks that ended because a file was not there, while another rank was about to create it.

    With other timing they would have found the file, and raced with its writer.
    """
    failed = [
        op
        for lane in trace.lanes
        if lane.state == "raised" and lane.calls
        for op in lane.calls[-1].posts
        if op.family is Family.OPEN_FILE and op.start.error.startswith("ERR_NO_SUCH_FILE")
    ]
    if not failed or _has_hidden_order(trace):
        return
    creators = [
        op
        for op in trace.operations("collective")
        if "MODE_CREATE" in _arguments(op).get("amode", "") and not op.start.error
    ]
    clocks = order.possible_clocks(trace)
    remarks = []
    for op in failed:
        clock = clocks[op.rank][op.start.index]
        for creator in creators:
            is_unordered = creator.rank != op.rank and clock[creator.rank] < creator.start.index
            if is_unordered and _arguments(creator)["filename"] == _arguments(op)["filename"]:
                remarks.append(Remark(creator.start, "creates the file"))
                remarks.append(Remark(op.start, "does not find it"))
                break
    if remarks:
        title = "a file is opened before another rank has created it"
        yield about_calls(trace, "data-race", title, remarks, advice.files.OPENED_TOO_SOON)


def _arguments(op: Operation) -> dict[str, str]:
    return dict(op.part.common) if op.part else {}


def _has_hidden_order(trace: Trace) -> bool:
    """Whether ranks may take turns by a window's lock, or by calls that are not checked."""
    return any(lane.unchecked for lane in trace.lanes) or any(trace.operations("lock"))


def _by_file(trace: Trace) -> Iterator[list[Operation]]:
    """The accesses to each file that is written. One path on two hosts may be two files."""
    files: dict[Hashable, list[Operation]] = defaultdict(list)
    for op in accesses(trace):
        host = trace.lanes[op.comm.ranks[0]].host
        files[host, op.comm.path].append(op)
    for operations in files.values():
        if any(_access(op).writes for op in operations):
            yield operations


def _access(op: Operation) -> FileAccess:
    assert op.file
    return op.file


class _Search:
    """Finds the races of one trace, and works out its order only if some file needs that."""

    def __init__(self, trace: Trace) -> None:
        self._trace = trace

    @cached_property
    def _clocks(self) -> order.VectorClocks:
        return order.possible_clocks(self._trace)

    @cached_property
    def bytes(self) -> dict[Operation, ByteSet]:
        """The bytes of each access for which they are known."""
        return bytes_used(self._trace, turn=lambda op: (sum(self._clock(op)), -op.rank))

    def races(self, operations: list[Operation]) -> Iterator[_Race]:
        """The races among the accesses to one file."""
        appends = [
            self._use(op, _END_OF_FILE, op.rank)
            for op in operations
            if _access(op).appends and _access(op).data.nbytes and not _access(op).atomic
        ]
        for first, second in unordered_pairs(appends, ne):
            yield _Race(first, second, at_end=True)

        known = [op for op in operations if op in self.bytes]
        uses = [
            self._use(op, self.bytes[op], _Kind(_access(op).writes, _access(op).atomic))
            for op in known
        ]
        has_own_parts = None
        for first, second in unordered_pairs(uses, _clash):
            if _share_a_pointer(first, second):
                continue
            if self._are_the_same_write(first, second):
                if has_own_parts is None:
                    has_own_parts = self._ranks_write_own_parts(known)
                if has_own_parts:  # a header. Without those, the offsets were forgotten.
                    continue
            yield _Race(first, second)

    def _clock(self, op: Operation) -> list[int]:
        clock = list(self._clocks[op.rank][op.start.index])
        clock[op.rank] = op.start.index
        return clock

    def _use(self, op: Operation, byte_set: ByteSet, kind: Hashable) -> Use[Operation]:
        """An access is over once its rank enters a later call. A lost request has its own rule."""
        last_call = op.finish or op.start
        return Use(op, byte_set, kind, self._clock(op), op.rank, last_call.index + 1)

    def _written(self, op: Operation) -> Hashable:
        return self.bytes[op], _access(op).checksum

    def _are_the_same_write(self, one: Operation, other: Operation) -> bool:
        return _access(one).checksum is not None and self._written(one) == self._written(other)

    def _ranks_write_own_parts(self, operations: list[Operation]) -> bool:
        """Whether several ranks each write somewhere that no other does."""
        writes = {(self.bytes[op], op.rank) for op in operations if _access(op).writes}
        writers = Counter(byte_set for byte_set, _ in writes)
        owners = {rank for byte_set, rank in writes if writers[byte_set] == 1}
        return len(owners) > 1


def _clash(one: _Kind, other: _Kind) -> bool:
    return (one.writes or other.writes) and not (one.atomic and other.atomic)


def _share_a_pointer(one: Operation, other: Operation) -> bool:
    """Whether both use one shared file pointer, with which MPI keeps accesses apart."""
    pointers = (_access(one).pointer, _access(other).pointer)
    return one.comm is other.comm and all(pointer in _SHARED_POINTERS for pointer in pointers)


def _finding(trace: Trace, race: _Race, used: dict[Operation, ByteSet]) -> Finding:
    pair = sorted((race.first, race.second), key=lambda op: (op.rank, op.index))
    one, other = pair
    name = PurePath(one.comm.path).name
    if race.at_end:
        title = f"two ranks append to {name}, in no certain order"
        remarks = [Remark(op.start, "writes at the end of the file") for op in pair]
        return about_calls(trace, "data-race", title, remarks, advice.files.APPENDED_TOGETHER)
    who = "two writes" if _access(one).writes == _access(other).writes else "a write and a read"
    shared = byte_sets.first_shared(used[one], used[other])
    which = byte_range(*shared) if shared else "the same bytes"
    title = f"{who} use {which} of {name}, in no certain order"
    remarks = [remark for op in pair if (remark := _what_placed(trace, op))]
    remarks += [Remark(op.start, _describe(op, used[op])) for op in pair]
    for op in pair:
        if op.finish and op.finish is not op.start:
            remarks.append(Remark(op.finish, f"completes the {words.file_action(op)}"))
    return about_calls(trace, "data-race", title, remarks, _advice(one, other, used))


def _what_placed(trace: Trace, op: Operation) -> Remark | None:
    """The Seek just before an access, or else its Set_view: the mistake may be in that call."""
    calls = trace.lanes[op.rank].calls
    previous = calls[op.start.index - 1] if op.start.index else None
    if previous and previous.family is Family.SEEK and _access(op).pointer == "individual":
        return Remark(previous, "moves its file pointer")
    view = latest_view(trace, op)
    return Remark(view, "sets its view") if view else None


def _describe(op: Operation, byte_set: ByteSet) -> str:
    start = byte_set[0].start
    nbytes = _access(op).data.nbytes
    if byte_set == byte_sets.of_range(start, start + nbytes):
        return f"{words.file_action(op)}s {byte_range(start, start + nbytes)}"
    size = plural(nbytes, "byte")
    return f"{words.file_action(op)}s {size} through its view, from byte {start:,} on"


def _advice(one: Operation, other: Operation, used: dict[Operation, ByteSet]) -> Advice:
    first = _access(one)
    second = _access(other)
    if one.rank == other.rank:
        return advice.files.OWN_ACCESS_PENDING
    if first.writes != second.writes:
        is_one_open = one.comm is other.comm
        return advice.files.READ_DURING_WRITE if is_one_open else advice.files.OPENED_TOO_SOON
    if (first.pointer in _SHARED_POINTERS) != (second.pointer in _SHARED_POINTERS):
        return advice.files.SHARED_POINTER_NOT_MOVED
    distance = abs(used[one][0].start - used[other][0].start)
    if not distance and one.start.place == other.start.place:
        return advice.files.SAME_BYTES
    itemsize = first.data.nbytes // first.data.count
    # The part of a later rank starts as many bytes further on as it should start items.
    if itemsize > 1 and distance == (other.rank - one.rank) * first.data.count:
        return advice.files.OFFSET_IN_ITEMS.fill(itemsize=itemsize)
    return advice.files.OVERLAPPING_PARTS
