"""`mpikit lab`: copy the course to a learner's folder, and open it in JupyterLab."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import Any, NoReturn

from mpikit.cli.common import OK
from mpikit.cluster.mpi import search_path
from mpikit.errors import BadInput

_INDEX = "index.ipynb"
_PACKAGE = Path(__file__).parents[1]
# Defaults for JupyterLab's settings: line numbers, which findings cite. A user's own settings win.
_JUPYTER_CONFIG = Path(__file__).with_name("jupyter_config")
# What working in a checkout leaves among the lessons.
_NOT_COURSE = re.compile(r"\..*|__pycache__|.*mpikit-progress\.json")


def add_commands(commands: Any) -> None:
    """Declare `mpikit lab`."""
    parser = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        description="Copy the lessons that DIR lacks, never over a file of yours, and open them.",
        epilog="What follows -- goes to JupyterLab:  mpikit lab -- --no-browser --port=9000",
    )
    parser.add_argument("dir", nargs="?", type=Path, metavar="DIR", help="default: mpikit-course")
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.set_defaults(handler=_lab)


def _lab(arguments: argparse.Namespace) -> int:
    """Copy the course, and open it unless told not to."""
    folder = arguments.dir.expanduser() if arguments.dir else _default_folder()
    copied, kept = copy_course(folder)
    print(f"The course is in {folder.absolute()} (files copied: {copied}, kept: {kept}).")
    if not arguments.copy_only:
        _open_lab(folder, arguments.passed_on)
    return OK


def course_folder() -> Path:
    """Return the lessons' folder: inside the package if installed, and beside it in a checkout."""
    installed = _PACKAGE / "notebooks"
    return installed if installed.is_dir() else _PACKAGE.parent / "notebooks"


def _default_folder() -> Path:
    """Return ./mpikit-course, unless this folder already is a copy of the course."""
    here = Path.cwd()
    is_a_copy = (here / _INDEX).exists() and (here / "00_start.ipynb").exists()
    return here if is_a_copy else here / "mpikit-course"


def copy_course(folder: Path) -> tuple[int, int]:
    """Copy what `folder` lacks. Return how many files were copied, and how many were kept."""
    files = _course_files()
    try:
        copied = [file for file in files if _copy_new(course_folder() / file, folder / file)]
    except OSError as error:
        raise BadInput(
            f"Cannot copy the course to {folder}: {error.strerror} ({error.filename or folder})."
        ) from None
    return len(copied), len(files) - len(copied)


def _course_files() -> list[Path]:
    """List the course's files, relative to its folder."""
    folder = course_folder()
    files = [path.relative_to(folder) for path in sorted(folder.rglob("*")) if path.is_file()]
    return [file for file in files if not any(map(_NOT_COURSE.fullmatch, file.parts))]


def environment() -> dict[str, str]:
    """Return the environment in which Jupyter prefers this Python's kernel and extensions."""
    return {**os.environ, "PATH": search_path(), "JUPYTER_PREFER_ENV_PATH": "1"}


def _open_lab(folder: Path, options: list[str]) -> NoReturn:
    """Replace this process by JupyterLab, which prints its address and opens the index."""
    defaults = [f"--LabApp.default_url=/lab/tree/{_INDEX}", "--ServerApp.root_dir=."]
    if os.geteuid() == 0:
        defaults.append("--allow-root")
    # Jupyter refuses an option that is given twice.
    given = {option.partition("=")[0] for option in options}
    defaults = [option for option in defaults if option.partition("=")[0] not in given]
    # With -P, a learner's random.py in the folder does not shadow Python's own.
    command = [sys.executable, "-P", "-m", "jupyterlab", *defaults, *options]
    config_path = [os.environ.get("JUPYTER_CONFIG_PATH"), str(_JUPYTER_CONFIG)]
    with_defaults = {"JUPYTER_CONFIG_PATH": os.pathsep.join(filter(None, config_path))}
    os.chdir(folder)
    sys.stdout.flush()
    os.execve(sys.executable, command, environment() | with_defaults)


def _copy_new(source: Path, target: Path) -> bool:
    """Copy a file unless the target exists, even as a broken link. Say whether it did."""
    if os.path.lexists(target):
        return False
    content = source.read_bytes()
    target.parent.mkdir(parents=True, exist_ok=True)
    file = target.open("xb")
    try:
        with file:
            file.write(content)
    except BaseException:
        target.unlink()  # or the next copy would keep this half of it
        raise
    return True
