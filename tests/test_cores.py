"""The default number of threads under a CPU quota. The control groups are folders that the tests make."""

import os

import numpy as np
import pytest

import arrayshim
from arrayshim import ops

from .children import output_of

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the folders are named as on Linux")

V1, V2 = "cgroup cgroup rw,cpu,cpuacct", "cgroup2 cgroup2 rw,nsdelegate"
# The process's groups; each mount's root and file system; the quotas, by their folder in the last mount; the cores.
MACHINES = {
    "container": ("0::/", [("/", V2)], {"": "200000 100000"}, 2),
    "part of a core": ("0::/", [("/", V2)], {"": "25000 50000"}, 1),
    "rounded up": ("0::/", [("/", V2)], {"": "250000 100000"}, 3),
    "no quota": ("0::/a", [("/", V2)], {"a": "max 100000"}, None),
    "a slice above": ("0::/a.slice/b:c", [("/", V2)], {"a.slice": "300000 100000", "a.slice/b:c": "max 100000"}, 3),
    "the tightest": ("0::/a/b/c", [("/", V2)], {"a": "8 1", "a/b": "4 1", "a/b/c": "6 1", "a/other": "1 1"}, 4),
    "outside the namespace": ("0::/../a", [("/", V2)], {"": "2 1"}, None),
    "version 1": ("3:cpuset:/b\n2:cpu,cpuacct:/a", [("/", V1)], {"": "-1 9", "a": "45 9", "b": "9 9"}, 5),
    "version 1 in Docker": ("2:cpu,cpuacct:/docker/f0", [("/docker/f0", V1)], {"": "200000 100000"}, 2),
    "another group's mount": ("2:cpu,cpuacct:/docker/f01", [("/docker/f0", V1)], {"": "2 1"}, None),
    "both versions": ("2:cpu,cpuacct:/a/b\n0::/c", [("/", V2), ("/", V1)], {"a": "7 1"}, 7),
    "an empty file": ("0::/a", [("/", V2)], {"": "2 1", "a": ""}, 2),
    "a period of 0": ("0::/", [("/", V2)], {"": "2 0"}, None),
    "no list of groups": ("what", [("/", V2)], {"": "2 1"}, None),
}


def make_process(folder, groups, mounts, quotas):
    lines = ["22 1 8:1 / / rw - ext4 /dev/sda1 rw"]
    for number, (root, file_system) in enumerate(mounts):
        top = folder / f"mount {number}"
        escaped = str(top).replace(" ", r"\040")
        lines.append(f"3{number} 22 0:3{number} {root} {escaped} rw shared:9 - {file_system}")
    for path, quota in quotas.items():
        (top / path).mkdir(parents=True, exist_ok=True)
        files = zip(["cpu.cfs_quota_us", "cpu.cfs_period_us"], quota.split()) if file_system == V1 else None
        for name, text in files or [("cpu.max", quota)]:
            (top / path / name).write_text(text + "\n")
    (folder / "cgroup").write_text(groups + "\n")
    (folder / "mountinfo").write_text("\n".join(lines) + "\n")


@pytest.mark.parametrize("name", MACHINES)
def test_the_quota_is_found(tmp_path, name):
    from arrayshim._base.cores import quota_in_cores

    assert quota_in_cores(tmp_path) is None  # as on macOS
    make_process(tmp_path, *MACHINES[name][:3])
    assert quota_in_cores(tmp_path) == MACHINES[name][3]


def test_the_quota_sets_the_default_threads_and_is_read_again_later(needs, tmp_path):
    needs("numba")
    make_process(tmp_path, *MACHINES["container"][:3])
    code = """
        import os, pathlib, threading, types, numpy as np
        from arrayshim import ops
        from arrayshim._base import cores

        os.sched_getaffinity = lambda pid: range(64)
        cores._PROCESS, cores.time = os.getcwd(), types.SimpleNamespace(monotonic=lambda: now)
        for now in (0, 1, 60):
            ops.norm(np.ones(4_000_000, "float32"))
            print(threading.active_count())
            pathlib.Path("mount 0", "cpu.max").write_text("500000 100000")
    """
    output = output_of(code, path=[tmp_path], ARRAYSHIM_BACKEND="numba", ARRAYSHIM_NUM_THREADS="")
    assert output.split() == ["2", "2", "5"]


def test_threads_beyond_the_cores_are_woken_only_for_a_long_job(needs, monkeypatch):
    needs("numba")
    from arrayshim._backends.numba import pool

    woken = []
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(2), raising=False)
    monkeypatch.setattr(pool, "_pools", {})
    monkeypatch.setattr(pool._Worker, "start", lambda worker: None)
    monkeypatch.setattr(pool._Worker, "wake", lambda worker: woken.append(worker))
    monkeypatch.setenv("ARRAYSHIM_NUM_THREADS", "16")
    for size, helpers in [(2**21, 1), (2**23, 3)]:
        with arrayshim.use_backend("numba"):
            ops.norm(np.zeros(size, "float32"))
        assert len(woken) == helpers
        woken.clear()
