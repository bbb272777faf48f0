from mpikit.views import terminal


def printed(capsys, *pieces):
    stream = terminal.LabelledStream("stdout")
    for rank, text in pieces:
        stream.add(rank, text)
    stream.flush()
    return capsys.readouterr().out


def test_ranks_never_mix_in_a_line(capsys):
    assert printed(capsys, (0, "a"), (1, "b\n\nc"), (0, "d\n")) == "[1] b\n[1] \n[0] ad\n[1] c\n"


def test_a_line_too_long_to_hold_is_broken_only_by_another_rank(capsys, monkeypatch):
    monkeypatch.setattr(terminal, "LONGEST_HELD", 3)
    assert printed(capsys, (0, "z"), (1, "aaaa"), (1, "bbbb"), (1, "c")) == "[1] aaaabbbbc\n[0] z\n"
    assert printed(capsys, (0, "aaaa"), (1, "z\n"), (0, "b\n")) == "[0] aaaa\n[1] z\n[0] b\n"
