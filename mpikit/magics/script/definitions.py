"""Write a notebook's function or class, as it is now and not as it was when its cell ran."""

import __future__

import ast
import builtins
import inspect
import sys
from collections import namedtuple
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from types import FunctionType, ModuleType
from typing import Any, Protocol

from mpikit.magics.script import sources
from mpikit.magics.script.literals import call
from mpikit.magics.script.sources import FunctionNode, Source, Unwritable

_MISSING = object()


class Script(Protocol):
    """What a definition needs from the script that it goes into."""

    imports: list[str]

    def spell(self, value: Any) -> str:
        """Return an expression for a value."""

    def provide(self, name: str, namespace: dict[str, Any], is_assigned: bool) -> str:
        """Return the variable in which a definition will find its global `name`."""

    def assign(self, variable: str) -> None:
        """Have a variable that was provided assigned before the definition."""


def is_definition(value: Any) -> bool:
    """Whether this is a function or a class that a script cannot import."""
    if isinstance(value, FunctionType | type):
        return import_path(value) is None and (
            isinstance(value, FunctionType) or value.__module__ == "__main__"
        )
    return _decorated(value) is not None


def import_path(value: Any) -> tuple[str, str] | None:
    """Return the module and the name by which a function or a class can be imported, if any."""
    owner = getattr(value, "__self__", None) if callable(value) else _MISSING
    if not isinstance(owner, ModuleType | None):
        return None
    module = getattr(value, "__module__", None)
    name = getattr(value, "__qualname__", None)
    if not (isinstance(module, str) and isinstance(name, str)) or module == "__main__":
        return None
    # The package that offers it is a safer place than the private module that defines it.
    for public in (module.partition(".")[0].lstrip("_"), module):
        if getattr(sys.modules.get(public), name, None) is value:
            return public, name
    return None


def _decorated(value: Any) -> FunctionType | None:
    """Return the notebook's function from which a library's decorator made this value, if any."""
    if not callable(value) or isinstance(value, type):
        return None
    if isinstance(value, FunctionType) and value.__globals__.get("__name__") == "__main__":
        return None
    if "__wrapped__" not in getattr(value, "__dict__", ()):
        return None
    function = inspect.unwrap(value)
    if not isinstance(function, FunctionType) or function.__module__ != "__main__":
        return None
    has_decorators = getattr(sources.function_source(function).node, "decorator_list", None)
    return function if has_decorators and not function.__closure__ else None


def define(value: Any, variable: str, script: Script) -> str:
    """Return the statements that make this function or class, and put it in a variable."""
    if isinstance(value, type):
        return _define_class(value, variable, script)
    return _define_function(value, variable, script)


def _define_function(value: Any, variable: str, script: Script) -> str:
    decorated = _decorated(value)
    function = decorated or value
    editor = _Editor(sources.function_source(function), script)
    node = editor.node
    editor.update_defaults(node, function)
    if not decorated and getattr(node, "decorator_list", None):
        node.decorator_list = []  # what they made of it is another value
    if function.__closure__:
        lines = _closure(function, variable, editor, script)
    elif isinstance(node, ast.Lambda):
        lines = [f"{variable} = {editor.text(ast.Expr(node))}"]
    else:
        node.name = variable
        lines = [editor.text(node)]
    if not decorated:
        attributes = dict(vars(function))
        if function.__name__ != getattr(node, "name", "<lambda>"):
            attributes["__name__"] = function.__name__
        lines += [f"{variable}.{name} = {script.spell(each)}" for name, each in attributes.items()]
    return "\n".join(lines)


def _closure(function: FunctionType, variable: str, editor: "_Editor", script: Script) -> list[str]:
    """Define a function inside another, whose parameters are the variables that it encloses."""
    node = editor.node
    enclosed = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        if name == "__class__":
            raise Unwritable(f"the method `{function.__name__}` needs its class. Pass the class")
        with suppress(ValueError):  # the variable has no value yet
            if name != getattr(node, "name", None) or cell.cell_contents is not function:
                enclosed[name] = cell.cell_contents
    maker: Any = ast.parse(f"def _make_{variable}({', '.join(enclosed)}): return").body[0]
    if isinstance(node, ast.Lambda):
        maker.body[0].value = node
    else:
        maker.body = [node, *ast.parse(f"return {node.name}").body]
    arguments = [f"{name}={script.spell(each)}" for name, each in enclosed.items()]
    return [editor.text(maker), "", "", f"{variable} = {call(maker.name, arguments)}"]


