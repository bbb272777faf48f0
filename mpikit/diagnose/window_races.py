"""Accesses to the same bytes of a window that nothing orders."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

from mpikit.diagnose import advice, basic_types, window_types
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import MOST_ROWS, Place, about_places
from mpikit.diagnose.finding import Finding
from mpikit.trace import byte_sets
from mpikit.trace.events import COMPARE_AND_SWAP, Epoch
from mpikit.trace.excerpts import excerpt
from mpikit.trace.families import Family
from mpikit.trace.garbage import collector_paused
from mpikit.trace.model import Call, Communicator, Trace
from mpikit.trace.overlaps import Use, unordered_pairs
from mpikit.trace.phases import unrepeated_calls
from mpikit.trace.window_accesses import WindowAccess
from mpikit.trace.window_addresses import creations, is_dynamic, name_bytes
from mpikit.trace.window_order import WindowOrder

# Locks are made of Compare_and_swap with other reductions, which every MPI keeps atomic.
_GOES_WITH_ANY = frozenset({"MPI.NO_OP", COMPARE_AND_SWAP})

_MANY_CALLS = 1000
_MOST_UNREPEATED = 0.25  # as a share of all calls


class _Race(NamedTuple):
    first: WindowAccess
    second: WindowAccess  # it does not begin before the first


class _Kind(NamedTuple):
    """All that decides whether two accesses to one byte need an order."""

    rank: int
    window: Communicator
    epoch: Epoch  # empty for the owner's own access
    writes: bool
    atomic: str
    items: tuple[frozenset[str], int] | None  # an atomic one's basic types, and where they begin
    locks: frozenset[tuple[Communicator, int, str]]  # window, target and mode
    on_flag: bool
    fills: bool  # it gives a new window its first values


def races(trace: Trace) -> Iterator[Finding]:
    """One finding for all races, since one missing synchronisation often makes several."""
    if not trace.windows:
        return
    # An excerpt has less order than the whole run, so it has every race among its calls.
    shorter = _without_repeated_phases(trace)
    if shorter and not _search(shorter)[1]:
        return
    order, found = _search(trace)
    if found:
        yield _finding(trace, order, found)


def _without_repeated_phases(trace: Trace) -> Trace | None:
    """An excerpt, if the run is mostly repeats. The order that locks give is never repeated."""
    if len(trace.calls) < _MANY_CALLS or trace.operations("lock"):
        return None
    wanted = unrepeated_calls(trace)
    return excerpt(trace, wanted) if wanted.mean() < _MOST_UNREPEATED else None


@collector_paused()
def _search(trace: Trace) -> tuple[WindowOrder, list[_Race]]:
    order = WindowOrder(trace)
    return order, [race for accesses in order.memories for race in _races(trace, order, accesses)]


def unlike_accumulates(trace: Trace) -> Iterator[Finding]:
    """The races, if a window is accumulated into with several types.

    One of those types is then not the window's, but their race says more.
    """
    types: dict[tuple[Communicator, int], set[str]] = defaultdict(set)
    for op in trace.operations("put").one_of_each_sort() if trace.windows else ():
        if op.access and op.access.atomic and op.data:
            types[op.comm, op.peer].update(name for name, _ in op.data.signature)
    if any(len(names) > 1 for names in types.values()):
        yield from races(trace)


def _races(trace: Trace, order: WindowOrder, accesses: list[WindowAccess]) -> Iterator[_Race]:
    filling = _filling(trace, accesses)
    for store in filling:  # it follows no poll, so it has learnt of no other rank's write
        store.returned = False
    uses = (
        Use(
            each,
            each.bytes,
            _kind(each, each in order.on_flags, each in filling),
            order.start_of(each),
            each.end_rank,
            each.end,
        )
        for each in accesses
        if order.is_placed(each)
    )
    for first, second in unordered_pairs(uses, _clash):
        if not order.ends_before(first, second) and not order.ends_before(second, first):
            yield _Race(first, second)


def _filling(trace: Trace, accesses: list[WindowAccess]) -> set[WindowAccess]:
    """The stores with which the owner begins, just after it has made the window."""
    stores = set()
    for access in (each for each in accesses if not each.op):
        calls = trace.lanes[access.rank].calls
        is_first = access.entered >= 0 and calls[access.entered].family is Family.CREATE_WINDOW
        if not is_first or access.reads:
            break
        stores.add(access)
    return stores


def _kind(access: WindowAccess, on_flag: bool, fills: bool) -> _Kind:
    items = None
    if access.atomic and access.op and access.op.data and access.bytes:
        data = access.op.data
        types = frozenset([name for name, _ in data.signature])
        items = (types, access.bytes[0].start % basic_types.item_size(data))
    locks = frozenset([(lock.comm, lock.peer, lock.mode) for lock in access.locks])
    return _Kind(
        access.rank,
        access.window,
        access.epoch,
        access.writes,
        access.atomic,
        items,
        locks,
        on_flag,
        fills,
    )


def _clash(one: _Kind, other: _Kind) -> bool:
    if not (one.writes or other.writes):
        return False
    epochs = {one.epoch, other.epoch}
    # The owner's access is listed once for each window, and clashes with no other of its own.
    if "" in epochs and (len(epochs) == 1 or one.window is not other.window):
        return False
    if _are_atomic_together(one, other) or _exclude_each_other(one, other):
        return False
    if (one.on_flag or other.on_flag) and epochs <= {"", "lock"}:
        return (one.fills or other.fills) and one.writes and other.writes
    return True


def _are_atomic_together(one: _Kind, other: _Kind) -> bool:
    """Whether both accumulate alike. MPI also keeps one rank's accumulating calls in order."""
    if not (one.atomic and other.atomic) or one.items != other.items:
        return False
    reductions = {one.atomic, other.atomic} - _GOES_WITH_ANY
    return len(reductions) < 2 or one.rank == other.rank


