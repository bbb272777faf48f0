"""The keeper: a process beside the kernel that starts the controller, forks ranks and cleans up.

    python -m mpikit.cluster.keeper KERNEL_PID SOCKET_FD [CONTROLLER_MODULE OPTIONS]

Cleaning up. Nothing in ipyparallel watches its parent. The keeper does: when the kernel goes,
even by SIGKILL, it kills every process of the cluster and removes the folder that it runs in.

Forking. Nearly all of an engine's start is spent importing IPython and NumPy. The keeper imports
them once, and forks a rank for each stub (stub.py) that mpiexec starts. The ranks share that
memory too. It never imports MPI and starts no thread, which is what makes forking safe.

Forks share Python's hash seed, under which `hash(word) % size` or a loop over a set of strings
would seem to agree between ranks. So a second keeper, with a seed of its own, forks the odd ranks.
"""

import contextlib
import fcntl
import gc
import importlib
import marshal
import os
import resource
import runpy
import select
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from mpikit import linux
from mpikit.cluster import cleanup, processes

_MOST_DESCRIPTORS = 10_240  # macOS may refuse a higher limit
_PRELOADED = [
    "ipyparallel.controller.app",
    "ipyparallel.engine.app",
    "IPython.core.completerlib",
    "IPython.core.oinspect",
    "IPython.extensions.storemagic",
    "cloudpickle",
    "mpikit.record.plain",
    "msgspec",
    "numpy.random",
    "numpy.typing",
    "tornado.platform.asyncio",
]


@dataclass
class Keeper:
    kernel: int
    listener: socket.socket | None
    folder: Path = field(default_factory=Path.cwd)
    # For each live child, the file in which to leave its exit status.
    children: dict[int, Path] = field(default_factory=dict)
    stubs: dict[socket.socket, int] = field(default_factory=dict)
    killed: set[int] = field(default_factory=set)

    def start_controller(self, module: str, *options: str) -> None:
        def run() -> None:
            _allow_more_descriptors()
            sys.argv[1:] = options
            if self.listener:
                runpy.run_module(module, run_name="__main__")
            else:
                os.execv(sys.executable, [sys.executable, "-P", "-m", module, *options])

        self.children[self._fork(run)] = self.folder / "controller.exit"

    def serve(self) -> None:
        """Return when the kernel has gone, or has closed our standard input."""
        wakeups, waker = socket.socketpair()
        waker.setblocking(False)
        signal.set_wakeup_fd(waker.fileno())
        signal.signal(signal.SIGCHLD, lambda *_: None)
        # A child that the kernel forked holds the pipe open, so look at our parent as well.
        while os.getppid() == self.kernel:
            self._bury()
            sockets = [wakeups, *filter(None, [self.listener]), *self.stubs]
            ready, _, _ = select.select([0, *(each.fileno() for each in sockets)], [], [], 1)
            if 0 in ready:
                return
            for each in [each for each in sockets if each.fileno() in ready]:
                if each is wakeups:
                    wakeups.recv(4096)
                elif each is self.listener:
                    self._fork_rank(each.accept()[0])
                else:
                    self._lose_stub(each)

    def clean_up(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        processes.kill(processes.family(psutil.Process())[1:])
        cleanup.carry_out(self.folder)
        shutil.rmtree(self.folder, ignore_errors=True)
        linux.remove_openmp_marker(os.getpid())

    def _fork_rank(self, stub: socket.socket) -> None:
        received: list[int] = []
        try:
            _, received, _, _ = socket.recv_fds(stub, 1, 200)
            with stub.makefile("rb") as stream:
                numbers, environment, folder, arguments = marshal.load(stream)
        except (OSError, EOFError, ValueError):  # its launch was called off
            stub.close()
        else:
            descriptors = dict(zip(numbers, received, strict=True))
            pid = self._fork(lambda: _become_rank(descriptors, environment, folder, arguments))
            self.children[pid] = Path(folder, f"{pid}.exit")
            self.stubs[stub] = pid
        for descriptor in received:
            os.close(descriptor)

    def _lose_stub(self, stub: socket.socket) -> None:
        """mpiexec, or the kernel, killed the stub, and meant the rank."""
        pid = self.stubs.pop(stub)
        stub.close()
        if pid in self.children and processes.alive(psutil.Process(pid)):
            self.killed.add(pid)
            processes.kill(processes.family(psutil.Process(pid)), patience=0)

    def _bury(self) -> None:
        """Note how children died. A stub stays, or mpiexec would kill the innocent ranks too."""
        died = list(_dead_children())
        for pid, code in died:
            ours = pid in self.killed and code == -signal.SIGKILL
            self.killed.discard(pid)
            linux.remove_openmp_marker(pid)
            if note := self.children.pop(pid, None):
                with contextlib.suppress(OSError):
                    # A link, because it appears whole and needs no room on a full disk.
                    note.symlink_to("mpiexec" if ours else str(code))
        if died:  # whatever they had started is now our child
            orphans = [
                each for each in psutil.Process().children() if each.pid not in self.children
            ]
            processes.kill(orphans, patience=0)

    def _fork(self, run: Callable[[], None]) -> int:
        if pid := os.fork():
            return pid
        try:
            os.setsid()
            linux.die_with_parent()  # in case the keeper itself is killed
            signal.set_wakeup_fd(-1)
            for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_DFL)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            run()
        except SystemExit as reason:
            print(reason, file=sys.__stderr__, flush=True)
        except BaseException:
            traceback.print_exc(file=sys.__stderr__)
        finally:
            os._exit(1)


