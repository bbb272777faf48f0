"""Why a call could not be described, and exceptions in words."""

from mpi4py import MPI


class Invalid(Exception):
    """An argument that MPI is going to refuse, in better words than MPI's."""


class Unknown(Exception):
    """A handle that was made by a call that is not modelled."""


class OnDevice(Exception):
    """A buffer in a GPU's memory, which MPI may accept but the recorder cannot read."""


def tell(error: BaseException, words: str = "") -> str:
    """An exception in one line, led by its MPI error class or its type."""
    if isinstance(error, MPI.Exception):
        kind = error.Get_error_class()
        names = (n for n in dir(MPI) if n.startswith("ERR_") and getattr(MPI, n) == kind)
        text = MPI.Get_error_string(kind).split(": ")[-1].strip()
        return f"{next(names, 'ERR_UNKNOWN')}: {words or text}"
    text = words or str(error).strip().partition("\n")[0][:300]
    name = type(error).__name__
    return printable(f"{name}: {text}" if text else name)


def printable(text: str) -> str:
    """MessagePack refuses lone surrogates."""
    return text.encode(errors="backslashreplace").decode()
