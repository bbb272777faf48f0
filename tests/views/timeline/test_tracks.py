from itertools import combinations

import pytest
from views.sketch import Rank, halo, sketch

import mpikit
from mpikit.trace.events import ANY, NOBODY, WORLD, Access, Data, NewComm, Part, Post
from mpikit.views import text
from mpikit.views.scene import ViewSettings, build_scene
from mpikit.views.timeline.painter import Text
from mpikit.views.timeline.picture import paint
from mpikit.views.timeline.png import measure

WINDOW = 2  # a rank's number for its first window


def diagram_of(trace):
    return build_scene(trace, ViewSettings("logical")).diagram


def labels(diagram, look):
    return [shape.label.replace("|", "") for shape in diagram.layers[look]]


def texts(diagram, clock="logical"):
    items = paint([diagram], clock, False, measure).items
    return [item.text for item in items if isinstance(item, Text)]


@pytest.mark.parametrize("side", [2, 3, 4])
def test_each_request_of_a_halo_has_a_track_and_each_arrow_joins_two(side):
    diagram = diagram_of(halo(side, side, rounds=2))
    sends, receives, arrows = (diagram.layers[look] for look in ("sending", "receiving", "message"))
    assert len(sends) == len(receives) == len(arrows) == 2 * 4 * side * (side - 1)
    for one, other in combinations(sends + receives, 2):
        assert one.end_y != other.end_y or one.end < other.start or other.end < one.start
    assert {(a.start, a.start_y, a.ties) for a in arrows} == {
        (s.start, s.end_y, s.ties) for s in sends
    }
    assert {(a.end, a.end_y, a.ties) for a in arrows} == {
        (r.end, r.end_y, r.ties) for r in receives
    }
    assert not {arrow.ink for arrow in arrows} & {track.ink for track in sends + receives}


def test_a_call_to_proc_null_is_a_no_op_and_a_waitall_counts_only_the_others():
    diagram = diagram_of(halo(2, 2))
    assert labels(diagram, "null")[:2] == ["Irecv from PROC_NULL"] * 2
    assert len(diagram.layers["null"]) == len(diagram.layers["local"]) == 16
    assert labels(diagram, "blocked")[0] == "Waitall completes receives from 2, 1 and sends to 2, 1"
    assert "no-op: no neighbour (PROC_NULL), so it does nothing" in texts(diagram)


def test_the_null_half_of_a_sendrecv_is_named_in_the_picture_and_the_terminal():
    trace = sketch(Rank().sendrecv(1, NOBODY), Rank().sendrecv(NOBODY, 0))
    expected = ["Sendrecv to 1; from PROC_NULL", "Sendrecv to PROC_NULL; from 0"]
    assert labels(diagram_of(trace), "blocked") == expected
    assert all(label in text.timeline(trace) for label in expected)


def test_a_narrow_bar_keeps_its_peer_and_only_then_the_key_explains_the_sign():
    assert {"←2", "→1", "←1: from rank 1"} <= set(texts(diagram_of(halo(2, 2, rounds=3))))
    wide = texts(diagram_of(halo(2, 2)))
    assert "from 2" in wide and "←1: from rank 1" not in wide


def test_a_call_that_is_too_thin_for_its_label_has_it_beside():
    trace = sketch(Rank().compute(1).send(1).compute(2), Rank().recv(0, until=1))
    assert "Send to 1" in texts(diagram_of(trace), "wall")


def test_hundreds_of_requests_are_folded_and_counted():
    sender = Rank()
    receiver = Rank()
    for _ in range(300):
        sender.isend(1)
        receiver.recv(0)
    diagram = diagram_of(sketch(sender.wait(*range(300)), receiver))
    assert labels(diagram, "fold") == ["292 more requests"]
    assert (len(diagram.layers["sending"]), len(diagram.folded["sending"])) == (8, 292)
    assert diagram.height < 250


def test_a_wait_names_the_sender_that_a_wildcard_got():
    diagram = diagram_of(sketch(Rank().irecv(ANY).wait(0), Rank().send(0)))
    assert labels(diagram, "local") == ["Irecv from any"]
    assert labels(diagram, "blocked")[0] == "Waitall completes receive from 1"


