"""Turn what the learner passed (text, a file, a module or a function) into a job for the ranks."""

import functools
import inspect
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from mpikit.errors import BadInput, working_folder
from mpikit.job import Job
from mpikit.modules import Module
from mpikit.pickling import CodePickler
from mpikit.source_files import read_program

Program = str | Path | Callable[..., Any]

_FILE_NAME = re.compile(r"[\w./~-]+\.py")
_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


def make_job(program: Program | Module, n: int, filenames: set[str], args: Sequence[str]) -> Job:
    """The job that runs a program on `n` ranks, in this process's folder and with its sys.path.

    `filenames` are those of the code among its inputs.
    """
    folder = working_folder()
    import_path = tuple(os.path.abspath(entry) for entry in sys.path)
    cell = Job(
        n,
        source="",
        filename="<cell>",
        kind="cell",
        argv=("<cell>", *args),
        path=(folder, *import_path),
        cwd=folder,
    )
    cell = _with_cells(cell, filenames)
    if isinstance(program, Module):
        return replace(
            cell,
            source=read_program(program.file),
            filename=os.fspath(program.file),
            kind="script",
            module=program.name,
            argv=(os.fspath(program.file), *args),
        )
    if isinstance(program, str):
        if _FILE_NAME.fullmatch(program):
            raise BadInput(f"A string is a program's text. For a file, pass Path({program!r}).")
        return replace(cell, source=_normalised(program))
    if isinstance(program, os.PathLike):
        return replace(
            cell,
            source=read_program(Path(program)),
            filename=os.path.abspath(program),
            kind="script",
            argv=(os.fspath(program), *args),
            path=(os.path.dirname(os.path.realpath(program)), *import_path),
        )
    function = _without_partials(program)
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    if code is None:
        kind = type(program).__name__
        raise BadInput(f"A program is source text, a pathlib.Path or a function, not a {kind}.")
    with _pickled_by_value(inspect.getmodule(function)):
        pickled = Pickled(program, "the function")
    return replace(
        _with_cells(cell, filenames | pickled.filenames),
        source=_text_of(code.co_filename),
        filename=code.co_filename,
        kind="function",
        function=b"".join(pickled.pieces),
        argv=(code.co_name, *args),
    )


def _normalised(text: str) -> str:
    """The text without a byte order mark, and with Unix line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _without_partials(function: Callable[..., Any]) -> Callable[..., Any]:
    while isinstance(function, functools.partial):
        function = function.func
    return function


def _with_cells(job: Job, filenames: Iterable[str]) -> Job:
    """The job, with the text and the name of each of the notebook's cells among these files."""
    texts = {}
    names: dict[str, str] = {}
    for filename in sorted(filenames):
        name = _cell_name(filename)
        if name or not os.path.exists(filename):
            texts[filename] = _text_of(filename)
        if name in names.values():  # IPython does not count a cell that is run without history
            name += f" ({len(names)})"
        if name:
            names[filename] = name
    return replace(job, texts=texts, cells=names)


def _cell_name(filename: str) -> str:
    """The name of the notebook's cell with this file name, such as "cell [3]"; or nothing."""
    ipython = sys.modules.get("IPython")  # slow to import, and a notebook has imported it
    shell = ipython.get_ipython() if ipython else None
    label = shell.compile.format_code_name(filename) if shell else None  # ("Cell", "In[3]")
    return f"cell {label[1].removeprefix('In')}" if label else ""


def _text_of(filename: str) -> str:
    """The text of a file, or of a notebook's cell."""
    return "".join(linecache.getlines(filename))


class Pickled:
    """A value for the ranks, pickled.

    Attributes:
        pieces: The pickle. A large array's piece is the array's own memory.
        filenames: Those of all code in it.
    """

    def __init__(self, value: Any, description: str) -> None:
        """Raises BadInput, with the description, if the value cannot be pickled."""
        self.pieces: list[Any] = []
        self.filenames: set[str] = set()
        try:
            _Pickler(self).dump(value)
        except Exception as error:
            raise BadInput(f"Cannot send {description} to the ranks: {error}") from None

    def write(self, piece: Any) -> None:
        """Take the next piece from the pickler, as a file would."""
        self.pieces.append(piece)


class _Pickler(CodePickler):
    """A pickler that notes the file name of all code that it meets."""

    def __init__(self, pickled: Pickled) -> None:
        super().__init__(pickled)
        self._filenames = pickled.filenames

    def reducer_override(self, obj: Any) -> Any:
        """Note the file of a piece of code, and pickle as usual."""
        if isinstance(obj, CodeType):
            self._filenames.add(obj.co_filename)
        return super().reducer_override(obj)


@contextmanager
def _pickled_by_value(module: ModuleType | None) -> Iterator[None]:
    """Pickle the functions of a learner's own module whole: the ranks may not find its file."""
    if (
        module is None
        or (getattr(module, "__file__", None) or "").startswith(_LIBRARY_FOLDERS)
        or module.__name__ in cloudpickle.list_registry_pickle_by_value()
    ):
        yield
        return
    cloudpickle.register_pickle_by_value(module)
    try:
        yield
    finally:
        cloudpickle.unregister_pickle_by_value(module)
