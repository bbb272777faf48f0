"""Keep ranks ready: lend them to one run at a time, and order new ones when they are needed."""

import contextlib
import functools
import logging
import math
import operator
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

import psutil

from mpikit.cluster import debug, interrupts, reuse
from mpikit.cluster.launch import Launch
from mpikit.cluster.provisioner import Order, Provisioner
from mpikit.cluster.ranks import Ranks, run_folder
from mpikit.cluster.rehearsal import rehearse
from mpikit.errors import BadInput, ClusterError
from mpikit.prose import plural
from mpikit.settings import Settings, settings

_log = logging.getLogger(__name__)

_RUNS_REMEMBERED = 30  # whose sizes decide how many ranks the next launch has
_REPLACEMENT_DELAY_SECONDS = 0.05

# Says why a launch's ranks cannot be used for some purpose, or returns None if they can.
_Objection = Callable[[Launch], str | None]


@dataclass(frozen=True)
class ClusterStatus:
    """What the cluster is doing. As text, it is what `%cluster` prints."""

    state: Literal["stopped", "starting", "ready", "failed"]
    ranks: int
    default_ranks: int
    max_ranks: int
    library: str = ""
    error: str = ""
    px_ranks: int = 0  # how many ranks have the variables of %%px cells

    def __str__(self) -> str:
        ranks = plural(self.ranks, "rank")
        sentences = {
            "stopped": "The cluster is stopped; the next run starts it.",
            "starting": f"The cluster is starting {ranks}.",
            "ready": f"The cluster is ready: {ranks} on {self.library}.",
            "failed": f"The cluster could not start. {self.error}",
        }
        sizes = f"Ranks in a run: {self.default_ranks} unless given, {self.max_ranks} at most."
        lines = [sentences[self.state], sizes]
        if self.px_ranks:
            lines.append(f"%%px has variables on {plural(self.px_ranks, 'rank')} of its own.")
        if self.px_ranks not in (0, self.default_ranks):
            lines.append(
                f"Its next cell starts {self.default_ranks} new ranks, without those variables."
                f" To keep them, run %cluster -n {self.px_ranks} first."
            )
        return "\n".join(lines)


