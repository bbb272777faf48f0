"""What counts as an exercise's answers, and how to find one in a text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from mpikit.exercises.model import Exercise

FIELDS = ("solution", "explanation", "also_right", "wrong")

_TOKEN = re.compile(r"\w+|\S")
_GOES_ON = r"\w|\.\w|[ \t]*([-+/%@(\[]|\*(?!\*))"  # `x = rank` is not in `x = rank + 1`


@dataclass(frozen=True)
class Answer:
    field: str  # one of FIELDS
    label: str  # such as "also_right[0]"
    text: str

    @property
    def is_right(self) -> bool:
        return self.field in ("solution", "also_right")


def answers_of(exercise: Exercise) -> list[Answer]:
    """All that a learner must not get, the explanation included."""
    answers = [
        Answer("solution", "the solution", exercise.solution),
        Answer("explanation", "the explanation", exercise.explanation),
        *(Answer("also_right", f"also_right[{i}]", c) for i, c in enumerate(exercise.also_right)),
        *(Answer("wrong", f"wrong[{i}]", w.code) for i, w in enumerate(exercise.wrong)),
    ]
    return [answer for answer in answers if answer.text]


def gives_away(text: str, answer: Answer, exercise: Exercise) -> bool:
    """Whether the text holds this answer, beyond what the starter and the hints tell.

    Of the solution, the lines that a learner has to write are enough. Those of another answer are
    often just an idiom that the lesson teaches. Layout, comments and the kind of quotes do not
    count, nor do the escapes of JSON or `repr`.
    """
    public = "\n".join([exercise.starter, *exercise.hints])
    text = re.sub(r"\\+(['\"])", r"\1", re.sub(r"\\+[nrt]", "\n", text))
    lines = list(_patterns(answer.text))
    whole = r"(?:\s|#.*+)*".join(lines)
    if re.search(whole, public):
        return False
    # A line such as `else:` tells nothing by itself.
    own = [line for line in lines if not line.endswith(":") and not re.search(line, public)]
    wanted = own if own and answer.field == "solution" else [whole]
    return all(re.search(pattern, text) for pattern in wanted)


def _patterns(code: str) -> Iterator[str]:
    """A regular expression for each line."""
    for line in code.splitlines():
        if tokens := _TOKEN.findall(re.sub(r"\\+[nrt]|\\", " ", line.partition("#")[0])):
            parts = ["['\"]" if token in "'\"" else re.escape(token) for token in tokens]
            end = f"(?!{_GOES_ON})" if tokens[-1].isalnum() or tokens[-1].isidentifier() else ""
            yield r"(?<!\w)" * tokens[0].isidentifier() + r"\s*".join(parts) + end