def _allow_more_descriptors() -> None:
    """A terminal on macOS allows 256 open files, too few for a controller of 16 ranks."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    most = _MOST_DESCRIPTORS if hard == resource.RLIM_INFINITY else min(hard, _MOST_DESCRIPTORS)
    if soft != resource.RLIM_INFINITY and soft < most:
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, hard))


def _dead_children() -> Iterator[tuple[int, int]]:
    with contextlib.suppress(ChildProcessError):
        while (child := os.waitpid(-1, os.WNOHANG))[0]:
            yield child[0], os.waitstatus_to_exitcode(child[1])


def _become_rank(
    descriptors: dict[int, int], environment: dict[str, str], folder: str, arguments: list[str]
) -> None:
    """Take on the stub's descriptors, and no others; then its environment and folder."""
    above = max(*descriptors, *descriptors.values()) + 1
    parked = {number: fcntl.fcntl(fd, fcntl.F_DUPFD, above) for number, fd in descriptors.items()}
    for number, descriptor in parked.items():
        os.dup2(descriptor, number)
    for number in set(map(int, os.listdir("/proc/self/fd"))) - {0, *descriptors}:
        with contextlib.suppress(OSError):
            os.close(number)
    os.environ.clear()
    os.environ.update(environment)
    os.chdir(folder)
    sys.modules["numpy.random"].seed()  # or every rank would draw the same numbers
    importlib.import_module("mpikit.record.engine").main(arguments)


def main(kernel: str, listener: str, *controller: str) -> None:
    keeper = Keeper(int(kernel), socket.socket(fileno=int(listener)) if listener else None)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: sys.exit())
    linux.adopt_orphans()
    try:
        if keeper.listener:
            gc.disable()
            for module in _PRELOADED:
                importlib.import_module(module)
            gc.freeze()  # a collection would write to every object, and so unshare its page
            gc.enable()
        if controller:
            keeper.start_controller(*controller)
        keeper.serve()
    except Exception:
        traceback.print_exc()
        select.select([0], [], [], 5)  # give the kernel time to read why
    finally:
        keeper.clean_up()
        os._exit(0)


if __name__ == "__main__":
    main(*sys.argv[1:])
