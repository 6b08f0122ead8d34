# SPDX-License-Identifier: GPL-2.0-or-later
"""The host's CPUs, which every simulated node shares."""
from pathlib import Path

SYSFS = Path("/sys/devices/system/cpu")


def parse_cpu_list(text: str) -> list[int]:
    """The CPUs in the kernel's notation, such as 0-3,8."""
    ranges = (part.split("-") for part in text.strip().split(","))
    return [cpu for ends in ranges for cpu in range(int(ends[0]), int(ends[-1]) + 1)]


def _read(cpu: int, name: str) -> str:
    return (SYSFS / f"cpu{cpu}/topology/{name}").read_text()


CPUS = parse_cpu_list((SYSFS / "online").read_text())
SOCKET_OF = {cpu: int(_read(cpu, "physical_package_id")) for cpu in CPUS}
SOCKETS = {socket: [cpu for cpu in CPUS if SOCKET_OF[cpu] == socket]
           for socket in sorted(set(SOCKET_OF.values()))}
_SIBLINGS = {cpu: tuple(parse_cpu_list(_read(cpu, "thread_siblings_list"))) for cpu in CPUS}
# Each core's CPUs. A core's number is its place in this list.
CORES = sorted(set(_SIBLINGS.values()))
CORE_OF = {cpu: CORES.index(_SIBLINGS[cpu]) for cpu in CPUS}
