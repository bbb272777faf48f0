"""Pair sends with receives, and collective calls with each other, by MPI's own rules."""

from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable

from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.model import Collective, Lane, Message, Operation, Trace


class Mailboxes:
    """Messages not yet taken. Those from one sender on one communicator never overtake."""

    def __init__(self, messages: Iterable[Message]) -> None:
        self._queues: dict[tuple[int, int, int, int], deque[Message]] = defaultdict(deque)
        self._senders: dict[tuple[int, int], dict[int, None]] = defaultdict(dict)
        self.taken: set[Message] = set()
        for message in messages:
            comm, dest, source = message.comm.id, message.dest, message.source
            self._queues[comm, dest, source, message.tag].append(message)
            self._queues[comm, dest, source, ANY].append(message)
            self._senders[comm, dest][source] = None

    def first(self, op: Operation, source: int, tag: int) -> Message | None:
        queue = self._queues.get((op.comm.id, op.rank, source, tag))
        while queue and queue[0] in self.taken:
            queue.popleft()
        return queue[0] if queue else None

    def candidates(self, op: Operation, source: int) -> list[Message]:
        """What the receive could take now: at most one message from each sender."""
        sources = self._senders.get((op.comm.id, op.rank), ()) if source == ANY else (source,)
        return [message for s in sources if (message := self.first(op, s, op.tag))]


def wanted(op: Operation) -> int:
    """The source that a receive or probe gave MPI."""
    return op.peer if op.forced == ANY else op.forced


def takes(op: Operation) -> bool:
    """Whether it takes its message out of the mailbox; a plain probe only looks."""
    return op.kind == "receive" or op.mode == "matched"


def undecided(op: Operation) -> bool:
    """A receive or probe of which the logs do not say yet what, if anything, it will match."""
    if op.completed:
        return op.done is not None and op.done.source == ANY
    return op.cancelling or wanted(op) == ANY


def match(trace: Trace) -> None:
    for op in trace.operations("send"):
        nbytes = op.data.nbytes if op.data else 0
        op.message = Message(op.rank, op.peer, op.tag, nbytes, op.comm, op)
        (trace.signals if op.mode == "signal" else trace.messages).append(op.message)
    mailboxes = Mailboxes(trace.messages + trace.signals)
    for lane in trace.lanes:
        _match_receives(lane, mailboxes, trace.settled)
    _match_collectives(trace)


def _match_receives(lane: Lane, mailboxes: Mailboxes, settled: bool) -> None:
    """Receives match in the order in which they were posted."""
    waiting: list[Operation] = []
    shadowed: set[tuple[int, int]] = set()  # the communicators and tags that those accept
    doubtful = False
    for op in lane.operations:
        if op.kind not in ("receive", "probe") or op.peer == NOBODY or op.withdrawn:
            continue
        if op.claim:
            if message := op.claim.message:
                op.message, message.receive = message, op
        elif undecided(op):
            waiting.append(op)
            shadowed.add((op.comm.id, op.tag))
        else:
            found = op.done if op.completed else None
            source, tag = (found.source, found.tag) if found else (wanted(op), op.tag)
            if message := mailboxes.first(op, source, tag):
                _pair(op, message, mailboxes)
                if shadowed and not shadowed.isdisjoint(
                    [(op.comm.id, t) for t in (ANY, message.tag)]
                ):
                    message.certain, doubtful = False, True
    for op in waiting if settled else ():
        if not op.cancelling and (candidates := mailboxes.candidates(op, ANY)):
            doubtful = doubtful or len(candidates) > 1
            message = min(candidates, key=_likelihood)
            message.certain = not doubtful
            _pair(op, message, mailboxes)


def _likelihood(message: Message) -> tuple[bool, bool, float]:
    """A synchronous send that has completed was surely received, and a large one very likely."""
    send = message.send
    surely = send.completed and send.mode == "synchronous"
    return not surely, not send.completed, send.start.start


def _pair(op: Operation, message: Message, mailboxes: Mailboxes) -> None:
    op.message = message
    if op.kind == "receive":
        message.receive = op
    else:
        message.probes += (op,)
    if takes(op):
        mailboxes.taken.add(message)


def _match_collectives(trace: Trace) -> None:
    """Each member's n-th collective on a communicator belongs with the others' n-th."""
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
        collective.operations[op.rank], op.collective = op, collective
