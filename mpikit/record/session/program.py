"""Run %%px cells as the parts of one long program, in the engine's own namespace.

One recorder lasts for the rank's whole life, because requests and communicators do. So do the
wrappers: a cell may keep a method, as in `bcast = comm.bcast`.
"""

import contextvars
import importlib
import signal
import socket
import sys
import tempfile
import threading
from contextlib import ExitStack
from pathlib import Path
from time import monotonic

from IPython.core.interactiveshell import InteractiveShell
from mpi4py import MPI
from msgspec.structs import replace

from mpikit.job import Job, rank_file
from mpikit.record import snapshots, wrappers
from mpikit.record.calls import communicators
from mpikit.record.dropped import newly_dropped
from mpikit.record.internals import cpython, ipyparallel_engine, mpi_libraries
from mpikit.record.lookahead import threads
from mpikit.record.methods import Unwrapped
from mpikit.record.program import shutdown, streams, world
from mpikit.record.program.execute import execute_part, ready_made_names
from mpikit.record.recorder import Recorder
from mpikit.record.reuse import leftovers
from mpikit.record.sampler import sampling
from mpikit.record.session.names import Names
from mpikit.record.session.variables.process import Surroundings
from mpikit.trace.events import Begin, End, Resume, Swept
from mpikit.trace.logfile import LogWriter

_HALT = signal.SIGUSR2
_SECONDS_TO_LEAVE_C_CODE = 3
_INLINE_FIGURES = "module://matplotlib_inline.backend_inline"


class LongProgram:
    """This rank's share of all the %%px cells. All ranks must make it together."""

    def __init__(self, job: Job, folder: Path) -> None:
        """Take the working folder, path and environment of `job`. `folder` is for the variables."""
        comm = MPI.COMM_WORLD
        _settle(job, folder)
        self._private = Unwrapped.Dup(comm)  # for mpikit's own messages
        communicators.prepare_for_objects(comm)
        self._shell = InteractiveShell.instance()
        self._provide_names()
        self._names = Names(self._shell, folder, comm.rank)
        self._running_cell = ""
        self._context = contextvars.Context()  # of all cells: NumPy keeps its settings there

        recorder = Recorder(
            job, LogWriter(rank_file(folder, comm.rank, "log"), job.log_size), folder
        )
        recorder.log.threads_at_start += 1  # for the one that samples lines during each part
        self._recorder = recorder
        self._for_life = ExitStack()
        self._for_life.enter_context(world.simulated_life_cycle(recorder))
        self._for_life.enter_context(recorder.as_current())
        self._for_life.enter_context(wrappers.installed(recorder))

        self._is_halted = threading.Event()
        self._halt_deadline = 0.0
        signal.signal(_HALT, self._stand_still)
        ipyparallel_engine.answer_beside_the_program("mpikit_halt", self._halt)
        ipyparallel_engine.answer_beside_the_program("mpikit_save", self._save)

    def restore(self) -> list[tuple[str, str, str]]:
        """Take in the variables of the rank before, as `Names.restore` does. Call this first.

        A module may make a communicator as it is imported, so the recorder is on meanwhile.
        """
        losses = self._context.run(self._names.restore)
        self._recorder.log.end_part()
        return losses

    def run_part(self, folder: Path) -> None:
        """Run the job in this folder, and wait until every rank has."""
        job = Job.read(folder)
        recorder = self._recorder
        writer = LogWriter(rank_file(folder, recorder.rank, "log"), job.log_size)
        self._provide_names()
        self._names.note_changes("")  # made through the client
        self._running_cell = job.filename.strip("<>")
        with ExitStack() as stack:
            stack.enter_context(streams.captured(folder, recorder.rank))
            stack.enter_context(streams.reporting_crashes(folder, recorder.rank))
            stack.enter_context(sampling(writer, folder, recorder.rank))
            stack.enter_context(cpython.outside_event_loop())
            self._begin_log(job, writer, folder)
            end = self._context.run(self._execute, job)
            self._end_log(end)
        self._names.note_changes(self._running_cell)
        self._running_cell = ""
        if recorder.early_end:
            return  # with no `Swept` in the log, the kernel replaces the ranks
        world.wait_for_all(self._private)
        empty = leftovers.empty_communicators(recorder)
        obstacle = _open_transfer(recorder, empty)
        writer.write(Swept(not obstacle, empty, obstacle or ""))

    def _provide_names(self) -> None:
        """Define the names that a %%mpi cell has too: at the start, and after a `%reset`."""
        if "comm" not in self._shell.user_ns_hidden:
            ready_made = ready_made_names()
            self._shell.user_ns_hidden.update(ready_made)
            for name, value in ready_made.items():
                self._shell.user_ns.setdefault(name, value)

    def _begin_log(self, job: Job, writer: LogWriter, folder: Path) -> None:
        recorder = self._recorder
        log = recorder.log
        made_unlogged_calls = bool(log.unchecked_notes)
        log.writer.close()
        recorder.begin_part(job, writer, folder)
        earlier = job.earlier.get(recorder.rank, ()) if job.earlier else ()
        in_use = {op.post.comm for call in earlier for op in call.operations}
        comms = recorder.handles.describe_comms(in_use)
        writer.write(Begin(monotonic(), socket.gethostname(), proc_null=MPI.PROC_NULL))
        writer.write(
            Resume(log.calls, log.operations, recorder.handles.next_number, comms, earlier)
        )
        if made_unlogged_calls or job.earlier is None:
            log.unchecked("messages that unrecorded code may have left open", blind=True)

    def _execute(self, job: Job) -> End:
        is_idle = self._recorder.rank in job.idle
        if is_idle:
            snapshots.log_globals(self._recorder, self._shell.user_ns)
        if is_idle or not job.source:
            return End(monotonic(), "finished")
        importlib.invalidate_caches()  # an earlier cell may have written a module
        return execute_part(self._recorder, self._shell.user_ns)

    def _end_log(self, end: End) -> None:
        log = self._recorder.log
        # A thread may yet match another rank's call.
        if log.has_other_threads() and threads.Reach(self._recorder).may_call_mpi:
            log.unchecked("what threads do after the cell's end", cut=True)
        log.end_part()
        if end.how == "finished":
            end = replace(end, dropped=_give_up_dropped(self._recorder))
        if not self._recorder.early_end:
            log.writer.write(end)

    def _halt(self) -> None:
        """Stop the main thread for good, at its next line of Python, so that nothing changes."""
        main_thread = threading.main_thread().ident
        assert main_thread
        self._halt_deadline = monotonic() + _SECONDS_TO_LEAVE_C_CODE
        signal.pthread_kill(main_thread, _HALT)
        mpi_libraries.set_waiting("sleep")  # if it is in MPI, it leaves its core to the copying

    def _stand_still(self, *_: object) -> None:
        self._is_halted.set()
        threading.Event().wait()

    def _save(self) -> None:
        """Copy the variables once the main thread has halted: NumPy may be half way through one.

        It may never return from an MPI call, or from other C code.
        """
        if not self._recorder.log.in_call:
            self._is_halted.wait(self._halt_deadline - monotonic())
        has_buffer = self._recorder.handles.attached_bytes is not None
        also_lost = ["the buffer of MPI.Attach_buffer"] if has_buffer else []
        self._context.copy().run(self._names.save, self._running_cell, also_lost)
        shutdown.flush_files()  # last, since the halted thread may hold a file's lock


