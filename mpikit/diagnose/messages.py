"""Mistakes between a send and its receive."""

from collections.abc import Iterator
from itertools import cycle

from mpikit.diagnose import words
from mpikit.diagnose.deadlock import near_miss
from mpikit.diagnose.finding import Finding
from mpikit.diagnose.words import Reason, Remark, alike, contents, times
from mpikit.prose import name_ranks, plural
from mpikit.trace.events import PICKLE, UNLIMITED, Data
from mpikit.trace.model import Message, Operation, Trace
from mpikit.trace.order import knowledge

_LESSON = "01_send_recv"
_RAW = {"byte", "char", "uint8", "int8"}  # a bytearray is any of these, as one likes to see it
Pair = tuple[Message, Operation, Data, Data]  # a message, its receive, what is sent, the room


def signatures_differ(sent: Data, room: Data, nbytes: int) -> bool:
    """Whether the two disagree on a basic type within their first `nbytes`."""
    if sent.signature == room.signature or not (sent.signature and room.signature):
        return False
    if "packed" in (sent.signature[0][0], room.signature[0][0]):
        return False
    # Two repeating patterns that agree for the sum of their periods agree for ever.
    left = min(nbytes, sum(n for _, n in sent.signature + room.signature))
    ours, theirs = cycle(sent.signature), cycle(room.signature)
    (a, m), (b, n) = next(ours), next(theirs)
    while left > 0:
        if a != b and not (a in _RAW and b in _RAW and {a, b} != {"uint8", "int8"}):
            return True
        step = min(m, n)
        left -= step
        a, m = (a, m - step) if m > step else next(ours)
        b, n = (b, n - step) if n > step else next(theirs)
    return False


def _pairs(trace: Trace) -> Iterator[Pair]:
    for message in trace.messages:
        receive, sent = message.receive, message.send.data
        if receive and message.certain and sent and receive.data and sent != receive.data:
            yield message, receive, sent, receive.data


def _types_differ(pair: Pair) -> bool:
    _, receive, sent, room = pair
    if (sent.dtype == PICKLE) == (room.dtype == PICKLE):
        return signatures_differ(sent, room, min(sent.nbytes, room.nbytes))
    # A pickle travels as MPI.BYTE, and a program may pickle or unpickle those bytes itself.
    if sent.dtype == PICKLE:
        return room.dtype != "byte" and not (room.dtype in _RAW and room.nbytes == sent.nbytes)
    failed = bool(receive.finish and receive.finish.error)
    return sent.nbytes > 0 and (sent.dtype not in _RAW or failed)


def _same_lines(pair: Pair) -> tuple[int, int]:
    return pair[0].send.start.line, pair[1].start.line


def _both_ends(pairs: list[Pair], receives: str) -> list[Remark]:
    message, receive, sent, _ = pairs[0]
    envelope = f"to {words.peer(message.send)}, tag {message.tag}{words.on(message.comm)}"
    remarks = [
        (message.send.start, f"sends {contents(sent)} {envelope}"),
        (receive.start, receives + times(len(pairs))),
    ]
    if receive.finish and receive.finish is not receive.start and receive.finish.error:
        remarks.append((receive.finish, "fails"))
    return remarks


def mismatches(trace: Trace) -> Iterator[Finding]:
    wrong_type, too_long = [], []
    for pair in _pairs(trace):
        if _types_differ(pair):
            wrong_type.append(pair)
        elif pair[3].nbytes != UNLIMITED and pair[2].nbytes > pair[3].nbytes:
            too_long.append(pair)
    yield from (_type_mismatch(trace, pairs) for pairs in alike(wrong_type, _same_lines))
    yield from (_truncation(trace, pairs) for pairs in alike(too_long, _same_lines))


def _type_mismatch(trace: Trace, pairs: list[Pair]) -> Finding:
    message, _, sent, room = pairs[0]
    names = ["a pickled object" if d.dtype == PICKLE else d.dtype for d in (sent, room)]
    if PICKLE in (sent.dtype, room.dtype):
        why = (
            "Lowercase calls (send, recv) carry pickled objects; uppercase ones (Send, Recv) carry"
            " the bare bytes of a buffer. Neither can read the other's messages."
        )
        advice = "Use the same spelling at both ends."
    else:
        why = "MPI converts nothing: the receiver reads the sender's bytes as its own type."
        advice = "Give both buffers the same dtype. np.empty and np.zeros make float64 unless told."
    expects = names[1] if room.dtype == PICKLE else contents(room)
    return words.finding(
        trace,
        "type-mismatch",
        f"rank {message.source} sends {names[0]}, but rank {message.dest} expects {names[1]}",
        _both_ends(pairs, f"expects {expects}"),
        why=why,
        advice=advice,
        lesson=_LESSON,
    )


