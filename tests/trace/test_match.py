import generated
from hypothesis import given, settings

from mpikit.trace.build import build


@settings(max_examples=60)
@given(generated.programs())
def test_every_send_is_matched_with_the_receive_that_was_written_for_it(program):
    trace = build("", generated.logs(program.acts, program.n))
    for message in trace.messages:
        assert message.receive.start.line == message.send.start.line + 1
        assert message.certain
    for collective in trace.collectives:
        lines = [collective.operations[rank].start.line for rank in range(program.n)]
        assert lines == list(range(lines[0], lines[0] + program.n))
