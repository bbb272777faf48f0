"""Calls that are shown by name, but not understood."""

from collections.abc import Callable
from typing import Any

from mpikit.record import spawning
from mpikit.record.failures import Invalid, Unknown
from mpikit.record.recorder import Recorder
from mpikit.record.table import Row


def call(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> Any:
    return _by_name(rec, row, lambda: row.real(target, *a.values()), _label(row), blind=False)


def spawn(rec: Recorder, row: Row, target: Any, a: dict[str, Any]) -> Any:
    """Spawn, Accept and their like."""
    rec.inside = True
    spawning.prepare(rec, row.name, a)
    return call(rec, row, target, a)


def undescribed(rec: Recorder, row: Row, real: Callable[[], Any], reason: Exception) -> Any:
    """Make a call that its handler could not describe. Nearly always, mpi4py now refuses it."""
    if isinstance(reason, Unknown):
        what = f"{_label(row)} on a handle whose making was not recorded"
        return _by_name(rec, row, real, what, blind=False)
    words = str(reason) if isinstance(reason, Invalid) else ""
    return _by_name(rec, row, real, f"the arguments of {_label(row)}", True, words)


def _label(row: Row) -> str:
    return row.name if row.owner.lower().endswith("comm") else f"{row.owner}.{row.name}"


def _by_name(
    rec: Recorder, row: Row, real: Callable[[], Any], what: str, blind: bool, words: str = ""
) -> Any:
    rec.reusable = False
    logged = row.style != "poll" or not rec.repeats(what)
    if logged:
        rec.enter(_label(row), "poll" if row.style == "poll" else "opaque")
    rec.inside = True
    try:
        result = real()
    except BaseException as error:
        rec.failed(error, words)
        raise
    if logged:
        rec.unchecked(what, blind)
        rec.leave()
    return result
