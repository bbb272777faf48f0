"""The labels and tips of a diagram. A loop repeats the same words, so each is written only once."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import fields
from operator import attrgetter
from typing import NamedTuple

from mpikit.trace.model import Call, Collective, Communicator, Lane, Message, Operation, Trace
from mpikit.views import bar_labels, labels, tips
from mpikit.views.palette import GREY, WORLD_BADGE, Badge, Badges
from mpikit.views.timeline.diagram import LABEL_BREAK, NO_TIP, Tip
from mpikit.views.timeline.quotes import Quotes


def _all_fields_but(record: type, names: str) -> Callable[[object], Hashable]:
    return attrgetter(*(field.name for field in fields(record) if field.name not in names.split()))


# Words are kept under every field, so that a new field or new words cannot make them untrue. These
# are left out: what differs in each round of a loop, which no words may use, and the links to other
# records, which `Words` follows itself.
_call_fields = _all_fields_but(Call, "index start end frames posts waits completes")
_operation_fields = _all_fields_but(
    Operation, "index preview start finish done message collective claim"
)


class Wording(NamedTuple):
    """The fields of a `Shape` that follow its place."""

    ink: int
    label: str
    tip: int
    shorter: tuple[str, ...] = ()


class _Kinds(dict[Call | Operation | None, int]):
    """Works out the number of a call or an operation when it is first asked for."""

    def __init__(self, kind_of: Callable[[Call | Operation], int]) -> None:
        super().__init__({None: -1})
        self._kind_of = kind_of

    def __missing__(self, item: Call | Operation) -> int:
        kind = self[item] = self._kind_of(item)
        return kind


class Words:
    """Words each call, request, message and collective, and collects `Diagram.tips`."""

    def __init__(self, trace: Trace, badges: Badges) -> None:
        self.tips = {Tip(""): NO_TIP}  # each tip, and its index
        self.quotes = Quotes(trace)
        self._main = trace.main
        self._badges = {comm.id: badge for comm, badge in badges.items()}
        self._planned = {
            request.made: request.planned for lane in trace.lanes for request in lane.persistent
        }
        # Calls or operations that are alike in all their facts get the same number.
        self._numbers: dict[Hashable, int] = {}
        self._kinds = _Kinds(self._kind)
        self._of_calls: dict[Hashable, Wording] = {}
        self._of_requests: dict[int, Wording] = {}
        self._of_messages: dict[int, int] = {}
        self._of_collectives: dict[Hashable, int] = {}

    def badge(self, comm: Communicator) -> Badge:
        """Return the ink and the letter of a communicator."""
        return self._badges.get(comm.id, WORLD_BADGE)

    def tip(self, text: str, where: Call | Lane | None = None) -> int:
        """Return the index of a tip, which is added if it is new."""
        tip = Tip(text, where.line, self.quotes.index(where)) if where else Tip(text)
        return self.tips.setdefault(tip, len(self.tips))

    def operations_of(self, call: Call) -> Sequence[Operation]:
        """Return the operations that a call is about, or that its request would start."""
        return labels.operations_of(call) or self._planned.get(call, ())

    def of_call(self, call: Call) -> Wording:
        """Word a call's bar."""
        kinds = self._kinds
        operations = labels.operations_of(call)
        facts: Hashable = (
            kinds[call],
            len(call.posts),
            len(call.completes),
            *[kinds[op] for op in operations],
        )
        if not operations:
            facts = (facts, *map(_operation_fields, self._planned.get(call, ())))
        if facts not in self._of_calls:
            self._of_calls[facts] = self._word_call(call)
        return self._of_calls[facts]

    def of_request(self, op: Operation) -> Wording:
        """Word a request's track."""
        kind = self._kinds[op]
        if kind not in self._of_requests:
            tip = self.tip(tips.request_tip(op), op.start)
            ink = self.badge(op.comm).ink
            self._of_requests[kind] = Wording(ink, bar_labels.track_label(op), tip)
        return self._of_requests[kind]

    def of_message(self, message: Message) -> int:
        """Return the tip of a message."""
        kind = self._kinds[message.send]
        if kind not in self._of_messages:
            self._of_messages[kind] = self.tip(tips.message_tip(message), message.send.start)
        return self._of_messages[kind]

    def of_collective(self, collective: Collective) -> int:
        """Return the tip of a collective."""
        members = collective.operations
        facts = frozenset(self._kinds[op] for op in members.values())
        if facts not in self._of_collectives:
            first = members[min(members)].start
            self._of_collectives[facts] = self.tip(tips.collective_tip(collective), first)
        return self._of_collectives[facts]

    def _word_call(self, call: Call) -> Wording:
        operations = self.operations_of(call)
        comms = {op.comm for op in operations}
        ink, letter = self.badge(comms.pop()) if len(comms) == 1 else Badge(GREY, "")
        name, details = bar_labels.bar_label(call, operations, letter)
        if call.made:
            details = (f"makes {self.badge(call.made).letter}", "")
        label = f"{name}{LABEL_BREAK} {details[0]}" if details[0] else name
        tip = self.tip(tips.call_tip(call, self._main, self._planned.get(call, ())), call)
        return Wording(ink, label, tip, details[1:])

    def _kind(self, item: Call | Operation) -> int:
        # A rank's calls at one site share their frames.
        facts = (
            (_call_fields(item), id(item.frames)) if isinstance(item, Call) else self._facts(item)
        )
        return self._numbers.setdefault(facts, len(self._numbers))

    def _facts(self, op: Operation) -> Hashable:
        """Return all that is known of an operation, of its calls, and of its message."""
        kinds = self._kinds
        own = (_operation_fields(op), kinds[op.start], kinds[op.finish], op.done and op.done.how)
        message = op.message
        if message is None:
            return own
        receive = message.receive
        receivers = receive and (kinds[receive.start], kinds[receive.finish])
        return (
            own,
            kinds[message.send.start],
            message.tag,
            message.nbytes,
            message.certain,
            receivers,
        )
