"""Complete and explain the names in a cell for the ranks, without mpi4py.MPI in this process.

Importing that would initialise MPI here. With initialisation turned off, it would break the
learner's own import. So only other processes import it.
"""

import functools
import os
import re
import subprocess
import sys
from typing import Any

_READY_MADE = """\
import numpy as np
from mpi4py import MPI
comm = MPI.COMM_WORLD
rank = size = 0
"""
_FULL_NAMES = {"comm": "mpi4py.MPI.Intracomm", "MPI": "mpi4py.MPI", "np": "numpy"}
_PREDEFINED_COMM = re.compile(r"COMM_(WORLD|SELF)\b")  # whose properties would call MPI
_DOTTED_NAME = re.compile(r"(?<![\w.])([^\W\d]\w*)((?:\.\w*)*)\Z")
_PRINT_DOCSTRING = """
import inspect, pydoc, sys
found = pydoc.locate(sys.argv[1])
if isinstance(found, int):
    print(f"A constant. Its value here is {found}.")
elif found is not None:
    print(inspect.getdoc(found) or "")
"""
_PATIENCE = 20  # seconds


def name_at_end(text: str) -> tuple[str, str]:
    """Split the dotted name that ends the text: "comm" and ".Sen". Both are empty if none does."""
    match = _DOTTED_NAME.search(text.rpartition("\n")[2])
    return (match[1], match[2]) if match else ("", "")


def completions(text: str) -> list[Any]:
    """Return jedi's completions of a cell's text up to the cursor."""
    found = _script(text).complete()
    root, rest = name_at_end(text)
    if not found and rest and _is_a_communicators_name(root):  # a parameter, or from another cell
        found = _script(f"comm{rest}").complete()
    if text.endswith("."):
        return [each for each in found if not each.name.startswith("_")]
    return list(found)


def help_text(name: str, cell: str = "") -> str:
    """Return the help for a dotted name, as it is meant at the end of a cell; "" if it has none."""
    root, dot, rest = name.partition(".")
    text = _docstring(_FULL_NAMES[root] + dot + rest) if root in _FULL_NAMES else ""
    for found in () if text else _script(f"{cell}\n{name}").infer()[:1]:
        is_compiled = (found.full_name or "").startswith(("mpi4py.", "numpy."))  # jedi reads stubs
        text = _docstring(found.full_name) if is_compiled else found.docstring()
    if not text and rest and _is_a_communicators_name(root):
        text = _docstring(f"{_FULL_NAMES['comm']}.{rest}")
    return f"{name}\n\n{text}" if text else ""


def _is_a_communicators_name(name: str) -> bool:
    return "comm" in name.lower()


def _script(text: str) -> Any:
    import jedi  # slow, and needed only once the learner asks

    project = jedi.Project(os.curdir)
    return jedi.Script(_READY_MADE + text, environment=_jedis_process(), project=project)


@functools.cache
def _jedis_process() -> Any:
    """The Python in which jedi imports compiled modules. It ends when this process does."""
    import jedi

    return jedi.create_environment(sys.executable, safe=False, env_vars=_without_initialisation())


@functools.cache
def _docstring(full_name: str) -> str:
    name = _PREDEFINED_COMM.sub("Intracomm", full_name)
    printed = subprocess.run(
        [sys.executable, "-P", "-X", "utf8", "-c", _PRINT_DOCSTRING, name],
        env=_without_initialisation(),
        capture_output=True,
        encoding="utf-8",
        timeout=_PATIENCE,
    )
    return printed.stdout.strip()


def _without_initialisation() -> dict[str, str]:
    return {**os.environ, "MPI4PY_RC_INITIALIZE": "0"}
