"""Make a long run small again after its diagnosis."""

import gc

from mpikit.runs.result import Run
from mpikit.trace.build import trace_of

_MOST_CALLS_KEPT_AS_OBJECTS = 100_000


def drop_objects(run: Run) -> None:
    """Give the run a new trace, if its own has very many objects. Hold no reference to that one.

    The search for races in windows and files makes an object for every call. A long run would
    otherwise keep a gigabyte while the learner runs the cell again.
    """
    if run.trace.calls.table.room > _MOST_CALLS_KEPT_AS_OBJECTS:
        run.trace = trace_of(run.recording)
        gc.collect()  # the objects refer to each other
