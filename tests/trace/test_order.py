import generated
from generated import Act
from hypothesis import given, settings

from mpikit.trace.build import build
from mpikit.trace.order import causal_order, causes, vector_clocks


@settings(max_examples=30)
@given(generated.programs())
def test_causal_order_puts_every_call_after_its_causes(program):
    trace = build("", generated.logs(program.acts, program.n))
    entered = set()
    returned = set()
    for call, returning in causal_order(trace):
        if returning:
            assert entered >= {call, *causes(call)}
            returned.add(call)
        else:
            entered.add(call)
    assert returned == set(trace.calls)


def test_a_rank_learns_of_another_through_a_third():
    acts = [Act(0, "Send", 1), Act(1, "Recv", 0), Act(1, "Send", 2), Act(2, "Recv", 1)]
    trace = build("", generated.logs([*acts, Act(2, "Barrier")], 3))
    at_receive, at_barrier = vector_clocks(trace)[2]
    assert at_receive[:2] == (-1, -1)
    assert at_barrier[:2] == (0, 1)
