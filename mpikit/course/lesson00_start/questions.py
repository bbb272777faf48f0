"""The questions that lesson 00 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

HOW_MANY_LINES = Question(
    "how_many_lines",
    "This program is started on 4 ranks. How many lines does it print?",
    (
        Choice("1", "There is one `print` in the text, but each of four processes runs the text."),
        Choice("4", "Every rank runs the whole program, from its first line.", right=True),
        Choice("It depends on how many cores there are", "Ranks take turns on too few cores."),
    ),
    code='print("hello")',
)

OWN_MEMORY = Question(
    "own_memory",
    "Rank 0 changes `x`. A moment later, what does rank 1 print?",
    (
        Choice("99", "That would need shared memory. Rank 0 changed only its own `x`."),
        Choice("1 or 99, whichever is faster", "Threads race like that. Ranks share no variable."),
        Choice("1", "Each rank is a process with an `x` of its own.", right=True),
    ),
    code="x = 1\nif rank == 0:\n    x = 99\nprint(x)",
)

NO_LOCKSTEP = Question(
    "no_lockstep",
    "Rank 0 is slow to reach the `print`. What do the other ranks do meanwhile?",
    (
        Choice("They go ahead", "A rank waits only in a call that needs another rank.", right=True),
        Choice("They wait at the end of the `if`", "Nothing there tells them where rank 0 is."),
        Choice("They wait, to print in rank order", "Nothing puts the ranks' output in order."),
    ),
    code='if rank == 0:\n    time.sleep(0.5)\nprint("done")',
)

EARLY_RECEIVER = Question(
    "early_receiver",
    "Rank 1 reaches `recv` before rank 0 has sent anything. What happens?",
    (
        Choice("`recv` returns `None`", "`recv` does not look and leave: it blocks."),
        Choice("`recv` waits for the message", "It returns once the message is there.", right=True),
        Choice("It is an error", "Either side may come first: MPI pairs them up."),
    ),
)
