"""The short texts of values. They are made on a rank, since only ranks may import MPI."""

import pytest

import mpikit

pytestmark = pytest.mark.mpi

TEXTS = {
    "78": "78",
    "'a\\n'": "'a\\n'",
    "[12346.0, 12347.0, 0.1 + 0.2]": "[12346.0, 12347.0, 0.30000000000000004]",
    "{'a': (1,), 2: set()}": "{'a': (1,), 2: set()}",
    "np.int64(78), np.float32(0.1), np.True_": "(78, 0.1, True)",
    "np.arange(3.0)": "[0.0, 1.0, 2.0] float64, shape (3,)",
    "np.arange(100, dtype='i4')": "[0, 1, 2, 3, 4, 5, 6, 7, …, 98, 99] int32, shape (100,)",
    "np.arange(4).reshape(2, 2).T": "[[0, 2], [1, 3]] int64, shape (2, 2)",
    "np.arange(100).reshape(10, 10).T": "[[0, 10, …, 80, 90], [1, 11, …, 81, 91], …,"
    " [8, 18, …, 88, 98], [9, 19, …, 89, 99]] int64, shape (10, 10)",
    "np.array([[1 / 3, 0.0001], [2e-9 / 3, 0.0625]])": "[[0.333…, 0.0001], [6.666…e-10, 0.0625]]"
    " float64, shape (2, 2)",
    "np.zeros((0, 3))": "[] float64, shape (0, 3)",
    "10**10000": "<int of 33220 bits>",
    "b'x' * 10**7": f"b'{'x' * 80}'… (10000000 bytes)",
    "MPI.COMM_NULL": "MPI.COMM_NULL",
}

WARY = """
def ran(*args):
    print("the program's code ran")
    return 1

names = "repr str len iter eq hash bool getattribute array index".split()
methods = {f"__{name}__": ran for name in names}
Meta = type("Meta", (type,), {"__hash__": ran, "__eq__": ran, "__name__": property(ran)})
thing = Meta("Thing", (), methods | {"__class__": property(ran)})()
number = type("Number", (int,), methods)(3)
array = np.zeros(2).view(type("Array", (np.ndarray,), {"__repr__": ran, "shape": property(ran)}))
objects = np.empty(1, object)
objects[0] = [thing]
held = [thing, {1: number}, slice(thing)]
def method(self): breakpoint()
for each in (thing, number, Meta, type("Odd", (), {"__dict__": property(ran)})()):
    method(each)
itself = []
itself += [itself] * 1000
"""


def test_plain_values_are_written_as_python_writes_them():
    source = "".join(f"v{index} = {code}\n" for index, code in enumerate(TEXTS))
    (variables,) = mpikit.run(source, 1).variables
    assert {code: variables[f"v{index}"] for index, code in enumerate(TEXTS)} == TEXTS


def test_other_objects_are_named_by_their_type_and_none_of_their_code_runs():
    run = mpikit.run(WARY + "breakpoint()\ncomm.Barrier()", 1)
    assert (run.findings, run.stdout) == ([], [""])
    (variables,) = run.variables
    assert [variables[name] for name in ("thing", "number", "array", "objects", "held")] == [
        "<Thing>",
        "<Number>",
        "<Array>",
        "[[<Thing>]] object, shape (1,)",
        "[<Thing>, {1: <Number>}, slice(None, <Thing>)]",
    ]
    assert variables["itself"].startswith("[[[")
    assert max(map(len, variables.values())) <= 200


def test_a_view_is_not_read_once_its_owner_has_been_resized():
    source = """
owner, raw = np.ones(10**7), bytearray(10**7)
view, of_raw, kept = owner[10:], np.ndarray(10**6, buffer=raw), np.ones(4)[::-2]
owner.resize(10, refcheck=False)
raw.clear()
comm.Barrier()
"""
    (variables,) = mpikit.run(source, 1).variables
    texts = [variables[name].partition(" float64")[0] for name in ("view", "of_raw", "kept")]
    assert texts == ["[…]", "[…]", "[1.0, 1.0]"]


def test_a_windows_memory_is_read_only_until_it_is_freed():
    source = """
win = MPI.Win.Allocate(10**6, comm=comm)
cells = np.frombuffer(win.tomemory())[:2]
cells[:] = 7
status = MPI.Status()
comm.sendrecv(0, dest=0, sendtag=5, status=status)
breakpoint()
win.Free()
"""
    run = mpikit.run(source, 1)
    assert run.trace.lanes[0].breakpoints[0].values["cells"] == "[7.0, 7.0] float64, shape (2,)"
    assert run.variables[0]["cells"] == "[…] float64, shape (2,)"
    assert run.variables[0]["status"] == "Status(source=0, tag=5)"
