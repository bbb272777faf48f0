"""The exercise of docs/teaching.md, as fixtures for the tests of exercises and of grading."""

import re
from pathlib import Path

import pytest

from mpikit.exercises import catalog

GUIDE = Path(__file__).parents[1] / "docs" / "teaching.md"


@pytest.fixture(scope="session")
def quiz(tmp_path_factory):
    """The teacher's file, as the guide prints it."""
    path = tmp_path_factory.mktemp("my class") / "quiz.py"
    path.write_text(re.search(r"```python\n(.*?)```", GUIDE.read_text(), re.DOTALL)[1])
    return path


@pytest.fixture(scope="session")
def mirror(quiz):
    return catalog.load(quiz)["mirror"]
