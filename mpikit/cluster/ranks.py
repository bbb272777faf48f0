"""Ranks as one run sees them, for the length of a lease."""

import os
import signal
from pathlib import Path

import psutil

from mpikit.cluster import causes, interrupts
from mpikit.cluster.launch import Launch
from mpikit.errors import ClusterError


class Ranks:
    """The first `n` ranks of a launch.

    Attributes:
        folder: Private to this run, and removed when the lease ends.
        library: The MPI's name and version.
        clean: Set it after a run that provably left nothing behind; otherwise the ranks are killed.
    """

    def __init__(self, launch: Launch, n: int, folder: Path) -> None:
        self.n, self.folder, self.library = n, folder, launch.library
        self.clean = False
        self.killed = False
        self._launch = launch

    @property
    def processes(self) -> list[psutil.Process]:
        """The ranks' processes, by rank; none if they are on other machines."""
        return self._launch.processes[: self.n]

    def environment_changes(self) -> dict[str, str | None]:
        """What has become of the kernel's variables since these ranks started; None is unset."""
        then, now = self._launch.inherited, dict(os.environ)
        return {name: now.get(name) for name, _ in then.items() ^ now.items()}

    @interrupts.put_off()
    def submit(self) -> None:
        """Have each rank run the job in `folder`, without waiting for it."""
        self._launch.submit(self.n, self.folder)

    @interrupts.put_off()
    def dead(self) -> list[int]:
        """The ranks whose processes have died. Raises ClusterError if the job cannot go on."""
        failure = self._launch.failed_call()  # first, since a rank's death also fails its call
        dead = self._launch.dead(self.n)
        if not self._launch.base.alive():
            raise ClusterError(
                "The cluster's controller stopped during the run: it was killed, or memory ran "
                "out.\nRun again, and a new one starts."
            )
        if dead:
            self._excuse_the_program(dead)
        elif failure:
            raise ClusterError(self._full_folder() or failure)
        return dead

    def exit_status(self, rank: int) -> int | None:
        """How a dead rank ended, where known: its exit code, or minus the signal's number."""
        return self._launch.exit_status(rank)

    def cpu_seconds(self, rank: int) -> float | None:
        """The CPU time of the rank's process so far, where known."""
        return self._launch.cpu_seconds(rank)

    @interrupts.put_off()
    def kill(self) -> None:
        """Kill the ranks, and return when they can write no more."""
        self.killed = True
        self._launch.kill()

    def check_room(self) -> None:
        """On a full disk, logs and output are cut short, and a `print` raises: trust no verdict."""
        (self.folder / "room").write_bytes(bytes(8192))  # the lease puts the error into words

    def _excuse_the_program(self, dead: list[int]) -> None:
        """Writing to a mapped file on a full disk kills a rank through no fault of the program."""
        bus_error = any(self.exit_status(rank) == -signal.SIGBUS for rank in dead)
        if bus_error and (cause := self._full_folder() or causes.shared_memory(self.n)):
            raise ClusterError(cause)

    def _full_folder(self) -> str | None:
        return causes.full_folder(self._launch.base.folder.parent)
