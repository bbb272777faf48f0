import pytest

from mpikit.errors import BadInput
from mpikit.magics.options import parse


def test_defaults():
    options = parse("")
    assert (options.n, options.timeout, options.clock, options.inputs) == (None, 120, "logical", [])


def test_a_comment_may_follow_the_options():
    options = parse("-n 4 -i payload -o total   # -i: the notebook's values; -o: a list by rank")
    assert (options.n, options.inputs, options.outputs) == (4, ["payload"], ["total"])


@pytest.mark.parametrize("line", ["-i a,b", "-i a, b", "-i a b", "-i a -i b", "-i a,b,a -n3"])
def test_names_may_be_listed_in_any_usual_way(line):
    assert parse(line).inputs == ["a", "b"]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("--stirct", "Did you mean --strict?"),
        ("-name x", "Did you mean --name?"),
        ("-np 4", "Did you mean -n?"),
        ("4", "Did you mean -n 4?"),
        ("-n four", "'four' is not a number of ranks"),
        ("-n 0", "'0' is not a number of ranks"),
        ("-n", "expected one argument"),
        ("--timeout nan", "not a number of seconds"),
        ("--timeout -1", "not a number of seconds"),
        ("--expect deadlok", "Did you mean deadlock?"),
        ("--name my-run", "not a Python name"),
        ("--clock real", "logical, wall, model"),
        ("--clock model --view path", "critical path"),
        ("print(rank)", "Code starts on line 2"),
        ("-i 'a", "quotation"),
    ],
)
def test_a_mistake_is_named(line, words):
    with pytest.raises(BadInput) as error:
        parse(line)
    assert words in str(error.value)
