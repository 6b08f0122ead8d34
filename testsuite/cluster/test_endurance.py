# SPDX-License-Identifier: GPL-2.0-or-later
"""Hundreds of jobs leave slurmd as they found it."""
import os
import re
from pathlib import Path

import pytest

from .bounds import Bounds
from .configuration import breakdown
from .models import STEADY
from .testing import cluster_of, containing, let_run
from .waiting import wait_for

pytestmark = pytest.mark.slow


def held(pid):
    """The least of several looks, as each request in flight has a thread and a socket."""
    looks = []
    for _ in range(20):
        memory = re.findall(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
        looks.append([len(os.listdir(f"/proc/{pid}/fd")), len(os.listdir(f"/proc/{pid}/task")),
                      int(memory[0])])
        let_run(0.05)
    return [min(counts) for counts in zip(*looks)]


def run_array(cluster, count, script):
    job = cluster.run(
        f"sbatch --parsable -o /dev/null --oversubscribe -a 1-{count} --wrap='{script}'")
    wait_for("the jobs", lambda: not cluster.run("squeue -h"), 900)

    def finished():
        rows = cluster.run(f"sacct -XnP -j {job} -o State,ConsumedEnergyRaw").splitlines()
        return len(containing("COMPLETED", rows)) == count and rows

    wait_for("all of them in sacct", finished)
    wait_for("slurmdbd", lambda: "DBD Agent queue size: 0" in cluster.run("sdiag"))
    rows = finished()
    return [int(row.split("|")[1]) for row in rows]


def test_500_short_jobs_and_64_overlapping_steps(stack):
    cluster = stack.enter_context(
        cluster_of(STEADY, PartitionName="DEFAULT OverSubscribe=YES:8", **breakdown("cgroup")))
    node = cluster.nodes[0]
    steps = "for i in $(seq 64); do srun --overlap sleep 5 & done; wait"
    # Both kinds of load first, as slurmd's own heap grows with the requests in flight.
    run_array(cluster, 100, "sleep 0.5")
    run_array(cluster, 1, steps)
    descriptors, threads, kilobytes = held(node.slurmd.pid)
    before = node.truth()
    joules = run_array(cluster, 500, "sleep 0.5")
    assert min(joules) > 0
    assert sum(joules) in Bounds(0, (node.truth() - before).joules)
    assert run_array(cluster, 1, steps)[0] > 0
    now = held(node.slurmd.pid)
    assert now[0] <= descriptors and now[1] <= threads
    # slurmd 26.05 grows by 1.4 MB here with no plugin at all, and ASan keeps what is freed.
    assert now[2] < kilobytes + 2048 or "SJOULE_PRELOAD" in os.environ
    assert containing("sjoule", containing("error", node.log())) == []
    assert cluster.run("cat /var/log/sanitizer*", check=False) == ""
