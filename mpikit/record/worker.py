"""Take one job through a rank, from its new world to the search for obstacles to reuse."""

import contextvars
import functools
import socket
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic

from mpi4py import MPI

from mpikit.job import Job, rank_file
from mpikit.record import strict, wrappers
from mpikit.record.calls import communicators
from mpikit.record.program import callbacks, own_modules, process, streams, world
from mpikit.record.program.execute import execute
from mpikit.record.recorder import Recorder
from mpikit.record.reuse import leftovers
from mpikit.record.reuse.footprint import Footprint
from mpikit.record.reuse.newness import NewProcess
from mpikit.record.sampler import sampling
from mpikit.trace.events import Begin, End, Swept
from mpikit.trace.logfile import LogWriter

# The recorder of a run that leaves an obstacle: MPI may use its buffers until the rank is killed.
_kept_alive: list[Recorder] = []


@functools.cache
def new_process() -> NewProcess:
    """What the process is like before any job."""
    return NewProcess()


def run_job(folder: Path) -> None:
    """Run the job in this folder. If it finishes, log whether the rank may run another."""
    as_new = new_process()
    job = Job.read(folder)
    private = world.first_ranks(job.n)  # for mpikit's own messages
    writer = LogWriter(rank_file(folder, private.rank, "log"), job.log_size)
    footprint = Footprint()
    programs_world = None if job.raw else private.Dup()
    # These are undone in reverse. The learner's modules go first, because their finalisers may
    # print, or call MPI.
    with ExitStack() as stack:
        stack.enter_context(streams.captured(folder, private.rank))
        stack.enter_context(process.as_if_new(job))
        stack.enter_context(as_new.matplotlib.adopting())
        if programs_world:
            stack.enter_context(world.as_comm_world(programs_world))
        recorder = stack.enter_context(recording(job, writer, folder))
        stack.enter_context(own_modules.imported_anew(job, footprint))
        _kept_alive.append(recorder)
        end = contextvars.Context().run(run_program, recorder, private, footprint)
        if end.how != "finished" or recorder.early_end:
            return  # with no `Swept` in the log, the kernel replaces the ranks
        world.wait_for_all(private)
        empty = leftovers.empty_communicators(recorder)
        obstacle = leftovers.obstacle(recorder, empty)
    obstacle = obstacle or callbacks.obstacle() or as_new.obstacle(footprint)
    if programs_world and not obstacle:
        _kept_alive.remove(recorder)
        leftovers.free_handles(recorder)
        programs_world.Free()
    writer.write(Swept(not obstacle, empty, obstacle or ""))
    writer.close()


@contextmanager
def recording(
    job: Job, writer: LogWriter, folder: Path, in_notebook: bool = True
) -> Iterator[Recorder]:
    """Give a recorder for the job, and note where the rank is, even if it crashes."""
    with (
        streams.reporting_crashes(folder, MPI.COMM_WORLD.rank),
        sampling(writer, folder, MPI.COMM_WORLD.rank),  # first: its thread is not the program's
    ):
        recorder = Recorder(job, writer, folder, in_notebook)
        with world.simulated_life_cycle(recorder):
            yield recorder


def run_program(recorder: Recorder, private: MPI.Intracomm, footprint: Footprint) -> End:
    """Run the program between a `Begin` and an `End` in the log, with the wrappers in place."""
    writer = recorder.log.writer
    if recorder.job.raw:  # no wrapper would write the variables down before that call
        communicators.prepare_for_objects(MPI.COMM_WORLD)
    private.Barrier()  # so that the lanes start together, by which hosts' clocks are aligned
    writer.write(Begin(monotonic(), socket.gethostname(), recorder.job.raw, MPI.PROC_NULL))
    strict.turn_off_if_unsafe(recorder)
    with ExitStack() as stack:
        stack.enter_context(recorder.as_current())
        if not recorder.job.raw:
            stack.enter_context(wrappers.installed(recorder))
        end = execute(recorder, footprint)
    if not recorder.early_end:
        writer.write(end)
    return end