def _truncation(trace: Trace, pairs: list[Pair]) -> Finding:
    message, receive, sent, room = pairs[0]
    space = plural(room.nbytes, "byte") if room.dtype == PICKLE else contents(room)
    why, advice, lesson = _why_truncated(trace, receive, sent, room)
    return words.finding(
        trace,
        "truncation",
        f"rank {message.source} sends {sent.nbytes:,} bytes, but rank {message.dest} has room for"
        f" {room.nbytes:,}",
        _both_ends(pairs, f"has room for {space}"),
        why=why,
        advice=advice,
        lesson=lesson,
    )


def _why_truncated(trace: Trace, receive: Operation, sent: Data, room: Data) -> Reason:
    if room.dtype == PICKLE and room.nbytes < trace.size:
        why = f"The first argument of {receive.start.name} is the size of a buffer, not the source."
        return Reason(why, f"Write source={room.nbytes}.", _LESSON)
    if room.dtype == PICKLE:
        return Reason(
            "irecv must set its buffer aside before it knows how large the object is.",
            f"Use recv, or give it more room: irecv(bytearray({2 * sent.nbytes:_}), ...).",
            _LESSON,
        )
    earlier = trace.lanes[receive.rank].operations[: receive.index]
    if (
        earlier
        and earlier[-1].kind == "probe"
        and earlier[-1].message not in (None, receive.message)
    ):
        return Reason(
            f"The probe at line {earlier[-1].start.line} saw another message than the one that this"
            " receive took.",
            "Receive from status.source with status.tag, or use Mprobe.",
            "05_probing",
        )
    return Reason(
        "A receive buffer may be larger than its message, but never smaller.",
        "Make the buffer larger or send less; Probe can tell you the size first.",
        _LESSON,
    )


def ready_too_soon(trace: Trace) -> Iterator[Finding]:
    """Ready sends that came before their receives, or that nothing kept from doing so."""
    ready = [m for m in trace.messages if m.send.mode == "ready" and m.certain]
    # A lock or a file could carry the news that the receive is posted, unseen.
    complete = ready and trace.finished and all(call.kind != "opaque" for call in trace.calls)
    known = knowledge(trace) if complete else None

    def too_soon(message: Message) -> bool:
        if not message.receive:
            return False
        send, receive = message.send.start, message.receive.start
        if known and send.rank != receive.rank:
            return known[send.rank][send.index][receive.rank] < receive.index
        one_clock = trace.lanes[send.rank].host == trace.lanes[receive.rank].host
        return one_clock and receive.start > send.start

    for messages in alike(filter(too_soon, ready), lambda m: m.send.start.line):
        message = messages[0]
        assert message.receive
        yield words.finding(
            trace,
            "invalid-argument",
            f"rank {message.source} makes a ready send before it can know that rank"
            f" {message.dest} is ready",
            [
                (message.send.start, "promises that the receive is posted" + times(len(messages))),
                (message.receive.start, "may be posted later"),
            ],
            why="A ready send is an error unless its receive was posted before it started.",
            advice="Use Send, or post the receive with Irecv and then tell the sender.",
            lesson="02_deadlock",
        )


def unreceived(trace: Trace) -> Iterator[Finding]:
    strays = [message for message in trace.messages if not message.receive]
    idle = [op for op in trace.operations("receive") if not op.message]
    for messages in alike(strays, lambda message: message.send.start.line):
        some = messages[: words.MOST_ROWS]
        remarks = [
            (m.send.start, f"sent {contents(m.send.data)} to {words.peer(m.send)}, tag {m.tag}")
            for m in some
        ]
        remarks = [(call, note + words.on(some[0].comm)) for call, note in remarks]
        remarks += [(op.start, "probed it, which receives nothing") for op in some[0].probes[:1]]
        misses = ((op, near_miss(some[0].send, op)) for op in idle)
        remarks += [(op.start, f"was never matched: {miss}") for op, miss in misses if miss][:1]
        count, dests = len(messages), {message.dest for message in messages}
        yield words.finding(
            trace,
            "unreceived-message",
            f"{name_ranks(dests)} never received {plural(count, 'message')} from"
            f" {name_ranks(message.source for message in messages)}",
            remarks,
            why="The send returned because MPI kept a copy, but no receive ever took it. The data"
            " is lost, and a larger message would have made the sender wait for ever.",
            advice="Give every send a receive: check the loops' bounds, the ranks and the tags.",
            lesson=_LESSON,
            ranks=tuple(sorted(dests | {message.source for message in messages})),
        )
