"""Read the options of `%%mpi` with the parser that `magic_arguments` has made for it.

IPython's `parse_argstring` is not used. It takes a comment for arguments, and the UsageError that
it raises leaves no error among a cell's outputs, where tools such as nbgrader look for one.
"""

import shlex
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import chain
from keyword import iskeyword
from math import inf
from typing import Any, cast

from IPython.core.error import UsageError
from IPython.core.magic_arguments import argument

from mpikit.errors import BadInput
from mpikit.prose import suggest

# Argparse's `type`: it returns the word, or raises ArgumentTypeError with the reason.
WordCheck = Callable[[str], str]


def parse_options(magic: Any, line: str) -> Namespace:
    """Parse a cell magic's options, split as a shell would, and name the cause of a mistake."""
    try:
        words = shlex.split(line, comments=True)
        _refuse_unknown_flags(magic, words)
        options, extra = magic.parser.parse_known_args(words)
        if extra:
            word = extra[0]
            hint = f"Did you mean -n {word}?" if word.isdigit() else "Code starts on line 2."
            raise UsageError(f"{word!r} is not an option. {hint}")
    except UsageError as error:
        cause = str(error).removeprefix("argument ")
    except ValueError as error:  # a quote that is not closed
        cause = f"{error}."
    else:
        return cast(Namespace, options)
    name = f"%%{magic.__name__}"
    raise BadInput(f"{name}: {cause}\nRun {name}? for the options.")


def _refuse_unknown_flags(magic: Any, words: list[str]) -> None:
    """Refuse what argparse would misread: "-name" as "-n ame", and "-np 4" as "-n p"."""
    known = [flag for declared in magic.decorators for flag in declared.args]
    for word in words:
        flag = word.partition("=")[0]
        has_number = any(character.isdigit() for character in flag)  # as "-n4" and "-1" do
        if flag.startswith("-") and flag not in known and not has_number:
            raise UsageError(f"there is no option {flag}.{suggest(flag, known)}")


def list_argument(flag: str, check: WordCheck, **details: str) -> argument:
    """Declare an option that takes a list: `-i a,b`, `-i a b` and `-i a -i b` are the same."""

    def split(text: str) -> list[str]:
        return [check(word) for word in text.split(",") if word]

    return argument(flag, type=split, nargs="+", action=_AddNewWords, default=[], **details)


class _AddNewWords(Action):
    """Adds lists of words to an option's list, and leaves out the words that it has already."""

    def __call__(
        self, parser: ArgumentParser, options: Namespace, lists: Any, flag: str | None = None
    ) -> None:
        words = chain(getattr(options, self.dest), *lists)
        setattr(options, self.dest, list(dict.fromkeys(words)))


def python_name(word: str) -> str:
    """Accept a word that can name a variable."""
    if not word.isidentifier() or iskeyword(word):
        raise ArgumentTypeError(f"{word!r} is not a Python name.")
    return word


def module_name(word: str) -> str:
    """Accept a word that can name a module, with or without dots."""
    if not all(part.isidentifier() for part in word.split(".")):
        raise ArgumentTypeError(f"{word!r} is not a module's name, as `import` takes it.")
    return word


def one_of(known: Collection[str]) -> WordCheck:
    """Make a check that accepts these words. Unlike `choices`, it suggests the nearest one."""

    def check(word: str) -> str:
        if word not in known:
            hint = suggest(word, known)
            raise ArgumentTypeError(f"{word!r} is not one of {', '.join(known)}.{hint}")
        return word

    return check


def positive(convert: Callable[[str], float], unit: str) -> Callable[[str], float]:
    """Make a check that converts a word to a finite number above 0."""

    def check(word: str) -> float:
        with suppress(ValueError):
            number = convert(word)
            if 0 < number < inf:
                return number
        raise ArgumentTypeError(f"{word!r} is not a number of {unit}.")

    return check
