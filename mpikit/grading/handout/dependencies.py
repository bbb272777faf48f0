"""Which top-level statements of a file depend on which, through its global names."""

import ast
import symtable
from collections.abc import Iterator


def names_written(statement: ast.stmt) -> set[str]:
    """Find the global names that a statement sets, or whose value it changes in place."""
    written = set(_changed_in_place(statement))
    for symbol in _symbol_table(statement).get_symbols():
        if symbol.is_assigned() or symbol.is_imported():
            written.add(symbol.get_name())
    return written


def _symbol_table(statement: ast.stmt) -> symtable.SymbolTable:
    return symtable.symtable(ast.unparse(statement), "statement", "exec")


def _globals_read(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global():
            yield symbol.get_name()
    for inner in table.get_children():
        yield from _globals_read(inner)


def _changed_in_place(node: ast.AST) -> Iterator[str]:
    """Yield the names that are changed as in `ANSWERS["ring"] = ...` or `WRONG.append(...)`."""
    match node:
        case ast.FunctionDef() | ast.ClassDef():
            return
        case (
            ast.Subscript(value=owner, ctx=ast.Store())
            | ast.Attribute(value=owner, ctx=ast.Store())
            | ast.Expr(ast.Call(ast.Attribute(value=owner)))
        ):
            while isinstance(owner, ast.Subscript):
                owner = owner.value
            if isinstance(owner, ast.Name):
                yield owner.id
    for child in ast.iter_child_nodes(node):
        yield from _changed_in_place(child)


def prune(body: list[ast.stmt], removed: list[ast.stmt], keep: set[str]) -> list[ast.stmt]:
    """Drop the statements that the removed code needed, and that nothing else needs.

    Args:
        body: The statements that are left in the file.
        removed: The code that has been taken out of it.
        keep: Global names that count as needed.
    """
    read = {each: set(_globals_read(_symbol_table(each))) for each in [*body, *removed]}
    written = {each: names_written(each) for each in body}

    def with_dependencies(statements: set[ast.stmt], wanted: set[str]) -> set[ast.stmt]:
        """Add all the statements that these, or the wanted names, depend on."""
        while True:
            wanted = wanted.union(*(read[statement] for statement in statements))
            more = {statement for statement in body if written[statement] & wanted}
            if more <= statements:
                return statements
            statements = statements | more

    used_by_removed = with_dependencies(set(removed), wanted=set())
    kept = with_dependencies(set(body) - used_by_removed, wanted=keep)
    return [statement for statement in body if statement in kept]
