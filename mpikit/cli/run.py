"""`mpikit run`."""

import argparse
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import mpikit
from mpikit import cluster
from mpikit.cli.common import FAULT, OK, term_interrupts, writing
from mpikit.errors import BadInput

if TYPE_CHECKING:
    from mpikit.runs.result import Run


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "run",
        help="run a script on MPI ranks, and explain its mistakes",
        description="Run a script as `mpiexec -n N python FILE` would, and explain its mistakes.",
        epilog="What follows -- goes to the script. Exit status: 0 if the run was ok, 1 if it had "
        "an error, 2 if it could not be made.",
    )
    add = parser.add_argument
    add("file", type=Path, metavar="FILE")
    add("-n", type=int, help="how many ranks (default: 4)")
    add("--strict", action="store_true", help="be the harshest MPI that the standard allows")
    add("--explore", action="store_true", help="rerun with other senders for wildcard receives")
    add("--raw", action="store_true", help="record nothing, and use the real COMM_WORLD")
    add("--timeout", type=float, metavar="SECONDS", help="stop then, and say where each rank was")
    add("--timeline", action="store_true", help="print the timeline as text")
    for name, (what, _) in _EXPORTS.items():
        add(f"--{name}", type=Path, metavar="OUT", help=f"write {what}")
    parser.set_defaults(handler=_run)


def _run(args: argparse.Namespace) -> int:
    exports = {name: path for name in _EXPORTS if (path := getattr(args, name))}
    _check_exports(list(exports.values()), args.file)
    run = _run_script(args)
    if args.timeline:
        from mpikit.views.text import timeline

        print("\n" + timeline(run.trace, args.strict), flush=True)
    for finding in run.findings:
        print(f"\n{finding.message}", file=sys.stderr)
    for name, path in exports.items():
        with writing(path):
            _EXPORTS[name][1](run, path)
    return OK if run.ok else FAULT


def _run_script(args: argparse.Namespace) -> "Run":
    if args.n is not None:
        cluster.set_default_ranks(args.n)  # start no more than this one run needs
    if args.file.is_file():
        cluster.start()  # while we import the rest

    from mpikit.views.terminal import TerminalObserver

    observer = TerminalObserver()
    options = {name: getattr(args, name) for name in ("n", "strict", "explore", "raw", "timeout")}
    try:
        with term_interrupts():
            return mpikit.run(args.file, args=args.rest, observer=observer, **options)
    except mpikit.Interrupted as interrupted:
        return interrupted.run
    finally:
        cluster.stop()
        observer.close()


def _check_exports(paths: list[Path], script: Path) -> None:
    """Refuse now what would lose the run's results, or the script, later."""
    taken = {script.resolve()}
    for path in paths:
        reasons = {
            "it is the script, or another output": path.resolve() in taken,
            "it is a folder": path.is_dir(),
            f"there is no folder {path.parent}": not path.parent.is_dir(),
            "permission denied": not os.access(path if path.exists() else path.parent, os.W_OK),
        }
        if reason := next((text for text, holds in reasons.items() if holds), None):
            raise BadInput(f"Cannot write {path}: {reason}.")
        taken.add(path.resolve())


def _write_html(run: "Run", path: Path) -> None:
    from mpikit.views.page import html

    path.write_text(html(run), encoding="utf-8")


def _write_perfetto(run: "Run", path: Path) -> None:
    from mpikit.views.perfetto import chrome_trace

    path.write_text(json.dumps(chrome_trace(run.trace)))


_EXPORTS: dict[str, tuple[str, Callable[["Run", Path], object]]] = {
    "json": ("the run, for mpikit.load", lambda run, path: run.save(path)),
    "html": ("a page with the findings and the timeline", _write_html),
    "perfetto": ("a trace for ui.perfetto.dev", _write_perfetto),
}
