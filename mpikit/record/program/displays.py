"""Send what a cell displays to the notebook, through the log: rich objects, figures, its result."""

import ast
import base64
import io
import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from mpikit.record import tracebacks
from mpikit.record.failures import printable
from mpikit.record.program import streams
from mpikit.record.recorder import Recorder
from mpikit.trace.events import Display, DisplayAction
from mpikit.trace.families import Family
from mpikit.trace.table import row_named

_Bundle = dict[str, Any]  # one output, or its metadata, by MIME type

_LONGEST_TEXT = 10_000  # characters
_WIDGET = "application/vnd.jupyter.widget-view+json"
_NO_WIDGETS = (
    "A widget cannot work on a rank, which has no connection to the browser. Use tqdm for a"
    " progress bar, or make the widget in a plain cell."
)


class _Publisher:
    """Takes the place of the shell's own, to which `display` and `clear_output` send everything.

    Attributes:
        count: How many `Display` events the running program has logged.
        at_the_end: Whether the program is over. What it displays then is shown after all other
            output, in the order of the ranks.
    """

    count = 0
    at_the_end = False
    _lock = threading.RLock()

    def publish(
        self,
        data: _Bundle,
        metadata: _Bundle | None = None,
        *,
        transient: dict[str, Any] | None = None,
        update: bool = False,
        **ignored: Any,
    ) -> None:
        """Log a display, or an update of one."""
        display_id = str((transient or {}).get("display_id", ""))
        action: DisplayAction = "update" if update else "show"
        self.send(Display(_plain(data), False, _plain(metadata) or None, display_id, action))

    def clear_output(self, wait: bool = False) -> None:
        """Log that this rank's output is to be removed."""
        self.send(Display({}, action="clear-at-next-output" if wait else "clear"))

    def send(self, event: Display) -> None:
        """Log the event, and mark its place in the rank's output."""
        recorder = Recorder.current
        if streams.is_muted():
            return
        if recorder is None or os.getpid() != recorder.process_id:  # a forked child has no log
            print(event.bundle.get("text/plain", ""))
            return
        with self._lock:
            recorder.log.writer.write(event)
            self.count += 1
            if not self.at_the_end:
                streams.mark_displays(self.count)


@cache
def _publisher() -> _Publisher:
    """Make the publisher, and teach the shell to show matplotlib's objects with any back end."""
    formatters = _formatter().formatters
    formatters["image/png"].for_type_by_name("matplotlib.figure", "Figure", _png)
    formatters["text/html"].for_type_by_name("matplotlib.animation", "Animation", _player)
    return _Publisher()


def prepare() -> None:
    """Do ahead of time what the first program on an engine would wait for."""
    _publisher()


def _has_figure_formats() -> bool:
    """Whether the inline back end is loaded, which has the formats that the learner chose."""
    return "matplotlib_inline.backend_inline" in sys.modules


def engines_shell() -> Any:
    """Return this engine's IPython shell. A job without a notebook has none, and no IPython."""
    from IPython.core.interactiveshell import InteractiveShell

    return InteractiveShell.instance()


def _formatter() -> Any:
    return engines_shell().display_formatter


@contextmanager
def published() -> Iterator[None]:
    """Log what the block displays. Use it on an engine, within `streams.captured`."""
    shell = engines_shell()
    publisher = _publisher()
    publisher.count = 0
    with (
        shadowed(shell.display_pub, publish=publisher.publish, clear_output=publisher.clear_output),
        shadowed(shell, showtraceback=_print_exception),
    ):
        yield


@contextmanager
def shadowed(owner: Any, **methods: Any) -> Iterator[None]:
    """Give one object these functions in place of its methods, within the block."""
    vars(owner).update(methods)
    try:
        yield
    finally:
        for name in methods:
            del vars(owner)[name]


def _print_exception(exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
    """Print an exception that the shell has caught, such as one in a `_repr_html_`."""
    _, error, _ = exc_tuple or sys.exc_info()
    if error:
        print(tracebacks.ending(error).traceback, end="", file=sys.stderr)


@contextmanager
def _at_the_end() -> Iterator[None]:
    """Have what the block displays shown last, in the order of the ranks."""
    _publisher().at_the_end = True
    try:
        yield
    finally:
        _publisher().at_the_end = False


def show_value(value: Any, expression: ast.expr) -> None:
    """Show the value of a trailing expression, unless it would tell the learner nothing."""
    if value is None or (value is True and _always_returns_true(expression)):
        return
    figures = sys.modules.get("matplotlib.figure")
    if figures and isinstance(value, figures.Figure) and value.canvas.manager:
        return  # pyplot has it, so `show_figures` shows it
    with _at_the_end():
        if _formatter().ipython_display_formatter(value):  # it has displayed itself
            return
        rich, metadata = _formatter().format(value, exclude=["text/plain"])
        first = value[0] if isinstance(value, list) and value else value
        if not rich and type(first).__module__.startswith("matplotlib"):  # such as `plot`'s lines
            return
        is_pretty = hasattr(type(value), "_repr_pretty_") or isinstance(value, float)  # %precision
        text = _formatter().formatters["text/plain"](value) if is_pretty else None
        text = text or repr(value)
        if len(text) > _LONGEST_TEXT:
            text = text[:_LONGEST_TEXT] + "..."
        _publisher().send(
            Display(_plain({"text/plain": text, **rich}), True, _plain(metadata) or None)
        )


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


def show_last_figures() -> None:
    """Show the figures that are open when the program ends."""
    with _at_the_end():
        show_figures()


def close_figures() -> None:
    """Close pyplot's figures, if the program uses it."""
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def _show_figure(figure: Any) -> None:
    """Show a figure. The shell would only print an error in drawing it, where this raises it."""
    publisher = engines_shell().display_pub
    if _has_figure_formats():
        publisher.publish(*_formatter().format(figure))
    else:
        publisher.publish({"text/plain": repr(figure), "image/png": _png(figure)})


def _png(figure: Any) -> str:
    png = io.BytesIO()
    figure.savefig(png, format="png", bbox_inches="tight")
    return _base64(png.getvalue())


def _player(animation: Any) -> str:
    """The HTML that `rcParams` asks for, or else a player that needs no video encoder."""
    return str(animation._repr_html_() or animation.to_jshtml())


def _plain(bundle: _Bundle | None) -> _Bundle:
    """The bundle as a notebook's file can hold it. A widget is replaced by a message."""
    if not bundle:
        return {}
    if _WIDGET in bundle:
        return {"text/plain": _NO_WIDGETS}
    return {str(kind): _plain_content(content) for kind, content in bundle.items()}


def _plain_content(content: Any) -> Any:
    if isinstance(content, bytes):
        return _base64(content)
    if isinstance(content, str):
        return printable(content)
    text = json.dumps(content, default=_listed, ensure_ascii=False)
    return json.loads(text.encode(errors="replace"), parse_constant=lambda not_a_number: None)


def _listed(value: Any) -> Any:
    """A NumPy array or number as JSON can hold it; any other object as text."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()
