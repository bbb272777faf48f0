"""The questions that lesson 04 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

ISEND_WHILE_COMPUTING = Question(
    "isend_while_computing",
    "Rank 1 is already waiting in `Recv`, and rank 0 runs this. When does rank 1 have the data?",
    (
        Choice(
            "At once: MPI sends in the background",
            "It may arrive at once, but nothing has to be running in the background.",
        ),
        Choice(
            "Not before rank 0's `Wait`",
            "It may be that late, but MPI is free to deliver it sooner.",
        ),
        Choice(
            "Either, depending on the MPI and the message",
            "Both are legal, and two messages of the same size may well show you both.",
            right=True,
        ),
    ),
    code="request = comm.Isend(large, dest=1)\ncompute_for_half_a_second()\nrequest.Wait()",
)

TEST_ONCE = Question(
    "test_once",
    "The matching send was started a minute ago. You `Test` your receive for the first time. What"
    " does it return?",
    (
        Choice(
            "`True`: a minute is plenty",
            "Time outside MPI need not count for anything. This `Test` may be the first chance to"
            " move any data.",
        ),
        Choice(
            "Perhaps `False`, but if you keep testing, `True` in the end",
            "Repeated tests must succeed. No single one must, so `False` never proves that nothing"
            " was sent.",
            right=True,
        ),
        Choice(
            "`False` for ever: only `Wait` completes a request",
            "A `Test` that returns `True` completes it too, and a loop of them gets there.",
        ),
    ),
)

WATCH_THE_BUFFER = Question(
    "watch_the_buffer",
    "Another rank sends a 1. Does this loop end?",
    (
        Choice(
            "Perhaps never",
            "The loop makes no MPI call, so MPI may never get to copy the message into `flag`. Loop"
            " on `request.Test()` instead.",
            right=True,
        ),
        Choice(
            "Yes: the message is small, so it is sent eagerly",
            "Eagerly as far as MPI's own memory. Someone must still copy it into `flag`.",
        ),
        Choice(
            "Yes: the receive has started, so it must complete",
            "It must if you wait for it, or keep testing. This loop does neither.",
        ),
    ),
    code="flag = np.zeros(1)\nrequest = comm.Irecv(flag, source=1)\nwhile flag[0] == 0:\n    pass",
)

SSEND_MEETS_IRECV = Question(
    "ssend_meets_irecv",
    "Does this deadlock?",
    (
        Choice(
            "Yes: `Ssend` needs the `Wait`, which is behind the `Recv`",
            "`Ssend` needs the receive to have started, and `Irecv` has started it.",
        ),
        Choice(
            "Only on an MPI without a progress thread",
            "None is needed. Rank 1 is inside MPI, in `Recv`, and MPI must make progress there.",
        ),
        Choice(
            "No, on any MPI",
            "The first send and receive have both started, and both ranks are inside MPI.",
            right=True,
        ),
    ),
    code="# rank 0                 # rank 1\n"
    "Ssend(a, tag=1)          request = Irecv(a, tag=1)\n"
    "Send(b, tag=2)           Recv(b, tag=2)\n"
    "                         request.Wait()",
)

SKIP_TEST_UNTIL_REPLY = Question(
    "skip_test_until_reply",
    "Rank 1 receives the question, and then replies. Is this safe on rank 0?",
    (
        Choice(
            "No: an `Isend` that nobody tests may never be delivered",
            "Its rank must be inside MPI, but in any call that waits. `recv` will do.",
        ),
        Choice(
            "Yes, at any size",
            "While rank 0 is blocked in `recv`, MPI must move the question along too.",
            right=True,
        ),
        Choice(
            "Only below the eager limit",
            "No buffering is needed: rank 1 has started its receive, and both ranks are in MPI.",
        ),
    ),
    code="request = comm.Isend(question, dest=1)\nanswer = comm.recv(source=1)\nrequest.Wait()",
)

COMPLETED_IS_NOT_RECEIVED = Question(
    "completed_is_not_received",
    "Rank 0 starts an `Isend` and an `Issend` of 8 bytes each, and tests both a thousand times."
    " Rank 1 has started no receive. Which may complete?",
    (
        Choice("Neither", "A standard send may be buffered, and is then complete."),
        Choice("Both, after so many tests", "`Issend` needs a receive. No `Test` can supply one."),
        Choice(
            "Only the `Isend`",
            "It may, if MPI buffers it, though it need not. The `Issend` cannot.",
            right=True,
        ),
    ),
)

POSTED_BUT_BUSY = Question(
    "posted_but_busy",
    "Rank 1 posts an `Irecv`, and then computes for a minute with no MPI call. Meanwhile rank 0"
    " calls `Send`, with a large array. How long may that `Send` take?",
    (
        Choice(
            "The rest of the minute",
            "The rendezvous needs an answer from rank 1's MPI, which may not run until it is next"
            " called. Posting early and polling go together.",
            right=True,
        ),
        Choice(
            "Only as long as the copy: the receive is posted",
            "With hardware or a thread to answer for rank 1, yes. Neither is promised.",
        ),
        Choice(
            "For ever, even once rank 1 calls `Wait`",
            "Then both have started and both ranks are in MPI, so the transfer must complete.",
        ),
    ),
)

OVERLAP_GAIN = Question(
    "overlap_gain",
    "A step takes 1 ms to exchange, 9 ms for the interior, and next to nothing for the edges. How"
    " long does it take with perfect overlap?",
    (
        Choice("5 ms", "Overlap hides the shorter part behind the longer. It shortens neither."),
        Choice("9 ms", "The exchange is hidden, which saves a tenth of the time.", right=True),
        Choice("1 ms", "The interior still has to be computed."),
    ),
)
