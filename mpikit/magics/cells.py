"""%%mpi."""

import symtable
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mpikit.diagnose.finding import Finding
from mpikit.errors import BadInput
from mpikit.exercises.needs import is_installed
from mpikit.magics import options
from mpikit.magics.common import CellFailed, Gutter, missing_name
from mpikit.prose import listing, suggest
from mpikit.runs import runner
from mpikit.runs.result import Interrupted, Run


class Cells:
    """The %%mpi cells of one notebook."""

    def __init__(self, namespace: dict[str, Any], gutter: Gutter) -> None:
        self._namespace = namespace
        self._makers: dict[str, str | None] = {}  # a variable: the --name of the cell that set it
        self._gutter = gutter

    def mpi(self, line: str, cell: str) -> None:
        chosen = options.parse(line)
        if missing := [name for name in chosen.needs if not is_installed(name)]:
            print(f"Skipped: this cell needs {listing(missing)}, which is not installed.")
            return
        findings, interrupted = self._run(chosen, self._gutter.source(f"%%mpi {line}", cell))
        if interrupted:
            raise CellFailed("Interrupted.", findings)
        judge(findings, chosen.expect)

    mpi.__doc__ = f"Run this cell as one MPI program.\n\n{options.PARSER.format_help()}"

    def _run(self, chosen: Namespace, source: str) -> tuple[list[Finding], bool]:
        """Run the program and show it. Returns its findings, and whether it was interrupted.

        The caller fails the cell: IPython keeps the last traceback, and would keep a Run with it.
        """
        from mpikit.views import report  # slow to import, and %load_ext should return at once

        setup, inputs = self._given(chosen)
        observer, interrupted = report.CellObserver(chosen.clock, chosen.view), False
        try:
            run = runner.run(
                source,
                chosen.n,
                strict=chosen.strict,
                explore=chosen.explore,
                raw=chosen.raw,
                timeout=chosen.timeout,
                inputs=inputs,
                outputs=chosen.outputs,
                setup=setup,
                observer=observer,
            )
        except Interrupted as stop:
            run, interrupted = stop.run, True
        except KeyboardInterrupt:
            return [], True
        finally:
            observer.close()
        findings = [self._advise(finding, run) for finding in run.findings]
        self._keep(chosen, source, run)
        report.display_findings(findings, chosen.expect)
        report.display_timeline(run, chosen.clock, chosen.view)
        return findings, interrupted

    def _look_up(self, option: str, name: str) -> Any:
        if name not in self._namespace:
            hint = suggest(name, self._namespace) or " Run the cell that makes it first."
            raise BadInput(f"%%mpi {option} {name}: the notebook has no {name}.{hint}")
        return self._namespace[name]

    def _given(self, chosen: Namespace) -> tuple[list[str], dict[str, Any]]:
        """What runs first, and the values that go in: --after brings that cell's own along."""
        setup: list[str] = []
        inputs: dict[str, Any] = {}
        for name in chosen.after:
            earlier = self._look_up("--after", name)
            if not (isinstance(earlier, Run) and isinstance(earlier.program, str)):
                raise BadInput(f"%%mpi --after {name}: that is not a cell with --name {name}.")
            setup += [*earlier.options["setup"], earlier.program]
            inputs |= earlier.options["inputs"] or {}
        inputs |= {name: self._look_up("-i", name) for name in chosen.inputs}
        return list(dict.fromkeys(setup)), inputs

    def _keep(self, chosen: Namespace, source: str, run: Run) -> None:
        if chosen.name:
            self._namespace[chosen.name] = run
        if run.trace.finished and not any(error.kind == "exception" for error in run.errors):
            self._namespace |= run.values  # a failed cell overwrites nothing
            for name in _assigned(source):
                self._makers[name] = chosen.name or self._makers.get(name)

    def _advise(self, finding: Finding, run: Run) -> Finding:
        """Say how to bring in a name that the ranks lack and the notebook has."""
        name = missing_name(finding, run)
        if not name or name in _assigned(run.trace.source):
            return finding
        if maker := self._makers.get(name):
            how = f"The cell named {maker} makes `{name}`: add `--after {maker}` to the first line."
        elif name in self._namespace:
            how = f"The notebook has `{name}`: add `-i {name}` to the first line to copy it in."
        elif name in self._makers:
            how = (
                f"An earlier cell made `{name}`. Make it again here, or add `--name setup` to that "
                "cell's first line, run it, and add `--after setup` to this one's."
            )
        else:
            return finding
        return replace(
            finding,
            why="Each %%mpi cell is a new program, with none of the names of other cells.",
            advice=how,
        )


def _assigned(source: str) -> set[str]:
    try:
        symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    except SyntaxError:
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_local()}


def judge(findings: Sequence[Finding], expected: Sequence[str]) -> None:
    """Fail on an error that --expect does not name, or if nothing that it names happened."""
    surprises = [f for f in findings if f.severity == "error" and f.kind not in expected]
    wish = f"This cell expects {' or '.join(expected)}"
    if surprises:
        kinds = listing(dict.fromkeys(finding.kind for finding in surprises))
        raise CellFailed(
            f"{wish}, but found {kinds}." if expected else f"Stopped: {kinds}.", surprises
        )
    if expected and not any(finding.kind in expected for finding in findings):
        raise CellFailed(f"{wish}, but none was found. If you mended it, remove --expect.")
