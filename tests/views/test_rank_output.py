from mpikit.views.rank_output import LineLabeller


def shown(pieces):
    parts = []
    lines = LineLabeller(lambda stream, words: parts.append(words))
    for rank, piece in pieces:
        lines.add(rank, "stdout", piece)
    lines.flush()
    return "".join(parts).splitlines()


def test_lines_written_in_pieces_do_not_mix():
    pieces = [(0, "al"), (1, "be"), (0, "pha\ngam"), (1, "ta\r\n"), (1, "10%\r90%")]
    assert shown(pieces) == ["[0] alpha", "[1] beta", "[0] gam", "[1] 90%"]


def test_a_flood_is_cut_short_once_and_hides_no_other_rank():
    lines = shown([(0, "x\n" * 1000), (0, "more\n"), (1, "mine\n")])
    assert lines[:400] == ["[0] x"] * 400
    assert "cut short" in lines[400] and lines[401:] == ["[1] mine"]


def test_one_endless_line_is_a_flood_too():
    lines = shown([(0, "x" * 100_000)] * 20)
    assert len(lines) == 2 and len(lines[0]) < 41_000 and "cut short" in lines[1]
