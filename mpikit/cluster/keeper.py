"""The keeper: a process beside the kernel that starts the controller, forks ranks and cleans up.

Cleaning up. Nothing in ipyparallel watches its parent. The keeper does: when the kernel ends,
even by SIGKILL, it kills every process of the cluster and removes the folder that it runs in.

Forking. Nearly all of an engine's start is spent on imports. The keeper makes them once, and forks
a rank for each stub (stub.py) that mpiexec starts. The ranks share that memory too. It starts
neither MPI nor a thread, which is what makes forking safe.

Forks share Python's hash seed, under which `hash(word) % size` or a loop over a set of strings
would seem to agree between ranks. So a second keeper, with a seed of its own, forks the odd ranks.

Renewing. A byte on standard input, which is a socket, asks the keeper to kill all that it has
started, and to start a new controller. It answers with a byte. Grading does that between two
submissions.

The keeper is not confined in grading, so it must never load anything that a rank names.
"""

import argparse
import contextlib
import fcntl
import gc
import importlib
import logging
import marshal
import os
import resource
import runpy
import select
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path

import psutil

from mpikit import linux
from mpikit.cluster import cleanup, debug, folders, processes

_log = logging.getLogger("mpikit.cluster.keeper")  # __name__ is "__main__"

_STDIN = 0
_PARENT_POLL_SECONDS = 1
_SECONDS_TO_READ_AN_ERROR = 5
_MOST_DESCRIPTORS = 10_240  # for the controller; macOS may refuse a higher limit
_MOST_DESCRIPTORS_OF_A_STUB = 200
_LIBRARIES = [
    "ipyparallel.controller.app",
    "ipyparallel.engine.app",
    "IPython.core.completerlib",
    "IPython.core.oinspect",
    "IPython.extensions.storemagic",
    "IPython.core.logger",
    "cloudpickle",
    "importlib.readers",
    "mpikit.confinement",
    "numpy.random",
    "numpy.typing",
    "tornado.platform.asyncio",
    "unicodedata",
]


