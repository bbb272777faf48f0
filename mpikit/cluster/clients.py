"""ipyparallel's Client, adapted to engines that are killed and replaced.

This is the only module that uses the Client's private names.
"""

import functools
import logging
import signal
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Protocol

import ipyparallel
import psutil
import traitlets
import zmq
from traitlets.log import get_logger

from mpikit import libraries
from mpikit.cluster.rank_view import RankView
from mpikit.errors import ClusterError
from mpikit.job import UNANNOUNCED

# The Client's methods that we override or call. They are checked before we connect.
_METHODS = """
    activate send_apply_request send_execute_request send_signal _build_targets
    _handle_apply_reply _handle_stranded_msgs _send _unregister_engine _update_engines
"""
# Its private attributes that we use. Some exist only once it is connected.
_ATTRIBUTES = """
    _closed _engines _ids _io_loop _io_thread
    _control_stream _iopub_stream _mux_stream _query_stream _task_stream
    _futures _output_futures _outstanding_dict
"""

# How long a closed socket may go on trying to send. ZeroMQ's default is for ever, which would leak
# a descriptor for each message to a controller that has died.
_LINGER_MILLISECONDS = 1000


class KernelClient(ipyparallel.Client):  # type: ignore[misc]
    """The client through which the kernel lists engines, and sends them jobs."""

    _hears_output = False  # a job's output comes through files

    def __init__(self, info: dict[str, Any], folder: Path, timeout: float = 60) -> None:
        """Connect to the controller that `info` describes, or raise TimeoutError."""
        libraries.require("ipyparallel", ipyparallel.Client, _METHODS)
        context: Any = zmq.Context.shadow(zmq.Context.instance())  # a view, with its own options
        context.setsockopt(zmq.LINGER, _LINGER_MILLISECONDS)
        self._connecting = True
        jupyter_log: Any = get_logger()
        jupyter_log.addFilter(_is_not_about_signing)
        try:
            super().__init__(info, ipython_dir=str(folder), context=context, timeout=timeout)
        finally:
            jupyter_log.removeFilter(_is_not_about_signing)
        self._connecting = False
        for name in _ATTRIBUTES.split():
            if not hasattr(self, name):
                self.close(linger=0)
                raise libraries.missing("ipyparallel", f"Client.{name}")
        if not self._hears_output:
            self._io_loop.add_callback(self._iopub_stream.setsockopt, zmq.UNSUBSCRIBE, b"")

    def __bool__(self) -> bool:
        return True  # a plain Client is false while it has no engines

    @property
    def closed(self) -> bool:
        """Whether `close` has been called."""
        return is_closed(self)

    def activate(self, *args: Any, **kwargs: Any) -> Any:
        """Register %%px, unless this is the call that every new Client makes by itself.

        That one would take %%px away from a cluster that the learner has started.
        """
        if self._connecting:
            return None
        return super().activate(*args, **kwargs)

    def announced_engines(self) -> list[str]:
        """Return the names in the Client's own list, as a copy: the I/O thread changes it."""
        return list(self._engines.values())

    def ask_for_engines(self) -> Any:
        """Return a future for the controller's list of engines.

        The Client's own list may lack engines that were announced while it was connecting.
        """
        return self._send(self._query_stream, "connection_request")

    def call(self, engine_name: str, function: str, *args: object) -> Any:
        """Call a function on an engine, and return a future for its result or its exception.

        The function is given by its full name, because the kernel must not import the rank side.
        """
        module, _, name = function.rpartition(".")
        code = f"__import__('importlib').import_module({module!r}).{name}(*{args!r})"
        # Not through `self`: the learner's client would take it for a call of the learner's.
        future = ipyparallel.Client.send_apply_request(
            self,
            self._mux_stream,
            eval,
            (code,),
            ident=engine_name.encode(),
            metadata={UNANNOUNCED: True},
            message_future_hook=_await_no_output,
        )
        self.history.remove(future.msg_id)  # it would grow with every run
        return future

    def ask_engine(self, engine_name: str, request: str) -> Any:
        """Send a request to an engine's control thread, and return a future for the reply."""
        return self._send(self._control_stream, request, {}, ident=engine_name.encode())

    def kill_engine(self, engine_name: str) -> None:
        """Ask an engine's nanny to kill it. No answer is awaited, as the nanny may be gone."""
        send = functools.partial(self.session.send, ident=engine_name.encode())
        content = {"sig": int(signal.SIGKILL)}
        self._io_loop.add_callback(send, self._control_stream, "signal_request", content)

    def forget_engines(self, engine_ids: Iterable[int]) -> None:
        """Unregister killed engines, which the controller would list for minutes."""
        for engine_id in engine_ids:
            self._io_loop.add_callback(
                self.session.send, self._query_stream, "unregistration_request", {"id": engine_id}
            )
        self._io_loop.add_callback(self._forget_calls)

    def _forget_calls(self) -> None:
        """Drop the calls that killed engines never answered, which would be kept for ever."""
        self.outstanding.clear()
        for message_id in list(self._output_futures):
            self._futures.pop(message_id, None)
        for table in (self._output_futures, self._outstanding_dict, self.results, self.metadata):
            table.clear()

    def _unregister_engine(self, message: dict[str, Any]) -> None:
        """Forget an engine, unless the message is late and a new engine has its id by now."""
        name = message["content"]["uuid"]
        if self._engines.get(message["content"]["id"]) == name:
            super()._unregister_engine(message)
        self._outstanding_dict.pop(name, None)  # an entry would stay for each engine

    def _handle_apply_reply(self, message: dict[str, Any]) -> None:
        """Take a reply, unless it is to a call that we forgot: the Client would print that."""
        awaited = message["parent_header"].get("msg_id") in self.outstanding
        if not self._hears_output:
            message["metadata"].pop("started", None)  # a date, which is slow to parse
        if awaited or message["metadata"].get("is_broadcast"):
            super()._handle_apply_reply(message)


