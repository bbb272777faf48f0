"""The `mpikit` command.

Each module here declares its subcommands in `add_commands`, and gives each a `handler` that
returns the exit status. Every command imports them all, so a handler imports what is slow.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import metadata

from mpikit.cli import doctor, handout, lab, run, teaching
from mpikit.cli.common import COULD_NOT_RUN, INTERRUPTED, escape_unprintable_text
from mpikit.cluster import problems
from mpikit.errors import MpikitError, working_folder


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, by default the one in `sys.argv`, and return its exit status."""
    escape_unprintable_text()
    arguments = _parse(list(sys.argv[1:] if argv is None else argv))
    try:
        if sys.platform == "win32":
            raise MpikitError(problems.WINDOWS)
        working_folder()  # raises if it has been deleted
        return int(arguments.handler(arguments))
    except MpikitError as error:
        print(f"mpikit: {error}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as with `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN


def _parse(words: list[str]) -> argparse.Namespace:
    """Parse the command line. What follows "--" in `run` and `lab` becomes `passed_on`."""
    passed_on = []
    # argparse cannot both take options after FILE and leave alone what follows "--".
    if "--" in words and words[0] in ("run", "lab"):
        dashes = words.index("--")
        passed_on = words[dashes + 1 :]
        words = words[:dashes]
    return _build_parser().parse_args(words or ["--help"], argparse.Namespace(passed_on=passed_on))


def _build_parser() -> argparse.ArgumentParser:
    """Make the parser, with every subcommand."""
    parser = argparse.ArgumentParser(prog="mpikit", description="Learn MPI in Jupyter.")
    parser.add_argument("--version", action="version", version=metadata.version("mpikit"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (lab, run, doctor, teaching, handout):
        module.add_commands(commands)
    return parser