class Keeper:
    """The keeper's children, and its loop."""

    def __init__(
        self, kernel_pid: int, listener: socket.socket | None, controller: list[str]
    ) -> None:
        """Make a keeper that has no child yet.

        Args:
            kernel_pid: That of our parent.
            listener: Where stubs connect. None if ranks are not forked.
            controller: The controller's module and its options. Empty if it is not ours to start.
        """
        self._kernel_pid = kernel_pid
        self._listener = listener
        self._controller = controller
        self._folder = Path.cwd()
        self._exit_notes: dict[int, Path] = {}  # by a live child's pid: where its status will go
        self._stubs: dict[socket.socket, int] = {}  # the pid of the rank that each stands for
        self._killed_for_mpiexec: set[int] = set()

    def start_controller(self) -> None:
        """Run the controller's module in a child process, if this keeper has one."""
        if not self._controller:
            return
        module, *options = self._controller

        def run() -> None:
            _allow_more_descriptors()
            if self._listener:  # then its libraries are imported already
                sys.argv[1:] = options
                runpy.run_module(module, run_name="__main__")
            else:
                os.execv(sys.executable, [sys.executable, "-P", "-m", module, *options])

        pid = _fork(run)
        self._exit_notes[pid] = self._folder / "controller.exit"
        _log.debug("started the controller (pid %d)", pid)

    def serve(self) -> None:
        """Fork ranks and note their deaths, until the kernel ends or closes our standard input."""
        # A child's death sends a byte to `signals`, which ends the wait below.
        signals, signal_writer = socket.socketpair()
        signal_writer.setblocking(False)
        signal.set_wakeup_fd(signal_writer.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        listeners = [self._listener] if self._listener else []
        # A child that the kernel forked holds standard input open, so look at our parent as well.
        while os.getppid() == self._kernel_pid:
            self._reap_children()
            watched: list[int | socket.socket] = [_STDIN, signals, *listeners, *self._stubs]
            ready, _, _ = select.select(watched, [], [], _PARENT_POLL_SECONDS)
            if _STDIN in ready:
                if not _kernel_asks_to_renew():
                    return
                self._renew()
                continue
            if signals in ready:
                signals.recv(4096)
            if self._listener and self._listener in ready:
                stub, _ = self._listener.accept()
                self._fork_rank(stub)
            for stub in list(self._stubs):
                if stub in ready:  # a stub sends nothing more, so its connection has closed
                    self._kill_rank_of(stub)

    def clean_up(self, keep_evidence: bool) -> None:
        """Kill every process of the cluster, and remove its folder."""
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        _log.debug("cleaning up in the kernel's place")
        processes.kill(processes.descendants(psutil.Process()))
        cleanup.end_launch(self._folder)
        folders.remove(self._folder, keep_evidence)
        linux.remove_openmp_marker(os.getpid())

    def _renew(self) -> None:
        """Leave nothing that a rank could have changed, and then tell the kernel."""
        _kill_every_descendant()
        for stub in self._stubs:
            stub.close()
        self._stubs.clear()
        self._exit_notes.clear()
        self._killed_for_mpiexec.clear()
        if self._controller:
            folders.remove_traces_of_controller(self._folder)
            self.start_controller()
        os.write(_STDIN, b".")

    def _fork_rank(self, stub: socket.socket) -> None:
        """Read what the stub sends, and fork a rank that takes its place in the MPI job."""
        received: list[int] = []
        try:
            _, received, _, _ = socket.recv_fds(stub, 1, _MOST_DESCRIPTORS_OF_A_STUB)
            with stub.makefile("rb") as stream:
                numbers, environment, folder, arguments = marshal.load(stream)
        except (OSError, EOFError, ValueError):  # its launch was cancelled
            stub.close()
        else:
            descriptors = dict(zip(numbers, received, strict=True))
            pid = _fork(lambda: _become_rank(descriptors, environment, folder, arguments))
            self._exit_notes[pid] = Path(folder, f"{pid}.exit")
            self._stubs[stub] = pid
            _log.debug("forked a rank of %s (pid %d)", Path(folder).name, pid)
        for descriptor in received:
            os.close(descriptor)

    def _kill_rank_of(self, stub: socket.socket) -> None:
        """Kill the rank whose stub has died: mpiexec, or the kernel, meant to kill that rank."""
        pid = self._stubs.pop(stub)
        stub.close()
        if pid in self._exit_notes and processes.alive(psutil.Process(pid)):
            self._killed_for_mpiexec.add(pid)
            processes.kill(processes.with_descendants(psutil.Process(pid)), wait_seconds=0)

    def _reap_children(self) -> None:
        """Note how children died, and kill whatever they had started.

        A dead rank's stub is left alive, or mpiexec would kill the other ranks too.
        """
        dead = list(_dead_children())
        for pid, status in dead:
            _log.debug("pid %d ended with status %d", pid, status)
            by_mpiexec = pid in self._killed_for_mpiexec and status == -signal.SIGKILL
            self._killed_for_mpiexec.discard(pid)
            linux.remove_openmp_marker(pid)
            if note := self._exit_notes.pop(pid, None):
                with contextlib.suppress(OSError):
                    # A link, because it appears whole and needs no room on a full disk.
                    note.symlink_to("mpiexec" if by_mpiexec else str(status))
        if dead:  # what they had started has become our child
            children = psutil.Process().children()
            orphans = [child for child in children if child.pid not in self._exit_notes]
            processes.kill(orphans, wait_seconds=0)


def _fork(run: Callable[[], None]) -> int:
    """Call `run` in a child process, and return the child's pid."""
    if pid := os.fork():
        return pid
    try:
        os.setsid()
        linux.die_with_parent()  # in case the keeper itself is killed
        signal.set_wakeup_fd(-1)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        os.dup2(os.open(os.devnull, os.O_RDONLY), _STDIN)
        run()
    except SystemExit as reason:
        print(reason, file=sys.__stderr__, flush=True)
    except BaseException:
        traceback.print_exc(file=sys.__stderr__)
    finally:
        os._exit(1)  # the child must never return into the keeper's loop


def _allow_more_descriptors() -> None:
    """Raise the limit on open files. A terminal on macOS allows 256, too few for 16 ranks."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = _MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _MOST_DESCRIPTORS)
    if soft != resource.RLIM_INFINITY and soft < most:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _kernel_asks_to_renew() -> bool:
    """Read the kernel's request. There is none if the kernel has gone."""
    try:
        return bool(os.read(_STDIN, 1))
    except ConnectionError:
        return False


def _kill_every_descendant() -> None:
    """Return only when there is none.

    A search of the processes can miss one that is forking. But orphans become our children, so
    nothing is left once the system says that we have no child.
    """
    with contextlib.suppress(ChildProcessError):
        while True:
            pid, _ = os.waitpid(-1, os.WNOHANG)
            if pid:
                linux.remove_openmp_marker(pid)
            else:
                processes.kill(processes.descendants(psutil.Process()))


def _dead_children() -> Iterator[tuple[int, int]]:
    """Reap the children that have died, and yield the pid and the exit status of each."""
    with contextlib.suppress(ChildProcessError):  # there are no children at all
        while True:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if not pid:
                return
            yield pid, os.waitstatus_to_exitcode(status)


def _become_rank(
    descriptors: dict[int, int], environment: dict[str, str], folder: str, arguments: list[str]
) -> None:
    """Take on a stub's descriptors, environment and folder, and then serve as an engine."""
    _replace_descriptors(descriptors)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.modules["numpy.random"].seed()  # or every rank would draw the same numbers
    importlib.import_module("mpikit.record.engine").main(arguments)


def _replace_descriptors(descriptors: dict[int, int]) -> None:
    """Give each descriptor the number that it had in the stub, which is its key. Close the rest."""
    # First copy them out of the way: a number that one needs may be in use by another.
    unused = max(*descriptors, *descriptors.values()) + 1
    copies = {
        number: fcntl.fcntl(descriptor, fcntl.F_DUPFD, unused)
        for number, descriptor in descriptors.items()
    }
    for number, copy in copies.items():
        os.dup2(copy, number)
    for number in map(int, os.listdir("/proc/self/fd")):
        if number != _STDIN and number not in descriptors:
            with contextlib.suppress(OSError):
                os.close(number)


def _preload() -> None:
    """Import what the controller and the ranks need, so that their forks can share it."""
    gc.disable()
    for module in _LIBRARIES:
        importlib.import_module(module)
    with contextlib.suppress(Exception):  # then it fails in each rank too, where it is explained
        importlib.import_module("mpikit.record.preload").preload()
    gc.freeze()  # a collection would write to every object, and so unshare its page
    gc.enable()


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser()
    parser.add_argument("--kernel", type=int, required=True, help="the kernel's pid")
    parser.add_argument("--listener", type=int, help="the descriptor of the socket for stubs")
    parser.add_argument("--debug", action="store_true", help="log, and keep logs and output")
    parser.add_argument("controller", nargs=argparse.REMAINDER, help="its module and options")
    return parser.parse_args()


def main() -> None:
    """Serve until the kernel ends, and then clean up."""
    arguments = _parse_arguments()
    debug.show_log(arguments.debug)
    listener = None if arguments.listener is None else socket.socket(fileno=arguments.listener)
    keeper = Keeper(arguments.kernel, listener, arguments.controller)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    linux.adopt_orphans()
    try:
        if listener:
            _preload()
        keeper.start_controller()
        keeper.serve()
    except Exception:
        traceback.print_exc()
        select.select([_STDIN], [], [], _SECONDS_TO_READ_AN_ERROR)  # before the log is removed
    finally:
        keeper.clean_up(keep_evidence=arguments.debug)
        os._exit(0)


if __name__ == "__main__":
    main()
