"""Ranks on this machine, where their processes can be watched and killed directly."""

import contextlib
import os
import sys
import threading
from pathlib import Path

import psutil

from mpikit import linux
from mpikit.cluster import causes, cleanup, cores, mpi, processes
from mpikit.cluster.base import Base
from mpikit.cluster.launch import Launch
from mpikit.errors import ClusterError


class LocalLaunch(Launch):
    def __init__(self, base: Base, size: int, called_off: threading.Event) -> None:
        super().__init__(base, size, called_off)
        self._own = [psutil.Process(), *base.family()]
        self._load = cores.Load(self._own_seconds)

    def start(self) -> list[int]:
        pids = super().start()
        mpi.unlink_mpich_memory(self._launcher.process.pid)  # now, in case the keeper is killed too
        try:
            self.processes = [psutil.Process(pid) for pid in pids]
        except psutil.Error:
            raise self._failure("A rank died as it started.") from None
        launched = [*self.base.family(), *processes.family(self._launcher.process)]
        self._own = list({*self._own, *launched, *self.processes})
        return pids

    def dead(self, n: int) -> list[int]:
        """Leaves out ranks that mpiexec killed only because another had died."""
        dead = [rank for rank in range(n) if not processes.alive(self.processes[rank])]
        if dead and self.base.forks:
            self.wait_briefly(lambda: all(self._exit_note(rank).is_symlink() for rank in dead), 1)
        return [rank for rank in dead if self.exit_status(rank) is not None] or dead

    def exit_status(self, rank: int) -> int | None:
        try:
            return int(os.readlink(self._exit_note(rank)))
        except (OSError, ValueError):
            return None

    def cpu_seconds(self, rank: int) -> float | None:
        return processes.cpu_seconds(self.processes[rank])

    def kill(self) -> None:
        self.used = True
        processes.kill(self.processes)

    def close(self) -> None:
        # Ranks first: one that loses mpiexec in MPI_Init exits, leaving its file in /dev/shm.
        processes.kill(self.processes or self._unfinished_ranks())
        if self._launcher and self._launcher.process:
            processes.kill_family(self._launcher.process)
        if not self.processes:  # any that were forked meanwhile
            processes.kill(self._unfinished_ranks())
        for process in self._own:  # a keeper that was killed has not done this for its children
            if not processes.alive(process):
                linux.remove_openmp_marker(process.pid)
        super().close()

    def _launch(self) -> None:
        command = mpi.find_mpiexec()
        self._command = _launcher_in(command)
        # Short of either, the start may hang, or MPI crash later.
        if shortage := causes.shared_memory(self.size) or causes.open_files(self.size):
            raise ClusterError(shortage)

        from ipyparallel.cluster.launcher import MPIEngineSetLauncher

        stub = ["-I", "-S", str(Path(__file__).with_name("stub.py"))]
        program = stub if self.base.forks else ["-P", "-m", "mpikit.record.engine"]
        self._launcher = MPIEngineSetLauncher(
            mpi_cmd=_outside_any_job(command),
            # A nanny is a whole Python process for each rank, to do what psutil does here.
            engine_cmd=[sys.executable, *program, *self._engine_arguments(0, nanny=False)],
            # Open MPI leaves folders in TMPDIR when it is killed.
            environment={**mpi.ONE_MACHINE, **self.base.environment(), "TMPDIR": str(self.folder)},
            **self._launcher_options(),
        )
        self._launcher.start(self.size)
        cleanup.kill_process(self.base.folder, self._launcher.process)

    def _stopped(self) -> bool:
        return not processes.alive(self._launcher.process) or any(self.folder.glob("*.exit"))

    def _ids_to_free(self) -> set[int]:
        return set(self.base.engines())

    def _waiting(self, n: int) -> str:
        return self._load.waiting(n)

    def _exit_note(self, rank: int) -> Path:
        return self.folder / f"{self.processes[rank].pid}.exit"

    def _unfinished_ranks(self) -> list[psutil.Process]:
        """Ranks that have been forked, but have not answered yet."""
        found = []
        for process in self.base.family():
            with contextlib.suppress(psutil.Error):
                if Path(process.cwd()) == self.folder:
                    found.append(process)
        return found

    def _own_seconds(self) -> float:
        return sum(processes.cpu_seconds(process) or 0 for process in self._own)


def _launcher_in(command: list[str]) -> str:
    """The launcher's own name. In grading, a Python module confines it and then becomes it."""
    return command[4] if command[3:4] == ["mpikit.confinement"] else command[0]


def _outside_any_job(command: list[str]) -> list[str]:
    """The command, without an outer Slurm job's variables: ipyparallel's launcher only adds some.

    srun keeps them, since whoever names it as the launcher means it to use that job.
    """
    unset = [word for name in mpi.outer_job_variables() for word in ("-u", name)]
    return (
        ["env", *unset, *command]
        if unset and Path(_launcher_in(command)).name != "srun"
        else command
    )
