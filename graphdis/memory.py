"""Refusing a job that would not fit in memory, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from graphdis.errors import InputError


def available() -> int:
    """The bytes that this process can still take: the machine's, or its container's if fewer."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError, ValueError):  # no control group, or one with no limit
        limit = int(Path("/sys/fs/cgroup/memory.max").read_bytes())
        return min(free, limit - int(psutil.Process().memory_info().rss))
    return free


def require(needed: float, job: str, cure: str) -> None:
    if needed > (free := available()):
        raise InputError(
            f"{job} needs about {needed / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            f"free. {cure}"
        )
