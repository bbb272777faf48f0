"""Views of what the recorder really writes."""

import re

import pytest

import mpikit
from mpikit.trace.queues import is_request
from mpikit.views import report, tips
from mpikit.views.exports import page
from mpikit.views.palette import assign_badges
from mpikit.views.panels import groups, traffic
from mpikit.views.scene import ViewSettings, scene_of

pytestmark = pytest.mark.mpi

COLLECTIVES = """\
mine = np.arange(3, dtype="i") + 10 * rank
three, nine = np.zeros(3, "i"), np.zeros(9, "i")
comm.Alltoall(mine, three)
comm.Gatherv(mine[: rank + 1], [nine[:6], [1, 2, 3]] if rank == 0 else None)
comm.Gatherv(mine[:1], [three, (1, 1, 1), (2, 1, 0), MPI.INT] if rank == 0 else None)
comm.scatter(["<b>", [1, 2], "$x$"] if rank == 1 else None, root=1)
comm.scan(rank + 1)
comm.Bcast(mine, root=2)
comm.Reduce_scatter_block(np.arange(3, dtype="i") + 1, three[:1])
comm.exscan(rank + 1)
"""
TEAMS = """\
team = comm.Split(rank % 2, -rank)
both = team.Create_intercomm(0, comm, 3 if rank % 2 == 0 else 2)
team.Barrier()
if rank == 0:
    comm.Send(np.zeros(5), 3)  # </script><img src=x onerror=alert(1)>
if rank == 3:
    comm.Probe(0)
    comm.Recv(np.zeros(5), 0)
print("<i>", rank)
both.Free()
team.Free()
"""


@pytest.fixture(scope="module")
def collectives():
    return mpikit.run(COLLECTIVES, 3)


@pytest.fixture(scope="module")
def teams():
    return mpikit.run(TEAMS, 4)


def cells(html):
    """The texts in a table, row by row."""
    rows = re.findall(r"<tr.*?</tr>", html)
    return [[re.sub("<.*?>|&ensp;", "", c) for c in re.findall("<td.*?</td>", row)] for row in rows]


def test_values_stay_text(collectives):
    html = collectives.show(view="data")._repr_mimebundle_()[0]["text/html"]
    assert "&#x27;&lt;b&gt;&#x27;" in html and "mathjax_ignore" in html


def test_groups_set_each_communicators_ranks_against_the_worlds(teams):
    rows = cells(groups.groups_table(teams.trace, assign_badges(teams.trace)))
    evens = ["1", "", "0", ""]
    odds = ["", "1", "", "0"]
    assert [row[1:5] for row in rows[2:]] == [evens, odds, evens, odds]
    assert rows[2][5] == "from COMM_WORLD" and "the other side" in rows[5][5]


def test_bytes_are_counted_from_sender_to_receiver(teams, collectives):
    assert traffic.total_bytes(traffic.streams(teams.trace), "message") == {(0, 3): 40}
    # From Alltoall, Bcast and Reduce_scatter_block.
    assert traffic.collective_bytes(collectives.trace)[2, 1] == 4 + 12 + 4


def test_communicators_have_colours_and_letters_and_a_probe_its_message(teams):
    layers = scene_of(teams, ViewSettings()).diagram.layers
    barriers = {(bar.ink, bar.label) for bar in layers["blocked"] if "Barrier" in bar.label}
    assert len({ink for ink, _ in barriers}) == 2
    assert {label for _, label in barriers} == {"A: Barrier", "B: Barrier"}
    (probe,) = layers["probe"]
    (message,) = layers["message"]
    assert probe.start == message.start and probe.end < message.end


def test_pages_hold_everything_and_keep_text_as_text(teams):
    html = page.html(teams)
    assert html.count("</script>") == 3 and "<img" not in html and "<i>" not in html
    assert not re.search("https?:", html)
    assert report.run_html(teams).count('src="data:image/png') == 1


def test_plot_draws_the_same_labels_without_pyplot(teams, tmp_path):
    figure = teams.plot(clock="logical", view="path")
    figure.savefig(tmp_path / "teams.png")
    texts = {text.get_text() for text in figure.axes[0].texts}
    assert {"rank 3", "Send to 3", "critical path"} <= texts
    assert figure.canvas.manager is None


def test_a_file_is_named_with_its_bytes_and_is_no_communicator(tmp_path):
    program = f"""
file = MPI.File.Open(comm, {str(tmp_path / "<b>.bin")!r}, MPI.MODE_WRONLY | MPI.MODE_CREATE)
file.Write_at_all_begin(16 * rank, part := np.ones(2))
file.Write_at_all_end(part)
file.Close()
"""
    trace = mpikit.run(program, 2, timeout=60).trace
    (write,) = filter(is_request, trace.lanes[1].operations)
    assert tips.request_tip(write).splitlines()[1:] == [
        "write to <b>.bin, from File.Open at line 2",
        "2 x float64 (16 bytes)",
        "bytes 16 to 31 of the file",
        "ended by File.Write_at_all_end, line 4",
    ]
    assert not groups.groups_table(trace, assign_badges(trace))
    assert not traffic.traffic_tables(trace)


def test_endless_polling_loops_last_to_the_end_and_wait_for_each_other():
    run = mpikit.run("while not comm.Iprobe(1 - rank):\n    pass", 2, timeout=60)
    diagram = scene_of(run, ViewSettings()).diagram
    times = diagram.clocks["logical"]
    widths = [round(times[bar.end] - times[bar.start]) for bar in diagram.layers["blamed"]]
    assert widths == [2, 2]
    assert len(diagram.layers["waits"]) == 2