def is_closed(client: ipyparallel.Client) -> bool:
    """Whether any client, ours or the learner's own, has been closed."""
    return bool(client._closed)


def _await_no_output(call: Any) -> None:
    """Let the Client forget a call once it has the reply."""
    call.output.set_result(None)


def _is_not_about_signing(record: logging.LogRecord) -> bool:
    """Filter out Jupyter's warning about unsigned messages: CurveZMQ encrypts them."""
    return "signing is disabled" not in record.getMessage()


class Engines(Protocol):
    """What the learner's client needs of a `Launch`, which describes these members."""

    names: list[str]
    processes: list[psutil.Process]

    def wait_briefly(self, what: str, ready: Callable[[], bool]) -> None:
        """Wait until `ready()` is true, or give up after some seconds."""


class EnginePool(Protocol):
    """What the learner's client needs of a `ClientPool`, which describes these methods."""

    def client(self) -> object:
        """Return only when there are ranks, and the client is attached to them."""

    def default_ranks(self) -> int:
        """Return how many ranks there are to be."""

    def shut_down(self) -> None:
        """Stop the ranks, and forget their variables."""


class ClusterOfClient:
    """Stands for `client.cluster`, with which many notebooks stop their engines at the end."""

    engines = ()  # ipyparallel's launchers, which `wait_for_engines` would watch

    def __init__(self, pool: EnginePool) -> None:
        self._pool = pool

    @property
    def n(self) -> int:
        """The number of engines."""
        return self._pool.default_ranks()

    def stop_cluster_sync(self) -> None:
        """Stop the engines, and forget their variables."""
        self._pool.shut_down()

    async def stop_cluster(self) -> None:
        """Do the same, for `await`."""
        self._pool.shut_down()


