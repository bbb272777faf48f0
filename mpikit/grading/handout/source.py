"""Take the answers out of a Python file of exercises."""

import ast
import io
import symtable
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpikit.errors import BadInput
from mpikit.exercises import catalog, given
from mpikit.exercises.model import Exercise
from mpikit.grading.handout.answers import FIELDS, answers_of
from mpikit.source_files import read_script

Namespace = Mapping[str, Any]


def without_answers(path: Path) -> str:
    """The file's text without the answers, and without what only they used.

    Unparsing drops the comments too, which may tell as much as a solution.
    """
    namespace = vars(catalog.execute(path))
    tree = ast.parse(read_script(path))
    removed = [statement for statement in tree.body if _runs_only_as_a_script(statement)]
    tree.body = [statement for statement in tree.body if statement not in removed]
    for edit in list(_edits(tree, path, namespace)):
        removed.append(ast.Expr(edit.value))
        edit.make()
    tree.body = _without_what_only_served(removed, tree.body, keep=set(_exercises(namespace)))
    return ast.unparse(tree) + "\n"


def gives_answers(program: bytes) -> bool:
    """Whether it has a plain `Exercise(..., solution=...)`, or the like."""
    return any(
        keyword.arg in FIELDS
        for call in given.nodes(program)
        if isinstance(call, ast.Call) and _calls_exercise(call, {})
        for keyword in call.keywords
    )


def _runs_only_as_a_script(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    return ast.unparse(statement.test) == "__name__ == '__main__'"


# Which arguments are answers


@dataclass(frozen=True)
class _Edit:
    """Takes one argument out of a call, or puts an empty value in its place."""

    call: ast.Call
    argument: ast.expr | ast.keyword
    empty: ast.expr | None = None

    @property
    def value(self) -> ast.expr:
        return self.argument.value if isinstance(self.argument, ast.keyword) else self.argument

    def make(self) -> None:
        if isinstance(self.argument, ast.keyword):
            others = [keyword for keyword in self.call.keywords if keyword is not self.argument]
            emptied = [ast.keyword(self.argument.arg, self.empty)] if self.empty else []
            self.call.keywords = others + emptied
        elif self.empty:
            self.call.args = [self.empty if a is self.argument else a for a in self.call.args]


def _edits(tree: ast.Module, path: Path, namespace: Namespace) -> Iterator[_Edit]:
    """The edits that remove the answers.

    Outside a call of Exercise, a name says little: `dict(solution=...)` may be an expected value,
    and a helper may take an answer under any name. So each such argument is tried out.
    """
    exercises = _exercises(namespace)
    makers = [
        statement.value
        for statement in tree.body
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        and not _names(statement).written.isdisjoint(exercises)
    ]
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        secrets = [keyword for keyword in call.keywords if keyword.arg in FIELDS]
        if _calls_exercise(call, namespace):
            yield from (_Edit(call, keyword) for keyword in secrets)
            continue
        named = [keyword for keyword in call.keywords if keyword.arg]
        suspects: list[ast.expr | ast.keyword] = (
            [*call.args, *named] if call in makers else [*secrets]
        )
        for argument in suspects:
            for empty in (None, ast.Constant(""), ast.List([], ast.Load())):
                edit = _Edit(call, argument, empty)
                after = _exercises_after(edit, tree, path)
                if _loses_answers(exercises, after, in_part=argument in secrets):
                    yield edit
                    break


def _calls_exercise(call: ast.Call, namespace: Namespace) -> bool:
    name = ast.unparse(call.func)
    return name.rpartition(".")[2] == "Exercise" or namespace.get(name) is Exercise


def _exercises(namespace: Namespace) -> dict[str, Exercise]:
    """By the name of their variable."""
    return {name: value for name, value in namespace.items() if isinstance(value, Exercise)}


def _exercises_after(edit: _Edit, tree: ast.Module, path: Path) -> dict[str, Exercise]:
    """Run the file with this one edit, beside links to its neighbours. The tree stays as it is."""
    before = edit.call.args, edit.call.keywords
    edit.make()
    text = ast.unparse(tree)
    edit.call.args, edit.call.keywords = before
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        (edited := Path(folder, path.name)).write_text(text, encoding="utf-8")
        for neighbour in path.absolute().parent.iterdir():
            if neighbour.name != path.name:
                Path(folder, neighbour.name).symlink_to(neighbour)
        try:
            return _exercises(vars(catalog.execute(edited)))
        except BadInput:
            return {}


def _loses_answers(
    before: Mapping[str, Exercise], after: Mapping[str, Exercise], in_part: bool
) -> bool:
    """Whether the same exercises have fewer answers; or, if `in_part`, just other ones."""
    if [(e.id, e.starter) for e in before.values()] != [(e.id, e.starter) for e in after.values()]:
        return False
    old, new = ([a for e in each.values() for a in answers_of(e)] for each in (before, after))
    return len(new) < len(old) or (in_part and new != old)


# What only the answers used


@dataclass(frozen=True)
class _Names:
    """The global names that a top-level statement uses."""

    read: set[str]
    written: set[str]  # also those whose value it changes in place


def _names(statement: ast.stmt) -> _Names:
    top = symtable.symtable(ast.unparse(statement), "statement", "exec")
    symbols = top.get_symbols()
    written = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    return _Names(set(_globals_read(top)), written | set(_changed_in_place(statement)))


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (s.get_name() for s in table.get_symbols() if s.is_referenced() and s.is_global())
    for inner in table.get_children():
        yield from _globals_read(inner)


def _changed_in_place(node: ast.AST) -> Iterator[str]:
    """As `ANSWERS["ring"] = ...` and `WRONG.append(...)` do."""
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return
        case (
            ast.Subscript(value=owner, ctx=ast.Store())
            | ast.Attribute(value=owner, ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute(value=owner)))
        ):
            while isinstance(owner, ast.Subscript):
                owner = owner.value
            if isinstance(owner, ast.Name):
                yield owner.id
    for child in ast.iter_child_nodes(node):
        yield from _changed_in_place(child)


def _without_what_only_served(
    removed: list[ast.stmt], body: list[ast.stmt], keep: set[str]
) -> list[ast.stmt]:
    """The statements, but for those that the removed code needed and nothing else needs."""
    names = {statement: _names(statement) for statement in [*body, *removed]}

    def needed_by(statements: set[ast.stmt], wanted: set[str]) -> set[ast.stmt]:
        """These statements, and all that lead to them or to the wanted names."""
        while True:
            wanted = wanted.union(*(names[statement].read for statement in statements))
            more = {statement for statement in body if names[statement].written & wanted}
            if more <= statements:
                return statements
            statements = statements | more

    kept = needed_by(set(body) - needed_by(set(removed), set()), keep)
    return [statement for statement in body if statement in kept]
