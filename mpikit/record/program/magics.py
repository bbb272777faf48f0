"""What the magics in a cell call on a rank. cell_syntax/inlining.py writes those calls."""

import builtins
import codecs
import os
import resource
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from time import perf_counter
from types import ModuleType
from typing import Any, NamedTuple

from mpikit.cell_syntax.inlining import HELPERS
from mpikit.record.program.displays import engines_shell, shadowed
from mpikit.record.program.timeit import timeit
from mpikit.record.recorder import Recorder

__all__ = ["capture_output", "ipython", "run_cell_magic", "start_timing", "stop_timing", "timeit"]

# It stays, because a function from a %%px cell may be called at any later time.
setattr(builtins, HELPERS, sys.modules[__name__])

_TIME_TO_STOP = 1.0  # seconds
_CHUNK_BYTES = 1 << 16  # of a command's output
_UNITS = (("s", 1.0), ("ms", 1e-3), ("μs", 1e-6), ("ns", 1e-9))


class _Clocks(NamedTuple):
    user: float
    system: float
    wall: float


_starts: dict[int, _Clocks] = {}  # by the line of the %time


def ipython() -> Any:
    """Return the shell, to run a magic. Some, such as `%cd`, need its history among the names."""
    shell = engines_shell()
    history = shell.history_manager
    shell.user_ns.setdefault("_dh", history.dir_hist)
    shell.user_ns.setdefault("_ih", history.input_hist_parsed)
    shell.user_ns.setdefault("_oh", history.output_hist)
    return shell


def start_timing(line: int) -> None:
    """Begin the `%time` at this line."""
    _starts[line] = _read_clocks()


def stop_timing(line: int, value: Any = None) -> Any:
    """Print the times in IPython's words, and return the value of the timed code."""
    pairs = zip(_read_clocks(), _starts[line], strict=True)
    user, system, wall = (now - start for now, start in pairs)
    print(
        f"CPU times: user {_duration(user)}, sys: {_duration(system)},"
        f" total: {_duration(user + system)}\nWall time: {_duration(wall)}"
    )
    return value


def _read_clocks() -> _Clocks:
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return _Clocks(usage.ru_utime, usage.ru_stime, perf_counter())


def _duration(seconds: float) -> str:
    rounded = float(f"{seconds:.3g}")
    unit, size = next((unit for unit in _UNITS if rounded >= unit[1]), _UNITS[-1])
    return f"{rounded / size:g} {unit}"


def capture_output(stdout: bool, stderr: bool, display: bool) -> Any:
    """Return the context manager behind IPython's `%%capture`."""
    from IPython.utils import capture

    return capture.capture_output(stdout, stderr, display)


def run_cell_magic(name: str, line: str, body: str) -> Any:
    """Run one of the shell's cell magics, and end the thread that `%%bash` and its like start.

    Any thread might still send a message, so no deadlock could be proved beside that one.
    """
    shell = ipython()
    before = set(threading.enumerate())
    try:
        return shell.run_cell_magic(name, line, body)
    finally:
        scripts = shell.magics_manager.registry.get("ScriptMagics")
        new_threads = set(threading.enumerate()) - before
        if new_threads and scripts and scripts.event_loop and not scripts.bg_processes:
            scripts.event_loop.call_soon_threadsafe(scripts.event_loop.stop)
            scripts.event_loop = None
            for thread in new_threads:
                thread.join(_TIME_TO_STOP)


def running_commands() -> AbstractContextManager[None]:
    """Run `!command` through a pipe.

    IPython uses a terminal. A command could wait for ever for input there, and ranks that are
    confined for grading cannot open one.
    """
    return shadowed(engines_shell(), system=_run_command)


def _run_command(command: str) -> None:
    """Print a command's output as it comes, so that it keeps its order and can be captured."""
    shell = engines_shell()
    if command.rstrip().endswith("&"):
        raise OSError("A command after ! cannot run in the background. Use subprocess.Popen.")
    decoder = codecs.getincrementaldecoder("utf-8")("replace")
    with subprocess.Popen(
        [shutil.which(os.environ.get("SHELL", "")) or "sh", "-c", shell.var_expand(command, 1)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={"PYTHONUNBUFFERED": "1", **os.environ},
        bufsize=0,
    ) as process:
        assert process.stdout
        while chunk := process.stdout.read(_CHUNK_BYTES):
            print(decoder.decode(chunk), end="")
    shell.user_ns["_exit_code"] = process.returncode


@contextmanager
def working_in(main: ModuleType) -> Iterator[None]:
    """Let the shell's magics see the variables of a %%mpi cell, in place of the engine's."""
    shell = engines_shell()
    with ExitStack() as stack:
        for name, value in (("user_module", main), ("user_ns", vars(main))):
            stack.callback(setattr, shell, name, getattr(shell, name))
            setattr(shell, name, value)
        yield


@contextmanager
def printing_help(recorder: Recorder) -> Iterator[None]:
    """Print what the shell would put in the pager. Of the help for `name?`, one copy is enough."""
    first = min(set(range(recorder.job.n)) - set(recorder.job.idle), default=0)

    def show(data: dict[str, str] | str, **ignored: Any) -> None:
        if isinstance(data, str):  # such as the profile from %prun
            print(data)
        elif recorder.rank == first:
            print(data["text/plain"])

    hooks = engines_shell().hooks
    pager = hooks["show_in_pager"]
    hooks["show_in_pager"] = show
    try:
        yield
    finally:
        hooks["show_in_pager"] = pager


@contextmanager
def as_a_cell_of_the_shell(source: str) -> Iterator[None]:
    """Tell the shell's extensions, such as autoreload, that a cell runs within the block."""
    from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult

    events = engines_shell().events
    info = ExecutionInfo(source, False, False, True, None)  # type: ignore[no-untyped-call]
    events.trigger("pre_execute")
    events.trigger("pre_run_cell", info)
    try:
        yield
    finally:
        events.trigger("post_execute")
        events.trigger("post_run_cell", ExecutionResult(info))  # type: ignore[no-untyped-call]
