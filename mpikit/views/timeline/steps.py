"""Change the logical clock for drawing."""

import numpy as np

from mpikit.trace import arrays
from mpikit.trace.arrays import Times
from mpikit.trace.clocks import Points, all_in_vain
from mpikit.trace.model import Trace

_STEP_INSET = 0.09  # the share of a logical step that is left free on each side of a call
_POLLS_SHARE = 0.4  # of a step, that polls which found nothing take from the next call
_FOLDED_LENGTH = 48  # steps; about so many are in sight in a picture with folds


def spaced_out(trace: Trace, steps: Times, is_folded: bool) -> Times:
    """Make gaps between calls, and room for polls that found nothing and for calls that hang."""
    points = Points(trace)
    times = steps.copy()
    entries = times[points.entries]
    exits = times[points.exits]
    _widen_polls(trace, entries, exits)
    insets = _STEP_INSET * np.minimum(exits - entries, 1)
    entries += insets
    exits -= insets
    # The clock gives a call that hangs two steps. After a long run, give it a sixth of the length.
    length = times.max()
    hangs_until = length + max(0, (_FOLDED_LENGTH if is_folded else length) / 6 - 2)
    for lane in trace.lanes:
        if lane.current:
            times[points.exit(lane.current)] = hangs_until
            times[points.end(lane.rank)] = hangs_until
    return times


def _widen_polls(trace: Trace, entries: Times, exits: Times) -> None:
    """Give the polls that found nothing the start of the next call's time, as they have none.

    If that call is a poll too, they get all the time for which it seems to wait.
    """
    in_vain = all_in_vain(trace)
    failed = arrays.rows_with(in_vain)
    if not len(failed):
        return
    others = arrays.rows_with(~in_vain)
    nexts = np.append(others, len(in_vain))[others.searchsorted(failed)]
    lane_ends = np.array(trace.columns.first_calls[1:])
    has_next = nexts < lane_ends[trace.columns.ranks_of(failed)]
    failed = failed[has_next]
    nexts = nexts[has_next]
    places = arrays.places_in_runs(nexts)
    counts = places + nexts - failed
    starts = entries[nexts]
    lengths = exits[nexts] - starts
    is_poll = trace.calls.table.by_row(lambda call: call.kind == "poll")[nexts] > 0
    waited = np.where(is_poll, np.maximum(lengths - 1, lengths / 2), _POLLS_SHARE)
    entries[failed] = starts + waited * places / counts
    exits[failed] = starts + waited * (places + 1) / counts
    entries[nexts] = exits[nexts - 1]
