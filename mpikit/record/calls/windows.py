"""One-sided communication: windows, their epochs, and the accesses within them."""

from dataclasses import dataclass, field
from numbers import Integral
from operator import index
from time import monotonic
from typing import Any

from mpi4py import MPI

from mpikit.record import buffers, strict
from mpikit.record.calls.handles import joining
from mpikit.record.calls.requests import finish, launch
from mpikit.record.datatypes import layout_of
from mpikit.record.failures import Invalid, Unknown
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.record.table import REAL, Row
from mpikit.trace.events import NOBODY, Data, Done, Mode, NewComm, OperationKind, Post

_POSTED, _COMPLETED = 0, 1  # the tags of the signals


@dataclass
class Window:
    context: Context
    fenced: bool = False
    locked: dict[int, int] = field(default_factory=dict)  # world rank: the lock's operation
    started: tuple[int, ...] = ()
    exposure: Pending | None = None
    accesses: dict[int, list[Pending]] = field(default_factory=dict)  # by target

    def signals(self, kind: OperationKind, ranks: tuple[int, ...], tag: int) -> tuple[Post, ...]:
        return tuple(Post(kind, self.context.number, r, tag, None, "signal") for r in ranks)

    def under_way(self, rank: int | None) -> list[Pending]:
        """The accesses to this rank of the window's group, or to all."""
        if rank is None:
            return [pending for each in list(self.accesses.values()) for pending in each]
        peers = self.context.peers
        return list(self.accesses.get(peers[int(rank)], ())) if 0 <= rank < len(peers) else []

    def settle(self, rec: Recorder, target: int | None = None) -> list[Done]:
        """The accesses to this target, or to all, are complete."""
        targets = list(self.accesses) if target is None else [target]
        return [d for t in targets for p in self.accesses.pop(t, []) for d in finish(rec, p)]


def _window(rec: Recorder, win: MPI.Win) -> Window:
    if not win:
        raise Invalid("the window is WIN_NULL")
    if win.handle not in rec.windows:
        raise Unknown
    window: Window = rec.windows[win.handle]
    return window


def create(rec: Recorder, row: Row, cls: type[MPI.Win], a: dict[str, Any]) -> Any:
    context = rec.context(a["comm"])
    first = rec.enter(f"Win.{row.name}", "all", (joining(row, context),))
    strict.synchronise(rec, row, cls, a)
    win = row.real(cls, *a.values())
    _, size, unit = win.attrs
    shape = (-1 if row.name == "Create_dynamic" else size, unit)
    made = NewComm(context.number, context.ranks, window=shape)
    rec.windows[win.handle] = Window(rec.adopt(win, made))
    rec.leave((Done(first),))
    return win


