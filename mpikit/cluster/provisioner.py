"""Start and stop ranks. The pool does that in threads, which no interrupt can leave half done."""

import logging
import sys
import threading
from dataclasses import dataclass, field

import psutil

from mpikit.cluster import problems, remote_launch
from mpikit.cluster.launch import Cancelled, Launch
from mpikit.cluster.local_launch import LocalLaunch
from mpikit.cluster.services import Services
from mpikit.errors import ClusterError, MpikitError
from mpikit.settings import Settings

_log = logging.getLogger(__name__)

_LAUNCH_CLASSES: dict[str, type[Launch]] = {
    "local": LocalLaunch,
    "slurm": remote_launch.SlurmLaunch,
    "profile": remote_launch.ProfileLaunch,
}


@dataclass
class Order:
    """A request to kill the ranks that there are, and to start new ones.

    Attributes:
        size: How many ranks to start. It may be 0.
        settings: Those of the new cluster. None stops the controller as well as the ranks.
        delay: Seconds to wait first, in case a run that follows at once wants another size.
        for_runs: As for a `Launch`.
        rehearses: The pool is to rehearse a run on the ranks, if none comes within a second.
        renews: The controller is replaced too, but not the keepers.
        cancelled: Set when a later order takes this one's place.
        done: Set when the order has been carried out, has failed, or has been given up.
        launch: The new ranks, once they are ready.
        error: Why they did not start.
    """

    size: int
    settings: Settings | None
    delay: float = 0
    for_runs: bool = True
    rehearses: bool = False
    renews: bool = False
    cancelled: threading.Event = field(default_factory=threading.Event)
    done: threading.Event = field(default_factory=threading.Event)
    launch: Launch | None = None
    error: MpikitError | None = None


class Provisioner:
    """Carries out one order at a time, and owns the processes that result."""

    def __init__(self) -> None:
        self._working = threading.Lock()
        self._services: Services | None = None
        self._launch: Launch | None = None

    def carry_out(self, order: Order) -> None:
        """Replace the ranks, and leave the new launch, or the error, in the order."""
        with self._working:
            try:
                if not order.cancelled.is_set():
                    self._replace_ranks(order)
            except Cancelled:
                _log.debug("the start was cancelled")  # the next order cleans up
            except MpikitError as error:
                self._fail(order, error)
            except Exception as error:
                _log.debug("the start raised an exception", exc_info=True)
                self._fail(order, ClusterError(f"The ranks could not start: {error!r}"))
            finally:
                order.done.set()

    def keepers(self) -> list[psutil.Process]:
        """Return the keepers, if there are any."""
        services = self._services
        return list(services.keepers) if services else []

    def _replace_ranks(self, order: Order) -> None:
        self._close_launch()
        services = self._services
        if services and (services.settings != order.settings or not services.alive()):
            self._close_services()
        if order.renews:
            if not self._services:
                raise ClusterError("The keepers have stopped.")
            self._services.renew()
        if not order.size or not order.settings:
            return
        if order.cancelled.wait(order.delay):
            raise Cancelled
        if sys.platform == "win32":
            raise ClusterError(problems.WINDOWS)
        setting = order.settings.cluster
        kind, _, _ = setting.partition(":")
        if not self._services:
            client_file = remote_launch.client_file(setting) if kind == "profile" else None
            self._services = Services(order.settings, client_file)
        import ipyparallel  # noqa: F401  # by its top, where `Pool.start` may be entering it too

        self._launch = _LAUNCH_CLASSES[kind](self._services, order.size, order.cancelled)
        self._launch.for_runs = order.for_runs
        self._launch.start()
        order.launch = self._launch

    def _fail(self, order: Order, error: MpikitError) -> None:
        _log.debug("the start failed: %s", error)
        order.error = error
        self._close_launch()
        self._close_services()

    def _close_launch(self) -> None:
        if launch := self._launch:
            self._launch = None  # first, so that a `close` which raises is not tried for ever
            launch.close()

    def _close_services(self) -> None:
        if services := self._services:
            self._services = None
            services.close()
