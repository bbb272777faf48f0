"""How findings speak of calls, envelopes and buffers."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

from mpikit.diagnose.finding import Finding, Row
from mpikit.prose import plural
from mpikit.trace.events import ANY, PICKLE, Data
from mpikit.trace.model import Call, Communicator, Operation, Trace

MOST_ROWS = 16
MOST_ALIKE = 5  # findings of one rule

T = TypeVar("T")
Remark = tuple[Call, str]


class Reason(NamedTuple):
    why: str
    advice: str = ""
    lesson: str = ""


def rows(trace: Trace, places: Iterable[tuple[int, int, str]]) -> tuple[Row, ...]:
    """Rows from (rank, line, note); ranks with the same line and note share one."""
    grouped: dict[tuple[int, str], dict[int, None]] = {}
    for rank, line, note in places:
        grouped.setdefault((line, note), {})[rank] = None
    made = [Row(tuple(r), line, trace.code(line), note) for (line, note), r in grouped.items()]
    if len(made) > MOST_ROWS:
        rest = sorted({rank for row in made[MOST_ROWS - 1 :] for rank in row.ranks})
        made[MOST_ROWS - 1 :] = [Row(tuple(rest), 0, "", "and so on")]
    return tuple(made)


def finding(trace: Trace, kind: str, title: str, remarks: Sequence[Remark], **more: Any) -> Finding:
    """A finding about these calls."""
    calls = dict.fromkeys(call for call, _ in remarks)
    more.setdefault("ranks", tuple(sorted({call.rank for call in calls})))
    return Finding(
        kind,
        title,
        lines=tuple(dict.fromkeys(call.line for call in calls if call.line)),
        rows=rows(trace, ((call.rank, call.line, note) for call, note in remarks)),
        calls=tuple((call.rank, call.index) for call in calls),
        **more,
    )


def alike(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Group the repeats of one mistake, as in a loop or on every rank."""
    groups: dict[Hashable, list[T]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())[:MOST_ALIKE]


def times(count: int) -> str:
    return f" ({count:,} times)" if count > 1 else ""


def on(comm: Communicator) -> str:
    """Nothing for COMM_WORLD, which goes without saying."""
    return f" on {where(comm)}" if comm.id else ""


def where(comm: Communicator) -> str:
    if comm.name.startswith("COMM_"):
        return comm.name
    return f"the {'window' if comm.name.startswith('Win.') else 'communicator'} from {comm.name}"


def peer(op: Operation) -> str:
    """The other rank; with the number that the learner wrote, where that is not its world rank."""
    if op.peer == ANY:
        return "any rank"
    written = op.comm.peers(op.rank).index(op.peer)
    return f"rank {op.peer}" + (f" (its rank {written})" if written != op.peer else "")


def tag(op: Operation) -> str:
    return "any tag" if op.tag == ANY else f"tag {op.tag}"


def contents(data: Data | None) -> str:
    if data is None:
        return "nothing"
    size = plural(data.nbytes, "byte")
    if data.dtype == PICKLE:
        return f"a pickled object ({size})" if data.nbytes > 0 else "a pickled object"
    return f"{data.count:,} x {data.dtype} ({size})"
