"""Cut a run into phases that cannot race with each other, and find those that only repeat one.

A *phase* ends with a blocking collective in which every rank waits for every other, such as a
Fence, if nothing is open across it. So all that is done in one phase comes before all of the next.
"""

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import NONE, Flags, Ints
from mpikit.trace.model import Collective, Trace
from mpikit.trace.order import possible_causes


def unrepeated_calls(trace: Trace) -> Flags:
    """By call, whether it is in the first of the phases that are alike, or ends the one before.

    Phases are alike if their ranks do the same with the same bytes, and with the same partners.
    """
    ends = _ends_of_phases(trace)
    is_end = np.zeros(len(trace.calls), np.bool_)
    is_end[ends] = True
    # Each rank has the same number of ends, and after its last one a phase that is always kept.
    ranks = trace.columns.ranks_of(np.arange(len(is_end)))
    phases = arrays.offsets(is_end)[:-1] - ranks * ends.shape[1]
    places = arrays.places_in_runs(phases * trace.size + ranks)

    weights = np.zeros(ends.shape[1] + 1, np.uint64)
    rows, descriptions = _operations(trace, places)
    np.add.at(weights, phases[rows], arrays.weights_of(descriptions))
    rows, descriptions = _local_accesses(trace, places)
    np.add.at(weights, phases[rows], arrays.weights_of(descriptions))
    # What a rank does just after a phase's last call belongs to the next phase too.
    at_end = is_end[rows]
    np.add.at(weights, phases[rows[at_end]] + 1, arrays.weights_of(descriptions[at_end]) << 1)

    is_kept = np.zeros(len(weights), np.bool_)
    is_kept[np.unique(weights, return_index=True)[1]] = True
    is_kept[[0, -1]] = True
    calls: Flags = is_kept[phases]
    calls[ends[:, is_kept[1:]]] = True
    return calls


def _ends_of_phases(trace: Trace) -> Ints:
    """The rows of the calls that end a phase: for each rank, one for each phase."""
    columns = trace.columns.operations
    matching = trace.columns.matching
    collectives = trace.collectives.where(lambda each: _holds_every_rank(each, trace.size)).rows
    members = matching.first_member[collectives] + np.arange(trace.size)[:, np.newaxis]
    ends = columns.start[matching.members[members]]
    is_in_order = (np.diff(ends) > 0).all()
    if not is_in_order or (columns.finish == NONE).any():
        return np.empty((trace.size, 0), np.int32)

    is_end = np.zeros(len(trace.calls), np.bool_)
    is_end[ends] = True
    ends_before = arrays.offsets(is_end)
    ranks = trace.columns.ranks_of(columns.start)
    first = ends_before[columns.start] - ranks * len(collectives)
    last = ends_before[columns.finish] - ranks * len(collectives)
    last = np.maximum(last, arrays.look_up(last, matching.partner))
    # An operation, or its message, is open across the ends from its first phase up to its last.
    changes = np.bincount(first, minlength=len(collectives) + 1)
    changes -= np.bincount(last, minlength=len(collectives) + 1)
    closed: Ints = ends[:, changes.cumsum()[:-1] == 0]
    return closed


def _holds_every_rank(collective: Collective, size: int) -> bool:
    members = collective.operations.values()
    return len(members) == size and all(
        op.finish is op.start and len(set(possible_causes(op.start))) == size for op in members
    )


def _operations(trace: Trace, places: Ints) -> tuple[Ints, Ints]:
    """The call of each operation, and a number for what the operation does, and when."""
    columns = trace.columns.operations
    operations = trace.all_operations
    has_bytes = operations.table.by_row(lambda op: op.kind in ("put", "get"))
    starts = places[columns.start]
    return columns.start, arrays.number_alike(
        operations.sorts,
        columns.tag * has_bytes,
        starts,
        arrays.look_up(places, columns.finish),
        arrays.look_up(starts, trace.columns.matching.partner),
    )


def _local_accesses(trace: Trace, places: Ints) -> tuple[Ints, Ints]:
    """The same for each load and store, with numbers that no operation has."""
    accesses = [each for lane in trace.lanes for each in lane.local_accesses if each.after != NONE]
    rows = arrays.ints(trace.columns.first_calls[each.rank] + each.after for each in accesses)
    known: dict[object, int] = {}
    touches = arrays.ints(
        known.setdefault((each.rank, each.touch), len(known)) for each in accesses
    )
    return rows, arrays.number_alike(touches, places[rows]) + len(trace.all_operations)
