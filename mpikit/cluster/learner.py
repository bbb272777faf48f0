"""What `mpikit.client()` gives: a client that goes on working while its engines are replaced."""

import os
import signal
import threading
from collections.abc import Callable
from typing import Any

from mpikit.cluster.base import Base
from mpikit.cluster.connection import Connection
from mpikit.cluster.launch import Launch


class Client(Connection):
    """It waits for ranks if there are none, and marks those that it uses."""

    _launch: Launch

    def __init__(self, base: Base, wake: Callable[[], object]) -> None:
        """`wake` returns once there are ranks, and has by then called `meet` with them."""
        self._wake = wake
        super().__init__(base.connection_info() or {}, base.folder)

    def meet(self, launch: Launch) -> None:
        """Return once we know these engines: their announcements may have passed us by."""

        def known() -> bool:
            return set(launch.names) <= set(list(self._engines.values()))

        if not known():
            self._io_loop.add_callback(self._replace_engines, launch.base.engines())
            launch.wait_briefly(known)
        self._launch = launch

    def _replace_engines(self, engines: dict[int, str]) -> None:
        for number in list(self._ids):
            if engines.get(number) != (name := self._engines[number]):
                self._unregister_engine({"content": {"id": number, "uuid": name}})
        self._update_engines(engines)

    @property
    def ids(self) -> list[int]:
        self._wait_for_ranks()
        return list(super().ids)

    def _build_targets(self, targets: Any) -> Any:
        self._wait_for_ranks()
        return super()._build_targets(targets)

    def _wait_for_ranks(self) -> None:
        if not (self._connecting or self.closed or threading.current_thread() is self._io_thread):
            self._wake()

    def send_apply_request(self, socket: Any, *args: Any, **kwargs: Any) -> Any:
        if socket is self._task_stream and not kwargs["metadata"]["targets"]:
            # A task still queued when these engines go then fails, and soils no later ranks.
            kwargs["metadata"]["targets"] = [name.decode() for name in self._build_targets(None)[0]]
        self._take_ranks()
        return super().send_apply_request(socket, *args, **kwargs)

    def send_execute_request(self, *args: Any, **kwargs: Any) -> Any:
        self._take_ranks()
        return super().send_execute_request(*args, **kwargs)

    def _take_ranks(self) -> None:
        """The learner's own calls may leave anything behind, so the next run gets new ranks."""
        if not self._launch.used:
            self._launch.used = True
            for call in [self.call(name, "settle", os.getcwd()) for name in self._launch.names]:
                self._launch.wait_briefly(call.done)  # a task takes another route, and may overtake

    def send_signal(self, sig: int | str, targets: Any = None, block: bool | None = None) -> Any:
        """%%px passes an interrupt on with this. It is a nanny's job; local ranks have none."""
        names = [name.decode() for name in self._build_targets(targets)[0]]
        if not self._launch.processes:
            return super().send_signal(sig, targets, block)
        for name, process in zip(self._launch.names, self._launch.processes, strict=True):
            if name in names:
                process.send_signal(signal.Signals[sig] if isinstance(sig, str) else sig)
        return None

    def close(self, linger: int | None = None) -> None:
        """Fail the calls that are under way, or `get` on their results would wait for ever."""
        if not self.closed:
            self._outstanding_dict["all"] = set(self.outstanding)
            self._io_loop.add_callback(self._handle_stranded_msgs, "all", "all")
        super().close(linger)
