import generated
import pytest
from generated import Act

from mpikit.diagnose.rules import diagnose
from mpikit.trace.build import build
from mpikit.trace.events import NOBODY


@pytest.mark.parametrize(
    ("text", "accused"),
    [
        ("comm.Recv(a, rank - 1)", True),
        ("comm.Recv(a, source=left); left, right = rank - 1, rank + 1", True),
        ("comm.Recv(a, left); left = rank - 1; left = MPI.PROC_NULL", False),
        ("comm.Recv(a, left); left, right = grid.Shift(0, 1)", False),
        ("comm.Recv(a, rank - 1 if rank else MPI.PROC_NULL)", False),
        ("comm.Recv(a, left); left = rank - 1; f = lambda left: 0", False),
        ("comm.Recv(a, tag=rank - 1)", False),
        ("comm.Recv(*both, rank - 1)", False),
        ("comm.Recv(a, given)", False),
    ],
)
def test_a_constant_is_an_accident_only_if_the_text_plainly_subtracts(text, accused):
    logs = generated.logs([Act(0, "Recv", NOBODY)], 1)
    kinds = [finding.kind for finding in diagnose(build(text, logs))]
    assert kinds == (["invalid-argument"] if accused else [])
