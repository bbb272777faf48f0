"""Making and freeing communicators."""

from typing import Any

from mpi4py import MPI

from mpikit.record import strict
from mpikit.record.calllog import Invocation
from mpikit.record.calls import requests, topologies
from mpikit.record.failures import InvalidArgument, UnknownHandle
from mpikit.record.methods import Unwrapped
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.trace.events import NOBODY, SELF, NewComm, Part, Post
from mpikit.trace.families import Family


def membership(
    call: Invocation,
    context: Context,
    members: tuple[int, ...] = (),
    scope: str = "",
    shape: str = "",
    group: tuple[int, ...] = (),
) -> Post:
    """This rank's part in a collective that moves none of the learner's data: see `Part`."""
    method = call.method
    part = Part(
        method.qualified_name,
        family=method.family,
        members=members,
        scope=scope,
        shape=shape,
        group=group,
    )
    return Post("collective", context.number, part=part)


def create(recorder: Recorder, call: Invocation) -> Any:
    """Record a call by which all ranks of a communicator make new ones."""
    parent = recorder.handles.context(call.target)
    group = call.arguments.get("group")
    ranks = () if group is None else recorder.handles.world_ranks(group)
    return _make_communicator(recorder, call, parent, membership(call, parent, group=ranks))


def duplicate(recorder: Recorder, call: Invocation) -> Any:
    """Record Dup, or Idup, which returns the new communicator and a request."""
    if call.method.style == "blocking":
        return create(recorder, call)
    parent = recorder.handles.context(call.target)
    new = MPI.COMM_NULL

    def make() -> Any:
        nonlocal new
        new, request = call.make()
        _register(recorder, call, new, parent, like=call.target)  # the new one cannot be asked yet
        return request

    request = requests.begin(recorder, call, Pending(parent, (membership(call, parent),)), make)
    return new, request


def create_grid(recorder: Recorder, call: Invocation) -> Any:
    """Record Create_cart or Sub, with the arguments on which all members must agree."""
    parent = recorder.handles.context(call.target)
    arguments = call.arguments
    if "remain_dims" in arguments:
        shape = f"remain_dims={[bool(keep) for keep in arguments['remain_dims']]}"
    else:
        dims = [int(length) for length in arguments["dims"]]
        periods = arguments["periods"]
        if not hasattr(periods, "__len__"):
            periods = [periods] * len(dims)
        shape = f"dims={dims}, periods={[bool(period) for period in periods]}"
    return _make_communicator(recorder, call, parent, membership(call, parent, shape=shape))


def create_group(recorder: Recorder, call: Invocation) -> Any:
    """Record Create_group, which is collective over the group only."""
    parent = recorder.handles.context(call.target)
    members = recorder.handles.world_ranks(call.arguments["group"])
    if recorder.rank not in members:
        return _make_communicator(recorder, call, parent)
    post = membership(call, parent, members, scope=f"tag {call.arguments['tag']}")
    return _make_communicator(recorder, call, parent, post)


def create_intercomm(recorder: Recorder, call: Invocation) -> Any:
    """Record Create_intercomm: each group meets, and so do the two leaders."""
    arguments = call.arguments
    parent = recorder.handles.context(call.target)
    posts = [membership(call, parent)]
    if arguments["local_leader"] == parent.own_rank:
        bridge = recorder.handles.context(arguments["peer_comm"])
        other_leader = bridge.world_rank(arguments["remote_leader"], "remote_leader")
        leaders = tuple(sorted((recorder.rank, other_leader)))
        posts.append(membership(call, bridge, leaders, scope=f"tag {arguments['tag']} as leader"))
    return _make_communicator(recorder, call, parent, *posts)


def create_from_groups(recorder: Recorder, call: Invocation) -> Any:
    """Record Create_from_group or Create_from_groups, which have no parent."""
    handles = recorder.handles
    groups = [value for value in call.arguments.values() if isinstance(value, MPI.Group)]
    members = tuple(sorted(rank for group in groups for rank in handles.world_ranks(group)))
    if recorder.rank not in members:
        return _make_communicator(recorder, call, None)
    post = membership(call, handles.world, members, scope=call.arguments["stringtag"])
    return _make_communicator(recorder, call, None, post)


def _make_communicator(
    recorder: Recorder, call: Invocation, parent: Context | None, *posts: Post
) -> Any:
    call.enter("all", posts)
    topologies.check(call.method.name, call.target, call.arguments)
    strict.synchronise(recorder, call)
    new = call.make()
    _register(recorder, call, new, parent, like=new)
    if recorder.job.kind == "part":
        prepare_for_objects(new)
    call.leave(*call.log.all_done())
    return new


def prepare_for_objects(comm: MPI.Comm) -> None:
    """Make the first lowercase reduction on a new communicator, while all members are here.

    In that one, mpi4py duplicates the communicator without releasing the GIL. If it deadlocked, no
    other thread could read or copy the variables.
    """
    if comm:
        Unwrapped.allreduce(comm, 0)


def _register(
    recorder: Recorder, call: Invocation, new: MPI.Comm, parent: Context | None, like: MPI.Comm
) -> None:
    """Log and remember a new communicator, which has the groups and the topology of `like`."""
    if not new:
        return
    try:
        ranks, remote = recorder.handles.members(like)
    except UnknownHandle:
        recorder.log.unchecked("a communicator that reaches beyond these ranks")
        return
    sources, destinations = like.inoutedges if isinstance(like, MPI.Topocomm) else ([], [])
    made = NewComm(
        parent=parent.number if parent else None,
        ranks=ranks,
        remote=remote,
        sources=_in_world(sources, ranks),
        destinations=_in_world(destinations, ranks),
        grid=like.topology == MPI.CART,
    )
    recorder.handles.comms[new.handle] = recorder.handles.new_context(call, MPI.Comm(new), made)


def _in_world(neighbours: list[int], ranks: tuple[int, ...]) -> tuple[int, ...]:
    return tuple(NOBODY if each == MPI.PROC_NULL else ranks[each] for each in neighbours)


def free(recorder: Recorder, call: Invocation) -> None:
    """Record Free or Disconnect.

    The standard calls Free collective, but expects it to be local, as it is in both MPIs.
    """
    handle = call.target.handle
    if not call.target:
        raise InvalidArgument("the communicator is COMM_NULL")
    call.enter("local" if call.method.family is Family.FREE_COMM else "opaque")
    refuse_if_predefined(recorder, call.target)
    call.make()
    recorder.handles.forget_comm(handle)
    call.leave()


def refuse_if_predefined(recorder: Recorder, comm: MPI.Comm) -> None:
    """Raise as MPI does for freeing COMM_WORLD or COMM_SELF. A program's own are only copies."""
    context = recorder.handles.comms.get(comm.handle)
    if context and context.number <= SELF:
        raise MPI.Exception(MPI.ERR_COMM)
