"""The kernel's side of the ranks: start them, lend them to a run, replace them.

Read the modules in this order:

    pool.py         lends ranks to one run at a time (ranks.py), and orders new ones
    client_pool.py  does the same for %%px and the client, and keeps their variables (variables.py)
    reuse.py        decides whether ranks may serve another run, and says why not
    provisioner.py  carries out the pool's orders in a background thread
    rehearsal.py    makes the first run of new ranks quicker, while nobody needs them
    launch.py       one set of ranks: local_launch.py here, remote_launch.py on other hosts
    services.py     what outlasts the ranks: a folder, the keepers, the controller, our clients
    clients.py      those clients, with their views (rank_view.py) and results (finished_result.py)
    debug.py        shows the log of all these steps

keeper.py, stub.py and controller.py each run as a process of their own.
"""

import atexit
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import psutil

from mpikit.cluster.client_pool import ClientPool, PartRanks
from mpikit.cluster.pool import ClusterStatus, Pool
from mpikit.cluster.pool import check_ranks as check_ranks
from mpikit.cluster.ranks import Ranks

_pool = Pool()
_client_pool = ClientPool(_pool)
_inherited_pools: list[Pool] = []


def start(n: int | None = None) -> None:
    """Start at least `n` ranks in the background, and return at once."""
    _pool.start(n)


def stop() -> None:
    """End every process of the cluster and remove its files. The next run starts it again."""
    _client_pool.stop()
    _pool.stop()


def restart() -> None:
    """Stop the cluster, and start it in the background with the settings as they are now."""
    stop()
    start()


def renew() -> bool:
    """Replace every process of the runs' cluster that a program could have changed.

    This is far quicker than a restart, since the keepers stay. Return whether it is certain that
    the earlier ranks have left no process below the keepers, and no file in the cluster's folder.
    """
    return _pool.renew()


def keepers() -> list[psutil.Process]:
    """Return the keepers of the runs' cluster, which are children of this process."""
    return _pool.keepers()


def replace_px_ranks() -> None:
    """Give %%px new ranks, with the same variables and nothing open. This does not wait."""
    _client_pool.replace_ranks()


def status() -> ClusterStatus:
    """Say what the cluster is doing."""
    of_runs = _pool.status()
    now = _client_pool.status() if of_runs.state == "stopped" else of_runs
    return replace(now, px_ranks=_client_pool.ranks_with_variables())


def default_ranks() -> int:
    """Return how many ranks a run has unless it says otherwise."""
    return _pool.default_ranks()


def set_default_ranks(n: int) -> None:
    """Set how many ranks a run has unless it says otherwise."""
    _pool.set_default_ranks(n)


def lease(
    n: int, exact: bool = False, waiting: Callable[[], None] | None = None
) -> AbstractContextManager[Ranks]:
    """Borrow ranks for one run, in a `with` block. Threads take turns.

    Args:
        n: How many ranks.
        exact: COMM_WORLD must have exactly `n` ranks, rather than at least `n`.
        waiting: Called once if the ranks are not ready yet.
    """
    return _pool.lease(n, exact, waiting)


def lease_for_part() -> AbstractContextManager[PartRanks]:
    """Borrow the client's ranks for one %%px cell, in a `with` block."""
    return _client_pool.lease_for_part()


def client() -> Any:
    """Return an ipyparallel Client whose engines are the default number of ranks, in rank order."""
    return _client_pool.client()


def _give_child_its_own_pool() -> None:
    """Keep a forked child from using or stopping its parent's cluster."""
    global _pool, _client_pool
    _inherited_pools.append(_client_pool)  # collecting the two would close the parent's connections
    _pool = Pool()
    _client_pool = ClientPool(_pool)


atexit.register(lambda: _pool.stop_at_exit())
atexit.register(lambda: _client_pool.stop_at_exit())
if hasattr(os, "register_at_fork"):  # Windows has none, and gets a clear error at the first start
    os.register_at_fork(after_in_child=_give_child_its_own_pool)
