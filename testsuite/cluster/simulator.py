# SPDX-License-Identifier: GPL-2.0-or-later
"""Serves a simulated machine over FUSE. Arguments: MODEL_AS_JSON USAGE_PERCPU MOUNTPOINT

Beside the kernel's files, /truth gives the true figures as JSON, and /control takes one order:

    fail [GLOB]   reads of the sensors that match fail with EIO
    hang [GLOB]   reads of the sensors that match block until `heal`
    heal          ends both
    jump JOULES   the package counters leap ahead
    reset         all counters start again from zero
    draw WATTS    the node really draws this much more than its model says
"""
import errno
import itertools
import json
import os
import stat
import struct
import sys
import threading
from fnmatch import fnmatch

import fusepy  # type: ignore[import]

from .kernel_files import kernel_files
from .machine import Machine
from .models import Model

ROOT_ONLY = ("/msr", "/energy_uj", "_input")
SENSORS = (*ROOT_ONLY, "/npu_status_monitor")


class Simulator(fusepy.Operations):  # type: ignore[misc]
    def __init__(self, machine: Machine) -> None:
        self.machine = machine
        self.files = dict(kernel_files(machine))
        self.files.update({"/truth": self.truth, "/control": ""})
        self.folders: dict[str, set[str]] = {"/cpu": set(), "/class": set()}
        for path in [*self.files, *self.folders]:
            while path != "/":
                path, name = os.path.split(path)
                self.folders.setdefault(path, set()).add(name)
        self.handles = itertools.count(1)
        self.texts: dict[int, bytes] = {}
        self.failing = self.hanging = ""
        self.faulty_reads = 0
        self.healed = threading.Condition(machine.lock)

    def truth(self) -> str:
        machine = self.machine
        return json.dumps({
            "seconds": machine.age(), "joules": machine.total(), "busy": machine.busy_seconds(),
            "wraps": machine.wraps(), "faulty_reads": self.faulty_reads}) + "\n"

    def obey(self, order: list[str]) -> None:
        match order:
            case ["fail", *glob]:
                self.failing = "".join(glob) or "*"
            case ["hang", *glob]:
                self.hanging = "".join(glob) or "*"
            case ["heal"]:
                self.failing = self.hanging = ""
                self.healed.notify_all()
            case ["jump", joules]:
                self.machine.jump(float(joules))
            case ["reset"]:
                self.machine.reset()
            case ["draw", watts]:
                self.machine.draw(float(watts))
            case _:
                raise fusepy.FuseOSError(errno.EINVAL)

    def suffer_faults(self, path: str) -> None:
        self.faulty_reads += fnmatch(path, self.failing) or fnmatch(path, self.hanging)
        self.healed.wait_for(lambda: not fnmatch(path, self.hanging))
        if fnmatch(path, self.failing):
            raise fusepy.FuseOSError(errno.EIO)

    def getattr(self, path: str, fh: int | None = None) -> dict[str, int]:
        if path in self.folders:
            return {"st_mode": stat.S_IFDIR | 0o755, "st_nlink": 2}
        if path not in self.files:
            raise fusepy.FuseOSError(errno.ENOENT)
        mode = 0o400 if path.endswith(ROOT_ONLY) else 0o444
        return {"st_mode": stat.S_IFREG | mode, "st_nlink": 1, "st_size": 4096}

    def readdir(self, path: str, fh: int) -> list[str]:
        return [".", "..", *sorted(self.folders[path])]

    def open(self, path: str, flags: int) -> int:
        if path.endswith(SENSORS) and not self.machine.model.readable:
            raise fusepy.FuseOSError(errno.EACCES)
        return next(self.handles)

    def release(self, path: str, fh: int) -> None:
        self.texts.pop(fh, None)

    def truncate(self, path: str, length: int, fh: int | None = None) -> None:
        """Lets /control be opened with O_TRUNC."""

    def write(self, path: str, data: bytes, offset: int, fh: int) -> int:
        if path != "/control":
            raise fusepy.FuseOSError(errno.EACCES)
        with self.machine.lock:
            self.obey(data.decode().split())
        return len(data)

    def read(self, path: str, size: int, offset: int, fh: int) -> bytes:
        with self.machine.lock:
            if path.endswith(SENSORS):
                self.suffer_faults(path)
            if path.endswith("/msr"):
                value = self.machine.msr(int(path.split("/")[2]), offset)
                if value is None:
                    raise fusepy.FuseOSError(errno.EIO)
                return struct.pack("<Q", value)
            # As in sysfs, only a read from the start takes a new value, so none is torn.
            if offset == 0 or fh not in self.texts:
                content = self.files[path]
                self.texts[fh] = (content if isinstance(content, str) else content()).encode()
            return self.texts[fh][offset:offset + size]


def main(model: str, usage_percpu: str, mountpoint: str) -> None:
    simulator = Simulator(Machine(Model(**json.loads(model)), usage_percpu))
    fusepy.FUSE(simulator, mountpoint, foreground=True, direct_io=True, allow_other=True,
                default_permissions=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
