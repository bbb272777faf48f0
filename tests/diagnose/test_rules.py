import generated
import pytest
from generated import Act

from mpikit.diagnose.endings import Stop
from mpikit.diagnose.rules import diagnose
from mpikit.trace.build import build
from mpikit.trace.events import SELF, WORLD, At, Begin, End, Enter, Leave, Part, Post, Unchecked


def findings(acts, n, stop=None, ending=()):
    logs = generated.logs(acts, n)
    for rank, log in enumerate(logs):
        if rank in ending:
            log[-1] = ending[rank]
    return diagnose(build(generated.source(acts), logs), stop)


def test_a_deadlock_says_which_lines_wait_for_which():
    acts = [Act(r, "Send", 1 - r, count=100_000, hangs=True) for r in (0, 1)]
    (finding,) = findings(acts, 2)
    assert finding.title == "ranks 0 and 1 wait for each other"
    assert [(row.place, row.note) for row in finding.rows] == [
        ("rank 0, line 1", "waits for rank 1 to receive"),
        ("rank 1, line 2", "waits for rank 0 to receive"),
    ]
    assert finding.waits_for == ((0, 1), (1, 0))
    assert "800,000 bytes" in finding.why
    assert "Sendrecv" in finding.advice
    assert finding.message.endswith(
        'More: lesson 02_deadlock, section "Exchanging data between two ranks"'
    )


def test_a_near_miss_names_both_tags():
    (finding,) = findings([Act(1, "Send", 0, tag=7), Act(0, "Recv", 1, tag=1, hangs=True)], 2)
    assert finding.title == "rank 0 waits for rank 1, which has finished"
    assert "sent tag 7; rank 0's receive wants tag 1" in finding.message


def test_ranks_that_wait_for_one_that_raised_are_not_a_deadlock():
    raised = End(1.0, "raised", "KeyError: 'x'", "Traceback", line=9)
    acts = [Act(r, "Recv", 2, hangs=True) for r in (0, 1)]
    (finding,) = findings(acts, 3, ending={2: raised})
    assert (finding.kind, finding.ranks, finding.lines) == ("exception", (2,), (9,))


def test_a_time_out_says_where_each_rank_was():
    logs = generated.logs([Act(0, "Recv", 1, hangs=True)], 2)
    (finding,) = diagnose(build("", [logs[0], logs[1][:-1]]), Stop("timeout", 2))
    assert finding.title == "the program was still running after 2 s"
    assert [row.note for row in finding.rows] == ["waits for rank 1 to send", "running"]


def test_a_mistake_in_a_loop_is_reported_once():
    acts = [Act(0, "Send", 1), Act(1, "Recv", 0, dtype="int64")] * 3
    logs = generated.logs(acts, 2)
    same_line = [[_at_line_one(event) for event in log] for log in logs]
    (finding,) = diagnose(build("", same_line))
    assert "(3 times)" in finding.message


def _at_line_one(event):
    is_call = isinstance(event, Enter)
    return Enter(event.time, event.name, 1, event.kind, event.posts) if is_call else event


def test_a_wildcard_is_a_race_only_if_the_rival_need_not_wait_for_it():
    first = [Act(1, "Send", 0), Act(0, "Recv", 1, wild="source")]
    second = [Act(2, "Send", 0), Act(0, "Recv", 2, wild="source")]
    go = [Act(0, "Send", 2), Act(2, "Recv", 0)]
    assert [finding.kind for finding in findings(first + second, 3)] == ["message-race"]
    assert findings(first + go + second, 3) == []


def test_a_hang_past_the_cap_is_not_put_down_to_a_loop():
    logs = [[Begin(0.0), Unchecked("everything after", cut=True), At(2)]]
    trace = build("pass\ncomm.recv()", logs, until=5.0)
    message = diagnose(trace, Stop("timeout", 5))[0].message
    assert "no longer recorded" in message and "among those would not be found" in message


def test_a_run_that_was_stopped_as_stuck_is_never_ok():
    """A call that seemed stuck may return just as the ranks are killed."""
    logs = [log[:-1] for log in generated.logs([Act(0, "Send", 1), Act(1, "Recv", 0)], 2)]
    trace = build("", logs)
    assert diagnose(trace) == []
    assert [finding.kind for finding in diagnose(trace, Stop("stuck"))] == ["timeout"]


@pytest.mark.parametrize(
    ("name", "lesson"),
    [
        ("Dup", "07_groups_communicators"),
        ("Clone", "07_groups_communicators"),
        ("Create_cart", "08_topologies_intercomms"),
        ("Barrier", "06_collectives"),
    ],
)
def test_a_missing_collective_points_to_the_lesson_that_teaches_it(name, lesson):
    call = Enter(0.0, name, 1, "all", (Post("collective", WORLD, part=Part(name)),))
    logs = [[Begin(0.0), call], [Begin(0.0), End(0.0, "finished")]]
    (finding,) = diagnose(build("", logs))
    assert (finding.kind, finding.lesson) == ("collective-mismatch", lesson)


def test_an_unreceived_message_concerns_only_its_sender_and_its_destination():
    acts = [Act(0, "Send", 1), Act(2, "Irecv", 0, request="never_waited")]
    unreceived, lost = findings(acts, 3)
    assert (unreceived.kind, lost.kind) == ("unreceived-message", "lost-request")
    assert "sent to rank 1, not to rank 2" in unreceived.message
    assert unreceived.ranks == (0, 1)


def test_unreceived_messages_from_one_line_each_name_their_own_communicator():
    log = [Begin(0.0)]
    for comm in (WORLD, SELF):
        log += [Enter(0.0, "Send", 1, "all", (Post("send", comm, peer=0),)), Leave(0.0)]
    (finding,) = diagnose(build("", [[*log, End(0.0, "finished")]]))
    assert [row.note for row in finding.rows] == [
        "sent nothing to rank 0, tag 0",
        "sent nothing to rank 0, tag 0 on COMM_SELF",
    ]


def test_a_ring_that_receives_from_the_wrong_side_names_every_send_once():
    acts = [Act(rank, "Send", (rank + 1) % 4) for rank in range(4)]
    acts += [Act(rank, "Recv", (rank + 1) % 4, hangs=True) for rank in range(4)]
    (finding,) = findings(acts, 4)
    sends = {row.ranks: row.note for row in finding.rows[4:]}
    assert len(finding.rows) == 8
    assert sends.keys() == {(0,), (1,), (2,), (3,)}
    assert sends[0,] == "sent to rank 1, but rank 1's receive wants source 2"


def test_a_stopped_loop_says_how_many_calls_it_has_made():
    call = [Enter(0.0, "Get_rank", 1, "local"), Leave(0.0)]
    (finding,) = diagnose(build("", [[Begin(0.0), *call * 1500]]), Stop("interrupt", 1.0))
    assert finding.rows[0].note == "computing (1,500 MPI calls so far)"
