"""Turn a recording into its trace and its findings."""

import gc

from mpikit.diagnose.endings import Stop
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.rules import diagnose
from mpikit.trace.build import trace_of
from mpikit.trace.model import Trace
from mpikit.trace.packed import Recording

_MOST_CALLS_KEPT_AS_OBJECTS = 100_000


def analyse(recording: Recording, stop: Stop, strict: bool = False) -> tuple[Trace, list[Finding]]:
    """Return the trace and the findings of a run that is over.

    The search for races in windows and files makes an object for every call. A long run gets a new
    trace after that, or it would keep a gigabyte while the learner runs the cell again.
    """
    trace = trace_of(recording)
    findings = diagnose(trace, stop, strict)
    if trace.calls.table.room > _MOST_CALLS_KEPT_AS_OBJECTS:
        del trace
        gc.collect()  # its objects refer to each other
        trace = trace_of(recording)
    return trace, findings
