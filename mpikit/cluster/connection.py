"""ipyparallel's Client, fitted for engines that come and go.

All use of its internals is here and in learner.py.
"""

import functools
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import ipyparallel
from traitlets.log import get_logger

from mpikit import libraries

# What this and learner.py override or use of the Client's internals: on its class, on an instance.
METHODS = (
    "activate send_apply_request send_execute_request send_signal _build_targets"
    " _handle_apply_reply _handle_stranded_msgs _send _unregister_engine _update_engines"
)
ATTRIBUTES = (
    "_closed _control_stream _engines _futures _ids _io_loop _io_thread _mux_stream"
    " _output_futures _outstanding_dict _query_stream _task_stream"
)


def _not_about_signing(record: logging.LogRecord) -> bool:
    """Jupyter calls unsigned messages insecure, not knowing that CurveZMQ encrypts them."""
    return "signing is disabled" not in record.getMessage()


class Connection(ipyparallel.Client):  # type: ignore[misc]
    """The kernel's own client."""

    def __init__(self, info: dict[str, Any], folder: Path, timeout: float = 60) -> None:
        libraries.require("ipyparallel", ipyparallel.Client, METHODS)
        self._connecting = True
        log: Any = get_logger()
        log.addFilter(_not_about_signing)
        try:
            super().__init__(info, ipython_dir=str(folder), timeout=timeout)
        finally:
            log.removeFilter(_not_about_signing)
        self._connecting = False
        for name in ATTRIBUTES.split():
            if not hasattr(self, name):
                self.close(linger=0)
                raise libraries.missing("ipyparallel", f"Client.{name}")

    def activate(self, *args: Any, **kwargs: Any) -> Any:
        """A new Client claims %%px unasked, which belongs to a cluster that the learner starts."""
        return None if self._connecting else super().activate(*args, **kwargs)

    def __bool__(self) -> bool:
        return True  # even with no engines

    @property
    def closed(self) -> bool:
        return bool(self._closed)

    def ask_for_engines(self) -> Any:
        """A future for the controller's list. Its announcements are lost while we connect."""
        return self._send(self._query_stream, "connection_request")

    def forget(self, engine_ids: Iterable[int]) -> None:
        """Unregister killed engines: the controller would list them for minutes."""
        for number in engine_ids:
            self._io_loop.add_callback(
                self.session.send, self._query_stream, "unregistration_request", {"id": number}
            )
        self._io_loop.add_callback(self._drop_calls)

    def _drop_calls(self) -> None:
        """Calls that killed engines never answered would be kept for ever."""
        self.outstanding.clear()
        for message in list(self._output_futures):
            self._futures.pop(message, None)
        for table in (self._output_futures, self._outstanding_dict, self.results, self.metadata):
            table.clear()

    def call(self, engine_name: str, function: str, *args: object, module: str = "engine") -> Any:
        """Call a function of a module of mpikit.record, which the kernel must not import."""
        imported = f"__import__('importlib').import_module('mpikit.record.{module}')"
        code = f"{imported}.{function}(*{args})"
        call = ipyparallel.Client.send_apply_request(
            self, self._mux_stream, eval, (code,), ident=engine_name.encode()
        )
        self.history.remove(call.msg_id)  # it would grow with every run
        return call

    def kill(self, engine_name: str) -> None:
        """Have an engine's nanny kill it. Expects no answer, as the nanny may be gone."""
        send = functools.partial(self.session.send, ident=engine_name.encode())
        self._io_loop.add_callback(send, self._control_stream, "signal_request", {"sig": 9})

    def _unregister_engine(self, msg: dict[str, Any]) -> None:
        """Ids are reused, so a late announcement may not be about the engine that has it now."""
        if self._engines.get(msg["content"]["id"]) == msg["content"]["uuid"]:
            super()._unregister_engine(msg)
        self._outstanding_dict.pop(msg["content"]["uuid"], None)  # one would stay for each engine

    def _handle_apply_reply(self, msg: dict[str, Any]) -> None:
        """A killed engine's last reply may come after we forgot it, and would be printed."""
        awaited = msg["parent_header"].get("msg_id") in self.outstanding
        if awaited or msg["metadata"].get("is_broadcast"):
            super()._handle_apply_reply(msg)
