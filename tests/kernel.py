"""Run a notebook in this interpreter's kernel, whichever kernels the user has installed."""

import sys

from jupyter_client import AsyncKernelManager
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient


def execute(notebook, folder, store_widget_state=False):
    """Run the notebook's cells in `folder`, and fill in their outputs."""
    manager = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    assert manager.kernel_spec.argv[0] in (sys.executable, "python")
    client = NotebookClient(
        notebook, km=manager, timeout=300, store_widget_state=store_widget_state
    )
    client.execute(cwd=str(folder), cleanup_kc=True)


def plain_text(cell):
    """All that the cell printed and showed."""
    return "".join(
        output.get("text") or output.get("data", {}).get("text/plain", "")
        for output in cell.outputs
    )
