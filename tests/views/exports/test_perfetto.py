from views.sketch import Rank, chrome_trace, sketch

from mpikit.trace.events import NOBODY, WORLD, Post


def test_perfetto_flows_start_and_end_inside_their_calls():
    trace = sketch(Rank().compute(1).send(1, until=2), Rank().recv(0, until=3))
    events = chrome_trace(trace)["traceEvents"]
    send, receive, start, finish = (event for event in events if event["ph"] != "M")
    assert (send["name"], send["ts"], send["dur"]) == ("Send", 1e6, 1e6)
    assert (start["ph"], finish["ph"], start["id"]) == ("s", "f", finish["id"])
    for flow, call in ((start, send), (finish, receive)):
        assert flow["tid"] == call["tid"] and call["ts"] < flow["ts"] < call["ts"] + call["dur"]


def test_perfetto_marks_calls_that_do_nothing_or_never_return():
    trace = sketch(Rank().send(NOBODY).recv(1, until="never"), Rank())
    events = chrome_trace(trace)["traceEvents"]
    names = [event["name"] for event in events if event["ph"] != "M"]
    assert names == ["Send (PROC_NULL)", "Recv", "Recv never returned", "no MPI call was recorded"]


def test_perfetto_marks_the_target_of_a_put():
    trace = sketch(Rank().call("Put", "local", [Post("put", WORLD, 1)]), Rank().barrier())
    *_, mark = chrome_trace(trace)["traceEvents"]
    assert (mark["name"], mark["tid"]) == ("Put by rank 0 completed", 2)
