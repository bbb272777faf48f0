"""Helpers for tests that start Python processes and watch what they leave behind."""

import os
import subprocess
import sys
import time

import psutil

from mpikit.cluster.processes import alive


def eventually(condition, seconds=60):
    """Wait until `condition()` is true, and return its result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def living(processes):
    """Those of the processes that can still run."""
    return [process for process in processes if alive(process)]


def descendants(pid=None):
    """The living descendants of a process, by default this one."""
    return living(psutil.Process(pid).children(recursive=True))


def mpikit_command(*words, before=(), python=sys.executable, cwd=None, **variables):
    """Run `mpikit WORDS` in a new process, under the command `before`, with more `variables`."""
    return subprocess.run(
        [*before, python, "-m", "mpikit", *map(str, words)],
        env={**os.environ, **{name: str(value) for name, value in variables.items()}},
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )


def own_namespaces(setup):
    """A command prefix: a private host name and mounts, changed by the shell commands `setup`."""
    unshare = ["unshare", "--map-root-user", "--mount", "--uts"]
    return [*unshare, "sh", "-ec", f'{setup}; exec "$@"', "sh"]
