"""What try_binder.sh runs: every lesson beside JupyterLab, with memory and ports watched."""

import contextlib
import re
import subprocess
import sys
import threading
import time
from ipaddress import ip_address
from pathlib import Path

import nbformat
import psutil
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

LIMIT_MB = 2000
samples = []  # of memory, in MB
addresses = set()  # on which any process listened, with its name


def watch():
    """Sample the memory and the ports of this script's descendants.

    Shared pages count once (PSS), as in a container's account.
    """
    while True:
        with contextlib.suppress(psutil.Error):
            family = psutil.Process().children(recursive=True)
            addresses.update(
                (socket.laddr.ip, each.name())
                for each in family
                for socket in each.net_connections()
                if socket.status == psutil.CONN_LISTEN
            )
            samples.append(sum(each.memory_full_info().pss for each in family) // 10**6)
        time.sleep(0.5)


def run_lesson(lesson):
    """Run a lesson from top to bottom, and say whether it went well."""
    began = time.monotonic()
    first_sample = len(samples)
    notebook = nbformat.read(lesson, as_version=4)
    fault = ""
    try:
        NotebookClient(
            notebook, timeout=900, resources={"metadata": {"path": "notebooks"}}
        ).execute()
    except CellExecutionError as error:
        fault = str(error)[-1500:]
    peak = max(samples[first_sample:], default=0)
    print(f"{lesson.stem:28} {time.monotonic() - began:5.0f} s {peak:5} MB", fault, flush=True)
    return not fault and peak < LIMIT_MB


def main(names):
    lessons = [Path("notebooks", f"{name}.ipynb") for name in names]
    lessons = lessons or sorted(Path("notebooks").glob("*.ipynb"))
    command = ["jupyter-lab", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            matches = (re.search(r"http://\S+\?", line) for line in server.stderr)
            address = next(filter(None, matches)).group()
            print("JupyterLab opens on", address)
            assert address.endswith("/lab/tree/notebooks/index.ipynb?")
            threading.Thread(target=watch, daemon=True).start()
            well = [run_lesson(lesson) for lesson in lessons]
        finally:
            server.terminate()
    print(f"{sum(well)} of {len(well)} notebooks ran; at most {max(samples)} MB")
    exposed = sorted((ip, name) for ip, name in addresses if not ip_address(ip).is_loopback)
    print("Listened beyond loopback:", exposed or "nothing")
    return 0 if all(well) and not exposed else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