class Pool:
    """The ranks of one kernel.

    Its whole state is its latest `Order`, which holds the ranks once they have started. To replace
    or stop them, it places a new order.
    """

    def __init__(self) -> None:
        self._turn = threading.RLock()  # held for the length of a lease
        self._provisioner = Provisioner()
        self._order = Order(0, None)
        self._order.done.set()
        self._has_served = False  # a run has had ranks since the last `stop`
        self._default_ranks: int | None = None
        self._recent_sizes: deque[int] = deque(maxlen=_RUNS_REMEMBERED)
        self._last_use = time.monotonic()
        self._idle_seconds = math.inf

    def default_ranks(self) -> int:
        """Return how many ranks a run has unless it says otherwise."""
        now = settings()
        return self._default_ranks or min(now.ranks, now.max_ranks)

    def set_default_ranks(self, n: int) -> None:
        """Override MPIKIT_RANKS."""
        self._default_ranks = check_ranks(n)

    def start(self, n: int | None = None) -> None:
        """Order at least `n` ranks, unless there are that many, or a run has the ranks now."""
        n = self.default_ranks() if n is None else check_ranks(n)
        self._apply_settings()
        with self._turn_if_free() as free:
            if free and (reason := self._why_replace(n, False, Launch.lost_process)):
                self._place(Order(n, settings()), reason)
        # Not left to the thread that needs them: the learner's next line may import them too, and
        # of two threads that enter a package by different modules, one can find it half made.
        import ipyparallel  # noqa: F401
        import numpy  # noqa: F401

    def stop(self) -> None:
        """Stop the ranks and the controller, and wait until they are gone."""
        self._recent_sizes.clear()
        self._has_served = False
        order = self._place(Order(0, None), "the cluster is to stop")
        interrupts.wait(order.done)

    def renew(self) -> bool:
        """Leave nothing of the earlier runs: see `mpikit.cluster.renew`."""
        with self._turn:
            order = self._place(Order(0, settings(), renews=True), "the cluster is to be renewed")
            interrupts.wait(order.done)
        return not (order.error or order.cancelled.is_set())

    def keepers(self) -> list[psutil.Process]:
        """Return the keepers, if there are any."""
        return self._provisioner.keepers()

    def stop_at_exit(self) -> None:
        """Stop in this thread, since no new one may start while the interpreter shuts down."""
        self._order.cancelled.set()
        self._provisioner.carry_out(Order(0, None))

    @interrupts.deferred()
    def status(self) -> ClusterStatus:
        """Say what has become of the latest order."""
        order = self._order
        default = self.default_ranks()
        most = settings().max_ranks
        if order.error:
            return ClusterStatus("failed", 0, default, most, error=str(order.error))
        if order.launch and not order.launch.lost_process():
            return ClusterStatus("ready", order.size, default, most, library=order.launch.library)
        if order.size and not order.done.is_set():
            return ClusterStatus("starting", order.size, default, most)
        return ClusterStatus("stopped", 0, default, most)

    @contextlib.contextmanager
    def lease(self, n: int, exact: bool, waiting: Callable[[], None] | None) -> Iterator[Ranks]:
        """Lend ranks to one run: see `mpikit.cluster.lease`."""
        n = check_ranks(n)
        self._apply_settings()
        _log.debug("a run asks for %s, and waits until no other thread has any", plural(n, "rank"))
        with self._turn:
            if self._order.settings != settings():
                self._recent_sizes.clear()  # ask a new cluster for no more than is wanted of it
            self._has_served = True
            if not exact:
                self._recent_sizes.append(n)
            launch = self._wait_for_ranks(n, exact, _why_not_for_a_run, waiting)
            with run_folder(launch) as folder:
                _log.debug("leased %d of %d ranks; the run's folder is %s", n, launch.size, folder)
                try:
                    yield Ranks(launch, n, folder)
                finally:
                    self._take_back(launch)

    def _take_over(self, other: "Pool") -> None:
        """Take the other pool's processes, if no run has used them. This one must have none.

        So a notebook with only %%px cells has one cluster, which `%load_ext` has started.
        """
        with other._turn_if_free() as free, interrupts.deferred():
            order = other._order
            is_unused = order.size and not other._has_served
            if not (free and is_unused and self._order.done.is_set()):
                return
            _log.debug("the learner's client takes the ranks")
            self._provisioner, other._provisioner = other._provisioner, self._provisioner
            self._order, other._order = order, self._order
            threading.Thread(target=self._watch, args=(order,), name="mpikit", daemon=True).start()

    def _settings(self) -> Settings:
        """Return the settings that the ranks should have."""
        return settings()

    def _why_not_keep(self, launch: Launch) -> str | None:
        """Say why these ranks must be replaced after their latest run, if they must."""
        return reuse.why_not(launch.last_run)

    def _apply_settings(self) -> None:
        now = settings()
        self._idle_seconds = now.idle_seconds or math.inf
        debug.show_log(now.debug)

    def _wait_for_ranks(
        self, n: int, exact: bool, objection: _Objection, waiting: Callable[[], None] | None = None
    ) -> Launch:
        """Return suitable ranks: those of the latest order, or else new ones."""
        order = self._order
        if reason := self._why_replace(n, exact, objection):
            size = n if exact else self._usual_size()
            order = self._place(Order(size, self._settings()), reason)
        if waiting and not order.done.is_set():
            waiting()
        interrupts.wait(order.done)
        if order.error and order.size > n:
            self._recent_sizes.clear()
            order = self._place(Order(n, settings()), "the machine may have room for fewer")
            interrupts.wait(order.done)
        if not order.launch:
            raise order.error or ClusterError("The cluster was stopped while it started.")
        self._last_use = time.monotonic()
        return order.launch

    @interrupts.deferred()
    def _why_replace(self, n: int, exact: bool, objection: _Objection) -> str | None:
        """Say why the latest order cannot give `n` ranks. None if it has, or may yet."""
        order = self._order
        if order.size < n or (exact and order.size != n):
            return f"{order.size} were ordered last, and {n} are needed"
        if order.error or order.cancelled.is_set():
            return "the last start did not succeed"
        if order.settings != self._settings():
            return "the settings have changed"
        return objection(order.launch) if order.launch else None

    @interrupts.deferred()
    def _take_back(self, launch: Launch) -> None:
        """End a lease: keep the ranks, or kill them and order new ones for the next run."""
        self._last_use = time.monotonic()
        reason = self._why_not_keep(launch)
        if reason is None:
            _log.debug("the ranks will be reused")
            return
        _log.debug("the ranks will not be reused: %s", reason)
        if launch is self._order.launch:  # otherwise a later order is removing them already
            self._replace(launch)

    def _replace(self, launch: Launch) -> None:
        launch.kill()
        now = settings()
        rehearses = launch.services.forks and not now.debug  # which would keep its folder
        order = Order(self._usual_size(), now, _REPLACEMENT_DELAY_SECONDS, rehearses=rehearses)
        self._place(order, "for the next run")

    def _usual_size(self) -> int:
        """Return enough ranks for the recent runs: a check goes through several sizes in turn."""
        largest = max([self.default_ranks(), *self._recent_sizes])
        return min(largest, settings().max_ranks)

    @interrupts.deferred()
    def _place(self, order: Order, reason: str) -> Order:
        """Cancel the latest order, and have a new thread carry out this one."""
        _log.debug("ordering %s: %s", plural(order.size, "rank"), reason)
        self._order.cancelled.set()
        work = functools.partial(self._provision, self._provisioner, order)
        threading.Thread(target=work, name="mpikit", daemon=True).start()
        self._order = order
        return order

    def _provision(self, provisioner: Provisioner, order: Order) -> None:
        provisioner.carry_out(order)
        self._watch(order)

    def _watch(self, order: Order) -> None:
        """Check the order's ranks between runs, until it is replaced."""
        order.done.wait()
        self._last_use = time.monotonic()
        rehearses = order.rehearses
        while order.launch and not order.cancelled.wait(self._seconds_between_checks()):
            with self._turn_if_free() as free:
                if order is not self._order:
                    return
                if free:
                    if rehearses and order.launch.last_run is None:
                        rehearse(order.launch)
                    rehearses = False
                    self._check_between_runs(order.launch)
                else:
                    self._last_use = time.monotonic()

    def _seconds_between_checks(self) -> float:
        """Return a second, or a tenth of the idle limit if that is shorter."""
        return min(self._idle_seconds / 10, 1)

    def _check_between_runs(self, launch: Launch) -> None:
        """Stop ranks that have been idle too long, and replace any that died under the client."""
        services = launch.services
        client = services.learner_client
        if client and not client.closed and client.outstanding:
            self._last_use = time.monotonic()
            # Without heartbeats, nothing else would make the client's calls fail.
            if reason := launch.lost_process():
                self._place(Order(launch.size, services.settings), reason)
        elif time.monotonic() - self._last_use > self._idle_seconds:
            self._stop_idle_ranks(f"the ranks had been idle for {self._idle_seconds:g} s")

    def _stop_idle_ranks(self, reason: str) -> None:
        self._recent_sizes.clear()
        self._place(Order(0, None), reason)

    @contextlib.contextmanager
    def _turn_if_free(self) -> Iterator[bool]:
        """Take the turn unless another thread has it, and say whether it was taken."""
        free = self._turn.acquire(blocking=False)
        try:
            yield free
        finally:
            if free:
                self._turn.release()


def _why_not_for_a_run(launch: Launch) -> str | None:
    return reuse.why_not(launch.last_run) or launch.malfunction()


def check_ranks(n: Any) -> int:
    """Return `n` as an int. Raise BadInput unless it is a number of ranks that may be started."""
    limit = settings().max_ranks
    if isinstance(n, bool) or not hasattr(n, "__index__") or n < 1:
        raise BadInput(f"The number of ranks must be a whole number, 1 or more, not {n!r}.")
    if n > limit:
        raise BadInput(f"{n} ranks are more than the limit of {limit} (set by MPIKIT_MAX_RANKS).")
    return operator.index(n)