def test_polls_that_found_nothing_are_drawn_before_the_one_that_succeeded():
    poller = Rank().irecv(1).test(0, succeeds=False).test(0, succeeds=True)
    diagram = diagram_of(sketch(poller, Rank().send(0)))
    assert labels(diagram, "polling") == ["Test for receive from 1: not yet, 1 time"]
    assert labels(diagram, "found") == ["Test completes receive from 1"]
    (failed,), (found,) = diagram.layers["polling"], diagram.layers["found"]
    times = diagram.clocks["logical"]
    assert times[failed.start] < times[failed.end] < times[found.start] < times[found.end]


def test_a_test_of_a_null_request_is_not_said_to_have_found_nothing():
    diagram = diagram_of(sketch(Rank().call("Test", "poll")))
    (bar,) = diagram.layers["local"]
    assert "nothing" not in diagram.tips[bar.tip].text


def test_the_lanes_line_shows_through_polls_with_work_between_them():
    trace = sketch(Rank().irecv(1).test(0, succeeds=False), Rank())
    assert "between" not in diagram_of(trace).layers
    trace.calls[1].between = 0.25
    diagram = diagram_of(trace)
    assert diagram.layers["between"][0].start == diagram.layers["polling"][0].start
    assert "250 ms of computing" in diagram.tips[diagram.layers["polling"][0].tip].text


def test_an_epoch_lasts_from_fence_to_fence_if_any_rank_used_it_and_from_lock_to_unlock():
    fence = Post("collective", WINDOW, part=Part("Fence"))
    put = Post("put", WINDOW, 1, data=Data(8, "uint8"), access=Access((), "fence"))
    window = NewComm(WORLD, (0, 1), window=(8, 1))
    origin, target = (Rank().make("Win.Create", window).call("Fence", "all", [fence]) for _ in "ab")
    origin.call("Put", "local", [put], done=[]).call("Fence", "all", [fence], done=[2, 3])
    target.call("Fence", "all", [fence])
    target.call("Lock", "opaque", [Post("lock", WINDOW, 0, mode="shared")], done=[])
    target.call("Unlock", "opaque", waits=[3])
    diagram = diagram_of(sketch(origin, target))
    names = {bar.end: bar.label.split("|")[0] for bar in diagram.layers["blocked"]}
    epochs = [(names[e.start], e.label, names[e.end]) for e in diagram.layers["epoch"]]
    assert epochs == [
        ("A: Fence", "epoch: from fence to fence", "A: Fence"),
        ("A: Fence", "", "A: Fence"),
        ("A: Lock", "epoch: shared lock on rank 0", "A: Unlock"),
    ]
    assert "open epoch" not in diagram.layers
    (track,), (arrow,) = diagram.layers["accessing"], diagram.layers["access"]
    assert (names[track.end], arrow.start_y, arrow.end) == ("A: Fence", track.end_y, track.end)


def test_the_data_of_a_get_comes_back_from_where_its_call_points():
    get = Post("get", WINDOW, 1, data=Data(8, "uint8"), access=Access((), "lock"))
    window = NewComm(WORLD, (0, 1), window=(8, 1))
    origin, target = (Rank().make("Win.Create", window) for _ in "ab")
    origin.call("Get", "local", [get], done=[]).call("Flush", "opaque", waits=[1])
    layers = diagram_of(sketch(origin, target)).layers
    (bar,), (track,), (out,), (back,) = map(layers.get, ("local", "accessing", "reads", "access"))
    assert (out.start, out.start_y) == (bar.start, bar.end_y)
    assert (back.start, back.start_y) == (out.end, out.end_y)
    assert (back.end, back.end_y) == (track.end, track.end_y)


def test_a_request_with_proc_null_is_in_no_queue():
    items = build_scene(halo(2, 2), ViewSettings()).queue_items
    assert items and not any("PROC_NULL" in item.text for item in items)


@pytest.mark.mpi
def test_send_init_and_recv_init_are_tied_to_the_messages_of_their_requests():
    program = """\
a, b = np.zeros(1), np.zeros(1)
requests = [comm.Send_init(a, 1 - rank), comm.Recv_init(b, 1 - rank)]
for _ in range(2):
    MPI.Prequest.Startall(requests)
    MPI.Request.Waitall(requests)
"""
    layers = diagram_of(mpikit.run(program, 2).trace).layers
    for bar, look in zip(layers["local"], ("sending", "receiving"), strict=False):
        assert set(bar.ties) == {tie for track in layers[look][:2] for tie in track.ties}
