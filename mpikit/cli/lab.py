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

INDEX = "index.ipynb"
_PACKAGE = Path(__file__).parents[1]
# What working in a checkout leaves among the lessons.
_NOT_COURSE = re.compile(r"\..*|__pycache__|.*mpikit-progress\.json")


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "lab",
        help="open the course in JupyterLab",
        description="Copy the lessons that DIR lacks, never over a file of yours, and open them.",
        epilog="What follows -- goes to JupyterLab:  mpikit lab -- --no-browser --port=9000",
    )
    parser.add_argument("dir", nargs="?", type=Path, metavar="DIR", help="default: mpikit-course")
    parser.add_argument("--copy-only", action="store_true", help="do not start JupyterLab")
    parser.set_defaults(handler=_lab)


def _lab(args: argparse.Namespace) -> int:
    folder = args.dir.expanduser() if args.dir else default_folder()
    copied, kept = copy_course(folder)
    print(f"The course is in {folder.absolute()} (files copied: {copied}, kept: {kept}).")
    if not args.copy_only:
        open_lab(folder, args.rest)
    return OK


def course() -> Path:
    """The lessons: inside the package once installed, and beside it in a checkout."""
    installed = _PACKAGE / "notebooks"
    return installed if installed.is_dir() else _PACKAGE.parent / "notebooks"


def default_folder() -> Path:
    """./mpikit-course, unless this folder already is a copy of the course."""
    here = Path.cwd()
    started = (here / INDEX).exists() and (here / "00_start.ipynb").exists()
    return here if started else here / "mpikit-course"


def copy_course(folder: Path) -> tuple[int, int]:
    """Copy what `folder` lacks. Returns how many files were copied, and how many were kept."""
    files = [path.relative_to(course()) for path in sorted(course().rglob("*")) if path.is_file()]
    files = [file for file in files if not any(map(_NOT_COURSE.fullmatch, file.parts))]
    try:
        copied = sum(_copy_new(course() / file, folder / file) for file in files)
    except OSError as error:
        raise BadInput(
            f"Cannot copy the course to {folder}: {error.strerror} ({error.filename or folder})."
        ) from None
    return copied, len(files) - copied


def environment() -> dict[str, str]:
    """Has Jupyter prefer this Python's kernel and extensions, activated or not."""
    return {**os.environ, "PATH": search_path(), "JUPYTER_PREFER_ENV_PATH": "1"}


def open_lab(folder: Path, options: list[str]) -> NoReturn:
    """Become JupyterLab, showing the index. It prints its address and opens a browser."""
    command = [sys.executable, "-P", "-m", "jupyterlab"]
    ours = {"--LabApp.default_url": f"=/lab/tree/{INDEX}", "--ServerApp.root_dir": "=."}
    if os.geteuid() == 0:
        ours["--allow-root"] = ""
    given = {option.partition("=")[0] for option in options}
    command += [name + value for name, value in ours.items() if name not in given]
    os.chdir(folder)
    sys.stdout.flush()
    os.execve(sys.executable, [*command, *options], environment())


def _copy_new(source: Path, target: Path) -> bool:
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
