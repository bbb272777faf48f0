"""Read Python files, and say so if a file holds another language."""

import ast
import codecs
import contextlib
import re
import tokenize
import warnings
from pathlib import Path

from mpikit.errors import BadInput

_BY_SUFFIX = {
    "C source": ".c .h",
    "C++ source": ".cc .cpp .cxx .c++ .hpp .cu",
    "Fortran source": ".f .for .f77 .f90 .f95 .f03 .f08",
    "Julia source": ".jl",
    "Rust source": ".rs",
    "a shell script": ".sh .bash",
}
_BY_TEXT = {
    "C or C++ source": re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]', re.M),
    "Fortran source": re.compile(r"^[ \t]*(use mpi\w*|include .mpif\.h.)[ \t]*$", re.M | re.I),
}


def read_script(path: Path) -> str:
    """Read a script as Python does: BOM, coding line, any line ends."""
    try:
        with tokenize.open(path) as file:
            return file.read()
    except OSError as error:
        raise BadInput(f"Cannot read {path}: {error.strerror}.") from None
    except (SyntaxError, UnicodeDecodeError) as error:
        raise BadInput(f"Cannot read {path} as Python text ({error}). Save it as UTF-8.") from None


def read_program(path: Path) -> str:
    """The text of a Python script. Raises BadInput for any other kind of file."""
    suffix = path.suffix.lower()
    if suffix == ".ipynb":
        raise BadInput(
            f"{path} is a notebook, and only Python scripts are checked here. Open it in Jupyter,"
            " or save one cell's program as a .py file."
        )
    for kind, suffixes in _BY_SUFFIX.items():
        if suffix in suffixes.split():
            raise _not_python(path, kind)
    if _is_binary(path):
        raise _not_python(path, "a compiled program or another binary file")
    source = read_script(path)
    for kind, sign in _BY_TEXT.items():
        # Python may hold such text in a string.
        if sign.search(source) and not _parses(source):
            raise _not_python(path, kind)
    return source


def _not_python(path: Path, kind: str) -> BadInput:
    return BadInput(
        f"{path} is {kind}, and mpikit checks only Python programs, written with mpi4py."
        " Run other MPI programs with mpiexec."
    )


def _is_binary(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:  # read_script explains the error
        start = file.read(1024)
        return b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return False


def _parses(source: str) -> bool:
    with contextlib.suppress(SyntaxError, ValueError), warnings.catch_warnings(action="ignore"):
        ast.parse(source)
        return True
    return False
