"""Ranks that make one communicator from groups that differ."""

from collections.abc import Iterator
from itertools import combinations

from mpikit.diagnose import advice, words
from mpikit.diagnose.assemble import Remark, about_calls
from mpikit.diagnose.finding import Finding
from mpikit.trace.families import Family
from mpikit.trace.model import Operation, Trace

_FROM_A_GROUP = (Family.CREATE, Family.CREATE_GROUP, Family.CREATE_FROM_GROUPS)


def different_groups(trace: Trace) -> Iterator[Finding]:
    """The first such call. After it, the ranks do not agree on who is who."""
    pair = next(_disagreements(trace), None)
    if pair:
        first = pair[0]
        yield about_calls(
            trace,
            "collective-mismatch",
            f"ranks disagree on the group in {first.start.name}{words.on(first.comm)}",
            [Remark(op.start, f"passes the world ranks {list(_group(op))}") for op in pair],
            advice.misuses.DIFFERENT_GROUPS,
        )


def _group(op: Operation) -> tuple[int, ...]:
    return op.part.group or op.part.members if op.part else ()


def _disagreements(trace: Trace) -> Iterator[tuple[Operation, Operation]]:
    """Pairs of a call, and of one by a member of its group that passes another group."""
    unmet: list[Operation] = []
    for collective in trace.collectives.one_of_each_sort():
        operations = collective.operations
        if collective.family not in _FROM_A_GROUP:
            continue
        if any(op.family is not collective.family for op in operations.values()):
            continue
        one_for_each_group = {_group(op): op for op in operations.values()}
        for group, op in one_for_each_group.items():
            members = (operations[rank] for rank in group if rank in operations)
            yield from ((op, member) for member in members if _group(member) != group)
        if collective.missing and collective.family is Family.CREATE_GROUP:
            unmet += operations.values()
    # Calls of Create_group whose groups have other members are not matched with each other.
    for one, other in combinations(unmet, 2):
        assert one.collective and other.collective and one.part and other.part
        wait_for_each_other = (
            one.rank in other.collective.missing and other.rank in one.collective.missing
        )
        if wait_for_each_other and (one.comm, one.part.scope) == (other.comm, other.part.scope):
            yield one, other
