"""The view that `mpikit.client()[:]` returns."""

import contextlib
from collections.abc import Iterator
from typing import Any

import ipyparallel
import traitlets


class RankView(ipyparallel.DirectView):  # type: ignore[misc]
    """ipyparallel's view of some engines, whose magics are recorded.

    Attributes:
        block_was_set: Whether the learner has set `block`. Until then, %%px blocks.
    """

    block_was_set = False

    def __init__(self, client: Any, socket: Any, targets: Any, **flags: Any) -> None:
        super().__init__(client=client, socket=socket, targets=targets, **flags)
        self.block_was_set = "block" in flags

    @traitlets.validate("block")
    def _note_block(self, proposal: Any) -> Any:
        self.block_was_set = True
        return proposal.value

    @contextlib.contextmanager
    def temp_flags(self, **flags: Any) -> Iterator[None]:
        """Set flags for the length of a block, as `map_sync` does, and leave no trace of that."""
        was_set = self.block_was_set
        try:
            with super().temp_flags(**flags):
                yield
        finally:
            self.block_was_set = was_set

    def activate(self, suffix: str = "") -> None:
        """Let %%px and its relatives run on this view's engines."""
        # By name: the magics are in a layer above this one.
        traitlets.import_item("mpikit.magics.px_magics.activate")(self, suffix)
