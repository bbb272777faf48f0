"""The ranks of `%%px` and `mpikit.client()`, whose variables outlast them.

They are not those of `%%mpi`, so neither kind of cell can disturb the other.
"""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mpikit.cluster import interrupts, reuse
from mpikit.cluster.launch import Launch
from mpikit.cluster.pool import Pool
from mpikit.cluster.provisioner import Order
from mpikit.cluster.ranks import Ranks, run_folder
from mpikit.cluster.variables import Variables
from mpikit.settings import Settings, settings

if TYPE_CHECKING:
    from mpikit.cluster.clients import LearnerClient


class PartRanks(Ranks):
    """All of the client's ranks, for the length of one %%px cell.

    Attributes:
        client: The learner's.
        variables: Knows what the latest replacement of the ranks lost.
        launch_name: Another name means other ranks, on which nothing is open.
    """

    def __init__(
        self, launch: Launch, folder: Path, client: "LearnerClient", variables: Variables
    ) -> None:
        super().__init__(launch, launch.size, folder)
        self.client = client
        self.variables = variables
        self.launch_name = launch.folder.name

    @interrupts.deferred()
    def submit(self) -> None:
        """Send the job through the learner's client, so that it follows a `push` sent before."""
        self._launch.submit(self.n, self.folder, self.client)

    @interrupts.deferred()
    def kill_unless_reusable(self, outcome: reuse.Outcome) -> None:
        """Only halt the ranks. They are killed once their variables have been copied out."""
        if reuse.why_not_go_on(outcome):
            self.variables.halt()

    def must_be_replaced(self) -> bool:
        """Whether new ranks will take the place of these, when the lease ends."""
        return reuse.why_not_go_on(self._launch.last_run) is not None


class ClientPool(Pool):
    """A pool whose ranks serve one long program."""

    def __init__(self, pool_of_runs: Pool) -> None:
        super().__init__()
        self._pool_of_runs = pool_of_runs
        self._variables = Variables()

    def default_ranks(self) -> int:
        """Return how many ranks the client has at its next use."""
        return self._pool_of_runs.default_ranks()

    def client(self) -> "LearnerClient":
        """Return the learner's client, with ranks ready. It calls this itself before each use."""
        with self._turn:
            _, client = self._ready()
            return client

    @contextlib.contextmanager
    def lease_for_part(self) -> Iterator[PartRanks]:
        """Lend the ranks to one %%px cell: see `mpikit.cluster.lease_for_part`."""
        with self._turn:
            launch, client = self._ready()
            with run_folder(launch) as folder:
                try:
                    yield PartRanks(launch, folder, client, self._variables)
                finally:
                    self._take_back(launch)

    def stop(self) -> None:
        """Stop the ranks and the controller, and forget the variables."""
        self._variables.forget()
        super().stop()

    def stop_at_exit(self) -> None:
        """Stop without copying the variables."""
        self._variables.forget()
        super().stop_at_exit()

    def shut_down(self) -> None:
        """Stop the ranks and forget their variables, but let the client go on working."""
        self._variables.forget()
        order = self._place(Order(0, self._order.settings), "the learner shuts the engines down")
        interrupts.wait(order.done)

    def replace_ranks(self) -> None:
        """Order new ranks, if there are any now. They get the variables."""
        with self._turn:
            if launch := self._order.launch:
                self._replace(launch)

    def ranks_with_variables(self) -> int:
        """Return how many ranks have variables, in memory or copied out. 0 if there are none."""
        return self._variables.size

    def _ready(self) -> tuple[Launch, "LearnerClient"]:
        """Return ranks that have their variables, and the client that is attached to them."""
        self._apply_settings()
        n = self.default_ranks()
        if not self._order.settings:
            self._take_over(self._pool_of_runs)
        if self._variables.size not in (0, n):
            _tell(self._variables.forget_because(f"the number of ranks is now {n}"))
        launch = self._wait_for_ranks(n, True, self._objection)
        from mpikit.cluster.clients import LearnerClient  # not sooner: see `start`

        services = launch.services
        if not services.learner_client or services.learner_client.closed:
            info = services.connection_info() or {}
            services.learner_client = LearnerClient(info, services.folder, self)
        services.learner_client.attach(launch, services.engines)
        _tell(self._variables.move_to(launch))
        return launch, services.learner_client

    def _objection(self, launch: Launch) -> str | None:
        return reuse.why_not_go_on(launch.last_run) or launch.lost_process()

    def _why_not_keep(self, launch: Launch) -> str | None:
        return reuse.why_not_go_on(launch.last_run)

    def _replace(self, launch: Launch) -> None:
        """Leave the killing to the order's thread, since the variables are copied out first."""
        order = Order(launch.size, launch.services.settings, for_runs=False)
        self._place(order, "for the next %%px cell")

    def _stop_idle_ranks(self, reason: str) -> None:
        """Keep the controller, which the learner's client needs, and the variables' folder."""
        self._variables.why_replaced = f"{reason} (MPIKIT_IDLE_SECONDS)"
        self._place(Order(0, self._order.settings), reason)

    def _settings(self) -> Settings:
        """Keep the settings while there are variables: a new controller would lose them."""
        in_use = self._order.settings if self._variables.size else None
        return in_use or settings()


def _tell(notice: str) -> None:
    """Show the learner what was lost, under whichever cell uses the ranks first."""
    if notice:
        print(notice, file=sys.stderr, flush=True)
