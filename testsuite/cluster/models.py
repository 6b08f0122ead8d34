# SPDX-License-Identifier: GPL-2.0-or-later
"""What a simulated node is made of, and the power that it draws."""
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from .topology import CORE_OF, SOCKET_OF, SOCKETS

INTEL, AMD = "GenuineIntel", "AuthenticAMD"


@dataclass(frozen=True)
class Model:
    vendor: str
    family: int
    model: int
    interfaces: Sequence[str]  # of msr, powercap and amd_energy
    package_idle: float = 60.0  # W for each socket
    package_busy: float = 90.0  # W more for each busy CPU
    dram_idle: float = 0.0
    dram_busy: float = 0.0
    unit_bits: int = 14  # one count is 2**-unit_bits J
    dram_unit_bits: int = 14
    wrap_in: float = 0.0  # a counter is first read this many idle seconds before it wraps
    core_scale: Sequence[float] = (1.0,)  # factors on package_busy, repeated over the cores
    npus: Sequence[float] = ()  # constant watts of each NPU
    readable: bool = True  # if not, even root is refused the sensors
    quiet: bool = False  # the CPUs look idle and draw idle power, whatever the host does

    def idle_watts(self, cpus: Iterable[int]) -> float:
        """These CPUs' share of their sockets' idle power, DRAM included."""
        sockets = sum(1 / len(SOCKETS[SOCKET_OF[cpu]]) for cpu in cpus)
        return (self.package_idle + self.dram_idle) * sockets

    def core_watts(self, cpu: int) -> float:
        """What a busy CPU adds to its package."""
        return self.package_busy * self.core_scale[CORE_OF[cpu] % len(self.core_scale)]

    def busy_watts(self, cpu: int) -> float:
        """What a busy CPU adds to its node."""
        return self.core_watts(cpu) + self.dram_busy


def npu_device(number: int) -> tuple[int, int]:
    """Major and minor. The minors run backwards, as they need not follow device names."""
    return 240, 9 - number


SAPPHIRE = Model(INTEL, 6, 0x8F, ("msr", "powercap"), dram_idle=12.0, dram_busy=6.0)
SKYLAKE_MSR = replace(SAPPHIRE, model=0x55, interfaces=("msr",), dram_unit_bits=16, wrap_in=10)
ZEN2_HWMON = Model(AMD, 0x17, 0x31, ("amd_energy",), unit_bits=16)
ZEN4_MSR = Model(AMD, 0x19, 0x11, ("msr",), unit_bits=16, wrap_in=10)
NPU = replace(SAPPHIRE, interfaces=("powercap",), npus=(40.0, 75.0))
NO_SENSOR = replace(SAPPHIRE, interfaces=())
# Its power does not follow the load, so other work on the host cannot move it.
STEADY = replace(SAPPHIRE, package_idle=180.0, package_busy=0.0, dram_idle=20.0, dram_busy=0.0)
