"""The questions that lesson 08 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

SHIFT_AT_THE_EDGE = Question(
    "shift_at_the_edge",
    "Rank 1 is in the top row, and direction 0 does not wrap. What does it get for `up, down`?",
    (
        Choice("`4, 4`", "That is the answer if direction 0 wraps around, but `periods` says no."),
        Choice("An error", "An edge is normal, and MPI has a rank made for the purpose."),
        Choice(
            "`MPI.PROC_NULL, 4`",
            "Nobody is above it. A send to `PROC_NULL`, or a receive from it, does nothing.",
            right=True,
        ),
        Choice("`0, 2`", "Those are its neighbours in direction 1, along the row."),
    ),
    code="grid = comm.Create_cart([2, 3], periods=[False, True])\nup, down = grid.Shift(0, 1)",
)

SEND_A_COLUMN = Question(
    "send_a_column",
    "What does this send?",
    (
        Choice(
            "1, 5 and 9", "That is the column, but `Send` wants one unbroken stretch of memory."
        ),
        Choice(
            "Nothing: mpi4py refuses",
            "A column is a view with gaps in it, and a plain buffer may have none.",
            right=True,
        ),
        Choice("1, 2 and 3", "C would do that, given the column's address. mpi4py checks first."),
    ),
    code="a = np.arange(12.0).reshape(3, 4)\ncomm.Send(a[:, 1], dest=1)",
)

COLUMN_INTO_PLAIN_ARRAY = Question(
    "column_into_plain_array",
    "Rank 0 sends one `column`. What must rank 1 receive it into?",
    (
        Choice(
            "Anything that holds 3 doubles",
            "Only the type signature must match: here double, double, double.",
            right=True,
        ),
        Choice("The same `column` datatype", "It may, but a layout is each side's own affair."),
        Choice("9 doubles, gaps included", "The gaps are skipped when the message is made."),
    ),
)

DEST_ON_AN_INTERCOMM = Question(
    "dest_on_an_intercomm",
    "Ocean rank 0 calls `inter.send(x, dest=1)`. Which world rank can receive it?",
    (
        Choice("1", "That is its teammate, whom an intercommunicator cannot reach."),
        Choice("2", "That is the air's leader. Leaders matter only while `inter` is being made."),
        Choice("3", "`dest` counts in the other team, and air rank 1 is world rank 3.", right=True),
    ),
)

ALLREDUCE_ON_AN_INTERCOMM = Question(
    "allreduce_on_an_intercomm",
    "Both ocean ranks and all three air ranks call `inter.allreduce(1)`. What does the ocean get?",
    (
        Choice("2", "That is its own team's sum, which it would get on `team`."),
        Choice("3", "Each team receives the sum of what the other team gave.", right=True),
        Choice("5", "That needs one group of five, and `inter` is two groups."),
    ),
)
