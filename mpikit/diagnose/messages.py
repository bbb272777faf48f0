"""Mistakes between a send and its receive."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import cycle
from typing import NamedTuple

from mpikit.diagnose import advice, unstarted, words
from mpikit.diagnose.advice import Advice
from mpikit.diagnose.assemble import MOST_ROWS, Remark, about_calls, group_repeats
from mpikit.diagnose.finding import Finding
from mpikit.prose import name_ranks, plural
from mpikit.trace.events import PICKLE, UNLIMITED, Data
from mpikit.trace.model import Call, Message, Operation, Trace
from mpikit.trace.order import VectorClocks, vector_clocks

_BYTE_TYPES = {"byte", "char", "uint8", "int8"}  # a bytearray may be seen as any of these


class _Delivery(NamedTuple):
    """A message that was received, with its buffer at each end."""

    message: Message
    receive: Operation
    sent: Data
    room: Data
    repeats: int  # how many messages it stands for


def mismatches(trace: Trace) -> Iterator[Finding]:
    """Messages that are of another type than their receives expect, or too long for them."""
    wrong_type = []
    too_long = []
    for message, count in trace.messages.counted():
        receive = message.receive
        sent = message.send.data
        if not (receive and message.certain and sent and receive.data) or sent == receive.data:
            continue
        delivery = _Delivery(message, receive, sent, receive.data, count)
        if _types_differ(delivery):
            wrong_type.append(delivery)
        elif delivery.room.nbytes != UNLIMITED and sent.nbytes > delivery.room.nbytes:
            too_long.append(delivery)
    for repeats in group_repeats(wrong_type, _both_places):
        yield _type_mismatch(trace, repeats)
    for repeats in group_repeats(too_long, _both_places):
        yield _truncation(trace, repeats)


def _both_places(delivery: _Delivery) -> tuple[str, str]:
    return delivery.message.send.start.place, delivery.receive.start.place


def _types_differ(delivery: _Delivery) -> bool:
    _, receive, sent, room, _ = delivery
    if (sent.dtype == PICKLE) == (room.dtype == PICKLE):
        return signatures_differ(sent, room, min(sent.nbytes, room.nbytes))
    # A pickle travels as MPI.BYTE, and a program may pickle or unpickle those bytes itself.
    if sent.dtype == PICKLE:
        holds_just_the_pickle = room.dtype in _BYTE_TYPES and room.nbytes == sent.nbytes
        return room.dtype != "byte" and not holds_just_the_pickle
    failed = bool(receive.finish and receive.finish.error)
    return sent.nbytes > 0 and (sent.dtype not in _BYTE_TYPES or failed)


def signatures_differ(sent: Data, room: Data, nbytes: int) -> bool:
    """Whether two buffers disagree on a basic type within their first `nbytes`."""
    if sent.signature == room.signature or not (sent.signature and room.signature):
        return False
    sent_runs = cycle(sent.signature)
    room_runs = cycle(room.signature)
    sent_type, sent_left = next(sent_runs)
    room_type, room_left = next(room_runs)
    if "packed" in (sent_type, room_type):  # MPI.PACKED matches anything
        return False
    # Two repeating patterns that agree for the sum of their periods agree for ever.
    to_compare = min(nbytes, sum(length for _, length in sent.signature + room.signature))
    while to_compare > 0:
        if not _basic_types_match(sent_type, room_type):
            return True
        step = min(sent_left, room_left)
        to_compare -= step
        sent_left -= step
        room_left -= step
        if not sent_left:
            sent_type, sent_left = next(sent_runs)
        if not room_left:
            room_type, room_left = next(room_runs)
    return False


def _basic_types_match(one: str, other: str) -> bool:
    both = {one, other}
    return one == other or (both <= _BYTE_TYPES and both != {"uint8", "int8"})


def _type_mismatch(trace: Trace, repeats: list[_Delivery]) -> Finding:
    message, _, sent, room, _ = repeats[0]
    expected = _type_name(room) if room.dtype == PICKLE else words.contents(room)
    return about_calls(
        trace,
        "type-mismatch",
        f"rank {message.source} sends {_type_name(sent)}, but rank {message.dest} expects"
        f" {_type_name(room)}",
        _both_ends(repeats, f"expects {expected}"),
        advice.messages.MESSAGE_IN_BOTH_CASES
        if PICKLE in (sent.dtype, room.dtype)
        else advice.messages.WRONG_DTYPE,
    )


def _type_name(data: Data) -> str:
    return "a pickled object" if data.dtype == PICKLE else data.dtype


def _truncation(trace: Trace, repeats: list[_Delivery]) -> Finding:
    message, _, sent, room, _ = repeats[0]
    space = plural(room.nbytes, "byte") if room.dtype == PICKLE else words.contents(room)
    return about_calls(
        trace,
        "truncation",
        f"rank {message.source} sends {plural(sent.nbytes, 'byte')}, but rank {message.dest} has"
        f" room for {room.nbytes:,}",
        _both_ends(repeats, f"has room for {space}"),
        _truncation_advice(trace, repeats[0]),
    )


def _truncation_advice(trace: Trace, delivery: _Delivery) -> Advice:
    message, receive, sent, room, _ = delivery
    if room.dtype == PICKLE and room.nbytes < trace.size:  # as in irecv(1)
        return advice.messages.SOURCE_GIVEN_AS_SIZE.fill(
            call=receive.start.name, source=room.nbytes
        )
    if room.dtype == PICKLE:
        return advice.messages.OBJECT_TOO_LARGE.fill(nbytes=2 * sent.nbytes)
    if receive.index > 0:
        previous = trace.lanes[receive.rank].operations[receive.index - 1]
        if previous.kind == "probe" and previous.message not in (None, message):
            return advice.messages.PROBED_ANOTHER_MESSAGE.fill(place=previous.start.place)
    return advice.messages.BUFFER_TOO_SMALL


def _both_ends(repeats: list[_Delivery], receive_note: str) -> list[Remark]:
    """Remarks on the first of these sends, on its receive, and on a later call that failed."""
    message, receive, *_ = repeats[0]
    remarks = [
        Remark(message.send.start, f"sends {_describe(message)}"),
        Remark(receive.start, receive_note + words.times(sum(each.repeats for each in repeats))),
    ]
    if receive.finish and receive.finish is not receive.start and receive.finish.error:
        remarks.append(Remark(receive.finish, "fails"))
    return remarks


def _describe(message: Message) -> str:
    """A message in words: "3 x float64 (24 bytes) to rank 1, tag 0"."""
    envelope = f"to {words.peer(message.send)}, tag {message.tag}{words.on(message.comm)}"
    return f"{words.contents(message.send.data)} {envelope}"


def ready_too_soon(trace: Trace) -> Iterator[Finding]:
    """Ready sends that came before their receives, or that nothing kept from doing so."""
    ready = trace.messages.where(lambda message: message.send.mode == "ready" and message.certain)
    receives = {message.send: message.receive.start for message in ready if message.receive}
    if not receives:
        return
    # A lock or a file could carry the news that the receive is posted, unseen.
    has_hidden_order = trace.has_gaps or trace.calls.where(lambda call: call.kind == "opaque")
    order_is_known = trace.finished and not has_hidden_order
    clocks = vector_clocks(trace) if order_is_known else None
    too_soon = [send for send in receives if _came_first(send.start, receives[send], clocks)]
    for repeats in group_repeats(too_soon, lambda send: send.start.place):
        send = repeats[0]
        note = "promises that the receive is posted" + words.times(len(repeats))
        yield about_calls(
            trace,
            "invalid-argument",
            f"rank {send.rank} makes a ready send before it can know that rank {send.peer} is"
            " ready",
            [Remark(send.start, note), Remark(receives[send], "may be posted later")],
            advice.messages.READY_TOO_SOON,
        )


def _came_first(send: Call, receive: Call, clocks: VectorClocks | None) -> bool:
    """Whether the send may have come first, by the vector clocks; or else did, by the times."""
    if clocks and send.rank != receive.rank:
        return clocks[send.rank][send.index][receive.rank] < receive.index
    return send.host == receive.host and send.start < receive.start


def unreceived(trace: Trace) -> Iterator[Finding]:
    """Messages that no receive took."""
    strays = trace.messages.where(lambda message: not message.receive)
    for repeats in group_repeats(strays, lambda message: message.send.start.place):
        sources = {message.source for message in repeats}
        dests = {message.dest for message in repeats}
        remarks = _unreceived_remarks(trace, repeats)
        if never_started := unstarted.receive_for(trace, repeats[0].send):
            remarks.append(Remark(never_started, unstarted.NEVER_STARTED))
        finding = about_calls(
            trace,
            "unreceived-message",
            f"{name_ranks(dests)} never received {plural(len(repeats), 'message')} from"
            f" {name_ranks(sources)}",
            remarks,
            advice.buffers.NEVER_STARTED if never_started else advice.messages.UNRECEIVED,
        )
        yield replace(finding, ranks=tuple(sorted(sources | dests)))


def _unreceived_remarks(trace: Trace, strays: list[Message]) -> list[Remark]:
    """Remarks on the sends; and on a probe that saw the first, or a receive that nearly fits it."""
    first = strays[0]
    remarks = [Remark(each.send.start, f"sent {_describe(each)}") for each in strays[:MOST_ROWS]]
    if first.probes:
        remarks.append(Remark(first.probes[0].start, "probed it, which receives nothing"))
    for receive in trace.operations("receive").where(lambda op: not op.message):
        if miss := words.near_miss(first.send, receive):
            remarks.append(Remark(receive.start, f"was never matched: {miss}"))
            break
    return remarks
