"""Log a fault when a call does not fit the epochs that its rank has open on the window.

Each check follows the call's entry. The call is made all the same: MPI may refuse it, hang or go
on, and the finding is the same.
"""

from mpi4py import MPI

from mpikit.record.calllog import Invocation
from mpikit.record.state import HeldLock, Window
from mpikit.trace.events import NOBODY, Epoch
from mpikit.trace.families import Family

_ASSERTIONS = {
    "NOCHECK": MPI.MODE_NOCHECK,
    "NOSTORE": MPI.MODE_NOSTORE,
    "NOPUT": MPI.MODE_NOPUT,
    "NOPRECEDE": MPI.MODE_NOPRECEDE,
    "NOSUCCEED": MPI.MODE_NOSUCCEED,
}
_ALLOWED_ASSERTIONS = {
    Family.FENCE: MPI.MODE_NOSTORE | MPI.MODE_NOPUT | MPI.MODE_NOPRECEDE | MPI.MODE_NOSUCCEED,
    Family.WINDOW_POST: MPI.MODE_NOCHECK | MPI.MODE_NOSTORE | MPI.MODE_NOPUT,
    Family.WINDOW_START: MPI.MODE_NOCHECK,
    Family.LOCK: MPI.MODE_NOCHECK,
}
_UNLOCK = Family.UNLOCK  # Python looks a member of an enumeration up slowly


def promises(call: Invocation) -> tuple[str, ...]:
    """The names of the call's assertions."""
    assertion = call.arguments["assertion"]
    return tuple(name for name, bit in _ASSERTIONS.items() if assertion & bit) if assertion else ()


def towards(window: Window, target: int) -> Epoch:
    """The epoch that lets this rank access the target, if there is one."""
    if target in window.locks:
        return "lock"
    if target in window.started:
        return "start"
    return "fence" if window.fenced else ""


def check_fence(call: Invocation, window: Window) -> None:
    """Check a Fence."""
    _check_assertion(call)
    if (opener := _open_epoch(window)) is not None:
        _fault(call, window, "epochs-overlap", opener)
    elif window.first_fenced is not None and call.arguments["assertion"] & MPI.MODE_NOPRECEDE:
        _fault(call, window, "false-noprecede", window.first_fenced)


def check_lock(call: Invocation, window: Window, targets: tuple[int, ...]) -> None:
    """Check a Lock or Lock_all. Several targets may be locked at once, but none twice."""
    if targets == (NOBODY,):
        return
    for target in targets:
        if target in window.locks:
            _fault(call, window, "locked-twice", window.locks[target].call)
            return
    _check_opening(call, window, window.started_by)


def check_start(call: Invocation, window: Window) -> None:
    """Check a Start."""
    _check_opening(call, window, _access_epoch(window))


def check_post(call: Invocation, window: Window) -> None:
    """Check a Post."""
    _check_opening(call, window, window.posted_by)


def check_unlock_or_flush(call: Invocation, window: Window, locks: list[HeldLock]) -> None:
    """Check a call of the Unlock and Flush families, whose targets have these locks."""
    if not locks:
        _fault(call, window, "no-lock")
    elif call.method.family is _UNLOCK and locks[0].is_of_all == bool(call.values):
        _fault(call, window, "wrong-unlock", locks[0].call)


def report_access_without_epoch(call: Invocation, window: Window) -> None:
    """Log the fault of a Put, a Get or an accumulating call that no epoch allows."""
    if window.last_fence is not None:
        _fault(call, window, "false-nosucceed", window.last_fence)
    else:
        _fault(call, window, "no-epoch")


def check_free(call: Invocation, window: Window) -> None:
    """Check the freeing of a window."""
    if (opener := _open_epoch(window)) is not None:
        _fault(call, window, "freed-in-epoch", opener)
    elif window.first_fenced is not None:
        _fault(call, window, "open-epoch", window.first_fenced)


def check_closing(call: Invocation, window: Window, opener: int | None, name: str) -> None:
    """Check a Complete, Wait or Test. `opener` is the open Start or Post, which has this name."""
    if opener is None:
        _fault(call, window, "not-opened", detail=name)


def _fault(
    call: Invocation, window: Window, problem: str, earlier: int | None = None, detail: str = ""
) -> None:
    """Log the window's first fault only. If MPI goes on, the others follow from it."""
    if not window.has_fault:
        window.has_fault = True
        call.log.fault(problem, earlier, detail)


def _check_opening(call: Invocation, window: Window, opener: int | None) -> None:
    """Check a call that opens an epoch, which must not overlap the one from `opener`."""
    if call.values[-1]:
        _check_assertion(call)
    if opener is not None:
        _fault(call, window, "epochs-overlap", opener)
    elif window.first_fenced is not None:
        _fault(call, window, "fence-missing", window.first_fenced)


def _check_assertion(call: Invocation) -> None:
    if call.arguments["assertion"] & ~_ALLOWED_ASSERTIONS[call.method.family]:
        call.log.fault("foreign-assertion")


def _access_epoch(window: Window) -> int | None:
    """The index of a Lock or Start whose epoch is open, if there is one."""
    locks = (lock.call for target, lock in window.locks.items() if target != NOBODY)
    return next(locks, window.started_by)


def _open_epoch(window: Window) -> int | None:
    """The index of a Lock, Start or Post whose epoch is open, if there is one."""
    opener = _access_epoch(window)
    return window.posted_by if opener is None else opener
