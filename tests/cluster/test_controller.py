import pytest
from ipyparallel.controller.task_scheduler import TaskScheduler

from mpikit.cluster.controller import Scheduler


@pytest.mark.parametrize(("kind", "left"), [(TaskScheduler, [b"a"]), (Scheduler, [])])
def test_an_engine_that_is_announced_twice_is_listed_once(kind, left):
    """If ipyparallel's own scheduler lists it once too, ours can go."""
    scheduler = kind()
    scheduler._register_engine(b"a")
    scheduler._register_engine(b"a")
    scheduler.targets.remove(b"a")
    assert scheduler.targets == left
