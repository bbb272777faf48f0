"""Send a cell's trailing expression and its figures to the notebook, through the log."""

import ast
import base64
import io
import sys
from typing import Any

from mpikit.record.failures import printable
from mpikit.record.recorder import Recorder
from mpikit.trace.events import Display
from mpikit.trace.families import Family
from mpikit.trace.table import row_named

_LONGEST_TEXT = 10_000  # characters


def show_value(value: Any, expression: ast.expr) -> None:
    """Show the value of a trailing expression, unless it would tell the learner nothing."""
    if value is None or (value is True and _always_returns_true(expression)):
        return
    if type(value).__name__ == "Figure" and not value.canvas.manager:  # pyplot does not have it
        _show_figure(value)
        return
    first = value[0] if isinstance(value, list) and value else value
    if type(first).__module__.startswith("matplotlib"):  # such as the lines that `plot` returns
        return
    text = printable(repr(value))
    if len(text) > _LONGEST_TEXT:
        text = text[:_LONGEST_TEXT] + "..."
    _send({"text/plain": text}, is_result=True)


def _always_returns_true(expression: ast.expr) -> bool:
    """Whether it is a call such as `request.Wait()`, whose True means only that it returned."""
    match expression:
        case ast.Call(func=ast.Attribute(attr=name)):
            row = row_named(name)
            if row and row.style == "blocking" and not row.pickled:
                return row.family in (Family.COMPLETE_ONE, Family.COMPLETE_ALL, Family.PROBE)
    return False


def show_figures() -> None:
    """Show pyplot's open figures, and close them."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        for number in pyplot.get_fignums():
            _show_figure(pyplot.figure(number))
    close_figures()


def close_figures() -> None:
    """Close pyplot's figures, if the program uses it."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def _show_figure(figure: Any) -> None:
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight")
    _send({"text/plain": repr(figure), "image/png": base64.b64encode(png.getvalue()).decode()})


def _send(bundle: dict[str, str], is_result: bool = False) -> None:
    assert Recorder.current
    Recorder.current.log.writer.write(Display(bundle, is_result))
