"""What outlasts the ranks: a private folder, the keepers, the controller and our connection."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from mpikit import linux
from mpikit.cluster import causes, mpi, processes
from mpikit.errors import ClusterError
from mpikit.settings import Settings
from mpikit.stopwatch import Stopwatch

if TYPE_CHECKING:
    from mpikit.cluster.connection import Connection
    from mpikit.cluster.learner import Client

_SILENCE_SECONDS = 30  # after which a controller counts as lost
_CONTROLLER_OPTIONS = [
    "--usethreads",
    "--nodb",
    "--log-level=CRITICAL",
    "--IPController.enable_curve=True",  # or any user of this machine could connect
]
# An engine is registered at its first heartbeat, and given up after ten seconds without one.
_HEARTBEATS = ["--HeartMonitor.period=500", "--HeartMonitor.max_heartmonitor_misses=20"]


class Base:
    """Starts the keepers, and through the first the controller, without waiting for any."""

    def __init__(self, settings: Settings, existing_controller: Path | None = None) -> None:
        """`existing_controller` is the client file of a controller to use instead of our own."""
        self.settings = settings
        # macOS's system libraries do not survive a fork.
        self.forks = settings.fork and settings.cluster == "local" and linux.PRESENT
        self.folder = _private_folder(settings)
        self.profile = self.folder / "profile"
        own = self.profile / "security" / "ipcontroller-client.json"
        self.client_file = existing_controller or own
        self._own_controller = not existing_controller
        self.engine_file = self.client_file.with_name(
            self.client_file.name.removesuffix("client.json") + "engine.json"
        )
        self.connection: Connection | None = None
        self.client: Client | None = None  # the learner's, once asked for
        self.engines_launched = 0
        self._silent = False
        self.keepers: list[psutil.Popen] = []
        try:
            (self.profile / "security").mkdir(parents=True)
            self._start_keeper([] if existing_controller else self._controller())
            if self.forks:
                self._start_keeper([])  # for the odd ranks: keeper.py says why
        except BaseException:
            self.close()
            raise

    def family(self) -> list[psutil.Process]:
        """The keepers, the controller, forked ranks, and whatever those have started."""
        return [process for keeper in self.keepers for process in processes.family(keeper)]

    def environment(self) -> dict[str, str]:
        """For every process of the cluster. No profile of the user's is read or written."""
        own = {"IPYTHONDIR": str(self.folder), "PATH": mpi.search_path()}
        return {**mpi.ONE_THREAD, **os.environ, **own}

    def alive(self) -> bool:
        ended = not all(map(processes.alive, self.keepers))  # `poll` takes a lock
        ended |= (self.folder / "controller.exit").is_symlink()
        # Cleaners of old temporary files remove the folder; a stopped controller, its file.
        there = (self.client_file if self.connection else self.folder).exists()
        return there and not ended and not self._silent

    def engines(self) -> dict[int, str]:
        """The registered engines' names by id, after all that we have sent has taken effect."""
        if not self.connection or not self.alive():
            return {}
        reply, asked = self.connection.ask_for_engines(), Stopwatch()
        while not reply.wait(0.05):
            self._silent = asked.elapsed() > _SILENCE_SECONDS
            if not self.alive():
                return {}
        return {int(i): name for i, name in reply.result()["content"]["engines"].items()}

    def log(self) -> str:
        return read_log(self.folder / "keeper.log")

    def connection_info(self) -> dict[str, Any] | None:
        """How to reach the controller, once it has written that down in full."""
        try:
            info = dict(json.loads(self.client_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None
        if self._own_controller and not info.get("curve_serverkey"):
            raise ClusterError(causes.no_curve_key())
        return info

    def close(self) -> None:
        for connection in (self.connection, self.client):
            if connection:
                connection.close(linger=0)
        for keeper in self.keepers:  # it would do this by itself, but may be importing, or dead
            processes.kill_family(keeper)
            keeper.communicate()
            linux.remove_openmp_marker(keeper.pid)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _controller(self) -> list[str]:
        """The controller's module and options."""
        module, address = ["mpikit.cluster.controller"], "127.0.0.1"
        if self.settings.cluster == "slurm":
            module = ["ipyparallel.controller", *_HEARTBEATS]
            address = _address_for_other_hosts(self.settings)
        where = [f"--profile-dir={self.profile}", f"--ip={address}", f"--location={address}"]
        return [*module, *where, *_CONTROLLER_OPTIONS]

    def _start_keeper(self, controller: list[str]) -> None:
        with contextlib.ExitStack() as stack:
            log = stack.enter_context(open(self.folder / "keeper.log", "ab"))
            listeners = [stack.enter_context(self._listen()).fileno()] if self.forks else []
            arguments = [str(os.getpid()), "".join(map(str, listeners)), *controller]
            keeper = psutil.Popen(
                [sys.executable, "-P", "-m", "mpikit.cluster.keeper", *arguments],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                cwd=self.folder,
                env=self.environment(),
                pass_fds=listeners,
                start_new_session=True,  # out of reach of the kernel's interrupts
            )
        self.keepers.append(keeper)

    def _listen(self) -> socket.socket:
        """Bound here, so that stubs can queue while the keeper is still importing."""
        listener = socket.socket(socket.AF_UNIX)
        folder = os.open(self.folder, os.O_RDONLY)
        try:  # a socket's path may have only 107 bytes, and the folder's may have more
            listener.bind(f"/proc/self/fd/{folder}/keeper-{len(self.keepers)}.socket")
        finally:
            os.close(folder)
        listener.listen(1024)
        return listener


def parent_folder(settings: Settings) -> Path:
    """Where private folders are made. Other hosts must see it, as they do the home folder."""
    usual = tempfile.gettempdir() if settings.cluster == "local" else "~/.cache/mpikit"
    return Path(settings.folder or usual).expanduser().absolute()


def read_log(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def _private_folder(settings: Settings) -> Path:
    parent = parent_folder(settings)
    try:
        parent.mkdir(parents=True, exist_ok=True)
        if full := causes.full_folder(parent):
            raise ClusterError(full)
        return Path(tempfile.mkdtemp(prefix="mpikit-", dir=parent)).resolve()
    except OSError as error:
        raise ClusterError(causes.unusable_folder(parent, str(error.strerror))) from None


def _address_for_other_hosts(settings: Settings) -> str:
    name = settings.address or socket.gethostname()
    try:
        return socket.gethostbyname(name)
    except OSError:
        raise ClusterError(
            f"{name} has no address, so ranks on other hosts could not reach this kernel.\n"
            "Set MPIKIT_ADDRESS to this host's address on the cluster's network."
        ) from None
