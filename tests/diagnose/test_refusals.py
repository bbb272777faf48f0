import pytest

from mpikit.diagnose.refusals import refusal


@pytest.mark.parametrize(
    ("code", "error", "advice"),
    [
        ("comm.Scatter([a, n], b)", "ValueError: need more than 1 value to unpack", "Scatterv"),
        ("comm.Gather(a, None)", "TypeError: message: expecting buffer or list/tuple", "root"),
        ("g.Translate_ranks(r, h)", "ERR_RANK: Invalid rank", "group's size"),
        ("comm.send(1, size)", "ERR_RANK: Invalid rank", "% size"),
    ],
)
def test_a_refusal_gets_the_advice_that_fits(code, error, advice):
    assert advice in refusal(code, error).cure


def test_an_error_that_is_not_about_mpis_arguments_is_no_refusal():
    assert refusal("comm.send(1, dest='0')", "TypeError: an integer is required") is None
