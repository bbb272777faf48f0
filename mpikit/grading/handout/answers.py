"""What counts as an exercise's answers, and how to recognise one in a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mpikit.exercises.model import Exercise

ANSWER_FIELDS = ("solution", "explanation", "also_right", "wrong")  # of an Exercise

_TOKEN = re.compile(r"\w+|\S")
_ESCAPED_SPACE = r"\\+[nrt]"  # a line end or a tab, as JSON or `repr` writes it
_ESCAPED_QUOTE = r"\\+(['\"])"
_SPACE_OR_COMMENTS = r"(?:\s|#.*+)*"
_EXPRESSION_GOES_ON = r"\w|\.\w|[ \t]*([-+/%@(\[]|\*(?!\*))"


@dataclass(frozen=True)
class Answer:
    """One text that a handout must not hold."""

    field: str  # one of ANSWER_FIELDS
    label: str  # for messages, such as "also_right[0]"
    text: str

    @property
    def is_right(self) -> bool:
        """Whether it is code that should pass."""
        return self.field in ("solution", "also_right")


def answers_of(exercise: Exercise) -> list[Answer]:
    """List all that a learner must not get, the explanation included."""
    answers = [
        Answer("solution", "the solution", exercise.solution),
        Answer("explanation", "the explanation", exercise.explanation),
    ]
    for i, code in enumerate(exercise.also_right):
        answers.append(Answer("also_right", f"also_right[{i}]", code))
    for i, wrong in enumerate(exercise.wrong):
        answers.append(Answer("wrong", f"wrong[{i}]", wrong.code))
    return [answer for answer in answers if answer.text]


def gives_away(text: str, answer: Answer, exercise: Exercise) -> bool:
    """Whether the text holds this answer, beyond what the starter and the hints tell.

    Of the solution, the lines that a learner has to write are enough. Another answer must be there
    whole, since its lines are often just an idiom that the lesson teaches. Layout, comments and the
    kind of quotes do not count, nor do the escapes of JSON or `repr`.
    """
    text = re.sub(_ESCAPED_SPACE, "\n", text)
    text = re.sub(_ESCAPED_QUOTE, r"\1", text)
    public = "\n".join([exercise.starter, *exercise.hints])
    lines = list(_line_patterns(answer.text))
    whole = _SPACE_OR_COMMENTS.join(lines)
    if re.search(whole, public):
        return False
    # A line such as `else:` tells nothing by itself.
    own_lines = [line for line in lines if not line.endswith(":") and not re.search(line, public)]
    if own_lines and answer.field == "solution":
        return all(re.search(line, text) for line in own_lines)
    return bool(re.search(whole, text))


def _line_patterns(code: str) -> Iterator[str]:
    """Yield a regular expression for each line of code, which matches it in any layout."""
    for line in code.splitlines():
        without_comment = line.partition("#")[0]
        tokens = _TOKEN.findall(re.sub(rf"{_ESCAPED_SPACE}|\\", " ", without_comment))
        if not tokens:
            continue
        pattern = r"\s*".join("['\"]" if token in "'\"" else re.escape(token) for token in tokens)
        if tokens[0].isidentifier():  # `x = rank` is not in `max = rank`
            pattern = rf"(?<!\w){pattern}"
        if tokens[-1].isalnum() or tokens[-1].isidentifier():  # nor in `x = rank + 1`
            pattern = f"{pattern}(?!{_EXPRESSION_GOES_ON})"
        yield pattern
