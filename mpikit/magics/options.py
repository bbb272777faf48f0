"""The first line of a %%mpi cell."""

import shlex
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable
from keyword import iskeyword
from math import inf
from typing import NoReturn

from mpikit.diagnose.finding import KINDS
from mpikit.errors import BadInput
from mpikit.prose import suggest
from mpikit.views.scene import CLOCKS, VIEWS, Settings

TIMEOUT = 120.0  # seconds


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise BadInput(f"%%mpi: {message.removeprefix('argument ')}\nRun %%mpi? for the options.")


def _name(text: str) -> str:
    if not text.isidentifier() or iskeyword(text):
        raise ArgumentTypeError(f"{text!r} is not a Python name.")
    return text


def _module(text: str) -> str:
    if not all(part.isidentifier() for part in text.split(".")):
        raise ArgumentTypeError(f"{text!r} is not a module's name, as `import` takes it.")
    return text


def _one_of(known: Iterable[str]) -> Callable[[str], str]:
    def check(text: str) -> str:
        if text not in known:
            raise ArgumentTypeError(
                f"{text!r} is not one of {', '.join(known)}.{suggest(text, known)}"
            )
        return text

    return check


def _list_of(check: Callable[[str], str]) -> Callable[[str], list[str]]:
    return lambda text: [check(word) for word in text.split(",") if word]


def _positive(kind: Callable[[str], float], wanted: str) -> Callable[[str], float]:
    def check(text: str) -> float:
        try:
            if 0 < kind(text) < inf:
                return kind(text)
        except ValueError:
            pass
        raise ArgumentTypeError(f"{text!r} is not {wanted}.")

    return check


_LISTS = (
    ("-i", "inputs", "NAME", _name, "values or functions of the notebook, copied to every rank"),
    ("-o", "outputs", "NAME", _name, "variables to bring back, each as a list by rank"),
    ("--after", "after", "NAME", _name, "first run that named cell again, quietly"),
    ("--needs", "needs", "MODULE", _module, "skip the cell where this is not installed"),
    ("--expect", "expect", "KIND", _one_of(KINDS), "findings that the cell is meant to have"),
)
_SWITCHES = {
    "--strict": "behave as the harshest MPI that the standard allows",
    "--explore": "rerun with other senders that a wildcard could have matched",
    "--raw": "record and check nothing: for timing, and for libraries such as PETSc",
}

PARSER = _Parser("%%mpi", add_help=False, allow_abbrev=False)
PARSER.add_argument("-n", type=_positive(int, "a number of ranks"), help="how many ranks")
for _flag, _field, _what, _check, _help in _LISTS:
    PARSER.add_argument(
        _flag, dest=_field, metavar=_what, type=_list_of(_check), nargs="+", help=_help,
        action="extend", default=[],
    )  # fmt: skip
PARSER.add_argument("--name", type=_name, help="keep the Run under this name")
PARSER.add_argument(
    "--timeout", type=_positive(float, "a number of seconds"), default=TIMEOUT, help="in seconds"
)
for _flag, _help in _SWITCHES.items():
    PARSER.add_argument(_flag, action="store_true", help=_help)
PARSER.add_argument("--clock", type=_one_of(CLOCKS), default="logical", help=", ".join(CLOCKS))
_SHOWN = (*VIEWS, "none")
PARSER.add_argument("--view", type=_one_of(_SHOWN), default="timeline", help=", ".join(_SHOWN))


def parse(line: str) -> Namespace:
    """The options of that line, which may end in a comment."""
    try:
        words = shlex.split(line, comments=True)
    except ValueError as error:
        PARSER.error(f"{error}.")
    flags = PARSER._option_string_actions
    for word in words:
        # argparse would take "-name" for "-n ame", and "-np 4" for "-n p".
        flag = word.partition("=")[0]
        if flag.startswith("-") and flag not in flags and not any(map(str.isdigit, flag)):
            PARSER.error(f"there is no option {flag}.{suggest(flag, flags)}")
    options, extra = PARSER.parse_known_args(words)
    if extra:
        hint = f"Did you mean -n {extra[0]}?" if extra[0].isdigit() else "Code starts on line 2."
        PARSER.error(f"{extra[0]!r} is not an option. {hint}")
    for _, field, *_ in _LISTS:
        setattr(
            options, field, list(dict.fromkeys(w for ws in getattr(options, field) for w in ws))
        )
    if options.view != "none":
        Settings(options.clock, options.view)  # refuse a bad pair before anything runs
    return options
