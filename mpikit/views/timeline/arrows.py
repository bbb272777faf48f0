"""The shapes between lanes: messages, one-sided accesses, collectives, and who waits for whom."""

from itertools import pairwise

from mpikit.trace.model import Collective, Message, Operation
from mpikit.views.palette import ALARM, GREY
from mpikit.views.timeline.diagram import Shape
from mpikit.views.timeline.sheet import Sheet

_UNRECEIVED_GAP = 1 / 8  # the share of its way that a message without a receive stops short


def add_arrows(sheet: Sheet) -> None:
    """Add all that joins one lane to another."""
    blind = sheet.trace.blind  # then an unrecorded call may have received a message
    for message in sheet.part.messages:
        if message.receive and message.receive.finish:
            if message.receive.finish.earlier:  # it is no part of this %%px cell
                continue
            _add_message(sheet, message, message.receive, "message")
        elif not blind:
            _add_unreceived(sheet, message)
        for probe in message.probes:
            _add_message(sheet, message, probe, "probe")
    for op in sheet.part.accesses:
        _add_access(sheet, op)
    for collective in sheet.part.collectives:
        _add_collective(sheet, collective)
    for waiter, ranks in sheet.deadlock.awaited.items():
        if waiter not in sheet.deadlock.behind:  # its arcs would hide the cycle
            for awaited in ranks:
                _add_wait(sheet, waiter, awaited)


def _add_message(sheet: Sheet, message: Message, taker: Operation, look: str) -> None:
    """Add a line from the start of a send to the end of a receive or a probe.

    Where those are requests, it joins their tracks.
    """
    if not taker.finish:
        return
    send = message.send
    start_y, end_y = sheet.lanes.edges(message.source, message.dest)
    shape = Shape(
        sheet.points.entry(send.start),
        sheet.lanes.track_ys.get(send, start_y),
        sheet.points.exit(taker.finish),
        sheet.lanes.track_ys.get(taker, end_y),
        sheet.arrow_ink(message.comm),
        tip=sheet.words.of_message(message),
        ties=sheet.ties([send]),
    )
    sheet.layers[look].append(shape)


def _add_unreceived(sheet: Sheet, message: Message) -> None:
    """Add a line that stops short of the lane that a message was sent to."""
    send = message.send
    goes_on = sheet.live or (sheet.trace.continues and sheet.trace.finished)
    may_yet_be_received = message.receive or goes_on
    look = "sent" if may_yet_be_received else "unreceived"
    all_blamed = any(error.kind == "unreceived-message" for error in sheet.errors)
    ink = ALARM if look == "unreceived" and (all_blamed or sheet.is_blamed(send.start)) else GREY
    start = sheet.points.entry(send.start)
    start_y, end_y = sheet.lanes.edges(message.source, message.dest)
    if message.dest < message.source:
        end_y = max(end_y, sheet.lanes.lowest[message.dest])
    end_y -= (end_y - start_y) * _UNRECEIVED_GAP
    start_y = sheet.lanes.track_ys.get(send, start_y)
    tip = sheet.words.of_message(message)
    sheet.layers[look].append(Shape(start, start_y, start, end_y, ink, "", tip, sheet.ties([send])))


def _add_access(sheet: Sheet, op: Operation) -> None:
    """Add the arrow of a put or a get, in the direction in which its data moves.

    A line from a get's bar to the start of its arrow shows that the target did not send.
    """
    if not 0 <= op.peer < sheet.trace.size:
        return
    ink = sheet.arrow_ink(op.comm)
    tip = sheet.words.of_call(op.start).tip

    def add(look: str, start: int, start_y: float, end: int, end_y: float) -> None:
        shape = Shape(start, start_y, end, end_y, ink, "", tip, sheet.ties([op]))
        sheet.layers[look].append(shape)

    bar_y, target_y = sheet.lanes.edges(op.rank, op.peer)
    track_y = sheet.lanes.track_ys.get(op, bar_y)
    entry = sheet.points.entry(op.start)
    end = sheet.points.exit(op.finish or op.start)
    if op.peer == op.rank:  # a loop over its own lane
        add("access", entry, bar_y, end, target_y)
    elif op.kind == "put":
        add("access", entry, track_y, end, target_y)
    else:
        add("reads", entry, bar_y, entry + 1, target_y)
        add("access", entry + 1, target_y, end, track_y)


def _add_collective(sheet: Sheet, collective: Collective) -> None:
    """Join the call of each member to that of the next."""
    members = [op for _, op in sorted(collective.operations.items())]
    tip = sheet.words.of_collective(collective)
    ink = sheet.words.badge(collective.comm).ink
    ties = sheet.ties(members[:1])
    for upper, lower in pairwise(members):
        start_y, end_y = sheet.lanes.edges(upper.rank, lower.rank)
        # A band would seem to include the ranks in between.
        look = "link" if lower.rank > upper.rank + 1 else "band"
        start = sheet.points.entry(upper.start)
        end = sheet.points.entry(lower.start)
        sheet.layers[look].append(Shape(start, start_y, end, end_y, ink, "", tip, ties))


def _add_wait(sheet: Sheet, waiter: int, awaited: int) -> None:
    """Add an arc from a blocked rank to the rank that it waits for."""
    lanes = sheet.trace.lanes
    call = lanes[waiter].waiting_in
    assert call
    # It leaves high and arrives low, so that an arc down and an arc up make a loop.
    start_y = sheet.lanes.ys[waiter] - sheet.lanes.half / 2
    end_y = sheet.lanes.ys[awaited] + sheet.lanes.half / 2
    start = sheet.points.exit(call)
    end = sheet.points.exit(lanes[awaited].waiting_in or call)
    tip = sheet.words.tip(f"Rank {waiter} waits for rank {awaited}", call)
    shape = Shape(start, start_y, end, end_y, ALARM, "", tip, sheet.ties_of(call))
    sheet.layers["waits"].append(shape)
