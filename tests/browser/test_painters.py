"""The browser's painter and Python's make the same outlines and texts, one by one, for real runs.

Their fonts differ, so both are given the same rule for the width of a text.
"""

import json

import pytest
from views.sketch import Rank, ping_pong, sketch

import mpikit
from browser.harness import drawn, watch_errors
from mpikit.trace.excerpts import excerpt
from mpikit.views import markup, scripts
from mpikit.views.palette import shade
from mpikit.views.scene import ViewSettings, build_scene, first_clock, scene_of
from mpikit.views.timeline.looks import LOOKS, SIZES
from mpikit.views.timeline.painter import Text
from mpikit.views.timeline.picture import paint

pytestmark = [pytest.mark.browser, pytest.mark.mpi]

HEALTHY = """\
import time
time.sleep(0.05 * rank)
from mpikit.record.marks import mark
left, right, a, b = (rank - 1) % size, (rank + 1) % size, np.zeros(1), np.zeros(1)
requests = [comm.Irecv(b, left, 7), comm.Isend(a, right, 7)]
mark("work")
for _ in range(3):
    comm.Iprobe(left, 99)
    time.sleep(0.002)
comm.Send(a, MPI.PROC_NULL)
MPI.Request.Waitall(requests)
to_myself = comm.isend(0, rank)
while not comm.Iprobe(rank):
    pass
comm.recv(source=rank)
to_myself.wait()
comm.Create_cart([2, 2]).Free()
team = comm.Split(rank % 2)
team.Ibarrier().Wait()
window = MPI.Win.Create(b, comm=comm)
window.Fence()
window.Put(a, right)
window.Fence()
window.Get(a, right)
window.Fence()
window.Free()
team.Free()
if rank == 1:
    MPI.COMM_SELF.Barrier()  # so that it arrives last
comm.Allreduce(a, b)
"""
CROWDED = """\
team = comm.Split(rank % 2)
for i in range(400):
    request = comm.isend(i, (rank + 1) % size)
    comm.recv(source=(rank - 1) % size)
    request.wait()
    team.Barrier() if i % 2 else comm.Barrier()
"""
DEADLOCKED = """\
if rank < 2:
    request = comm.isend(0, 1 - rank, tag=1)
    window = MPI.Win.Allocate(8, comm=MPI.COMM_SELF)
    window.Lock(0)
    comm.recv(source=1 - rank, tag=2)
if rank == 2:
    requests = [comm.irecv(source=0) for _ in range(18)]
    MPI.Request.waitall(requests)
"""
FAILING = """\
if rank == 0:
    comm.Send(np.zeros(2), 1)
if rank == 1:
    comm.Recv(np.zeros(1), 0)
"""

CHARACTER_WIDTH = 0.55  # as a share of the font's size
# Draws again, and lists what reaches the canvas, in the colours that the canvas is given.
RECORD = """(canvas, characterWidth) => {
    const { timeline } = canvas.closest(".mpikit").board;
    const { surface } = timeline;
    const real = Object.getPrototypeOf(surface);
    const context = canvas.getContext("2d");
    const items = [];
    surface.begin = (...size) => {
        real.begin.call(surface, ...size);
        items.length = 0;
    };
    surface.measure = (text, size) => text.length * size * characterWidth;
    surface.outline = (corners, ink, strength, width = 0, dashed = false) => {
        real.outline.call(surface, corners, ink, strength, width, dashed);
        const colour = width ? context.strokeStyle : context.fillStyle;
        items.push({ numbers: corners.flat(), style: [colour, width, dashed] });
    };
    surface.fillBox = (corners, ink, strength) => {
        real.fillBox.call(surface, corners, ink, strength);
        items.push({ numbers: corners.flat(), style: [context.fillStyle, 0, false] });
    };
    surface.text = (x, y, text, ink, size, ...rest) => {
        real.text.call(surface, x, y, text, ink, size, ...rest);
        const words = text.replace(": zoom in", "");  // which a saved picture cannot
        items.push({ numbers: [x, y], style: [context.fillStyle, words, size, context.textAlign] });
    };
    timeline.draw();
    return JSON.stringify({ items, height: canvas.clientHeight });
}"""


@pytest.fixture(scope="module")
def runs():
    programs = {"healthy": HEALTHY, "crowded": CROWDED, "failing": FAILING, "stuck": DEADLOCKED}
    return {name: mpikit.run(program, 4) for name, program in programs.items()}


