"""The words on a call's bar, and on a request's track."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mpikit.prose import plural
from mpikit.trace.events import ANY, NOBODY
from mpikit.trace.families import COMPLETIONS, Family
from mpikit.trace.model import Call, Operation
from mpikit.views.labels import PREPOSITIONS, duration, found_nothing, is_null, size

# The signs of the short forms, and how the key explains each.
SIGNS = {
    "→": "→1: to rank 1",
    "←": "←1: from rank 1",
    "∅": "∅: PROC_NULL",
    "✓": "✓: requests completed",
}

_ARROWS = {"to": "→", "from": "←", "on": "on "}
_MOST_PEERS = 8  # that one label lists
_NAME_ALONE = ""  # the last form of details that would mean nothing without the call's name


class Label(NamedTuple):
    """The text of a bar.

    Attributes:
        name: the call's.
        details: what follows the name, in ever shorter forms. The last may have to stand alone.
    """

    name: str
    details: tuple[str, ...]


def bar_label(call: Call, operations: Sequence[Operation], letter: str = "") -> Label:
    """Write the text of a call that is about these operations, on the communicator `letter`."""
    # The key says that the letter stands for a file, and a bar has little room.
    name = f"{letter}: {call.name.removeprefix('File.')}" if letter else call.name
    if call.earlier:
        name = f"earlier {name}"
    return Label(name, tuple(dict.fromkeys(_details(call, operations))))


def track_label(op: Operation) -> str:
    """Say what a request is for: "from 1", "Iallreduce"."""
    asked = _peers([op])
    if op.done and op.done.how in ("cancelled", "freed"):
        return f"{asked}: {op.done.how}"
    if op.peer == ANY and op.completed and op.message:
        return f"{asked}: got {op.message.source}'s"
    return asked


def _details(call: Call, operations: Sequence[Operation]) -> list[str]:
    if operations and all(is_null(op) for op in operations):
        return ["for PROC_NULL" if call.family in COMPLETIONS else _peers(operations), "no-op"]
    real = [op for op in operations if not is_null(op)]
    if not real or real[0].mode == "signal":
        return [_times(call) if call.count > 1 else _NAME_ALONE]
    if found_nothing(call):
        return _failure_details(call, real)
    if call.family in COMPLETIONS:
        return _completion_details(call, real)
    if call.family in (Family.LOCK, Family.UNLOCK, Family.FLUSH, Family.FLUSH_LOCAL):
        targets = {op.peer for op in real}
        return [f"on {targets.pop()}", _NAME_ALONE] if len(targets) == 1 else [_NAME_ALONE]
    if real[0].start is not call and call.family is not Family.CANCEL:
        return [_NAME_ALONE]
    return _start_details(call, operations)


def _start_details(call: Call, operations: Sequence[Operation]) -> list[str]:
    """List the forms for a call that starts, prepares or cancels these operations."""
    op = operations[0]
    if op.file:
        return [size(op.file.data.nbytes), _NAME_ALONE]
    if op.kind == "collective" and call.family is not Family.START:
        return ["(root)", _NAME_ALONE] if op.peer == call.rank else [_NAME_ALONE]
    forms = [_peers(operations), _peers(operations, short=True)]
    if len(operations) > 2:
        forms += [plural(len(operations), "request"), _NAME_ALONE]
    elif len(operations) == 1 and op.tag > 0 and op.kind not in ("put", "get"):
        forms.insert(0, f"{forms[0]}, tag {op.tag}")
    if call.kind == "poll" and call.completes:
        forms.insert(0, f"{forms[0]}: found")
    return forms


def _completion_details(call: Call, requests: Sequence[Operation]) -> list[str]:
    """List the forms for a call such as Wait: what it completed, or else what it waits for."""
    if not call.completes:
        short = _peers(requests, short=True)
        return [f"for {_requests(requests)}", _peers(requests), short, _NAME_ALONE]
    done = [op for op in requests if op.completed]
    if not done:
        return [f"finds {_requests(requests)} cancelled", "cancelled", _NAME_ALONE]
    done = [_as_matched(op) for op in done]
    forms = [f"completes {_requests(done)}", f"✓ {_peers(done)}"]
    if len(done) == 1:  # a count would be taken for its peer
        return [*forms, f"✓ {_peers(done, short=True)}", "✓"]
    count = plural(len(done), "request")
    return [*forms, f"completes {count}", count, f"✓{len(done):,}"]


def _as_matched(op: Operation) -> Operation:
    """Return a wildcard receive as if it had named the rank whose message it got."""
    return replace(op, peer=op.message.source) if op.peer == ANY and op.message else op


def _failure_details(call: Call, operations: Sequence[Operation]) -> list[str]:
    """List the forms for polls that found nothing: what they asked for, and how often."""
    peers = _peers(operations)
    asked = peers if call.posts else f"for {_requests(operations)}"
    times = _times(call)
    forms = [f"{asked}: not yet, {times}", f"{peers}: not yet, {times}", f"not yet, {times}"]
    if call.between:
        forms.insert(0, f"{forms[0]}, with {duration(call.between)} of computing in between")
    return [*forms, f"no, {times}", "not yet", "no"]


def _times(call: Call) -> str:
    return plural(call.count, "time")


def _requests(operations: Sequence[Operation]) -> str:
    """Name requests: "receives from 1, 2 and send to 3"."""
    if len(operations) > _MOST_PEERS:
        return plural(len(operations), "request")
    by_kind = defaultdict(list)
    for op in operations:
        by_kind[op.kind].append(op)
    phrases = []
    for kind, alike in by_kind.items():
        noun = f"{kind}s" if len(alike) > 1 else kind
        phrases.append(f"{noun} {_peers(alike)}" if kind in PREPOSITIONS else _peers(alike))
    return " and ".join(phrases)


def _peers(operations: Sequence[Operation], short: bool = False) -> str:
    """Say whom operations are with: "from 1, 2; to 3", or in short "←1,2 →3"."""
    if len(operations) > _MOST_PEERS:
        return plural(len(operations), "request")
    by_word: dict[str, list[str]] = {}
    for op in operations:
        if op.kind in PREPOSITIONS:
            by_word.setdefault(PREPOSITIONS[op.kind], []).append(_peer(op, short))
        else:
            by_word[op.part.name if op.part else op.kind] = []
    if short:
        return " ".join(_ARROWS.get(word, word) + ",".join(each) for word, each in by_word.items())
    return "; ".join(f"{word} {', '.join(each)}".rstrip() for word, each in by_word.items())


def _peer(op: Operation, short: bool) -> str:
    if op.peer == NOBODY:
        return "∅" if short else "PROC_NULL"
    return "any" if op.peer == ANY else str(op.peer)
