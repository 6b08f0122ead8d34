# SPDX-License-Identifier: GPL-2.0-or-later
"""The part of contrib/demo that runs two jobs on a cluster and shows their energy."""
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

from .configuration import Configuration, breakdown
from .models import NPU
from .slurm import JOBS, Cluster, running
from .topology import CORES
from .waiting import PATIENCE, ClusterError, wait_for

JOB_SECONDS = round(12 * PATIENCE ** 0.5)
LEARNING_SECONDS = 5


def say(text: str) -> None:
    print(f"\n\033[1m{text}\033[0m" if sys.stdout.isatty() else f"\n{text}", flush=True)


def show(cluster: Cluster, command: str) -> None:
    print(f"$ {command}", flush=True)
    print(cluster.nodes[0].run(f"cd {JOBS}; {command}"), flush=True)


def has_real_sensors(prefix: Path) -> bool:
    survey = subprocess.run([prefix / "bin/sjoule", "sensors", "--json"], capture_output=True)
    if not survey.stdout:
        raise ClusterError(survey.stderr.decode().strip())
    return any(sensor["counted"] for sensor in json.loads(survey.stdout)["sensors"])


def is_accounted(cluster: Cluster) -> bool:
    return (not cluster.run("squeue -h") and "DBD Agent queue size: 0" in cluster.run("sdiag")
            and cluster.run("sacct -nX -o State").split() == ["COMPLETED"] * 2)


def tour(cluster: Cluster, label: str) -> None:
    say(f"The node's sensors{label}:")
    show(cluster, "sjoule sensors")
    time.sleep(LEARNING_SECONDS)  # a quiet node learns its idle power

    gres = " --gres=npu:1" if cluster.nodes[0].model else ""
    say(f"A busy job{' with an NPU' if gres else ''} and a sleeping job, one core each:")
    show(cluster, f"sbatch -J busy{gres} --wrap 'timeout {JOB_SECONDS} md5sum /dev/zero; true'")
    show(cluster, f"sbatch -J asleep --wrap 'sleep {JOB_SECONDS}'")
    wait_for("both jobs to start", lambda: cluster.run("squeue -hs -o %i").count(".batch") == 2)
    time.sleep(JOB_SECONDS / 2)

    say(f"While they run, the node's power and each job's joules so far{label}:")
    show(cluster, "scontrol show node node1 | grep CurrentWatts")
    show(cluster, "sstat -j 1.extern,2.extern -o JobID,ConsumedEnergyRaw")
    show(cluster, "sjoule top --once")
    wait_for("both jobs to end", lambda: is_accounted(cluster))

    say(f"Afterwards, the joules in Slurm's own accounts{label}:")
    show(cluster, "sacct -X -o JobID,JobName,Elapsed,ConsumedEnergyRaw")
    say(f"What the busy job's joules were spent on{label}:")
    show(cluster, "sacct -nP --noconvert -j 1.extern -o TRESUsageInTot | tr , '\\n' | grep ic/")
    print("\nBoth pay for their core's share of idle power. The busy job also pays for its work.")

    say(f"The busy job's summary, for its user{label}:")
    show(cluster, "sjoule job 1")
    say(f"A statement of the last hour, for the site{label}:")
    show(cluster, "sjoule report --start now-1hour --by user")


def main() -> None:
    if len(CORES) < 2:
        raise ClusterError("two jobs side by side need two cores")
    prefix = Path(os.environ["SJOULE_PREFIX"]).resolve()
    real = has_real_sensors(prefix)
    print("Using this machine's real energy sensors." if real else
          "This machine has no readable energy sensor, so the node's sensors are simulated.\n"
          "Slurm, the jobs and their CPU time are real.")
    print("Starting a private Slurm cluster...", flush=True)
    with running(Configuration(prefix, [None if real else NPU], breakdown("cgroup"))) as cluster:
        tour(cluster, "" if real else " (simulated)")
    print("The cluster is gone again.")


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        main()
    except (ClusterError, OSError) as error:
        sys.exit(f"demo: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
