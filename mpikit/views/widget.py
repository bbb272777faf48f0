"""The interactive views in a notebook. This is the only Python module that uses anywidget.

What a cell displays, and a saved notebook keeps, is a plain PNG, because an ordinary widget's
output would reopen as "model not found" under a new kernel. The PNG carries a key, and while the
widget with that key lives, static/notebook.js shows the widget in its place. So there is always a
picture, and it is interactive whenever it can be, after a page reload too.

VS Code is the exception. It hides a picture's bytes from the page, so the key cannot be read. But
it shows the picture by itself when a widget has gone, so there the output has both.

A notebook can also save a widget's state. So the values of variables (private.py) are not in it.
They go to the page in a custom message: at once, since the kernel may be busy later, and again
whenever a reloaded page asks. The page asks in the same way for the detail of a long run.
"""

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from typing import Any, TypedDict
from uuid import uuid4

import traitlets
from anywidget import AnyWidget
from IPython.core.getipython import get_ipython
from IPython.display import display
from msgspec import json

from mpikit.views import markup, scripts, still
from mpikit.views.scene import Scene, ViewSettings
from mpikit.views.timeline.looks import SIZES
from mpikit.views.timeline.png import empty_png
from mpikit.views.zooming import Diagrams

# A board's key is these bytes of its PNG, in base64: the chunk that follows the header, which holds
# a random name. Both ends are multiples of 3, so static/jupyter_page.js finds the same characters
# in the base64 of the whole picture.
_KEY_BYTES = slice(33, 81)
_NAME_LENGTH = 40  # enough to fill the rest of those bytes

PICTURE_METADATA = {"image/png": {"width": SIZES.width}}

# By the key of a board, the oldest first: for each of its scenes, what gives its detail.
_long_runs: dict[str, list[Diagrams | None]] = {}
_MOST_CALLS_KEPT = 1_500_000


def _calls_kept() -> int:
    kept = (each for runs in _long_runs.values() for each in runs if each)
    return sum(len(each.timings.trace.calls) for each in kept)


class Slider(TypedDict):
    """A slider of `interact`: its name, and a text for each of its places."""

    name: str
    texts: list[str]


class _ScriptCarrier(AnyWidget):
    """A widget that is never shown, and takes the scripts to the browser."""

    _esm = scripts.script("notebook.js") + "export default {};\n"
    _css = scripts.styles()


@cache
def _send_scripts() -> _ScriptCarrier:
    """Send the scripts once, for all the boards of this kernel."""
    return _ScriptCarrier()


