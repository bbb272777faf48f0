"""Faults in the Python of a program."""

import traceback
import warnings
from collections.abc import Collection, Sequence

from mpikit.diagnose.finding import Finding


def syntax_error(source: str, filename: str, setup: Sequence[str]) -> Finding | None:
    """The finding for a program, or a set-up text before it, that Python cannot compile."""
    texts = [("<set-up>", text) for text in setup]
    for name, text in [*texts, (filename, source)]:
        try:
            with warnings.catch_warnings(action="ignore"):  # the ranks will give them
                compile(text, name, "exec", dont_inherit=True)
        except (SyntaxError, ValueError) as error:
            line = getattr(error, "lineno", None) if name == filename else None
            if isinstance(error, SyntaxError) and line and not error.text:
                error.text = text.split("\n")[line - 1]
            return Finding(
                "exception",
                f"{type(error).__name__}: {getattr(error, 'msg', error)}",
                lines=(line,) if line else (),
                traceback="".join(traceback.format_exception_only(error)),
                why="Python cannot read the program, so no rank has run.",
            )
    return None


def with_unset_outputs(findings: list[Finding], unset: Collection[str]) -> list[Finding]:
    """The findings, led by one for outputs that no rank set, unless an error explains that."""
    if not unset or any(finding.severity == "error" for finding in findings):
        return findings
    title = f"no rank set the output {', '.join(unset)}"
    advice = "Assign to that name at the top level of the program, on at least one rank."
    return [Finding("exception", title, advice=advice), *findings]
