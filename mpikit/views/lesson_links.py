"""Links from a notebook's output to the lessons. They are relative, so they name no machine."""

import glob
import json
import os
from pathlib import Path
from urllib.parse import quote

from IPython.core.getipython import get_ipython
from jupyter_core.paths import jupyter_runtime_dir


def address(lesson: str, heading: str) -> str:
    """Return the address of a lesson's section, or "" if Jupyter could not open the lesson."""
    shell = get_ipython()
    if shell is None:
        return ""
    here = Path(shell.starting_dir)  # the notebook's folder, also after %cd
    file = _nearest(f"{lesson}.ipynb", here)
    if file is None:
        return ""
    path = quote(os.path.relpath(file, here))
    # This is how Jupyter names a heading. It would not decode a quoted one.
    anchor = heading.replace("`", "").replace(" ", "-")
    return f"{path}#{anchor}" if anchor else path


def _nearest(name: str, here: Path) -> Path | None:
    """Find a file in this folder or one that the server shows above it, or in their subfolders."""
    root = _server_root() or here
    above = [folder for folder in here.parents if folder.is_relative_to(root)]
    for folder in (here, *above):
        for pattern in (glob.escape(name), f"*/{glob.escape(name)}"):
            if found := glob.glob(pattern, root_dir=folder):
                return folder / min(found)
    return None


def _server_root() -> Path | None:
    """Return the top folder of the Jupyter server that started this kernel, if one did."""
    description = Path(jupyter_runtime_dir(), f"jpserver-{os.environ.get('JPY_PARENT_PID')}.json")
    try:
        return Path(json.loads(description.read_bytes())["root_dir"]).resolve()
    except (OSError, ValueError, KeyError):
        return None
