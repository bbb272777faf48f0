"""Run a teacher's Python file in its own folder, wherever mpikit was started."""

import contextlib
import importlib
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from mpikit.errors import BadInput
from mpikit.exercises.followed_folder import FollowedFolder
from mpikit.source_files import read_script


class TeacherFile:
    """A teacher's file that has been run. Making one runs it, and raises BadInput if that fails.

    Attributes:
        module: Holds the file's global variables.
    """

    def __init__(self, path: Path) -> None:
        source = read_script(path)
        self._typed_path = path  # for messages
        self._folder = FollowedFolder(path.absolute().parent)
        self._first_path = str(self.path)  # tracebacks keep this name after a rename
        self._siblings: dict[str, ModuleType] = {}  # the modules imported from its folder
        self.module = ModuleType(f"mpikit_exercises_{path.stem}")
        # It is in sys.modules only while it runs. cloudpickle then sends the code of its functions
        # to the ranks, and not their names, which the ranks could not import.
        sys.modules[self.module.__name__] = self.module
        try:
            with self.entered():
                code = compile(source, self._first_path, "exec", dont_inherit=True)
                exec(code, vars(self.module))
        except (Exception, SystemExit) as error:
            raise BadInput(self.describe(error)) from None
        finally:
            del sys.modules[self.module.__name__]

    @property
    def folder(self) -> Path:
        """Where its folder is now: that may be renamed while a notebook is open."""
        return self._folder.path().resolve()

    @property
    def path(self) -> Path:
        """Where the file is now."""
        return self.folder / self._typed_path.name

    @contextlib.contextmanager
    def entered(self) -> Iterator[None]:
        """Change to the file's folder, and make the modules there importable, for a while.

        Those modules are in `sys.modules` only meanwhile. So another file may have a module of the
        same name, loading the file again reads them again, and cloudpickle sends their code.
        """
        folder = self.folder
        modules_before = set(sys.modules)
        bytecode_setting = sys.dont_write_bytecode
        for name, module in self._siblings.items():
            sys.modules.setdefault(name, module)
        self.module.__file__ = str(self.path)
        sys.path.insert(0, str(folder))
        sys.dont_write_bytecode = True  # a cached module can hide an edit
        importlib.invalidate_caches()
        try:
            with contextlib.chdir(folder):
                yield
        finally:
            self._take_back_siblings(sys.modules.keys() - modules_before, folder)
            sys.dont_write_bytecode = bytecode_setting
            with contextlib.suppress(ValueError):  # the file has set sys.path itself
                sys.path.remove(str(folder))

    def _take_back_siblings(self, imported: set[str], folder: Path) -> None:
        """Of these modules, move those from the folder out of `sys.modules`, with their parts."""
        packages = {
            name
            for name in imported
            if name in self._siblings or _lies_in(folder, sys.modules[name])
        }
        for name in imported:
            if name.partition(".")[0] in packages:
                self._siblings[name] = sys.modules.pop(name)

    def describe(self, error: BaseException) -> str:
        """Describe an error, with the last line of this file that led to it."""
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == self._first_path]
        place = f"{self._typed_path}, line {lines[-1]}" if lines else self._typed_path
        text = f"{place}: {type(error).__name__}: {error}"
        if str(self.path) != self._first_path:  # it may have kept a path from when it was loaded
            text += "\nIts folder has been renamed or moved. Run %exercises again."
        return text


def _lies_in(folder: Path, module: ModuleType) -> bool:
    """Whether this module or package lies directly in the folder."""
    spec = getattr(module, "__spec__", None)
    if not spec:
        return False
    places = spec.submodule_search_locations or [spec.origin]
    return any(place and Path(place).parent == folder for place in places)
