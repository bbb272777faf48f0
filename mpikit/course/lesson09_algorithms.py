"""Lesson 09: collectives built from messages, judged on their steps and bytes."""

import numpy as np

from mpikit.exercises import Attempt, Case, Exercise, Problem, Wrong, rules
from mpikit.prose import name_ranks
from mpikit.questions import Choice, Question
from mpikit.trace.model import Call
from mpikit.trace.order import causal_order, causes

LESSON = "09_collective_algorithms"

MANY_SMALL_MESSAGES = Question(
    "many_small_messages",
    "You send ten doubles one by one, then the same ten in one message. In this model, the ten"
    " messages take",
    (
        Choice("the same time", "The bytes are the same, but all 80 cost only 0.08 µs."),
        Choice("about ten times as long", "Ten latencies against one.", right=True),
        Choice("less time, since they overlap", "Here a rank sends one message at a time."),
    ),
)

TREE_MESSAGES = Question(
    "tree_messages",
    "The linear sum on 8 ranks sends 7 messages. How many does the tree send?",
    (
        Choice("3", "That is the number of steps. Several messages travel in one step."),
        Choice(
            "7",
            "Every rank but 0 still sends once. The gain is that they go to different receivers.",
            right=True,
        ),
        Choice("24", "That would be every rank in every step, but a rank that has sent drops out."),
    ),
)

RING_OR_TREE = Question(
    "ring_or_tree",
    "Now give each rank 1 MB. The tree takes 3 steps and the ring 14. Which finishes first?",
    (
        Choice("The tree", "Its steps are few, but each moves the whole 1 MB: 3 MB in a row."),
        Choice(
            "Neither: both move 7 MB", "They do, in all. What counts is how much moves at once."
        ),
        Choice("The ring", "14 steps of an eighth each are only 1.75 MB in a row.", right=True),
    ),
)

ORDER_OF_A_SUM = Question(
    "order_of_a_sum",
    "The linear way and the tree add up the same floating-point numbers. Are the results equal?",
    (
        Choice(
            "Not always",
            "Each addition rounds, so `(a + b) + c` need not equal `a + (b + c)`.",
            right=True,
        ),
        Choice("Yes: order does not matter in a sum", "True of integers, but floats are rounded."),
        Choice("Yes: MPI adds in rank order", "MPI may group the operands as it likes."),
    ),
)


def _log_steps(attempt: Attempt) -> int:
    return (attempt.n - 1).bit_length()


def _one_has_it(n: int, rng: np.random.Generator, root: int, length: int) -> Problem:
    data = list(rng.integers(100, 1000, (n, length)).astype(float))
    return Problem(shared={"root": root}, each={"data": data}, expected={"data": [data[root]] * n})


_TREE = """
    me = (rank - root) % size  # renumber, so that the root is 0
    have = 1  # how many ranks have the data
    while have < size:
        if me < have and me + have < size:
            comm.Send(data, dest=(rank + have) % size)
        elif have <= me < 2 * have:
            comm.Recv(data, source=(rank - have) % size)
        have *= 2
"""

