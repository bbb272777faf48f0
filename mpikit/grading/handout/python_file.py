"""Take the answers out of a Python file of exercises."""

import ast
import io
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpikit.errors import BadInput
from mpikit.exercises import syntax
from mpikit.exercises.model import Exercise, exercises_in
from mpikit.exercises.teacher_file import TeacherFile
from mpikit.grading.handout import dependencies
from mpikit.grading.handout.answers import ANSWER_FIELDS, Answer, answers_of
from mpikit.source_files import read_script

_Argument = ast.expr | ast.keyword


def without_answers(path: Path) -> str:
    """Return the file's text without the answers, and without what only they used.

    Unparsing drops the comments too, which may tell as much as a solution.
    """
    file = TeacherFile(path)
    tree = ast.parse(read_script(path))
    removed = [statement for statement in tree.body if _runs_only_as_a_script(statement)]
    tree.body = [statement for statement in tree.body if statement not in removed]
    for edit in list(_edits(tree, file)):
        removed.append(ast.Expr(edit.value))
        edit.apply()
    tree.body = dependencies.prune(tree.body, removed, keep=set(exercises_in(file.module)))
    return ast.unparse(tree) + "\n"


def gives_answers(program: bytes) -> bool:
    """Whether it has a plain `Exercise(..., solution=...)`, or the like. It is not run."""
    calls = (node for node in syntax.nodes(program) if isinstance(node, ast.Call))
    return any(_calls_exercise(call, {}) and _answer_keywords(call) for call in calls)


def _runs_only_as_a_script(statement: ast.stmt) -> bool:
    if not isinstance(statement, ast.If) or statement.orelse:
        return False
    return ast.unparse(statement.test) == "__name__ == '__main__'"


def _calls_exercise(call: ast.Call, variables: Mapping[str, Any]) -> bool:
    """Whether it calls `Exercise`, by that name or through one of the file's variables."""
    name = ast.unparse(call.func)
    return name.rpartition(".")[2] == "Exercise" or variables.get(name) is Exercise


def _answer_keywords(call: ast.Call) -> list[_Argument]:
    return [keyword for keyword in call.keywords if keyword.arg in ANSWER_FIELDS]


@dataclass(frozen=True)
class _Edit:
    """Takes one argument out of a call, or puts an empty value in its place."""

    call: ast.Call
    argument: _Argument
    empty: ast.expr | None = None

    @property
    def value(self) -> ast.expr:
        """The expression that is taken out."""
        return self.argument.value if isinstance(self.argument, ast.keyword) else self.argument

    def apply(self) -> None:
        """Give the call new lists of arguments. A positional one can only be emptied."""
        call = self.call
        if isinstance(self.argument, ast.keyword):
            call.keywords = [keyword for keyword in call.keywords if keyword is not self.argument]
            if self.empty:
                call.keywords.append(ast.keyword(self.argument.arg, self.empty))
        elif self.empty:
            call.args = [self.empty if each is self.argument else each for each in call.args]

    def preview(self, tree: ast.Module) -> str:
        """Return the text that the tree would have with this edit, and leave the tree as it is."""
        args = self.call.args
        keywords = self.call.keywords
        self.apply()
        text = ast.unparse(tree)
        self.call.args = args
        self.call.keywords = keywords
        return text


def _edits(tree: ast.Module, file: TeacherFile) -> Iterator[_Edit]:
    """Find the edits that remove the answers.

    Outside a call of Exercise, a name says little: `dict(solution=...)` may be an expected value,
    and a helper may take an answer under any name. So each such argument is tried out.
    """
    assigned_to_exercises = [
        statement.value
        for statement in tree.body
        if isinstance(statement, ast.Assign | ast.AnnAssign)
        and dependencies.names_written(statement) & exercises_in(file.module).keys()
    ]
    for call in [node for node in ast.walk(tree) if isinstance(node, ast.Call)]:
        suspects = _answer_keywords(call)
        if _calls_exercise(call, vars(file.module)):
            yield from (_Edit(call, keyword) for keyword in suspects)
            continue
        if call in assigned_to_exercises:
            suspects = [*call.args, *(keyword for keyword in call.keywords if keyword.arg)]
        for argument in suspects:
            if edit := _try_out(call, argument, tree, file):
                yield edit


def _try_out(
    call: ast.Call, argument: _Argument, tree: ast.Module, file: TeacherFile
) -> _Edit | None:
    """Find a way to drop or empty the argument that leaves the same exercises with fewer answers.

    If the argument is named as an answer is, any change in the answers is enough.
    """
    before = list(exercises_in(file.module).values())
    old_answers = _all_answers(before)
    for empty in (None, ast.Constant(""), ast.List([], ast.Load())):
        edit = _Edit(call, argument, empty)
        after = _exercises_of(edit.preview(tree), file.path)
        if _tasks(after) != _tasks(before):
            continue
        new_answers = _all_answers(after)
        if len(new_answers) < len(old_answers):
            return edit
        if new_answers != old_answers and argument in _answer_keywords(call):
            return edit
    return None


def _tasks(exercises: list[Exercise]) -> list[tuple[str, str]]:
    return [(exercise.id, exercise.starter) for exercise in exercises]


def _all_answers(exercises: list[Exercise]) -> list[Answer]:
    return [answer for exercise in exercises for answer in answers_of(exercise)]


def _exercises_of(text: str, path: Path) -> list[Exercise]:
    """Run a text in place of the file, beside links to its neighbours. If it fails, it has none."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        edited = Path(folder, path.name)
        edited.write_text(text, encoding="utf-8")
        for neighbour in path.parent.iterdir():
            if neighbour.name != path.name:
                Path(folder, neighbour.name).symlink_to(neighbour)
        try:
            return list(exercises_in(TeacherFile(edited).module).values())
        except BadInput:
            return []
