"""The handler of each family of calls. trace/table.py says which calls a family has."""

from collections.abc import Callable
from typing import Any

from mpikit.record.calllog import Invocation
from mpikit.record.calls import (
    collectives,
    communicators,
    datatypes,
    p2p,
    requests,
    unmodelled,
    windows,
)
from mpikit.record.recorder import Recorder
from mpikit.trace.families import COLLECTIVES, COMPLETIONS, Family

HANDLERS: dict[Family, Callable[[Recorder, Invocation], Any]] = {
    Family.SEND: p2p.send,
    Family.RECEIVE: p2p.receive,
    Family.SENDRECV: p2p.sendrecv,
    Family.PROBE: p2p.probe,
    Family.MATCHED_PROBE: p2p.matched_probe,
    Family.MATCHED_RECEIVE: p2p.matched_receive,
    Family.ATTACH_BUFFER: p2p.attach_buffer,
    Family.DETACH_BUFFER: p2p.drain_buffer,
    Family.FLUSH_BUFFER: p2p.drain_buffer,
    **dict.fromkeys(COMPLETIONS, requests.complete),
    Family.START: requests.start,
    Family.CANCEL: requests.cancel,
    Family.FREE_REQUEST: requests.free,
    **dict.fromkeys(COLLECTIVES, collectives.collective),
    Family.DUP: communicators.duplicate,
    Family.SPLIT: communicators.create,
    Family.CREATE: communicators.create,
    Family.CREATE_GRAPH: communicators.create,
    Family.MERGE: communicators.create,
    Family.CREATE_GRID: communicators.create_grid,
    Family.CREATE_GROUP: communicators.create_group,
    Family.CREATE_INTERCOMM: communicators.create_intercomm,
    Family.CREATE_FROM_GROUPS: communicators.create_from_groups,
    Family.FREE_COMM: communicators.free,
    Family.DISCONNECT: communicators.free,
    Family.COMMIT: datatypes.commit,
    Family.FREE_DATATYPE: datatypes.free,
    Family.CREATE_WINDOW: windows.create,
    Family.FREE_WINDOW: windows.free,
    Family.FENCE: windows.fence,
    Family.LOCK: windows.lock,
    Family.UNLOCK: windows.unlock_or_flush,
    Family.FLUSH: windows.unlock_or_flush,
    Family.FLUSH_LOCAL: windows.unlock_or_flush,
    Family.WINDOW_POST: windows.post,
    Family.WINDOW_START: windows.start,
    Family.WINDOW_COMPLETE: windows.complete,
    Family.WINDOW_WAIT: windows.wait,
    Family.PUT: windows.access,
    Family.GET: windows.access,
    Family.ACCUMULATE: windows.access,
    Family.SPAWN: unmodelled.spawn,
    Family.CONNECT: unmodelled.spawn,
    Family.OTHER: unmodelled.show_by_name,
}
