"""Better advice for a NameError, where we know why the ranks lacked the name."""

import symtable
from collections.abc import Container, Mapping
from dataclasses import replace

from mpikit.diagnose.finding import Finding
from mpikit.trace.model import Trace


def advise_cell(
    finding: Finding, trace: Trace, notebook: Container[str], makers: Mapping[str, str | None]
) -> Finding:
    """Say how to bring a name into a %%mpi cell. Any other finding is returned as it is.

    Args:
        finding: a finding of the cell's run.
        trace: the trace of that run.
        notebook: the notebook's own variables.
        makers: the names that earlier cells assigned, each with that cell's --name, if it has one.
    """
    name = _missing_name(finding, trace)
    if not name or name in assigned_names(trace.source):
        return finding
    if maker := makers.get(name):
        how = f"The cell named {maker} makes `{name}`: add `--after {maker}` to the first line."
    elif name in notebook:
        how = f"The notebook has `{name}`: add `-i {name}` to the first line to copy it in."
    elif name in makers:
        how = (
            f"An earlier cell made `{name}`. Make it again here, or add `--name setup` to that "
            "cell's first line, run it, and add `--after setup` to this one's."
        )
    else:
        return finding
    why = "Each %%mpi cell is a new program, with none of the names of other cells."
    return replace(finding, why=why, advice=how)


def advise_answer(finding: Finding, trace: Trace) -> Finding:
    """Say which names an exercise's answer can see. Any other finding is returned as it is."""
    if not _missing_name(finding, trace):
        return finding
    advice = "An answer sees only what its task gives it: define everything else in this cell."
    return replace(finding, advice=advice)


def assigned_names(source: str) -> set[str]:
    """The global names that a program binds; none if Python cannot read it."""
    try:
        symbols = symtable.symtable(source, "cell", "exec").get_symbols()
    except SyntaxError:
        return set()
    return {symbol.get_name() for symbol in symbols if symbol.is_local()}


def _missing_name(finding: Finding, trace: Trace) -> str:
    """The name that the ranks lacked, if this finding is a NameError."""
    if finding.kind != "exception":
        return ""
    endings = (trace.lanes[rank].ending for rank in finding.ranks)
    return next((ending.missing for ending in endings if ending and ending.missing), "")
