"""Making and freeing communicators and datatypes."""

from typing import Any

from mpi4py import MPI

from mpikit.record import datatypes, strict
from mpikit.record.calls.requests import launch
from mpikit.record.failures import Invalid, Unknown
from mpikit.record.recorder import Recorder
from mpikit.record.state import Context, Pending
from mpikit.record.table import Row
from mpikit.trace.events import NOBODY, SELF, Done, NewComm, Part, Post


def joining(row: Row, context: Context, members: tuple[int, ...] = (), scope: str = "") -> Post:
    """This rank's part in a collective that moves none of the learner's data."""
    name = f"Win.{row.name}" if row.owner == "Win" else row.name
    return Post("collective", context.number, part=Part(name, members=members, scope=scope))


def _neighbours(comm: MPI.Comm, ranks: tuple[int, ...]) -> list[tuple[int, ...]]:
    """Its sources and its destinations."""
    edges = comm.inoutedges if isinstance(comm, MPI.Topocomm) else ([], [])
    return [tuple(NOBODY if r == MPI.PROC_NULL else ranks[r] for r in each) for each in edges]


def _register(rec: Recorder, new: MPI.Comm, parent: int | None, like: MPI.Comm) -> None:
    """`like` has the groups and topology of `new`, which may not be usable yet."""
    if not new:
        return
    try:
        ranks, remote = rec.members(like)
    except Unknown:
        rec.unchecked("a communicator that reaches beyond these ranks")
        return
    sources, destinations = _neighbours(like, ranks)
    made = NewComm(parent, ranks, remote, None, sources, destinations, like.topology == MPI.CART)
    rec.comms[new.handle] = rec.adopt(MPI.Comm(new), made)


def _shape(a: dict[str, Any]) -> str:
    if "remain_dims" in a:
        return f"remain_dims={[bool(keep) for keep in a['remain_dims']]}"
    dims, periods = [int(n) for n in a["dims"]], a["periods"]
    periods = periods if hasattr(periods, "__len__") else [periods] * len(dims)
    return f"dims={dims}, periods={[bool(period) for period in periods]}"


def create(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> Any:
    context = rec.context(comm)
    posts: tuple[Post, ...] = (joining(row, context),)
    if row.name in ("Create_cart", "Sub"):
        posts = (Post("collective", context.number, part=Part(row.name, shape=_shape(a))),)
    elif row.name == "Create_group":
        members = rec.world_ranks(a["group"])
        posts = (joining(row, context, members, f"tag {a['tag']}"),) * (rec.rank in members)
    elif row.name == "Create_intercomm" and a["local_leader"] == context.me:
        bridge = rec.context(a["peer_comm"])
        leaders = sorted((rec.rank, bridge.world_rank(a["remote_leader"], "remote_leader")))
        posts += (joining(row, bridge, tuple(leaders), f"tag {a['tag']} as leader"),)
    first = rec.enter(row.name, "all", posts)
    strict.synchronise(rec, row, comm, a)
    new = row.real(comm, *a.values())
    _register(rec, new, context.number, new)
    rec.leave(tuple(Done(first + i) for i in range(len(posts))))
    return new


def create_from_groups(rec: Recorder, row: Row, cls: type[MPI.Comm], a: dict[str, Any]) -> Any:
    groups = [rec.world_ranks(group) for group in a.values() if isinstance(group, MPI.Group)]
    members = tuple(sorted(rank for group in groups for rank in group))
    posts = (joining(row, rec.world, members, a["stringtag"]),) * (rec.rank in members)
    first = rec.enter(row.name, "all", posts)
    new = row.real(cls, *a.values())
    _register(rec, new, None, new)
    rec.leave((Done(first),) * len(posts))
    return new


def duplicate_later(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> Any:
    context, made = rec.context(comm), []

    def real() -> Any:
        new, request = row.real(comm, *a.values())
        _register(rec, new, context.number, comm)
        made.append(new)
        return request

    request = launch(rec, row, Pending(context, (joining(row, context),)), real)
    return made[0], request


def free(rec: Recorder, row: Row, comm: MPI.Comm, a: dict[str, Any]) -> None:
    """The standard calls this collective, but expects it to be local, as it is in both MPIs."""
    handle = comm.handle
    if not comm:
        raise Invalid("the communicator is COMM_NULL")
    context = rec.comms.get(handle)
    rec.enter(row.name, "local" if row.name == "Free" else "opaque")
    if context and context.number <= SELF:  # they are stand-ins, which MPI would let go
        raise MPI.Exception(MPI.ERR_COMM)
    row.real(comm)
    rec.forget(handle)
    rec.leave()


def commit(rec: Recorder, row: Row, datatype: MPI.Datatype, a: dict[str, Any]) -> Any:
    rec.enter(row.name, "local")
    result = row.real(datatype)
    datatypes.forget(datatype)
    if not datatype.is_predefined:
        rec.datatypes[datatype.handle] = (MPI.Datatype(datatype), rec.calls - 1)
    rec.leave()
    return result


def free_datatype(rec: Recorder, row: Row, datatype: MPI.Datatype, a: dict[str, Any]) -> None:
    rec.inside = True
    datatypes.forget(datatype)
    rec.datatypes.pop(datatype.handle, None)
    row.real(datatype)
