"""How long %%px cells take, for `run.py px`. Like drawing.py, it needs Chromium."""

import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from comparing import REPEATS, Comparison, baseline_environment
from drawing import harness

RING = """\
%%px
token = comm.sendrecv(comm.rank, dest=(comm.rank + 1) % comm.size)
print(token)
"""
FIRST_CELL = "%%px\nfrom mpi4py import MPI\ncomm = MPI.COMM_WORLD"
_NEEDED = ("PATH", "OMP", "PRTE")  # of the baseline's environment, by how their names begin
STOCK = """\
import os, ipyparallel as ipp
os.environ.update({environment!r})
rc = ipp.Cluster(engines="mpi", n=4, log_level=50).start_and_connect_sync(activate=True)
"""
# The deadlock is explained as its cell ends. The last line prints the seconds from there.
AFTER_A_DEADLOCK = """\
shell = get_ipython()
shell.run_cell("%px data = np.random.random({megabytes} * 125_000); total = data.sum()")
time.sleep(1)
shell.run_cell("%px comm.recv(source=(rank + 1) % size)")
start = time.perf_counter()
shell.run_cell("%px assert len(data)").raise_error()
seconds = time.perf_counter() - start
shell.run_cell("%px assert data.sum() == total").raise_error()
clear_output()
print(seconds)
"""
# Seconds from Ctrl+Enter until a frame has shown the cell as ended, with its timeline if any.
_STOPWATCH = """(drawn) => {
    const cell = document.querySelector(".jp-Cell.jp-mod-active");
    const prompt = () => cell.querySelector(".jp-InputPrompt").textContent;
    const before = prompt();
    const afterFrame = (act) => requestAnimationFrame(() => setTimeout(act));
    window.elapsed = new Promise((done) => document.addEventListener("keydown", function go(event) {
        if (event.key !== "Enter") return;
        document.removeEventListener("keydown", go, true);
        const look = () => {
            const ended = prompt() !== before && /\\d/.test(prompt());
            const shown = !drawn || cell.querySelector("canvas[data-drawn]");
            if (ended && shown) done((performance.now() - event.timeStamp) / 1000);
            else afterFrame(look);
        };
        afterFrame(look);
    }, true));
}"""


def _ring_seconds(lab: harness.Lab, drawn: bool) -> float:
    """Return the median time from a key press to the ring's result, in the open notebook."""
    lab.run(FIRST_CELL)
    cell = lab.add(RING)
    times = []
    for _ in range(16):
        lab.cell(cell).locator(".cm-content").click()
        lab.page.evaluate(_STOPWATCH, drawn)
        lab.page.keyboard.press("Control+Enter")
        times.append(lab.page.evaluate("window.elapsed"))
        time.sleep(0.3)
    return median(times[1:])  # the first picture also loads the drawing code


def _seconds_after_a_deadlock(lab: harness.Lab, megabytes: int) -> float:
    """Return the median time from a deadlock's explanation to the end of a cell run at once."""
    cell = AFTER_A_DEADLOCK.format(megabytes=megabytes)
    outputs = (lab.run(cell).locator(".jp-OutputArea-output").last for _ in range(REPEATS))
    return median(float(output.inner_text()) for output in outputs)


def measure(folder: Path) -> Iterator[Comparison]:
    """Time %%px on mpikit's ranks and on a stock cluster, in one JupyterLab."""
    with harness.chromium() as browser, harness.jupyterlab(browser, folder) as lab:
        lab.new("stock.ipynb")
        environment = baseline_environment()
        needed = {name: environment[name] for name in environment if name.startswith(_NEEDED)}
        started = time.perf_counter()
        lab.run(STOCK.format(environment=needed))
        stock_start = time.perf_counter() - started
        stock = _ring_seconds(lab, drawn=False)
        lab.run("rc.cluster.stop_cluster_sync()")

        lab.new("mpikit.ipynb")
        lab.run("%load_ext mpikit\nimport time\nfrom IPython.display import clear_output")
        ours = _ring_seconds(lab, drawn=True)
        yield Comparison("%%px ring, key press to picture", ours, "stock, to its result", stock)
        for megabytes in (1, 100):
            what = f"variables back after a deadlock, {megabytes} MB on each rank"
            back = _seconds_after_a_deadlock(lab, megabytes)
            yield Comparison(what, back, "starting a stock cluster, with none", stock_start)
