# SPDX-License-Identifier: GPL-2.0-or-later
"""The true energy of a simulated node, and the hardware counters that follow it.

Energy is a function of elapsed time and of the CPU time that the host really spent.
"""
import os
import threading
import time
from typing import Literal

from .models import INTEL, Model
from .topology import CORE_OF, CORES, CPUS, SOCKET_OF, SOCKETS

Domain = Literal["package", "dram", "core"]
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")
IDLE_CORE_WATTS = 0.1


def host_busy_seconds(usage_percpu: str) -> dict[int, float]:
    """CPU time by CPU: from that cpuacct file if it exists, else to the clock tick."""
    if os.path.exists(usage_percpu):
        with open(usage_percpu) as file:
            nanoseconds = file.read().split()
        return {cpu: int(nanoseconds[cpu]) / 1e9 for cpu in CPUS}
    with open("/proc/stat") as file:
        rows = [line.split() for line in file if line.startswith("cpu")][1:]
    return {int(row[0][3:]): sum(int(row[i]) for i in (1, 2, 3, 6, 7)) / TICKS_PER_SECOND
            for row in rows}


class Machine:
    """Callers hold `lock`."""

    def __init__(self, model: Model, usage_percpu: str) -> None:
        self.model = model
        self.lock = threading.Lock()
        self._usage_percpu = usage_percpu
        self._born = time.monotonic()
        self._busy_at_birth = host_busy_seconds(usage_percpu)
        self._extra_watts = self._extra_since = self._extra_before = 0.0
        self._offsets: dict[tuple[Domain, int], float] = {}

    def age(self) -> float:
        return time.monotonic() - self._born

    def busy_seconds(self) -> dict[int, float]:
        if self.model.quiet:
            return dict.fromkeys(CPUS, 0.0)
        now = host_busy_seconds(self._usage_percpu)
        return {cpu: now[cpu] - self._busy_at_birth[cpu] for cpu in CPUS}

    def _extra_joules(self, age: float) -> float:
        return self._extra_before + self._extra_watts * (age - self._extra_since)

    def joules(self, domain: Domain, number: int) -> float:
        """True energy so far of a socket's package or DRAM, or of a core."""
        model, age, busy = self.model, self.age(), self.busy_seconds()
        cpus = CORES[number] if domain == "core" else SOCKETS[number]
        if domain == "dram":
            return model.dram_idle * age + model.dram_busy * sum(busy[cpu] for cpu in cpus)
        active = sum(model.core_watts(cpu) * busy[cpu] for cpu in cpus)
        if domain == "core":
            return IDLE_CORE_WATTS * age + active
        return model.package_idle * age + active + self._extra_joules(age) / len(SOCKETS)

    def total(self) -> float:
        return sum(self.joules("package", n) + self.joules("dram", n) for n in SOCKETS)

    def draw(self, watts: float) -> None:
        """From now on the packages together really draw this much more than the model says."""
        age = self.age()
        self._extra_before = self._extra_joules(age)
        self._extra_watts, self._extra_since = watts, age

    def jump(self, joules: float) -> None:
        """The package counters gain energy that was never drawn."""
        for domain, number in self._offsets:
            if domain == "package":
                self._offsets[domain, number] += joules

    def reset(self) -> None:
        """Every counter starts again from zero."""
        self._offsets = {key: -self.joules(*key) for key in self._offsets}

    def bits(self, domain: Domain) -> int:
        return self.model.dram_unit_bits if domain == "dram" else self.model.unit_bits

    def reading(self, domain: Domain, number: int) -> float:
        """Joules as a counter of unlimited width shows them, faults included."""
        model, joules = self.model, self.joules(domain, number)
        if (domain, number) not in self._offsets:
            idle = model.dram_idle if domain == "dram" else model.package_idle
            full = 2.0 ** (32 - self.bits(domain))
            first = full - model.wrap_in * idle if model.wrap_in else full / 10
            self._offsets[domain, number] = first - joules
        return joules + self._offsets[domain, number]

    def _wide_counts(self, domain: Domain, number: int) -> int:
        return int(self.reading(domain, number) * 2 ** self.bits(domain))

    def wraps(self) -> int:
        """How often a package counter has wrapped since it was first read."""
        return max((self._wide_counts(*key) >> 32 for key in self._offsets if key[0] == "package"),
                   default=0)

    def counts(self, domain: Domain, number: int) -> int:
        """The hardware's own 32-bit counter."""
        return self._wide_counts(domain, number) & 0xFFFFFFFF

    def msr(self, cpu: int, register: int) -> int | None:
        """None for a register that this processor lacks."""
        unit = 0xA0003 | self.model.unit_bits << 8
        socket = SOCKET_OF[cpu]
        counters: dict[int, tuple[Domain, int]]
        if self.model.vendor == INTEL:
            fixed = {0x606: unit, 0x614: 270 * 8}
            counters = {0x611: ("package", socket), 0x619: ("dram", socket)}
        else:
            fixed = {0xC0010299: unit}
            counters = {0xC001029A: ("core", CORE_OF[cpu]), 0xC001029B: ("package", socket)}
        return self.counts(*counters[register]) if register in counters else fixed.get(register)
