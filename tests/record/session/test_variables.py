"""Variables are saved by one pair of ranks, and restored by a new pair.

A case has a cell that runs before, one that runs after, and the variables that must be named as
lost. All cases share the two launches. The limit on size is 10 MB there.
"""

import json
from pathlib import Path
from typing import NamedTuple

import pytest
from plainmpi import mpiexec

pytestmark = pytest.mark.mpi

HEAD = "import numpy as np\nfrom mpi4py import MPI\ncomm = MPI.COMM_WORLD\n"
NO_ROOM = "over the limit of 1 GB for all variables together"
TOO_LARGE = "larger than the limit of 1 GB"
CALLS_MPI = "needs an MPI call to be made again"
OWN_FILES = {
    "partitioner.py": """
class Partitioner:
    def __init__(self, comm):
        self.comm = comm
        self.scaled = lambda x: FACTOR * x
FACTOR = 3
""",
    "together.py": "from mpi4py import MPI\nTOTAL = MPI.COMM_WORLD.allreduce(1)",
    "lonely.py": """
import os
from mpi4py import MPI
if os.path.exists("save.0.json"):
    MPI.COMM_WORLD.Barrier()
""",
    "stuck.py": "import sys\nsys.ran_stuck = True\nsys.entered.set()\nsys.released.wait()",
    # pandas is not installed for the tests. This has the three methods that are used of it.
    "pandas.py": """
class Series:
    def __init__(self, values):
        self.values = values
    def __getstate__(self):
        return self.values
    __setstate__ = __init__
    def copy(self):
        return Series(self.values.copy())
""",
    "removed.py": "class Thing: pass",
    "elsewhere/far/__init__.py": "",
    "elsewhere/far/away.py": "VALUE = 7",
}


class Case(NamedTuple):
    before: str
    after: str
    lost: dict[str, str] = {}  # noqa: RUF012
    meanwhile: str = ""  # it runs in the old rank after the save, with the file as `path`
    lost_on_rank_1: dict[str, str] | None = None  # if that differs


