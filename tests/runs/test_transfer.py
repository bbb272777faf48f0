"""Large inputs and outputs."""

import tracemalloc

import numpy as np
import pytest

import mpikit

pytestmark = pytest.mark.mpi


@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array_goes_there_and_back_without_a_copy_in_the_kernel(order):
    given = np.arange(2_000_000.0).reshape((1000, -1), order=order)
    mpikit.run("pass", 1)  # for what a first run imports
    tracemalloc.start()
    try:
        run = mpikit.run("a += 1", 1, inputs={"a": given}, outputs=["a"])
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 1.5 * given.nbytes
    (returned,) = run.values["a"]
    returned -= 1
    assert np.array_equal(returned, given)
