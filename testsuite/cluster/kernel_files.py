# SPDX-License-Identifier: GPL-2.0-or-later
"""The files through which Linux would show a simulated machine."""
from collections.abc import Callable, Iterator
from functools import partial

from .machine import TICKS_PER_SECOND, Domain, Machine
from .models import AMD, Model, npu_device
from .topology import CORE_OF, CORES, CPUS, SOCKET_OF, SOCKETS

Content = str | Callable[[], str]
Files = Iterator[tuple[str, Content]]
NPU_WATTS_PER_COUNT = 0.025


def _cpuinfo(model: Model) -> str:
    def entry(cpu: int) -> str:
        neighbours = SOCKETS[SOCKET_OF[cpu]]
        fields = {
            "processor": cpu, "vendor_id": model.vendor, "cpu family": model.family,
            "model\t": model.model, "model name": "Simulated", "stepping": 4,
            "physical id": SOCKET_OF[cpu], "siblings": len(neighbours), "core id\t": CORE_OF[cpu],
            "cpu cores": len({CORE_OF[other] for other in neighbours}),
            "flags\t": "fpu msr rapl" if model.vendor == AMD else "fpu msr"}
        return "".join(f"{name}\t: {value}\n" for name, value in fields.items()) + "\n"

    return "".join(map(entry, CPUS))


def _idle_stat(machine: Machine) -> str:
    """The host's /proc/stat, with CPUs that have never been busy."""
    ticks = int(machine.age() * TICKS_PER_SECOND)
    rows = {"cpu ": ticks * len(CPUS)} | {f"cpu{cpu}": ticks for cpu in CPUS}
    with open("/proc/stat") as file:
        rest = "".join(line for line in file if not line.startswith("cpu"))
    return "".join(f"{name} 0 0 0 {idle} 0 0 0 0 0 0\n" for name, idle in rows.items()) + rest


def _powercap_zone(machine: Machine, place: str, domain: Domain, socket: int) -> Files:
    base, nanojoules = f"/class/powercap/{place}", 10**9 >> machine.bits(domain)
    yield f"{base}/name", "dram\n" if domain == "dram" else f"package-{socket}\n"
    yield f"{base}/enabled", "1\n"
    yield f"{base}/max_energy_range_uj", f"{(2**32 - 1) * nanojoules // 1000}\n"
    yield f"{base}/energy_uj", lambda: f"{machine.counts(domain, socket) * nanojoules // 1000}\n"


def _powercap(machine: Machine) -> Files:
    yield "/class/powercap/intel-rapl/enabled", "1\n"
    for socket in SOCKETS:
        zone = f"intel-rapl:{socket}"
        for place in (zone, f"intel-rapl/{zone}"):
            yield from _powercap_zone(machine, place, "package", socket)
        for place in (f"{zone}/{zone}:0", f"intel-rapl/{zone}/{zone}:0", f"{zone}:0"):
            if machine.model.dram_idle:
                yield from _powercap_zone(machine, place, "dram", socket)


def _amd_energy(machine: Machine) -> Files:
    def microjoules(domain: Domain, number: int) -> str:
        return f"{int(machine.reading(domain, number) * 1e6)}\n"

    base = "/class/hwmon/hwmon3"
    channels = [(f"Ecore{n:03}", partial(microjoules, "core", n)) for n in range(len(CORES))]
    channels += [(f"Esocket{n}", partial(microjoules, "package", n)) for n in SOCKETS]
    yield f"{base}/name", "amd_energy\n"
    for number, (label, read) in enumerate(channels, 1):
        yield f"{base}/energy{number}_label", f"{label}\n"
        yield f"{base}/energy{number}_input", read


def kernel_files(machine: Machine) -> Files:
    """Paths and contents. /cpu stands for /dev/cpu, /class for /sys/class."""
    model = machine.model
    yield "/proc/cpuinfo", _cpuinfo(model)
    if model.quiet:
        yield "/proc/stat", partial(_idle_stat, machine)
    if "msr" in model.interfaces:
        yield from ((f"/cpu/{cpu}/msr", "") for cpu in CPUS)
    if "powercap" in model.interfaces:
        yield from _powercap(machine)
    if "amd_energy" in model.interfaces:
        yield from _amd_energy(machine)
    for number, watts in enumerate(model.npus):
        base = f"/class/npu/npu{number}"
        yield f"{base}/npu_status_monitor", f"{round(watts / NPU_WATTS_PER_COUNT)} 7 1 43 48 0\n"
        yield f"{base}/dev", "{}:{}\n".format(*npu_device(number))
