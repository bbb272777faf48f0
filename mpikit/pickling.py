"""Pickle the learner's functions and classes whole, with the places where they were written."""

import marshal
from types import CodeType
from typing import Any

import cloudpickle


class CodePickler(cloudpickle.Pickler):  # type: ignore[misc]
    """A pickler that keeps the file names in code, by which the ranks know the learner's lines."""

    def reducer_override(self, obj: Any) -> Any:
        """Pickle code with marshal, since cloudpickle would erase its file name."""
        if isinstance(obj, CodeType):
            return marshal.loads, (marshal.dumps(obj),)
        return super().reducer_override(obj)
