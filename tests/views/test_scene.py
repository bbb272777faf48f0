import json

import pytest
from views.sketch import Rank, ring, sketch

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput
from mpikit.views import scripts
from mpikit.views.scene import CLOCKS, MOST_DETAILED_CALLS, ViewSettings, build_scene


def test_a_long_run_gets_all_its_steps_and_the_model_only_on_request():
    sender = Rank()
    receiver = Rank()
    for _ in range(MOST_DETAILED_CALLS // 2 + 1):
        sender.send(1)
        receiver.recv(0)
    trace = sketch(sender, receiver)
    plain = build_scene(trace, ViewSettings())
    assert len(plain.steps["logical"].points) == 8_000
    assert not plain.diagram.model_rules and not plain.diagram.critical_path
    asked = build_scene(trace, ViewSettings("model", "steps"))
    assert len(asked.steps["logical"].points) == 2 * len(trace.calls)
    assert asked.diagram.model_rules


def test_a_finding_has_the_entries_of_its_calls():
    finding = Finding("deadlock", "", calls=((1, 0),))
    scene = build_scene(ring(2), ViewSettings(), [finding])
    assert scene.findings[0].entries == [scene.diagram.first_points[1]]


@pytest.mark.parametrize("clock", CLOCKS)
def test_a_run_without_calls_can_be_sent_to_the_browser(clock):
    settings = ViewSettings(clock)
    content = scripts.content([build_scene(sketch(Rank()), settings)], settings)
    assert json.loads(content)["scenes"][0]["summary"] == "1 rank"


@pytest.mark.parametrize(
    "bad", [{"clock": "real"}, {"view": "pie"}, {"latency": 0}, {"bandwidth": "fast"}]
)
def test_a_bad_setting_is_named(bad):
    with pytest.raises(BadInput, match=next(iter(bad))):
        ViewSettings(**bad)
