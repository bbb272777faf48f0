"""The questions that lesson 07 asks with `mpikit.predict`."""

from mpikit.questions import Choice, Question

GROUP_RANK = Question(
    "group_rank",
    "What does this print on the process whose `rank` is 3?",
    (
        Choice("3", "That is its rank in `world`. A group of two has the ranks 0 and 1."),
        Choice("1", "`Incl` does not sort: the order is that of your list."),
        Choice("0", "It comes first in the list, so it is rank 0 of `pair`.", right=True),
    ),
    code="pair = world.Incl([3, 1])\nprint(pair.Get_rank())",
)

GROUP_LOCAL = Question(
    "group_local",
    "Only rank 0 runs these lines. What happens?",
    (
        Choice("It gets the group of 3, 1, 2", "It needs no other process for that.", right=True),
        Choice("It gets the group of 1, 2, 3", "A union keeps the order of its first group."),
        Choice("It waits for ranks 1, 2 and 3", "No operation on groups communicates."),
        Choice("An error: it is not a member", "A process may hold a group that it is not in."),
    ),
    code="a, b = world.Incl([3, 1]), world.Incl([1, 2])\nMPI.Group.Union(a, b)",
)

SPLIT_RANK = Question(
    "split_rank",
    "Six ranks run this. What is `team.rank` on world rank 1?",
    (
        Choice("0", "It would be with `key=rank`. Here its key, -1, is the highest in its team."),
        Choice("2", "Its team is 5, 3, 1, with the keys -5, -3, -1.", right=True),
        Choice("-1", "A key only sorts. Ranks always run from 0 without a gap."),
    ),
    code="team = comm.Split(color=rank % 2, key=-rank)",
)

TEAM_ROOT = Question(
    "team_root",
    "Four ranks run this. What does world rank 2 print?",
    (
        Choice("1", "World rank 1 is in the other team. `root=1` means rank 1 of `team`."),
        Choice("2", "It is rank 0 of its team, so it is not the root."),
        Choice("3", "Its team is world ranks 2 and 3, and the second is the root.", right=True),
    ),
    code="team = comm.Split(color=rank // 2, key=rank)\nprint(team.bcast(rank, root=1))",
)

COMPARE_DUP = Question(
    "compare_dup",
    "How does `comm.Dup()` compare with `comm`? And its group with `comm`'s group?",
    (
        Choice("Both are `IDENT`", "Two communicators are `IDENT` only if they share a context."),
        Choice(
            "The communicators are `CONGRUENT`, the groups `IDENT`",
            "They differ only in context, and a group has none.",
            right=True,
        ),
        Choice("Both are `CONGRUENT`", "Groups have no context, so they are never `CONGRUENT`."),
    ),
)

CONTEXT_WILDCARD = Question(
    "context_wildcard",
    "Rank 0 starts a send on `copy`, then one on `comm`, with the same tag. Rank 1 receives on"
    " `comm`, from any source and with any tag. Which message does it get?",
    (
        Choice("Always the second", "Only that one was sent on `comm`.", right=True),
        Choice("Always the first", "Non-overtaking holds only within one communicator."),
        Choice("Whichever arrives first", "No wildcard reaches into another communicator."),
    ),
)

COMM_NULL = Question(
    "comm_null",
    "All four ranks run this. What happens on world rank 0?",
    (
        Choice("It prints 3, like the others", "It is no member, so it can get no result."),
        Choice("`allreduce` does nothing there", "`PROC_NULL` is like that. `COMM_NULL` is not."),
        Choice("`allreduce` is an error", "Its `workers` is `MPI.COMM_NULL`.", right=True),
    ),
    code="workers = comm.Create(world.Excl([0]))\nprint(workers.allreduce(1))",
)

CREATE_MEMBERS_ONLY = Question(
    "create_members_only",
    "Rank 0 would only get `MPI.COMM_NULL`, so it skips the call. Is that allowed?",
    (
        Choice(
            "Yes: it is not in the group",
            "The group says who is in the result. The communicator before the dot says who must"
            " call.",
        ),
        Choice(
            "No",
            "`Create` is a collective on `comm`. The others may wait for rank 0 for ever.",
            right=True,
        ),
    ),
    code="if rank != 0:\n    workers = comm.Create(world.Excl([0]))",
)