def end_accesses(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> None:
    """Make a call that completes accesses. It logs nothing, so any thread may use it.

    A buffer may lie in a window, which other ranks may use as soon as they have left a Fence or
    got a lock. So buffers are inspected before the call, and `strict` delivers its copies before
    it lets the others in.
    """
    window = rec.windows.get(win.handle)
    pendings = window.under_way(a.get("rank")) if window else []
    for hold in (hold for pending in pendings for hold in pending.holds):
        hold.inspect()
    unlocks = row.name.startswith("Unlock") and any(pending.shadowed for pending in pendings)
    real = REAL["Win." + row.name.replace("Unlock", "Flush")] if unlocks else row.real
    real(win, *a.values())
    for pending in pendings:
        pending.deliver()
    if unlocks:
        row.real(win, *a.values())
    elif row.name == "Fence" and strict.applies_to(rec, win):
        row.real(win, a["assertion"] & MPI.MODE_NOSUCCEED)


def fence(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> None:
    """Fence and Free, the collectives of a window."""
    window, handle = _window(rec, win), win.handle
    name = "Fence" if row.name == "Fence" else "Win.Free"
    first = rec.enter(name, "all", (joining(row, window.context),))
    if row.name == "Free" and (window.accesses or window.locked or window.started):
        starts = [p.holds[0].call for pendings in window.accesses.values() for p in pendings]
        rec.fault("open-epoch", starts[:1])
    end_accesses(rec, row, win, a)
    window.fenced = not a.get("assertion", 0) & MPI.MODE_NOSUCCEED
    if row.name == "Free":
        del rec.windows[handle]
    rec.leave((Done(first), *window.settle(rec)))


def _targets(window: Window, a: dict[str, Any]) -> tuple[int, ...]:
    context = window.context
    return (context.world_rank(a["rank"], "rank"),) if "rank" in a else context.ranks


def lock(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> None:
    window = _window(rec, win)
    targets = _targets(window, a)
    mode: Mode = "exclusive" if a.get("lock_type") == MPI.LOCK_EXCLUSIVE else "shared"
    posts = tuple(Post("lock", window.context.number, target, mode=mode) for target in targets)
    first = rec.enter(row.name, "opaque", posts)
    row.real(win, *a.values())
    window.locked |= {target: first + i for i, target in enumerate(targets)}
    window.fenced = False
    rec.leave()


def flush(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> None:
    """The Unlock and Flush families, at which a lazy MPI first waits for the lock."""
    window = _window(rec, win)
    targets = _targets(window, a)
    locked = [target for target in targets if target in window.locked]
    rec.enter(row.name, "opaque", (), tuple(window.locked[target] for target in locked))
    if not locked and targets != (NOBODY,):
        rec.fault("no-lock")
    end_accesses(rec, row, win, a)
    done = [done for target in targets for done in window.settle(rec, target)]
    if row.name.startswith("Unlock"):
        done += [Done(window.locked.pop(target)) for target in locked]
    rec.leave(tuple(done))


def post(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> None:
    window, origins = _window(rec, win), rec.world_ranks(a["group"])
    exposure = Pending(window.context, window.signals("receive", origins, _COMPLETED))
    first = rec.enter("Post", "local", window.signals("send", origins, _POSTED) + exposure.posts)
    row.real(win, *a.values())
    exposure.first, window.exposure = first + len(origins), exposure
    rec.leave(tuple(Done(first + i) for i in range(len(origins))))


def start(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> None:
    window, targets = _window(rec, win), rec.world_ranks(a["group"])
    first = rec.enter("Win.Start", "all", window.signals("receive", targets, _POSTED))
    row.real(win, *a.values())
    window.started, window.fenced = targets, False
    rec.leave(tuple(Done(first + i, rank, _POSTED) for i, rank in enumerate(targets)))


def complete(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> None:
    window = _window(rec, win)
    targets = window.started
    first = rec.enter("Complete", "opaque", window.signals("send", targets, _COMPLETED))
    end_accesses(rec, row, win, a)
    window.started = ()
    rec.leave((*(Done(first + i) for i in range(len(targets))), *window.settle(rec)))


def wait(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> Any:
    window, name, began = _window(rec, win), f"Win.{row.name}", monotonic()
    waits = tuple(window.exposure.operations) if window.exposure else ()
    if row.style == "blocking":
        rec.enter(name, "all", (), waits)
    rec.inside = True
    over = row.real(win)
    if row.style == "poll":
        if not over and rec.repeats((name, waits)):
            return over
        rec.enter(name, "poll", (), waits, time=began)
    rec.leave(tuple(finish(rec, window.exposure)) if over and window.exposure else ())
    return over


def _target(buffer: buffers.Buffer, a: dict[str, Any]) -> tuple[int, Data]:
    """The displacement, and what the call says that it finds there."""
    target = a.get("target", a.get("target_disp"))
    given: list[Any] = [target] if isinstance(target, Integral) else list(target or ())
    _, count, layout = buffer.pieces[0]
    count = index(given[1]) if len(given) > 1 else count
    layout = layout_of(given[2]) if len(given) > 2 else layout
    reach = layout.reach(count)
    data = Data(count * layout.size, layout.label, count, layout.signature, reach=reach)
    return index(given[0]) if given else 0, data


def access(rec: Recorder, row: Row, win: MPI.Win, a: dict[str, Any]) -> Any:
    """Put, Get and the accumulating calls."""
    window = _window(rec, win)
    peer = window.context.world_rank(a["target_rank"], "target_rank")
    if peer == NOBODY:
        rec.inside = True
        return row.real(win, *a.values())
    into = "result" if "result" in a else "origin" if row.name in ("Get", "Rget") else None
    written = buffers.simple(a[into]) if into else None
    reads = into != "origin" and a.get("op") != MPI.NO_OP
    read = buffers.simple(a["origin"]) if reads else None
    origin = read or written
    assert origin
    displacement, data = _target(origin, a)
    operation = Post("put" if read else "get", window.context.number, peer, displacement, data)
    pending = Pending(window.context, (operation,), rec.holds(read, written))
    if into:
        a[into] = pending.holds[-1].spec

    def real() -> Any:
        if not (window.fenced or peer in window.locked or peer in window.started):
            rec.fault("no-epoch")
        elif origin.data.nbytes > data.nbytes and read:
            rec.fault("target-too-small", (), f"{origin.data.nbytes:,} bytes into {data.nbytes:,}")
        return row.real(win, *a.values())

    if row.style == "nonblocking":
        request = launch(rec, row, pending, real)
    else:
        rec.activate(pending, rec.enter(row.name, "local", pending.posts))
        request = real()
        rec.leave()
    window.accesses.setdefault(peer, []).append(pending)
    return request
