"""Assertions on a window that are false, or that the ranks do not make together.

A rank itself sees a false NOPRECEDE or NOSUCCEED: see record/calls/epochs.py.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from mpikit.diagnose import advice
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import Place, about_places, group_repeats
from mpikit.diagnose.finding import Finding
from mpikit.trace import byte_sets
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Communicator, Lane, LocalAccess, Operation, Trace
from mpikit.trace.overlaps import NEVER, Use, unordered_pairs
from mpikit.trace.rows import Rows
from mpikit.trace.window_order import WindowOrder

_WHOLE_WINDOW = byte_sets.of_range(0, 1)


class _Breach(NamedTuple):
    """A call, and another rank's or an earlier one's that contradicts it."""

    title: str
    advice: Advice
    call: Call
    note: str
    other: Place


def broken_promises(trace: Trace) -> Iterator[Finding]:
    """The first false assertion, or lock on an exposed window. Others may follow from it."""
    if not trace.windows:
        return
    on_windows = trace.all_operations.where(lambda op: op.comm.is_window)
    breaches = chain(
        _false_nocheck_or_exposed_lock(trace, on_windows),
        _false_assertions(trace) if on_windows.where(lambda op: op.promises) else (),
    )
    for repeats in group_repeats(breaches, lambda each: (each.title, each.call.place))[:1]:
        places = [_at(each.call, each.note) for each in repeats] + [each.other for each in repeats]
        calls = [each.call for each in repeats]
        first = repeats[0]
        yield about_places(trace, "invalid-argument", first.title, places, first.advice, calls)


def _false_assertions(trace: Trace) -> Iterator[_Breach]:
    yield from _unequal_fences(trace)
    yield from _unequal_nocheck(trace)
    for lane in trace.lanes:
        if trace.all_operations.where(lambda op: "NOPUT" in op.promises):
            yield from _false_noput(lane)
        if lane.operations.where(lambda op: "NOSTORE" in op.promises):
            yield from _false_nostore(lane)


def _at(call: Call, note: str) -> Place:
    return Place(call.rank, call.line, note, call.frames)


def _false(name: str, op: Operation, promise: str, other: Place) -> _Breach:
    its_advice = advice.windows.FALSE_ASSERTION.fill(name=name)
    title = f"the assertion MODE_{name} is false"
    return _Breach(title, its_advice, op.start, f"promises that {promise}", other)


def _unequal(name: str, giver: Operation, other: Operation) -> _Breach:
    its_advice = advice.windows.UNEQUAL_ASSERTIONS.fill(name=name)
    title = f"only some of the ranks assert MODE_{name}"
    return _Breach(title, its_advice, giver.start, "asserts it", _at(other.start, "does not"))


def _unequal_fences(trace: Trace) -> Iterator[_Breach]:
    for collective in trace.collectives.one_of_each_sort():
        fences = [op for op in collective.operations.values() if op.family is Family.FENCE]
        for name in ("NOPRECEDE", "NOSUCCEED") if fences else ():
            givers = [op for op in fences if name in op.promises]
            for other in (op for op in fences if givers and name not in op.promises):
                yield _unequal(name, givers[0], other)


def _posts_and_starts(trace: Trace) -> Iterator[tuple[Operation, Operation]]:
    for signal in trace.signals:
        if signal.send.family is Family.WINDOW_POST and signal.receive:
            yield signal.send, signal.receive


def _unequal_nocheck(trace: Trace) -> Iterator[_Breach]:
    for pair in _posts_and_starts(trace):
        without, giver = sorted(pair, key=lambda op: "NOCHECK" in op.promises)
        if "NOCHECK" in giver.promises and "NOCHECK" not in without.promises:
            yield _unequal("NOCHECK", giver, without)


def _false_noput(lane: Lane) -> Iterator[_Breach]:
    """This rank's puts into a window whose owner has promised that none would come."""
    opened: dict[tuple[Communicator, int], Operation] = {}  # each target's Fence or Post
    for op in lane.operations:
        if op.collective and op.family is Family.FENCE:
            opened |= {(op.comm, rank): its for rank, its in op.collective.operations.items()}
        elif op.family is Family.WINDOW_START and op.message:
            opened[op.comm, op.peer] = op.message.send
        elif op.kind == "put" and op.access and op.access.epoch in ("fence", "start"):
            opening = opened.get((op.comm, op.peer))
            if opening and "NOPUT" in opening.promises:
                put = _at(op.start, f"writes into rank {op.peer}'s window")
                yield _false("NOPUT", opening, "nobody writes into its window next", put)


