# SPDX-License-Identifier: GPL-2.0-or-later
"""What sjoule adds to a step's launch in time, and to Slurm's daemons in memory."""
import itertools
import re
import statistics

from cluster.job import Job
from cluster.slurm import JOBS, Cluster

from .measure import judge_slowdown
from .plain import ENERGY_ONLY, NO_PLUGIN, WHOLE_SUITE, plain_cluster

ROUNDS = 180
# The pause lets the last step's processes end, so that no cluster pays for another's.
LAUNCH_ON_DEMAND = """
    mark ready; exec <orders >times
    while read; do began=$EPOCHREALTIME; srun -n1 true || exit; ended=$EPOCHREALTIME
        sleep 0.02; echo $began $ended; done"""
DAEMONS = {"extern step": "^slurmstepd.*extern", "batch step": "^slurmstepd.*batch",
           "slurmd": "^slurmd -D"}


class Launcher:
    def __init__(self, cluster: Cluster) -> None:
        cluster.run(f"cd {JOBS}; mkfifo orders times")
        self.job = Job(cluster, LAUNCH_ON_DEMAND, "--exclusive")
        self.job.wait_mark("ready")
        self.orders = cluster.path(JOBS / "orders").open("w", buffering=1)
        self.times = cluster.path(JOBS / "times").open()
        self.seconds: list[float] = []

    def launch(self) -> None:
        print(file=self.orders)
        began, ended = map(float, self.times.readline().split())
        self.seconds.append(ended - began)


def memory_kb(cluster: Cluster, pattern: str) -> tuple[int, int]:
    """Resident memory, and how much of it is the process's own."""
    text = cluster.run(f"cat /proc/$(pgrep -f '{pattern}')/smaps_rollup")
    sizes = {name: int(kb) for name, kb in re.findall(r"(\w+): +(\d+) kB", text)}
    return sizes["Rss"], sizes["Anonymous"]


def main() -> None:
    with (plain_cluster(NO_PLUGIN) as bare, plain_cluster(ENERGY_ONLY) as metered,
          plain_cluster(WHOLE_SUITE) as loaded):
        off, energy, on = launchers = Launcher(bare), Launcher(metered), Launcher(loaded)
        for order in itertools.islice(itertools.cycle(itertools.permutations(launchers)), ROUNDS):
            for launcher in order:
                launcher.launch()
        assert energy.job.live_joules() and on.job.live_joules(), "a job was not metered"
        for name, pattern in DAEMONS.items():
            before, after = memory_kb(bare, pattern), memory_kb(loaded, pattern)
            print(f"{name}: {after[0] - before[0]} kB more resident memory,"
                  f" of which {after[1] - before[1]} kB is its own")
    for name, launcher in (("no plugin", off), ("energy only", energy), ("whole suite", on)):
        print(f"srun true, {name}: median {1e3 * statistics.median(launcher.seconds):.2f} ms")
        if launcher is not off:
            judge_slowdown(f"srun true, {name}, within 2%", 2,
                           [a / b for a, b in zip(launcher.seconds, off.seconds)])


if __name__ == "__main__":
    main()
