"""The words on a picture: labels, tips, sizes and times."""

from mpikit.diagnose.words import contents, tag
from mpikit.prose import plural
from mpikit.trace.events import ANY, NOBODY, WORLD
from mpikit.trace.model import Call, Communicator, Message, Operation

_PREPOSITIONS = {"send": "to", "put": "to", "receive": "from", "probe": "from", "get": "from"}
_PREPOSITIONS["lock"] = "on"


def size(nbytes: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if nbytes >= scale * 0.9995:
            return f"{nbytes / scale:.3g} {unit}"
    return f"{nbytes:.0f} B"


def seconds(time: float) -> str:
    for unit, scale in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if time >= scale * 0.9995:
            return f"{float(f'{time / scale:.3g}'):g} {unit}"
    return f"{time * 1e9:.0f} ns" if time else "0"


def rank_in(comm: Communicator, rank: int) -> str:
    """A world rank, with its number on `comm` where that differs."""
    if rank in (ANY, NOBODY):
        return "any rank" if rank == ANY else "PROC_NULL"
    group = comm.remote if rank in comm.remote else comm.ranks
    local = group.index(rank) if comm.id != WORLD and rank in group else rank
    return f"rank {rank}" if local == rank else f"rank {rank} (its rank {local})"


def envelope(op: Operation) -> str:
    """What an operation asked for: "to rank 1, tag 0"."""
    if op.kind == "collective":
        name = op.part.name if op.part else "collective"
        return name if op.peer < 0 else f"{name}, root {rank_in(op.comm, op.peer)}"
    peer = f"{_PREPOSITIONS[op.kind]} {rank_in(op.comm, op.peer)}"
    if op.kind == "lock":
        return f"{op.mode} lock {peer}"
    if op.kind in ("put", "get"):
        return f"{peer}, at {op.tag}"
    return f"{peer}, {tag(op)}"


def operation_tip(op: Operation) -> str:
    text = f"{envelope(op)}, on {op.comm.name}"
    if op.kind in ("receive", "probe"):
        if op.message and op.completed:
            found = f"{plural(op.message.nbytes, 'byte')} from rank {op.message.source}"
            text += f"\n{'saw' if op.kind == 'probe' else 'got'} {found}, tag {op.message.tag}"
    elif op.data:
        text += "\n" + contents(op.data)
    return f"{op.kind} {text}" if op.kind not in ("collective", "lock") else text


def call_tip(call: Call) -> str:
    head = f"{call.name} on rank {call.rank}" + (f", line {call.line}" if call.line else "")
    operations = call.posts or call.completes or call.waits
    lines = [head, *map(operation_tip, operations[:4])]
    if len(operations) > 4:
        lines.append(f"and {len(operations) - 4:,} more")
    if call.kind == "poll" and not call.completes:
        lines.append(f"found nothing, {plural(call.count, 'time')}")
    if call.error or not call.returned:
        lines.append(call.error or "has not returned")
    return "\n".join(lines)


def message_tip(message: Message) -> str:
    comm, send = message.comm, message.send
    lines = [
        f"Message from {rank_in(comm, message.source)} to {rank_in(comm, message.dest)}",
        f"tag {message.tag}, on {comm.name}",
        contents(send.data) if send.data else plural(message.nbytes, "byte"),
        f"sent by {send.start.name}, line {send.start.line}",
    ]
    if message.receive and (call := message.receive.finish):
        return "\n".join([*lines, f"received by {call.name}, line {call.line}"])
    return "\n".join([*lines, "not received"])


def call_label(call: Call, letter: str) -> str:
    """The text on a call's bar. Where room is short, it is cut at a "|"."""
    label = f"{letter}: {call.name}" if letter else call.name
    if call.count > 1:
        return f"{label}| {call.count:,} times"
    if len(call.posts) != 1:
        return label
    op = call.posts[0]
    if op.kind == "collective":
        return f"{label}| (root)" if op.peer == call.rank else label
    peer = {ANY: "any", NOBODY: "nobody"}.get(op.peer, op.peer)
    label += f"| {_PREPOSITIONS[op.kind]} {peer}"
    return f"{label}|, tag {op.tag}" if op.tag > 0 and op.kind not in ("put", "get") else label
