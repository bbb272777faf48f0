"""Keep ranks ready: lend them to one run at a time, and order new ones when they will not do."""

import contextlib
import errno
import math
import operator
import shutil
import tempfile
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpikit.cluster import causes, interrupts
from mpikit.cluster.launch import Launch
from mpikit.cluster.orders import Crew, Order
from mpikit.cluster.ranks import Ranks
from mpikit.errors import BadInput, ClusterError
from mpikit.prose import plural
from mpikit.settings import settings


@dataclass(frozen=True)
class Status:
    state: str  # "stopped", "starting", "ready" or "failed"
    ranks: int
    default_ranks: int
    max_ranks: int
    library: str = ""
    error: str = ""

    def __str__(self) -> str:
        ranks = plural(self.ranks, "rank")
        now = {
            "stopped": "The cluster is stopped; the next run starts it.",
            "starting": f"The cluster is starting {ranks}.",
            "ready": f"The cluster is ready: {ranks} on {self.library}.",
            "failed": f"The cluster could not start. {self.error}",
        }[self.state]
        return (
            f"{now}\nRanks in a run: {self.default_ranks} unless given, {self.max_ranks} at most."
        )


class Pool:
    def __init__(self) -> None:
        self._turn = threading.RLock()  # held by a run
        self._crew = Crew()
        self._order = Order(0, None)  # only the latest counts
        self._default: int | None = None
        self._recent: deque[int] = deque(maxlen=30)
        self._last_use = time.monotonic()
        self._idle_limit = math.inf

    def default_ranks(self) -> int:
        return self._default or min(settings().ranks, settings().max_ranks)

    def set_default_ranks(self, n: int) -> None:
        self._default = check_ranks(n)

    def start(self, n: int | None = None) -> None:
        # Not left to the thread that needs them: the learner's next line may import them too, and
        # of two threads that enter a package by different modules, one can find it half made.
        import ipyparallel  # noqa: F401
        import numpy  # noqa: F401

        n = self.default_ranks() if n is None else check_ranks(n)
        self._idle_limit = settings().idle_seconds or math.inf
        with self._turn_if_free() as free:  # otherwise a run has ranks already
            if free and not (self._order.size >= n and self._stands(lambda launch: launch.alive())):
                self._place(Order(n, settings()))

    def stop(self) -> None:
        self._recent.clear()
        interrupts.wait(self._place(Order(0, None)).done)

    def stop_at_exit(self) -> None:
        """In this thread: no new one may start while the interpreter shuts down."""
        self._order.called_off.set()
        self._crew.carry_out(Order(0, None))

    @interrupts.put_off()
    def status(self) -> Status:
        order, sizes = self._order, (self.default_ranks(), settings().max_ranks)
        if order.error:
            return Status("failed", 0, *sizes, error=str(order.error))
        if order.launch and order.launch.alive():
            return Status("ready", order.size, *sizes, library=order.launch.library)
        if order.size and not order.done.is_set():
            return Status("starting", order.size, *sizes)
        return Status("stopped", 0, *sizes)

    @contextlib.contextmanager
    def lease(self, n: int, exact: bool, waiting: Callable[[], None] | None) -> Iterator[Ranks]:
        n = check_ranks(n)
        with self._turn:
            if self._order.settings != settings():
                self._recent.clear()  # ask a new cluster for no more than is wanted of it
            if not exact:
                self._recent.append(n)
            launch = self._ready(n, exact, lambda launch: launch.clean(), waiting)
            with _run_folder(launch) as folder:
                ranks = Ranks(launch, n, folder)
                try:
                    yield ranks
                finally:
                    self._take_back(ranks, launch)

    def client(self) -> Any:
        """Also what the client calls before each use, to be sure of its ranks."""
        with self._turn:
            launch = self._ready(self.default_ranks(), True, lambda launch: launch.alive(), None)
            from mpikit.cluster.learner import Client  # not sooner: see `start`

            base = launch.base
            if not base.client or base.client.closed:
                base.client = Client(base, self.client)
            base.client.meet(launch)
            return base.client

    def _take_back(self, ranks: Ranks, launch: Launch) -> None:
        """Submitting marked the launch as used, so an interrupt in here leaves it unusable."""
        self._last_use = time.monotonic()
        if ranks.clean and not ranks.killed:
            launch.used = False
        elif launch.used and launch is self._order.launch:
            self._place(Order(self._usual_size(), settings(), pause=0.05))
            if not ranks.killed:
                launch.kill()

    def _usual_size(self) -> int:
        """Enough for the recent runs: a check goes through several counts, again and again."""
        return min(max([self.default_ranks(), *self._recent]), settings().max_ranks)

    @interrupts.put_off()
    def _stands(self, fit: Callable[[Launch], bool]) -> bool:
        """Whether the latest order has given, or may yet give, ranks that are fit for use."""
        order = self._order
        if order.error or order.called_off.is_set() or order.settings != settings():
            return False
        return not order.launch or fit(order.launch)

    def _ready(
        self, n: int, exact: bool, fit: Callable[[Launch], bool], waiting: Callable[[], None] | None
    ) -> Launch:
        order, self._idle_limit = self._order, settings().idle_seconds or math.inf
        if not ((order.size == n if exact else order.size >= n) and self._stands(fit)):
            order = self._place(Order(n if exact else self._usual_size(), settings()))
        if waiting and not order.done.is_set():
            waiting()
        interrupts.wait(order.done)
        if order.error and order.size > n:  # the machine may have room for these, if not for more
            self._recent.clear()
            order = self._place(Order(n, settings()))
            interrupts.wait(order.done)
        if not order.launch:
            raise order.error or ClusterError("The cluster was stopped while it started.")
        self._last_use = time.monotonic()
        return order.launch

    @interrupts.put_off()
    def _place(self, order: Order) -> Order:
        self._order.called_off.set()
        threading.Thread(target=self._see_to, args=(order,), name="mpikit", daemon=True).start()
        self._order = order
        return order

    def _see_to(self, order: Order) -> None:
        """Carry out the order; then look after its ranks between runs."""
        self._crew.carry_out(order)
        self._last_use = time.monotonic()
        while order.launch and not order.called_off.wait(min(self._idle_limit / 10, 1)):
            with self._turn_if_free() as free:
                if order is not self._order:
                    return
                if free:
                    self._look_after(order.launch)
                else:
                    self._last_use = time.monotonic()

    def _look_after(self, launch: Launch) -> None:
        client, base_settings = launch.base.client, launch.base.settings
        if client and not client.closed and client.outstanding:
            self._last_use = time.monotonic()
            if not launch.alive():  # without heartbeats, nothing else would fail the client's calls
                self._place(Order(launch.size, base_settings))
        elif time.monotonic() - self._last_use > self._idle_limit:
            self._recent.clear()
            # The learner may still hold the client, which needs its controller.
            self._place(Order(0, base_settings if client else None))

    @contextlib.contextmanager
    def _turn_if_free(self) -> Iterator[bool]:
        free = self._turn.acquire(blocking=False)
        try:
            yield free
        finally:
            if free:
                self._turn.release()


@contextlib.contextmanager
def _run_folder(launch: Launch) -> Iterator[Path]:
    """In the launch's folder, which is where confined ranks can write."""
    base = launch.base.folder
    if full := causes.full_folder(base.parent):
        raise ClusterError(full)
    folder = None
    try:
        with interrupts.put_off():
            folder = Path(tempfile.mkdtemp(prefix="run-", dir=launch.folder))
        yield folder
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            raise ClusterError(causes.unusable_folder(base.parent, "it is full")) from None
        raise
    finally:
        if folder:
            with interrupts.put_off():
                shutil.rmtree(folder, ignore_errors=True)


def check_ranks(n: Any) -> int:
    """`n` as an int, if it is a number of ranks that may be started."""
    limit = settings().max_ranks
    if isinstance(n, bool) or not hasattr(n, "__index__") or n < 1:
        raise BadInput(f"The number of ranks must be a whole number, 1 or more, not {n!r}.")
    if n > limit:
        raise BadInput(f"{n} ranks are more than the limit of {limit} (set by MPIKIT_MAX_RANKS).")
    return operator.index(n)
