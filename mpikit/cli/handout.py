"""`mpikit handout`."""

import argparse
from pathlib import Path
from typing import Any

from mpikit.cli.common import OK, writing


def add_commands(commands: Any) -> None:
    parser = commands.add_parser(
        "handout",
        help="copy your exercises and notebooks without the answers",
        description="Exercises keep their checks and hints. Notebooks lose their outputs, and"
        " their exercise cells get the starters back.",
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a .py or .ipynb file")
    parser.add_argument("--to", type=Path, required=True, metavar="DIR")
    parser.set_defaults(handler=_handout)


def _handout(args: argparse.Namespace) -> int:
    from mpikit.exercises.handout import hand_out

    with writing(args.to):
        for path in hand_out(args.paths, args.to):
            print(f"Wrote {path}")
    return OK
