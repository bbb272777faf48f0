"""What a cell displays on real ranks, and its progress bars."""

import pytest

import mpikit
from mpikit.trace.events import Display

pytestmark = pytest.mark.mpi


def test_rich_objects_updates_and_the_result_are_logged_and_saved(tmp_path):
    cell = """
import ipywidgets
from IPython.display import HTML, JSON, Image, clear_output
class Broken:
    def _repr_html_(self): raise KeyError("no html")
    def __repr__(self): return "broken"
display(JSON({"a": np.arange(2), "b": float("nan")}))
display({"image/png": b"png"}, raw=True, metadata={"image/png": {"width": 5}})
display(ipywidgets.IntSlider(), Broken())
display(1, display_id="count").update(2)
clear_output(wait=True)
HTML("<b>done</b>")
"""
    run = mpikit.run(cell, 1, setup=["display('quiet')"])
    assert run.findings == [] and "no html" in run.stderr[0]
    events = [event for event in run.recording.logs[0] if isinstance(event, Display)]
    data, image, widget, broken, first, update, clear, result = events
    assert data.bundle["application/json"] == {"a": [0, 1], "b": None}
    assert (image.bundle, image.metadata) == ({"image/png": "cG5n"}, {"image/png": {"width": 5}})
    assert "widget cannot work" in widget.bundle["text/plain"]
    assert broken.bundle == {"text/plain": "broken"}
    assert (first.display_id, update.display_id, update.action) == ("count", "count", "update")
    assert clear.action == "clear-at-next-output"
    assert [event for event in events if event.is_result] == [result]
    assert result.bundle["text/html"] == "<b>done</b>"
    run.save(tmp_path / "run.json")
    assert mpikit.load(tmp_path / "run.json").displays == run.displays


def test_a_figure_is_a_picture_and_an_animation_a_player():
    cell = """
import matplotlib.pyplot as plt
from matplotlib.animation import FuncAnimation
figure = plt.figure(figsize=(1, 1))
display(figure)
plt.close()
FuncAnimation(figure, lambda frame: None, frames=2)
"""
    (_, figure), (_, animation) = mpikit.run(cell, 1).displays
    assert "image/png" in figure and "<script" in animation["text/html"]


def test_every_kind_of_bar_is_text_and_a_deadlock_after_them_is_proved():
    cell = """
import tqdm.auto, tqdm.notebook
for module in (tqdm, tqdm.auto, tqdm.notebook):
    list(module.tqdm(range(3)))
comm.recv()
"""
    run = mpikit.run(cell, 2, timeout=60)
    assert [finding.kind for finding in run.findings] == ["deadlock"]
    assert run.stderr[1].count("3/3") == 3 and run.displays == []
