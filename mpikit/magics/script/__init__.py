"""`%%mpi --script FILE`: write a cell as a script that runs under plain mpiexec, without mpikit.

assemble.py     puts the script together, from the parts below
cells.py        a cell's text as plain Python
inputs.py       the `-i` values, with what they use: data (literals.py), and functions and classes
                (definitions.py), whose text sources.py finds
helpers.py      the functions that stand in for `display`, `%time` and the like
files.py        writes the file, unless that would lose something
"""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mpikit.magics.script import files
from mpikit.magics.script.assemble import assemble
from mpikit.prose import listing


def write_script(
    name: str, source: str, setup: Sequence[str], inputs: Mapping[str, Any], n: int
) -> str:
    """Write a cell that has no syntax error into this file, and return what to tell the learner."""
    path = Path(name).expanduser()
    script = assemble(source, setup, inputs, path)
    files.write(path, f"# Run it with: {_command(n, path.name)}\n{script.text}")
    modules = listing(module.name for module in script.modules)
    needs = f", which needs your {modules} too" if modules else ""
    return f"Wrote {path}{needs}. Run it with: {_command(n, str(path))}"


def _command(n: int, script: str) -> str:
    """Return the command that runs a script. With `-m mpi4py`, an exception ends all ranks."""
    return shlex.join(["mpiexec", "-n", str(n), "python", "-m", "mpi4py", script])
