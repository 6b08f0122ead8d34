# SPDX-License-Identifier: GPL-2.0-or-later
"""Batch jobs that note the simulator's truth as they go, and what Slurm says about them.

Slurm's meter starts before a script and stops after it, by margins that depend on the host's
load. So a job has inner marks, made by its script, and outer ones, made by the prolog and the
epilog. Whatever the load, the right answer lies between the two.
"""
import fcntl
import re
import shlex
import uuid
from dataclasses import dataclass
from pathlib import Path

from .node import Truth
from .slurm import JOBS, TOOLS, Cluster
from .topology import parse_cpu_list
from .waiting import wait_for

# For slurm.conf: these make the outer marks.
OUTER_MARKS = {"Prolog": TOOLS / "mark", "Epilog": TOOLS / "mark"}
# For a script: waits, using no CPU, until Job.release.
HOLD = "flock --shared $GATE true"


@dataclass(frozen=True)
class Work:
    """What tools/marked noted about a command."""

    truth: Truth  # of the whole node, while it ran
    cpus: list[int]  # where it was allowed to run
    cpu_seconds: float


def parse_tres(text: str) -> dict[str, int]:
    pairs = (pair.split("=") for pair in text.split(",") if pair)
    return {name: int(value) for name, value in pairs if value.isdigit()}


class Job:
    """Submits a bash script, or with None takes an allocation that runs nothing.

    Steps are named by their suffix: ".0", ".extern", and "" for the job itself.
    """

    def __init__(self, cluster: Cluster, script: str | None, options: str,
                 user: str = "root") -> None:
        self.cluster = cluster
        self._as_user = f"setpriv --reuid={user} --regid=$(id -g {user}) --clear-groups"
        gate = JOBS / f"{uuid.uuid4()}.gate"
        self._gate = cluster.path(gate).open("w")
        cluster.path(gate).chmod(0o644)
        fcntl.flock(self._gate, fcntl.LOCK_EX)
        if script is None:
            submit = f"salloc --no-shell {options} 2>&1"
        else:
            command = shlex.quote(f"exec marked script bash -c {shlex.quote(script)}")
            submit = f"sbatch {options} --wrap={command}"
        answer = cluster.run(f"cd {JOBS}; GATE={gate} {self._as_user} {submit}")
        self.id: str = re.findall(r"(?:batch job|job allocation) (\d+)", answer)[0]

    def _file(self, name: str, node: str = "node1") -> Path:
        return self.cluster.path(JOBS / f"{self.id}.{node}.{name}")

    def wait_mark(self, name: str = "script.start", node: str = "node1") -> Truth:
        """The truth that `mark NAME` noted, once it has."""
        file = self._file(name, node)
        return Truth.parse(wait_for(f"mark {name} of job {self.id}",
                                    lambda: file.exists() and file.read_text() or None))

    def release(self) -> None:
        self._gate.close()

    def finish(self) -> "Job":
        """Release the job, and wait until all about it is in the database."""
        self.release()
        run = self.cluster.run
        wait_for(f"job {self.id} to end", lambda: self.id not in run("squeue -h -o %A").split())
        # A step's row gets its end time before its usage, so the rows alone do not tell.
        wait_for("slurmdbd to catch up", lambda: "DBD Agent queue size: 0" in run("sdiag"))
        wait_for(f"job {self.id} in sacct",
                 lambda: (ends := self.sacct("End")) and "Unknown" not in ends.values())
        return self

    def between(self, first: str, last: str, node: str = "node1") -> Truth:
        return self.wait_mark(last, node) - self.wait_mark(first, node)

    def outer(self, node: str = "node1") -> Truth:
        return self.between("prolog_slurmd", "epilog_slurmd", node)

    def work(self, name: str = "script", node: str = "node1") -> Work:
        """What `marked NAME` noted, by default about the whole script."""
        truth = self.between(f"{name}.start", f"{name}.end", node)
        cpus, times = self._file(f"{name}.usage", node).read_text().split("\n", 1)
        seconds = sum(60 * int(m) + float(s) for m, s in re.findall(r"(\d+)m([\d.]+)s", times))
        return Work(truth, parse_cpu_list(cpus), seconds)

    def output(self) -> str:
        """Standard output and standard error."""
        return self.cluster.path(JOBS / f"slurm-{self.id}.out").read_text()

    def sacct(self, field: str) -> dict[str, str]:
        """One field by step, as the job's user sees it."""
        text = self.cluster.run(f"{self._as_user} sacct -nP --noconvert -j {self.id}"
                                f" -o JobID,{field}")
        rows = (line.split("|", 1) for line in text.splitlines())
        return {name.removeprefix(self.id): value for name, value in rows}

    def joules(self, step: str = "") -> int:
        return int(self.sacct("ConsumedEnergyRaw")[step] or 0)

    def live_joules(self, step: str = ".extern") -> int:
        """From sstat, as the job's user sees it."""
        return int(self.cluster.run(f"{self._as_user} sstat -nP --noconvert -j {self.id}{step}"
                                    " -o ConsumedEnergyRaw") or 0)
