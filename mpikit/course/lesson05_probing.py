"""Lesson 05: a probe reads the envelope, and starts no receive."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from textwrap import dedent, indent

import numpy as np

from mpikit.exercises import Attempt, Case, Close, Exercise, Problem, Wrong, rules
from mpikit.prose import name_ranks
from mpikit.trace.events import ANY
from mpikit.trace.model import Call, Message, Operation

_LESSON = "05_probing"
_SPINNING = 10  # so many failed polls in a row amount to waiting
_PROBES = rules.require("Probe", "Iprobe", "Mprobe", "Improbe")
_SENDERS = "Leave the senders as they were."


def _on_rank_0(others: str, code: str) -> str:
    """A whole answer: the part that is given, and rank 0's."""
    body = indent(dedent(code).strip("\n").rstrip(), "    ")
    return f"{dedent(others).strip()}\nelse:\n{body}"


@dataclass(frozen=True)
class _Step:
    """One of rank 0's calls, and what it learned there."""

    call: Call
    found: Message | None = None  # one that it had not seen before
    awaited: tuple[Operation, ...] = ()  # the probes with which it waited for that, if it did


def _steps(attempt: Attempt) -> Iterator[_Step]:
    seen: set[Message] = set()
    failed: list[Call] = []
    for call in attempt.calls(0):
        probe = next((op for op in call.posts if op.kind == "probe"), None)
        if probe and not probe.message:
            failed.append(call)
            continue
        if probe and probe.message and probe.message not in seen:
            seen.add(probe.message)
            spun = any(poll.count > _SPINNING for poll in failed)
            asked = [call] if call.blocking else [call, *failed] if spun else []
            yield _Step(call, probe.message, tuple(c.posts[0] for c in asked))
        else:
            yield _Step(call)
        failed = []


def _ignores(step: _Step, senders: set[int]) -> str | None:
    """A complaint, if rank 0 waited in a way that some of these senders could not end."""
    heeded = {probe.peer for probe in step.awaited}
    if not step.found or not heeded or ANY in heeded or senders <= heeded:
        return None
    return (
        f"at line {step.call.line}, rank 0 waits for rank {step.found.source} in particular,"
        f" although {name_ranks(senders - heeded)} might be ready first. Probe with"
        " `MPI.ANY_SOURCE`."
    )


@rules.rule
def exact_buffers(attempt: Attempt) -> str | None:
    for op in attempt.operations("receive", rank=0):
        if op.data and op.message and op.data.nbytes != op.message.nbytes:
            return (
                f"the receive at line {op.start.line} has no buffer of exactly its message's"
                f" {op.message.nbytes:,} bytes. Probe first, and allocate what the status says."
            )
    return None


def _singly(arrays: Iterable[object]) -> list[Close]:
    """So that a complaint names one array, and never the shape of them all as a table."""
    return [Close(array) for array in arrays]


