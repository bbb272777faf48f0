"""Lesson 07: a group is an ordered set, and a communicator is a group with a context."""

import numpy as np

from mpikit.course.lesson06_collectives import carrying_data
from mpikit.exercises import Attempt, Case, Exercise, Problem, Wrong, rules
from mpikit.prose import name_ranks

_LESSON = "07_groups_communicators"
_UNDEFINED = "MPI.UNDEFINED"  # by name: only the ranks know its value


def _two_groups(n: int, rng: np.random.Generator, in_both: int) -> Problem:
    order = rng.permutation(n).tolist()
    # Falling in `air` and rising in `ocean`, so that neither sorting nor the wrong group will do.
    coast, rest = sorted(order[:in_both], reverse=True), order[in_both:]
    air, ocean = [*rest[:1], *coast], [*coast[::-1], *rest[1:2]]
    expected = {
        "coast_as_world_ranks": coast,
        "spare_as_world_ranks": sorted(rest[2:]),
        "partners": [air.index(rank) if rank in air else _UNDEFINED for rank in ocean],
    }
    return Problem(
        shared={"ocean_as_world_ranks": ocean, "air_as_world_ranks": air},
        expected={name: [value] * n for name, value in expected.items()},
    )


_ALGEBRA = """
    world = comm.Get_group()
    working = MPI.Group.Union(ocean, air)
    coast = MPI.Group.Intersection(air, ocean)
    spare = MPI.Group.Difference(world, working)
    partners = ocean.Translate_ranks(range(ocean.Get_size()), air)
    working.Free()
    world.Free()
"""

GROUP_ALGEBRA = Exercise(
    "group_algebra",
    "Group algebra",
    lesson=_LESSON,
    before="""
        _world = comm.Get_group()
        ocean, air = _world.Incl(ocean_as_world_ranks), _world.Incl(air_as_world_ranks)

        def _world_ranks(group):
            if not isinstance(group, MPI.Group):
                return "not a group"
            return group.Translate_ranks(None, _world) if group else "a freed group"

        def _named(ranks):
            if not np.iterable(ranks):
                return ranks
            return ["MPI.UNDEFINED" if r == MPI.UNDEFINED else r for r in ranks]
    """,
    after="""
        coast_as_world_ranks, spare_as_world_ranks = _world_ranks(coast), _world_ranks(spare)
        partners = _named(partners)
    """,
    starter="""
        # Given: the groups ocean and air.
        coast = ...
        spare = ...
        partners = ...
    """,
    cases=[Case(3, in_both=1), Case(4, in_both=2), Case(4, in_both=0)],
    problem=_two_groups,
    rules=[rules.no_communication()],
    hints=[
        "An intersection keeps the order of its first argument.",
        "`spare` is the whole world, less the union of the two. `comm.Get_group()` is the world.",
        "Call `Translate_ranks` on the group whose ranks you have, and pass the group whose ranks"
        " you want.",
    ],
    solution=_ALGEBRA,
    explanation="The first argument sets the order, so `air` comes first for `coast`, and the world"
    " for `spare`. Each process works all this out alone, and all get the same answer because they"
    " start from the same groups.",
    also_right=[
        """
        world = comm.group
        wet, dry = (group.Translate_ranks(range(group.size), world) for group in (ocean, air))
        coast = world.Incl([r for r in dry if r in wet])
        spare = world.Excl(list({*wet, *dry}))
        partners = [dry.index(r) if r in dry else MPI.UNDEFINED for r in wet]
        """,
    ],
    wrong=[
        Wrong("value", _ALGEBRA.replace("Intersection(air, ocean)", "Intersection(ocean, air)")),
        Wrong("value", _ALGEBRA.replace("Get_size()), air)", "Get_size()), world)")),
        Wrong("value", _ALGEBRA.replace("Difference(world, working)", "Difference(world, air)")),
    ],
)


