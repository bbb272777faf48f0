"""The questions that lesson 06 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

SCATTER_BLOCKS = Question(
    "scatter_blocks",
    "Rank 0 scatters `[0 1 2 3 4 5 6 7]` over four ranks. What does rank 1 get?",
    (
        Choice("`[0 1]`", "That block is rank 0's: the root deals to itself too."),
        Choice("`[2 3]`", "Rank `r` gets the `r`-th block, counting from 0.", right=True),
        Choice("`[1 5]`", "That is how cards are dealt. `Scatter` cuts consecutive blocks."),
    ),
)

REDUCE_ELEMENTWISE = Question(
    "reduce_elementwise",
    "Each of four ranks gives the array `[rank, 1]` to `Reduce` with `MPI.SUM`. What does the root"
    " get?",
    (
        Choice("`10`", "A reduction never combines the elements of one rank's array."),
        Choice("`[1 2 3 4]`", "That is one sum for each rank. The sums run across the ranks."),
        Choice("`[6 4]`", "0 + 1 + 2 + 3, and 1 + 1 + 1 + 1: a sum for each place.", right=True),
    ),
)

ALLTOALL_OF_THREE = Question(
    "alltoall_of_three",
    "Three ranks give these arrays to `Alltoall`. What does rank 1 get?",
    (
        Choice("`[1 11 21]`", "Block 1 of every rank's array, in rank order.", right=True),
        Choice("`[1 21]`", "A rank has a block for itself too."),
        Choice("All nine numbers", "That is `Allgather`. Here each block goes to one rank."),
    ),
    code="rank 0: [ 0  1  2]\nrank 1: [10 11 12]\nrank 2: [20 21 22]",
)

EXSCAN_VALUES = Question(
    "exscan_values",
    "Ranks 0 to 3 hold 3, 1, 4 and 2. What does `exscan` with `MPI.PROD` give them?",
    (
        Choice("3, 3, 12, 24", "That is `scan`, which includes a rank's own value."),
        Choice("`None`, 3, 3, 12", "Each gets the product of those before it.", right=True),
        Choice("1, 3, 3, 12", "A mathematician would say so, but MPI gives rank 0 no result."),
    ),
)

BCAST_ROOT_ONLY = Question(
    "bcast_root_only",
    "What is `steps` on rank 1 afterwards?",
    (
        Choice("100", "A broadcast reaches only the ranks that call it."),
        Choice("Rank 1 hangs, waiting for it", "Rank 1 makes no MPI call, so it cannot wait."),
        Choice("`None`", "Rank 1 never called `bcast`, so the program is erroneous.", right=True),
    ),
    code="steps = None\nif rank == 0:\n    steps = comm.bcast(100, root=0)",
)

COLLECTIVE_ORDER = Question(
    "collective_order",
    "Rank 0 has a `width` of 640 and a `height` of 480. What happens on rank 1?",
    (
        Choice("Its `width` becomes 480", "Collectives match by their order alone.", right=True),
        Choice("Its `width` becomes 640", "MPI sees buffers, and never the names of variables."),
        Choice("It hangs", "Each rank broadcasts one integer from root 0, twice. That matches."),
    ),
    code="# rank 0                    # rank 1\n"
    "comm.Bcast(width, root=0)   comm.Bcast(height, root=0)\n"
    "comm.Bcast(height, root=0)  comm.Bcast(width, root=0)",
)

BCAST_RETURNS = Question(
    "bcast_returns",
    "The root's `Bcast` has just returned. What does the root know about the other ranks?",
    (
        Choice("They all have the data", "The data may be sitting in a buffer of the library."),
        Choice("They have all entered the `Bcast`", "It needs nothing from them, so it may go."),
        Choice("Nothing", "It knows only that it may reuse its own buffer.", right=True),
    ),
)

BCAST_SEND_CROSS = Question(
    "bcast_send_cross",
    "What does this program do?",
    (
        Choice("It always finishes", "Only if the root leaves `Bcast` before rank 1 enters it."),
        Choice(
            "It may finish or hang",
            "It hangs if the root waits in `Bcast`, which the standard allows but does not demand.",
            right=True,
        ),
        Choice("The `recv` gets the broadcast", "A receive never matches a collective."),
    ),
    code="# rank 0                     # rank 1\n"
    "comm.Bcast(value, root=0)    comm.recv(source=0)\n"
    'comm.send("hello", dest=1)   comm.Bcast(value, root=0)',
)

IBCAST_MATCHES = Question(
    "ibcast_matches",
    "Rank 0 calls `Ibcast` and later `Wait`. Rank 1 calls `Bcast`. Do they match?",
    (
        Choice(
            "Yes, as `Isend` matches `Recv`",
            "Collectives differ here: the library may use another algorithm for each form.",
        ),
        Choice(
            "No",
            "A nonblocking collective never matches a blocking one. All ranks must use the same"
            " form, and start their collectives in the same order.",
            right=True,
        ),
    ),
)