class Board(AnyWidget):
    """The widget: one or more timelines on one axis, with the other views as tabs."""

    _esm = scripts.read_static("widget_model.js")
    key = traitlets.Unicode().tag(sync=True)
    # JSON, but as bytes: ipywidgets would walk through all of a large run, and encode it again.
    content = traitlets.Bytes().tag(sync=True)

    # For `SliderBoard`. `chosen` has the place to which the reader has moved each slider, and
    # `shown` the places that `content` belongs to.
    sliders: traitlets.List[Slider] = traitlets.List().tag(sync=True)
    chosen: traitlets.List[int] = traitlets.List().tag(sync=True)
    shown: traitlets.List[int] = traitlets.List().tag(sync=True)
    running = traitlets.Bool().tag(sync=True)

    def __init__(
        self, scenes: Sequence[Scene], settings: ViewSettings, report: str = "", **traits: object
    ) -> None:
        _send_scripts()
        self.settings = settings
        self._name = uuid4().hex.ljust(_NAME_LENGTH, "-")
        key = b64encode(empty_png(self._name)[_KEY_BYTES]).decode()
        content = scripts.content(scenes, settings, report)
        self.private = (0, scripts.private_content(scenes))  # with the content's version
        # With the key as its id, static/widget_model.js can ask the widget manager for the model.
        super().__init__(model_id=key, key=key, content=content, **traits)
        self._send_private()
        self._keep_for_detail(scenes)
        self.on_msg(self._answer)
        self._draw_still(scenes, report)  # last, so that the browser makes the widget meanwhile

    def _draw_still(self, scenes: Sequence[Scene], report: str) -> None:
        """Make what a notebook saves."""
        self._summary = still.summary(scenes)
        self._still = still.still(scenes, self.settings, report, self._name)
        if html := self._still.get("text/html"):
            # The key goes in as a class, which Jupyter keeps when it cleans HTML.
            classes = f"mpikit-still {self.key}"
            self._still["text/html"] = f'<div class="{classes}">{markup.without_math(html)}</div>'

    def update(self, scenes: Sequence[Scene], report: str = "") -> None:
        """Show other scenes, or none, above this HTML. The saved picture stays the first."""
        version = self.private[0] + 1
        self.private = (version, scripts.private_content(scenes))
        self._send_private()
        self._keep_for_detail(scenes)
        self.content = scripts.content(scenes, self.settings, report, version)

    @property
    def nbytes(self) -> int:
        """About how much memory it takes, in the kernel and in the page."""
        return len(self.content) + len(self.private[1])

    def _keep_for_detail(self, scenes: Sequence[Scene]) -> None:
        """Keep the long runs of these scenes, and let older boards' go if there are too many."""
        _long_runs.pop(self.key, None)
        if any(scene.diagrams for scene in scenes):
            _long_runs[self.key] = [scene.diagrams for scene in scenes]
        while len(_long_runs) > 1 and _calls_kept() > _MOST_CALLS_KEPT:
            del _long_runs[next(iter(_long_runs))]

    def _answer(self, _widget: object, request: Any, _buffers: object) -> None:
        """Send what the page asks for: the values, or the detail that static/zooming.js wants."""
        if not isinstance(request, dict):
            self._send_private()
            return
        kept = _long_runs.get(self.key, [])
        stretch = (request["clock"], request["start"], request["end"])
        details = [each.detail(*stretch) if each else None for each in kept]
        self.send({"answers": request["id"], "released": not kept}, [json.encode(details)])

    def _send_private(self) -> None:
        """Send the values. JupyterLab asks from another thread, so read them in one step."""
        version, values = self.private
        self.send({"version": version}, [values])

    def release(self) -> None:
        """Free the widget in the kernel and in the page. After a reload, its picture is shown."""
        _long_runs.pop(self.key, None)
        self.layout.close()  # a second widget, which ipywidgets makes for each and never closes
        self.close()

    def __repr__(self) -> str:
        return f"<{self.settings.view}: {self._summary}>"

    def _repr_mimebundle_(self, **kwargs: Any) -> tuple[dict[str, Any], dict[str, Any]]:
        """Give IPython the picture or the table. Only VS Code gets a reference to the widget."""
        ordinary = super()._repr_mimebundle_(**kwargs) if in_vs_code() else None
        bundle = (ordinary[0] if ordinary else {}) | {"text/plain": repr(self)}
        return bundle | self._still, dict(PICTURE_METADATA) if "image/png" in self._still else {}


class SliderBoard(Board):
    """The board of `interact`. Its output follows the sliders, so a notebook saves the last run."""

    def update(self, scenes: Sequence[Scene], report: str = "") -> None:
        """Show other scenes, or none, above this HTML, and put them into the output."""
        super().update(scenes, report)
        if get_ipython() and not in_vs_code():  # there, a new output would make the widget anew
            self._draw_still(scenes, report)
            self._display(update=True)

    def _ipython_display_(self) -> None:
        self._display(update=False)

    def _display(self, update: bool) -> None:
        bundle, metadata = self._repr_mimebundle_()
        options = {"metadata": metadata, "display_id": self.key, "update": update}
        display(bundle, raw=True, **options)  # type: ignore[no-untyped-call]


def in_vs_code() -> bool:
    """Whether VS Code's Jupyter extension started this kernel, in which it then sets a variable."""
    shell = get_ipython()
    return shell is not None and "__vsc_ipynb_file__" in shell.user_ns
