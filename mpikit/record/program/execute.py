"""Run the learner's text or function, and say how it ended."""

import __future__

import ast
import asyncio
import ctypes
import functools
import inspect
import io
import sys
import types
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from time import monotonic
from typing import Any

import cloudpickle
import numpy as np
from mpi4py import MPI

from mpikit.cell_syntax import compile_cell, parse_cell
from mpikit.job import AFTER_FILENAME, SHARED_INPUTS, Job, rank_file
from mpikit.record import snapshots, tracebacks
from mpikit.record.internals.cpython import outside_event_loop
from mpikit.record.program import (
    callbacks,
    displays,
    magics,
    own_modules,
    process,
    progress_bars,
    shutdown,
    streams,
)
from mpikit.record.recorder import Recorder
from mpikit.record.reuse.footprint import Footprint
from mpikit.source_files import remember_text
from mpikit.trace.events import End

Namespace = dict[str, Any]

_LIBC = ctypes.CDLL(None)

# Now, because a %%px cell may find tqdm imported already, with the variables of earlier ranks.
progress_bars.adapt_tqdm()


def execute(recorder: Recorder, footprint: Footprint) -> End:
    """Run the job's program as `__main__`, and return how its main thread ended.

    All code that runs is added to the `footprint`.
    """
    job = recorder.job
    main = types.ModuleType("__main__")
    with ExitStack() as stack:
        stack.callback(sys.modules.__setitem__, "__main__", sys.modules["__main__"])
        sys.modules["__main__"] = main  # pickle looks the program's classes up there
        stack.enter_context(_surroundings(recorder))
        if job.kind != "script":
            stack.enter_context(process.refusing_to_spawn_a_cell())
            stack.enter_context(magics.working_in(main))
        try:
            result = None
            has_threads = False
            with shutdown.as_a_script(recorder), shutdown.allowing_exit():
                result = _run(recorder, footprint, vars(main))
                has_threads = recorder.log.has_other_threads()
            if has_threads and not (job.function or job.after):  # those have now ended too
                snapshots.log_globals(recorder, vars(main))
            if recorder.in_notebook:
                displays.show_last_figures()
            _hand_back(recorder, result, vars(main))
            shutdown.finalise(vars(main))
        except BaseException as error:
            return _failure(recorder, error)
    return End(monotonic(), "finished", leaks=recorder.leaks())


def execute_part(recorder: Recorder, names: Namespace) -> End:
    """Run a %%px cell in the engine's namespace, and return how it ended. Nothing is finalised."""
    job = recorder.job
    remember_text(job.filename, job.source)
    with _surroundings(recorder), magics.as_a_cell_of_the_shell(job.source):
        try:
            with callbacks.reporting_exceptions(), shutdown.allowing_exit():
                _run_text(recorder, Footprint(), names)
            displays.show_last_figures()
        except BaseException as error:
            return _failure(recorder, error)
    return End(monotonic(), "finished")


def _failure(recorder: Recorder, error: BaseException) -> End:
    """Log the variables where an exception was raised, and return the end that it makes."""
    snapshots.log_exception(recorder, error)
    return tracebacks.ending(error)


@contextmanager
def _surroundings(recorder: Recorder) -> Iterator[None]:
    """Set up what every program needs, for its output, displays and tracebacks."""
    with ExitStack() as stack:
        stack.callback(displays.close_figures)
        stack.callback(_LIBC.fflush, None)  # what C code printed
        stack.enter_context(tracebacks.warnings_at_learners_lines(recorder.log))
        stack.enter_context(tracebacks.stacks_from_the_program())
        if recorder.in_notebook:
            stack.enter_context(displays.published())
            stack.enter_context(magics.printing_help(recorder))
            stack.enter_context(magics.running_commands())
        stack.enter_context(snapshots.keeping_breakpoints(recorder, streams.is_muted))
        stack.enter_context(recorder.lines.during_a_program())
        yield


def ready_made_names() -> Namespace:
    """The names that a cell of either kind has without an import."""
    comm = MPI.COMM_WORLD
    return {"MPI": MPI, "comm": comm, "rank": comm.rank, "size": comm.size, "np": np}


