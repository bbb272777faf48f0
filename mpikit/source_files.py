"""Read and parse Python files, and say so if a file holds another language."""

import ast
import codecs
import contextlib
import linecache
import os
import re
import tokenize
import warnings
from pathlib import Path

from mpikit.cell_syntax import parse_cell
from mpikit.errors import BadInput

_KINDS_BY_SUFFIX = {
    "C source": ".c .h",
    "C++ source": ".cc .cpp .cxx .c++ .hpp .cu",
    "Fortran source": ".f .for .f77 .f90 .f95 .f03 .f08",
    "Julia source": ".jl",
    "Rust source": ".rs",
    "a shell script": ".sh .bash",
}
_KINDS_BY_CONTENT = {
    "C or C++ source": re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"]', re.M),
    "Fortran source": re.compile(r"^[ \t]*(use mpi\w*|include .mpif\.h.)[ \t]*$", re.M | re.I),
}
_SAMPLE_BYTES = 1024  # how much of a file tells whether it is binary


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
    """Read a script that is to be run, and raise BadInput if it is in another language."""
    if os.path.isfile(path / "__main__.py"):
        raise BadInput(f"{path} is a package. Run it with mpikit run -m and its name.")
    suffix = path.suffix.lower()
    if suffix == ".ipynb":
        raise BadInput(
            f"{path} is a notebook, and only Python scripts are checked here. Open it in Jupyter,"
            " or save one cell's program as a .py file."
        )
    for kind, suffixes in _KINDS_BY_SUFFIX.items():
        if suffix in suffixes.split():
            raise _not_python(path, kind)
    if _is_binary(path):
        raise _not_python(path, "a compiled program or another binary file")
    source = read_script(path)
    for kind, pattern in _KINDS_BY_CONTENT.items():
        # Python may hold such text in a string.
        if pattern.search(source) and parse(source) is None:
            raise _not_python(path, kind)
    return source


def parse(program: str | bytes) -> ast.Module | None:
    """The syntax tree of a program, with no warnings given; None if it cannot be read.

    A text may be a cell, with magics. Bytes are a file's.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            return parse_cell(program) if isinstance(program, str) else ast.parse(program)
    except (SyntaxError, ValueError, RecursionError, MemoryError):  # the last two: deep nesting
        return None


def remember_text(filename: str, text: str) -> None:
    """Let tracebacks and findings quote a text that is in no file, such as a cell."""
    linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)


def _not_python(path: Path, kind: str) -> BadInput:
    return BadInput(
        f"{path} is {kind}, and mpikit checks only Python programs, written with mpi4py."
        " Run other MPI programs with mpiexec."
    )


def _is_binary(path: Path) -> bool:
    """Whether the file has a zero byte near its start, and is not text in UTF-16."""
    with contextlib.suppress(OSError), path.open("rb") as file:  # read_script explains the error
        start = file.read(_SAMPLE_BYTES)
        return b"\0" in start and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return False
