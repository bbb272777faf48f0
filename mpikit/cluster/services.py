"""The parts of a cluster that outlast its ranks."""

import contextlib
import json
import logging
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from mpikit import linux
from mpikit.cluster import debug, folders, mpi, problems, processes
from mpikit.errors import ClusterError
from mpikit.settings import Settings
from mpikit.stopwatch import Stopwatch

if TYPE_CHECKING:
    from mpikit.cluster.clients import KernelClient, LearnerClient

_log = logging.getLogger(__name__)

_LONGEST_SILENCE_SECONDS = 30  # after which a controller or a keeper counts as lost
_POLL_SECONDS = 0.05
_MOST_QUEUED_STUBS = 1024
_CONTROLLER_OPTIONS = [
    "--usethreads",
    "--nodb",
    "--IPController.enable_curve=True",  # or any user of this machine could connect
]
# An engine is registered at its first heartbeat, and given up after ten seconds without one.
_HEARTBEAT_OPTIONS = ["--HeartMonitor.period=500", "--HeartMonitor.max_heartmonitor_misses=20"]


class Services:
    """A private folder, the keepers, ipyparallel's controller, and the clients connected to it.

    Attributes:
        forks: Whether the keepers fork the ranks. Otherwise each rank is a new interpreter.
        client_file: Where the controller writes its address and key for clients.
        engine_file: The same for engines.
        kernel_client: None until the first launch has connected it.
        learner_client: None until the learner asks for it.
        next_engine_id: The lowest id that no launch on other hosts has used.
    """

    def __init__(self, settings: Settings, existing_client_file: Path | None = None) -> None:
        """Start the keepers, and through the first the controller, without waiting for any.

        Args:
            settings: Those that this cluster serves.
            existing_client_file: That of a running controller, to use in place of our own.
        """
        self.settings = settings
        # macOS's system libraries do not survive a fork.
        self.forks = settings.fork and settings.cluster == "local" and linux.PRESENT
        self.folder = folders.make_private(settings)
        self.profile = self.folder / "profile"
        security = self.profile / "security"
        self.client_file = existing_client_file or security / "ipcontroller-client.json"
        prefix = self.client_file.name.removesuffix("client.json")
        self.engine_file = self.client_file.with_name(f"{prefix}engine.json")
        self.kernel_client: KernelClient | None = None
        self.learner_client: LearnerClient | None = None
        self.next_engine_id = 0
        self.keepers: list[psutil.Popen] = []
        self.keeper_log = self.folder / "keeper.log"
        self._channels: list[socket.socket] = []  # to the keepers' standard inputs
        self._owns_controller = existing_client_file is None
        self._controller_is_silent = False
        if settings.debug:
            debug.copy_log_to(self.folder / "kernel.log")
        _log.debug("the cluster's folder is %s", self.folder)
        try:
            security.mkdir(parents=True)
            self._start_keeper(self._controller_command() if self._owns_controller else [])
            if self.forks:
                self._start_keeper([])  # for the odd ranks: keeper.py says why
        except BaseException:
            self.close()
            raise

    def all_processes(self) -> list[psutil.Process]:
        """Return the keepers, the controller, forked ranks, and whatever those have started."""
        return [
            process for keeper in self.keepers for process in processes.with_descendants(keeper)
        ]

    def environment(self) -> dict[str, str]:
        """Return the variables for any process of the cluster."""
        # With this IPYTHONDIR, no profile of the user's is read or written.
        own = {"IPYTHONDIR": str(self.folder), "PATH": mpi.search_path()}
        return {**mpi.ONE_THREAD, **os.environ, **own}

    def alive(self) -> bool:
        """Whether the keepers and the controller still work."""
        if self._controller_is_silent or (self.folder / "controller.exit").is_symlink():
            return False
        if not all(map(processes.alive, self.keepers)):  # not `poll`, which takes a lock
            return False
        # Cleaners of old temporary files remove the folder. A controller that stops removes its
        # own file.
        needed = self.client_file if self.kernel_client else self.folder
        return needed.exists()

    def engines(self) -> dict[int, str]:
        """Ask the controller for its engines' names, by id. A lost controller has none.

        The answer comes after all that we have sent before has taken effect.
        """
        if not self.kernel_client or not self.alive():
            return {}
        reply = self.kernel_client.ask_for_engines()
        stopwatch = Stopwatch()
        reminders = debug.Reminders()
        while not reply.wait(_POLL_SECONDS):
            self._controller_is_silent = stopwatch.elapsed() > _LONGEST_SILENCE_SECONDS
            if not self.alive():
                return {}
            if reminders.due():
                _log.debug("still waiting for the controller to list its engines")
        engines = reply.result()["content"]["engines"]
        return {int(engine_id): name for engine_id, name in engines.items()}

    def connection_info(self) -> dict[str, Any] | None:
        """Read how to reach the controller. None until it has written that down in full."""
        try:
            info = dict(json.loads(self.client_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None
        if self._owns_controller and not info.get("curve_serverkey"):
            raise ClusterError(problems.no_curve_key())
        return info

    def renew(self) -> None:
        """Replace the controller, once there are no ranks. Raise ClusterError if anything stays.

        Only the keepers go on, which have loaded nothing that a rank named.
        """
        self._close_clients()
        self.kernel_client = None
        self.learner_client = None
        try:
            for channel in reversed(self._channels):  # last, the one that starts the controller
                channel.sendall(b".")
                if not channel.recv(1):
                    raise ClusterError("A keeper has stopped.")
        except OSError as error:
            raise ClusterError(f"A keeper does not answer: {error}") from None
        if not self.forks or any(self.folder.glob("ranks-*")):
            raise ClusterError("The earlier ranks may have left something behind.")

    def close(self) -> None:
        """Close the clients, kill the processes, and remove the folder."""
        _log.debug("stopping the keepers and all that they started")
        self._close_clients()
        for keeper in self.keepers:  # it would clean up by itself, but may be importing, or dead
            processes.kill_with_descendants(keeper)
            keeper.wait()
            linux.remove_openmp_marker(keeper.pid)
        for channel in self._channels:
            channel.close()
        folders.remove(self.folder, keep_evidence=self.settings.debug)
        fate = "logs and output are kept in" if self.settings.debug else "removed"
        _log.debug("the cluster has stopped; %s %s", fate, self.folder)
        debug.copy_log_to(None)

    def _close_clients(self) -> None:
        for client in (self.kernel_client, self.learner_client):
            if client:
                client.close(linger=0)

    def _controller_command(self) -> list[str]:
        """Return the controller's module and its options."""
        if self.settings.cluster == "slurm":
            program = ["ipyparallel.controller", *_HEARTBEAT_OPTIONS]
            address = _address_for_other_hosts(self.settings)
        else:
            program = ["mpikit.cluster.controller"]
            address = "127.0.0.1"
        log_level = "WARN" if self.settings.debug else "CRITICAL"
        return [
            *program,
            f"--profile-dir={self.profile}",
            f"--ip={address}",
            f"--location={address}",
            f"--log-level={log_level}",
            *_CONTROLLER_OPTIONS,
        ]

    def _start_keeper(self, controller: list[str]) -> None:
        """Start a keeper, which starts the controller if it is given one."""
        command = [sys.executable, "-P", "-m", "mpikit.cluster.keeper", f"--kernel={os.getpid()}"]
        if self.settings.debug:
            command.append("--debug")
        with contextlib.ExitStack() as stack:
            output = stack.enter_context(self.keeper_log.open("ab"))
            channel, its_end = socket.socketpair()
            channel.settimeout(_LONGEST_SILENCE_SECONDS)
            self._channels.append(channel)
            descriptors = []
            if self.forks:
                descriptor = stack.enter_context(self._listening_socket())
                descriptors.append(descriptor)
                command.append(f"--listener={descriptor}")
            keeper = psutil.Popen(
                [*command, *controller],
                stdin=stack.enter_context(its_end).fileno(),
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=self.environment(),
                pass_fds=descriptors,
                start_new_session=True,  # out of reach of the kernel's interrupts
            )
        self.keepers.append(keeper)
        _log.debug("started a keeper (pid %d), which writes to %s", keeper.pid, self.keeper_log)
        if controller:
            _log.debug("that keeper starts the controller: %s", " ".join(controller))

    @contextlib.contextmanager
    def _listening_socket(self) -> Iterator[int]:
        """Open the next keeper's socket here, so that stubs can queue while it is importing."""
        with socket.socket(socket.AF_UNIX) as listener:
            folder = os.open(self.folder, os.O_RDONLY)
            try:  # a socket's path may have only 107 bytes, and the folder's may have more
                listener.bind(f"/proc/self/fd/{folder}/keeper-{len(self.keepers)}.socket")
            finally:
                os.close(folder)
            listener.listen(_MOST_QUEUED_STUBS)
            yield listener.fileno()


def _address_for_other_hosts(settings: Settings) -> str:
    name = settings.address or socket.gethostname()
    try:
        return socket.gethostbyname(name)
    except OSError:
        raise ClusterError(
            f"{name} has no address, so ranks on other hosts could not reach this kernel.\n"
            "Set MPIKIT_ADDRESS to this host's address on the cluster's network."
        ) from None
