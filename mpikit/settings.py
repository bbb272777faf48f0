"""What a teacher or an administrator can set: environment variables named MPIKIT_*."""

import contextlib
import os
import re
import shlex
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from mpikit.errors import BadInput


@dataclass(frozen=True)
class Settings:
    """The settings. Each field is read from MPIKIT_<FIELD>, and described in docs/clusters.md.

    Two Settings are equal if the same cluster can serve both.
    """

    ranks: int = field(default=4, compare=False)
    max_ranks: int = field(default=16, compare=False)
    idle_seconds: float = field(default=900, compare=False)
    start_seconds: float = field(default=120, compare=False)
    mpiexec: str = ""
    fork: bool = True
    folder: str = ""
    cluster: str = "local"
    slurm_options: str = ""
    address: str = ""
    debug: bool = False

    def __post_init__(self) -> None:
        if not re.fullmatch("local|slurm|profile:.+", self.cluster):
            raise _refusal("cluster", self.cluster, "local, slurm or profile:NAME")


class _Number(NamedTuple):
    """What a setting that is not text may be."""

    kind: type
    least: float
    in_words: str


_NUMBERS = {
    "ranks": _Number(int, 1, "a whole number, 1 or more"),
    "max_ranks": _Number(int, 1, "a whole number, 1 or more"),
    "idle_seconds": _Number(float, 0, "a number of seconds, or 0 for never"),
    "start_seconds": _Number(float, 1, "a number of seconds, 1 or more"),
    "fork": _Number(bool, 0, "0 or 1"),
    "debug": _Number(bool, 0, "0 or 1"),
}
_TOO_LARGE = 1e9
_SHELL_WORDS = ("mpiexec", "slurm_options")


def settings() -> Settings:
    """Read the settings from the environment as it is now. Raise BadInput for a bad one."""
    values = {}
    for name in Settings.__annotations__:
        if text := os.getenv(f"MPIKIT_{name.upper()}"):
            values[name] = _parse(name, text.strip())
    return Settings(**values)


def _parse(name: str, text: str) -> Any:
    if name in _NUMBERS:
        return _parse_number(name, text, _NUMBERS[name])
    if name in _SHELL_WORDS and not os.path.exists(text):
        try:
            shlex.split(text)
        except ValueError:
            raise _refusal(name, text, "quoted as in a shell") from None
    return text


def _parse_number(name: str, text: str, wanted: _Number) -> float:
    with contextlib.suppress(msgspec.ValidationError):
        value: float = msgspec.convert(text, wanted.kind, strict=False)
        if wanted.least <= value < _TOO_LARGE:
            return value
    raise _refusal(name, text, wanted.in_words)


def _refusal(name: str, text: str, wanted: str) -> BadInput:
    return BadInput(f"MPIKIT_{name.upper()} is {text!r}, but must be {wanted}.")
