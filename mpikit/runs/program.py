"""Turn what the learner passed (text, a file or a function) into a job for the ranks."""

import functools
import inspect
import io
import linecache
import marshal
import os
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

from mpikit.errors import BadInput, working_folder
from mpikit.job import Job
from mpikit.source_files import read_program

Program = str | Path | Callable[..., Any]

_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


def make_job(program: Program, n: int, inputs: Mapping[str, Any], args: Sequence[str]) -> Job:
    """The job that runs a program on `n` ranks, in this process's folder and with its sys.path."""
    folder = working_folder()
    import_path = tuple(os.path.abspath(entry) for entry in sys.path)
    cell = Job(
        n,
        source="",
        filename="<cell>",
        kind="cell",
        inputs=pack(inputs),
        texts=_defining_cells(inputs.values()),
        argv=("<cell>", *args),
        path=(folder, *import_path),
        cwd=folder,
    )
    if isinstance(program, str):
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
        pickled = _pickle(program, "the function")
    return replace(
        cell,
        source=_text_of(code.co_filename),
        filename=code.co_filename,
        kind="function",
        function=pickled,
        argv=(code.co_name, *args),
    )


def pack(inputs: Mapping[str, Any]) -> bytes:
    """Pickle a program's inputs. Raises BadInput, with its name, for one that cannot be pickled."""
    if not inputs:
        return b""
    try:
        return _pickle(dict(inputs), "the inputs")
    except BadInput:
        for name, value in inputs.items():  # to name the one at fault
            _pickle(value, repr(name))
        raise


def _normalised(text: str) -> str:
    """The text without a byte order mark, and with Unix line ends."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def _without_partials(function: Callable[..., Any]) -> Callable[..., Any]:
    while isinstance(function, functools.partial):
        function = function.func
    return function


def _defining_cells(values: Iterable[Any]) -> dict[str, str]:
    """The cells that define these functions, which are in no file that a traceback could read."""
    filenames = {value.__code__.co_filename for value in values if inspect.isfunction(value)}
    return {filename: _text_of(filename) for filename in filenames if not os.path.exists(filename)}


def _text_of(filename: str) -> str:
    """The text of a file, or of a notebook's cell."""
    return "".join(linecache.getlines(filename))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that keeps the file names in code, by which the ranks know the learner's lines."""

    def reducer_override(self, obj: Any) -> Any:
        """Pickle code with marshal, since cloudpickle would erase its file name."""
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def _pickle(value: Any, description: str) -> bytes:
    file = io.BytesIO()
    try:
        _Pickler(file).dump(value)
    except Exception as error:
        raise BadInput(f"Cannot send {description} to the ranks: {error}") from None
    return file.getvalue()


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
