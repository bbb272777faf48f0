"""The questions that lesson 03 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

IRECV_BEFORE_THE_SEND = Question(
    "irecv_before_the_send",
    "Rank 1 has not sent anything yet, and rank 0 runs this. What happens?",
    (
        Choice("`Irecv` blocks until the message comes", "That is `Recv`. `Irecv` never waits."),
        Choice("`Test` blocks until the message comes", "That is `Wait`. `Test` only asks."),
        Choice(
            "It prints `False`, and the receive stays open",
            "It has started, and will take the message whenever that comes.",
            right=True,
        ),
        Choice(
            "It prints `False`, and you must call `Irecv` again",
            "A failed `Test` changes nothing. A second `Irecv` would wait for a second message.",
        ),
    ),
    code="request = comm.Irecv(x, source=1)\nprint(request.Test())",
)

WAIT_STRAIGHT_AWAY = Question(
    "wait_straight_away",
    "Both ranks run this, and MPI buffers nothing. What happens?",
    (
        Choice(
            "Both hang in `Wait`",
            "Without buffering, a send cannot complete until its receive has started, and both"
            " receives are behind a `Wait`.",
            right=True,
        ),
        Choice("Both hang in `Isend`", "`Isend` returns, whatever the other rank does."),
        Choice(
            "It finishes: nonblocking calls cannot deadlock",
            "`Isend` does not block, but `Wait` does.",
        ),
    ),
    code="request = comm.Isend(mine, dest=other)\nrequest.Wait()\ncomm.Recv(theirs, source=other)",
)

OVERWRITE_AFTER_ISEND = Question(
    "overwrite_after_isend",
    "`data` is full of ones. What does rank 1 receive?",
    (
        Choice("Ones, always", "That needs `Isend` to copy the array, which it need not do."),
        Choice("Twos, always", "MPI may have sent some or all of it before the assignment."),
        Choice(
            "Ones, twos or a mixture",
            "MPI may read the array at any moment until `Wait` returns. The program is wrong.",
            right=True,
        ),
    ),
    code="request = comm.Isend(data, dest=1)\ndata[:] = 2\nrequest.Wait()",
)

MATCHED_IN_STARTING_ORDER = Question(
    "matched_in_starting_order",
    "Rank 0 sends 1, and then 2, with the same tag. Rank 1 runs this. What is in `b`?",
    (
        Choice(
            "1, since `second` is waited for first",
            "`Wait` chooses no message. The order was settled when the receives were started.",
        ),
        Choice("2", "The receive started first gets the message sent first.", right=True),
        Choice("Either", "There is one sender, and its messages do not overtake each other."),
    ),
    code="first = comm.Irecv(a, source=0)\nsecond = comm.Irecv(b, source=0)\n"
    "second.Wait()\nfirst.Wait()",
)

WAITANY_TWICE = Question(
    "waitany_twice",
    "Rank 2 sends at once, and rank 1 not until after the first `Waitany`. What do two calls of"
    " `Waitany` on this list return?",
    (
        Choice("0, then 1", "It does not go through the list in turn. It takes one that is ready."),
        Choice("2, then 1", "Those are the ranks. `Waitany` returns a place in the list."),
        Choice("1, then 1 again", "The first call made that request null, so it is skipped."),
        Choice("1, then 0", "Each call completes one request, and gives its index.", right=True),
    ),
    code="requests = [comm.Irecv(a, source=1), comm.Irecv(b, source=2)]",
)

PERSISTENT_REBINDING = Question(
    "persistent_rebinding",
    "What does rank 1 receive from this loop?",
    (
        Choice("1, 2, 3", "The request knows the array that it was given, not the name `x`."),
        Choice(
            "0, 0, 0",
            "`x + 1` is a new array. The request goes on sending the first, which never changes.",
            right=True,
        ),
        Choice("One message only", "Each `Start` sends another."),
    ),
    code="x = np.zeros(1)\nrequest = comm.Send_init(x, dest=1)\nfor step in range(3):\n"
    "    x = x + 1\n    request.Start()\n    request.Wait()",
)

AFTER_CANCEL = Question(
    "after_cancel",
    "You have called `request.Cancel()` on a receive. What now?",
    (
        Choice(
            "Complete it, and ask the status whether it was cancelled",
            "`Cancel` only asks. A message may have matched already, and then it is delivered.",
            right=True,
        ),
        Choice(
            "Nothing: the request is gone",
            "It is still pending, and its buffer is still MPI's, until you complete it.",
        ),
        Choice(
            "Anything but `Wait`, which would hang",
            "After `Cancel`, `Wait` is sure to return, whatever the other ranks do.",
        ),
    ),
)
