"""The "Data" panel, from the values that ranks log to the tables."""

import random
import re
from html import unescape

import pytest

import mpikit
from mpikit.views.palette import assign_badges
from mpikit.views.panels.blocks import Blocks
from mpikit.views.panels.brief import shorten
from mpikit.views.panels.data import before_and_after

BLOCKS = """\
mine = np.arange(3, dtype="i") + 10 * rank
three, nine = np.zeros(3, "i"), np.zeros(9, "i")
comm.Alltoall(mine, three)
comm.Gatherv(mine[: rank + 1], [nine[:6], [1, 2, 3]] if rank == 0 else None)
comm.Gatherv([np.zeros(2), 1], [np.zeros(4), (1, 1, 1), (3, 1, 0), MPI.DOUBLE])
comm.scatter(["<b>", [1, 2], "$x$"] if rank == 1 else None, root=1)
comm.scan(rank + 1)
comm.Bcast([mine, 2], root=2)
comm.Reduce_scatter_block(np.arange(3, dtype="i") + 1, three[:1])
comm.exscan(rank + 1)
comm.Allgather(MPI.IN_PLACE, np.full(3, rank))
column = MPI.INT.Create_vector(2, 1, 2).Commit()
comm.Ibcast([np.arange(4, dtype="i") * rank, 1, column], root=1).Wait()
line = comm.Create_cart([3], periods=[True])
line.Neighbor_alltoall(np.array([rank, 10 + rank]), np.zeros(2, int))
line = comm.Create_cart([3])
line.Neighbor_allgather(np.array([rank]), np.full(2, -1))
comm.Reduce_scatter_block(MPI.IN_PLACE, np.arange(3))
"""
ALIKE = """\
class Point:
    def __init__(self, x):
        self.x = x
    def __repr__(self):
        raise RuntimeError
comm.Allgather(np.array([12346.0 + rank]), np.empty(2))
comm.Allgather(np.array([0.1 + 1e-8 * rank], "f"), np.empty(2, "f"))
comm.Allgather(np.array([1j / 3 + 1e-12j * rank]), np.empty(2, complex))
comm.allgather([0.0, -0.0][rank])
comm.allgather(10**100 + rank * 10**50)
comm.allgather("x" * 200 + str(rank) + "x" * 200)
comm.allgather([0] * 50 + [rank] + [0] * 50)
comm.allgather({"a": np.arange(500) == 250 + rank})
comm.allgather(Point(rank))
comm.allgather(set("abcdefghijklmnop"))
"""


def panel(run):
    return before_and_after(run.trace, assign_badges(run.trace))


def cells(html):
    """The texts of all tables, row by row."""
    rows = [re.findall("<td.*?</td>", row) for row in re.findall(r"<tr.*?</tr>", html)]
    return [[" ".join(unescape(re.sub("<.*?>", " ", c)).split()) for c in row] for row in rows]


@pytest.fixture(scope="module")
def blocks():
    return mpikit.run(BLOCKS, 3).trace


@pytest.mark.mpi
@pytest.mark.parametrize(
    ("line", "side", "rank", "expected"),
    [
        (3, "before", 1, [("10", 1, "to 0"), ("11", 1, "to 1"), ("12", 1, "to 2")]),
        (3, "after", 1, [("1", 0, "from 0"), ("11", 1, "from 1"), ("21", 2, "from 2")]),
        (4, "after", 0, [("0", 0, "from 0"), ("10 11", 1, "from 1"), ("20 21 22", 2, "from 2")]),
        (5, "before", 1, [("0.0", 1, ""), ("0.0", None, "not sent")]),
        (
            5,
            "after",
            0,
            [
                ("0.0", 2, "from 2"),
                ("0.0", 1, "from 1"),
                ("0.0", None, "untouched"),
                ("0.0", 0, "from 0"),
            ],
        ),
        (6, "after", 2, [("'$x$'", 1, "from 1")]),
        (7, "after", 1, [("3", None, "MPI.SUM of ranks 0 and 1")]),
        (8, "after", 0, [("20 21", 2, "from 2"), ("2", None, "untouched")]),
        (8, "after", 2, [("20 21 22", 2, "kept")]),
        (9, "before", 0, [("1", 0, "to 0"), ("2", 0, "to 1"), ("3", 0, "to 2")]),
        (10, "after", 2, [("3", None, "MPI.SUM of ranks 0 and 1")]),
        (11, "before", 2, [("2 2", None, "not sent"), ("2", 2, "")]),
        (
            13,
            "after",
            2,
            [
                ("0", 1, "from 1"),
                ("2", None, "untouched"),
                ("2", 1, "from 1"),
                ("6", None, "untouched"),
            ],
        ),
        (15, "after", 0, [("12", 2, "from 2"), ("1", 1, "from 1")]),
        (17, "after", 0, [("-1", None, "untouched"), ("1", 1, "from 1")]),
    ],
)
def test_each_value_has_its_true_origin(blocks, line, side, rank, expected):
    op = next(op for op in blocks.lanes[rank].operations if op.start.line == line)
    found = getattr(Blocks(blocks, op.collective), side)(op)
    assert [(" ".join(block.values), block.origin, block.note) for block in found] == expected


