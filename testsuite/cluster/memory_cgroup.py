# SPDX-License-Identifier: GPL-2.0-or-later
"""Serves an inert cgroup v1 memory hierarchy over FUSE. Argument: MOUNTPOINT

jobacct_gather/cgroup makes per-job cpuacct groups only if it can make memory groups too. This
accepts them and does nothing, so no process leaves the memory limit that it was started under.
Every group reports PAGES as its memory on each NUMA node, and the threads of its cpuacct twin.
An extern step has none, so that a job is the sum of its other steps.
"""
import contextlib
import errno
import os
import stat
import sys
from pathlib import Path

import fusepy  # type: ignore[import]

STAT = b"total_rss 1048576\ntotal_cache 0\ntotal_swap 0\ntotal_pgmajfault 0\n"
PAGES = (3000, 1000)
NUMA_STAT = "hierarchical_anon={} N0={} N1={}\n".format(sum(PAGES), *PAGES).encode()
CONTROL_FILES = ("memory.", "cgroup.", "tasks", "notify_on_release", "release_agent")
FOLDER = {"st_mode": stat.S_IFDIR | 0o755, "st_nlink": 2}


class Hierarchy(fusepy.Operations):  # type: ignore[misc]
    def __init__(self) -> None:
        self.folders = {"/"}

    def children(self, path: str) -> list[str]:
        pairs = [os.path.split(folder) for folder in list(self.folders)]
        return [name for parent, name in pairs if parent == path and name]

    def getattr(self, path: str, fh: int | None = None) -> dict[str, int]:
        if path in self.folders:
            return FOLDER
        if os.path.basename(path).startswith(CONTROL_FILES):
            return {"st_mode": stat.S_IFREG | 0o644, "st_nlink": 1}
        raise fusepy.FuseOSError(errno.ENOENT)

    def readdir(self, path: str, fh: int) -> list[tuple[str, dict[str, int], int]]:
        return [(name, FOLDER, 0) for name in self.children(path)]

    def mkdir(self, path: str, mode: int) -> None:
        self.folders.add(path)

    def rmdir(self, path: str) -> None:
        if self.children(path):
            raise fusepy.FuseOSError(errno.EBUSY)
        self.folders.discard(path)

    def read(self, path: str, size: int, offset: int, fh: int) -> bytes:
        text = STAT if path.endswith("memory.stat") else b"0\n" if "/memory." in path else b""
        if path.endswith("memory.numa_stat"):
            text = NUMA_STAT
        elif "/task_" in path and path.endswith("/tasks") and "/step_extern/" not in path:
            with contextlib.suppress(OSError):
                text = Path(f"/sys/fs/cgroup/cpuacct{path}").read_bytes()
        return text[offset:offset + size]

    def write(self, path: str, data: bytes, offset: int, fh: int) -> int:
        return len(data)

    def ignore(self, *arguments: object) -> int:
        return 0

    chmod = chown = truncate = ignore


if __name__ == "__main__":
    fusepy.FUSE(Hierarchy(), sys.argv[1], foreground=True, direct_io=True, allow_other=True)