TREE_BCAST = Exercise(
    "tree_bcast",
    "Broadcast by a tree",
    lesson=LESSON,
    starter="""
        # Given: data, root. Every rank must end with the root's values in `data`.
        ...
    """,
    cases=[
        Case(1, root=0, length=3),
        Case(4, root=0, length=3),
        Case(5, root=3, length=2000),
        Case(7, root=6, length=3),
        Case(8, root=1, length=3),
    ],
    problem=_one_has_it,
    rules=[
        rules.point_to_point(),
        rules.max_steps(
            _log_steps,
            why="In every step, every rank that has the data should pass it on, first to the rank"
            " that has the most others to supply.",
        ),
    ],
    hints=[
        "Take root 0 first. Step 1: 0 sends to 1. Step 2: 0 and 1 send to 2 and 3. Step 3: 0 to 3"
        " send to 4 to 7.",
        "When `have` ranks have the data, rank `r < have` sends to `r + have`, if there is such a"
        " rank. Then `have` doubles.",
        "For any root, decide with `me = (rank - root) % size`, and turn a partner's number back"
        " into a rank with `(partner + root) % size`.",
    ],
    solution=_TREE,
    explanation="The number of ranks with the data doubles in each step, and one send at a time"
    " cannot do better. The root keeps sending to the end: in a binary tree it would stop after two"
    " children, and the broadcast would take up to twice as long.",
    also_right=[
        """
        ranks = [(root + i) % size for i in range(size)]
        sends = []
        while len(ranks) > 1:
            half = (len(ranks) + 1) // 2
            if rank == ranks[0]:
                sends.append(comm.isend(data, ranks[half]))
            elif rank == ranks[half]:
                data = comm.recv()
            ranks = ranks[:half] if rank in ranks[:half] else ranks[half:]
        MPI.Request.waitall(sends)
        """,
    ],
    wrong=[
        Wrong("point_to_point", "comm.Bcast(data, root)"),
        Wrong("value", _TREE.replace("(rank - root) % size", "rank")),
        Wrong(
            "max_steps",
            """
            if rank == root:
                MPI.Request.Waitall([comm.Isend(data, r) for r in range(size) if r != root])
            else:
                comm.Recv(data, root)
            """,
        ),
        Wrong(
            "max_steps",
            """
            me = (rank - root) % size
            if me:
                comm.Recv(data, ((me - 1) // 2 + root) % size)
            for child in range(2 * me + 1, min(2 * me + 3, size)):
                comm.Send(data, (child + root) % size)
            """,
        ),
    ],
)


@rules.rule
def hears_from_all(attempt: Attempt) -> str | None:
    """Follow the news along what MPI guarantees: a standard send tells its sender nothing."""
    heard = [frozenset([rank]) for rank in range(attempt.n)]
    on_entry: dict[Call, frozenset[int]] = {}
    for call, returning in causal_order(attempt.trace):
        if returning:
            heard[call.rank] = heard[call.rank].union(*(on_entry[c] for c in causes(call)))
        else:
            on_entry[call] = heard[call.rank]
    for rank, news in enumerate(heard):
        if silent := set(range(attempt.n)) - news:
            return (
                f"rank {rank} leaves with no news of {name_ranks(silent)}. A message carries only"
                " what its sender had heard when it started the send. Are there enough steps, and"
                " does each step's receive end before the next step's send begins?"
            )
    return None


_DISSEMINATION = """
    gap = 1
    while gap < size:
        comm.sendrecv(None, dest=(rank + gap) % size, source=(rank - gap) % size)
        gap *= 2
"""

DISSEMINATION_BARRIER = Exercise(
    "dissemination_barrier",
    "A dissemination barrier",
    lesson=LESSON,
    starter="""
        # No rank may get past the end of this cell before every rank has begun it.
        ...
    """,
    cases=[Case(1), Case(3), Case(4), Case(6), Case(8)],
    problem=lambda n, rng: Problem(),
    rules=[
        rules.point_to_point(barriers=False),
        hears_from_all,
        rules.max_steps(_log_steps, why="Each step should double how many ranks you have news of."),
    ],
    hints=[
        "The messages can be empty: `None` will do. What counts is who waits for whom.",
        "After step 1 the rank two places behind you has news of two ranks that you lack. After"
        " step 2, so has the rank four places behind, of four.",
        "In each step, send to `(rank + gap) % size` and receive from `(rank - gap) % size`. Finish"
        " the receive before the next step's send, and go on while `gap < size`.",
    ],
    solution=_DISSEMINATION,
    explanation="After k steps you have news of the 2**k ranks that end with you on the circle."
    " When `size` is no power of two the last step overshoots, and you hear of some ranks twice."
    " That is harmless here, but would spoil a sum.",
    also_right=[
        """
        sends = []
        for k in range((size - 1).bit_length()):
            sends.append(comm.Isend(np.empty(0), (rank - 2**k) % size, tag=k))
            comm.Recv(np.empty(0), tag=k)
        MPI.Request.Waitall(sends)
        """,
    ],
    wrong=[
        Wrong("point_to_point", "comm.Barrier()"),
        Wrong("hears_from_all", _DISSEMINATION.replace("gap < size", "2 * gap <= size")),
        Wrong("max_steps", _DISSEMINATION.replace("gap *= 2", "gap += 1")),
        Wrong(
            "hears_from_all",
            """
            gaps = [2**k for k in range((size - 1).bit_length())]
            sends = [comm.isend(None, (rank + gap) % size) for gap in gaps]
            MPI.Request.waitall(sends + [comm.irecv(source=(rank - gap) % size) for gap in gaps])
            """,
        ),
    ],
)