class LearnerClient(KernelClient):
    """What `mpikit.client()` returns: a client that goes on working as its engines are replaced.

    Attributes:
        has_sent_code: Set at each call of the learner's. %%px resets it.
    """

    _hears_output = True
    _launch: Engines
    cluster: Any = traitlets.Any()  # ipyparallel's must be one of its own Clusters

    def __init__(self, info: dict[str, Any], folder: Path, pool: EnginePool) -> None:
        """Connect. The pool must `attach` us to its ranks."""
        self.has_sent_code = False
        self._pool = pool
        self._ranks_by_id: dict[int, int] = {}  # of all launches: on other hosts, each has new ids
        super().__init__(info, folder)
        self.cluster = ClusterOfClient(pool)

    def attach(self, launch: Engines, list_engines: Callable[[], dict[int, str]]) -> None:
        """Use these engines from now on. If we missed their announcement, ask for the list."""

        def known() -> bool:
            return set(launch.names) <= set(self.announced_engines())

        if not known():
            self._io_loop.add_callback(self._replace_engines, list_engines())
            launch.wait_briefly("the learner's client to list the engines", known)
        self._launch = launch
        for engine_id, name in self._engines.copy().items():
            if name in launch.names:
                self._ranks_by_id[engine_id] = launch.names.index(name)

    def ranks_of(self, targets: Any) -> list[int] | None:
        """Return the ranks that a view's targets name. None if some are another cluster's."""
        names = self._engine_names(targets)
        if targets == "all":
            names = self._launch.names
        if not set(names) <= set(self._launch.names):
            return None
        return [self._launch.names.index(name) for name in names]

    def id_of(self, rank: int) -> int:
        """Return the id of a rank's engine."""
        return max(
            engine_id for engine_id, its_rank in self._ranks_by_id.items() if its_rank == rank
        )

    def busy_ranks(self) -> list[int]:
        """Return the ranks that have yet to answer a call of the learner's."""
        waiting_for = self._outstanding_dict
        return [rank for rank, name in enumerate(self._launch.names) if waiting_for.get(name)]

    def direct_view(self, targets: Any = "all", **flags: Any) -> RankView:
        """Return a view of these engines."""
        return RankView(self, self._mux_stream, super().direct_view(targets).targets, **flags)

    def shutdown(
        self, targets: Any = "all", restart: bool = False, hub: bool = False, block: Any = None
    ) -> None:
        """Stop all the engines, since they are one MPI job, and forget their variables."""
        self._pool.shut_down()
        if hub:
            self.close()

    @property
    def ids(self) -> list[int]:
        """The engines' ids. Ranks are started first if there are none."""
        self._wait_for_ranks()
        return list(super().ids)

    def send_apply_request(self, socket: Any, *args: Any, **kwargs: Any) -> Any:
        """Send a function call of the learner's."""
        if socket is self._task_stream and not kwargs["metadata"]["targets"]:
            # A task that is still queued when these engines go then fails, and does not run on
            # the next ones.
            kwargs["metadata"]["targets"] = self._engine_names(None)
        self.has_sent_code = True
        return super().send_apply_request(socket, *args, **kwargs)

    def send_execute_request(self, *args: Any, **kwargs: Any) -> Any:
        """Send source text of the learner's."""
        self.has_sent_code = True
        return super().send_execute_request(*args, **kwargs)

    def send_signal(self, sig: int | str, targets: Any = None, block: bool | None = None) -> Any:
        """Send a signal to engines, as %%px does to pass on an interrupt.

        ipyparallel leaves that to each engine's nanny, and local ranks have none.
        """
        names = self._engine_names(targets)
        if not self._launch.processes:
            return super().send_signal(sig, targets, block)
        number = signal.Signals[sig] if isinstance(sig, str) else sig
        for name, process in zip(self._launch.names, self._launch.processes, strict=True):
            if name in names:
                process.send_signal(number)
        return None

    def close(self, linger: int | None = None) -> None:
        """Close, and fail the calls that are under way, whose `get` would wait for ever."""
        if not self.closed:
            # The Client can fail the calls of one engine, so give them all to a made-up one.
            self._outstanding_dict["all"] = set(self.outstanding)
            self._io_loop.add_callback(self._handle_stranded_msgs, "all", "all")
        super().close(linger)

    def _replace_engines(self, engines: dict[int, str]) -> None:
        for engine_id in list(self._ids):
            name = self._engines[engine_id]
            if engines.get(engine_id) != name:
                self._unregister_engine({"content": {"id": engine_id, "uuid": name}})
        self._update_engines(engines)

    def _build_targets(self, targets: Any) -> Any:
        """Look up engines, once there are some. Every view comes through here before it sends."""
        if self.closed:
            raise ClusterError(
                "This client was closed, or its cluster was stopped. Get a new one from"
                " mpikit.client(), and make its views again."
            )
        self._wait_for_ranks()
        if isinstance(targets, int):
            targets = self._present_id(targets)
        elif isinstance(targets, list | tuple | range):
            targets = list(map(self._present_id, targets))
        return super()._build_targets(targets)

    def _present_id(self, engine_id: int) -> int:
        """Return the id that a replaced engine's rank has now. Any other id stays as it is."""
        rank = self._ranks_by_id.get(engine_id)
        if engine_id in self._ids or rank is None or rank >= len(self._launch.names):
            return engine_id
        return self.id_of(rank)

    def _engine_names(self, targets: Any) -> list[str]:
        names, _ = self._build_targets(targets)
        return [name.decode() for name in names]

    def _wait_for_ranks(self) -> None:
        if not (self._connecting or self.closed or threading.current_thread() is self._io_thread):
            self._pool.client()
