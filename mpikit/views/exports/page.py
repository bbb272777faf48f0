"""A run as one interactive HTML page that needs no other file."""

from html import escape

from mpikit.trace.secret_values import without_secrets
from mpikit.views import finding_cards, markup, scripts
from mpikit.views.private import private_part
from mpikit.views.run_data import RunData
from mpikit.views.scene import ViewSettings, scene_of
from mpikit.views.steps import calls_in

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
    # A page is made to be shared.
    shared = private_part(without_secrets(trace), calls_in(trace, scene.steps).values())
    assert scene.private
    shared.panels = scene.private.panels | shared.panels
    scene.private = shared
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
