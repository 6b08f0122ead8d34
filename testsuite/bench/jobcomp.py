# SPDX-License-Identifier: GPL-2.0-or-later
"""What jobcomp/sjoule costs slurmctld, and how fast its recorder works off a backlog."""
import glob
import os
import re
import shutil
import statistics
import struct
import sys
import time
from pathlib import Path

from cluster.completions import FOLDER, JOBCOMP, LOG, cancel_held, recorders
from cluster.configuration import Configuration
from cluster.history import FIRST_JOB_ID, PastJob, fill
from cluster.models import SAPPHIRE
from cluster.slurm import Cluster, running
from cluster.waiting import wait_for

HOOK_JOBS = 1000
BACKLOGS = (5000, 50000)


def lines(cluster: Cluster) -> int:
    return int(cluster.run(f"cat {LOG} | wc -l"))


def time_hook(cluster: Cluster) -> None:
    for _ in range(HOOK_JOBS // 10):
        cancel_held(cluster, 10)
    wait_for("the records", lambda: lines(cluster) == HOOK_JOBS)
    log = "\n".join(cluster.controller_log())
    times = sorted(int(ns) / 1e3 for ns in re.findall(r"hook took (\d+) ns", log))
    print(f"hook in slurmctld, {len(times)} jobs: median {statistics.median(times):.1f} us,"
          f" mean {statistics.mean(times):.1f} us, 99th percentile"
          f" {times[len(times) * 99 // 100]:.1f} us (target: under 20)")


def cpu_seconds(cluster: Cluster, pid: int) -> float:
    fields = cluster.run(f"cat /proc/{pid}/stat").split()
    return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")


def time_backlog(cluster: Cluster, first: int, count: int) -> None:
    """Made-up jobs with three steps each, and the notes that the plugin would have left."""
    (pid,) = recorders(cluster)
    now, ids, before = int(time.time()), range(first, first + count), lines(cluster)
    cluster.run(f"kill -STOP {pid}")
    fill(cluster, (PastJob(job, now - 600, now, 200_000) for job in ids))
    with cluster.path(f"{FOLDER}/notes").open("ab") as notes:
        notes.writelines(struct.pack("=IIq", job, 0, now) for job in ids)
    began, used = time.monotonic(), cpu_seconds(cluster, pid)
    cluster.run(f"kill -CONT {pid}")
    wait_for("the records", lambda: lines(cluster) >= before + count, 600)
    seconds, used = time.monotonic() - began, cpu_seconds(cluster, pid) - used
    peak_kb = int(cluster.run(f"grep VmHWM /proc/{pid}/status").split()[1])
    print(f"backlog of {count}: {count / seconds:.0f} jobs a second (target: 200); the recorder"
          f" used {1e6 * used / count:.0f} us of CPU a job and at most {peak_kb / 1024:.0f} MB")
    began = time.monotonic()
    listed = cluster.run("sacct -cnP -S now-1day | wc -l")
    print(f"sacct -c of {listed} jobs: {time.monotonic() - began:.2f} s")


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("The figures for jobcomp/sjoule need root, to start a private cluster.")
    prefix = Path(os.environ["SJOULE_PREFIX"])
    folders = [f"{prefix}/bench", f"{prefix}/lib/slurm", *glob.glob("/usr/lib/*/slurm-wlm")]
    os.makedirs(folders[0], exist_ok=True)
    shutil.copy(sys.argv[1], f"{folders[0]}/jobcomp_timed.so")
    settings = JOBCOMP | {"JobCompType": "jobcomp/timed", "PluginDir": ":".join(folders)}
    with running(Configuration(prefix, [SAPPHIRE], settings)) as cluster:
        time_hook(cluster)
        cluster.run("sed -i s,jobcomp/timed,jobcomp/sjoule, /etc/slurm/slurm.conf")
        for number, count in enumerate(BACKLOGS, 1):
            time_backlog(cluster, number * FIRST_JOB_ID, count)


if __name__ == "__main__":
    main()