def all_scenes(runs, settings):
    """A scene of each run, and one of a run as it is while it goes on.

    That one has a log that is full, and a call of an earlier %%px cell.
    """
    scenes = [scene_of(run, settings, name) for name, run in runs.items()]
    trace = runs["stuck"].trace
    trace.lanes[3].cut = trace.calls[0].earlier = True
    scenes.append(build_scene(trace, settings, live=True))
    trace.lanes[3].cut = trace.calls[0].earlier = False
    return scenes


def painted_in_python(scenes, settings):
    def measure(text, size):
        return len(text) * size * CHARACTER_WIDTH

    diagrams = [scene.diagram for scene in scenes]
    picture = paint(diagrams, first_clock(scenes), settings.with_path, measure)
    items = []
    for item in picture.items:
        colour = shade(item.ink, item.strength)
        if isinstance(item, Text):
            numbers = [item.x, item.y]
            style = [colour, item.text, item.size, item.align]
        else:
            numbers = [number for corner in item.corners for number in corner]
            style = [colour, item.width, item.dashed]
        items.append({"numbers": pytest.approx(numbers, abs=1e-6), "style": style})
    return {"items": items, "height": picture.height}


def painted_in_browser(chromium, scenes, settings):
    content = scripts.safe_in_script(scripts.content(scenes, settings))
    body = f"""<div id="board"></div>
        <script type="application/json" id="content">{content}</script>
        <script type="application/json" id="private">[]</script>
        <script type="module">{scripts.script("page.js")}</script>"""
    with chromium.new_context(color_scheme="light") as context:
        page = context.new_page()
        errors = watch_errors(page)
        page.set_content(markup.page("", body, f"<style>canvas {{width: {SIZES.width}px}}</style>"))
        painted = json.loads(drawn(page).evaluate(RECORD, CHARACTER_WIDTH))
    assert errors == []
    return painted


@pytest.mark.parametrize(
    ("settings", "with_crowded"),
    [
        pytest.param(ViewSettings("logical", "path"), False, id="logical"),
        pytest.param(ViewSettings("wall"), False, id="wall"),
        pytest.param(ViewSettings("model", latency=3e-5, bandwidth=2e7), False, id="model"),
        pytest.param(ViewSettings("logical"), True, id="crowded"),
    ],
)
def test_both_painters_draw_the_same(chromium, runs, settings, with_crowded):
    # The scenes share an axis, so beside the long run no other has room for its labels.
    chosen = {name: run for name, run in runs.items() if with_crowded or name != "crowded"}
    assert_alike(chromium, all_scenes(chosen, settings), settings)


def test_both_painters_draw_the_same_on_the_widened_clock(chromium):
    trace = sketch(Rank().barrier().compute(1).send(1), Rank().barrier().recv(0, until=1))
    scene = build_scene(trace, ViewSettings())
    assert scene.clock == "widened"
    assert_alike(chromium, [scene], ViewSettings())


@pytest.mark.parametrize("clock", ["logical", "wall"])
def test_both_painters_draw_the_same_folds(chromium, clock):
    settings = ViewSettings(clock, "path")
    assert_alike(chromium, folded_scenes(settings), settings)


def folded_scenes(settings):
    """A long run, and one of which only the first and the last calls were kept."""
    trace = ping_pong(1300)
    ends = excerpt(trace, trace.calls.rows % 2600 < 8)
    return [build_scene(each, settings) for each in (trace, ends)]


def assert_alike(chromium, scenes, settings):
    browser = painted_in_browser(chromium, scenes, settings)
    python = painted_in_python(scenes, settings)
    for index, (one, other) in enumerate(zip(browser["items"], python["items"], strict=True)):
        assert one == other, f"item {index}"
    assert browser["height"] == python["height"]


def test_the_runs_that_are_compared_have_every_look(runs):
    used = set()
    settings = ViewSettings("logical", "path")
    for scene in all_scenes(runs, settings) + folded_scenes(settings):
        diagram = scene.diagram
        layers = diagram.layers | diagram.critical_path.get("logical", {})
        layers["last"] = diagram.last_arrivals["logical"]
        used |= {name for name, shapes in layers.items() if shapes}
    assert used == LOOKS.keys()
