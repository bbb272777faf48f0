from views.sketch import Rank, halo, ring, sketch

from mpikit.views import text


def test_the_terminal_timeline():
    assert text.timeline(ring(3)).splitlines() == [
        "step   rank 0        rank 1        rank 2",
        "0      Send to 1     Recv from 0   Recv from 1",
        "1      Recv from 2   Send to 2     |",
        "2      |                           Send to 0",
    ]


def test_a_long_label_takes_a_shorter_form():
    last_row = text.timeline(halo(2, 2)).splitlines()[-1]
    assert last_row.count("Waitall completes 4 requests") == 4


def test_a_long_timeline_keeps_its_start_and_its_end():
    sender = Rank()
    receiver = Rank()
    for _ in range(500):
        sender.send(1)
        receiver.recv(0)
    lines = text.timeline(sketch(sender, receiver.recv(0, until="never"))).splitlines()
    assert len(lines) < 50 and lines[-1].endswith("never returned")


def test_dots_are_explained_only_where_there_are_some(monkeypatch):
    monkeypatch.setattr(text, "_LONG_RUN", 0)
    assert text.timeline(ring(3)).endswith("Send to 0\nThe run has 3 ranks, 6 calls, 3 messages.")
