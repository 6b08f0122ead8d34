# SPDX-License-Identifier: GPL-2.0-or-later
"""A step's poll against Slurm's RAPL plugin. Argument: the library made from time_poll.c."""
import glob
import re
import shutil
import statistics
import sys
from dataclasses import replace

from cluster.configuration import Configuration
from cluster.job import HOLD, Job
from cluster.topology import SOCKETS
from cluster.waiting import wait_for

from .measure import judge
from .plain import ENERGY_ONLY, PREFIX, WHOLE_SUITE, plain_cluster

ROUNDS = 51
TIMER = "/run/time_poll.so"


def measure(name: str, configuration: Configuration) -> None:
    (rapl,) = glob.glob("/usr/lib/*/slurm-wlm/acct_gather_energy_rapl.so")
    ours = PREFIX / "lib/slurm/acct_gather_energy_sjoule.so"
    files = {**configuration.files, "plugstack.conf": f"optional {TIMER} {ours} {rapl}\n"}
    with plain_cluster(replace(configuration, files=files)) as cluster:
        shutil.copy(sys.argv[1], cluster.path(TIMER))
        job = Job(cluster, HOLD, "-n1")

        def times(plugin: str) -> list[float]:
            log = "\n".join(cluster.nodes[0].log())
            return [float(ns) for ns in re.findall(plugin + r" polled [1-9]\d+ J in (\S+)", log)]

        wait_for("the polls", lambda: len(times("rapl")) == len(times("sjoule")) == ROUNDS)
        ours_ns, rapl_ns = (statistics.median(times(plugin)) for plugin in ("sjoule", "rapl"))
        job.release()
    judge(rapl_ns >= 10 * ours_ns, f"a poll, {name}, 10x Slurm's RAPL plugin",
          f"{rapl_ns / ours_ns:.1f}x ({ours_ns:.0f} against {rapl_ns:.0f} ns;"
          f" sockets: {len(SOCKETS)})")


if __name__ == "__main__":
    measure("energy only", ENERGY_ONLY)
    measure("whole suite", WHOLE_SUITE)