def _readings(n: int, rng: np.random.Generator, longest: int) -> Problem:
    lengths = [int(length) for length in rng.choice(longest // 2, n - 1, False) + longest // 2]
    if n > 3:
        lengths[1] = 0
    arrays = [rng.random(length).round(3) for length in lengths]
    return Problem(each={"readings": [None, *arrays]}, expected={"received": {0: _singly(arrays)}})


def _collecting(code: str) -> str:
    return _on_rank_0("if rank != 0:\n    comm.Send(readings, dest=0)", code)


_IN_RANK_ORDER = _collecting("""
    received = []
    status = MPI.Status()
    for source in range(1, size):
        comm.Probe(source=source, status=status)
        array = np.empty(status.Get_count(MPI.DOUBLE))
        comm.Recv(array, source=source)
        received.append(array)
""")

UNKNOWN_LENGTH = Exercise(
    "unknown_length",
    "A message of unknown length",
    lesson=_LESSON,
    starter=_collecting("received = []\n# Append the array of rank 1, of rank 2, ..."),
    cases=[Case(2, longest=8), Case(3, longest=40_000), Case(4, longest=12)],
    problem=_readings,
    rules=[
        rules.point_to_point(why=_SENDERS),
        rules.buffers_only(why=_SENDERS),
        rules.max_messages(1, per_rank=True, why=_SENDERS),
        exact_buffers,
        _PROBES,
    ],
    hints=[
        "For each sender there are three steps: find out the length, allocate, receive.",
        "`status.Get_count(MPI.DOUBLE)` is the number of `float64` values in the probed message."
        " Plain `Get_count()` counts bytes, and makes the buffer 8 times too long.",
        "Name the source in both the probe and the receive, and the list comes out in rank order.",
    ],
    solution=_IN_RANK_ORDER,
    explanation="The size travels in the envelope, so the sender needs no extra message to announce"
    " it. An empty array is still a message: it is probed and received like any other.",
    also_right=[
        _collecting("""
            received, requests, status = [None] * (size - 1), [], MPI.Status()
            for _ in range(size - 1):
                message = comm.Mprobe(status=status)
                received[status.source - 1] = np.empty(status.count // 8)
                requests.append(message.Irecv(received[status.source - 1]))
            MPI.Request.Waitall(requests)
        """),
    ],
    wrong=[
        Wrong("value", _IN_RANK_ORDER.replace("Get_count(MPI.DOUBLE)", "Get_count()")),
        Wrong(
            "value",  # in order of arrival
            _IN_RANK_ORDER.replace("Probe(source=source, ", "Probe(").replace(
                "source=source", "source=status.source"
            ),
        ),
        Wrong(
            "exact_buffers",
            _collecting("""
                received, status = [], MPI.Status()
                for source in range(1, size):
                    room = np.empty(100_000)
                    comm.Recv(room, source, status=status)
                    received.append(room[: status.Get_count(MPI.DOUBLE)])
            """),
        ),
    ],
)


def _two_arrays_each(n: int, rng: np.random.Generator) -> Problem:
    lengths = rng.permutation(2 * n).reshape(n, 2) + 1
    counts = {r: rng.integers(100, size=lengths[r, 0], dtype=np.int32) for r in range(1, n)}
    weights = {r: rng.random(lengths[r, 1]).round(3) for r in range(1, n)}
    inbox = {(r, tag): sent[r] for r in range(1, n) for tag, sent in ((1, counts), (2, weights))}
    return Problem(each={"counts": counts, "weights": weights}, expected={"inbox": {0: inbox}})


@rules.rule
def any_order(attempt: Attempt) -> str | None:
    due = [message for message in attempt.trace.messages if message.dest == 0]
    for step in _steps(attempt):
        next_from = {message.source: message for message in reversed(due)}
        if complaint := _ignores(step, set(next_from)):
            return complaint
        for message in next_from.values() if step.awaited else ():
            if not any(probe.accepts(message.send) for probe in step.awaited):
                return (
                    f"at line {step.call.line}, rank 0 waits for one tag in particular, although"
                    f" rank {message.source}'s message with tag {message.tag} might be ready first."
                    " Probe with `MPI.ANY_TAG`."
                )
        if step.found:
            due.remove(step.found)
    return None


_RACE = """
    if rank != 0:
        comm.Send(counts, dest=0, tag=1)
        comm.Send(weights, dest=0, tag=2)
    else:
        inbox = {}
        status = MPI.Status()
        for _ in range(2 * (size - 1)):
            comm.Probe(source=MPI.ANY_SOURCE, tag=MPI.ANY_TAG, status=status)
            if status.tag == 1:
                array = np.empty(status.Get_count(MPI.INT32_T), dtype=np.int32)
            else:
                array = np.empty(status.Get_count(MPI.DOUBLE))
            comm.Recv(array, source=MPI.ANY_SOURCE, tag=MPI.ANY_TAG)
            inbox[status.source, status.tag] = array
"""
_WILD_RECEIVE = "comm.Recv(array, source=MPI.ANY_SOURCE, tag=MPI.ANY_TAG)"

PROBE_RACE = Exercise(
    "probe_race",
    "Mend the race",
    lesson=_LESSON,
    mend=True,
    starter=_RACE,
    cases=[Case(2), Case(3), Case(4)],
    problem=_two_arrays_each,
    rules=[
        rules.point_to_point(barriers=False, why=_SENDERS),
        rules.buffers_only(why=_SENDERS),
        rules.max_messages(2, per_rank=True, why=_SENDERS),
        exact_buffers,
        _PROBES,
        any_order,
    ],
    hints=[
        "The buffer fits the message that the probe saw. Must the receive take that message?",
        "The probe has filled in `status.source` and `status.tag`. Or let it claim the message.",
    ],
    solution=_RACE.replace(_WILD_RECEIVE, "comm.Recv(array, source=status.source, tag=status.tag)"),
    explanation="Choose once, in the probe, and then name what was chosen. `Mprobe` with"
    " `message.Recv` works too, and is what you need if several threads receive. Naming only the"
    " tag is not enough, since two senders use each tag.",
    also_right=[
        _RACE.replace("comm.Probe", "message = comm.Mprobe").replace(
            _WILD_RECEIVE, "message.Recv(array)"
        ),
        # The probe had any tag, so it saw that sender's first message.
        _RACE.replace(_WILD_RECEIVE, "comm.Recv(array, status.source)"),
    ],
    wrong=[
        Wrong("truncation,value", _RACE.replace(_WILD_RECEIVE, "comm.Recv(array, tag=status.tag)")),
        Wrong("any_order", _RACE.replace("MPI.ANY_SOURCE", "1 + _ // 2")),
        Wrong(
            "any_order",  # everybody's counts before anybody's weights
            _RACE.replace(_WILD_RECEIVE, "comm.Recv(array, status.source, status.tag)").replace(
                "MPI.ANY_TAG", "1 + _ // (size - 1)"
            ),
        ),
    ],
)


def _numbers_to_factor(n: int, rng: np.random.Generator, task_count: int) -> Problem:
    lengths = rng.integers(1, 7, task_count)
    factors = [np.sort(rng.choice([2, 3, 5, 7, 11, 13], length)) for length in lengths]
    if task_count > 3:
        factors[-1] = factors[0]  # a task's number does not tell its place
    numbers = [int(np.prod(primes)) for primes in factors]
    return Problem(each={"tasks": {0: numbers}}, expected={"factors": {0: _singly(factors)}})


@rules.rule
def workers_answer(attempt: Attempt) -> str | None:
    tasks = len(attempt.problem.each["tasks"][0])
    answers = sum(message.dest == 0 != message.source for message in attempt.trace.messages)
    if answers != tasks:
        return f"there are {tasks} tasks, but the workers send {answers} answers: one each, please."
    return None


@rules.rule
def on_demand(attempt: Attempt) -> str | None:
    left, workers = len(attempt.problem.each["tasks"][0]), set(range(1, attempt.n))
    sends = attempt.operations("send", rank=0)
    stops = {op.peer: op for op in sends}.values()  # the last that each worker gets
    busy: set[int] = set()
    for step in _steps(attempt):
        for task in (op for op in step.call.posts if op in sends and op not in stops):
            if task.peer in busy:
                return (
                    f"at line {step.call.line}, rank {task.peer} gets a task before it has answered"
                    " its last. Give the next task to whoever answers."
                )
            busy.add(task.peer)
            left -= 1
        if left and step.awaited and busy != workers:
            return (
                f"at line {step.call.line}, rank 0 waits for an answer while tasks remain, and has"
                f" none under way on {name_ranks(workers - busy)}. Give every idle worker a task"
                " first."
            )
        if left and (complaint := _ignores(step, busy)):
            return complaint
        if step.found:
            busy.discard(step.found.source)
    return None


_WORKERS = """
    WORK, STOP = 1, 2
    status = MPI.Status()
    if rank != 0:
        while True:
            task = comm.recv(source=0, tag=MPI.ANY_TAG, status=status)
            if status.tag == STOP:
                break
            comm.Send(prime_factors(task), dest=0)
"""
_FARM = _on_rank_0(
    _WORKERS,
    """
    factors = [None] * len(tasks)
    waiting = list(range(len(tasks)))  # tasks that nobody has yet
    working = {}  # worker: its task

    def employ(worker):
        if waiting:
            working[worker] = waiting.pop(0)
            comm.send(tasks[working[worker]], dest=worker, tag=WORK)
        else:
            comm.send(None, dest=worker, tag=STOP)

    for worker in range(1, size):
        employ(worker)
    while working:
        comm.Probe(source=MPI.ANY_SOURCE, status=status)
        answer = np.empty(status.Get_count(MPI.INT64_T), dtype=np.int64)
        comm.Recv(answer, source=status.source, tag=status.tag)
        factors[working.pop(status.source)] = answer
        employ(status.source)
    """,
)

TASK_FARM = Exercise(
    "task_farm",
    "Write the manager",
    lesson=_LESSON,
    before="""
        def prime_factors(number):
            import time

            if rank == 0:
                raise RuntimeError("The manager must leave the factoring to the workers.")
            time.sleep(0.005 if rank == 1 else 0)  # so that answers come out of order
            found, divisor = [], 2
            while number > 1:
                if number % divisor:
                    divisor += 1
                else:
                    found.append(divisor)
                    number //= divisor
            return np.array(found, dtype=np.int64)
    """,
    starter=_on_rank_0(
        _WORKERS, "factors = [None] * len(tasks)\n# Hand out the tasks, collect, stop the workers."
    ),
    cases=[Case(2, task_count=3), Case(3, task_count=6), Case(4, task_count=2)],
    problem=_numbers_to_factor,
    rules=[rules.point_to_point(), workers_answer, exact_buffers, _PROBES, on_demand],
    hints=[
        "Start by giving each worker one task. Then loop: take an answer from anyone, and give"
        " that same worker its next task.",
        "An answer does not say which task it is for. Keep a dictionary from each busy worker to"
        " the index of its task. You are done when it is empty.",
        "Write one function that gives a worker a task if there is one, and otherwise sends it"
        " `None` with `tag=STOP`. Use it at the start too: there may be too few tasks.",
    ],
    solution=_FARM,
    explanation="One wildcard probe says both who is free and how long its answer is. The"
    " dictionary ties that answer to its task, and tells the manager when it has everything:"
    " an empty mailbox could not. Each worker is stopped once, when there is nothing left for it.",
    also_right=[
        _on_rank_0(
            _WORKERS,
            """
            factors, todo, doing = [None] * len(tasks), list(enumerate(tasks)), {}
            while todo or doing:
                for worker in range(1, size):
                    if worker in doing and (message := comm.Improbe(worker, status=status)):
                        i = doing.pop(worker)
                        factors[i] = np.empty(status.count // 8, np.int64)
                        message.Recv(factors[i])
                    if worker not in doing and todo:
                        doing[worker], task = todo.pop()
                        comm.send(task, worker, WORK)
            MPI.Request.waitall([comm.isend(0, worker, STOP) for worker in range(1, size)])
            """,
        ),
    ],
    wrong=[
        Wrong("on_demand", _FARM.replace("MPI.ANY_SOURCE", "next(iter(working))")),
        Wrong(
            "on_demand",  # one worker at a time
            _on_rank_0(
                _WORKERS,
                """
                factors = []
                for i, task in enumerate(tasks):
                    comm.send(task, 1 + i % (size - 1), WORK)
                    message = comm.Mprobe(status=status)
                    factors.append(np.empty(status.count // 8, np.int64))
                    message.Recv(factors[-1])
                for worker in range(1, size):
                    comm.send(None, worker, STOP)
                """,
            ),
        ),
        Wrong(
            "value",  # a repeated task
            _FARM.replace(
                "[working.pop(status.source)]", "[tasks.index(tasks[working.pop(status.source)])]"
            ),
        ),
        Wrong(
            "value",  # in order of arrival
            _FARM.replace("[None] * len(tasks)", "[]").replace(
                "factors[working.pop(status.source)] = answer",
                "factors.append(answer); del working[status.source]",
            ),
        ),
    ],
)
