# SPDX-License-Identifier: GPL-2.0-or-later
"""One compute node: a slurmd, and the simulated machine that only it sees."""
import json
from dataclasses import asdict, dataclass

from .models import Model, npu_device
from .sandbox import HOST_USAGE, LOGS, WORK, Daemon, Sandbox, python_module
from .waiting import wait_for

PMUS = "/sys/bus/event_source/devices"


@dataclass(frozen=True)
class Truth:
    """A simulated machine's figures at one moment, or the difference between two moments."""

    seconds: float
    joules: float  # packages and DRAM
    busy: dict[int, float]  # seconds, by CPU
    wraps: int  # of the package counters
    faulty_reads: int  # that failed or hung

    @classmethod
    def parse(cls, text: str) -> "Truth":
        fields = json.loads(text)
        fields["busy"] = {int(cpu): seconds for cpu, seconds in fields["busy"].items()}
        return cls(**fields)

    def __sub__(self, earlier: "Truth") -> "Truth":
        return Truth(self.seconds - earlier.seconds, self.joules - earlier.joules,
                     {cpu: self.busy[cpu] - earlier.busy[cpu] for cpu in self.busy},
                     self.wraps - earlier.wraps, self.faulty_reads - earlier.faulty_reads)


class Node:
    """Without a model, the node has the host's real sensors."""

    slurmd: Daemon

    def __init__(self, sandbox: Sandbox, name: str, model: Model | None) -> None:
        self.sandbox = sandbox
        self.name = name
        self.model = model
        self._home = WORK / name
        self._machine = self._home / "machine"
        # A command that runs its arguments with this node's hardware in place.
        self.view = self._simulate(model) if model else []

    def _simulate(self, model: Model) -> list[str]:
        home, machine = self._home, self._machine
        self.sandbox.run(f"mkdir -p {machine}")
        simulator = self.sandbox.start(f"simulator-{self.name}", python_module(
            "simulator", json.dumps(asdict(model)), HOST_USAGE, machine))

        def serving() -> bool:
            simulator.check()
            return self.sandbox.path(machine / "truth").exists()

        wait_for(f"{self.name}'s simulated machine", serving)
        npus = ("mknod -m 666 npu{} c {} {}".format(n, *npu_device(n))
                for n in range(len(model.npus)))
        # A /dev of its own, as the host may have no /dev/cpu to mount on.
        self.sandbox.run(f"""
            mkdir {home}/pmus {home}/dev
            [ ! -d {PMUS} ] || cp -a {PMUS}/. {home}/pmus
            rm -f {home}/pmus/power {home}/pmus/power_core
            cd /dev; cp -a null zero full random urandom tty {home}/dev
            cd {home}/dev; mkdir -m 1777 shm; mkdir cpu pts
            ln -s /proc/self/fd fd; ln -s fd/0 stdin; ln -s fd/1 stdout; ln -s fd/2 stderr
            ln -s pts/ptmx ptmx; mount -t devpts -o newinstance,ptmxmode=666 pts pts
            mount --bind {machine}/cpu cpu
            {"; ".join(npus)}""")
        return ["unshare", "--mount", "sh", "-ec", f"""
            mount --rbind {home}/dev /dev
            mount --bind {machine}/class /sys/class
            [ ! -d {PMUS} ] || mount --bind {home}/pmus {PMUS}
            for file in {machine}/proc/*; do mount --bind $file /proc/${{file##*/}}; done
            exec "$@"
            """, self.name]

    def start_slurmd(self) -> None:
        self.slurmd = self.sandbox.start(f"slurmd-{self.name}",
                                         [*self.view, "slurmd", "-D", "-N", self.name])

    def run(self, script: str, check: bool = True) -> str:
        return self.sandbox.run(script, check, self.view)

    def log(self) -> list[str]:
        """The lines of slurmd and of its steps."""
        return self.sandbox.path(LOGS / f"slurmd-{self.name}.log").read_text().splitlines()

    def truth(self) -> Truth:
        return Truth.parse(self.sandbox.path(self._machine / "truth").read_text())

    def control(self, order: str) -> None:
        """Cause a fault or change the power; simulator.py lists the orders."""
        self.sandbox.path(self._machine / "control").write_text(order)
