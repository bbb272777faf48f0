"""The terminal's door: the `mpikit` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import metadata

from mpikit.cli import doctor, handout, lab, run, teaching
from mpikit.cli.common import COULD_NOT_RUN, INTERRUPTED, print_any_text
from mpikit.cluster import causes
from mpikit.errors import MpikitError, working_folder


def main(argv: Sequence[str] | None = None) -> int:
    print_any_text()
    words = list(sys.argv[1:] if argv is None else argv)
    parser = build_parser()
    # argparse cannot both take options after FILE and leave alone what follows "--".
    cut = words.index("--") if "--" in words and words[0] in ("run", "lab") else len(words)
    args = parser.parse_args(words[:cut] or ["--help"], argparse.Namespace(rest=words[cut + 1 :]))
    try:
        if sys.platform == "win32":
            raise MpikitError(causes.WINDOWS)
        working_folder()
        return int(args.handler(args))
    except MpikitError as error:
        print(f"mpikit: {error}", file=sys.stderr)
        return COULD_NOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:  # as with `| head`; Python would complain again as it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return COULD_NOT_RUN


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mpikit", description="Learn MPI in Jupyter.")
    parser.add_argument("--version", action="version", version=metadata.version("mpikit"))
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (lab, run, doctor, teaching, handout):
        module.add_commands(commands)
    return parser
