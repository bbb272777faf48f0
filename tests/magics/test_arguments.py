"""What the magics accept on their lines, and what they say of a mistake there."""

from pathlib import Path

import pytest
from IPython.utils.capture import capture_output

from mpikit.errors import BadInput
from mpikit.magics.arguments import parse_options
from mpikit.magics.mpi_magic import MpiMagics

QUIZ = """
from mpikit.exercises import *
ONE = Exercise("one", "One", starter="x = ...", cases=[Case(1)], hints=["Try 1."],
               problem=lambda n, rng: Problem(expected={"x": [1] * n}))
"""


def parse(line):
    return parse_options(MpiMagics.mpi, line)


def test_defaults():
    options = parse("")
    assert (options.n, options.timeout, options.clock, options.inputs) == (None, 120, "auto", [])


def test_a_comment_may_follow_the_options():
    options = parse("-n 4 -i payload -o total   # -i: the notebook's values; -o: a list by rank")
    assert (options.n, options.inputs, options.outputs) == (4, ["payload"], ["total"])


@pytest.mark.parametrize(
    "line", ["-i a,b", "-i a, b", "-i 'a,b'", "-i a b", "-i a -i b", "-i a,b,a -n3"]
)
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
        ("--str", "there is no option --str"),
        ("print(rank)", "Code starts on line 2"),
        ("-i 'a", "quotation"),
    ],
)
def test_a_mistake_is_named(line, words):
    with pytest.raises(BadInput) as error:
        parse(line)
    assert words in str(error.value)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("%%mpi -i nowhere\npass", "the notebook has no nowhere"),
        ("%%mpi --after In\npass", "not a cell with --name In"),
        ("%%mpi --clock model --view path\npass", "critical path"),
        ("# a comment\n%%mpi\npass", "%%mpi must be the first line"),
        ("%cluster strat", "Did you mean start?"),
        ("%cluster -n many", "takes start, stop, restart, replace or -n N"),
        ("%cluster 'start", "takes start, stop, restart, replace or -n N"),
        ("%hint -fair_share", "Did you mean fair_share?"),
        ("%%exercise fair_shar\nx = 1", "Did you mean fair_share?"),
        ("%%exercise\nx = 1", "%%exercise takes the name of one exercise"),
        ("%%exercise -- fair_share\nx = 1", "%%exercise takes the name of one exercise"),
        ("# mine\n%%exercise fair_share\nx = 1", "%%exercise must be the first line"),
        ("%hint", "%hint takes the name of one exercise"),
        ("%assert_passed one two", "%assert_passed takes the name of one exercise"),
        ("%progress one two", "%progress takes the name of one exercise"),
        ("%progress restore nowhere.json", "Cannot read nowhere.json"),
        ("%exercises", "takes the name of a Python file"),
        ("%exercises nowhere.py", "Cannot read nowhere.py"),
    ],
)
def test_a_slip_gets_its_cause_and_no_traceback(shell, cell, cause):
    with capture_output() as shown:
        error = shell.run_cell(cell).error_in_exec
    assert isinstance(error, BadInput)
    assert cause in shown.stdout
    assert "Traceback" not in shown.stdout


@pytest.mark.parametrize(
    ("name", "line"),
    [
        ("mon quiz é.py", "mon quiz é.py  # it's mine"),
        ("mon quiz é.py", "'mon quiz é.py'"),
        ("mon quiz é.py", "$name"),
        ("l'été.py", "l'été.py"),
        ("-quiz #1.py", '"{name}"'),
    ],
)
def test_a_file_may_be_named_in_any_usual_way(shell, name, line):
    Path(name).write_text(QUIZ)
    shell.user_ns["name"] = name
    with capture_output() as shown:
        shell.run_cell(f"%exercises {line}\n%hint one  # it's hard").raise_error()
    assert shown.stdout == "Exercises loaded: one.\n"
    assert "Try 1." in shown.outputs[0].data["text/plain"]


def test_the_help_gives_a_cell_magics_name_and_options(shell):
    text = shell.object_inspect("%%mpi")["docstring"]
    assert " %%mpi [-n N]" in text
    assert "how many ranks" in text
