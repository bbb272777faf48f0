"""The questions that lesson 09 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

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
