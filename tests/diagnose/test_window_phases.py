"""The search for races skips the rounds that repeat another, and no round that does not."""

import pytest

import mpikit
from mpikit.trace.phases import unrepeated_calls

pytestmark = pytest.mark.mpi

LOOP = """\
u = np.zeros(4)
one = np.ones(1)
win = MPI.Win.Create(u, u.itemsize, comm=comm)
win.Fence()
for i in range(600):
    win.Put(one, 0, target={place})
    {between}
    if {fence}:
        win.Fence()
win.Free()
"""


@pytest.mark.parametrize(
    ("place", "between", "fence", "kinds"),
    [
        ("rank", "comm.Barrier()", "True", []),
        ("0 if i == 400 else rank", "pass", "True", ["data-race"]),
        ("rank", "comm.Barrier()", "i != 400", ["data-race"]),
        ("(1 + 2 * (i % 20 == 19)) if rank else 3 * (i % 21 == 20)", "pass", "True", ["data-race"]),
    ],
)
def test_a_race_in_one_late_round_is_found(place, between, fence, kinds):
    run = mpikit.run(LOOP.format(place=place, between=between, fence=fence), 2)
    assert [finding.kind for finding in run.findings] == kinds
    assert unrepeated_calls(run.trace).mean() < 0.1
