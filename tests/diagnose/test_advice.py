from pathlib import Path

from mpikit.diagnose.advice import Lesson

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"


def test_every_lesson_that_a_finding_points_to_exists():
    assert set(Lesson) <= {notebook.stem for notebook in NOTEBOOKS.glob("*.ipynb")}
