"""Rules on an answer's communication. Each function makes a Rule that bears its own name.

A limit is a number, or a function of the Attempt. Every `why` is added to the complaint.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import pairwise

from mpikit.exercises.model import Attempt, Rule
from mpikit.prose import name_ranks, plural
from mpikit.trace import clocks
from mpikit.trace.events import PICKLE
from mpikit.trace.flows import received, transfers
from mpikit.trace.model import Call, Operation

Limit = float | Callable[[Attempt], float]
Ranks = Callable[[int, int], Iterable[int]]  # (rank, n): some other ranks


def rule(judge: Callable[[Attempt], str | None]) -> Rule:
    """Make a Rule of a function, named after it: for use as a decorator."""
    return Rule(judge.__name__, judge)


def _first(name: str, complaints: Callable[[Attempt], Iterable[str]], why: str) -> Rule:
    def judge(attempt: Attempt) -> str | None:
        return next((f"{words} {why}".strip() for words in complaints(attempt)), None)

    return Rule(name, judge)


# Which calls


def is_named(call: Call, *names: str) -> bool:
    """Case does not count, `*` is a wildcard, and "Bcast" covers Ibcast and Bcast_init too."""
    spellings = {call.name.lower()}
    for part in (op.part for op in call.posts if op.part):
        plain = part.name.lower().removesuffix("_init")
        spellings |= {plain, plain.removeprefix("i")}
    return any(fnmatchcase(spelling, name.lower()) for spelling in spellings for name in names)


def _at(call: Call) -> str:
    return f"rank {call.rank} calls `{call.name}`" + (f" at line {call.line}" if call.line else "")


def _moves_data(op: Operation) -> bool:
    return op.kind != "collective" or bool(op.data or received(op))


def forbid(*names: str, why: str = "") -> Rule:
    """None of these calls."""

    def complaints(attempt: Attempt) -> Iterator[str]:
        for call in attempt.calls():
            if is_named(call, *names):
                yield f"{_at(call)}, which this exercise does not allow."

    return _first("forbid", complaints, why)


def require(*names: str, every_rank: bool = False, why: str = "") -> Rule:
    """One of these calls, on some rank or on every one. A run on one rank need make none."""
    wanted = " or ".join(f"`{name}`" for name in names)

    def complaints(attempt: Attempt) -> Iterator[str]:
        callers = {call.rank for call in attempt.calls() if is_named(call, *names)}
        others = set(range(attempt.n)) - callers
        if attempt.n > 1 and others and (every_rank or not callers):
            yield f"this exercise asks for {wanted}, and there is none on {name_ranks(others)}."

    return _first("require", complaints, why)


def point_to_point(barriers: bool = True, why: str = "") -> Rule:
    """No collective or window carries data. Without `barriers`, no collective at all."""

    def complaints(attempt: Attempt) -> Iterator[str]:
        for op in attempt.operations("collective", "put", "get"):
            if _moves_data(op) or not barriers:
                yield f"{_at(op.start)}, but this exercise is to be done with sends and receives."

    return _first("point_to_point", complaints, why)


def collectives_only(why: str = "") -> Rule:
    def complaints(attempt: Attempt) -> Iterator[str]:
        for op in attempt.operations("send", "put", "get"):
            yield f"{_at(op.start)}, but this exercise is to be done with collective calls."

    return _first("collectives_only", complaints, why)


def no_communication(why: str = "") -> Rule:
    def complaints(attempt: Attempt) -> Iterator[str]:
        for op in attempt.operations("send", "collective", "put", "get"):
            yield f"{_at(op.start)}, but each rank can work this out alone."

    return _first("no_communication", complaints, why)


def buffers_only(why: str = "") -> Rule:
    """Nothing is pickled."""

    def complaints(attempt: Attempt) -> Iterator[str]:
        for op in attempt.operations("send", "collective"):
            if op.data and op.data.dtype == PICKLE:
                yield f"{_at(op.start)}, which pickles. Use the uppercase call, with an array."

    return _first("buffers_only", complaints, why)


def without(kind: str, why: str = "") -> Rule:
    """No note of this kind: "leak" or "message-race". The rule is named after the kind."""

    def complaints(attempt: Attempt) -> Iterator[str]:
        return (f"{f.title}. {f.advice}".strip() for f in attempt.run.findings if f.kind == kind)

    return _first(kind, complaints, why)


# Who gives how much to whom


def traffic(attempt: Attempt) -> Counter[tuple[int, int]]:
    """Bytes by (giver, taker), between different ranks, in messages, collectives and windows."""
    moved = Counter[tuple[int, int]]()
    for op in attempt.operations("send", "put", "get"):
        pair = (op.peer, op.rank) if op.kind == "get" else (op.rank, op.peer)
        moved[pair] += op.data.nbytes if op.data else 0
    for collective in dict.fromkeys(op.collective for op in attempt.operations("collective")):
        for transfer in transfers(attempt.trace, collective) if collective else ():
            moved[transfer.giver.rank, transfer.taker.rank] += transfer.sent
    return Counter({(a, b): size for (a, b), size in moved.items() if a != b and size})


def data_flows(sources: Ranks, why: str = "") -> Rule:
    """Data reaches each rank from all of `sources(rank, n)`, directly or through other ranks."""

    def complaints(attempt: Attempt) -> Iterator[str]:
        givers = defaultdict(set)
        for giver, taker in traffic(attempt):
            givers[taker].add(giver)
        for rank in range(attempt.n):
            heard = {rank}
            while new := {giver for taker in heard for giver in givers[taker]} - heard:
                heard |= new
            if silent := set(sources(rank, attempt.n)) & set(range(attempt.n)) - heard:
                yield f"no data from {name_ranks(silent)} reaches rank {rank} through MPI."

    return _first("data_flows", complaints, why)


def sends_only_to(partners: Ranks, why: str = "") -> Rule:
    """A rank gives data to nobody but `partners(rank, n)` and itself."""

    def complaints(attempt: Attempt) -> Iterator[str]:
        for giver, taker in sorted(traffic(attempt)):
            if taker not in set(partners(giver, attempt.n)):
                yield f"rank {giver} sends data to rank {taker}, which it should not."

    return _first("sends_only_to", complaints, why)


def _at_most(
    name: str, limit: Limit, measure: Callable[[Attempt], dict[str, int]], unit: str, why: str
) -> Rule:
    def complaints(attempt: Attempt) -> Iterator[str]:
        most = limit(attempt) if callable(limit) else limit
        for who, amount in measure(attempt).items():
            if amount > most:
                yield f"{who} {plural(amount, unit)}; the limit is {int(most):,}."

    return _first(name, complaints, why)


def _sent(amounts: Iterable[tuple[int, int]], per_rank: bool) -> dict[str, int]:
    totals = Counter[str]()
    for rank, amount in amounts:
        totals[f"rank {rank} sends" if per_rank else "the ranks send"] += amount
    return dict(totals.most_common())


def max_messages(limit: Limit, per_rank: bool = False, why: str = "") -> Rule:
    """Point-to-point messages to other ranks: in all, or from any one rank."""

    def measure(attempt: Attempt) -> dict[str, int]:
        sends = attempt.operations("send")
        return _sent(((op.rank, 1) for op in sends if op.peer != op.rank), per_rank)

    return _at_most("max_messages", limit, measure, "message", why)


def max_bytes(limit: Limit, per_rank: bool = False, why: str = "") -> Rule:
    """Bytes of `traffic`: in all, or from any one rank. A pickle adds some 150 to its array."""

    def measure(attempt: Attempt) -> dict[str, int]:
        return _sent(((giver, size) for (giver, _), size in traffic(attempt).items()), per_rank)

    return _at_most("max_bytes", limit, measure, "byte", why)


def max_steps(limit: Limit, why: str = "") -> Rule:
    """Rounds of messages, in which a rank sends one and receives one at a time."""

    def measure(attempt: Attempt) -> dict[str, int]:
        return {"your messages take": clocks.steps(attempt.trace)}

    return _at_most("max_steps", limit, measure, "step", why)


def no_chain(limit: Limit = 3, why: str = "") -> Rule:
    """As `max_steps`, when every send waits for its receive: ranks must not queue up."""

    def measure(attempt: Attempt) -> dict[str, int]:
        steps = clocks.steps(attempt.trace, synchronous=True)
        return {"your ranks wait for each other in a chain of": steps}

    return _at_most("no_chain", limit, measure, "step", why)


# In which order. `work` names an MPI call, or a helper that is marked with @traced.


def _works(attempt: Attempt, rank: int, work: str) -> list[Call]:
    return [call for call in attempt.calls(rank) if is_named(call, work)]


def posted_before(work: str, kinds: Iterable[str] = ("receive",), why: str = "") -> Rule:
    """A rank that calls `work` has started all its receives before the first such call."""
    kinds = tuple(kinds)

    def complaints(attempt: Attempt) -> Iterator[str]:
        for rank in range(attempt.n):
            for call in _works(attempt, rank, work)[:1]:
                for op in attempt.operations(*kinds, rank=rank):
                    if op.start.index > call.index:
                        yield f"{_at(op.start)} only after `{call.name}` at line {call.line}."

    return _first("posted_before", complaints, why)


def _awaited(attempt: Attempt, op: Operation) -> bool:
    """One Test that happens to succeed has waited for nothing; a loop of them has."""
    calls = attempt.trace.lanes[op.rank].calls[op.start.index :]
    return any(call.blocking for call in calls if op in call.completes) or (
        sum(call.count for call in calls if op in call.waits) > 1
    )


def overlaps(work: str, kinds: Iterable[str] = ("receive",), why: str = "") -> Rule:
    """Each receive is under way during a call of `work`: started before it, waited for after."""
    kinds = tuple(kinds)

    def complaints(attempt: Attempt) -> Iterator[str]:
        for rank in range(attempt.n):
            works = [call.index for call in _works(attempt, rank, work)]
            for op in attempt.operations(*kinds, rank=rank):
                end = op.finish.index if op.finish and _awaited(attempt, op) else float("inf")
                if not any(op.start.index < index < end for index in works):
                    yield f"{_at(op.start)}, but does not call `{work}` while that is under way."

    return _first("overlaps", complaints, why)


def polls_between(work: str, why: str = "") -> Rule:
    """While a rank has a request pending, it polls between one call of `work` and the next."""

    def complaints(attempt: Attempt) -> Iterator[str]:
        for lane in attempt.trace.lanes:
            for one, two in pairwise(_works(attempt, lane.rank, work)):
                pending = (
                    op.start.index < one.index and op.finish and op.finish.index > two.index
                    for op in lane.operations
                )
                between = lane.calls[one.index : two.index]
                # MPI need make no progress in a test of a null or completed request.
                polled = any(call.kind == "poll" and (call.waits or call.posts) for call in between)
                if not polled and any(pending):
                    yield f"{_at(two)} again without having polled its pending request."

    return _first("polls_between", complaints, why)
