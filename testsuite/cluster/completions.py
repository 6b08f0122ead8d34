# SPDX-License-Identifier: GPL-2.0-or-later
"""The completion log of a test cluster, and the same runs as sacct has them."""
import contextlib
import json
import re
from typing import Any

from .configuration import breakdown
from .sandbox import LOGS
from .slurm import Cluster
from .waiting import wait_for

LOG = LOGS / "completions/sjoule.jsonl"
FOLDER = "/var/spool/slurmctld/sjoule_jobcomp.1"
JOBCOMP: dict[str, object] = {
    **breakdown("cgroup"), "JobCompType": "jobcomp/sjoule", "JobCompLoc": LOG}
Record = dict[str, Any]


def records(cluster: Cluster) -> list[Record]:
    """Of the log and its rotated copies. Torn lines are left out."""
    found = []
    for file in cluster.path(LOG.parent).glob(f"{LOG.name}*"):
        for line in file.read_text().splitlines():
            with contextlib.suppress(json.JSONDecodeError):
                found.append(json.loads(line))
    return sorted(found, key=lambda record: (record["job_id"], record["submit"] or 0))


def sacct(cluster: Cluster, fields: str, options: str = "-X") -> list[list[str]]:
    """Rows of every run since the cluster began, with times as numbers."""
    ids = cluster.run("seq -s, 1 200")
    text = cluster.run(f"SLURM_TIME_FORMAT=%s sacct -nPDa --noconvert -j {ids} {options}"
                       f" -o {fields}")
    return [line.split("|") for line in text.splitlines()]


def ended_runs(cluster: Cluster) -> list[tuple[int, str]]:
    """Job and state, by job and submit time."""
    rows = sorted((int(job), int(submit), state.split()[0])
                  for job, submit, state, end in sacct(cluster, "JobIDRaw,Submit,State,End")
                  if end.isdigit())
    return [(job, state) for job, _, state in rows]


def caught_up(cluster: Cluster) -> list[Record]:
    """Wait until all jobs have ended and have records, and check that each run has just one."""
    wait_for("jobs to end", lambda: not cluster.run("squeue -h"))
    wait_for("slurmdbd", lambda: "DBD Agent queue size: 0" in cluster.run("sdiag"))
    runs = ended_runs(cluster)
    wait_for(f"{len(runs)} records", lambda: len(records(cluster)) >= len(runs))
    written = records(cluster)
    logged, runs = [(record["job_id"], record["state"]) for record in written], ended_runs(cluster)
    assert logged == runs, f"the log has {logged}, and sacct {runs}"
    return written


def submit(cluster: Cluster, options: str, script: str = "true", user: str = "root") -> int:
    become = f"setpriv --reuid={user} --regid=$(id -g {user}) --clear-groups"
    answer = cluster.run(f"{become} sbatch -o /dev/null {options} --wrap='{script}'")
    return int(re.findall(r"batch job (\d+)", answer)[0])


def cancel_held(cluster: Cluster, count: int = 1) -> None:
    """The quickest way to end jobs, which needs no node."""
    cluster.run(f"scancel $(for i in $(seq {count}); do"
                " sbatch --parsable -H -o /dev/null --wrap=true; done)")


def recorders(cluster: Cluster) -> list[int]:
    """Their process ids inside the cluster."""
    return [int(pid) for pid in
            cluster.run("pgrep -f '^[^ ]*/sjoule-recorder record'", check=False).split()]
