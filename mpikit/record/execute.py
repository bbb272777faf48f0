"""Run the learner's program as Python would run a script, and say how it ended."""

import ast
import base64
import ctypes
import io
import linecache
import sys
import types
from contextlib import ExitStack
from time import monotonic
from typing import Any

import cloudpickle
import numpy as np
from mpi4py import MPI

from mpikit.job import rank_file
from mpikit.record import shutdown, spawning, streams, tracebacks, world
from mpikit.record.failures import printable
from mpikit.record.recorder import Recorder
from mpikit.trace.events import Display, End

_LONGEST_DISPLAY = 10_000  # characters
_NEVER_FINALISED = (types.ModuleType, MPI.Intracomm, int, float, str)
_LIBC = ctypes.CDLL(None)
_running: list[Recorder] = []


def execute(rec: Recorder) -> End:
    """Run the job's program, and return how its main thread ended."""
    main = types.ModuleType("__main__")
    with ExitStack() as stack:
        stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = main  # pickle looks the program's classes up there
        _running.append(rec)
        stack.callback(_running.pop)
        stack.callback(_close_figures)
        stack.callback(_LIBC.fflush, None)  # what C code printed
        stack.enter_context(tracebacks.warnings_at_learners_lines(rec))
        stack.enter_context(tracebacks.stacks_from_the_program())
        stack.enter_context(spawning.refusing_what_children_cannot_import(rec.job))
        try:
            with shutdown.as_a_script(rec):
                result = _run_to_exit(rec, vars(main))
            if rec.notebook:
                show_figures()
            _hand_back(rec, result, vars(main))
            _let_go(vars(main))
        except BaseException as error:
            return tracebacks.ending(error, rec.job.filename)
    return End(monotonic(), "finished", leaks=world.leaks(rec))


def _let_go(names: dict[str, Any]) -> None:
    """Finalise the program's objects as Python does at exit, which flushes files left open.

    The last go first, and what needs no finalising stays, because a __del__ may use it.
    """
    for name in reversed(list(names)):
        if name != "__builtins__" and type(names.get(name)) not in _NEVER_FINALISED:
            names.pop(name, None)
    shutdown.collect_garbage()


def _run_to_exit(rec: Recorder, names: dict[str, Any]) -> Any:
    try:
        return _run(rec, names)
    except SystemExit as stop:
        if stop.code not in (None, 0):
            raise
        return None


def _run(rec: Recorder, names: dict[str, Any]) -> Any:
    job, comm = rec.job, MPI.COMM_WORLD
    ready = {"MPI": MPI, "comm": comm, "rank": comm.rank, "size": comm.size, "np": np}
    setups = {f"<set-up {i}>": text for i, text in enumerate(job.setup, 1)}
    for filename, text in {**job.texts, **setups, job.filename: job.source}.items():
        linecache.cache[filename] = (len(text), None, text.splitlines(keepends=True), filename)
    unpickle = rec.footprint.unpickle
    inputs = unpickle(job.inputs) if job.inputs else {}
    if (own := rank_file(rec.folder, rec.rank, "inputs")).exists():
        inputs |= unpickle(own.read_bytes())
    function = unpickle(job.function) if job.function else None
    for value in (function, *inputs.values()):
        if isinstance(value, types.FunctionType) and value.__module__ == "__main__":
            value.__globals__.update(ready | value.__globals__)
            names.update(value.__globals__ | names)
    if function:
        return function(comm, **inputs)
    names.update({"__file__": job.filename} if job.kind == "script" else ready, **inputs)
    for filename, text in setups.items():
        with streams.muted():
            _evaluate(rec, compile(text, filename, "exec", dont_inherit=True), names)
        _close_figures()
    tree = ast.parse(job.source, job.filename)
    last = tree.body[-1] if tree.body and job.kind == "cell" else None
    shown = isinstance(last, ast.Expr) and not job.source.rstrip().endswith(";")
    if shown:
        tree.body.pop()
    _evaluate(rec, compile(tree, job.filename, "exec", dont_inherit=True), names)
    if shown and isinstance(last, ast.Expr):
        code = compile(ast.Expression(last.value), job.filename, "eval", dont_inherit=True)
        _show_value(_evaluate(rec, code, names), last.value)
    return None


def _evaluate(rec: Recorder, code: types.CodeType, names: dict[str, Any]) -> Any:
    rec.footprint.add(code)
    return eval(code, names)


def _show_value(value: Any, expression: ast.expr) -> None:
    called = getattr(getattr(expression, "func", None), "attr", "")
    if value is None or (value is True and called.startswith(("Wait", "Probe"))):
        return  # these always return True, which tells the learner nothing
    first = value[0] if isinstance(value, list) and value else value
    if type(value).__name__ == "Figure" and not value.canvas.manager:
        _show_figure(value)
    elif not type(first).__module__.startswith("matplotlib"):
        text = printable(repr(value))
        text = text if len(text) <= _LONGEST_DISPLAY else text[:_LONGEST_DISPLAY] + "..."
        _running[-1].log.write(Display({"text/plain": text}))


def _show_figure(figure: Any) -> None:
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight")
    image = base64.b64encode(png.getvalue()).decode()
    _running[-1].log.write(Display({"text/plain": repr(figure), "image/png": image}))


def show_figures() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums():
            _show_figure(pyplot.figure(number))
    _close_figures()


def _close_figures() -> None:
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def _hand_back(rec: Recorder, result: Any, names: dict[str, Any]) -> None:
    """An output that this rank never set is None: often only the root has one."""
    outputs = {name: names[name] for name in rec.job.outputs if name in names}
    if result is None and not outputs:
        return
    try:
        blob = cloudpickle.dumps((result, outputs))
    except Exception as error:
        what = ", ".join(outputs) or "the result"
        raise TypeError(f"{what} cannot be sent back from the ranks: {error}") from None
    rank_file(rec.folder, rec.rank, "result").write_bytes(blob)