def _give_up_dropped(recorder: Recorder) -> tuple[int, ...]:
    """The operations of the requests that the cell has let go, so that no cell can complete them.

    Their buffers are no longer watched, or the mended cell would be blamed for using them.
    """
    dropped = newly_dropped(recorder.job, list(recorder.requests.live.values()))
    for pending in dropped:
        pending.is_dropped = True
        recorder.memory.release(pending.holds, report_changes=False)
        pending.holds = ()  # the request keeps its buffer alive
    return tuple(number for pending in dropped for number in pending.operations)


def _open_transfer(recorder: Recorder, empty: tuple[int, ...]) -> str | None:
    """What a later cell's call could meet, as far as the rank itself can tell; None if nothing.

    `empty` has the communicators on which no message waits. A pending send does not count, because
    its message waits at the other rank, unless it has been received.
    """
    handles = recorder.handles
    if handles.messages or len(empty) < len(handles.comms):
        return "a message was not received"
    for pending in recorder.requests.live.values():
        may_match = pending.is_active and pending.posts[-1].kind != "send"
        if may_match and not Unwrapped.Get_status(pending.request):
            return "a request is still pending"
    for window in handles.windows.values():
        if window.started or (window.exposure and window.exposure.is_active):
            return "an epoch is open"
    return None


def _settle(job: Job, folder: Path) -> None:
    """Work as the kernel does: in its folder, with its path and its environment."""
    sys.argv[:] = ["<cell>"]
    temporary = folder / "tmp"  # the launch's own goes when the ranks are replaced
    temporary.mkdir(exist_ok=True)
    tempfile.tempdir = None
    own = {"MPLBACKEND": _INLINE_FIGURES, "TMPDIR": str(temporary)}
    Surroundings(job.cwd, list(job.path), job.environ | own, texts={}).enter()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # a forked child would inherit the engine's
