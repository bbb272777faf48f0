"""A short run of benchmarks/soak.py."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.linux  # elsewhere only root may measure another process's own memory

SOAK = Path(__file__).parents[1] / "benchmarks" / "soak.py"


@pytest.mark.parametrize(
    "options",
    [
        pytest.param(["--runs=20"], marks=pytest.mark.mpi),
        pytest.param(["--runs=80", "--seed=1", "--confined"], marks=pytest.mark.system),
    ],
)
def test_a_short_soak_finds_no_fault(options):
    reply = subprocess.run([sys.executable, SOAK, *options], capture_output=True, text=True)
    assert reply.returncode == 0, reply.stdout + reply.stderr
    assert reply.stdout.endswith(": 0 faults\n")
