"""`%%px` and its relatives: ipyparallel's own magics, whose blocking cells mpikit runs."""

import re
from argparse import Namespace
from typing import Any

import ipyparallel
from ipyparallel.client.magics import ParallelMagics
from ipyparallel.client.view import View
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic_arguments import parse_argstring

from mpikit import cluster, libraries
from mpikit.cluster.clients import KernelClient, is_closed
from mpikit.cluster.rank_view import RankView
from mpikit.magics.px_cells import PxCells, px_cells

libraries.require("ipyparallel", ParallelMagics, "cell_px parallel_execute pxrun_nodes")

_NOT_BLOCKING = "Not recorded or checked, because this cell does not block."
_MAGIC_OF_THE_KERNEL = re.compile(r"\s*%%?(px|mpi|exercise|cluster|hint|solution|progress)")


def register(shell: InteractiveShell) -> None:
    """Give a notebook `%%px` on all of mpikit's ranks, unless it has `%%px` already."""
    if not shell.find_line_magic("px"):
        shell.register_magics(PxMagics(shell, None))


def activate(view: RankView, suffix: str) -> None:
    """Give the running notebook, if there is one, `%%px` on this view."""
    if InteractiveShell.initialized():
        shell = InteractiveShell.instance()
        shell.register_magics(PxMagics(shell, view, suffix))


class PxMagics(ParallelMagics):  # type: ignore[misc]
    """ipyparallel reads the options, and runs a cell that does not block. `PxCells` runs others."""

    def __init__(self, shell: InteractiveShell, view: RankView | None, suffix: str = "") -> None:
        """With no view, one is made when it is first needed, so no ranks are taken before."""
        self._cells: PxCells = px_cells(shell)
        self._options: Namespace | None = None  # of the %%px cell that is running
        self._view: Any = None
        # The view's targets if they are all the ranks, as in `client[:]`.
        self._all_ids = (
            view.targets if view is not None and view.targets == view.client.ids else None
        )
        super().__init__(shell, view, suffix)

    @property
    def view(self) -> Any:
        """The view. If its client is closed, a new one takes its place."""
        old = self._view
        is_another_clusters = old is not None and not isinstance(old, RankView)
        if old is None or (is_another_clusters and is_closed(old.client)):
            self._view = (_client_of_another_cluster(self.shell) or cluster.client()).direct_view()
            self._view.block = True
        elif isinstance(old, RankView) and old.client.closed:
            flags = {"block": old.block} if old.block_was_set else {}
            self._view = cluster.client().direct_view(**flags)
            self._view.targets = old.targets
        self._follow_number_of_ranks()
        return self._view

    @view.setter
    def view(self, view: Any) -> None:
        self._view = view

    def cell_px(self, line: str = "", cell: str = "") -> Any:
        """Run the cell on the ranks."""
        options = _parse_options(line)
        self._options = options
        try:
            result = super().cell_px(line, cell)
            return None if self._blocks(options.block) else result
        finally:
            self._options = None

    cell_px.parser = ParallelMagics.cell_px.parser  # type: ignore[attr-defined]
    cell_px.__doc__ = ParallelMagics.cell_px.__doc__

    def parallel_execute(self, cell: str, **given: Any) -> Any:
        """Run a cell, a %px line or a cell under %autopx."""
        options = self._options or _parse_options("")
        self._options = None  # with --local, the cell may have %px lines of its own
        view = self.view
        if not isinstance(view, RankView):
            return super().parallel_execute(cell, **given)
        if not self._blocks(options.block):
            self._cells.say(_NOT_BLOCKING)
            return super().parallel_execute(cell, **given)

        streams = self.stream_output if options.stream is None else options.stream
        shown_later = options.local and (view.block or options.block)  # by ipyparallel's cell_px
        if self.verbose:
            print(f"Parallel execution on engine(s): {view.targets}")

        def keep(result: Any) -> None:
            self.last_result = result
            if options.save_name:
                self.shell.user_ns[options.save_name] = result
            if not streams and not shown_later:
                result.display_outputs(options.groupby)

        shows_output = streams and not shown_later
        if not self._cells.run(cell, view, shows_output, bool(options.save_name), keep):
            return super().parallel_execute(cell, **given | {"block": not options.local})
        return self.last_result if options.local or not (view.block or options.block) else None

    def pxrun_nodes(self, *args: Any, **kwargs: Any) -> bool:
        """Run a cell under %autopx. One that starts with a magic such as %%px is left to that."""
        cell = self._px_cell
        if not _MAGIC_OF_THE_KERNEL.match(cell):
            return bool(super().pxrun_nodes(*args, **kwargs))
        try:
            self.shell.ex(self.shell.transform_cell(cell))
        except Exception:
            self.shell.showtraceback()
            return True
        return False

    def _follow_number_of_ranks(self) -> None:
        """Let a view of all the ranks stay one after `%cluster -n`."""
        ids = self._all_ids
        if ids and len(ids) != cluster.default_ranks() and self._view.targets == ids:
            self._view.targets = self._all_ids = self._view.client.ids

    def _blocks(self, option: bool | None) -> bool:
        """Whether a cell blocks. Only such a cell is recorded, so that is the default here."""
        view = self.view
        if option is not None:
            return option
        return bool(view.block) or (isinstance(view, RankView) and not view.block_was_set)


def _parse_options(line: str) -> Namespace:
    """Read the first line of a %%px cell. Output that is to be grouped cannot be streamed."""
    options: Namespace = parse_argstring(ParallelMagics.cell_px, line)
    if options.groupby != "type" or "--group" in line:
        options.stream = False
    return options


def _client_of_another_cluster(shell: InteractiveShell) -> Any:
    """Find a client that the notebook has connected since it loaded mpikit, if there is one.

    A notebook's first client takes %%px by itself, but not if that magic exists.
    """
    for value in list(shell.user_ns.values()):
        client = value.client if issubclass(type(value), View) else value
        is_client = issubclass(type(client), ipyparallel.Client)
        if is_client and not isinstance(client, KernelClient) and not is_closed(client):
            return client
    return None
