"""Tab, Shift+Tab and `name?` for the names that exist only on the ranks.

IPython has no hook that replaces its own completer, which would import mpi4py.MPI. So this wraps
three methods of the shell and its kernel.
"""

import re
from collections.abc import Iterator
from typing import Any

from IPython.core import page
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.tokenutil import token_at_cursor

from mpikit.cell_syntax import magic_lines
from mpikit.magics import lookup

_FOR_THE_RANKS = re.compile(r"\s*%%(mpi|px\w*|exercise)\b.*\n")
_MAGICS_NAME = re.compile(r"(?m)^\s*(%+\w*|!.*)\Z")
_QUESTION = re.compile(r"(?m)^[ \t]*(?:\?\??([\w.]+)|([\w.]+)\?\??)[ \t]*$")


def install(shell: InteractiveShell) -> None:
    """Teach a shell the names of the ranks. Call it once."""
    _wrap_completer(shell)
    _wrap_help(shell)
    if kernel := getattr(shell, "kernel", None):
        _wrap_inspection(shell, kernel)


def answer_question(cell: str) -> bool:
    """Show the help that a line such as `comm.Send?` asks for. Return whether there is one."""
    for match in _QUESTION.finditer(cell):
        if cell.count("\n", 0, match.start()) + 1 in magic_lines(cell):
            name = match[1] or match[2]
            page.page(
                lookup.help_text(name, cell[: match.start()]) or f"Object `{name}` not found."
            )
            return True
    return False


def _program(shell: InteractiveShell, cell: str, root: str) -> str | None:
    """The program in a cell's text, if a name that begins with `root` means one on the ranks."""
    if match := _FOR_THE_RANKS.match(cell):
        return cell[match.end() :]
    return cell if _is_only_on_the_ranks(shell, root) else None


def _is_only_on_the_ranks(shell: InteractiveShell, name: str) -> bool:
    return name in ("comm", "MPI") and name not in shell.user_ns


def _wrap_completer(shell: Any) -> None:
    ipythons_own = shell.Completer.completions

    def completions(text: str, offset: int) -> Iterator[Any]:
        from IPython.core.completer import Completion

        root, rest = lookup.name_at_end(text[:offset])
        program = _program(shell, text[:offset], root if rest else "")
        if program is None or _MAGICS_NAME.search(program):
            yield from ipythons_own(text, offset)
            return
        for found in lookup.completions(program):
            start = offset - found.get_completion_prefix_length()
            yield Completion(start, offset, found.name, type=found.type, signature="")

    shell.Completer.completions = completions


def _wrap_inspection(shell: InteractiveShell, kernel: Any) -> None:
    kernels_own = kernel.do_inspect

    def do_inspect(code: str, cursor_pos: int, *args: Any, **kwargs: Any) -> Any:
        name = token_at_cursor(code, cursor_pos)
        before = code[:cursor_pos].rpartition("\n")[0] + "\n"
        program = _program(shell, before, name.partition(".")[0])
        if program is not None and (text := lookup.help_text(name, program)):
            return {"status": "ok", "found": True, "data": {"text/plain": text}, "metadata": {}}
        return kernels_own(code, cursor_pos, *args, **kwargs)

    kernel.do_inspect = do_inspect


def _wrap_help(shell: Any) -> None:
    ipythons_own = shell._inspect

    def inspect(method: str, name: str, *args: Any, **kwargs: Any) -> Any:
        is_ours = _is_only_on_the_ranks(shell, name.partition(".")[0])
        if is_ours and (text := lookup.help_text(name)):
            return page.page(text)
        return ipythons_own(method, name, *args, **kwargs)

    shell._inspect = inspect
