# SPDX-License-Identifier: GPL-2.0-or-later
"""The subcommands that ask Slurm, on a made-up site and on one ten times as large."""
import statistics
from collections.abc import Iterator

from cluster.configuration import Configuration, breakdown
from cluster.history import FIRST_JOB_ID, fill, made_up, sql
from cluster.slurm import Cluster, running

from .measure import judge_growth
from .plain import PREFIX

NODES, JOBS, STEPS = 1000, 1000, 300
JANUARY, FEBRUARY = 1735689600, 1738368000
COMMANDS = {
    f"nodes, {NODES:,} to {10 * NODES:,} nodes": "nodes",
    f"check, {NODES:,} to {10 * NODES:,} nodes": "check",
    f"job --all, {STEPS:,} to {10 * STEPS:,} steps": f"job --all {FIRST_JOB_ID}",
    f"report, {JOBS:,} to {10 * JOBS:,} jobs": "report 2025-01",
}


def median_ms(cluster: Cluster, command: str, least_lines: int) -> float:
    """check has its findings in its exit status, so the output shows that a command worked."""
    text = cluster.nodes[0].run(f"""bash -c 'for run in 1 2 3; do began=$EPOCHREALTIME
        sjoule {command} >$TMPDIR/out; echo $began $EPOCHREALTIME; done'""")
    assert int(cluster.run("wc -l <$TMPDIR/out")) >= least_lines, command
    marks = (map(float, line.split()) for line in text.splitlines())
    return 1e3 * statistics.median(ended - began for began, ended in marks)


def add_steps(cluster: Cluster, count: int) -> None:
    sql(cluster, [
        "create temporary table copy select sjoule_step_table.*, seq from sjoule_step_table,"
        f" seq_1_to_{count} where job_db_inx = {FIRST_JOB_ID} and id_step = 0",
        "update copy set id_step = seq", "alter table copy drop seq",
        "insert sjoule_step_table select * from copy"])


def measure(scale: int) -> Iterator[float]:
    # The other nodes are never started, so nothing is sent to them.
    others = f"spare[1-{scale * NODES}] NodeAddr=127.0.0.1 State=CLOUD"
    with running(Configuration(PREFIX, slurm_conf=breakdown("cgroup"))) as cluster:
        cluster.slurmctld.stop()
        with cluster.path("/etc/slurm/slurm.conf").open("a") as conf:
            conf.write(f"PrivateData=cloud\nNodeName={others}\n")
        cluster.start_slurmctld()
        fill(cluster, made_up(scale * JOBS, JANUARY, FEBRUARY))
        add_steps(cluster, scale * STEPS)
        for command, lines in zip(COMMANDS.values(), (scale * NODES, 2, scale * STEPS, 2)):
            yield median_ms(cluster, command, lines)


if __name__ == "__main__":
    for work, usual_ms, large_ms in zip(COMMANDS, list(measure(1)), list(measure(10))):
        judge_growth(work, usual_ms, large_ms)
