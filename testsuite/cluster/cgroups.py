# SPDX-License-Identifier: GPL-2.0-or-later
"""The child cgroups that a cluster takes for its whole hierarchy, on cgroup v1 and v2."""
import contextlib
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

from .waiting import ClusterError, wait_for

MOUNT = Path("/sys/fs/cgroup")
UNIFIED = (MOUNT / "cgroup.controllers").exists()
V1_CONTROLLERS = ("cpuset", "cpuacct", "freezer", "devices")
# Slurm 22.05 overlooks the last controller in the kernel's list, hence pids.
V2_CONTROLLERS = ("cpuset", "cpu", "memory", "pids")
# On v2 a group that hands controllers down holds no process, so processes live in leaves.
DAEMONS = "daemons" if UNIFIED else "."
# The daemons' parents are outside the PID namespace, and slurmd 26.05 shares no group with such.
PARENTS = "parents" if UNIFIED else "."


def _memberships() -> dict[str, str]:
    """This process's group in each hierarchy, by the hierarchy's list of controllers."""
    rows = (line.split(":", 2) for line in Path("/proc/self/cgroup").read_text().splitlines())
    return {controllers: path.lstrip("/") for _, controllers, path in rows}


def _v1_hierarchies() -> list[str]:
    """Those that Slurm uses, such as "cpuset" and "cpu,cpuacct"."""
    found = [name for name in _memberships() if set(name.split(",")) & set(V1_CONTROLLERS)]
    controllers = ",".join(found).split(",")
    if missing := set(V1_CONTROLLERS) - set(controllers):
        raise ClusterError(f"this host has no cgroup controller {', '.join(sorted(missing))}")
    if "memory" in controllers:
        raise ClusterError("this host mounts the memory cgroup together with another controller")
    return found


def _own_v1_group(hierarchy: str) -> Path:
    """A container may have only a part of the hierarchy mounted."""
    own = Path("/", _memberships()[hierarchy])
    for line in reversed(Path("/proc/self/mountinfo").read_text().splitlines()):
        _, _, _, root, point, *_, kind, _, options = line.split()
        if (kind == "cgroup" and hierarchy.split(",")[0] in options.split(",")
                and own.is_relative_to(root)):
            return point / own.relative_to(root)
    raise ClusterError(f"the cgroup hierarchy {hierarchy} is not mounted")


def _remove(group: Path) -> bool:
    """False while a dying process still holds a part of it."""
    for folder, _, _ in os.walk(group, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    return not group.exists()


@contextlib.contextmanager
def _child(group: Path) -> Iterator[Path]:
    group.mkdir()
    try:
        yield group
    finally:
        wait_for(f"{group} to empty", lambda: _remove(group))


def _switch(group: Path, sign: str, controllers: list[str] | tuple[str, ...]) -> None:
    (group / "cgroup.subtree_control").write_text(" ".join(sign + name for name in controllers))


@contextlib.contextmanager
def _v2_controllers() -> Iterator[None]:
    enabled = (MOUNT / "cgroup.subtree_control").read_text().split()
    added = [name for name in V2_CONTROLLERS if name not in enabled]
    try:
        _switch(MOUNT, "+", added)
    except OSError as error:
        raise ClusterError(f"cannot enable {', '.join(added)} in {MOUNT}: {error.strerror}"
                           " (a container needs --privileged --cgroupns=host)") from error
    try:
        yield
    finally:
        # The kernel refuses if another group has come to depend on them.
        with contextlib.suppress(OSError):
            _switch(MOUNT, "-", added)


def _v2_memory_limit() -> str:
    own = Path(_memberships()[""])
    files = (MOUNT / group / "memory.max" for group in (own, *own.parents))
    limits = [file.read_text().strip() for file in files if file.exists()]
    return min(filter(str.isdigit, limits), key=int, default="max")


@contextlib.contextmanager
def private_groups(name: str) -> Iterator[list[Path]]:
    """Make one empty group in each hierarchy, and remove it afterwards with all below it."""
    with contextlib.ExitStack() as stack:
        if UNIFIED:
            # The caller's group holds processes and so cannot hand controllers down. The new
            # one goes at the top, and takes the caller's memory limit with it.
            stack.enter_context(_v2_controllers())
            groups = [stack.enter_context(_child(MOUNT / name))]
            (groups[0] / "memory.max").write_text(_v2_memory_limit())
        else:
            groups = [stack.enter_context(_child(_own_v1_group(hierarchy) / name))
                      for hierarchy in _v1_hierarchies()]
            for file in (group / f"cpuset.{kind}" for group in groups for kind in ("cpus", "mems")):
                if file.exists():
                    file.write_text((file.parent.parent / file.name).read_text())
        yield groups


def join(group: Path) -> None:
    (group / "cgroup.procs").write_text("0")


def thaw(groups: list[Path]) -> None:
    """On v1 a suspended job's processes cannot die while they are frozen."""
    for group in groups:
        for folder, _, files in os.walk(group):
            if "freezer.state" in files:
                with contextlib.suppress(OSError):  # Slurm may be removing it
                    Path(folder, "freezer.state").write_text("THAWED")


def host_usage_file() -> Path | None:
    """The whole host's CPU time to the nanosecond, which only v1's true root group has."""
    root = MOUNT / "cpuacct"
    return root / "cpuacct.usage_percpu" if (root / "release_agent").exists() else None


def mount_private_view() -> None:
    """Inside new mount and cgroup namespaces, show only the private groups."""
    subprocess.run(["umount", "--recursive", "--lazy", MOUNT], check=True)
    subprocess.run(["mount", "-t", "cgroup2" if UNIFIED else "tmpfs", "cgroup", MOUNT], check=True)
    if UNIFIED:
        for name in (DAEMONS, PARENTS, "system.slice"):
            (MOUNT / name).mkdir()
        join(MOUNT / DAEMONS)
        _switch(MOUNT, "+", V2_CONTROLLERS)
        _switch(MOUNT / "system.slice", "+", V2_CONTROLLERS)
        # A slurmstepd ends by moving to the root, which only the host's true root allows.
        subprocess.run(["mount", "--bind", MOUNT / DAEMONS / "cgroup.procs",
                        MOUNT / "cgroup.procs"], check=True)
        return
    (MOUNT / "memory").mkdir()
    for hierarchy in _v1_hierarchies():
        (MOUNT / hierarchy).mkdir()
        subprocess.run(["mount", "-t", "cgroup", "-o", hierarchy, "cgroup", MOUNT / hierarchy],
                       check=True)
        for controller in set(hierarchy.split(",")) - {hierarchy}:
            (MOUNT / controller).symlink_to(hierarchy)
