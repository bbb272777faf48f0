"""The questions that lesson 01 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

TAG_CHOOSES = Question(
    "tag_chooses",
    "Rank 1 sends a message with the tag `HEAT`. A little later, rank 2 sends one with the tag"
    " `WIND`. What does this receive on rank 0 return?",
    (
        Choice("Rank 1's message", "It came first, but its tag does not match. It has to wait."),
        Choice(
            "Rank 2's message",
            "A receive passes over whatever does not match, and waits for something that does.",
            right=True,
        ),
        Choice(
            "Nothing: the wrong tag raises an error",
            "A message that does not match is no error. It is kept for a later receive.",
        ),
    ),
    code="comm.recv(source=MPI.ANY_SOURCE, tag=WIND)",
)

SMALL_OVERTAKES_LARGE = Question(
    "small_overtakes_large",
    "Rank 0 sends rank 1 a megabyte with tag 1, and then one character with tag 2. Which does"
    " this receive on rank 1 get?",
    (
        Choice(
            "The megabyte, always",
            "Both match, and they have the same sender, so the one sent first is taken.",
            right=True,
        ),
        Choice("The character, which travels faster", "Size plays no part in matching."),
        Choice(
            "Either: a wildcard is a race",
            "Only between different senders. One sender's messages are matched in order.",
        ),
    ),
    code="comm.recv(source=0, tag=MPI.ANY_TAG)",
)

ORDER_THROUGH_A_THIRD = Question(
    "order_through_a_third",
    "Rank 0 sends A to rank 2, and then B to rank 1. Rank 1 passes B on to rank 2. Rank 2 receives"
    " twice from `MPI.ANY_SOURCE`. Which does it get first?",
    (
        Choice(
            "A, always: it was sent before B existed",
            "Usually, but MPI orders only messages from the same sender. Rank 0's `send` may return"
            " while A is still on a slow path.",
        ),
        Choice("B, always", "Nothing holds A back. It will usually win."),
        Choice(
            "Either",
            "They reach rank 2 from different senders, so no order is promised, even though one"
            " was sent after the other. If it matters, name the source.",
            right=True,
        ),
    ),
)

ROOMY_BUFFER = Question(
    "roomy_buffer",
    "Rank 0 `Send`s three floats. Rank 1 gives `Recv` an array of five. What happens?",
    (
        Choice("`Recv` waits for two more", "One receive takes one message, whatever its length."),
        Choice("It is an error", "Only a buffer that is too small is an error."),
        Choice(
            "The first three are filled, and the rest is left alone",
            "The array keeps its length. The status says how much of it is new.",
            right=True,
        ),
    ),
)

INTS_INTO_FLOATS = Question(
    "ints_into_floats",
    "Rank 0 sends the integers `np.array([1, 2, 3])`. Rank 1 receives them into `np.empty(3)`,"
    " which holds floats. What is in it afterwards?",
    (
        Choice("`[1. 2. 3.]`", "NumPy would convert them. MPI does not turn integers into floats."),
        Choice(
            "Nonsense",
            "The bytes fit, so they are copied as they are, and then read as floats.",
            right=True,
        ),
        Choice(
            "Nothing: the receive does not match",
            "Matching looks at the source, the tag and the communicator. The type is none of them.",
        ),
    ),
)
