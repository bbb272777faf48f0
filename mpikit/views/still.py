"""What a notebook saves of a board: a picture or a table, with the words that belong to it."""

from base64 import b64encode
from collections.abc import Sequence
from html import escape

from mpikit.views import markup
from mpikit.views.panels import PANELS
from mpikit.views.scene import Scene, ViewSettings, first_clock
from mpikit.views.timeline.looks import SIZES
from mpikit.views.timeline.png import draw_png

_NARROWEST_PICTURE = 700  # pixels; in a narrower window it scrolls, and its text stays legible


def still(
    scenes: Sequence[Scene], settings: ViewSettings, report: str, name: str
) -> dict[str, str]:
    """Return a MIME bundle: a PNG with this name in it, or HTML if the PNG would not say it all."""
    if settings.view in PANELS:
        tables = [
            heading(scene.diagram.title) + scene.panels.get(settings.view, "") for scene in scenes
        ]
        return {"text/html": "".join(tables) + report}
    drawn = [scene for scene in scenes if not scene.notice]
    notices = "".join(
        heading(scene.diagram.title) + scene.notice for scene in scenes if scene.notice
    )
    if not drawn:
        return {"text/html": notices + report}
    is_alone = not (notices or report)
    diagrams = [scene.diagram for scene in drawn]
    png = draw_png(diagrams, first_clock(scenes), settings.with_path, name if is_alone else "")
    bundle = {"image/png": b64encode(png).decode()}
    if not is_alone:
        bundle["text/html"] = notices + image(png, summary(drawn)) + report
    return bundle


def image(png: bytes, subject: str) -> str:
    """Return HTML that holds the picture of a timeline."""
    alt = escape(f"Timeline of {subject}")
    style = f"width:{SIZES.width}px;max-width:100%;min-width:{_NARROWEST_PICTURE}px"
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    return markup.tag("div", f'<img alt="{alt}" style="{style}" src="{source}">', "overflow-x:auto")


def summary(scenes: Sequence[Scene]) -> str:
    """Say in one line what the scenes hold, each after its title."""
    parts = [": ".join(filter(None, (scene.diagram.title, scene.summary))) for scene in scenes]
    return "; ".join(parts)


def heading(title: str) -> str:
    """Return the heading of what belongs to one run. An empty title gives ""."""
    return markup.tag("div", markup.tag("b", escape(title)), "margin-top:8px") if title else ""
