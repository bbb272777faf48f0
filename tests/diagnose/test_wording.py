import generated
import pytest
from generated import Act

from mpikit.diagnose.endings import Stop
from mpikit.diagnose.messages import signatures_differ
from mpikit.diagnose.refusals import refusal
from mpikit.diagnose.rules import diagnose
from mpikit.prose import name_ranks
from mpikit.trace.build import build
from mpikit.trace.events import NOBODY, At, Begin, Data, End, Enter, Unchecked


def findings(acts, n, stop=None, ending=()):
    logs = generated.logs(acts, n)
    for rank, log in enumerate(logs):
        if len(log) > 1 and isinstance(log[-2], Enter):
            log.pop()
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
    assert finding.message.endswith("More: lesson 02_deadlock")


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
    (finding,) = diagnose(build("", [logs[0][:-1], logs[1][:-1]]), Stop("timeout", 2))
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


@pytest.mark.parametrize(
    ("ranks", "words"),
    [([1], "rank 1"), ([2, 0], "ranks 0 and 2"), ([0, 1, 2, 3, 7], "ranks 0 to 3 and 7")],
)
def test_ranks_are_named_as_a_person_would(ranks, words):
    assert name_ranks(ranks) == words


INT, REAL = ("int32", 4), ("float64", 8)


@pytest.mark.parametrize(
    ("sent", "room", "nbytes", "differ"),
    [
        ((INT, REAL), (INT, REAL, INT, REAL), 48, False),
        ((INT, REAL), (INT, REAL, REAL), 12, False),
        ((INT, REAL), (INT, REAL, REAL), 24, True),
        ((INT,), (("int32", 400),), 10**9, False),
        ((INT,), (REAL,), 0, False),
        ((("packed", 1),), (REAL,), 8, False),
        ((("byte", 1),), (REAL,), 8, True),
        ((("char", 1),), (("uint8", 1),), 8, False),
    ],
)
def test_signatures_are_compared_as_sequences_of_basic_types(sent, room, nbytes, differ):
    assert signatures_differ(Data(0, "", 0, sent), Data(0, "", 0, room), nbytes) == differ


@pytest.mark.parametrize(
    ("text", "accused"),
    [
        ("comm.Recv(a, rank - 1)", True),
        ("comm.Recv(a, source=left); left, right = rank - 1, rank + 1", True),
        ("comm.Recv(a, left); left = rank - 1; left = MPI.PROC_NULL", False),
        ("comm.Recv(a, left); left, right = grid.Shift(0, 1)", False),
        ("comm.Recv(a, rank - 1 if rank else MPI.PROC_NULL)", False),
        ("comm.Recv(a, left); left = rank - 1; f = lambda left: 0", False),
        ("comm.Recv(a, tag=rank - 1)", False),
        ("comm.Recv(*both, rank - 1)", False),
        ("comm.Recv(a, given)", False),
    ],
)
def test_a_constant_is_an_accident_only_if_the_text_plainly_subtracts(text, accused):
    logs = generated.logs([Act(0, "Recv", NOBODY)], 1)
    assert [f.kind for f in diagnose(build(text, logs))] == ["invalid-argument"] * accused


@pytest.mark.parametrize(
    ("code", "error", "advice"),
    [
        ("comm.Scatter([a, n], b)", "ValueError: need more than 1 value to unpack", "Scatterv"),
        ("comm.Gather(a, None)", "TypeError: message: expecting buffer or list/tuple", "root"),
        ("g.Translate_ranks(r, h)", "ERR_RANK: Invalid rank", "group's size"),
        ("comm.send(1, size)", "ERR_RANK: Invalid rank", "% size"),
        ("comm.send(1, dest='0')", "TypeError: an integer is required", None),
    ],
)
def test_a_refusal_gets_the_advice_that_fits(code, error, advice):
    reason = refusal(code, error)
    assert reason is None if advice is None else advice in reason.cure


def test_a_hang_past_the_cap_is_not_put_down_to_a_loop():
    logs = [[Begin(0.0), Unchecked("everything after", cut=True), At(2)]]
    trace = build("pass\ncomm.recv()", logs, until=5.0)
    message = diagnose(trace, Stop("timeout", 5))[0].message
    assert "no longer recorded" in message and "a deadlock after those would not show" in message
