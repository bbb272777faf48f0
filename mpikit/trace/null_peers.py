"""Say "PROC_NULL" beside a neighbour's rank that is this number, which differs between MPIs."""

import re
from collections.abc import Callable

from mpikit.trace.model import Trace
from mpikit.trace.secret_values import with_texts

_PEERS = re.compile(
    r"\b(?:dest|source) ?= ?([\w.]+) ?[,)]|^[ \t]*([\w.]+), ?([\w.]+) = [\w.]+\.Shift\(",
    re.MULTILINE,
)


def null_peer_namer(trace: Trace) -> Callable[[str, str], str]:
    """Return `name(variable, text)`, which gives "-1 (PROC_NULL)" or the text as it is.

    A variable is a peer if the program passes it as `dest=` or `source=`, or gets it from `Shift`.
    """
    numbers = {str(lane.proc_null) for lane in trace.lanes if lane.proc_null}
    texts = (trace.source, *trace.files.values())
    peers = {name for text in texts for names in _PEERS.findall(text) for name in names if name}
    return lambda name, text: f"{text} (PROC_NULL)" if name in peers and text in numbers else text


def with_null_peers_named(trace: Trace) -> Trace:
    """Return a copy of a trace whose values say which peers are PROC_NULL."""
    return with_texts(trace, null_peer_namer(trace))
