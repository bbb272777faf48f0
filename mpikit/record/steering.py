"""Force what `explore` has chosen for a request. calls/p2p.py does so for a plain wildcard."""

from collections.abc import Sequence

from mpi4py import MPI
from msgspec.structs import replace

from mpikit.record.internals.mpi4py_handles import point
from mpikit.record.methods import Unwrapped
from mpikit.record.recorder import Recorder
from mpikit.record.state import Pending
from mpikit.record.wait_lists import LONG
from mpikit.trace.events import ANY


def only_chosen(
    recorder: Recorder, requests: Sequence[MPI.Request], pendings: Sequence[Pending | None]
) -> Sequence[MPI.Request]:
    """The requests of a call such as Waitany, with null ones in place of those not chosen."""
    places = recorder.job.forced_requests.get(recorder.rank, {}).get(recorder.requests.selections)
    if not places:
        return requests
    waits = [pending for pending in pendings if pending for _ in pending.operations]
    if len(requests) >= LONG:
        waits.sort(key=lambda pending: pending.operations)
    if max(places) >= len(waits):  # this run has taken another course
        return requests
    chosen = {waits[place] for place in places}
    null = MPI.Request()
    return [request if pendings[i] in chosen else null for i, request in enumerate(requests)]


def force_senders(recorder: Recorder, pendings: Sequence[Pending]) -> None:
    """Give the persistent wildcards that are about to start their chosen senders."""
    senders = recorder.job.forced.get(recorder.rank, {})
    wildcards = (pending for pending in pendings if pending.posts[0].peer == ANY)
    for number, pending in enumerate(wildcards, recorder.wildcards):
        sender = senders.get(number, ANY)
        _set_sender(pending, sender if sender in pending.context.peers else ANY)
        if recorder.originals.is_on:
            recorder.originals.add(pending)


def _set_sender(pending: Pending, sender: int) -> None:
    """Make the request again with this source, and put its handle into the program's object."""
    (post,) = pending.posts
    if post.forced == sender or not pending.make_again:
        return
    source = MPI.ANY_SOURCE if sender == ANY else pending.context.peers.index(sender)
    try:
        new = pending.make_again(source=source)
    except MPI.Exception:  # the program has freed its communicator or its datatype
        return
    old = MPI.Request(pending.request)
    point(pending.request, new)
    point(new, MPI.REQUEST_NULL)
    Unwrapped.Free_request(old)
    pending.posts = (replace(post, forced=sender),)
