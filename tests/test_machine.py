import os

import pytest

from paraboost.commands import run as running
from paraboost.core import machine
from paraboost.kernels.threads import available_cores

GIB = 2**30


@pytest.fixture
def limit(tmp_path, monkeypatch):
    """Sets up a machine of 64 cores and 256 GiB, with these control groups."""
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": 256, "SC_PAGE_SIZE": GIB}.get)
    monkeypatch.setattr(os, "environ", {})
    monkeypatch.setattr(machine, "_MEMBERSHIPS", tmp_path / "memberships")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)

    def limit(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")

    machine.core_limits.cache_clear()
    yield limit
    machine.core_limits.cache_clear()


VERSION_1 = {"memberships": "4:memory:/docker/a\n2:cpu,cpuacct:/docker/a", "cpu,cpuacct/cpu.cfs_period_us": 100000}
NESTED = {"memberships": "0::/job/step", "job/step/memory.max": "max", "job/step/cpu.max": "max 100000"}


@pytest.mark.parametrize(
    ("files", "variables", "cores", "gibibytes"),
    [
        ({}, {}, 64, 256),
        ({"memberships": "0::/", "cpu.max": "150000 100000", "memory.max": 4 * GIB}, {}, 2, 4),
        (NESTED, {}, 64, 256),
        (NESTED | {"job/memory.max": 8 * GIB}, {}, 64, 8),
        (VERSION_1 | {"cpu,cpuacct/cpu.cfs_quota_us": 300000, "memory/memory.limit_in_bytes": GIB}, {}, 3, 1),
        (VERSION_1 | {"cpu,cpuacct/cpu.cfs_quota_us": -1, "memory/memory.limit_in_bytes": 2**63 - 4096}, {}, 64, 256),
        ({}, {"SLURM_CPUS_ON_NODE": "4", "SLURM_MEM_PER_CPU": "2048"}, 4, 8),
        ({}, {"SLURM_MEM_PER_NODE": "16384"}, 64, 16),
        ({}, {"SLURM_MEM_PER_NODE": "0"}, 64, 256),
    ],
)
def test_the_tightest_limit_holds(limit, files, variables, cores, gibibytes):
    limit(files)
    os.environ.update(variables)
    assert (available_cores(), machine.allowed_memory_bytes()) == (cores, gibibytes * GIB)


@pytest.mark.parametrize("cores", ["all", "63"])
def test_a_run_keeps_to_the_memory_that_it_is_allowed(limit, cores):
    limit({"memberships": "0::/", "memory.max": 10**10})
    assert "mem_mb=8000" in running._local_cores(cores)
