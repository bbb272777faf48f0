"""Where puts and gets land in their targets' memory."""

from collections.abc import Sequence

from mpikit.prose import byte_range
from mpikit.trace.events import DYNAMIC
from mpikit.trace.families import Family
from mpikit.trace.model import Call, Communicator, Lane, Operation, Trace


def puts_and_gets(trace: Trace) -> Sequence[Operation]:
    """Those that move data, also if MPI refused them; without the repeats to the same bytes."""
    if not trace.windows:
        return ()
    accesses = trace.all_operations.where(
        lambda op: (
            op.kind in ("put", "get")
            and op.data
            and op.data.nbytes
            and op.comm in trace.lanes[op.peer].windows
        )
    )
    return accesses.one_of_each(trace.columns.operations.tag)


def is_dynamic(trace: Trace, op: Operation) -> bool:
    """Whether a put's or a get's displacement is itself an address."""
    size, _ = trace.lanes[op.peer].windows[op.comm]
    return size == DYNAMIC


def address_of(trace: Trace, op: Operation) -> int:
    """The address in its target at which a put's or a get's displacement points."""
    lane = trace.lanes[op.peer]
    size, unit = lane.windows[op.comm]
    regions = lane.regions[op.comm]
    return op.tag * unit + (regions[0].address if regions and size != DYNAMIC else 0)


def reach(trace: Trace, op: Operation) -> tuple[int, int]:
    """The address of the first byte that a put or a get names, and of the one past its last."""
    assert op.data
    low, high = op.data.reach or (0, op.data.nbytes)
    address = address_of(trace, op)
    return address + low, address + high


def name_bytes(lane: Lane, window: Communicator, first: int, end: int) -> str:
    """These addresses in words, counted from the start of their memory: "bytes 8 to 15"."""
    region = lane.regions[window].at(first)
    base = region.address if region else 0
    return byte_range(first - base, end - base)


def creations(lane: Lane) -> dict[Communicator, Call]:
    """The call with which the rank made each of its windows, except in earlier %%px cells."""
    windows = (window for window in lane.windows if not window.is_earlier)
    calls = lane.calls.where(lambda call: call.family is Family.CREATE_WINDOW and call.completes)
    return dict(zip(windows, calls, strict=False))
