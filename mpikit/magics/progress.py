"""A learner's progress in one kernel: saving it, exporting it and restoring it."""

import os
from base64 import b64encode
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

from mpikit.errors import BadInput, MpikitError
from mpikit.exercises import feedback, progress
from mpikit.exercises.folder import FollowedFolder
from mpikit.exercises.progress import Entries
from mpikit.magics.common import show
from mpikit.prose import listing
from mpikit.views import markup

EXPORT = "my-mpikit-progress.json"
# A browser numbers its downloads, each in its own way: "... (1).json", "...-2.json".
_DOWNLOADS = "my-mpikit-progress*.json*"

Change = Callable[[Entries], None]


class LearnerProgress:
    """The progress file, and the changes that could not yet be written to it.

    Trouble with the file is reported, keeps nobody from learning, and loses nothing while the
    kernel lives.
    """

    def __init__(self) -> None:
        self._folder = FollowedFolder(Path())  # the notebook's: a cell may leave it later
        self._name = Path(os.path.expanduser(os.getenv("MPIKIT_PROGRESS") or progress.FILE_NAME))
        self._unsaved: list[Change] = []

    def _path(self) -> Path:
        """Beside the notebooks, where a learner sees it and a copy of the folder takes it along."""
        return self._name if self._name.is_absolute() else self._folder.path() / self._name

    def _with_unsaved(self, entries: Entries) -> Entries:
        for change in self._unsaved:
            change(entries)
        return entries

    def entries(self) -> Entries:
        """All of the progress, saved or not."""
        saved: Entries = {}
        try:
            saved = progress.load(self._path())
        except MpikitError as error:
            if not self._unsaved:
                raise
            show(feedback.card("Earlier progress is left out.", str(error), markup.RED))
        return self._with_unsaved(saved)

    def change(self, change: Change) -> Entries:
        """Make the change, save it with any that are still unsaved, and return the result."""
        self._unsaved.append(change)
        try:
            with progress.editing(self._path()) as entries:
                self._with_unsaved(entries)
        except MpikitError as error:
            words = f"{error} Run `%progress export` before the kernel stops, and nothing is lost."
            show(feedback.card("Your progress was not saved.", words, markup.RED))
            entries = {}
            with suppress(MpikitError):
                entries = progress.load(self._path())
            return self._with_unsaved(entries)
        self._unsaved.clear()
        return entries

    def export(self, path: Path | None) -> None:
        """Write into an earlier export too, which loses nothing; never over any other file."""
        entries = self.entries()
        if not entries:
            raise BadInput(f"There is nothing to export: {self._path()} holds no progress yet.")
        try:
            path = path or self._folder.path() / EXPORT
            progress.merge(path, entries)
        except MpikitError:
            show(_download("No file was written.", "This link still works.", entries))
            raise
        words = f"Your progress and passing answers are in `{path}`."
        show(_download("Exported.", words, progress.read(path)))

    def restore(self, path: Path | None) -> None:
        """Add that file. An export's usual name stands for its numbered copies too."""
        path = path or self._folder.path() / EXPORT
        copies = sorted(path.parent.glob(_DOWNLOADS)) if path.name == EXPORT else []
        found: Entries = {}
        names, errors = [], []
        for file in copies or [path]:
            try:
                progress.add(found, progress.read(file))
                names.append(f"`{file.name}`")
            except BadInput as error:
                errors.append(str(error))
        if names:
            self.change(partial(progress.add, others=found))
            show(feedback.card("Restored", f"from {listing(names)}.", markup.BLUE))
        if errors:
            raise BadInput("\n".join(errors))


def _download(head: str, words: str, entries: Entries) -> feedback.Bundle:
    """A card whose link holds the file itself, and so outlasts a Binder session."""
    address = f"data:application/json;base64,{b64encode(progress.encode(entries)).decode()}"
    link = f'<a download="{EXPORT}" href="{address}">Download {EXPORT}</a>'
    button = markup.tag("div", link, f"margin:4px 0;font-weight:600;color:rgb({markup.BLUE})")
    then = markup.prose("Next time, upload it beside the notebooks and run `%progress restore`.")
    return feedback.card(head, words, markup.BLUE, button + markup.tag("div", then))
