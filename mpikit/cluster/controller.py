"""ipyparallel's controller, without heartbeats, for ranks on this machine.

The kernel watches such ranks' processes itself. Heartbeats would only hold up each start, since
an engine is registered at its first beat, and keep an idle cluster busy.
"""

import socket
import threading
from typing import Any, ClassVar

from ipyparallel.controller.app import IPController
from ipyparallel.controller.task_scheduler import TaskScheduler

from mpikit import libraries


class Scheduler(TaskScheduler):  # type: ignore[misc]
    def _register_engine(self, uid: bytes) -> None:
        """An engine that comes while we start is both listed and announced to us.

        Counted twice, it would outlive its one unregistration, and swallow tasks.
        """
        if uid not in self.targets:
            super()._register_engine(uid)


class Controller(IPController):  # type: ignore[misc]
    _reserved: ClassVar[list[socket.socket]] = []

    def next_port(self, pool_name: str = "common") -> int:
        """A free port, held until it is used: a class starts its controllers all at once."""
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # as ZeroMQ's will be
        holder.bind(("", 0))  # and never listens
        self._reserved.append(holder)
        return int(holder.getsockname()[1])

    def init_hub(self) -> None:
        super().init_hub()
        libraries.require("ipyparallel", self, "heartmonitor_process")
        libraries.require(
            "ipyparallel", self.hub, "query_handlers register_engine finish_registration"
        )
        self.heartmonitor_process = threading.Thread()  # which does nothing when started
        self.hub.query_handlers["registration_request"] = self._register_at_once

    def launch_python_scheduler(self, name: str, options: dict[str, Any], children: Any) -> None:
        super().launch_python_scheduler(name, options | {"scheduler_class": Scheduler}, children)

    def _register_at_once(self, sender: Any, request: dict[str, Any]) -> None:
        self.hub.register_engine(sender, request)
        self.hub.finish_registration(request["content"]["uuid"].encode())


if __name__ == "__main__":
    libraries.require("ipyparallel", TaskScheduler, "_register_engine targets")
    libraries.require("ipyparallel", IPController, "next_port init_hub launch_python_scheduler")
    Controller.launch_instance()
