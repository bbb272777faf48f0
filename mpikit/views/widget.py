"""The interactive views in a notebook.

What a cell displays, and a saved notebook keeps, is a plain PNG. An ordinary widget's output would
reopen as "model not found" under a new kernel. The PNG carries a name, and while the widget of that
name lives, static/notebook.js shows the widget in its place. So there is always a picture, and it
is interactive whenever it can be, after a page reload too.
"""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from html import escape
from typing import TYPE_CHECKING, Any
from uuid import uuid4

import traitlets
from anywidget import AnyWidget

from mpikit.views import image, markup, page, panels
from mpikit.views.looks import FRAME
from mpikit.views.scene import Scene, Settings, scene_of

if TYPE_CHECKING:
    from mpikit.runs.result import Run


class _Script(AnyWidget):
    """Carries the script to the browser, once for all widgets."""

    _esm = page.static(*page.BOARD, "notebook.js")
    _css = page.static("board.css")


_script = cache(_Script)


class Board(AnyWidget):
    """One or more timelines on one axis, with the other views as tabs."""

    _esm = page.static("stub.js")
    key = traitlets.Unicode().tag(sync=True)
    content = traitlets.Bytes().tag(sync=True)  # as bytes, a large run is not walked as JSON twice
    # For `interact`: each slider's name and texts, the places among them that the reader chose,
    # and the places that `content` belongs to.
    knobs: traitlets.List[Any] = traitlets.List().tag(sync=True)
    chosen: traitlets.List[int] = traitlets.List().tag(sync=True)
    shown: traitlets.List[int] = traitlets.List().tag(sync=True)
    running = traitlets.Bool().tag(sync=True)

    def __init__(
        self, scenes: Sequence[Scene], settings: Settings, report: str = "", **traits: object
    ) -> None:
        _script()
        self.settings = settings
        self._summary = "; ".join(f"{s.title}: {s.summary}".removeprefix(": ") for s in scenes)
        self._tables = "".join(_panel(scene, settings.view) for scene in scenes)
        self._has_tab = any(settings.view in scene.panels for scene in scenes)
        self._png = image.png(scenes, settings, name=uuid4().hex + "-" * 8)
        # The name's chunk follows the 33 bytes of header, which are 44 characters of base64.
        key = b64encode(self._png[33:81]).decode()
        content = page.payload(scenes, settings, report)
        super().__init__(model_id=key, key=key, content=content, **traits)  # see static/stub.js

    def update(self, scenes: Sequence[Scene], report: str = "") -> None:
        """Show other scenes, or none, above this HTML. The saved picture stays the first."""
        self.content = page.payload(scenes, self.settings, report)

    def __repr__(self) -> str:
        return f"<{self.settings.view}: {self._summary}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, str], dict[str, Any]]:
        if self._tables:  # saved as HTML, with the name as a class
            names = f"mpikit-still {self.key}" if self._has_tab else ""
            html = f'<div class="{names}">{markup.verbatim(self._tables)}</div>'
            return {"text/html": html, "text/plain": repr(self)}, {}
        bundle = {"image/png": b64encode(self._png).decode(), "text/plain": repr(self)}
        return bundle, {"image/png": {"width": FRAME.width}}


def _panel(scene: Scene, view: str) -> str:
    if view not in panels.NAMES:
        return ""
    title = scene.title and markup.tag("h4", escape(scene.title))
    return title + scene.panels.get(view, markup.caption(panels.NAMES[view]))


def show(run: Run, clock: str = "logical", view: str = "timeline", **model: float) -> Board:
    """The widget. `model` is latency= in seconds and bandwidth= in bytes a second."""
    settings = Settings(clock, view, **model)
    return Board([scene_of(run, settings)], settings)
