"""Hooks through which a front end follows a run while it goes on."""

from mpikit.trace.model import Trace


class Observer:
    """Ignores everything: override what you need. Hooks run in the thread that called `run`."""

    # Whether `output` gets every byte, and not only the 4 MB of each stream that a Run keeps.
    whole_output = False

    def starting(self) -> None:
        """The run has to wait for ranks to start."""

    def output(self, rank: int, stream: str, text: str) -> None:
        """A rank wrote to "stdout" or "stderr". The text may end in the middle of a line."""

    def display(self, rank: int, bundle: dict[str, str]) -> None:
        """A rank's trailing expression or figure, as a MIME bundle (a PNG is in base64)."""

    def progress(self, trace: Trace) -> None:
        """The trace so far: after a second, then twice a second, or less often if it is large."""