def _false_nostore(lane: Lane) -> Iterator[_Breach]:
    """This rank's promises that it has not changed its window since it last synchronised it."""
    stores: dict[int, list[LocalAccess]] = defaultdict(list)  # by the call before them
    for local in lane.local_accesses:
        by_get = local.touch.by_call and any(op.access for op in lane.calls[local.after].posts)
        if local.touch.writes and not by_get:
            stores[local.after].append(local)
    latest: dict[Communicator, LocalAccess] = {}
    for call in lane.calls if stores else ():
        latest |= {store.window: store for store in stores.get(call.index - 1, ())}
        for op in (*call.posts, *call.waits):
            store = latest.pop(op.comm, None) if op.kind not in ("put", "get") else None
            if store and "NOSTORE" in op.promises and op.start is call:
                yield _false("NOSTORE", op, "it has not changed its window", _store(lane, store))


def _store(lane: Lane, store: LocalAccess) -> Place:
    if store.touch.by_call:
        return _at(lane.calls[store.after], "changes it")
    return Place(lane.rank, store.touch.line, "changes it", store.frames)


def _false_nocheck_or_exposed_lock(trace: Trace, operations: Rows[Operation]) -> Iterator[_Breach]:
    """What must not happen at the same time, where nothing keeps it from doing so."""
    locks = operations.where(lambda op: op.kind == "lock" and op.peer >= 0 and not op.withdrawn)
    exposures = operations.where(lambda op: op.family is Family.WINDOW_POST and op.kind != "send")
    if not (locks and exposures) and not operations.where(lambda op: "NOCHECK" in op.promises):
        return
    order = WindowOrder(trace)
    for post, start in _posts_and_starts(trace):
        knows = order.clock(start.rank, start.start.index)[post.rank] >= post.start.index
        if "NOCHECK" in post.promises and "NOCHECK" in start.promises and not knows:
            late = _at(post.start, "may come later")
            yield _false("NOCHECK", start, "the target has already called Post", late)

    by_target: dict[tuple[Communicator, int], list[Use[Operation]]] = defaultdict(list)
    for op in (*locks, *exposures):
        kind = (op.mode, "NOCHECK" in op.promises and op.kind == "lock")
        clock = order.clock(op.rank, op.start.index)
        end = op.finish.index if op.finish else NEVER
        target = op.peer if op.kind == "lock" else op.rank
        by_target[op.comm, target].append(Use(op, _WHOLE_WINDOW, kind, clock, op.rank, end))
    for uses in by_target.values():
        for pair in unordered_pairs(uses, _must_not_meet):
            yield _meeting(*pair)


def _must_not_meet(one: tuple[str, bool], other: tuple[str, bool]) -> bool:
    """Each is an epoch's mode, which is "signal" for Post, and whether it is an unchecked lock."""
    modes, unchecked = zip(one, other, strict=True)
    if "signal" in modes:
        return modes != ("signal", "signal")
    return "exclusive" in modes and any(unchecked)


def _meeting(*pair: Operation) -> _Breach:
    other, lock = sorted(pair, key=lambda op: (op.kind == "lock", "NOCHECK" in op.promises))
    if other.kind == "lock":
        rival = _at(other.start, f"may lock rank {lock.peer}'s window meanwhile")
        return _false("NOCHECK", lock, "no other lock is in its way", rival)
    return _Breach(
        "a window may be locked while Post exposes it",
        advice.windows.LOCKED_WHILE_EXPOSED,
        lock.start,
        f"locks rank {lock.peer}'s window",
        _at(other.start, "exposes it, until Wait"),
    )
