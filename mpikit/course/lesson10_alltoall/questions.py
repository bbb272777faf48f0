"""The questions that lesson 10 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

OWN_BLOCK_TOO = Question(
    "own_block_too",
    "On 4 ranks, rank 2 sends `[20 21 22 23]`, and the others likewise. What does rank 2 get?",
    (
        Choice("`[2 12 32]`", "Its own block is one of the four, and is delivered like the rest."),
        Choice("`[2 12 22 32]`", "Block 2 of every rank, its own included.", right=True),
        Choice("All 16 numbers", "That is `Allgather`. Here each block has one destination."),
    ),
    code="mine = 10 * rank + np.arange(size)\ncomm.Alltoall(mine, got)",
)

ALLTOALL_ON_ROWS = Question(
    "alltoall_on_rows",
    "Rank 0 has rows `[0 1 2 3]` and `[4 5 6 7]`, and rank 1 has the numbers 8 to 15. After"
    " `comm.Alltoall(rows, got)`, what has rank 0?",
    (
        Choice("`[0 4 8 12]` and `[1 5 9 13]`", "We want that, but MPI never reorders a block."),
        Choice(
            "`[0 1 8 9]` and `[4 5 12 13]`", "MPI does not see the array's shape or its columns."
        ),
        Choice(
            "`[0 1 2 3]` and `[8 9 10 11]`",
            "Block 0 of a buffer is simply its first half in memory.",
            right=True,
        ),
    ),
)

LEARN_THE_COUNTS = Question(
    "learn_the_counts",
    "Each rank knows only how much it will send to each. How can it learn how much is coming?",
    (
        Choice(
            "An `Alltoall` of the counts",
            "That is one number for each pair, so its own sizes are known in advance.",
            right=True,
        ),
        Choice("`Probe`", "A probe sees point-to-point messages only, never a collective's."),
        Choice("An `Allreduce` of the counts", "That gives totals, and not who sends how much."),
    ),
)

SEND_TO_SELF = Question(
    "send_to_self",
    "`block` is 1.2 MB. What does the standard say about this?",
    (
        Choice(
            "It is an error", "A rank may send to itself, as to any member of the communicator."
        ),
        Choice("It works: it is only a copy", "A copy to where? No receive has named a place yet."),
        Choice(
            "It may hang",
            "Unless MPI buffers the message, `Send` waits for a receive that is never reached.",
            right=True,
        ),
    ),
    code="comm.Send(block, dest=rank)\ncomm.Recv(got, source=rank)",
)

WHOSE_BUG = Question(
    "whose_bug",
    "It ran elsewhere, and the abort is inside the library. What does that tell you?",
    (
        Choice("It is the library's bug", "A wrong program can run on one MPI and die in another."),
        Choice(
            "Not enough to say",
            "Bad arguments and a bad library both look like this. You need experiments.",
            right=True,
        ),
        Choice("It is my bug", "That is the way to bet, but libraries and builds have bugs too."),
    ),
)

WHAT_THE_CURE_PROVED = Question(
    "what_the_cure_proved",
    "Debian's 1.2.7 aborts, and 1.2.7p1 built from source does not. What has been shown?",
    (
        Choice("That p1 fixed a bug", "Perhaps, but the build changed too. Try 1.2.7 from source."),
        Choice("That Debian's build was faulty", "Perhaps, but the version changed too."),
        Choice("That the program is correct", "A memory error can hide when the library changes."),
        Choice(
            "Only that this combination runs",
            "Version and build changed together, so neither can be blamed.",
            right=True,
        ),
    ),
)
