"""The thread beside the program, which says where it is. This thread never calls MPI."""

import os
import select
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from mpikit.job import STOP_REQUEST, rank_file
from mpikit.record import snapshots
from mpikit.record.internals.cpython import frame_of_thread, halt_main_thread
from mpikit.record.lookahead import threads
from mpikit.record.recorder import Recorder
from mpikit.trace.events import At, HarmlessThreads, Variables
from mpikit.trace.logfile import LogWriter
from mpikit.trace.variables import write_latest

PERIOD = 0.2  # seconds


@contextmanager
def sampling(writer: LogWriter, folder: Path, rank: int) -> Iterator[None]:
    """Within the block, log which line the program is at, a few times a second.

    Also log that the program's threads cannot end a call in which the rank waits. When the kernel
    is about to kill the rank, halt the program and write down its variables.
    """
    sampler = _Sampler(writer, rank_file(folder, rank, "variables"))
    with ExitStack() as stack:
        alarm = _Alarm(folder / STOP_REQUEST, stack)
        thread = threading.Thread(
            target=sampler.run, args=(alarm,), name=threads.SAMPLER, daemon=True
        )
        thread.start()
        stack.callback(thread.join)
        stack.callback(alarm.end)
        yield


class _Alarm:
    """Wakes the sampler after each period, and at once for the block's end or the kernel's request.

    The kernel's request is a byte in a named pipe, which no rank reads, so that all see it. A pipe
    does not reach other hosts. There it is a byte in a plain file, which is read in each period.
    """

    def __init__(self, request: Path, stack: ExitStack) -> None:
        self.has_ended = False
        self._events = select.poll()
        self._file = request if request.is_file() else None
        reader, self._writer = os.pipe()
        stack.callback(os.close, self._writer)
        readers = [reader, os.open(request, os.O_RDWR)] if request.is_fifo() else [reader]
        for each in readers:
            stack.callback(os.close, each)
            self._events.register(each, select.POLLIN)

    def end(self) -> None:
        """Wake the sampler for the last time."""
        self.has_ended = True
        os.write(self._writer, b".")

    def wait(self) -> bool:
        """Sleep, and return whether that was ended early, or a request has come."""
        is_woken = bool(self._events.poll(1000 * PERIOD))
        return is_woken or bool(self._file and self._file.read_bytes())


class _Sampler:
    """What the thread does. Make it in the thread that will run the program."""

    def __init__(self, writer: LogWriter, variables_file: Path) -> None:
        self._writer = writer
        self._variables_file = variables_file
        self._main_thread = threading.get_ident()
        self._logged = (0, 0)
        # These are indices of calls.
        self._latest_call = -1
        self._cleared = -1

    def run(self, alarm: _Alarm) -> None:
        """Take samples until the block ends, or the rank is stopped."""
        while not alarm.wait():
            if recorder := Recorder.current:
                self._sample(recorder)
        if not alarm.has_ended:
            self._stop()

    def _sample(self, recorder: Recorder) -> None:
        log = recorder.log
        position = log.sites.of_thread(frame_of_thread(self._main_thread))
        if any(position) and position != self._logged:
            self._writer.write(At(*position))
            self._logged = position
        call = log.latest_call
        if call == self._latest_call:
            if call != self._cleared and _is_beside_harmless_threads(recorder):
                self._writer.write(HarmlessThreads(call))
                self._cleared = call
            if not recorder.in_notebook:
                self._keep_variables(recorder)
        self._latest_call = call

    def _keep_variables(self, recorder: Recorder) -> None:
        """Write down the variables if the rank waits. Without a kernel, it gets no request."""
        with self._writer.lock:  # so that it cannot leave the call meanwhile
            if recorder.log.in_call:
                snapshots.keep_for_this_call(recorder, frame_of_thread(self._main_thread))

    def _stop(self) -> None:
        """Halt the program, so that the variables are its last ones, and fit the end of its log."""
        event = Variables(0, occasion="stopped")
        with self._writer.lock:  # or the program might halt while it holds this
            halt_main_thread()
            if recorder := Recorder.current:
                frame = frame_of_thread(self._main_thread)
                position = recorder.log.sites.of_thread(frame)
                event = snapshots.of_frame(recorder, "stopped", frame, position)
        write_latest(self._variables_file, event)


def _is_beside_harmless_threads(recorder: Recorder) -> bool:
    """Whether the rank is in a call that a thread was taken to be able to end, and none is."""
    log = recorder.log
    is_in_doubt = log.in_call and log.is_in_doubt and not log.unchecked_notes
    return is_in_doubt and not threads.Reach(recorder).may_call_mpi