CASES = {
    "objects stay shared": Case(
        """
a = b = [1]
inner = {"x": np.arange(3)}
outer = [inner, a]
x = inner["x"]
one = {"hidden": []}
other = (one["hidden"], one)
one["back"] = other
""",
        """
assert a is b is outer[1] and outer[0] is inner and inner["x"] is x
assert other[0] is one["hidden"] and other[1] is one and one["back"][1] is one
""",
    ),
    "a variable that fails costs only itself": Case(
        """
bad = [[1], np.zeros(2), (i for i in [])]
part, array = bad[:2]
again = [part, array]
also_bad = {"it": bad}
""",
        "assert part == [1] and again[0] is part and again[1] is array",
        {"bad": "holds a generator", "also_bad": "holds a generator"},
    ),
    "a variable that cannot be loaded costs only itself": Case(
        """
bad = None
class Refusal(Exception):
    def __init__(self, a, b):
        super().__init__(a)
bad = ["text", np.ones(2), comm, np.sin, Refusal(1, 2), [0]]
good = ["text", np.ones(2), comm, np.sin, Refusal]
part, array = bad[-1:], bad[1]
""",
        "assert good[0] == 'text' and good[1].sum() == 2 and good[-1] is Refusal and array[0] == 1",
        {"bad": "loading it raised TypeError", "part": "shares an object with `bad`"},
    ),
    "arrays keep their kind": Case(
        """
u = np.arange(12.0).reshape(3, 4).copy(order="F")
interior = u[1:-1]
frozen = np.arange(3)
open_view = frozen[1:]
frozen.flags.writeable = False
records = np.zeros(3, [("a", "i4"), ("b", ">f8")]).view(np.recarray)
field = records["b"]
days = np.arange(4).astype("M8[D]")
things = np.array([[1], None, "x"], dtype=object)
some_things = things[1:]
masked = np.ma.array(u, mask=u > 5)
windows = np.lib.stride_tricks.sliding_window_view(days, 2)
raw = bytearray(16)
over_raw = np.frombuffer(raw)[1:]
received = comm.bcast(np.ones((2, 2)))
row = received[0]
empty, point = u[:0], np.array(2.5)
class Field(np.ndarray):
    def __array_finalize__(self, other):
        self.unit = getattr(other, "unit", None)
heat = u.view(Field)
heat.unit = "K"
""",
        """
assert u.flags.f_contiguous and u.flags.owndata and interior.base is u
interior[0, 0] = field[1] = over_raw[0] = row[0] = some_things[0] = open_view[0] = -1
assert u[1, 0] == masked[1, 0] == heat[1, 0] == records.b[1] == received[0, 0] == -1
assert things.tolist() == [[1], -1, "x"] and np.frombuffer(raw)[1] == frozen[1] == -1
assert not frozen.flags.writeable and not windows.flags.writeable
assert np.shares_memory(windows, days) and str(days[3]) == "1970-01-04"
assert masked.count() == 6 and type(heat) is Field and heat.unit == "K"
assert empty.shape == (0, 4) and point == 2.5 and field.dtype == ">f8"
""",
    ),
    "random views share memory as they did": Case(
        """
import random
def make_arrays():
    rng = random.Random(comm.rank)
    arrays = []
    for _ in range(400):
        if not arrays or rng.random() < 0.1:
            shape = [rng.randint(1, 5) for _ in range(rng.randint(1, 3))]
            new = np.arange(np.prod(shape), dtype=rng.choice("idD")).reshape(shape)
        else:
            old = rng.choice(arrays)
            steps = [rng.choice([1, 1, 2, -1]) for _ in old.shape]
            new = rng.choice([
                lambda: old[tuple(slice(rng.choice([None, 1]), None, step) for step in steps)],
                lambda: old.transpose(rng.sample(range(old.ndim), old.ndim)),
                lambda: old.reshape(-1),
                lambda: old.copy(rng.choice("CFK")),
                lambda: old.real,
                lambda: np.broadcast_to(old, (2, *old.shape)),
            ])()
        arrays.append(new)
    rng.shuffle(arrays)
    return arrays[:300]  # some views lose their base
globals().update((f"a{i}", [array] if i % 2 else array) for i, array in enumerate(make_arrays()))
""",
        """
back = [globals()[f"a{i}"][0] if i % 2 else globals()[f"a{i}"] for i in range(300)]
twins = make_arrays()
for arrays in (back, twins):
    for i, array in enumerate(arrays):
        if array.flags.writeable:
            array += i
for array, twin in zip(back, twins):
    assert np.array_equal(array, twin) and array.dtype == twin.dtype
    assert not twin.size or (array.strides, array.flags.writeable) == (
        twin.strides, twin.flags.writeable
    )
""",
    ),
    "functions use the new namespace": Case(
        """
import contextlib, functools
n = 1
def get():
    return n + later
def make_counter():
    count = 0
    def add(step=1, *, times=1):
        nonlocal count
        count += step * times
    return add, lambda: count
add, read = make_counter()
add()
@functools.cache
def fib(i):
    return i if i < 2 else fib(i - 1) + fib(i - 2)
@contextlib.contextmanager
def block():
    yield n
""",
        """
import inspect
n, later = 10, 5
add()
assert get() == 15 and read() == 2 and fib(40) == 102334155 and get.__globals__ is globals()
with block() as value:
    assert value == 10
assert get.__code__.co_filename == "<functions use the new namespace>"
assert inspect.getsource(get) == "def get():\\n    return n + later\\n"
""",
    ),
    "instances belong to the restored classes": Case(
        """
import abc, collections, dataclasses, enum, functools, typing
@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int
    tags: list = dataclasses.field(default_factory=list)
class Planet(enum.Enum):
    EARTH = (6, 1)
    def __init__(self, mass, moons):
        self.mass = mass
Pair = collections.namedtuple("Pair", "a b")
class Typed(typing.NamedTuple):
    a: int = 1
class Base(abc.ABC):
    @abc.abstractmethod
    def size(self): ...
    class Inner:
        __slots__ = ("a",)
class Child(Base):
    def __init__(self):
        super().__init__()
    def size(self):
        return n
    @functools.cached_property
    def twice(self):
        return 2 * self.size()
class Proxy:
    def __init__(self, comm):
        self.comm = comm
    def __getattr__(self, name):
        return getattr(self.comm, name)
things = [Point(1), Planet.EARTH, Pair(1, 2), Typed(), Child(), Base.Inner()]
size = things[4].size
proxy = Proxy(comm)
""",
        """
n = 4
kinds = [Point, Planet, Pair, Typed, Child, Base.Inner]
assert list(map(type, things)) == list(map(type, comm.bcast(things))) == kinds
assert things[0] == Point(1) == dataclasses.replace(Point(2), x=1)
assert dataclasses.fields(Point)[0].default is dataclasses.MISSING
assert things[1].mass == 6 and things[4].twice == 8 and size.__self__ is things[4]
assert not hasattr(things[5], "__dict__") and Child().size() == 4 and proxy.size == 2
""",
    ),
    "MPI's objects come back or are named": Case(
        """
from mpi4py.MPI import *
from mpi4py.util import pkl5
copy, large = MPI.Intracomm(comm), pkl5.Intracomm(comm)
large.note = "mine"
bcast, waitall, send = comm.bcast, MPI.Request.Waitall, MPI.Comm.Send
attach = MPI.Attach_buffer
column = MPI.DOUBLE.Create_vector(2, 1, 2).Create_resized(0, 8).Commit()
status = MPI.Status()
done = [comm.Isend(b"ab", comm.rank, 7), comm.Irecv(bytearray(2), comm.rank)]
done[1].Wait(status)
done[0].Wait()
add = MPI.Op.Create(lambda a, b, datatype: a + b)
freed = comm.Dup()
freed.Free()
cart = comm.Create_cart([2])
cart_bcast = cart.bcast
group = comm.group
exposed = np.ones(2)
win = MPI.Win.Create(exposed)
shared = MPI.Win.Allocate_shared(16)
in_window = np.frombuffer(shared.Shared_query(0)[0])[1:]
allocated = np.frombuffer(MPI.Alloc_mem(16))
solver = {"win": win}
pending = comm.irecv(tag=99)
persistent = comm.Send_init(b"", 0)
""",
        """
assert comm is MPI.COMM_WORLD and copy == comm and large.note == "mine"
assert bcast(comm.rank) == large.bcast(comm.rank) == 0 and send is MPI.Comm.Send
assert comm.allreduce(1, add) == 2 and not freed and exposed.sum() == 2
assert (status.tag, status.Get_count()) == (7, 2) and waitall(done) and attach is MPI.Attach_buffer
into = np.zeros(2)
comm.Sendrecv([np.arange(4.0), 1, column], comm.rank, recvbuf=into, source=comm.rank)
assert into.tolist() == [0, 2]
""",
        {
            "cart": "a communicator",
            "cart_bcast": "holds a communicator",
            "group": "a group",
            "win": "a window",
            "shared": "a window",
            "in_window": "an array in a window's memory",
            "allocated": "an array in MPI's own memory",
            "solver": "holds a window",
            "pending": "a pending request",
            "persistent": "a persistent request",
        },
        "pending.Cancel(); pending.Wait(); persistent.Free(); win.Free(); shared.Free()",
    ),
    "files and threads are named": Case(
        """
import io, socket, threading, weakref
text = open("cases.json")
with open("cases.json", "rb") as closed:
    pass
mapped = np.memmap("cases.json", mode="r")
in_memory = io.StringIO("abc")
thread = threading.Thread()
plug = socket.socket()
view = memoryview(b"abc")
weak = [weakref.ref(thread)]
deep = []
for _ in range(100_000):
    deep = [deep]
""",
        "assert in_memory.read() == 'abc'",
        {
            "text": "an open file",
            "closed": "a closed file",
            "mapped": "an array in a memory-mapped file",
            "thread": "a thread",
            "plug": "a socket",
            "view": "a memoryview",
            "weak": "holds an object of type ReferenceType",
            "deep": "nested too deeply",
        },
    ),
    "code that hangs or communicates costs only its variable": Case(
        """
import time
class Hangs:
    def __reduce__(self):
        time.sleep(1000)
class Talks:
    def __getstate__(self):
        return comm.recv()
class TalksLater:
    def __reduce__(self):
        return comm.recv, ()
class HangsLater:
    def __reduce__(self):
        return time.sleep, (1000,)
class Fine:
    def __getstate__(self):
        return {"rank": comm.rank}
hangs, talks, talks_later, hangs_later, fine = Hangs(), Talks(), TalksLater(), HangsLater(), Fine()
""",
        "assert fine.rank == comm.rank",
        {
            "hangs": "too slow to copy",
            "talks": CALLS_MPI,
            "talks_later": CALLS_MPI,
            "hangs_later": "too slow to load",
        },
    ),
    "past the limit the largest are dropped": Case(
        """
huge = np.arange(2_000_000.0)
head, overlap = huge[:10], huge[5:15]
text = "x" * 11_000_000
large = {"a": np.ones(500_000), "b": np.ones(400_000)}
medium = np.ones(600_000)
half = medium[:300_000]
numbers = list(range(400_000))
""",
        """
head[7] = -1
assert overlap.tolist() == [5, 6, -1, *range(8, 15)] and half.base is medium
assert len(numbers) == 400_000
""",
        {"huge": TOO_LARGE, "text": TOO_LARGE, "large": NO_ROOM},
    ),
    "a write that fails costs only its variable": Case(
        """
import resource
large, small = np.ones(500_000), np.ones(150_000)
class Last:
    def __getstate__(self):
        return {"a": 1}
last = Last()
_limits = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (3_000_000, _limits[1]))
""",
        "assert small.sum() == 150_000 and last.a == 1",
        {"large": "could not be written: File too large"},
        "resource.setrlimit(resource.RLIMIT_FSIZE, _limits)",
    ),
    "a file that is cut off gives what it has": Case(
        "large = np.ones(500_000)\nsmall = 1",
        "assert small == 1",
        {"large": "not copied before the rank ended"},
        "path.write_bytes(path.read_bytes()[:-100])",
    ),
    "a rank may have no file": Case(
        "x = 1",
        "from mpi4py import MPI\nassert ('x' in globals()) == (MPI.COMM_WORLD.rank == 0)",
        meanwhile="if comm.rank: path.unlink()",
    ),
    "modules are imported again": Case(
        """
import os, sys, threading, xml.dom.minidom
sys.path.insert(0, os.getcwd())
from partitioner import Partitioner
from together import TOTAL
import together
parts = Partitioner(comm)
sys.path.insert(0, "elsewhere")
import far.away
del sys.path[0]
import removed
thing = removed.Thing()
sys.entered, sys.released = threading.Event(), threading.Event()
threading.Thread(target=__import__, args=["stuck"]).start()
sys.entered.wait()
""",
        """
assert type(parts) is Partitioner and parts.comm is comm and together.TOTAL == 2
sys.modules["partitioner"].FACTOR = 5
assert parts.scaled(2) == 10 and far.away.VALUE == 7 and xml.dom.minidom.parseString
assert not hasattr(sys, "ran_stuck")
""",
        dict.fromkeys(["removed", "thing"], "needs the module removed, which was not found"),
        """
comm.Barrier()
if comm.rank == 0:
    os.remove("removed.py")
sys.released.set()
__import__("stuck")
del sys.modules["stuck"]
""",
    ),
    "a reload that hangs is not repeated": Case(
        """
import importlib, sys, threading
sys.entered, sys.released = threading.Event(), threading.Event()
sys.released.set()
__import__("stuck")
sys.entered.clear()
sys.released.clear()
_thread = threading.Thread(target=importlib.reload, args=[sys.modules["stuck"]])
_thread.start()
sys.entered.wait()
""",
        "assert not hasattr(sys, 'ran_stuck')",
        meanwhile="sys.released.set(); _thread.join(); del sys.modules['stuck']",
    ),
    "tables that copy on write do not share memory": Case(
        "from pandas import Series\nwhole = Series(np.ones(3))\npart = Series(whole.values[:2])",
        "part.values[0] = 5\nassert whole.values.sum() == 3",
    ),
    "a module that communicates is not imported by one rank alone": Case(
        "if comm.rank == 0:\n    import lonely",
        "assert comm.allreduce(1) == 2",
        {"lonely": CALLS_MPI},
        lost_on_rank_1={},
    ),
    "the process keeps its settings": Case(
        """
import os, random
import matplotlib
from random import randint
from numpy.random import rand
os.chdir("elsewhere")
os.environ["CARRIED"] = "yes"
np.set_printoptions(formatter={"float": lambda x: "number"})
np.seterr(divide="raise")
matplotlib.rcParams["lines.linewidth"] = 9
random.seed(1)
np.random.seed(1)
""",
        """
assert os.path.basename(os.getcwd()) == "elsewhere" and os.environ["CARRIED"] == "yes"
assert str(np.ones(1)) == "[number]" and np.geterr()["divide"] == "raise"
assert matplotlib.rcParams["lines.linewidth"] == 9
drawn = random.random(), np.random.rand(), randint(0, 10**9), rand()
random.seed(1)
np.random.seed(1)
assert drawn == (random.random(), np.random.rand(), randint(0, 10**9), rand())
""",
    ),
}


@pytest.fixture(scope="module")
def outcomes(tmp_path_factory):
    """For each rank, what each case lost and what its second cell raised."""
    folder = tmp_path_factory.mktemp("variables")
    for name, text in OWN_FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    cells = {name: case._asdict() | {"before": HEAD + case.before} for name, case in CASES.items()}
    (folder / "cases.json").write_text(json.dumps(cells))
    for step in ("save", "restore"):
        done = mpiexec(2, "-B", Path(__file__).with_name("carrying.py"), step, folder)
        assert done.returncode == 0, done.stderr
    return [json.loads((folder / f"restore.{rank}.json").read_text()) for rank in range(2)]


@pytest.mark.parametrize("name", CASES)
def test_in_a_new_rank(outcomes, name):
    case = CASES[name]
    lost_on_rank_1 = case.lost if case.lost_on_rank_1 is None else case.lost_on_rank_1
    assert [outcome[name]["lost"] for outcome in outcomes] == [case.lost, lost_on_rank_1]
    for outcome in outcomes:
        assert not outcome[name]["error"], outcome[name]["error"]
