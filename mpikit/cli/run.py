"""`mpikit run`: run a script on MPI ranks, and explain its mistakes in the terminal."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mpikit
from mpikit import cluster
from mpikit.cli.common import FAULT, OK, explain_write_errors, sigterm_as_interrupt
from mpikit.errors import BadInput
from mpikit.modules import Module, find_module

if TYPE_CHECKING:
    from mpikit.runs.result import Run


def add_commands(commands: Any) -> None:
    """Declare `mpikit run`."""
    parser = commands.add_parser(
        "run",
        help="run a script on MPI ranks, and explain its mistakes",
        description="Run a script as `mpiexec -n N python FILE` would, or a module as `python -m` "
        "would, and explain its mistakes.",
        epilog="What follows -- goes to the script. Exit status: 0 if the run was ok, 1 if it had "
        "an error, 2 if it could not be made.",
    )
    add = parser.add_argument
    add("file", type=Path, nargs="?", metavar="FILE")
    add("-m", dest="module", metavar="MODULE", help="run this module or package, and not a file")
    add("-n", type=int, help="how many ranks (default: 4)")
    add("--strict", action="store_true", help="be the harshest MPI that the standard allows")
    add("--explore", action="store_true", help="rerun with other outcomes of MPI's choices")
    add("--raw", action="store_true", help="record nothing, and use the real COMM_WORLD")
    add("--timeout", type=float, metavar="SECONDS", help="stop then, and say where each rank was")
    add("--timeline", action="store_true", help="print the timeline as text")
    add("--json", type=Path, metavar="OUT", help="write the run, for mpikit.load")
    add("--html", type=Path, metavar="OUT", help="write a page with the findings and the timeline")
    add("--view", metavar="NAME", help="the view that this page opens with, such as steps or grid")
    add("--perfetto", type=Path, metavar="OUT", help="write a trace for ui.perfetto.dev")
    parser.set_defaults(handler=_run)


def _run(arguments: argparse.Namespace) -> int:
    """Run the script, print its findings, and write the files that were asked for."""
    paths = [path for path in (arguments.json, arguments.html, arguments.perfetto) if path]
    program = _program(arguments)
    script = program if isinstance(program, Path) else program.file
    _check_writable(paths, script)
    _check_view(arguments)
    run = _run_script(program, script, arguments)
    if arguments.timeline:
        from mpikit.views.text import timeline

        print("\n" + timeline(run.trace, arguments.strict), flush=True)
    if any(lane.breakpoints for lane in run.trace.lanes):
        from mpikit.views import breakpoints

        print(f"\n{breakpoints.as_text(run.trace)}", file=sys.stderr)
    for finding in run.findings:
        print(f"\n{finding.message}", file=sys.stderr)
    _write_files(run, arguments)
    return OK if run.ok else FAULT


def _program(arguments: argparse.Namespace) -> Path | Module:
    """The file or the module that the command names."""
    file: Path | None = arguments.file
    if arguments.module is None:
        if file is None:
            raise BadInput("Say what to run: mpikit run FILE, or mpikit run -m MODULE.")
        return file
    if file:
        raise BadInput(
            "Give a file or -m MODULE, and not both. The module's own arguments follow --, as in:"
            f" mpikit run -m {arguments.module} -- {file}"
        )
    return find_module(arguments.module)


def _run_script(program: Path | Module, script: Path, arguments: argparse.Namespace) -> Run:
    """Run the script on a cluster of its own. An interrupt gives the run as far as it got."""
    if arguments.n is not None:
        cluster.set_default_ranks(arguments.n)  # start no more than this one run needs
    if script.is_file():
        cluster.start()  # in the background, during the slow imports below

    from mpikit.views.terminal import TerminalObserver

    observer = TerminalObserver()
    try:
        with sigterm_as_interrupt():
            return mpikit.run(
                program,
                arguments.n,
                strict=arguments.strict,
                explore=arguments.explore,
                raw=arguments.raw,
                timeout=arguments.timeout,
                args=arguments.passed_on,
                observer=observer,
            )
    except mpikit.Interrupted as interrupt:
        return interrupt.run
    finally:
        cluster.stop()
        observer.close()


def _check_view(arguments: argparse.Namespace) -> None:
    """Refuse, before the run, a view that cannot be shown."""
    if arguments.view is not None:
        from mpikit.views.scene import ViewSettings

        ViewSettings(view=arguments.view)
        if not arguments.html:
            raise BadInput("--view chooses how a page opens, so it needs --html OUT.")


def _check_writable(paths: list[Path], script: Path) -> None:
    """Refuse, before the run, a path that would lose its results or overwrite the script."""
    taken = {script.resolve()}
    for path in paths:
        if reason := _why_not_writable(path, taken):
            raise BadInput(f"Cannot write {path}: {reason}.")
        taken.add(path.resolve())


def _why_not_writable(path: Path, taken: set[Path]) -> str | None:
    if path.resolve() in taken:
        return "it is the script, or another output"
    if path.is_dir():
        return "it is a folder"
    if not path.parent.is_dir():
        return f"there is no folder {path.parent}"
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        return "permission denied"
    return None


def _write_files(run: Run, arguments: argparse.Namespace) -> None:
    if arguments.json:
        with explain_write_errors(arguments.json):
            run.save(arguments.json)
    if (arguments.html or arguments.perfetto) and not arguments.timeline:
        from mpikit.views.labels import why_no_timeline

        if reason := why_no_timeline(run.trace):
            print(f"mpikit: {reason}", file=sys.stderr)
    if arguments.html:
        from mpikit.views.exports.page import html

        with explain_write_errors(arguments.html):
            page = html(run, view=arguments.view or "timeline")
            arguments.html.write_text(page, encoding="utf-8")
    if arguments.perfetto:
        from mpikit.views.exports.perfetto import write_chrome_trace

        with explain_write_errors(arguments.perfetto), arguments.perfetto.open("wb") as file:
            write_chrome_trace(run.trace, file)
