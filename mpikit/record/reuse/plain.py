"""The plain modules: those that keep no state, or only state that a rank can compare or reset.

A program that imports any other gets new ranks after it. So a name that is missing here costs a
little time, and never a wrong result. The keeper imports this, and with it those modules.
"""

import importlib
import platform

# Every name of these is harmless, except those in OUT_OF_SIGHT.
_WHOLE = """
    __future__ abc argparse array bisect builtins cmath collections contextlib copy csv
    dataclasses datetime enum fractions functools glob hashlib heapq io itertools json math mpi4py
    numbers numpy operator pathlib pickle posixpath pprint random re statistics string struct
    textwrap time timeit typing warnings zlib
"""
# These reach the whole process, so only the names given are harmless.
_IN_PART = {
    "os": """
        chdir close cpu_count environ getcwd getenv getpid linesep listdir makedirs mkdir name open
        path read remove sched_getaffinity sep times uname unlink urandom wait write
    """,
    "pdb": "set_trace",  # which only keeps the variables
    "platform": "machine node release system uname",
    "socket": "close gethostname",
    "sys": """
        argv byteorder exc_info executable exit float_info getsizeof maxsize path platform stderr
        stdin stdout version version_info
    """,
}
# Names that run code that cannot be read beforehand, or change state that cannot be compared:
# of Python, NumPy, mpi4py, matplotlib, cloudpickle (which remembers the classes it loads), and
# IPython (whose magics a cell reaches through the last two).
_OUT_OF_SIGHT = """
    __closure__ __code__ __defaults__ __globals__ __import__ __kwdefaults__ __spec__ __subclasses__
    eval exec help register tzset field_size_limit register_dialect unregister_dialect
    set_bit_generator set_string_function setbufsize
    Add_error_class Add_error_code Add_error_string Create_errhandler Create_keyval FILE_NULL
    INFO_ENV Register_datarep Set_name
    addfont set_loglevel unregister
    _make_skeleton_class _make_skeleton_enum
    get_ipython ipython run_cell_magic
"""
# Parts that are imported only on first use, which would count as a change.
_LATE_PARTS = ("mpi4py.util.dtlib", "numpy.fft", "numpy.ma", "numpy.random")

WHOLE = frozenset(_WHOLE.split())
IN_PART = {module: frozenset(names.split()) for module, names in _IN_PART.items()}
OUT_OF_SIGHT = frozenset(_OUT_OF_SIGHT.split())

for _module in (*WHOLE, *IN_PART, *_LATE_PARTS):
    importlib.import_module(_module)
platform.uname()  # fills its cache, which would count as a change
