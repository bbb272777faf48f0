"""Turn what the learner passed (text, a file or a function) into a job for the ranks."""

import functools
import inspect
import io
import linecache
import marshal
import os
import sys
import sysconfig
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from types import CodeType
from typing import Any

import cloudpickle

from mpikit.diagnose import exceptions
from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput, working_folder
from mpikit.job import Job
from mpikit.source_files import read_program

Program = str | Path | Callable[..., Any]

_INSTALLED = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    """cloudpickle erases the file names of code, by which we know the learner's lines."""

    def reducer_override(self, obj: Any) -> Any:
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)


def _dumps(value: Any) -> bytes:
    with io.BytesIO() as file:
        _Pickler(file).dump(value)
        return file.getvalue()


def make_job(program: Program, n: int, inputs: Mapping[str, Any], args: Sequence[str]) -> Job:
    cwd = working_folder()
    path = tuple(os.path.abspath(entry) for entry in sys.path)
    job = Job(n, "", "<cell>", "cell", inputs=pack(inputs), texts=_texts(inputs.values()))
    job = replace(job, path=(cwd, *path), cwd=cwd)
    if isinstance(program, str):
        return replace(job, source=_plain(program), argv=("<cell>", *args))
    if isinstance(program, os.PathLike):
        return replace(
            job,
            source=read_program(Path(program)),
            filename=os.path.abspath(program),
            kind="script",
            argv=(os.fspath(program), *args),
            path=(os.path.dirname(os.path.realpath(program)), *path),
        )
    function = program
    while isinstance(function, functools.partial):
        function = function.func
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    if code is None:
        kind = type(program).__name__
        raise BadInput(f"A program is source text, a pathlib.Path or a function, not a {kind}.")
    return replace(
        job,
        source="".join(linecache.getlines(code.co_filename)),
        filename=code.co_filename,
        kind="function",
        function=_by_value(program, "the function", inspect.getmodule(function)),
        argv=(code.co_name, *args),
    )


def _plain(text: str) -> str:
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def pack(inputs: Mapping[str, Any]) -> bytes:
    if not inputs:
        return b""
    try:
        return _dumps(dict(inputs))
    except Exception:
        for name, value in inputs.items():  # to name the one at fault
            _by_value(value, repr(name), None)
        raise


def _by_value(value: Any, what: str, module: Any) -> bytes:
    """Pickle the learner's own functions whole: the ranks may not be able to import their file."""
    own = module and not (getattr(module, "__file__", None) or "").startswith(_INSTALLED)
    own = own and module.__name__ not in cloudpickle.list_registry_pickle_by_value()
    if own:
        cloudpickle.register_pickle_by_value(module)
    try:
        return _dumps(value)
    except Exception as error:
        raise BadInput(f"Cannot send {what} to the ranks: {error}") from None
    finally:
        if own:
            cloudpickle.unregister_pickle_by_value(module)


def _texts(values: Any) -> dict[str, str]:
    """The cells that define these functions, which are in no file that a traceback could read."""
    names = {value.__code__.co_filename for value in values if inspect.isfunction(value)}
    return {name: "".join(linecache.getlines(name)) for name in names if not os.path.exists(name)}


def syntax_error(job: Job) -> Finding | None:
    """The finding for a job whose text Python cannot compile. A function is compiled already."""
    if job.kind == "function":
        return None
    return exceptions.syntax_error(job.source, job.filename, job.setup)
