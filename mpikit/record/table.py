"""Every MPI call that mpikit wraps, described once.

A row names the handler that records the call. Handlers find buffers, peers, tags, roots and
reductions under mpi4py's own parameter names. A method without a row runs unwrapped: it is local,
and moves no data (Get_rank, Shift, the operations on groups).
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from mpi4py import MPI

from mpikit import libraries
from mpikit.trace.events import Flow, Mode

Style = Literal["blocking", "nonblocking", "persistent", "poll"]
# How a collective's buffer divides: not at all, into equal blocks, by counts, by counts and types.
Shape = Literal["one", "each", "v", "w"]


@dataclass(slots=True)
class Row:
    owner: str  # a class of mpi4py.MPI, or "MPI" for a function
    name: str
    handler: str  # "module.function" in mpikit.record.calls
    style: Style = "blocking"
    mode: Mode = ""
    flow: Flow = "none"
    sends: Shape = "one"
    receives: Shape = "one"
    pickled: bool = field(init=False)
    real: Callable[..., Any] = field(init=False)  # mpi4py's own; takes self or cls first

    def __post_init__(self) -> None:
        self.pickled = self.name[0].islower()


_SENDS: dict[str, Mode] = {
    "send": "standard",
    "ssend": "synchronous",
    "bsend": "buffered",
    "rsend": "ready",
}
_COLLECTIVES: dict[str, tuple[str, Flow, Shape, Shape]] = {
    "barrier": ("Comm", "none", "one", "one"),
    "bcast": ("Comm", "from-root", "one", "one"),
    "scatter": ("Comm", "from-root", "each", "one"),
    "scatterv": ("Comm", "from-root", "v", "one"),
    "gather": ("Comm", "to-root", "one", "each"),
    "gatherv": ("Comm", "to-root", "one", "v"),
    "reduce": ("Comm", "to-root", "one", "one"),
    "allreduce": ("Comm", "all", "one", "one"),
    "allgather": ("Comm", "all", "one", "each"),
    "allgatherv": ("Comm", "all", "one", "v"),
    "alltoall": ("Comm", "all", "each", "each"),
    "alltoallv": ("Comm", "all", "v", "v"),
    "alltoallw": ("Comm", "all", "w", "w"),
    "reduce_scatter_block": ("Comm", "all", "each", "one"),
    "reduce_scatter": ("Comm", "all", "v", "one"),
    "scan": ("Intracomm", "prefix", "one", "one"),
    "exscan": ("Intracomm", "prefix", "one", "one"),
    "neighbor_allgather": ("Topocomm", "neighbours", "one", "each"),
    "neighbor_allgatherv": ("Topocomm", "neighbours", "one", "v"),
    "neighbor_alltoall": ("Topocomm", "neighbours", "each", "each"),
    "neighbor_alltoallv": ("Topocomm", "neighbours", "v", "v"),
    "neighbor_alltoallw": ("Topocomm", "neighbours", "w", "w"),
}
# (owner, handler, style): names
_PLAIN: dict[tuple[str, str, Style], str] = {
    ("Comm", "p2p.exchange", "blocking"): "Sendrecv sendrecv Sendrecv_replace",
    ("Comm", "p2p.exchange", "nonblocking"): "Isendrecv Isendrecv_replace",
    ("Comm", "p2p.probe", "blocking"): "Probe probe Mprobe mprobe",
    ("Comm", "p2p.probe", "poll"): "Iprobe iprobe Improbe improbe",
    ("Message", "p2p.probe_by_class", "blocking"): "Probe probe",
    ("Message", "p2p.probe_by_class", "poll"): "Iprobe iprobe",
    ("Message", "p2p.receive_matched", "blocking"): "Recv recv",
    ("Message", "p2p.receive_matched", "nonblocking"): "Irecv irecv",
    ("MPI", "p2p.attach", "blocking"): "Attach_buffer",
    ("MPI", "p2p.drain", "blocking"): "Detach_buffer Flush_buffer",
    ("Request", "requests.complete", "blocking"): (
        "Wait wait Waitall waitall Waitany waitany Waitsome waitsome"
    ),
    ("Request", "requests.complete", "poll"): (
        "Test test Testall testall Testany testany Testsome testsome Get_status get_status"
        " Get_status_all get_status_all Get_status_any get_status_any"
        " Get_status_some get_status_some"
    ),
    ("Request", "requests.cancel", "nonblocking"): "Cancel cancel",
    ("Request", "requests.free", "nonblocking"): "Free",
    ("Prequest", "requests.start", "nonblocking"): "Start Startall",
    ("Comm", "handles.create", "blocking"): "Dup Clone Dup_with_info Create Split Split_type",
    ("Comm", "handles.duplicate_later", "nonblocking"): "Idup Idup_with_info",
    ("Intracomm", "handles.create", "blocking"): (
        "Create_group Create_cart Create_graph Create_dist_graph Create_dist_graph_adjacent"
        " Create_intercomm"
    ),
    ("Intracomm", "handles.create_from_groups", "blocking"): "Create_from_group",
    ("Intercomm", "handles.create_from_groups", "blocking"): "Create_from_groups",
    ("Cartcomm", "handles.create", "blocking"): "Sub",
    ("Intercomm", "handles.create", "blocking"): "Merge",
    ("Comm", "handles.free", "blocking"): "Free Disconnect",
    ("Datatype", "handles.commit", "nonblocking"): "Commit",
    ("Datatype", "handles.free_datatype", "nonblocking"): "Free",
    ("Win", "windows.create", "blocking"): "Create Allocate Allocate_shared Create_dynamic",
    ("Win", "windows.fence", "blocking"): "Fence Free",
    ("Win", "windows.lock", "blocking"): "Lock Lock_all",
    ("Win", "windows.flush", "blocking"): (
        "Unlock Unlock_all Flush Flush_all Flush_local Flush_local_all"
    ),
    ("Win", "windows.post", "nonblocking"): "Post",
    ("Win", "windows.start", "blocking"): "Start",
    ("Win", "windows.complete", "blocking"): "Complete",
    ("Win", "windows.wait", "blocking"): "Wait",
    ("Win", "windows.wait", "poll"): "Test",
    ("Win", "windows.access", "blocking"): (
        "Put Get Accumulate Get_accumulate Fetch_and_op Compare_and_swap"
    ),
    ("Win", "windows.access", "nonblocking"): "Rput Rget Raccumulate Rget_accumulate",
    # Shown by name, and reported as unchecked.
    ("Comm", "unmodelled.call", "blocking"): (
        "Psend_init Precv_init Attach_buffer Detach_buffer Flush_buffer Iflush_buffer Set_info"
        " Join Revoke Agree Iagree Shrink Ishrink"
    ),
    ("Intracomm", "unmodelled.spawn", "blocking"): "Spawn Spawn_multiple Accept Connect",
    ("Prequest", "unmodelled.call", "blocking"): "Pready Pready_range Pready_list",
    ("Prequest", "unmodelled.call", "poll"): "Parrived",
    ("Grequest", "unmodelled.call", "blocking"): "Start",
    ("Session", "unmodelled.call", "blocking"): "Init Finalize",
    ("File", "unmodelled.call", "blocking"): (
        "Open Close Delete Sync Seek Seek_shared Set_view Set_size Set_atomicity Preallocate"
        " Read Read_all Read_at Read_at_all Read_shared Read_ordered"
        " Write Write_all Write_at Write_at_all Write_shared Write_ordered"
        " Iread Iread_all Iread_at Iread_at_all Iread_shared"
        " Iwrite Iwrite_all Iwrite_at Iwrite_at_all Iwrite_shared"
        " Read_all_begin Read_at_all_begin Read_ordered_begin"
        " Read_all_end Read_at_all_end Read_ordered_end"
        " Write_all_begin Write_at_all_begin Write_ordered_begin"
        " Write_all_end Write_at_all_end Write_ordered_end"
    ),
}
# Lowercase spellings that mpi4py 4.1 does not have. Any other missing name is an error.
_OPTIONAL = {
    "rsend",
    "irsend",
    *(f"i{stem}" for stem in _COLLECTIVES),
    *(stem for stem in _COLLECTIVES if stem.endswith(("v", "w")) or "reduce_scatter" in stem),
}
# What world.py and pointing.py use or replace, beside the rows.
_ALSO_NEEDED = {
    "MPI": "_addressof _sizeof Init Init_thread Is_initialized Finalize Is_finalized",
    "Comm": "Abort Get_attr",
}


def _spellings(stem: str) -> Iterator[tuple[str, Style]]:
    """Send, send, Isend, isend and Send_init, whether mpi4py has them all or not."""
    yield from ((stem.capitalize(), "blocking"), (stem, "blocking"))
    yield from ((f"I{stem}", "nonblocking"), (f"i{stem}", "nonblocking"))
    yield f"{stem.capitalize()}_init", "persistent"


def _rows() -> Iterator[Row]:
    for stem, mode in _SENDS.items():
        for name, style in _spellings(stem):
            yield Row("Comm", name, "p2p.send", style, mode)
    for name, style in _spellings("recv"):
        yield Row("Comm", name, "p2p.receive", style)
    for stem, (owner, flow, sends, receives) in _COLLECTIVES.items():
        for name, style in _spellings(stem):
            yield Row(owner, name, "collectives.call", style, "", flow, sends, receives)
    for (owner, handler, style), names in _PLAIN.items():
        for name in names.split():
            yield Row(owner, name, handler, style)


def namespace(owner: str) -> Any:
    return MPI if owner == "MPI" else getattr(MPI, owner)


def _real(row: Row) -> Callable[..., Any]:
    found: Any = vars(namespace(row.owner))[row.name]
    if row.owner == "MPI":
        return lambda _module, *args, **kwargs: found(*args, **kwargs)
    real: Callable[..., Any] = found.__func__ if isinstance(found, classmethod) else found
    return real


def _bound_rows() -> Iterator[Row]:
    """The rows, each with mpi4py's own function. Raises if one has gone: it would go unchecked."""
    for row in _rows():
        if row.owner != "MPI":
            libraries.require("mpi4py", MPI, row.owner)
        if row.name in vars(namespace(row.owner)):
            row.real = _real(row)
            yield row
        elif row.name not in _OPTIONAL:
            raise libraries.missing("mpi4py", f"{row.owner}.{row.name}")
    for owner, names in _ALSO_NEEDED.items():
        libraries.require("mpi4py", namespace(owner), names)


ROWS = list(_bound_rows())
REAL = {f"{row.owner}.{row.name}": row.real for row in ROWS}  # for the recorder's own calls
