"""What a rank does with a job, from the new world to the proof that it may be used again."""

import contextvars
import functools
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import monotonic

from msgspec.structs import replace

from mpikit.job import Job, rank_file
from mpikit.record import process, streams, strict, world
from mpikit.record.execute import execute
from mpikit.record.newness import Newness
from mpikit.record.patch import recording
from mpikit.record.recorder import Recorder, innermost_line
from mpikit.trace.events import At, Begin, End, Swept
from mpikit.trace.logfile import LogWriter

_kept: list[Recorder] = []  # of an unclean run: MPI may write to its buffers until we are killed


@functools.cache
def as_new() -> Newness:
    """What the process is like before any job. The first call takes some 30 ms."""
    return Newness()


def run_job(where: str) -> None:
    """Run the job in this folder, and log whether the rank may run another."""
    folder = Path(where)
    newness = as_new()
    job = Job.read(folder)
    private = world.first_ranks(job.n)
    log = LogWriter(rank_file(folder, private.rank, "log"))
    with ExitStack() as stack:
        stack.enter_context(streams.captured(folder, private.rank))
        stack.enter_context(process.like_new(job))
        stack.enter_context(newness.adopting_matplotlib())
        fresh = None if job.raw else private.Dup()
        if fresh:
            stack.enter_context(world.fresh_world(fresh))
        stack.enter_context(sampling(log, job.filename))
        rec = Recorder(job, log, folder)
        stack.enter_context(world.life_cycle(rec))
        stack.enter_context(process.own_modules(job, rec.footprint))
        private.Barrier()  # so that the lanes start together
        end = contextvars.Context().run(run_recorded, rec)
        if end.how != "finished" or rec.early_end:
            _kept.append(rec)
            return
        world.meet(private)
        swept = sweep(rec)
    if swept.clean and (change := newness.change(rec.footprint)):
        swept = replace(swept, clean=False, obstacle=change)
    if swept.clean and fresh:
        world.tidy(rec)
        fresh.Free()
        private.Free()
    else:
        _kept.append(rec)
    log.write(swept)
    log.close()


@contextmanager
def sampling(log: LogWriter, filename: str) -> Iterator[None]:
    """Log which line the program is at, a few times a second. This thread never calls MPI."""
    main, over = threading.get_ident(), threading.Event()

    def sample() -> None:
        last = 0
        while not over.wait(0.2):
            line = innermost_line(sys._current_frames().get(main), filename)
            if line not in (0, last):
                log.write(At(last := line))

    thread = threading.Thread(target=sample, daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def run_recorded(rec: Recorder) -> End:
    rec.log.write(Begin(monotonic(), socket.gethostname()))
    strict.stand_back_if_unsure(rec)
    with ExitStack() as stack:
        if not rec.job.raw:
            stack.enter_context(recording(rec))
        end = execute(rec)
    if not rec.early_end:
        rec.log.write(end)
    return end


def sweep(rec: Recorder) -> Swept:
    if rec.job.raw:
        return Swept(False, obstacle="a raw run is not recorded")
    empty = world.empty_communicators(rec)
    active = any(pending.first is not None for pending in rec.requests.values())
    left = active or rec.windows or rec.messages or rec.attached or len(empty) < len(rec.comms)
    clean = rec.reusable and not left
    return Swept(clean, empty, "" if clean else "something was left in MPI")