def _terms(n: int, rng: np.random.Generator, length: int) -> Problem:
    data = rng.uniform(1, 10, (n, length))
    return Problem(each={"data": list(data)}, expected={"total": [data.sum(axis=0)] * n})


_RING = """
    total = data.copy()
    pieces = np.array_split(total, size)  # views of total
    right, left = (rank + 1) % size, (rank - 1) % size

    for step in range(size - 1):
        out, into = pieces[(rank - step) % size], pieces[(rank - step - 1) % size]
        part = np.empty_like(into)
        comm.Sendrecv(out, dest=right, recvbuf=part, source=left)
        into += part

    for step in range(size - 1):  # piece rank + 1 is the one that was finished here
        out, into = pieces[(rank + 1 - step) % size], pieces[(rank - step) % size]
        comm.Sendrecv(out, dest=right, recvbuf=into, source=left)
"""

RING_ALLREDUCE = Exercise(
    "ring_allreduce",
    "Ring allreduce",
    lesson=LESSON,
    optional=True,
    starter="""
        # Given: data.
        total = data.copy()
        pieces = np.array_split(total, size)  # views of total; lengths may differ by one
    """,
    cases=[Case(1, length=1000), Case(3, length=1001), Case(4, length=8000), Case(5, length=1503)],
    problem=_terms,
    rules=[
        rules.point_to_point(),
        rules.max_bytes(
            lambda attempt: 2 * 8 * attempt.case.params["length"] - 1,
            per_rank=True,
            why="Send one piece in each step, never the whole array.",
        ),
        rules.max_steps(
            lambda attempt: 2 * (attempt.n - 1),
            why="All the pieces should travel at once: in each step every rank sends one and"
            " receives another, as `Sendrecv` does.",
        ),
    ],
    hints=[
        "Write two loops of `size - 1` steps. Each step is one `Sendrecv`, to the right and from"
        " the left, and you always pass on the piece that you received in the step before.",
        "In step `s` of the first loop, send piece `(rank - s) % size`. Your left neighbour does"
        " the same: which piece arrives? Receive it into a spare array of its length, and add.",
        "The last piece that you added to, `(rank + 1) % size`, is finished. Start the second loop"
        " with it, and this time overwrite.",
    ],
    solution=_RING,
    explanation="The first round is a reduce-scatter, and the second an allgather. A rank sends"
    " 2(p - 1) pieces of n/p bytes: under 2n, however many ranks there are. Recursive doubling"
    " sends n log2(p), but in far fewer steps.",
    also_right=[
        """
        pieces = np.array_split(data, size)
        pairs = [((rank + s) % size, (rank - s) % size) for s in range(1, size)]
        mine = pieces[rank] + sum(comm.sendrecv(pieces[to], to, source=by) for to, by in pairs)
        done = {rank: mine} | {by: comm.sendrecv(mine, to, source=by) for to, by in pairs}
        total = np.concatenate([done[r] for r in range(size)])
        """,
    ],
    wrong=[
        Wrong("point_to_point", "total = comm.allreduce(data)"),
        Wrong("value", _RING.partition("    for step in range(size - 1):  #")[0]),
        Wrong(
            "max_bytes",
            """
            total, passing = data.copy(), data.copy()
            for _ in range(size - 1):
                comm.Sendrecv_replace(passing, dest=(rank + 1) % size, source=(rank - 1) % size)
                total += passing
            """,
        ),
        Wrong(
            "max_steps",  # one piece goes round twice before the next one starts
            """
            total, right, left = data.copy(), (rank + 1) % size, (rank - 1) % size
            for first, piece in enumerate(np.array_split(total, size) if size > 1 else []):
                place = (rank - first) % size
                if place > 0:
                    piece += comm.recv(source=left)
                comm.send(piece, right)
                if place < size - 1:
                    piece[:] = comm.recv(source=left)
                if place < size - 2:
                    comm.send(piece, right)
            """,
        ),
    ],
)
