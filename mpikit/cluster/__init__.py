"""The kernel side of the ranks: start them, lend them to a run, kill them."""

import atexit
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

from mpikit.cluster.pool import Pool, Status, check_ranks
from mpikit.cluster.ranks import Ranks

__all__ = [
    "Ranks",
    "Status",
    "check_ranks",
    "client",
    "default_ranks",
    "lease",
    "restart",
    "set_default_ranks",
    "start",
    "status",
    "stop",
]

_pool = Pool()


def start(n: int | None = None) -> None:
    """Start at least `n` ranks in the background, and return at once."""
    _pool.start(n)


def stop() -> None:
    """End every process of the cluster and remove its files. The next run starts it again."""
    _pool.stop()


def restart() -> None:
    """Stop the cluster, and start it in the background with the settings as they are now."""
    stop()
    start()


def status() -> Status:
    """What the cluster is doing."""
    return _pool.status()


def default_ranks() -> int:
    """How many ranks a run has unless it says otherwise."""
    return _pool.default_ranks()


def set_default_ranks(n: int) -> None:
    """Set how many ranks a run has unless it says otherwise."""
    _pool.set_default_ranks(n)


def lease(
    n: int, exact: bool = False, waiting: Callable[[], None] | None = None
) -> AbstractContextManager[Ranks]:
    """Borrow `n` clean ranks for a `with` block. Threads take turns.

    Args:
        exact: COMM_WORLD must have exactly `n` ranks, rather than at least `n`.
        waiting: Called once if the ranks are not ready yet.
    """
    return _pool.lease(n, exact, waiting)


def client() -> Any:
    """An ipyparallel Client whose engines are the default number of ranks, in rank order."""
    return _pool.client()


def _disown() -> None:
    """A forked child must neither use nor stop its parent's cluster."""
    global _pool
    _inherited.append(_pool)  # collecting it would close the parent's connections
    _pool = Pool()


_inherited: list[Pool] = []
atexit.register(lambda: _pool.stop_at_exit())
if hasattr(os, "register_at_fork"):  # Windows is refused later, in words
    os.register_at_fork(after_in_child=_disown)
