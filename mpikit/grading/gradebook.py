"""Write grades to files: a row of the spreadsheet, and a page for each learner."""

import csv
import os
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from mpikit.cluster import interrupts
from mpikit.errors import BadInput
from mpikit.exercises.catalog import Catalog
from mpikit.grading import feedback_page
from mpikit.grading.marks import ACCESS_ERROR_NOTE, Grades, Mark

_LONGEST_CELL = 30_000  # characters; Excel holds 32,767
_LONGEST_PAGE_NAME = 60
_LINE_BUFFERED = 1
_ANY_TEXT = "backslashreplace"  # a learner's text may hold a surrogate, which UTF-8 cannot


@dataclass(frozen=True)
class Gradebook:
    """Where the grades go.

    Attributes:
        sheet: The CSV file.
        pages: The folder of the feedback pages.
    """

    sheet: Path
    pages: Path

    @property
    def draft_sheet(self) -> Path:
        """Holds the rows until the whole batch is graded."""
        return self.sheet.with_name(f"{self.sheet.name}.partial")

    @property
    def draft_pages(self) -> Path:
        """Holds the pages until the whole batch is graded."""
        return self.sheet.with_name(f"{self.sheet.name}.partial-feedback")

    @property
    def paths(self) -> list[Path]:
        """Every file and folder that it writes."""
        return [self.sheet, self.pages, self.draft_sheet, self.draft_pages]

    def write(self, batch: Iterable[Grades], exercises: Catalog) -> list[Grades]:
        """Write each learner's grades as they come, and return them all.

        An older sheet and older pages are replaced together, at the end.
        """
        page_names: set[str] = set()
        written = []
        with self.draft_sheet.open("w", _LINE_BUFFERED, "utf-8", _ANY_TEXT, newline="") as file:
            self._make_folders()
            rows = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
            rows.writerow(["submission", *exercises, "total", "notes"])
            for grades in batch:
                with interrupts.deferred():
                    page = self.draft_pages / page_name(grades.submission.name, page_names)
                    page.write_text(feedback_page.page(grades), "utf-8", _ANY_TEXT)
                    rows.writerow(row(grades))
                written.append(grades)
        with interrupts.deferred():
            self._replace_older_files()
        return written

    def _make_folders(self) -> None:
        self.pages.mkdir(parents=True, exist_ok=True)
        if not os.access(self.pages, os.W_OK):
            raise BadInput(f"Cannot write in {self.pages}.")
        shutil.rmtree(self.draft_pages, ignore_errors=True)
        self.draft_pages.mkdir()

    def _replace_older_files(self) -> None:
        self.draft_sheet.replace(self.sheet)
        for page in list(self.draft_pages.iterdir()):
            shutil.move(page, self.pages / page.name)
        self.draft_pages.rmdir()


def row(grades: Grades) -> list[str | float]:
    """Make a learner's row: the name, the points for each exercise, the total and the notes."""
    submission = grades.submission
    notes = [f"the same files as {submission.same_as}"] if submission.same_as else []
    notes += submission.notes
    notes += [f"{name}: {_note(mark)}" for name, mark in grades.marks.items() if mark.reason]
    notes += [f"{name}: not checked here" for name in grades.unchecked]
    numbers = [*map(grades.points, grades.exercises.values()), grades.total]
    cells: list[str | float] = ["" if number is None else number for number in numbers]
    return [as_text(submission.name), *cells, as_text("; ".join(notes))]


def _note(mark: Mark) -> str:
    if mark.share is None:
        return f"not checked. {mark.reason}"
    if mark.access_error:
        return f"{mark.reason} ({mark.access_error}). {ACCESS_ERROR_NOTE}"
    return mark.reason


def as_text(text: str) -> str:
    """Make text fit a cell, with an apostrophe in front if a spreadsheet could misread it.

    It would take "=1+1" for a formula, "007" for 7, and "TRUE" for a truth value.
    """
    text = re.sub(r"[\x00-\x1f]", " ", text)[:_LONGEST_CELL]
    is_plain = not text or (text[0].isalpha() and text.upper() not in ("TRUE", "FALSE"))
    return text if is_plain else f"'{text}"


def page_name(name: str, taken: set[str]) -> str:
    """Make a harmless file name that is not in `taken` in any case, and add it there."""
    stem = re.sub(r"\.(ipynb|zip)$", "", name)
    stem = re.sub(r"[^\w.-]+", "_", stem).strip(".")[:_LONGEST_PAGE_NAME] or "submission"
    chosen = stem
    number = 1
    while chosen.casefold() in taken:
        number += 1
        chosen = f"{stem}-{number}"
    taken.add(chosen.casefold())
    return f"{chosen}.html"
