"""ipyparallel's engine, started quickly and without a heartbeat, and its control thread."""

import importlib
import sys
from collections.abc import Callable
from typing import Any

from mpikit import libraries

_OPTIONS = [
    "--log-level=ERROR",
    "--IPEngine.max_heartbeat_misses=0",  # a rank that computes for minutes hears no heartbeat
    "--IPEngine.timeout=3600",  # the kernel keeps the time; the default fails on a busy machine
    "--HistoryManager.enabled=False",
]


def import_engine() -> None:
    """Import the engine without debugpy, which would be half of its remaining start-up."""
    sys.modules["debugpy"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("ipykernel.debugger")
    finally:
        del sys.modules["debugpy"]
    from ipyparallel.engine.app import IPEngine

    libraries.require("ipyparallel", IPEngine, "start_heartbeat enable_nanny")


def make_engine(engine_id: int, name: str, options: list[str]) -> Any:
    """An engine that is ready to `start`. Call `import_engine` first."""
    from ipyparallel.engine.app import IPEngine

    engine = IPEngine.instance(id=engine_id, ident=name)
    engine.initialize([*_OPTIONS, *options])
    if not engine.enable_nanny:  # the kernel watches this process, and no heartbeat comes
        engine.start_heartbeat = lambda *_: None
    return engine


def answer_beside_the_program(request: str, act: Callable[[], None]) -> None:
    """Call `act` and then reply, whenever the kernel sends this request on the control channel.

    That channel has its own thread, which runs even while the program is blocked in MPI.
    """
    from ipyparallel.engine.app import IPEngine

    kernel = IPEngine.instance().kernel
    libraries.require("ipyparallel", kernel, "control_handlers")

    def handle(stream: Any, sender: Any, message: dict[str, Any]) -> None:
        try:
            act()
        finally:
            kernel.session.send(stream, f"{request}_reply", {}, parent=message, ident=sender)
            stream.flush()

    kernel.control_handlers[request] = handle
