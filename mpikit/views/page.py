"""The script and the data of the interactive views, and one self-contained page that holds both."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import msgspec

from mpikit.views import findings, markup
from mpikit.views.looks import AXES, FRAME, LOOKS, THEMES
from mpikit.views.scene import Scene, Settings, scene_of

if TYPE_CHECKING:
    from mpikit.runs.result import Run

BOARD = ("paint.js", "timeline.js", "stepper.js", "board.js")

_BODY = """\
<h2>{summary}</h2>
{findings}
<div id="board"></div>
{rest}
<script type="application/json" id="content">{content}</script>
<script type="module">
{script}
const board = new Board();
document.getElementById("board").append(board.element);
board.load(JSON.parse(document.getElementById("content").textContent));
</script>
"""


def static(*names: str) -> str:
    folder = files("mpikit.views") / "static"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)


def payload(scenes: Sequence[Scene], settings: Settings, report: str = "") -> bytes:
    """What static/board.js reads."""
    tables = {"looks": LOOKS, "frame": FRAME, "themes": THEMES, "axes": AXES}
    content = {"tables": tables, "settings": settings, "scenes": scenes, "report": report}
    return msgspec.json.encode(content)


def html(run: Run, clock: str = "logical", **options: Any) -> str:
    """A page that needs nothing else: findings, every view, the output and the program."""
    settings = Settings(clock, **options)
    scene = scene_of(run, settings)
    sections = {"Output": findings.printed(run), "Program": markup.numbered(run.trace.source)}
    body = _BODY.format(
        summary=escape(scene.summary),
        findings=findings.cards(run.findings),
        rest="".join(f"<h3>{title}</h3>{part}" for title, part in sections.items() if part),
        # "<" occurs only inside JSON strings, where "</script>" would end the element.
        content=payload([scene], settings).decode().replace("<", "\\u003c"),
        script=static(*BOARD),
    )
    return markup.page(f"mpikit: {scene.summary}", body, markup.tag("style", static("board.css")))
