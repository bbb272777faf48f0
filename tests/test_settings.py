import pytest

from mpikit.errors import BadInput
from mpikit.settings import settings


def test_settings_are_read_from_the_environment(monkeypatch):
    for name, text in {"MAX_RANKS": " 8 ", "IDLE_SECONDS": "0", "FORK": "0", "RANKS": ""}.items():
        monkeypatch.setenv(f"MPIKIT_{name}", text)
    now = settings()
    assert (now.max_ranks, now.idle_seconds, now.fork, now.ranks) == (8, 0, False, 4)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("MAX_RANKS", "many"),
        ("MAX_RANKS", "0"),
        ("RANKS", "2.5"),
        ("IDLE_SECONDS", "-1"),
        ("IDLE_SECONDS", "nan"),
        ("START_SECONDS", "inf"),
        ("FORK", "perhaps"),
        ("DEBUG", "verbose"),
        ("CLUSTER", "pbs"),
        ("CLUSTER", "profile:"),
        ("SLURM_OPTIONS", "--comment='unclosed"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, text):
    monkeypatch.setenv(f"MPIKIT_{name}", text)
    with pytest.raises(BadInput, match=f"MPIKIT_{name} is .*, but must be"):
        settings()


def test_only_some_changes_need_a_new_cluster(monkeypatch):
    before = settings()
    monkeypatch.setenv("MPIKIT_MAX_RANKS", "5")
    assert settings() == before
    monkeypatch.setenv("MPIKIT_CLUSTER", "slurm")
    assert settings() != before
