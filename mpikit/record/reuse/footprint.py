"""What a program can reach: the modules that its code imports, and the names that it uses."""

import dis
import importlib
import marshal
import pickle
from dataclasses import dataclass, field
from itertools import pairwise
from types import CodeType, ModuleType
from typing import Any, BinaryIO

_IMPORT = dis.opmap["IMPORT_NAME"]
_STORE = dis.opmap["STORE_ATTR"]
_ON_ATTRIBUTES = ("_ATTR", "_METHOD", "IMPORT_FROM")  # how the names of such instructions end


@dataclass
class Footprint:
    """What a program's code names, in the branches that did not run too.

    Attributes:
        modules: Those that it imports.
        names: Its variables and attributes, and its texts, which may be for `getattr`.
        private_attributes: The names with a leading underscore that are not just variables.
        nested_assignments: Attributes that it assigns on what an attribute or a call gives, as in
            `a.b.c = 1`. That object may be a library's own, which a snapshot cannot see.
    """

    modules: set[str] = field(default_factory=set)
    names: set[str] = field(default_factory=set)
    private_attributes: set[str] = field(default_factory=set)
    nested_assignments: set[str] = field(default_factory=set)

    def add(self, code: CodeType) -> None:
        """Take in this code, and the functions and classes within it."""
        self.names.update(code.co_names)
        self._add_instructions(code)
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                self.add(constant)
            elif isinstance(constant, str):
                self.names.add(constant)
                if constant.startswith("_"):
                    self.private_attributes.add(constant)

    def _add_instructions(self, code: CodeType) -> None:
        opcodes = code.co_code[::2]
        private = {name for name in code.co_names if name.startswith("_")}
        if not (private or _IMPORT in opcodes or _STORE in opcodes):
            return  # decoding is slow, and would find nothing
        for previous, instruction in pairwise(dis.get_instructions(code)):
            name = instruction.argval
            if instruction.opname.endswith(_ON_ATTRIBUTES) and name in private:
                self.private_attributes.add(name)
            if instruction.opcode == _IMPORT:
                self.modules.add(name)
            elif instruction.opcode == _STORE and previous.opname in ("LOAD_ATTR", "CALL"):
                self.nested_assignments.add(name)

    def unpickle(self, file: BinaryIO) -> Any:
        """Load the program's function or inputs, and take in what they refer to."""
        return _Unpickler(file, self).load()


class _Unpickler(pickle.Unpickler):
    """Loads a pickle, and adds the modules, names and code in it to a footprint."""

    def __init__(self, file: BinaryIO, footprint: Footprint) -> None:
        super().__init__(file)
        self._footprint = footprint

    def find_class(self, module: str, name: str) -> Any:
        """Note a global name that the pickle refers to, and return its value."""
        found = super().find_class(module, name)
        if found is marshal.loads:  # how pickling.py sends code
            return self._load_code
        if not module.startswith("cloudpickle."):
            self._footprint.modules.add(module)
        elif name == "subimport":  # how cloudpickle sends a module
            return self._import
        if not module.startswith("numpy."):  # arrays are built by its private functions
            self._footprint.names.add(name)
        return found

    def _import(self, module: str) -> ModuleType:
        self._footprint.modules.add(module)
        return importlib.import_module(module)

    def _load_code(self, data: bytes) -> CodeType:
        code: CodeType = marshal.loads(data)
        self._footprint.add(code)
        return code
