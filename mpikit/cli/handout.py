"""`mpikit handout`."""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

from mpikit.cli.common import OK, explain_write_errors, sigterm_as_interrupt


def add_commands(commands: Any) -> None:
    """Declare the command and its options."""
    parser = commands.add_parser(
        "handout",
        help="copy your exercises and notebooks without the answers",
        description="Exercises keep their checks and hints. Notebooks lose their outputs, and"
        " their exercise cells get the starters back. Modules and data files that the checks need"
        " are copied too. Nothing is written unless the copies give the same verdicts as your"
        " files, and hold no answer.",
    )
    parser.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="exercises (.py), a notebook, or any other file that learners need",
    )
    parser.add_argument("--to", type=Path, required=True, metavar="DIR")
    parser.set_defaults(handler=_handout)


def _handout(arguments: argparse.Namespace) -> int:
    from mpikit.grading.handout import hand_out

    with explain_write_errors(arguments.to), sigterm_as_interrupt():
        hand_out(arguments.paths, arguments.to, say=partial(print, flush=True))
    return OK
