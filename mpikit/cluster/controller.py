"""The controller's process, for ranks on this machine: ipyparallel's, without heartbeats.

The kernel watches such ranks' processes itself. Heartbeats would only delay each start, since an
engine is registered at its first beat, and would keep an idle cluster busy.

This is the only module in that process that uses ipyparallel's internals.
"""

import socket
import threading
from datetime import datetime
from typing import Any, ClassVar

from ipyparallel import util
from ipyparallel.controller.app import IPController
from ipyparallel.controller.broadcast_scheduler import BroadcastScheduler
from ipyparallel.controller.task_scheduler import TaskScheduler

from mpikit import libraries


class Scheduler(TaskScheduler):  # type: ignore[misc]
    """The scheduler of load-balanced tasks."""

    def _register_engine(self, name: bytes) -> None:
        """Add an engine, unless it is known.

        One that registers while the scheduler starts is both listed and announced. Counted twice,
        it would stay after it was unregistered, and tasks sent to it would be lost.
        """
        if name not in self.targets:
            super()._register_engine(name)


class Broadcaster(BroadcastScheduler):  # type: ignore[misc]
    """One node of the tree that carries a broadcast view's calls."""

    def __init__(self, **options: Any) -> None:
        """Give this node its own tables: ipyparallel's class has one pair for all in a process."""
        super().__init__(**options)
        self.accumulated_replies: dict[str, Any] = {}
        self.accumulated_targets: dict[str, Any] = {}


class Controller(IPController):  # type: ignore[misc]
    """A controller that registers an engine as soon as it asks."""

    _reserved_ports: ClassVar[list[socket.socket]] = []

    def next_port(self, pool_name: str = "common") -> int:
        """Choose a free port, and hold it. On a hub, many controllers may start at once."""
        holder = socket.socket()
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # as ZeroMQ's will be
        holder.bind(("", 0))  # and never listens
        self._reserved_ports.append(holder)
        _, port = holder.getsockname()
        return int(port)

    def init_hub(self) -> None:
        """Make the hub, and take its heart monitor away."""
        super().init_hub()
        libraries.require("ipyparallel", self, "heartmonitor_process")
        libraries.require(
            "ipyparallel", self.hub, "query_handlers register_engine finish_registration"
        )
        self.heartmonitor_process = threading.Thread()  # which does nothing when started
        self.log.setLevel(self.log_level)  # or it makes a record of every step, for no handler
        self.hub.query_handlers["registration_request"] = self._register_at_once

    def get_python_scheduler_args(self, name: str, theirs: type, *rest: Any, **options: Any) -> Any:
        """Have our classes of scheduler take the place of ipyparallel's."""
        ours = {TaskScheduler: Scheduler, BroadcastScheduler: Broadcaster}[theirs]
        return super().get_python_scheduler_args(name, ours, *rest, **options)

    def _register_at_once(self, sender: Any, request: dict[str, Any]) -> None:
        self.hub.register_engine(sender, request)
        self.hub.finish_registration(request["content"]["uuid"].encode())


if __name__ == "__main__":
    libraries.require("ipyparallel", TaskScheduler, "_register_engine targets")
    libraries.require("ipyparallel", IPController, "next_port init_hub get_python_scheduler_args")
    util.dateutil_parse = datetime.fromisoformat  # far quicker, and the hub parses many dates
    Controller.launch_instance()
