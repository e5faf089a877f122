"""How many cores this process can keep busy, by its CPU affinity and the quotas of its control groups on Linux."""

import functools
import os
import re
import time
from pathlib import Path, PurePosixPath
from typing import Iterator, List, Optional

from .interruptions import ignoring

_PROCESS = "/proc/self"
_SECONDS_BETWEEN_READS = 10  # a running container's quota can change, but reading it takes as long as a large op


def usable_cores() -> int:
    """Return the cores of the affinity, or fewer if a quota allows less time than they have."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _cached_quota(_PROCESS, time.monotonic() // _SECONDS_BETWEEN_READS) or cores)


@functools.lru_cache(maxsize=1)
def _cached_quota(process: str, period: float) -> Optional[int]:
    return quota_in_cores(Path(process))


def quota_in_cores(process: Path) -> Optional[int]:
    """Return the tightest quota on the process that has this folder in /proc, rounded up to whole cores, or None."""
    quotas = []
    with ignoring(OSError, ValueError):
        for folder in _control_groups(process):
            with ignoring(OSError, ValueError):  # no quota is a missing file, "max" or -1
                quota, period = map(int, _quota_and_period(folder))
                if quota > 0 and period > 0:
                    quotas.append(-(-quota // period))
    return min(quotas, default=None)


def _quota_and_period(folder: Path) -> List[str]:
    names = ["cpu.max"] if (folder / "cpu.max").exists() else ["cpu.cfs_quota_us", "cpu.cfs_period_us"]
    return [word for name in names for word in _text_of(folder / name).split()]


def _control_groups(process: Path) -> Iterator[Path]:
    """Yield the folders of the process's groups for CPU time, and of those above them, as far as they are mounted."""
    groups = {}  # by the file system's type: version 1 has a hierarchy for each controller, and version 2 has one
    for line in _text_of(process / "cgroup").splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "cpu" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = PurePosixPath(path).parts
    for line in _text_of(process / "mountinfo").split("\n"):
        mount, _, file_system = line.partition(" - ")
        kind, options = file_system.partition(" ")[0], file_system.rpartition(" ")[2]
        if kind in groups and (kind == "cgroup2" or "cpu" in options.split(",")):
            # A container may see only its own part of the hierarchy, whose top is then the mount's root.
            root, mount_point = map(_unescaped, mount.split(" ")[3:5])
            top, own = PurePosixPath(root).parts, groups[kind]
            if own[: len(top)] == top and ".." not in own[len(top) :]:
                yield from (Path(mount_point, *own[len(top) : stop]) for stop in range(len(top), len(own) + 1))


def _text_of(path: Path) -> str:
    return os.fsdecode(path.read_bytes())


def _unescaped(field: str) -> str:
    """Undo the octal escapes that mountinfo has for spaces and backslashes."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match.group(1), 8)), field)
