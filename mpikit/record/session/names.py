"""The learner's names in the engine's namespace, and the cell that made each."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from mpikit.record.session import variables
from mpikit.record.variables.visible import NOT_THE_LEARNERS

_ABSENT = object()


class Names:
    """One rank's variables. They are listed in a file, so that a crash can say what it lost."""

    def __init__(self, shell: InteractiveShell, folder: Path, rank: int) -> None:
        """`folder` outlasts the rank, and may hold what the rank before it left."""
        self._shell = shell
        self._list_file = folder / f"{rank}.names"
        self._values_file = folder / f"{rank}.values"
        self._made_in: dict[str, str] = {}  # empty for a name that no %%px cell made
        self._identities: dict[str, int] = {}

    def note_changes(self, cell_name: str) -> None:
        """Take each name that has been bound since the last call to be made in this cell."""
        identities = {name: id(value) for name, value in self._learners_variables().items()}
        if identities == self._identities:
            return
        self._made_in = {
            name: self._made_in[name] if identity == self._identities.get(name) else cell_name
            for name, identity in identities.items()
        }
        self._identities = identities
        self._write_list()

    def save(self, cell_name: str, also_lost: Sequence[str]) -> None:
        """Copy the variables to the folder.

        Args:
            cell_name: That of the running cell, if there is one.
            also_lost: Things that are no variables, for `restore` to list among the losses.
        """
        self.note_changes(cell_name)
        names = list(self._made_in)
        if also_lost:
            self._made_in |= dict.fromkeys(also_lost, "an earlier cell")
            self._write_list()
        variables.save(self._shell.user_ns, names, self._values_file)

    def restore(self) -> list[tuple[str, str, str]]:
        """Take in what the rank before left. Return the name, reason and cell of each loss.

        The reason is empty if that rank saved nothing. All ranks must call this together.
        """
        made_in: dict[str, str] = {}
        if self._list_file.exists():
            made_in = json.loads(self._list_file.read_bytes())
        namespace = self._shell.user_ns
        for name in made_in:  # a lost `comm` must not turn into the ready-made one
            namespace.pop(name, None)
        reasons = variables.restore(namespace, self._values_file)
        self._values_file.unlink(missing_ok=True)
        back = self._learners_variables()
        self._identities = {name: id(value) for name, value in back.items()}
        self._made_in = {name: made_in.get(name, "") for name in back}
        self._write_list()
        lost = [name for name in made_in if name not in namespace]
        return [(name, reasons.get(name, ""), made_in[name]) for name in lost]

    def _learners_variables(self) -> dict[str, Any]:
        hidden = self._shell.user_ns_hidden
        return {
            name: value
            for name, value in self._shell.user_ns.copy().items()  # a thread may change it
            if hidden.get(name, _ABSENT) is not value and not NOT_THE_LEARNERS.fullmatch(name)
        }

    def _write_list(self) -> None:
        """Replace the list whole, since the rank may be killed at any moment."""
        draft = self._list_file.with_suffix(".draft")
        draft.write_text(json.dumps(self._made_in))
        draft.replace(self._list_file)
