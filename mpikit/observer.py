"""Hooks through which a front end follows a run while it goes on."""

from typing import Any

from mpikit.trace.events import Display
from mpikit.trace.model import Trace


class Observer:
    """Is told of a run's output and progress. Each hook does nothing until you override it.

    The hooks are called in the thread that called `mpikit.run`.
    """

    # Whether `output` gets every byte, and not only the 4 MB of each stream that a Run keeps.
    whole_output = False

    def starting(self) -> None:
        """Handle the news that the run must wait for its ranks to start."""

    def output(self, rank: int, stream: str, text: str) -> None:
        """Handle what a rank wrote to "stdout" or "stderr". It may end in the middle of a line."""

    def display(self, rank: int, bundle: dict[str, Any]) -> None:
        """Handle what a rank displayed: a MIME bundle, with any PNG in base64."""

    def display_event(self, rank: int, event: Display) -> None:
        """Handle a display, an update of one, or `clear_output`. This passes any bundle on."""
        if event.bundle:
            self.display(rank, event.bundle)

    def caught_up(self) -> None:
        """Handle the news that there is no more output for now. This comes many times a second."""

    def progress(self, trace: Trace) -> None:
        """Handle the trace so far.

        This is called after a second, and then twice a second, or less often if the trace is large.
        """
