from math import inf

import pytest

from mpikit.cluster.cores import choose_wait_mode, cpu_quota


@pytest.mark.parametrize(
    ("n", "cores", "quota", "foreign", "mode"),
    [
        (2, 2, inf, 0.1, "spin"),
        (4, 8, inf, 3.0, "spin"),
        (4, 2, inf, 0.1, "yield"),
        (4, 1, 1.0, 0.0, "yield"),
        (4, 2, inf, 1.0, "sleep"),
        (2, 2, inf, 1.0, "sleep"),
        (4, 64, 1.0, 0.0, "sleep"),
        (2, 64, 2.0, 0.0, "spin"),
    ],
)
def test_ranks_spin_only_on_cores_that_are_really_free(n, cores, quota, foreign, mode):
    assert choose_wait_mode(n, cores, quota, foreign) == mode


@pytest.mark.linux
@pytest.mark.parametrize(
    ("files", "quota"),
    [
        ({}, inf),
        ({"cpu.max": "max 100000\n"}, inf),
        ({"cpu.max": "150000 100000\n"}, 1.5),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, inf),
        ({"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 0.5),
    ],
)
def test_a_containers_quota_is_read_from_either_cgroup_version(tmp_path, files, quota):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert cpu_quota(tmp_path) == quota
