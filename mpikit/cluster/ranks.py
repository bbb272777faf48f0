"""What one run gets from the pool: some ranks, and a folder."""

import contextlib
import errno
import logging
import signal
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from mpikit.cluster import folders, interrupts, problems, reuse
from mpikit.cluster.launch import Launch
from mpikit.errors import ClusterError

_log = logging.getLogger(__name__)

_PROBE_BYTES = 8192  # more than a disk block
_SECONDS_BETWEEN_LOOKS = 0.03  # for dead ranks: looking would take a core from a short run


class Ranks:
    """The first `n` ranks of a launch, for the length of a lease.

    After `submit`, they are killed when the lease ends, unless `report` has been given an outcome
    with which they may be reused.

    Attributes:
        folder: Private to this run.
        keeps_folder: Whether its logs and output stay after the lease (MPIKIT_DEBUG).
        library: The MPI's name and version.
        processes: The ranks' processes, by rank. Empty if they are on other hosts.
    """

    def __init__(self, launch: Launch, n: int, folder: Path) -> None:
        self.n = n
        self.folder = folder
        self.keeps_folder = launch.services.settings.debug
        self.library = launch.library
        self.processes = launch.processes[:n]
        self._launch = launch
        self._next_look = 0.0  # on the monotonic clock

    def environment_changes(self) -> dict[str, str | None]:
        """Return the kernel's variables that changed since the ranks started. None means unset."""
        return self._launch.environment_changes()

    @interrupts.deferred()
    def submit(self) -> None:
        """Have each rank run the job in `folder`, without waiting for it."""
        self._launch.submit(self.n, self.folder)
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        _log.debug("submitted the job")

    def dead(self) -> list[int]:
        """Return the ranks that have died. Raise ClusterError if the cluster is at fault.

        Either may show only in a call that comes some milliseconds later.
        """
        if time.monotonic() < self._next_look:
            return []
        dead = self._look_for_dead()
        if not dead:
            self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        return dead

    @interrupts.deferred()
    def _look_for_dead(self) -> list[int]:
        failure = self._launch.job_failure()  # first, since a rank's death also fails its call
        dead = self._launch.dead_ranks(self.n)
        if not self._launch.services.alive():
            raise ClusterError(
                "The cluster's controller stopped during the run: it was killed, or memory ran "
                "out.\nRun again, and a new one starts."
            )
        if failure and not dead:
            raise ClusterError(self._full_disk() or failure)
        # Writing to a mapped file on a full disk kills a rank through no fault of the program.
        bus_error = any(self.exit_status(rank) == -signal.SIGBUS for rank in dead)
        if bus_error and (problem := self._full_disk() or problems.shared_memory(self.n)):
            raise ClusterError(problem)
        return dead

    def exit_status(self, rank: int) -> int | None:
        """Return a dead rank's exit code, or minus its signal's number. None if unknown."""
        return self._launch.exit_status(rank)

    def check_disk(self) -> None:
        """Raise OSError if the disk is full, which `run_folder` then puts into words.

        Logs and output would be cut short, and a `print` would raise, so no finding could be
        trusted.
        """
        (self.folder / "probe").write_bytes(bytes(_PROBE_BYTES))

    @interrupts.deferred()
    def kill_unless_reusable(self, outcome: reuse.Outcome) -> None:
        """Kill the ranks now, if what is known of the outcome already rules out their reuse.

        Their logs and output then stand still while they are read, and their memory is free.
        """
        if reuse.why_not(outcome):
            self._launch.kill()

    def report(self, outcome: reuse.Outcome) -> None:
        """Tell the pool how the run ended. This must be the last step of a run."""
        self._launch.last_run = outcome

    def _full_disk(self) -> str | None:
        return problems.full_folder(self._launch.services.folder.parent)


@contextlib.contextmanager
def run_folder(launch: Launch) -> Iterator[Path]:
    """Make a run's folder, and remove it afterwards. A full disk meanwhile gets a clear error.

    It is inside the launch's folder, because confined ranks can write only there.
    """
    disk = launch.services.folder.parent
    if problem := problems.full_folder(disk):
        raise ClusterError(problem)
    folder = None
    try:
        with interrupts.deferred():
            folder = Path(tempfile.mkdtemp(prefix="run-", dir=launch.folder))
        yield folder
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise ClusterError(problems.unusable_folder(disk, "it is full")) from None
        raise
    finally:
        if folder:
            with interrupts.deferred():
                folders.remove(folder, keep_evidence=launch.services.settings.debug)
