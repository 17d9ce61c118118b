"""What a container or a Slurm job allows this process on Linux. The machine's own figures do not show it."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path


def _folders(root: Path, controller: str) -> Iterator[Path]:
    """This process's groups and all above them, for a limit on any level binds. Both cgroup versions are covered."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or controller in controllers.split(","):
                mount, group = root / "sys/fs/cgroup" / (controllers and controller), Path(path.lstrip("/"))
                yield from (mount / level for level in (group, *group.parents))


def _numbers(folder: Path, *names: str) -> list[int]:
    """Empty where the files are missing or set no limit."""
    with suppress(OSError, ValueError):
        numbers = [int(word) for name in names for word in (folder / name).read_text().split()]
        return numbers if min(numbers) > 0 else []
    return []


def memory_limits(root: Path = Path("/")) -> list[int]:
    """In bytes."""
    names = ("memory.max", "memory.limit_in_bytes")
    return [limit for folder in _folders(root, "memory") for name in names for limit in _numbers(folder, name)]


@cache
def core_limits(root: Path = Path("/")) -> list[int]:
    """Each CPU quota, rounded up to whole cores. Reading them again would slow each call that encodes."""
    quotas = (
        _numbers(folder, "cpu.max") or _numbers(folder, "cpu.cfs_quota_us", "cpu.cfs_period_us")
        for folder in _folders(root, "cpu")
    )
    return [math.ceil(quota / period) for quota, period in filter(None, quotas)]
