"""Log all of a rank's variables at one line: at its end, at an exception, at a `breakpoint()`."""

import ast
import os
import pdb
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import lru_cache
from traceback import walk_tb
from types import FrameType, FunctionType
from typing import Any

from mpikit.job import rank_file
from mpikit.record.internals.cpython import caller_frame, patched
from mpikit.record.recorder import Recorder
from mpikit.record.sites import Position
from mpikit.record.variables.summaries import summarise
from mpikit.record.variables.visible import function_name, global_variables, visible_variables
from mpikit.source_files import parse
from mpikit.trace.events import Occasion, Variables
from mpikit.trace.variables import MOST_STOPS, write_latest


def of_frame(
    recorder: Recorder, occasion: Occasion, frame: FrameType | None, position: Position
) -> Variables:
    """The variables of the learner's innermost frame, from this one outwards, if there is one."""
    with suppress(Exception):  # such as a MemoryError, which must not reach the program
        if frame := recorder.log.sites.innermost(frame):
            texts = _texts(recorder, visible_variables(frame, recorder.job))
            call = recorder.log.latest_call
            return Variables(*position, occasion, texts, function_name(frame), call)
    return Variables(0, occasion=occasion)


def _texts(recorder: Recorder, variables: dict[str, Any]) -> dict[str, str]:
    windows = recorder.handles.windows.values()
    is_arriving = recorder.memory.is_arriving if recorder.memory.holding else None
    return {name: summarise(value, windows, is_arriving) for name, value in variables.items()}


def _log(recorder: Recorder, event: Variables) -> None:
    if os.getpid() == recorder.process_id:  # a forked child shares the log's file
        recorder.log.writer.write(event)


def log_caller(recorder: Recorder, occasion: Occasion) -> None:
    """Log the variables of the learner's line that has led to this call."""
    _log(recorder, of_frame(recorder, occasion, caller_frame(1), recorder.log.position()))


def log_exception(recorder: Recorder, error: BaseException) -> None:
    """Log the variables of the learner's innermost frame in the traceback, if it has one.

    If the program kept the exception and raised it later, they are those of that `raise`.
    """
    sites = recorder.log.sites
    way = []
    for frame, line in walk_tb(error.__traceback__):
        if sites.is_shown(frame):
            way.append((frame, line))
            if line in _raises_outside_handlers(sites.text_of(frame.f_code)):
                break
    if way:
        frame, _ = way[-1]
        _log(recorder, of_frame(recorder, "failed", frame, sites.of_frames(way)))


@lru_cache(maxsize=16)
def _raises_outside_handlers(text: str) -> set[int]:
    """The lines of the `raise` statements that are in no `except` block."""
    nodes = set(ast.walk(parse(text) or ast.Pass())) if "raise" in text else set()
    handlers = [node for node in nodes if isinstance(node, ast.ExceptHandler)]
    return {
        node.lineno
        for node in nodes.difference(*map(ast.walk, handlers))
        if isinstance(node, ast.Raise)
    }


def log_globals(recorder: Recorder, names: dict[str, Any]) -> None:
    """Log the variables that a text has left."""
    with suppress(Exception):  # as in `of_frame`
        texts = _texts(recorder, global_variables(names, recorder.job))
        _log(recorder, Variables(0, occasion="ended", values=texts))


@contextmanager
def logging_return(recorder: Recorder, function: Any) -> Iterator[None]:
    """Log the variables with which the learner's function returns, which the block calls.

    Its frame keeps them for as long as it is referred to. A profile function is the only way to
    that frame, and takes itself off at once.
    """
    sites = recorder.log.sites
    frames: list[FrameType] = []
    decorators = set()
    while type(function) is FunctionType and hasattr(function, "__wrapped__"):
        decorators.add(function.__code__)
        function = function.__wrapped__

    def catch_frame(frame: FrameType, event: str, _: Any) -> None:
        if event == "call" and sites.is_shown(frame) and frame.f_code not in decorators:
            frames.append(frame)
            sys.setprofile(None)

    sys.setprofile(catch_frame)
    try:
        yield
    finally:
        if not frames:
            sys.setprofile(None)
        else:
            frame = frames.pop()
            position = sites.of_frames([(frame, frame.f_lineno)])
            _log(recorder, of_frame(recorder, "ended", frame, position))


def keep_for_this_call(recorder: Recorder, frame: FrameType | None) -> None:
    """Write down the variables for the current call, in case the rank never leaves it."""
    position = recorder.log.sites.of_thread(frame)
    event = of_frame(recorder, "in call", frame, position)
    write_latest(rank_file(recorder.folder, recorder.rank, "variables"), event)


def keeping_breakpoints(
    recorder: Recorder, is_muted: Callable[[], bool]
) -> AbstractContextManager[None]:
    """Let `breakpoint()` and `pdb.set_trace()` log the variables and go on, in any thread."""
    stops: Counter[Position] = Counter()

    def set_trace(*args: Any, **kwargs: Any) -> None:
        position = recorder.log.position()
        if any(position) and stops[position] < MOST_STOPS and not is_muted():
            stops[position] += 1
            log_caller(recorder, "breakpoint")

    def hook(*args: Any, **kwargs: Any) -> Any:
        if os.environ.get("PYTHONBREAKPOINT"):  # "0", or another debugger
            return sys.__breakpointhook__(*args, **kwargs)
        return set_trace()

    return patched({(sys, "breakpointhook"): hook, (pdb, "set_trace"): set_trace})
