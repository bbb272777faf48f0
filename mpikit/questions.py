"""Multiple-choice questions that ask a learner to predict, with a reason for every choice."""

from dataclasses import dataclass
from functools import cache
from string import ascii_uppercase

from mpikit.discovery import course_modules
from mpikit.errors import BadInput
from mpikit.prose import suggest
from mpikit.views import markup
from mpikit.views.markup import prose, tag


@dataclass(frozen=True)
class Choice:
    """One answer that a learner can choose."""

    text: str
    why: str  # shown once it is chosen
    right: bool = False


@dataclass(frozen=True, repr=False)
class Question:
    """A question with exactly one right choice. The choices are shown in the order given.

    In any of its texts, `backticks` mark code.
    """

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
        """Return the question as plain text, without its answer."""
        lines = [f"Predict: {self.prompt}"]
        if self.code:
            lines.append(self.code)
        for letter, choice in zip(ascii_uppercase, self.choices, strict=False):
            lines.append(f"  {letter}. {choice.text}")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """Return the question as a card, which works in a saved notebook with no kernel."""
        parts = [
            tag("div", "<b>Predict.</b> " + prose(self.prompt), "margin-bottom:6px"),
            markup.listing(self.code) if self.code else "",
            *map(_choice_html, ascii_uppercase, self.choices),
            tag("div", "Choose an answer before you go on.", f"{markup.QUIET};font-size:12px"),
        ]
        return markup.card("".join(parts), markup.BLUE)


def _choice_html(letter: str, choice: Choice) -> str:
    """Return a choice that looks like a button, and unfolds to its verdict and its reason."""
    verdict = "✓ Right." if choice.right else "✗ Not so."
    colour = markup.GREEN if choice.right else markup.RED
    style = (
        "display:block;cursor:pointer;padding:5px 10px;border-radius:4px;"
        f"border:1px solid rgba({markup.GREY},0.5)"
    )
    summary = tag("summary", f"<b>{letter}</b>&ensp;{prose(choice.text)}", style)
    reason = markup.card(f"<b>{verdict}</b> {prose(choice.why)}", colour)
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
    """Return every Question that a module of the course holds in a variable, by its id."""
    found: dict[str, Question] = {}
    for module in course_modules():
        for value in vars(module).values():
            if not isinstance(value, Question):
                continue
            first = found.setdefault(value.id, value)
            if first is not value:
                place = module.__name__
                raise BadInput(f"Two questions have the id {value.id!r}; one is in {place}.")
    return found
