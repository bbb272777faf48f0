"""A run as one interactive HTML page that needs no other file."""

from html import escape, unescape

from mpikit.trace.model import Trace
from mpikit.trace.secret_values import HIDDEN, secret_hider, without_secrets
from mpikit.views import finding_cards, markup, scripts
from mpikit.views.private import private_part
from mpikit.views.run_data import RunData
from mpikit.views.scene import Scene, ViewSettings, scene_of

_DATA_IS_HIDDEN = "The values are hidden, because a collective of this run carried a secret."

# static/page.js finds the elements that have an id.
_BODY = """\
<h2>{summary}</h2>
{findings}
<div id="board"></div>
{sections}
<script type="application/json" id="content">{content}</script>
<script type="application/json" id="private">{private}</script>
<script type="module">
{script}
</script>
"""


def html(run: RunData, clock: str = "auto", view: str = "timeline") -> str:
    """Return a page with the run's findings, all of its views, its output and its code."""
    settings = ViewSettings(clock, view)
    scene = scene_of(run, settings)
    trace = run.trace
    _hide_secrets(scene, trace)
    texts = [(trace.main or "Program", trace.source), *sorted(trace.files.items())]
    sections = [("Output", finding_cards.printed(run))]
    sections += [(name, markup.numbered(text)) for name, text in texts]
    body = _BODY.format(
        summary=escape(scene.summary),
        findings=finding_cards.cards(run.findings),
        sections="".join(f"<h3>{escape(title)}</h3>{part}" for title, part in sections if part),
        content=scripts.safe_in_script(scripts.content([scene], settings)),
        private=scripts.safe_in_script(scripts.private_content([scene])),
        script=scripts.script("page.js"),
    )
    style = markup.tag("style", scripts.styles())
    return markup.page(f"mpikit: {scene.summary}", body, style)


def _hide_secrets(scene: Scene, trace: Trace) -> None:
    """Take the plain secrets out of a scene, since a page is made to be shared."""
    assert scene.private
    if data := scene.private.panels.get("data") or scene.panels.get("data"):
        has_secret = secret_hider(trace)("", unescape(data)) == HIDDEN
        scene.panels["data"] = markup.caption(_DATA_IS_HIDDEN) if has_secret else data
    scene.private = private_part(without_secrets(trace), bool(scene.steps))
