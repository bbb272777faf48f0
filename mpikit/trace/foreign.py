"""Recognise a program that may make some of its MPI calls in C, where nothing records them."""

import re

_CALLS_INTO_C = re.compile(r"^[^#\n]*\b(_addressof|_handleof|py2f|CDLL|cffi)\b", re.MULTILINE)


def may_call_c(source: str) -> bool:
    """Whether the text loads a C library, or takes the handle out of an MPI object."""
    return bool(_CALLS_INTO_C.search(source))