def _define_class(cls: Any, variable: str, script: Script) -> str:
    if "_fields" in vars(cls) and not inspect.get_annotations(cls):
        return f"{variable} = {_named_tuple(cls, script)}"
    editor = _Editor(sources.class_source(cls), script)
    node = editor.node
    node.name = variable
    if "__orig_bases__" not in vars(cls) and not issubclass(cls, tuple | dict):  # as in `typing`
        node.bases = list(map(editor.updated, node.bases, cls.__bases__))
    methods = sources.methods(cls)
    for statement in node.body:
        method = methods.get(getattr(statement, "name", ""))
        if method and method.__code__.co_firstlineno == sources.first_line(statement):
            editor.update_defaults(statement, method)
    attributes = _attributes(cls)
    for name, assignment in sources.assignments(node):
        is_field = is_dataclass(cls) and isinstance(assignment.value, ast.Call)
        if name in attributes and assignment.value and not is_field:
            assignment.value = editor.updated(assignment.value, attributes[name])
    in_body = {getattr(each, "id", None) or getattr(each, "name", None) for each in _parts(node)}
    added = {name: each for name, each in attributes.items() if name not in in_body}
    lines = [f"{variable}.{name} = {script.spell(each)}" for name, each in added.items()]
    if variable != cls.__name__:
        lines.append(f"{variable}.__name__ = {cls.__name__!r}")
    return "\n".join([editor.text(node), *lines])


def _parts(node: ast.ClassDef) -> list[ast.AST]:
    """Return the nodes of a class's body, without those inside its methods."""
    methods = [each for each in node.body if isinstance(each, FunctionNode)]
    others = [each for each in node.body if each not in methods]
    return [*methods, *(part for each in others for part in ast.walk(each))]


def _attributes(cls: type) -> dict[str, Any]:
    """Return what the notebook may have set in a class, and not what Python has put there."""
    if issubclass(cls, Enum | tuple):
        return {}
    return {
        name: value
        for name, value in vars(cls).items()
        if not name.startswith(("__", "_abc_", "_is_"))
        and (isinstance(value, FunctionType) or not hasattr(type(value), "__get__"))
    }


def _named_tuple(cls: Any, script: Script) -> str:
    """Return the call that makes a class of `collections.namedtuple`."""
    arguments = [repr(cls.__name__), script.spell(list(cls._fields))]
    if cls._field_defaults:
        arguments.append(f"defaults={script.spell(list(cls._field_defaults.values()))}")
    return call(script.spell(namedtuple), arguments)


class _Verbatim(str):
    """Text that `ast.unparse` writes as it is, when it stands in place of a constant."""

    def __repr__(self) -> str:
        return str(self)


class _Editor:
    """Changes a definition's syntax tree. If nothing changes, its text stays, with its comments."""

    def __init__(self, source: Source, script: Script) -> None:
        self.node = source.node
        self._source = source
        self._script = script
        self._before = ast.dump(source.node)
        self._replacements: dict[ast.Constant, str] = {}
        if source.namespace.get("annotations") is __future__.annotations:
            script.imports.append("from __future__ import annotations")

    def update_defaults(self, node: FunctionNode, function: FunctionType) -> None:
        """Give the parameters the defaults that they have now."""
        parameters = node.args
        parameters.defaults = list(
            map(self.updated, parameters.defaults, function.__defaults__ or ())
        )
        parameters.kw_defaults = [
            default and self.updated(default, (function.__kwdefaults__ or {})[parameter.arg])
            for parameter, default in zip(
                parameters.kwonlyargs, parameters.kw_defaults, strict=True
            )
        ]

    def updated(self, expression: ast.expr, value: Any) -> ast.expr:
        """Return an expression if it surely still gives this value, and otherwise one that does."""
        if sources.is_literal(expression, value) or self._look_up(expression) is value:
            return expression
        placeholder = ast.copy_location(ast.Constant(...), expression)
        self._replacements[placeholder] = self._script.spell(value)
        return placeholder

    def _look_up(self, expression: ast.expr) -> Any:
        """Return the value of a global name, or of a name in a module."""
        match expression:
            case ast.Name(id=name):
                return self._source.namespace.get(name, getattr(builtins, name, _MISSING))
            case ast.Attribute(value=owner, attr=name):
                module = self._look_up(owner)
                if isinstance(module, ModuleType):
                    return getattr(module, name, _MISSING)
        return _MISSING

    def text(self, statement: ast.stmt) -> str:
        """Have the script provide the globals that the statement uses, and return its text."""
        self._import_submodules(statement)
        uses, assigned = sources.global_uses(ast.fix_missing_locations(statement))
        namespace = self._source.namespace
        variables = {
            name: self._script.provide(name, namespace, name in assigned)
            for name in dict.fromkeys(use.id for use in uses)
        }
        in_bodies = sources.inside_functions(self.node)
        for use in uses:
            use.id = variables[use.id]
            if use not in in_bodies:  # such as a base class, or a default
                self._script.assign(use.id)
        for part in ast.walk(statement):
            if isinstance(part, ast.Global):
                part.names = [variables.get(name, name) for name in part.names]
        for placeholder, text in self._replacements.items():
            placeholder.value = _Verbatim(text)
        if statement.col_offset or ast.dump(statement) != self._before:
            return ast.unparse(statement)
        lines = self._source.lines[sources.first_line(statement) - 1 : statement.end_lineno]
        return "".join(lines).rstrip()

    def _import_submodules(self, statement: ast.stmt) -> None:
        """Import `scipy.sparse` where that is used, since `import scipy` may not."""
        for part in ast.walk(statement):
            module = self._look_up(part) if isinstance(part, ast.Attribute) else None
            if isinstance(module, ModuleType) and ast.unparse(part) == module.__name__:
                self._script.imports.append(f"import {module.__name__}")
