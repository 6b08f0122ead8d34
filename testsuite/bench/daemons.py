# SPDX-License-Identifier: GPL-2.0-or-later
"""What the plugin adds to Slurm's daemons in memory, and to a step's launch in time."""
import os
import re
import statistics
import sys
from pathlib import Path

from cluster.configuration import Configuration
from cluster.job import HOLD, Job
from cluster.models import SAPPHIRE
from cluster.slurm import Cluster, running

LAUNCHES = 60
TIME_LAUNCHES = f"""
    for i in $(seq {LAUNCHES}); do began=$EPOCHREALTIME; srun -n1 true; echo $began $EPOCHREALTIME
    done; mark launched; {HOLD}"""


def memory_kb(cluster: Cluster, pattern: str) -> tuple[int, int]:
    """Resident memory, and how much of it is the process's own."""
    text = cluster.run(f"cat /proc/$(pgrep -f '{pattern}')/smaps_rollup")
    sizes = {name: int(kb) for name, kb in re.findall(r"(\w+): +(\d+) kB", text)}
    return sizes["Rss"], sizes["Anonymous"]


def measure(energy_type: str) -> dict[str, float]:
    settings = {"AcctGatherEnergyType": f"acct_gather_energy/{energy_type}"}
    prefix = Path(os.environ["SJOULE_PREFIX"])
    with running(Configuration(prefix, [SAPPHIRE], settings)) as cluster:
        job = Job(cluster, TIME_LAUNCHES, "--exclusive")
        job.wait_mark("launched")
        figures: dict[str, float] = {}
        for name, pattern in (("extern step", r"^slurmstepd.*extern"),
                              ("batch step", r"^slurmstepd.*batch"), ("slurmd", r"^slurmd -D")):
            resident, own = memory_kb(cluster, pattern)
            figures |= {f"{name}, resident kB": resident, f"{name}, own kB": own}
        marks = (map(float, line.split()) for line in job.finish().output().splitlines())
        figures["srun true, median ms"] = 1e3 * statistics.median(b - a for a, b in marks)
    return figures


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("The figures for Slurm's daemons need root, to start a private cluster.")
    without, loaded = measure("none"), measure("sjoule")
    print("\nReal Slurm on a simulated node, whose sensors are slower than real ones.")
    print(f"{'':28} {'no plugin':>10} {'sjoule':>10} {'added':>8}")
    for name, before in without.items():
        print(f"{name:28} {before:10.1f} {loaded[name]:10.1f} {loaded[name] - before:8.1f}")


if __name__ == "__main__":
    main()
