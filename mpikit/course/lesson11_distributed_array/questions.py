"""The questions that lesson 11 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

JUST_ASK = Question(
    "just_ask",
    "Every rank asks another with `isend`, waits for the answer, and then answers. What happens?",
    (
        Choice("It works: `isend` does not block", "The questions leave. But who receives them?"),
        Choice(
            "A deadlock",
            "All wait for an answer, and the code that answers comes after the wait.",
            right=True,
        ),
        Choice("It depends on the eager limit", "Buffering delivers questions. It answers none."),
    ),
)

WHEN_TO_STOP_SERVING = Question(
    "when_to_stop_serving",
    "You have all your own answers. When may you stop serving?",
    (
        Choice("Now", "A slower rank may be about to ask you, and would wait for ever."),
        Choice(
            "When `Iprobe` finds nothing", "That says nothing of a question sent a moment later."
        ),
        Choice(
            "Now, if I call `Barrier`", "In `Barrier` you answer nobody, so an asker never comes."
        ),
        Choice(
            "When an `Ibarrier` completes",
            'Starting it says "I need nothing more", and you can serve until all have said so.',
            right=True,
        ),
    ),
)

UPDATES_WITHOUT_ANSWERS = Question(
    "updates_without_answers",
    "Each rank starts its updates with `Isend`, and enters the `Ibarrier` once they have all"
    " completed. It serves until the barrier completes. Can an update be lost?",
    (
        Choice(
            "Yes",
            "A standard send may complete while its message is still on the way, and the barrier"
            " may overtake it. You need proof that the owner has begun to receive it.",
            right=True,
        ),
        Choice("No: the sends completed", "That means only that their buffers may be used again."),
        Choice(
            "No: a barrier flushes messages", "It orders calls, and ignores messages under way."
        ),
    ),
)

WHEN_GET_IS_DONE = Question(
    "when_get_is_done",
    "Where is the first place that you may read `value`?",
    (
        Choice("At A", "`Get` has only started. The value may be there, or not yet."),
        Choice("At B", "The call that closes the epoch completes its transfers.", right=True),
        Choice("Only after the owner has sent it", "The owner sends nothing. It only fences."),
    ),
    code="win.Fence()\nwin.Get(value, owner, target=place)\n# A\nwin.Fence()\n# B",
)

GET_ADD_PUT = Question(
    "get_add_put",
    "The counter starts at 0. All four ranks `Get` it in one epoch; later each `Put`s what it saw,"
    " plus 1. What is it in the end?",
    (
        Choice("4", "Only if each rank had seen the update of the one before."),
        Choice(
            "MPI reports a conflict", "No two of these accesses clash, and MPI would not check."
        ),
        Choice("1", "All four saw 0, so all four put 1.", right=True),
    ),
)

WHO_WAITS_FOR_THE_BUSY_RANK = Question(
    "who_waits_for_the_busy_rank",
    "With which of the three ways must rank 2 wait for rank 3 before it has its values?",
    (
        Choice("With none", "One of them makes rank 2 learn how much rank 3 is asking of it."),
        Choice("With batches", "An all-to-all needs a block from every rank.", right=True),
        Choice("With the server", "Ranks 0 and 1 go on answering while they wait for rank 3."),
        Choice(
            "With all three", "Only `close` waits for everyone in two of them; `read` need not."
        ),
    ),
)
