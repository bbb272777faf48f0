"""The table of rules, and `diagnose`, which applies them to a trace.

To add a finding, write a function from a trace to findings in the module of its family, with its
advice in advice/, and list it in one of the tables here. A new kind also goes in
`finding.KINDS`.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from mpikit.diagnose import (
    causes,
    collectives,
    consequences,
    deadlock,
    early_use,
    endings,
    exceptions,
    file_races,
    file_refusals,
    files,
    groups,
    leftovers,
    lost_objects,
    messages,
    misuses,
    negative_ranks,
    polling,
    quoted_values,
    races,
    rank_faults,
    storage_order,
    unchecked,
    unstarted,
    window_promises,
    window_races,
    window_types,
    windows,
)
from mpikit.diagnose.endings import Stop
from mpikit.diagnose.finding import KINDS, Finding
from mpikit.diagnose.unchecked import Coverage
from mpikit.trace.events import Frame
from mpikit.trace.model import Trace


class FindingRule(NamedTuple):
    """A function that looks for one sort of mistake, and when it can be trusted."""

    find: Callable[[Trace], Iterable[Finding]]
    needs: Coverage  # with less of the run recorded, it might accuse a correct program
    last_resort: bool = False  # it applies only if nothing has been found before it
    needs_whole_program: bool = False  # it does not apply to a %%px cell, which others may follow
    explains_its_lines: bool = False  # what later rules find at the same lines follows from it


# For any trace, even of a run that is still going. These find errors only, of the sort that may
# lead to an exception, a crash or a hang. Such an ending is then mentioned under the first of them.
ROOT_CAUSES = (
    FindingRule(misuses.errors, Coverage.NOTHING, explains_its_lines=True),
    FindingRule(collectives.mismatches, Coverage.FIRST_CALLS),
    FindingRule(messages.mismatches, Coverage.FIRST_CALLS),
    FindingRule(rank_faults.faults, Coverage.PYTHON_CALLS),
    FindingRule(leftovers.dropped_receives, Coverage.FIRST_CALLS),
    FindingRule(windows.outside_window, Coverage.FIRST_CALLS),
    FindingRule(messages.ready_too_soon, Coverage.FIRST_CALLS),
    FindingRule(negative_ranks.negative_ranks, Coverage.FIRST_CALLS),
    FindingRule(files.wrong_etypes, Coverage.FIRST_CALLS, last_resort=True),
    FindingRule(files.still_pending, Coverage.PYTHON_CALLS, last_resort=True),
    FindingRule(file_races.opened_too_soon, Coverage.ALL_CALLS, last_resort=True),
    FindingRule(file_refusals.refused, Coverage.NOTHING, last_resort=True),
    FindingRule(file_races.races, Coverage.ALL_CALLS, last_resort=True),
    FindingRule(window_types.unlike_ends, Coverage.PYTHON_CALLS, last_resort=True),
    FindingRule(window_races.unlike_accumulates, Coverage.ALL_CALLS, last_resort=True),
    FindingRule(window_types.unlike_window, Coverage.FIRST_CALLS, last_resort=True),
    FindingRule(window_promises.broken_promises, Coverage.ALL_CALLS, last_resort=True),
    FindingRule(
        windows.open_epochs, Coverage.PYTHON_CALLS, last_resort=True, needs_whole_program=True
    ),
    FindingRule(window_races.races, Coverage.ALL_CALLS, last_resort=True),
)

# For a run in which every rank finished.
AFTER_THE_END = (
    FindingRule(messages.unreceived, Coverage.EACH_SORT, needs_whole_program=True),
    FindingRule(leftovers.lost_requests, Coverage.PYTHON_CALLS),
    FindingRule(unstarted.waited_in_vain, Coverage.ALL_CALLS, needs_whole_program=True),
    FindingRule(deadlock.needs_buffering, Coverage.ALL_CALLS, last_resort=True),
    FindingRule(races.races, Coverage.ALL_CALLS),
    FindingRule(early_use.temporaries, Coverage.PYTHON_CALLS),
    FindingRule(early_use.experiments, Coverage.PYTHON_CALLS),
    FindingRule(leftovers.leaks, Coverage.PYTHON_CALLS),
)

# Notes for any run that is over. What they find may be the reason for a wrong result.
SUSPICIONS = (
    FindingRule(misuses.notes, Coverage.NOTHING),
    FindingRule(storage_order.different_orders, Coverage.FIRST_CALLS),
    FindingRule(lost_objects.lost_objects, Coverage.PYTHON_CALLS),
)


def diagnose(trace: Trace, stop: Stop | None = None, strict: bool = False) -> list[Finding]:
    """All findings of a run, cause first.

    Args:
        trace: the run's trace.
        stop: why the logs end. Without it, the findings are those that the logs so far prove.
        strict: whether the run was strict, which explains why a small send waits.
    """
    coverage = unchecked.coverage(trace)
    confusion = _confusion(trace, coverage)
    found = confusion or _apply(ROOT_CAUSES, trace, coverage, [])
    found = consequences.fold(trace, found, _how_it_ended(trace, stop, strict))
    if trace.finished and not confusion:
        found = _apply(AFTER_THE_END, trace, coverage, found)
    elif stop and not found:
        # A call that seemed stuck returned as the ranks were killed.
        found = [endings.timeout(trace, stop)]
    found = _apply(SUSPICIONS, trace, coverage, found)
    found = causes.explained(trace, found)
    found = polling.explained(trace, found, strict)
    found += unchecked.unchecked(trace, coverage)
    order = list(KINDS)
    found.sort(key=lambda finding: order.index(finding.kind))
    return quoted_values.with_values(trace, found)


def root_causes(trace: Trace) -> list[Finding]:
    """The errors so far that may lead to an exception, a crash or a hang."""
    coverage = unchecked.coverage(trace)
    return _confusion(trace, coverage) or _apply(ROOT_CAUSES, trace, coverage, [])


def _confusion(trace: Trace, coverage: Coverage) -> list[Finding]:
    """An error after which the ranks number each other differently, so that no rule holds."""
    return list(groups.different_groups(trace)) if coverage >= Coverage.FIRST_CALLS else []


def _apply(
    rules: Iterable[FindingRule], trace: Trace, coverage: Coverage, earlier: list[Finding]
) -> list[Finding]:
    """The earlier findings, and those of each rule that applies."""
    found = list(earlier)
    explained: set[Frame | int] = set()
    for rule in rules:
        if rule.needs_whole_program and trace.continues:
            continue
        if coverage >= rule.needs and not (rule.last_resort and found):
            new = [each for each in rule.find(trace) if explained.isdisjoint(_lines(each))]
            found += new
            if rule.explains_its_lines:
                explained.update(line for each in new for line in _lines(each))
    return found


def _lines(finding: Finding) -> list[Frame | int]:
    """The innermost line of each of its rows."""
    return [
        row.frames[-1] if row.frames else row.line for row in finding.rows if row.code or row.frames
    ]


def _how_it_ended(trace: Trace, stop: Stop | None, strict: bool) -> list[Finding]:
    """Why the run did not finish: exceptions and crashes, else a deadlock, else a time-out."""
    stop = stop or Stop("stuck")
    found = [*exceptions.raised(trace), *endings.crashes(trace, stop.deaths)]
    if not found and stop.reason in ("stuck", "killed"):
        found += deadlock.deadlock(trace, strict)
    if not found and stop.reason != "stuck" and not trace.finished:
        found.append(endings.timeout(trace, stop))
    return found
