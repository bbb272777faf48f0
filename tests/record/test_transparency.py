"""A correct program behaves under the recorder as under plain mpiexec."""

import os
from itertools import pairwise
from pathlib import Path

import pytest
from plainmpi import mpiexec

import mpikit
from mpikit import cluster

pytestmark = pytest.mark.mpi
TOUR = Path(__file__).with_name("tour.py")


def test_a_tour_of_mpi4py_prints_the_same_as_under_mpiexec():
    plain = mpiexec(3, TOUR)
    assert plain.returncode == 0, plain.stderr
    assert len(plain.stdout.splitlines()) > 20
    for strict in (False, True):
        run = mpikit.run(TOUR, 3, strict=strict, timeout=60)
        assert run.ok, run.errors[0].message
        assert run.stdout[0] == plain.stdout


def through_c(comm, receiver_in_c):
    """One side of a message goes through the C library, as it would in an extension."""
    import ctypes

    import numpy as np
    from mpi4py import MPI

    library, data = ctypes.CDLL(MPI.__file__), np.array([comm.rank], "i")
    handle = ctypes.c_int if MPI._sizeof(MPI.Comm) == 4 else ctypes.c_void_p
    kind, where = (handle.from_address(MPI._addressof(each)) for each in (MPI.INT, comm))
    start = ctypes.c_void_p(data.ctypes.data), 1, kind, 1 - comm.rank, 0, where
    if comm.rank == 1:
        comm.Send(data, 0) if receiver_in_c else library.MPI_Send(*start)
    elif receiver_in_c:
        library.MPI_Recv(*start, ctypes.create_string_buffer(64))
    else:
        comm.Recv(data, 1)
    return int(data[0])


@pytest.mark.parametrize("receiver_in_c", [False, True])
def test_messages_through_a_c_extension_are_unchecked_and_no_error(receiver_in_c):
    run = mpikit.run(through_c, 2, inputs={"receiver_in_c": receiver_in_c}, timeout=60)
    assert run.results == [1, 1]
    assert [finding.kind for finding in run.findings] == ["unchecked"]


def test_every_communicating_method_of_mpi4py_has_a_row():
    def unwrapped(comm):
        import re

        from mpi4py import MPI

        owners = "Comm Intracomm Topocomm Cartcomm Intercomm Request Prequest Message Win"
        talks = r"send|recv|probe|wait|test|gather|scatter|reduce|cast|alltoall|scan|barrier|lock"
        talks += "|pready|parrived"
        return [
            name
            for owner in owners.split()
            for name in vars(getattr(MPI, owner))
            if re.search(talks, name.lower())
            and name != "__reduce__"
            and not hasattr(getattr(getattr(MPI, owner), name), "__wrapped__")
        ]

    assert mpikit.run(unwrapped, 1).results == [[]]


def test_replaced_functions_keep_their_help():
    program = """
for function in (MPI.Init, MPI.Finalize, MPI.Attach_buffer, comm.Abort, comm.Get_attr, comm.Send):
    assert function.__doc__.strip().startswith(function.__name__), function
"""
    assert mpikit.run(program, 1).findings == []


def test_the_ranks_see_the_environment_as_it_is_now(monkeypatch):
    def word():
        return mpikit.run(lambda comm: os.getenv("MPIKIT_TEST_WORD"), 1).results[0]

    monkeypatch.setenv("MPIKIT_TEST_WORD", "old")
    cluster.stop()
    assert word() == "old"
    monkeypatch.setenv("MPIKIT_TEST_WORD", "new")
    assert word() == "new"
    monkeypatch.delenv("MPIKIT_TEST_WORD")
    assert word() is None


def test_strings_hash_differently_on_neighbouring_ranks_as_under_mpiexec(monkeypatch):
    monkeypatch.delenv("PYTHONHASHSEED", raising=False)
    cluster.stop()
    hashes = mpikit.run(lambda comm: hash("word"), 4).results
    assert all(one != other for one, other in pairwise(hashes))


def test_a_call_that_cannot_be_described_does_not_keep_its_buffer_alive():
    program = """
import gc, weakref
class Tensor:
    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__
def broadcast():
    tensor = Tensor(np.ones(2))
    comm.Bcast(tensor)
    return weakref.ref(tensor)
gc.disable()
print(broadcast()())
"""
    run = mpikit.run(program, 2)
    assert [finding.kind for finding in run.findings] == ["unchecked"]
    assert run.stdout == ["None\n"] * 2
