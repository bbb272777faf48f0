"""Which names of a line a finding shows, and how it writes their values."""

import pytest

from mpikit.diagnose.quoted_names import quoted_names
from mpikit.diagnose.quoted_values import value_lines


@pytest.mark.parametrize(
    ("text", "line", "names"),
    [
        ("got = f(a, b)", 1, "f a b"),
        ("total += u[i]", 1, "total u i"),
        ("x = 1\nc.send(a,\n    dest=b)\ny = z", 2, "c a b"),
        ("for i in r:\n    use(i)", 1, "r"),
        ("c.send([i * k for i in r], key=lambda v: v)", 1, "c k r"),
        ("c.recv(status=s)", 1, "c"),
        ("self.n = c.send(self.u[0], other.left, self)", 1, "c self.u other self"),
        ("not Python (", 1, ""),
        pytest.param("a" + " + b" * 1500, 1, "a b", id="a long sum"),
    ],
)
def test_the_names_are_those_that_the_quoted_code_reads(text, line, names):
    assert quoted_names(text, line).read == tuple(names.split())


@pytest.mark.parametrize(
    ("call", "filled"),
    [
        ("c.Irecv([b, n], s)", {"b"}),
        ("c.Sendrecv(a, d, recvbuf=b)", {"b"}),
        ("c.Gatherv(a, [b, counts])", {"b"}),
        ("c.Allreduce(MPI.IN_PLACE, b)", set()),
        ("c.Recv(self.b, self.left)", {"self.b"}),
        ("c.Allreduce(b, b)", set()),
        ("c.allreduce(a, op)", set()),
    ],
)
def test_a_buffer_counts_as_filled_only_if_the_call_does_not_read_it(call, filled):
    assert quoted_names(call, 1).filled == filled


def test_values_that_ranks_share_are_written_once():
    by_rank = {rank: {"rank": str(rank), "n": "4", "odd": str(rank % 2)} for rank in range(3)}
    assert value_lines(by_rank) == ("n = 4", "ranks 0 and 2: odd = 0; rank 1: odd = 1")


def test_the_values_of_many_ranks_take_few_lines():
    lines = value_lines({rank: {"a": str(rank) * 60} for rank in range(16)})
    assert (len(lines), lines[-1]) == (6, "and so on")
