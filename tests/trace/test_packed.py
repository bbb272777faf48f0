import generated
from hypothesis import given, settings

from mpikit.trace.build import build
from mpikit.trace.events import ANY, Begin, Done, Enter, Leave, Noted, Post
from mpikit.trace.packed import PackedLog


@settings(max_examples=30)
@given(generated.programs())
def test_a_log_gives_back_the_events_that_it_was_given(program):
    for events in generated.logs(program.acts, program.n):
        log = PackedLog(events)
        assert list(log) == events
        assert list(reversed(log)) == events[::-1]
        assert (log[1], log[-2]) == (events[1], events[-2])


def test_rounds_that_differ_in_tags_numbers_and_notes_share_their_forms():
    events = []
    for i in range(1, 50):
        noted = Noted({"i": (str(i), "")})
        events += [
            Enter(i, "Recv", 1, "all", (Post("receive", 0, 1, i, claim=i - 1),), (i,), noted=noted),
            Leave(i + 0.5, (Done(i, 1, 2**31 - i),)),
        ]
    log = PackedLog(events)
    assert (len(log.forms), log.calls) == (2, 49)
    assert list(log) == events


def test_a_call_may_wait_for_what_an_earlier_one_still_does():
    def receive(tag):
        return [Enter(0, "Irecv", 1, "local", (Post("receive", 0, ANY, tag),)), Leave(0, ())]

    def wait_any(completed, waits=(), since=-1):
        entry = Enter(0, "Waitany", 2, "any", waits=waits, waits_since=since)
        return [entry, Leave(0, (Done(completed, 0, completed),))]

    log = [Begin(0.0), *receive(0), *receive(1), *receive(2), *wait_any(1, (0, 1, 2))]
    log += [*wait_any(0, since=3), *receive(3), *wait_any(3, (3,), since=4), *wait_any(2, since=3)]
    calls = build("", [log]).calls.where(lambda call: call.name == "Waitany")
    waits = [[op.tag for op in call.waits] for call in reversed(calls)]
    assert waits == [[2], [2, 3], [0, 2], [0, 1, 2]]
    assert not any(call.doubt for call in calls)
