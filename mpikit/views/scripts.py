"""What goes to the browser: the scripts and styles in static/, and the scenes that they show."""

from collections.abc import Sequence
from importlib.resources import files

import msgspec

from mpikit.views.panels import PANELS
from mpikit.views.scene import Scene, ViewSettings
from mpikit.views.timeline import picture

_STATIC = files("mpikit.views") / "static"


def read_static(name: str) -> str:
    """Return the text of a file in static/."""
    return (_STATIC / name).read_text(encoding="utf-8")


def styles() -> str:
    """Return the style sheets of a board."""
    return read_static("board.css") + read_static("stepper.css")


def script(entry: str) -> str:
    """Return one script that loads the modules of static/, and calls `start` in the one named.

    A widget or a page without a server has no addresses from which to import. So the script holds
    the text of each module, and static/loader.js imports them from there.
    """
    names = sorted(file.name for file in _STATIC.iterdir() if file.name.endswith(".js"))
    sources = {name: read_static(name) for name in names}
    tables = picture.tables() | {"panelTabs": {name: name.capitalize() for name in PANELS}}
    return (
        f"{read_static('loader.js')}\n"
        f"const entry = await importFrom({_literal(sources)}, {_literal(entry)});\n"
        f"entry.start({_literal(tables)});\n"
    )


def content(
    scenes: Sequence[Scene], settings: ViewSettings, report: str = "", version: int = 0
) -> bytes:
    """Return the JSON that static/scene.js reads, without the scenes' private parts.

    `report` is HTML to go under the scenes. `version` counts the contents of one widget.
    """
    public = [msgspec.structs.replace(scene, private=None, diagrams=None) for scene in scenes]
    parts = {"settings": settings, "scenes": public, "report": report, "version": version}
    return msgspec.json.encode(parts)


def private_content(scenes: Sequence[Scene]) -> bytes:
    """Return the JSON of the scenes' private parts, which a notebook must never save."""
    return msgspec.json.encode([scene.private for scene in scenes])


def safe_in_script(json: bytes) -> str:
    """Rewrite JSON so that a "</script>" in one of its strings cannot end a script element."""
    return json.decode().replace("<", "\\u003c")


def _literal(value: object) -> str:
    return safe_in_script(msgspec.json.encode(value))
