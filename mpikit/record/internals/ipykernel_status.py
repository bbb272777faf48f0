"""Keep an engine from announcing that it is busy or idle, for calls of which nobody wants that."""

from typing import Any

from mpikit.job import UNANNOUNCED


def leave_out_for_our_calls() -> None:
    """Publish no status for a call that the kernel has marked. Each costs as much as its reply."""
    from ipyparallel.engine.kernel import IPythonParallelKernel

    publish = getattr(IPythonParallelKernel, "_publish_status", None)

    def publish_unless_ours(kernel: Any, status: str, channel: str, parent: Any = None) -> None:
        request = parent or kernel.get_parent(channel)
        if publish and UNANNOUNCED not in request.get("metadata", ()):
            publish(kernel, status, channel, parent)

    IPythonParallelKernel._publish_status = publish_unless_ours
