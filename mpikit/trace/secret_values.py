"""Hide the values that are plainly secrets, in what is made to be shared."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from dataclasses import replace

from mpikit.trace.model import Lane, Trace
from mpikit.trace.variables import Change, Snapshot

HIDDEN = "(hidden)"

# A plain `token` or `key` is not among these: a ring passes a token, and `Split` takes a key.
_SECRET_NAME = re.compile(
    r"pass(word|wd|phrase)|secret|credential|(api|access|private)[_-]?key"
    r"|(api|access|auth|bearer|refresh)[_-]?token",
    re.IGNORECASE,
)
_STRING = r"""(?:'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?)"""  # its end may have been cut off
_ENTRY = re.compile(rf"({_STRING}): b?({_STRING})")  # of a dict
_TELLING_LENGTH = 6  # characters of a secret's start, by which it is known under another name


def without_secrets(trace: Trace) -> Trace:
    """Return a copy of a trace that shows no string or bytes whose name calls it secret."""
    return with_texts(trace, secret_hider(trace))


def with_texts(trace: Trace, rewrite: Callable[[str, str], str]) -> Trace:
    """Return a copy of a trace in which each value's text is `rewrite(name, text)`."""
    copied = copy(trace)
    copied.lanes = [_rewritten_lane(lane, rewrite) for lane in trace.lanes]
    return copied


def secret_hider(trace: Trace) -> Callable[[str, str], str]:
    """Return `hide(name, text)`, which gives the text or HIDDEN.

    It also knows a secret of this run that was sent, or copied to another variable.
    """
    named = {pair for lane in trace.lanes for pair in _named_texts(lane)}
    secrets = {secret for name, text in named for secret in _secrets_in(name, text)}
    starts = {_telling_start(secret) for secret in secrets if secret}

    def hide(name: str, text: str) -> str:
        is_secret = _secrets_in(name, text) or any(start in text for start in starts)
        return HIDDEN if is_secret else text

    return hide


def _telling_start(secret: str) -> str:
    """Return the start of a secret. A short one is known only as a whole string, in its quotes."""
    return secret[:_TELLING_LENGTH] if len(secret) >= _TELLING_LENGTH else f"'{secret}'"


def _secrets_in(name: str, text: str) -> list[str]:
    """Return the strings in a value that the variable's name, or a dict's key, calls secret."""
    if _SECRET_NAME.search(name):
        strings = re.findall(_STRING, text)
    else:
        strings = [value for key, value in _ENTRY.findall(text) if _SECRET_NAME.search(key)]
    return [string.strip("'\"") for string in strings]


def _named_texts(lane: Lane) -> Iterator[tuple[str, str]]:
    for snapshot in filter(None, [*lane.breakpoints, lane.variables]):
        yield from snapshot.values.items()
    for change in lane.changes:
        yield from ((name, value.text) for name, value in change.values.items() if value)


def _rewritten_lane(lane: Lane, rewrite: Callable[[str, str], str]) -> Lane:
    def rewritten_snapshot(snapshot: Snapshot) -> Snapshot:
        values = {name: rewrite(name, text) for name, text in snapshot.values.items()}
        return replace(snapshot, values=values)

    def rewritten_change(change: Change) -> Change:
        values = {
            name: value and value._replace(text=rewrite(name, value.text))
            for name, value in change.values.items()
        }
        return change._replace(values=values)

    return replace(
        lane,
        variables=lane.variables and rewritten_snapshot(lane.variables),
        breakpoints=[rewritten_snapshot(snapshot) for snapshot in lane.breakpoints],
        changes=[rewritten_change(change) for change in lane.changes],
        previews={index: rewrite("", text) for index, text in lane.previews.items()},
    )
