"""Pair sends with receives, and collective calls with each other, by MPI's own rules."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable

from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.model import Collective, Lane, Message, Operation, Trace


class Mailboxes:
    """The messages that wait for each rank, in the order in which each sender sent them.

    MPI lets no message overtake another from the same sender on the same communicator, so a receive
    can take only the first from each sender that fits it.
    """

    def __init__(self, messages: Iterable[Message]) -> None:
        # By (communicator, dest, source, tag). A message is under its own tag, and under ANY.
        self._queues: dict[tuple[int, int, int, int], deque[Message]] = defaultdict(deque)
        # By (communicator, dest): who sends there, as a set that keeps its order.
        self._senders: dict[tuple[int, int], dict[int, None]] = defaultdict(dict)
        self._taken: set[Message] = set()
        for message in messages:
            comm = message.comm.id
            self._queues[comm, message.dest, message.source, message.tag].append(message)
            self._queues[comm, message.dest, message.source, ANY].append(message)
            self._senders[comm, message.dest][message.source] = None

    def first(self, op: Operation, source: int, tag: int) -> Message | None:
        """The earliest message that waits for this receive or probe, with that source and tag."""
        queue = self._queues.get((op.comm.id, op.rank, source, tag))
        while queue and queue[0] in self._taken:
            queue.popleft()
        return queue[0] if queue else None

    def candidates(self, op: Operation) -> list[Message]:
        """The messages that a wildcard could match now: at most one from each sender."""
        senders = self._senders.get((op.comm.id, op.rank), ())
        return [message for source in senders if (message := self.first(op, source, op.tag))]

    def take(self, message: Message) -> None:
        """Remove a message, so that no later receive or probe finds it."""
        self._taken.add(message)


def requested_source(op: Operation) -> int:
    """The source that a receive or probe gave MPI: its own, or the one that `explore` chose."""
    return op.peer if op.forced == ANY else op.forced


def takes_message(op: Operation) -> bool:
    """Whether a receive or probe removes its message from the mailbox. A plain probe only looks."""
    return op.kind == "receive" or op.mode == "matched"


def is_undecided(op: Operation) -> bool:
    """Whether the logs leave open which message, if any, a receive or probe will match."""
    if op.completed:
        return op.done is not None and op.done.source == ANY
    return op.cancelling or requested_source(op) == ANY


def match(trace: Trace) -> None:
    """Fill in the trace's messages and collectives, and link each operation to its own."""
    for op in trace.operations("send"):
        nbytes = op.data.nbytes if op.data else 0
        op.message = Message(op.rank, op.peer, op.tag, nbytes, op.comm, op)
        listed = trace.signals if op.mode == "signal" else trace.messages
        listed.append(op.message)
    mailboxes = Mailboxes(trace.messages + trace.signals)
    for lane in trace.lanes:
        _match_receives(lane, mailboxes, trace.settled)
    _match_collectives(trace)


def _match_receives(lane: Lane, mailboxes: Mailboxes, settled: bool) -> None:
    """Give one rank's receives and probes their messages, in the order of their posting."""
    undecided: list[Operation] = []
    contested: set[tuple[int, int]] = set()  # the (communicator, tag) that those accept
    certain = True
    for op in lane.operations:
        if op.kind not in ("receive", "probe") or op.peer == NOBODY or op.withdrawn:
            continue
        if op.claim:
            op.message = op.claim.message
            if op.message:
                op.message.receive = op
        elif is_undecided(op):
            undecided.append(op)
            contested.add((op.comm.id, op.tag))
        elif message := _decided_message(op, mailboxes):
            _pair(op, message, mailboxes)
            if contested and contested & {(op.comm.id, ANY), (op.comm.id, message.tag)}:
                message.certain = False  # an earlier, undecided receive may have taken it
                certain = False
    if settled:
        _match_undecided(undecided, mailboxes, certain)


def _decided_message(op: Operation, mailboxes: Mailboxes) -> Message | None:
    """The message with the source and tag that a receive found, or else with those it asks for."""
    if op.done and op.completed:
        return mailboxes.first(op, op.done.source, op.done.tag)
    return mailboxes.first(op, requested_source(op), op.tag)


def _match_undecided(undecided: list[Operation], mailboxes: Mailboxes, certain: bool) -> None:
    """Give each pending wildcard its likeliest message. After one guess, no match is certain."""
    for op in undecided:
        candidates = mailboxes.candidates(op)
        if op.cancelling or not candidates:
            continue
        if len(candidates) > 1:
            certain = False
        message = min(candidates, key=_likeliest_first)
        message.certain = certain
        _pair(op, message, mailboxes)


def _likeliest_first(message: Message) -> tuple[bool, bool, float]:
    """A key that sorts messages by how likely it is that a wildcard has taken them.

    A synchronous send that has completed was surely received, and a large one very likely.
    """
    send = message.send
    surely = send.completed and send.mode == "synchronous"
    return not surely, not send.completed, send.start.start


def _pair(op: Operation, message: Message, mailboxes: Mailboxes) -> None:
    op.message = message
    if op.kind == "receive":
        message.receive = op
    else:
        message.probes += (op,)
    if takes_message(op):
        mailboxes.take(message)


def _match_collectives(trace: Trace) -> None:
    """Join each member's n-th collective on a communicator with the others' n-th."""
    known: dict[Hashable, Collective] = {}
    counts: Counter[Hashable] = Counter()
    for op in trace.operations("collective"):
        assert op.part
        members = op.part.members
        # Sorted: members who list the group in different orders still meet, and then disagree.
        scope = (op.comm.id, members and tuple(sorted(members)), op.part.scope)
        counts[op.rank, scope] += 1
        key = (scope, counts[op.rank, scope])
        collective = known.get(key)
        if collective is None:
            ranks = members or op.comm.members
            collective = Collective(op.part.name, ranks, None, op.comm, op.part.flow, op.family)
            known[key] = collective
            trace.collectives.append(collective)
        if collective.root is None and op.peer != NOBODY:
            collective.root = op.peer
        collective.operations[op.rank] = op
        op.collective = collective