def _grid(n: int, rng: np.random.Generator, columns: int) -> Problem:
    grid = rng.integers(1, 1000, (n // columns, columns))
    return Problem(
        shared={"columns": columns},
        each={"value": grid.ravel().tolist()},
        expected={
            "row_sum": np.repeat(grid.sum(axis=1), columns).tolist(),
            "column_sum": np.tile(grid.sum(axis=0), len(grid)).tolist(),
        },
    )


@rules.rule
def within_lines(attempt: Attempt) -> str | None:
    columns = attempt.problem.shared["columns"]
    for rank in range(attempt.n):
        row = {r for r in range(attempt.n) if r // columns == rank // columns}
        column = set(range(rank % columns, attempt.n, columns))
        for op in carrying_data(attempt, rank):
            if set(op.comm.ranks) not in (row, column):
                return (
                    f"the `{op.start.name}` at line {op.start.line} involves"
                    f" {name_ranks(op.comm.ranks)}, which is neither a row nor a column. Make a"
                    " communicator for each row, and one for each column."
                )
    return None


_GRID = """
    row, column = divmod(rank, columns)
    my_row = comm.Split(color=row, key=column)
    my_column = comm.Split(color=column, key=row)
    row_sum = my_row.allreduce(value)
    column_sum = my_column.allreduce(value)
    my_row.Free()
    my_column.Free()
"""

GRID_SUMS = Exercise(
    "grid_sums",
    "Row and column sums",
    lesson=_LESSON,
    starter="""
        # Given: columns, value.
        row_sum = ...
        column_sum = ...
    """,
    cases=[Case(1, columns=1), Case(3, columns=3), Case(4, columns=2), Case(6, columns=3)],
    problem=_grid,
    rules=[rules.collectives_only(), within_lines, rules.without("leak")],
    hints=[
        "Your row is `rank // columns`, and your column `rank % columns`.",
        "Ranks that are to end up together give the same color. What do those of one row share?",
        "Call `Split` twice. Each call makes all the rows, or all the columns, at once.",
    ],
    solution=_GRID,
    explanation="Each rank belongs to three communicators, and has a rank in each. One line of"
    " `allreduce` runs as a separate collective in every row, and no row waits for another.",
    also_right=[
        """
        def total(members):
            team = comm.Create_group(comm.group.Incl(members))
            result = team.bcast(team.reduce(value))
            team.Free()
            return result

        first = rank - rank % columns
        row_sum = total(range(first, first + columns))
        column_sum = total(range(rank % columns, size, columns))
        """,
    ],
    wrong=[
        Wrong("value", _GRID.replace("row, column = divmod", "column, row = divmod")),
        Wrong("leak", _GRID.replace("my_column.Free()", "")),
        Wrong(
            "within_lines",
            """
            grid = np.reshape(comm.allgather(value), (-1, columns))
            row_sum, column_sum = grid[rank // columns].sum(), grid[:, rank % columns].sum()
            """,
        ),
    ],
)


def _ring_and_notes(n: int, rng: np.random.Generator, any_tag: bool) -> Problem:
    values = rng.choice(1000, (n, 2), replace=False).tolist()
    notes = [f"the program's message {number}" for number in rng.choice(1000, n, replace=False)]
    before = [(rank + 1) % n for rank in range(n)]  # the check's communicator runs backwards
    return Problem(
        shared={"any_tag": any_tag},
        each={"values": values, "note": notes},
        expected={  # the program's first: a number in place of its text shows the mix-up best
            "program_got": [notes[rank] for rank in before],
            "library_got": [values[rank] for rank in before],
        },
    )


@rules.rule
def one_communicator(attempt: Attempt) -> str | None:
    made = sum(comm.parent is not None and 0 in comm.ranks for comm in attempt.trace.communicators)
    if made > 2:  # one is the check's own
        return f"one `Ring` makes {made - 1} communicators. Make one in `__init__`, and keep it."
    return None


_RING = """
    class Ring:
        def __init__(self, comm):
            self.comm = comm

        def shift(self, value):
            me, n = self.comm.rank, self.comm.size
            return self.comm.sendrecv(
                value, dest=(me + 1) % n, sendtag=0, source=(me - 1) % n, recvtag=0
            )

        def close(self):
            pass
"""


def _ring_on(communicator: str) -> str:
    return _RING.replace("= comm", f"= {communicator}").replace("pass", "self.comm.Free()")


SHIELD_LIBRARY = Exercise(
    "shield_library",
    "Shield a library",
    lesson=_LESSON,
    mend=True,
    starter=_RING,
    after="""
        team = comm.Split(color=0, key=-rank)
        ring = Ring(team)

        def own_messages():
            left, right = (team.rank - 1) % size, (team.rank + 1) % size
            tag = MPI.ANY_TAG if any_tag else 0
            return [team.irecv(source=left, tag=tag), team.isend(note, dest=right, tag=0)]

        early = own_messages() if rank == 0 else None  # the other ranks start theirs afterwards
        library_got = [ring.shift(value) for value in values]
        program_got = MPI.Request.waitall(early or own_messages())[0]
        ring.close()
        team.Barrier()
        team.Free()
    """,
    cases=[Case(2, any_tag=False), Case(3, any_tag=True), Case(4, any_tag=False)],
    problem=_ring_and_notes,
    rules=[one_communicator, rules.without("leak")],
    hints=[
        "No tag is safe from `MPI.ANY_TAG`. Which part of the envelope has no wildcard?",
        "The library needs the same processes, in the same order, with a context of its own.",
        "`shift` can stay as it is. Change one line in `__init__`, and one in `close`.",
    ],
    solution=_ring_on("comm.Dup()"),
    explanation="The library duplicates the communicator that it is given, and never shows the copy"
    " to anyone. Real libraries, such as PETSc, do the same. `Dup` and `Free` are collectives, so"
    " all ranks must now make and close their `Ring` together.",
    also_right=[_ring_on("comm.Split(0, comm.rank)")],
    wrong=[
        Wrong("deadlock", _RING.replace("tag=0", "tag=31416")),
        Wrong("value", _ring_on("MPI.COMM_WORLD.Dup()")),
        Wrong("leak", _RING.replace("= comm", "= comm.Dup()")),
        Wrong(
            "one_communicator",
            """
            class Ring:
                def __init__(self, comm):
                    self.comm = comm

                def shift(self, value):
                    own = self.comm.Dup()
                    got = own.sendrecv(value, (own.rank + 1) % own.size)
                    own.Free()
                    return got

                def close(self):
                    pass
            """,
        ),
    ],
)


def _members(n: int, rng: np.random.Generator, member_count: int) -> Problem:
    chosen = sorted(rng.choice(n, member_count, replace=False).tolist())
    chosen = [chosen[-1], *chosen[:-1]]  # out of order, and the chair is not world rank 0
    votes = rng.choice(100, n, replace=False).tolist()
    return Problem(
        shared={"members": chosen},
        each={"vote": votes},
        expected={"votes": {chosen[0]: [votes[rank] for rank in chosen]}},
    )


@rules.rule
def members_alone(attempt: Attempt) -> str | None:
    members = tuple(attempt.problem.shared["members"])
    # What the outsiders do among themselves is their own affair.
    for op in (op for rank in members for op in carrying_data(attempt, rank)):
        if op.comm.ranks != members:
            return (
                f"the `{op.start.name}` at line {op.start.line} is on a communicator of the world"
                f" ranks {list(op.comm.ranks)}. It should be on one of {list(members)}, in that"
                " order."
            )
    return None


_COMMITTEE = """
    if rank in members:
        world = comm.Get_group()
        group = world.Incl(members)
        committee = comm.Create(group)
        votes = committee.gather(vote, root=members[0])
        for handle in (committee, group, world):
            handle.Free()
"""
_BY_MEMBERS = _COMMITTEE.replace("Create(", "Create_group(")

COMMITTEE = Exercise(
    "committee",
    "Mend the committee",
    lesson=_LESSON,
    mend=True,
    starter=_COMMITTEE,
    cases=[Case(3, member_count=2), Case(4, member_count=3), Case(4, member_count=4)],
    problem=_members,
    rules=[rules.collectives_only(), members_alone, rules.without("leak")],
    hints=[
        "Who has to call `comm.Create`, and who does call it?",
        "Either bring the outsiders into that call, or use a call that does not need them.",
        "`members[0]` is a world rank. What is the chair's rank in `committee`?",
    ],
    solution=_BY_MEMBERS.replace("root=members[0]", "root=0"),
    explanation="`Create` needs every rank of `comm`, and `Create_group` only the members. You"
    " could also have everyone call `Create`, or `Split` with `MPI.UNDEFINED` as the outsiders'"
    " color, and test for `MPI.COMM_NULL`. The chair is first in the group, so its rank in"
    " `committee` is 0.",
    also_right=[
        """
        committee = comm.Create(comm.group.Incl(members))
        if committee != MPI.COMM_NULL:
            votes = committee.gather(vote)
            committee.Free()
        """,
        """
        inside = rank in members
        committee = comm.Split(0, members.index(rank)) if inside else comm.Split(MPI.UNDEFINED)
        if committee:
            votes = np.empty(committee.size, dtype=int)
            committee.Allgather(np.array([vote]), votes)
            committee.Free()
        """,
        """
        inside = rank in members
        team = comm.Split(int(inside), members.index(rank) if inside else 0)
        votes = team.gather(vote)
        team.Free()
        """,
    ],
    wrong=[
        Wrong("value,invalid-argument", _BY_MEMBERS),
        Wrong("members_alone", "every = comm.allgather(vote)\nvotes = [every[r] for r in members]"),
    ],
)
