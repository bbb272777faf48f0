"""Spare an engine the work that ipykernel does around each call, where nobody needs it."""

from typing import Any

from ipykernel.iostream import OutStream
from ipyparallel.engine.kernel import IPythonParallelKernel

from mpikit.job import UNANNOUNCED


class _Stream(OutStream):
    """An engine's standard output or error, which is flushed only if it has been written to.

    ipykernel flushes four times after each call, and waits for another thread each time.
    """

    _has_text = False

    def write(self, string: str) -> Any:
        """Write, and remember that."""
        count = super().write(string)
        self._has_text = True
        return count

    def flush(self) -> None:
        """Send what has been written since the last flush."""
        if self._has_text:
            self._has_text = False
            super().flush()  # type: ignore[no-untyped-call]


def lighten(engine: Any) -> None:
    """Make the calls of an engine cheaper. Use it before the engine starts."""
    engine.log.setLevel(engine.log_level)  # or it makes a record of every step, for no handler
    if engine.out_stream_factory is OutStream:
        engine.out_stream_factory = _Stream
    _leave_out_status()


def _leave_out_status() -> None:
    """Do not announce "busy" and "idle" around a call that the kernel has marked."""
    publish = getattr(IPythonParallelKernel, "_publish_status", None)

    def publish_unless_ours(kernel: Any, status: str, channel: str, parent: Any = None) -> None:
        request = parent or kernel.get_parent(channel)
        if publish and UNANNOUNCED not in request.get("metadata", ()):
            publish(kernel, status, channel, parent)

    IPythonParallelKernel._publish_status = publish_unless_ours
