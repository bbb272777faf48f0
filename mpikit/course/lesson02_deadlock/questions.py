"""The questions that lesson 02 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

BOTH_RECEIVE_FIRST = Question(
    "both_receive_first",
    "Two ranks run this, with arrays of 8 bytes. What happens?",
    (
        Choice(
            "It finishes: the messages are tiny",
            "Size could matter only once a message had been sent, and neither rank gets that far.",
        ),
        Choice(
            "It hangs, on every MPI",
            "`Recv` cannot return without a message, and the only `Send` is behind the other"
            " rank's `Recv`.",
            right=True,
        ),
        Choice(
            "MPI raises an error",
            "Each rank knows only that its message has not come yet. MPI waits, without a limit.",
        ),
    ),
    code="comm.Recv(theirs, source=other)\ncomm.Send(mine, dest=other)",
)

BOTH_SEND_FIRST = Question(
    "both_send_first",
    "Two ranks run this. What happens?",
    (
        Choice(
            "It always finishes",
            "Only if `Send` returns before the other rank has called `Recv`. It need not.",
        ),
        Choice(
            "It always hangs",
            "Only if `Send` waits for the other rank's `Recv`. It need not.",
        ),
        Choice(
            "It depends on the size of the arrays, and on the MPI",
            "MPI may keep a copy and let `Send` return, or make it wait. You will now see both.",
            right=True,
        ),
    ),
    code="comm.Send(mine, dest=other)\ncomm.Recv(theirs, source=other)",
)

SSEND_RETURNS = Question(
    "ssend_returns",
    "Rank 0's `Ssend` has just returned. What does rank 0 know about rank 1?",
    (
        Choice(
            "It has started a receive that matched this message",
            "That, and that the send buffer may be reused. Rank 1's `Recv` may still be running.",
            right=True,
        ),
        Choice(
            "It has returned from `Recv`, and used the data",
            "The receive has started, but need not have finished. Only a reply would prove this.",
        ),
        Choice("Nothing", "That is true of `Send`. `Ssend` waits for the receive to start."),
    ),
)

RING_SENDS_FIRST = Question(
    "ring_sends_first",
    "Four ranks in a ring run this, and MPI buffers nothing. What happens?",
    (
        Choice(
            "It finishes: no two ranks wait for each other",
            "Not directly. But ask who rank 0 waits for, then who that rank waits for, and so on.",
        ),
        Choice(
            "Only rank 0 gets its data",
            "Rank 0 is like the others: it cannot reach `Recv` until its `Send` has returned.",
        ),
        Choice(
            "All four hang",
            "Each `Send` needs the next rank to receive, and the next rank is in `Send`.",
            right=True,
        ),
    ),
    code="comm.Send(mine, dest=right)\ncomm.Recv(from_left, source=left)",
)

CHAIN_SENDS_FIRST = Question(
    "chain_sends_first",
    "Six ranks in a chain run this, and MPI buffers nothing. Which message is received first?",
    (
        Choice("The one from rank 0 to rank 1", "Rank 1 cannot receive yet: it is in `Send`."),
        Choice(
            "The one from rank 4 to rank 5",
            "Rank 5 skips the send, so it is the only rank that is ready to receive.",
            right=True,
        ),
        Choice("All five at once", "Ranks 1 to 4 must each get out of `Send` before they receive."),
        Choice("None: it hangs", "A deadlock needs a circle of waiting, and this line has an end."),
    ),
    code="if rank < size - 1:\n    comm.Send(mine, dest=rank + 1)\n"
    "if rank > 0:\n    comm.Recv(from_left, source=rank - 1)",
)

RECEIVE_FROM_NOBODY = Question(
    "receive_from_nobody",
    "`x` holds 7. What does this call do?",
    (
        Choice("It returns at once, and `x` holds 7", "No data comes.", right=True),
        Choice("It returns at once, and `x` holds 0", "MPI writes nothing, not even zeros."),
        Choice("It hangs, since nobody sends", "A call that names `PROC_NULL` never waits."),
    ),
    code="comm.Recv(x, source=MPI.PROC_NULL)",
)

BSEND_WITHOUT_ROOM = Question(
    "bsend_without_room",
    "No receive has started, and the attached buffer is too small. What does `Bsend` do?",
    (
        Choice(
            "It waits for the receive",
            "That is what `Send` does when MPI has no room. `Bsend` never waits for the receiver.",
        ),
        Choice(
            "It finds more memory",
            "You cannot count on any room but what you attached.",
        ),
        Choice(
            "It is an error",
            "So too little room shows itself as an error, rather than as a silent hang.",
            right=True,
        ),
    ),
)
