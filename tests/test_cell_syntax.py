import ast
import tokenize

import pytest

from mpikit.cell_syntax import magic_lines, parse_cell
from mpikit.diagnose.exceptions import syntax_error


def place_of(name, source):
    nodes = ast.walk(parse_cell(source))
    (node,) = (node for node in nodes if isinstance(node, ast.Name) and node.id == name)
    return node.lineno, node.col_offset


@pytest.mark.parametrize(
    ("source", "place", "magics"),
    [
        ("%time here()", (1, 6), [1]),
        ("\nif x:\n    y = %timeit -o -n 1_000 -r2 here()", (3, 32), [3]),
        ("# %%mpi\n%%time\nx = 1\nhere()", (4, 0), [2]),
        ("# %%mpi\n\n%%timeit -q x = 1\n%time here()", (4, 6), [3]),
        ("%%capture --no-stderr kept\n%%time\nhere", (3, 0), [1]),
        ("!echo a \\\n  b\nfiles = !ls\nhere", (4, 0), [1, 3]),
        ("text = '''\n%time\n!ls\x0c'''\nlen?\nhere", (5, 0), [4]),
        ("x = [  # why?\n    1]\n!echo don't (\nif x:  # \\\n    %time here", (5, 10), [3, 5]),
        ("x = (1\n%here)", (2, 1), []),
    ],
)
def test_code_keeps_its_place_in_the_cell(source, place, magics):
    assert place_of("here", source) == place
    assert magic_lines(source) == magics
    assert syntax_error(source, "<cell>", []) is None


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("x = 1\n%debug", 2, "%debug cannot work on the ranks: it needs a keyboard"),
        ("# %%mpi\n%%px\nx = 1", 2, "%%px cannot work on the ranks"),
        ("%load_ext mpikit", 1, "Put it in a cell of its own"),
        ("%matplotlib widget", 1, "%matplotlib widget cannot work"),
        ("x = 1\n%%time\ny = 2", 2, "%%time must come before all code"),
        ("if x: %time f()", 1, "%time must be at the start of a line"),
        ("if x: !ls", 1, "! must be at the start of a line"),
        ("\n%timeit -n many f()", 2, "-n takes a whole number"),
        ("%timeit -n 3", 1, "needs a statement"),
        ("%%capture a b\nx", 1, "%%capture takes"),
        ("%%time\nx = 1\ny = = 2", 3, "invalid syntax"),
        ("!ls\n%time f(", 2, "never closed"),
        ("x = 1\n???", 2, "invalid syntax"),
        ("x = 1\n/f 2", 2, "invalid syntax"),
        ("if x:\n    y\n  %time z", 3, "unindent"),
    ],
)
def test_what_cannot_work_is_explained_at_its_line(source, line, words):
    finding = syntax_error(source, "<cell [7]>", [])
    assert finding.lines == (line,) and words in finding.title
    assert source.split("\n")[line - 1].strip() in finding.traceback


@pytest.mark.parametrize("source", ["%time f()", "await f()"])
def test_a_script_is_plain_python(source):
    assert syntax_error(source, "<cell>", []) is None
    assert syntax_error(source, "script.py", []).lines == (1,)


@pytest.mark.parametrize("source", ["%%capture\nlambda a=%'''", ",get_ipython().system(x)", "?\f"])
def test_text_that_confuses_ipython_is_a_syntax_error(source):
    with pytest.raises(SyntaxError):
        parse_cell(source)


def test_each_line_of_a_cell_with_many_magics_is_read_only_a_few_times(monkeypatch):
    tokens = []
    generate = tokenize.generate_tokens
    counting = lambda read: (tokens.append(each) or each for each in generate(read))  # noqa: E731
    monkeypatch.setattr(tokenize, "generate_tokens", counting)
    assert len(magic_lines("!echo (\nx = 1\n" * 100)) == 100
    assert len(tokens) < 5000
