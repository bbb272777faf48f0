"""Predict first: a multiple-choice question, with a reason for every choice."""

import importlib
import pkgutil
from dataclasses import dataclass
from functools import cache
from string import ascii_uppercase

from mpikit.errors import BadInput
from mpikit.prose import suggest
from mpikit.views import markup
from mpikit.views.markup import prose, tag


@dataclass(frozen=True)
class Choice:
    text: str
    why: str  # shown once it is chosen
    right: bool = False


@dataclass(frozen=True, repr=False)
class Question:
    """In any of its texts, `backticks` mark code. Choices are shown in the order given."""

    id: str
    prompt: str
    choices: tuple[Choice, ...]
    code: str = ""  # shown under the prompt

    def __post_init__(self) -> None:
        if not 2 <= len(self.choices) <= len(ascii_uppercase):
            raise BadInput(f"Question {self.id!r} needs from 2 to 26 choices.")
        if sum(choice.right for choice in self.choices) != 1:
            raise BadInput(f"Question {self.id!r} needs exactly one choice with right=True.")
        if not all(choice.why.strip() for choice in self.choices):
            raise BadInput(f"Question {self.id!r} needs a reason for every choice.")

    def __repr__(self) -> str:
        """The question without its answer."""
        choices = [f"  {ascii_uppercase[i]}. {c.text}" for i, c in enumerate(self.choices)]
        return "\n".join(filter(None, [f"Predict: {self.prompt}", self.code, *choices]))

    def _repr_html_(self) -> str:
        # Each choice is a <details>, so the question works in a saved notebook with no kernel.
        parts = [
            tag("div", "<b>Predict.</b> " + prose(self.prompt), "margin-bottom:6px"),
            markup.listing(self.code) if self.code else "",
            *map(_choice, ascii_uppercase, self.choices),
            tag("div", "Choose an answer before you go on.", f"{markup.QUIET};font-size:12px"),
        ]
        return markup.card("".join(parts), markup.BLUE)


def _choice(letter: str, choice: Choice) -> str:
    verdict, rgb = ("✓ Right.", markup.GREEN) if choice.right else ("✗ Not so.", markup.RED)
    button = (
        "display:block;cursor:pointer;padding:5px 10px;border-radius:4px;"
        f"border:1px solid rgba({markup.GREY},0.5)"
    )
    summary = tag("summary", f"<b>{letter}</b>&ensp;{prose(choice.text)}", button)
    reason = markup.card(f"<b>{verdict}</b> {prose(choice.why)}", rgb)
    return tag("details", summary + reason, "margin:5px 0")


def predict(question: str | Question) -> Question:
    """Ask a question: one of the course's, by its id, or your own. End a cell with this call."""
    if isinstance(question, Question):
        return question
    known = course_questions()
    if question not in known:
        hint = suggest(str(question), known)
        raise BadInput(f"The course has no question {question!r}.{hint}")
    return known[question]


@cache
def course_questions() -> dict[str, Question]:
    """Every module-level Question of the lessons in mpikit.course."""
    course = importlib.import_module("mpikit.course")
    found: dict[str, Question] = {}
    for lesson in pkgutil.walk_packages(course.__path__, "mpikit.course."):
        for value in vars(importlib.import_module(lesson.name)).values():
            if isinstance(value, Question) and found.setdefault(value.id, value) is not value:
                raise BadInput(f"Two questions have the id {value.id!r}; one is in {lesson.name}.")
    return found
