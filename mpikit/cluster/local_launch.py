"""Ranks on this machine, where their processes can be watched and killed directly."""

import contextlib
import logging
import os
import sys
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from mpikit import linux
from mpikit.cluster import cores, mpi, problems, processes
from mpikit.cluster.launch import ENGINE_PROGRAM, Launch
from mpikit.cluster.services import Services
from mpikit.errors import ClusterError

if TYPE_CHECKING:
    from mpikit.cluster.clients import KernelClient

_log = logging.getLogger(__name__)

_STUB_PROGRAM = [sys.executable, "-I", "-S", str(Path(__file__).with_name("stub.py"))]


class LocalLaunch(Launch):
    """Ranks that mpiexec starts: as forks of the keepers, or else as new interpreters."""

    def __init__(self, services: Services, size: int, cancelled: threading.Event) -> None:
        super().__init__(services, size, cancelled)
        self._own_processes = {psutil.Process(), *services.all_processes()}
        self._other_programs = cores.ForeignLoad(self._own_cpu_seconds)

    def start(self) -> list[int]:
        """Start the ranks, and find their processes."""
        pids = super().start()
        mpiexec = self._launcher.process
        mpi.unlink_mpich_memory(mpiexec.pid)  # now, in case the keeper is killed too
        try:
            self.processes = [psutil.Process(pid) for pid in pids]
        except psutil.Error:
            raise self._start_error("A rank died as it started.") from None
        self._own_processes.update(
            self.services.all_processes(), processes.with_descendants(mpiexec), self.processes
        )
        return pids

    def dead_ranks(self, n: int) -> list[int]:
        """Return the dead ranks, without those that mpiexec killed because another had died."""
        dead = [rank for rank in range(n) if not processes.alive(self.processes[rank])]
        if dead and self.services.forks:
            self.wait_briefly(
                "the keeper to note how ranks died",
                lambda: all(self._exit_note(rank).is_symlink() for rank in dead),
                seconds=1,
            )
        died_by_themselves = [rank for rank in dead if self.exit_status(rank) is not None]
        return died_by_themselves or dead

    def gone_ranks(self) -> list[int]:
        """Return the ranks whose processes have ended."""
        return [rank for rank, each in enumerate(self.processes) if not processes.alive(each)]

    def exit_status(self, rank: int) -> int | None:
        """Read the status that the keeper noted, if it forked the rank and did not kill it."""
        try:
            return int(os.readlink(self._exit_note(rank)))
        except (OSError, ValueError):
            return None

    def _exit_note(self, rank: int) -> Path:
        return self.folder / f"{self.processes[rank].pid}.exit"

    def _start_launcher(self) -> None:
        command = mpi.find_mpiexec()
        self._launcher_name = _launcher_name(command)
        # With too little of either, the start may hang, or MPI may crash later.
        if problem := problems.shared_memory(self.size) or problems.open_files(self.size):
            raise ClusterError(problem)

        from ipyparallel.cluster.launcher import MPIEngineSetLauncher

        program = _STUB_PROGRAM if self.services.forks else ENGINE_PROGRAM
        environment = {**mpi.ONE_MACHINE, **self.services.environment()}
        environment["TMPDIR"] = str(self.folder)  # Open MPI leaves folders there when it is killed
        self._launcher = MPIEngineSetLauncher(
            mpi_cmd=_outside_any_job(command),
            # A nanny is a whole Python process for each rank, to do what psutil does here.
            engine_cmd=[*program, *self._engine_arguments(first_id=0, nanny=False)],
            environment=environment,
            **self._launcher_options(),
        )
        started = time.time()
        self._start_launcher_process()
        mpi.remove_stale_mpich_memory(self._launcher.pid, started)

    def _start_has_failed(self) -> bool:
        return super()._start_has_failed() or any(self.folder.glob("*.exit"))

    def _send_job(self, n: int, folder: Path, client: "KernelClient") -> list[Any]:
        wait_mode = cores.choose_wait_mode(
            n, len(cores.usable_cores()), cores.cpu_quota(), self._other_programs.busy_cores()
        )
        _log.debug("a rank that waits for a message will %s", wait_mode)
        run = "mpikit.record.engine.run"
        return [client.call(name, run, str(folder), wait_mode) for name in self.names[:n]]

    def _kill_ranks(self) -> None:
        processes.kill(self.processes or self._starting_ranks())

    def _end_launcher(self) -> None:
        """Kill mpiexec, and what it was still starting.

        The ranks are killed before this. One that loses mpiexec in MPI_Init would exit by itself,
        and leave its file in /dev/shm.
        """
        if self._launcher and self._launcher.process:
            processes.kill_with_descendants(self._launcher.process)
        if not self.processes:
            processes.kill(self._starting_ranks())  # any that were forked meanwhile
        for process in self._own_processes:
            if not processes.alive(process):  # a keeper that was killed has not done this
                linux.remove_openmp_marker(process.pid)
        super()._end_launcher()

    def _engine_ids(self) -> set[int]:
        return set(self.services.engines())

    def _starting_ranks(self) -> list[psutil.Process]:
        """Find the ranks that have been forked, but have not told us their process ids yet."""
        found = []
        for process in self.services.all_processes():
            with contextlib.suppress(psutil.Error):
                if Path(process.cwd()) == self.folder:
                    found.append(process)
        return found

    def _own_cpu_seconds(self) -> float:
        return sum(processes.cpu_seconds(process) or 0 for process in self._own_processes)


def _launcher_name(command: list[str]) -> str:
    """Find the launcher in its command. In grading, a module confines it and then becomes it."""
    match command:
        case [_, _, "-m", "mpikit.confinement", launcher, *_]:
            return launcher
        case _:
            return command[0]


def _outside_any_job(command: list[str]) -> list[str]:
    """Make the command run without the variables of a Slurm job in which the kernel runs.

    That takes `env`, since ipyparallel's launcher can only add variables. srun keeps them, because
    whoever names it as the launcher wants it to use that job.
    """
    variables = mpi.outer_job_variables()
    if not variables or Path(_launcher_name(command)).name == "srun":
        return command
    options = [word for name in variables for word in ("-u", name)]
    return ["env", *options, *command]
