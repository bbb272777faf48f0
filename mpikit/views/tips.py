"""What the pointer shows over a call, a request, a message or a collective."""

from collections.abc import Sequence

from mpikit.diagnose.words import contents
from mpikit.prose import byte_range, listing, name_ranks, plural
from mpikit.trace import byte_sets
from mpikit.trace.events import FileAccess
from mpikit.trace.model import Call, Collective, Message, Operation
from mpikit.trace.places import callers
from mpikit.views.labels import (
    comm_name,
    duration,
    envelope,
    found_nothing,
    is_null,
    operations_of,
    rank_in,
)

MOST_OPERATIONS = 4  # that the tip of one call describes
_SPECIAL_SENDS = ("synchronous", "buffered", "ready")


def call_tip(call: Call, main: str = "", planned: Sequence[Operation] = ()) -> str:
    """Describe a call, its first few operations, and the way to it.

    `main` is `Trace.main`. `planned` is what the persistent request that it made would start.
    """
    operations = sorted(planned or operations_of(call), key=is_null)
    lines = [f"{call.name} on rank {call.rank}{_at(call)}"]
    lines += [_operation_tip(op, call) for op in operations[:MOST_OPERATIONS]]
    if rest := operations[MOST_OPERATIONS:]:
        lines.append(f"and {len(rest):,} more{' with PROC_NULL' if is_null(rest[0]) else ''}")
    if planned:
        lines.append("does nothing until the request is started")
    if call.made and not call.made.is_file:
        made = "window" if call.made.is_window else "communicator"
        lines.append(f"makes a {made} of {name_ranks(call.made.members)}")
    if found_nothing(call):
        lines.append(f"found nothing, {plural(call.count, 'time')}")
    if call.between:
        lines.append(f"{duration(call.between)} of computing between the polls")
    if call.error or not call.returned:
        lines.append(call.error or "has not returned")
    lines += [caller for caller, _ in callers(call.frames, main)]
    return "\n".join(lines)


def request_tip(op: Operation) -> str:
    """Describe a request: the calls that started and ended it, and its partner."""
    what = "Access" if op.kind in ("put", "get") else "Request"
    lines = [f"{what} of {op.start.name}{_at(op.start)}", _operation_tip(op, op.finish)]
    if message := op.message:
        partner = message.receive if op is message.send else message.send
        if partner and message.certain:
            lines.append(
                f"matched with {partner.start.name} on rank {partner.rank}{_at(partner.start)}"
            )
    lines.append(f"ended by {op.finish.name}{_at(op.finish)}" if op.finish else "not completed")
    return "\n".join(lines)


def message_tip(message: Message) -> str:
    """Describe a message: its envelope, its contents, and the calls at its two ends."""
    comm = message.comm
    send = message.send
    lines = [
        f"Message from {rank_in(comm, message.source)} to {rank_in(comm, message.dest)}",
        f"tag {message.tag}, on {comm.name}",
        contents(send.data) if send.data else plural(message.nbytes, "byte"),
        f"sent by {send.start.name}{_at(send.start)}",
    ]
    receive = message.receive
    if receive and receive.finish:
        lines.append(f"received by {receive.start.name}{_at(receive.start)}")
        if receive.finish is not receive.start:
            lines.append(f"which was ended by {receive.finish.name}{_at(receive.finish)}")
    else:
        lines.append("not received")
    return "\n".join(lines)


def collective_tip(collective: Collective) -> str:
    """Describe a collective: its communicator, its members, and those that did not call it."""
    lines = [f"{collective.name} on {comm_name(collective.comm)}", name_ranks(collective.ranks)]
    if collective.missing:
        lines.append(f"not called by {name_ranks(collective.missing)}")
    return "\n".join(lines)


def _at(call: Call) -> str:
    """Say where a call is written, in words that follow its name: ", line 4"."""
    return f", {call.place}" if call.place else ""


def _operation_tip(op: Operation, call: Call | None) -> str:
    """Say what an operation asked for, and what it sent or found. `call` is the one described."""
    if op.file:
        return _file_access_tip(op, op.file)
    if is_null(op):
        return f"{op.kind} {envelope(op)}: does nothing"
    lines = [", ".join([_action(op), f"on {comm_name(op.comm)}", *_manner(op)])]
    if op.kind in ("receive", "probe"):
        if op.message and op.completed and op.mode != "signal":
            verb = "saw" if op.kind == "probe" else "got" if call is op.finish else "later got"
            nbytes = plural(op.message.nbytes, "byte")
            lines.append(f"{verb} {nbytes} from rank {op.message.source}, tag {op.message.tag}")
    elif op.data:
        lines.append(contents(op.data))
    if op.done and op.done.how in ("cancelled", "freed"):
        lines.append(f"the request was {op.done.how}")
    return "\n".join(lines)


def _action(op: Operation) -> str:
    """Say what an operation does: "synchronous send to rank 1, tag 0"."""
    if op.mode == "signal":  # no message of the program's, so it has no envelope
        return f"synchronises with {rank_in(op.comm, op.peer)}"
    if op.kind in ("collective", "lock"):
        return envelope(op)
    mode = f"{op.mode} " if op.mode in _SPECIAL_SENDS else ""
    return f"{mode}{op.kind} {envelope(op)}"


def _manner(op: Operation) -> list[str]:
    """List the arguments that change what an operation does."""
    manner = []
    if op.part and op.part.reduction:
        manner.append(f"with {op.part.reduction}")
    if op.part and op.part.in_place:
        manner.append("in place")
    if op.access and op.access.atomic:
        manner.append(f"with {op.access.atomic}")
    if op.access and op.access.fetches and op.kind == "put":
        manner.append("and fetches what was there")
    if op.promises:
        manner.append(f"asserts {listing(op.promises)}")
    return manner


def _file_access_tip(op: Operation, access: FileAccess) -> str:
    """Say what a read or a write asked for, and where in the file if the rank knew that."""
    action = "write to" if access.writes else "read from"
    manner = "collective " if op.part else ""
    lines = [f"{manner}{action} {comm_name(op.comm)}", contents(access.data)]
    if access.pointer in ("shared", "ordered"):
        lines.append("at the shared file pointer")
    elif access.bytes:
        first = access.bytes[0].start
        nbytes = access.data.nbytes
        if access.bytes == byte_sets.of_range(first, first + nbytes):
            lines.append(f"{byte_range(first, first + nbytes)} of the file")
        else:
            lines.append(f"from byte {first:,} of the file, through a view with gaps")
    return "\n".join(lines)
