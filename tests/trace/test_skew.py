import generated
import pytest
from generated import Act
from msgspec.structs import replace

from mpikit.diagnose.messages import ready_too_soon
from mpikit.trace import log_reader, logfile
from mpikit.trace.build import build
from mpikit.trace.events import Begin

MONTH = 30 * 86_400.0


@pytest.mark.parametrize("offsets", [(0, 1e5, -3e4), (500, 0, 0.25)])
def test_no_message_arrives_before_it_was_sent_whatever_the_hosts_clocks_say(offsets):
    laps = [(r, (r + 1) % 3) for r in range(3)] * 3
    acts = [act for a, b in laps for act in (Act(a, "Send", b), Act(b, "Recv", a))]
    late = (0, 2.5, 0)  # rank 1 leaves the first barrier late, so that alone would misplace it
    logs = [
        [Begin(offset + delay, f"host{rank}")]
        + [replace(event, time=event.time + offset) for event in log[1:]]
        for rank, (log, offset, delay) in enumerate(
            zip(generated.logs(acts, 3), offsets, late, strict=True)
        )
    ]
    trace = build("", logs)
    assert len(trace.messages) == 9
    assert all(m.receive.finish.end >= m.send.start.start - 1e-9 for m in trace.messages)
    assert trace.duration < len(acts) + 3


def on_two_hosts(acts, skew):
    """Logs in which rank 1's clock runs ahead by `skew` once the program has begun."""
    logs = generated.logs(acts, 2)
    collective = [line for line, act in enumerate(acts, 1) if act.name in ("Barrier", "Bcast")]

    def moved(event, rank):
        time = collective[0] if event.time in collective else event.time  # the members meet
        return replace(event, time=time + rank * (MONTH + skew))

    return [
        [Begin(rank * MONTH, f"host{rank}"), *(moved(event, rank) for event in log[1:])]
        for rank, log in enumerate(logs)
    ]


def ready_send_findings(between, skew):
    receive = Act(1, "Irecv", 0, request="ready")
    wait = Act(1, "Wait", request="ready")
    logs = on_two_hosts([receive, *between, Act(0, "Rsend", 1), wait], skew)
    return [finding.kind for finding in ready_too_soon(build("", logs))]


@pytest.mark.parametrize("skew", [0.001, 0.5, -0.5])
@pytest.mark.parametrize("name", ["Barrier", "Bcast"])
def test_a_collective_orders_a_ready_send_whatever_the_clocks_say(name, skew):
    assert ready_send_findings([Act(rank, name, 1) for rank in (1, 0)], skew) == []


@pytest.mark.parametrize(("root", "count"), [(0, 1), (1, 0)])
def test_a_collective_that_brings_the_sender_nothing_does_not_order_it(root, count):
    between = [Act(rank, "Bcast", root, count=count) for rank in (1, 0)]
    assert ready_send_findings(between, 0.5) == ["invalid-argument"]


@pytest.mark.parametrize("boots", [(0, 0), (0, -MONTH), (MONTH, MONTH), (-MONTH, MONTH)])
def test_a_hang_lasts_as_long_as_it_was_watched_whenever_the_hosts_booted(
    boots, tmp_path, monkeypatch
):
    now = 2 * MONTH
    monkeypatch.setattr(log_reader, "monotonic", lambda: now)
    readers = [log_reader.LogReader(tmp_path / str(rank)) for rank in (0, 1)]
    for rank, boot in enumerate(boots):
        writer = logfile.LogWriter(tmp_path / str(rank))
        writer.write(Begin(now + boot, f"host{boot}"))
        writer.close()
    logs = [reader.read() for reader in readers]
    now += 0.17
    assert build("", logs, log_reader.time_now(readers)).duration == pytest.approx(0.17, abs=1e-6)