def _run(recorder: Recorder, footprint: Footprint, names: Namespace) -> Any:
    """Run the program in this namespace, and return a function's result."""
    job = recorder.job
    setups = job.setup_by_filename
    for filename, text in {**job.texts, **setups, job.filename: job.source}.items():
        remember_text(filename, text)

    comm = MPI.COMM_WORLD
    ready_made = ready_made_names()
    inputs = _load_inputs(recorder, footprint)
    function = footprint.unpickle(io.BytesIO(job.function)) if job.function else None
    for value in (function, *inputs.values()):
        if isinstance(value, types.FunctionType) and value.__module__ == "__main__":
            # It was defined in the notebook, and finds what it would find in a cell.
            value.__globals__.update(ready_made | value.__globals__)
            names.update(value.__globals__ | names)
    if setups or not function:
        names.update(own_modules.names_of_script(job) if job.kind == "script" else ready_made)
        names.update(inputs)
    for filename, text in setups.items():
        with streams.muted():
            _evaluate(parse_cell(text, filename), filename, footprint, names)
        displays.close_figures()
    if function:
        with snapshots.logging_return(recorder, function):
            return function(comm, **inputs)
    _run_text(recorder, footprint, names)
    if job.after:
        remember_text(AFTER_FILENAME, job.after)
        _evaluate(parse_cell(job.after, AFTER_FILENAME), AFTER_FILENAME, footprint, names)
    return None


def _load_inputs(recorder: Recorder, footprint: Footprint) -> Namespace:
    """The inputs for all ranks, and those for this one."""
    inputs: Namespace = {}
    folder = recorder.folder
    for path in (folder / SHARED_INPUTS, rank_file(folder, recorder.rank, "inputs")):
        if path.exists():
            with path.open("rb") as file:
                inputs |= footprint.unpickle(file)
    return inputs


def _run_text(recorder: Recorder, footprint: Footprint, names: Namespace) -> None:
    """Run the main text, and log the variables that it leaves."""
    job = recorder.job
    try:
        if job.kind == "script":
            code = compile(job.source, job.filename, "exec", dont_inherit=True)
            footprint.add(code)
            exec(code, names)
        else:
            _run_cell(job, footprint, names)
    finally:
        snapshots.log_globals(recorder, names)


def _run_cell(job: Job, footprint: Footprint, names: Namespace) -> None:
    """Run a cell, and show its trailing expression, as a notebook does."""
    tree = parse_cell(job.source, job.filename)
    trailing = None
    if tree.body and not job.source.rstrip().endswith(";"):
        last = tree.body[-1]
        if isinstance(last, ast.Expr):
            trailing = last.value
            tree.body.pop()
    _evaluate(tree, job.filename, footprint, names)
    if trailing:
        value = _evaluate(ast.Expression(trailing), job.filename, footprint, names)
        displays.show_value(value, trailing)


def _evaluate(
    tree: ast.Module | ast.Expression, filename: str, footprint: Footprint, names: Namespace
) -> Any:
    """Run a part of a cell, which may use `await`."""
    # As in IPython, an earlier cell's `from __future__ import annotations` still applies.
    is_postponed = isinstance(names.get("annotations"), type(__future__.annotations))
    code = compile_cell(tree, filename, __future__.annotations.compiler_flag if is_postponed else 0)
    footprint.add(code)
    if not code.co_flags & inspect.CO_COROUTINE:
        return eval(code, names)
    footprint.modules.add(asyncio.__name__)  # tasks may stay in the loop
    with outside_event_loop():
        return _event_loop().run_until_complete(eval(code, names))


@functools.cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """The loop for `await` in cells. A %%px cell may wait for a task that an earlier one began."""
    return asyncio.new_event_loop()


def _hand_back(recorder: Recorder, result: Any, names: Namespace) -> None:
    """Write the result, and the outputs that this rank has set, for the kernel."""
    outputs = {name: names[name] for name in recorder.job.outputs if name in names}
    if result is None and not outputs:
        return
    with rank_file(recorder.folder, recorder.rank, "result").open("wb") as file:
        try:
            cloudpickle.dump((result, outputs), file)
        except Exception as error:
            what = ", ".join(outputs) or "the result"
            raise TypeError(f"{what} cannot be sent back from the ranks: {error}") from None
