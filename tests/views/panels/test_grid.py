"""The "Grid" panel, read without its styles, as on GitHub."""

import re
from html import unescape

import pytest

import mpikit
from mpikit.trace.grids import grids
from mpikit.views.palette import assign_badges
from mpikit.views.panels.grid import grid_tables

pytestmark = pytest.mark.mpi


def panel(program, n=4):
    run = mpikit.run(program, n)
    assert run.ok
    return grid_tables(run.trace, assign_badges(run.trace))


def text_of(html):
    return " ".join(unescape(re.sub("<.*?>", " ", html)).split())


def cells(html):
    rows = re.findall(r"<tr.*?</tr>", html)
    return [list(map(text_of, re.findall("<td.*?</td>", row))) for row in rows]


def test_shapes_and_coordinates_are_those_that_mpi_gives():
    def shapes(comm):
        backwards = comm.Split(0, -comm.rank)
        found = []
        for dims in ([4], [3], [1], [2, 2], [1, 4], [4, 1], [2, 1, 2], [1, 1, 3, 1]):
            for pattern in range(4):
                periods = [bool(pattern >> axis % 2 & 1) for axis in range(len(dims))]
                if grid := backwards.Create_cart(dims, periods):
                    grid.Barrier()
                    found.append((tuple(dims), tuple(periods), tuple(grid.coords)))
        return found

    run = mpikit.run(shapes, 4)
    assert run.ok
    for rank, expected in enumerate(run.results):
        own = [grid for grid in grids(run.trace) if rank in grid.coordinates]
        found = [(grid.dims, grid.periods, grid.coordinates[rank]) for grid in own]
        assert sorted(found) == sorted(expected)


def test_each_direction_has_its_own_totals_and_edges_say_what_is_beyond():
    html = panel("""\
grid = comm.Create_cart([2, 2], periods=[False, True])
up, down = grid.Shift(0, 1)
for _ in range(2):
    grid.Sendrecv(np.zeros(rank + 1), down, recvbuf=np.zeros(9), source=up)
grid.Sendrecv(np.zeros(1), 3 - rank, recvbuf=np.zeros(1), source=3 - rank)
if rank == 1:
    comm.Send(np.zeros(5), 0)
if rank == 0:
    comm.Recv(np.zeros(5), 1)
""")
    assert cells(html)[:3] == [
        ["", "PROC_NULL", "", "PROC_NULL", ""],
        [
            "wraps to rank 1",
            "rank 0 (0, 0)",
            "← 1 message, 40 B on COMM_WORLD",
            "rank 1 (0, 1)",
            "wraps to rank 0",
        ],
        ["", "↓ 2 messages, 16 B", "", "↓ 2 messages, 32 B", ""],
    ]
    assert ["rank 0 → rank 3:", "1 message, 8 B", "(diagonal)"] in cells(html)
    assert "4 sends to PROC_NULL" in html and "both neighbours are the same rank" in html


def test_a_ring_wraps_around_and_names_its_own_ranks_and_those_left_out():
    html = panel("""\
ring = comm.Split(0, -rank).Create_cart([3], periods=[True])
if ring:
    ring.Neighbor_alltoallv([np.zeros(3), [1, 2]], [np.zeros(3), [2, 1]])
""")
    assert cells(html)[0][:3] == [
        "← 1 block, 8 B wraps to rank 1",
        "rank 3 (0) grid rank 0",
        "→ 1 block, 16 B ← 1 block, 8 B",
    ]
    assert "Not in this grid: rank 0." in html


def test_slices_subgrids_and_windows_say_whose_traffic_it_is():
    text = text_of(
        panel("""\
cube = comm.Create_cart([2, 1, 2])
row = cube.Sub([False, False, True])
row.Sendrecv_replace(np.zeros(1), 1 - row.rank, source=1 - row.rank)
window = MPI.Win.Allocate(8, comm=cube)
window.Fence()
if rank == 0:
    window.Get(got := np.zeros(1), 2)
window.Fence()
window.Free()
""")
    )
    assert "rank 2 (1, 0, 0) to slice 0: 1 get, 8 B on D" in text
    assert "→ 1 message, 8 B on B" in text and "B, C: Sub at line 2." in text
    assert "C Sub at line 2: dims=[2], periods=[False]" in text


def test_a_grid_that_a_loop_makes_again_is_drawn_once():
    html = panel(
        """\
for _ in range(30):
    grid = comm.Create_cart([2, 1, 1, 1])
    grid.Sendrecv_replace(np.zeros(1), 1 - rank)
    grid.Free()
""",
        2,
    )
    assert html.count("dims=") == 1 and "made 30 times" in html
    assert ["rank 0 → rank 1:", "30 messages, 240 B", "(neighbour)"] in cells(html)
