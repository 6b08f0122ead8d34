# SPDX-License-Identifier: GPL-2.0-or-later
"""The ranges in which a right answer lies."""
from dataclasses import dataclass

from .job import Job, Work
from .models import Model
from .node import Truth
from .waiting import PATIENCE

# CPU time in a step's cgroup that its command does not see: slurmstepd, the marks.
LAUNCH_CPU_SECONDS = 0.15 * PATIENCE
WHOLE_NODE_PERCENT = 2
# A share also rests on /proc/stat, which the kernel samples at each tick.
SHARE_PERCENT = 4


@dataclass(frozen=True)
class Bounds:
    """`value in bounds` allows for the tolerance, and for Slurm's whole numbers."""

    low: float
    high: float
    percent: float = WHOLE_NODE_PERCENT

    def __contains__(self, value: float) -> bool:
        tolerance = self.percent / 100
        return self.low * (1 - tolerance) - 1 <= value <= self.high * (1 + tolerance) + 1

    def __add__(self, other: "Bounds") -> "Bounds":
        return Bounds(self.low + other.low, self.high + other.high,
                      max(self.percent, other.percent))


def about(value: float, percent: float = WHOLE_NODE_PERCENT) -> Bounds:
    return Bounds(value, value, percent)


def whole_node(job: Job, node: str = "node1") -> Bounds:
    """For a job that pays for all of the node on which its script ran."""
    return Bounds(job.work(node=node).truth.joules, job.outer(node).joules)


def fair_share(model: Model, work: Work, outer: Truth, by_cpus: bool = False) -> Bounds:
    """Idle power for the CPUs held, plus what the command's own CPU time added.

    by_cpus: the meter knows only how busy those CPUs were, so it may add what else ran there.
    """
    idle_watts = model.idle_watts(work.cpus)
    busy_watts = [model.busy_watts(cpu) for cpu in work.cpus]
    most_seconds = LAUNCH_CPU_SECONDS + (
        sum(outer.busy[cpu] for cpu in work.cpus) if by_cpus else work.cpu_seconds)
    return Bounds(idle_watts * work.truth.seconds + min(busy_watts) * work.cpu_seconds,
                  idle_watts * outer.seconds + max(busy_watts) * most_seconds, SHARE_PERCENT)
