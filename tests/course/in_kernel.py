"""Run in a lesson's kernel, to note each cell's Run and to hand the results to the tests."""

import dataclasses
import functools
import pickle
from contextlib import suppress
from pathlib import Path

import cloudpickle
from IPython import get_ipython

import mpikit
from mpikit.runs import runner

runs = {}  # by the execution count of the cell


def note_runs():
    """From now on, keep the last Run that each cell makes."""
    real_run = runner.run
    made = []

    @functools.wraps(real_run)
    def noting_run(*args, **options):
        made.append(real_run(*args, **options))
        return made[-1]

    def after_cell(result):
        if made:
            runs[result.execution_count] = made[-1]
            made.clear()

    runner.run = noting_run
    get_ipython().events.register("post_run_cell", after_cell)


def finish(path):
    """Write the runs and the notebook's variables, each as a pickle, and stop the ranks."""
    shell = get_ipython()
    variables = {}
    for name, value in shell.user_ns.items():
        if not name.startswith("_") and name not in shell.user_ns_hidden:
            with suppress(Exception):  # a widget or a client, which no test reads
                variables[name] = _pickled(value)
    pickled_runs = {count: _pickled(run) for count, run in runs.items()}
    Path(path).write_bytes(pickle.dumps((pickled_runs, variables)))
    mpikit.cluster.stop()


def _pickled(value):
    """Pickle a value. A Run goes without its reruns, which no test reads."""
    if isinstance(value, mpikit.Run):
        value = dataclasses.replace(value, reruns=[])
    return cloudpickle.dumps(value)