def _exclude_each_other(one: _Kind, other: _Kind) -> bool:
    return one.rank != other.rank and any(
        lock[:2] == other_lock[:2] and "exclusive" in (lock[2], other_lock[2])
        for lock, other_lock in product(one.locks, other.locks)
    )


# The words


def _finding(trace: Trace, order: WindowOrder, found: list[_Race]) -> Finding:
    """The finding explains the earliest race, and shows one for each other pair of lines."""
    found.sort(key=lambda race: sum(order.start_of(race.second)))
    by_lines: dict[frozenset[object], _Race] = {}
    for race in found:
        by_lines.setdefault(frozenset((each.line, each.frames) for each in race), race)
    shown = list(by_lines.values())[: MOST_ROWS // 2]
    first, second = found[0]
    its_advice, cause = _explain(trace, order, found)
    places = [place for race in shown for place in _places(trace, race)]
    calls = [access.call for race in shown for access in race]
    if cause:
        call, note = cause
        places.insert(2, Place(call.rank, call.line, note, call.frames))
    title = (
        f"{_name(first)} and {_name(second, first)} reach the same bytes of rank {first.owner}'s"
        " window, in no certain order"
    )
    return about_places(trace, "data-race", title, places, its_advice, calls)


def _name(access: WindowAccess, other: WindowAccess | None = None) -> str:
    """An access in words: "rank 1's Put", or "its Get" after another of the same rank."""
    what = access.call.name if access.call else "store" if access.writes else "load"
    if other is None or other.rank != access.rank:
        return f"rank {access.rank}'s {what}"
    is_repeat = access.call and other.call and other.call.name == what
    return f"its later {what}" if is_repeat else f"its {what}"


def _places(trace: Trace, race: _Race) -> Iterator[Place]:
    shared = byte_sets.first_shared(race.first.bytes, race.second.bytes)
    for access in race:
        whose = f"rank {access.owner}'s window" if access.op else "its own window"
        if shared:
            whose = f"{name_bytes(trace.lanes[access.owner], access.window, *shared)} of {whose}"
        note = f"{'writes' if access.writes else 'reads'} {whose}"
        if race.first.atomic and race.second.atomic and access.op and access.op.data:
            note += f", with {access.atomic} on {access.op.data.dtype}"
        yield Place(access.rank, access.line, note, access.frames)


_Cause = tuple[Call, str] | None  # a further call to show, and the note on it


def _explain(trace: Trace, order: WindowOrder, found: list[_Race]) -> tuple[Advice, _Cause]:
    """The advice for the first of these races."""
    race = first, second = found[0]
    if itemsize := _forgotten_unit(trace, race):
        made = creations(trace.lanes[first.owner]).get(first.window)
        cause = (made, window_types.UNIT_IS_A_BYTE) if made else None
        return advice.windows.UNIT_FORGOTTEN.fill(itemsize=itemsize), cause
    if first.atomic and second.atomic:
        return advice.windows.UNLIKE_ACCUMULATES, None
    if _is_lost_update(found):
        return advice.windows.LOST_UPDATE, None
    epochs = {first.epoch, second.epoch} - {""}
    has_begun = order.start_of(second)[first.rank] >= first.entered
    if first.epoch == "lock" and has_begun:
        cause = _local_completion(first)
        if first.rank == second.rank:
            return advice.windows.FLUSH_BETWEEN, cause
        return advice.windows.FLUSH_BEFORE_TELLING, cause
    if epochs == {"lock"} and _filling(trace, list(race)):
        return advice.windows.BARRIER_AFTER_FILLING, None
    if all(each.op and each.writes for each in race) and first.rank != second.rank:
        return advice.windows.TWO_WRITERS, None
    if "fence" in epochs:
        return advice.windows.FENCE_BETWEEN, None
    if "start" in epochs:
        return advice.windows.EXPOSED_MEANWHILE, None
    return advice.windows.NOBODY_WAITS, None


def _forgotten_unit(trace: Trace, race: _Race) -> int:
    """The size of the items, if displacements count in bytes and so make parts of them overlap."""
    first, second = (access.op for access in race)
    if not (first and second and first.data):
        return 0
    _, unit = trace.lanes[first.peer].windows[first.comm]
    itemsize = basic_types.item_size(first.data)
    counts_bytes = unit == 1 and not is_dynamic(trace, first)
    return itemsize if counts_bytes and (first.tag - second.tag) % itemsize else 0


def _is_lost_update(found: list[_Race]) -> bool:
    """Whether several ranks put the bytes of the first race, and one of them gets them before."""
    where = found[0].first
    accesses = {
        each
        for race in found
        for each in race
        if each.op and not each.atomic and (each.owner, each.bytes) == (where.owner, where.bytes)
    }
    in_order = sorted(accesses, key=lambda each: each.entered)
    last_put = {each.rank: each.entered for each in in_order if each.writes}
    gets = (each for each in accesses if each.reads)
    return len(last_put) > 1 and any(get.entered < last_put.get(get.rank, -1) for get in gets)


def _local_completion(access: WindowAccess) -> _Cause:
    finish = access.op.finish if access.op else None
    if finish and finish.index < access.end:
        return finish, "frees the buffer, but the data may still be on its way"
    return None
