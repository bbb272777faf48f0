from views.sketch import Rank, sketch

from mpikit.views.exports import perfetto


def test_perfetto_flows_start_and_end_inside_their_calls():
    trace = sketch(Rank().compute(1).send(1, until=2), Rank().recv(0, until=3))
    events = perfetto.chrome_trace(trace)["traceEvents"]
    send, receive, start, finish = (event for event in events if event["ph"] != "M")
    assert (send["name"], send["ts"], send["dur"]) == ("Send", 1e6, 1e6)
    assert (start["ph"], finish["ph"], start["id"]) == ("s", "f", finish["id"])
    for flow, call in ((start, send), (finish, receive)):
        assert flow["tid"] == call["tid"] and call["ts"] < flow["ts"] < call["ts"] + call["dur"]
