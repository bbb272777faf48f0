"""`mpikit doctor`: try the installation, and name the cause and the cure of what is wrong."""

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import mpikit
from mpikit import cluster
from mpikit.cli import lab
from mpikit.cli.common import FAULT, OK
from mpikit.cluster import causes
from mpikit.errors import MpikitError
from mpikit.settings import settings

_PROGRAM = "assert comm.allreduce(rank) == size * (size - 1) // 2"
# The JupyterLab extensions that draw a timeline, and the packages that bring them.
_EXTENSIONS = {
    "@jupyter-widgets/jupyterlab-manager": "jupyterlab_widgets",
    "anywidget": "anywidget",
}
# Run by the Python that serves Jupyter, which need not have mpikit. JupyterLab's own
# readers of these files take seconds to import.
_ASK_JUPYTER = """
import importlib.metadata, json, pathlib
from jupyter_client.manager import KernelManager
from jupyter_core.paths import jupyter_config_path, jupyter_path
importlib.metadata.version("jupyterlab")
disabled = {}
for folder in reversed(jupyter_config_path()):
    for file in pathlib.Path(folder).glob("labconfig/page_config.json"):
        names = json.loads(file.read_bytes()).get("disabledExtensions", {})
        disabled.update(names if isinstance(names, dict) else dict.fromkeys(names, True))
manager = KernelManager(kernel_name="python3")
print(json.dumps({
    "kernel": manager.format_kernel_cmd()[0],
    "spec": manager.kernel_spec.resource_dir,
    "folders": jupyter_path("labextensions"),
    "disabled": [name for name, off in disabled.items() if off],
}))
"""


@dataclass(frozen=True)
class Check:
    """A "problem" stops the course from working; a "warning" only might."""

    verdict: Literal["ok", "warning", "problem"]
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.verdict:8} {self.subject:14}" + textwrap.indent(self.text, " " * 23)[23:]


def add_commands(commands: Any) -> None:
    text = "try the installation, and say how to mend what is wrong"
    commands.add_parser("doctor", help=text, description=text).set_defaults(handler=_doctor)


def _doctor(_: argparse.Namespace) -> int:
    verdicts = []
    for check in examine():
        print(check, flush=True)
        verdicts.append(check.verdict)
    return FAULT if "problem" in verdicts else OK


def examine() -> Iterator[Check]:
    """Every check, as it is made."""
    yield Check("ok", "Python", f"{sys.version.split()[0]} at {sys.executable}")
    for check in _CHECKS:
        yield from check()


def check_ranks() -> Iterator[Check]:
    try:
        run = mpikit.run(_PROGRAM, timeout=60)
    except MpikitError as error:
        yield Check("problem", "ranks", str(error))
    else:
        if run.ok:
            yield Check("ok", "ranks", f"{run.n} started and exchanged messages, on {run.library}")
        else:
            yield Check("problem", "ranks", f"They started, but failed:\n{run.findings[0]}")
    finally:
        cluster.stop()


def check_host_name() -> Iterator[Check]:
    fault = causes.host_name()
    yield Check("warning" if fault else "ok", "host name", fault or "has an address")


def check_shared_memory() -> Iterator[Check]:
    most = settings().max_ranks
    fault = causes.shared_memory(most)
    yield Check("warning" if fault else "ok", "shared memory", fault or f"enough for {most} ranks")


def check_jupyter() -> Iterator[Check]:
    """The Jupyter that `mpikit lab` starts must work. Another one on PATH need not."""
    yield from _check_server(sys.executable, lab.environment(), "problem")
    command = shutil.which("jupyter-lab")
    python = command and Path(command).resolve().with_name("python3")
    if python and python.exists() and python.parent != Path(sys.executable).parent.resolve():
        for check in _check_server(str(python), dict(os.environ), "warning"):
            if check.verdict != "ok":
                text = f"With {command}, though not with `mpikit lab`:\n{check.text}"
                yield Check(check.verdict, check.subject, text)


def _check_server(
    python: str, environment: dict[str, str], bad: Literal["warning", "problem"]
) -> Iterator[Check]:
    worked, answer = _ask(python, _ASK_JUPYTER, environment)
    if not worked:
        cure = shlex.join([python, "-m", "pip", "install", "jupyterlab", "ipykernel"])
        yield Check(bad, "JupyterLab", f"It cannot start: {answer}\nMend it with:  {cure}")
        return
    found = json.loads(answer)
    faults = {
        "kernel": _kernel_fault(found["kernel"], found["spec"], environment),
        "widgets": _widget_fault(python, found["folders"], found["disabled"]),
    }
    well = {"kernel": "runs in this environment", "widgets": "installed in JupyterLab"}
    for subject, fault in faults.items():
        yield Check(bad if fault else "ok", subject, fault or well[subject])


def _kernel_fault(kernel: str, spec: str, environment: dict[str, str]) -> str | None:
    worked, prefix = _ask(kernel, "import sys; print(sys.prefix)", environment)
    if worked and Path(prefix).resolve() == Path(sys.prefix).resolve():
        return None
    install = shlex.join([sys.executable, "-m", "ipykernel", "install", "--user", "--name=mpikit"])
    return (
        f"The python3 kernel, defined in {spec}, is from another environment: it runs {kernel}, "
        f"and mpikit is in {sys.prefix}.\nAdd a kernel, and choose it in each notebook:  {install}"
    )


def _widget_fault(python: str, folders: list[str], disabled: list[str]) -> str | None:
    missing = [
        package
        for name, package in _EXTENSIONS.items()
        if not any(Path(folder, name, "package.json").exists() for folder in folders)
    ]
    if missing:
        command = [python, "-m", "pip", "install", "--force-reinstall", "--no-deps", *missing]
        what = f"Widgets are missing from JupyterLab ({', '.join(missing)})"
    elif off := [name for name in _EXTENSIONS if name in disabled]:
        command = [str(Path(python).with_name("jupyter")), "labextension", "enable", off[0]]
        what = f"Widgets are disabled in JupyterLab ({off[0]})"
    else:
        return None
    return f"{what}, so timelines cannot be drawn.\nMend it with:  {shlex.join(command)}"


def _ask(python: str, code: str, environment: dict[str, str]) -> tuple[bool, str]:
    """Whether the code ran, and the last line of its output or of its error."""
    try:
        reply = subprocess.run(
            [python, "-c", code],
            env=environment,
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=120,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        return False, str(error)
    text = reply.stderr if reply.returncode else reply.stdout
    return not reply.returncode, text.strip().rpartition("\n")[2]


_CHECKS: list[Callable[[], Iterator[Check]]] = [
    check_ranks,
    check_host_name,
    check_shared_memory,
    check_jupyter,
]