@pytest.mark.mpi
def test_a_reduce_scatter_in_place_has_its_result_only_at_the_start(blocks):
    op = blocks.lanes[1].operations[-1]
    result, rest = Blocks(blocks, op.collective).after(op)
    assert (result.values, rest.note) == (("3",), "not in the result")


@pytest.mark.mpi
def test_values_look_alike_only_if_they_are_equal():
    trace = mpikit.run(ALIKE, 2).trace
    *different, equal = [shorten(op.done.values) for op in trace.lanes[0].operations]
    assert [len(set(texts.values())) for texts in different] == [2] * 9
    assert all(len(text) < 100 for texts in different for text in texts.values())
    assert list(different[0].values()) == ["12346.0", "12347.0"]
    assert list(different[1].values()) == ["0.1", "0.10000001"]
    assert len(equal) == 1


def test_fractions_are_short_but_stay_apart_and_true():
    texts = [repr(1 / 3), repr(2e-7 / 3), "0.000123456789", "123456.789012", "'1.23456789'", "nan"]
    short = ["0.3333…", "6.666…e-08", "0.0001234…", "123456.7…", "'1.23456789'", "nan"]
    assert list(shorten(texts).values()) == short
    chance = random.Random(0)
    for _ in range(200):
        centre = chance.uniform(-1, 1) * 10 ** chance.randint(-20, 20)
        values = {repr(centre * (1 + 10 ** -chance.uniform(0, 17))) for _ in range(4)}
        shown = shorten(values)
        assert len(set(shown.values())) == len(values)
        assert all(value.startswith(text.partition("…")[0]) for value, text in shown.items())


@pytest.mark.mpi
def test_a_partners_blocks_share_a_column_whatever_their_sizes():
    program = """\
counts = [(rank + other) % 3 for other in range(3)]
comm.Alltoallv([np.full(3, rank), counts], [np.empty(3, int), counts])
"""
    assert cells(panel(mpikit.run(program, 3)))[1:] == [
        ["", "to 0", "to 1", "to 2", "", "from 0", "from 1", "from 2"],
        ["rank 0", "", "0", "0 0", "→", "", "1", "2 2"],
        ["rank 1", "1", "1 1", "", "→", "0", "1 1", ""],
        ["rank 2", "2 2", "", "2", "→", "0 0", "", "2"],
    ]


@pytest.mark.mpi
def test_every_group_has_a_title_and_what_is_left_out_is_said():
    program = """\
team = comm.Split(rank % 2)
for _ in range(3):
    team.allreduce(rank)
comm.Bcast(np.zeros(1000))
comm.Gather(np.zeros(100), np.zeros(400))
"""
    text = " ".join(unescape(re.sub("<.*?>", "", panel(mpikit.run(program, 4)))).split())
    assert "A Split at line 1: ranks 0 and 2" in text and "B Split at line 1: ranks 1 and 3" in text
    assert "the first of 3 calls" in text and "No values were kept for Bcast at line 4." in text
    assert "values not kept" in text and "up to 256 elements" in text
