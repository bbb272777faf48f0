"""Act when the program imports a library, without importing it for a program that does not."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from mpikit import origins


@contextmanager
def after_import(package: str, action: Callable[[], None]) -> Iterator[None]:
    """Call `action` as soon as the block has imported this installed package."""
    finder = AfterImport(package, action)
    sys.meta_path.insert(0, finder)
    try:
        yield
    finally:
        sys.meta_path.remove(finder)


class AfterImport(MetaPathFinder):
    """In `sys.meta_path`, calls `action` once an installed package has been imported."""

    def __init__(self, package: str, action: Callable[[], None]) -> None:
        self._package = package
        self._action = action

    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        """Find the package as Python would, with a loader that also calls the action."""
        spec = PathFinder.find_spec(name) if name == self._package else None
        if not spec or not spec.loader or not origins.is_library(spec.origin or ""):
            return None
        execute = spec.loader.exec_module

        def execute_and_act(module: ModuleType) -> None:
            execute(module)
            self._action()

        spec.loader.exec_module = execute_and_act  # type: ignore[method-assign]
        return spec
