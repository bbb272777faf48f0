"""Find the modules of the course, in which its exercises and questions are declared."""

import importlib
import pkgutil
from types import ModuleType


def course_modules() -> list[ModuleType]:
    """Import and return every module under `mpikit.course`, in the order of their names.

    The course is content, and imports the engine. So the engine finds it here, and lists no lesson.
    """
    course = importlib.import_module("mpikit.course")
    found = pkgutil.walk_packages(course.__path__, "mpikit.course.")
    return [importlib.import_module(module.name) for module in found]
