"""Find the pending requests that no later %%px cell can complete, since no variable holds them."""

import linecache
import re
import sys

from mpi4py import MPI

from mpikit.record.recorder import Recorder
from mpikit.record.state import Pending

# With these, a program may keep a copy of a request, or its handle, and not the object itself.
_COPIES_A_REQUEST = re.compile(
    r"[Rr]equest\(|\bcopy\.(deep)?copy\(|py2f|toint|\.handle\b|_handleof"
)


def dropped_requests(recorder: Recorder) -> tuple[int, ...]:
    """The operations of the requests that the program has let go since the last call.

    Their buffers are no longer watched, or the mended cell would be blamed for using them.
    """
    only_ours = _references(Pending(recorder.handles.world, (), request=MPI.Request()))
    dropped = [
        pending
        for pending in list(recorder.requests.live.values())
        if pending.is_active and not pending.is_dropped and _references(pending) == only_ours
    ]
    if not dropped or _may_copy_requests(recorder):
        return ()
    for pending in dropped:
        pending.is_dropped = True
        recorder.memory.release(pending.holds, report_changes=False)
        pending.holds = ()  # the request keeps its buffer alive
    return tuple(number for pending in dropped for number in pending.operations)


def _references(pending: Pending) -> int:
    return sys.getrefcount(pending.request)


def _may_copy_requests(recorder: Recorder) -> bool:
    """Whether a cell, or a file of the learner's in which a call was made, has such words."""
    names = [name for name in list(linecache.cache) if recorder.job.files.name(name)]
    texts = ("".join(linecache.getlines(name)) for name in [recorder.job.filename, *names])
    return any(map(_COPIES_A_REQUEST.search, texts))
