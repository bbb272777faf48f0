"""One-sided calls whose types disagree with each other, or with what the window holds."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from mpikit.diagnose import advice, basic_types, words
from mpikit.diagnose.assemble import Remark, about_calls, group_repeats
from mpikit.diagnose.basic_types import are_bytes, size_of
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.messages import signatures_differ
from mpikit.trace.events import Data, Region, Touch
from mpikit.trace.model import Communicator, Lane, Operation, Trace
from mpikit.trace.regions import Regions
from mpikit.trace.window_addresses import (
    creations,
    is_dynamic,
    name_bytes,
    puts_and_gets,
    reach,
)

UNIT_IS_A_BYTE = "lets displacements count in bytes"
_MOST_TOUCHES = 64  # that tell the type of untyped memory


class Aim(NamedTuple):
    """A put or a get of numbers, and the typed memory in which it begins."""

    op: Operation
    data: Data
    region: Region

    @property
    def has_other_type(self) -> bool:
        """Whether it takes the items there for something else."""
        return basic_types.in_data(self.data) != {basic_types.real(self.region.dtype)}


def unlike_ends(trace: Trace) -> Iterator[Finding]:
    """Puts and gets whose own buffer has other basic types than they name for the target."""
    remarks = [
        Remark(op.start, f"has {words.contents(buffer)} here, and {words.contents(op.data)} there")
        for op in puts_and_gets(trace)
        if op.access and op.data
        for buffer in op.access.buffers
        if not are_bytes(buffer) and not are_bytes(op.data)
        if signatures_differ(buffer, op.data, min(buffer.nbytes, op.data.nbytes))
    ]
    if remarks:
        title = "a one-sided call names different types for its buffer and its target"
        yield about_calls(trace, "type-mismatch", title, remarks, advice.windows.UNLIKE_ENDS)


def unlike_window(trace: Trace) -> Iterator[Finding]:
    """Puts and gets that take a window's items for another type, or begin between two of them."""
    all_aims = list(aims(trace))
    mistyped = [aim for aim in all_aims if aim.has_other_type]
    for repeats in group_repeats(mistyped, lambda aim: aim.region.dtype):
        yield _other_type(trace, repeats)
    between = [aim for aim in all_aims if _begins_within_an_item(trace, aim)]
    if between and not mistyped:
        yield _between_items(trace, between)


def aims(trace: Trace) -> Iterator[Aim]:
    """The puts and gets for which both their own type and the window's are known."""
    operations = list(puts_and_gets(trace))
    if not operations:
        return
    written = {(op.peer, op.comm) for op in operations if op.kind == "put"}
    has_views = any(".view(" in text for text in (trace.source, *trace.files.values()))
    typed = [] if has_views else [_typed_regions(lane, written) for lane in trace.lanes]
    for op in operations if typed else ():
        first, _ = reach(trace, op)
        region = typed[op.peer][op.comm].at(first)
        if region and region.dtype and op.data and op.data.signature and not are_bytes(op.data):
            yield Aim(op, op.data, region)


def _typed_regions(
    lane: Lane, written: set[tuple[int, Communicator]]
) -> dict[Communicator, Regions]:
    """The rank's memory in each window, unless it uses that with several types.

    Untyped memory has the type in which its owner uses it. But a store may only clear it for other
    ranks, so stores count only where no rank puts anything.
    """
    touches: dict[Communicator, list[Touch]] = defaultdict(list)
    for local in lane.local_accesses:
        if not local.touch.by_call:
            touches[local.window].append(local.touch)
    typed: dict[Communicator, list[Region]] = {}
    for window, regions in lane.regions.items():
        declared = {region.dtype for region in regions}
        used = {touch.dtype for touch in touches[window]}
        if len(declared) > 1:  # a dynamic window, in which an address may change its type
            typed[window] = []
        elif any(declared):
            typed[window] = regions if used <= declared else []
        elif len(used) == 1 and "" not in used:
            stores_count = (lane.rank, window) not in written
            telling = (touch for touch in touches[window] if stores_count or not touch.writes)
            typed[window] = list(dict.fromkeys(map(_first_run, telling)))[-_MOST_TOUCHES:]
        else:
            typed[window] = []
    return {window: Regions(regions) for window, regions in typed.items()}


def _first_run(touch: Touch) -> Region:
    first = touch.bytes[0]
    return Region(first.start, first.length, touch.dtype, size_of(touch.dtype))


def _begins_within_an_item(trace: Trace, aim: Aim) -> bool:
    first, _ = reach(trace, aim.op)
    itemsize = min(aim.region.itemsize, size_of(basic_types.real(aim.region.dtype)))
    return (first - aim.region.address) % itemsize > 0


def _other_type(trace: Trace, repeats: list[Aim]) -> Finding:
    op, data, region = repeats[0]
    remarks = [Remark(aim.op.start, f"names {words.contents(aim.data)}") for aim in repeats]
    if made := creations(trace.lanes[op.peer]).get(op.comm):
        remarks.append(Remark(made, f"makes the window, which holds {region.dtype}"))
    return about_calls(
        trace,
        "type-mismatch",
        f"rank {op.rank}'s {op.start.name} moves {data.dtype}, but rank {op.peer}'s window holds"
        f" {region.dtype}",
        remarks,
        advice.windows.UNLIKE_WINDOW.fill(dtype=region.dtype),
    )


def _between_items(trace: Trace, repeats: list[Aim]) -> Finding:
    remarks = []
    for op, _, _ in repeats:
        where = name_bytes(trace.lanes[op.peer], op.comm, *reach(trace, op))
        remarks.append(Remark(op.start, f"reaches {where} of rank {op.peer}'s window"))
    op, _, region = repeats[0]
    lane = trace.lanes[op.peer]
    if is_dynamic(trace, op):
        its_advice = advice.windows.NOT_ATTACHED
    else:
        its_advice = advice.windows.UNIT_FORGOTTEN.fill(itemsize=region.itemsize)
        if made := creations(lane).get(op.comm):
            _, unit = lane.windows[op.comm]
            note = UNIT_IS_A_BYTE if unit == 1 else f"has a disp_unit of {unit}"
            remarks.insert(0, Remark(made, note))
    title = f"a one-sided call begins in the middle of one of the window's {region.dtype} items"
    return about_calls(trace, "invalid-argument", title, remarks, its_advice)
