import pytest

import mpikit
from mpikit.record import polls


def between(monkeypatch, pauses):
    """The seconds of work that are reported for repeats after these pauses."""
    now = 0.0
    monkeypatch.setattr(polls, "monotonic", lambda: now)
    reports = []
    counter = polls.PollCounter(reports.append)
    counter.begin("Test", 0)
    for pause in pauses:
        now += pause
        counter.made_at = now
        now += 1e-5
        assert counter.count("Test")
    counter.end()
    return sum(report.between for report in reports)


def test_regular_pauses_between_polls_are_work(monkeypatch):
    assert between(monkeypatch, [0.01] * 50) == pytest.approx(0.5)


def test_an_empty_loop_that_waits_for_a_core_does_no_work(monkeypatch):
    assert between(monkeypatch, ([2e-6] * 300 + [0.004]) * 20) == 0


@pytest.mark.mpi
def test_sleep_between_two_tests_is_logged():
    def program(comm):
        import time

        request = comm.irecv(source=0)
        for _ in range(3):
            request.test()
            time.sleep(0.01)
        comm.send(1, 0)
        request.wait()

    [test] = [call for call in mpikit.run(program, 1).trace.calls if call.kind == "poll"]
    assert 0.02 <= test.between <= test.end - test.start
