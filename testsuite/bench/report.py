# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule report against sacct on a database, and against jq on a log. The jobs are made up."""
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from cluster.configuration import Configuration, breakdown
from cluster.history import fill, made_up
from cluster.slurm import Cluster, running

DATABASE_JOBS, LOG_LINES = 100_000, 1_000_000
JANUARY, FEBRUARY, NEXT_YEAR = 1735689600, 1738368000, 1767225600
JQ_SUM = "reduce inputs as $run ({}; .[$run.user] += $run.joules)"
UNKNOWN = ("reservation wckey array_job_id array_task_id array_tasks het_job_id het_job_offset gpus"
           " npus reason joules_gpu joules_npu joules_other numa_local numa_die numa_socket"
           " numa_other numa_cost numa_score placed_local placed_remote placement").split()
PREFIX = Path(os.environ["SJOULE_PREFIX"])


def write_log(path: Path) -> None:
    owners = [(f"user{number}", f"account{number % 50}") for number in range(1000)]
    with path.open("w") as log:
        for job in made_up(LOG_LINES, JANUARY, NEXT_YEAR, owners):
            joules, seconds = job.joules or 0, job.end - job.start
            print(json.dumps({
                "version": 1, "cluster": "bench", "job_id": job.id, "submit": job.start,
                "name": "simulation", "user": job.user, "uid": 1000, "group": "users", "gid": 100,
                "account": job.account, "partition": "main", "qos": "normal",
                "work_dir": f"/home/{job.user}/runs", "restarts": 0, "state": "COMPLETED",
                "exit_code": 0, "signal": 0, "eligible": job.start, "start": job.start,
                "end": job.end, "elapsed_seconds": seconds, "node_list": "node1", "nodes": 1,
                "cpus": 64, "coverage": "measured", "joules": joules,
                "joules_cpu": joules - joules // 8, "joules_dram": joules // 8,
                "joules_idle": joules // 3, "metered_seconds": seconds,
                **dict.fromkeys(UNKNOWN)}, separators=(",", ":")), file=log)


def measure(name: str, command: Sequence[str | Path]) -> str:
    """Print what a command costs, and return its output."""
    began = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "TZ": "UTC"}) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    print(f"{name:34} {time.monotonic() - began:7.2f} s {usage.ru_utime + usage.ru_stime:7.2f}"
          f" CPU s {usage.ru_maxrss / 1024:6.0f} MB", flush=True)
    return output


def bench_log() -> None:
    with tempfile.TemporaryDirectory() as folder:
        log, conf, table = (Path(folder, name) for name in ("log", "sjoule.conf", "carbon.csv"))
        write_log(log)
        table.write_text("".join(f"{start},{start % 499}\n"
                                 for start in range(JANUARY, NEXT_YEAR, 900)))
        conf.write_text(f"PUE=1.2\nEnergyPrice=0.25\nCarbonIntensity={table}\n")
        print(f"{LOG_LINES} log lines, {log.stat().st_size >> 20} MB; carbon by the quarter hour")
        command = [str(PREFIX / "bin/sjoule"), "report", "2025", f"--log={log}", f"--conf={conf}"]
        ours = json.loads(measure("sjoule report", [*command, "--json"]))
        measure("sjoule report --html", [*command, "--html"])
        theirs = json.loads(measure("jq, the joules of each user", ["jq", "-n", JQ_SUM, log]))
        assert {row["user"]: row["joules"] for row in ours["rows"]} == theirs


def servers_cpu_seconds(cluster: Cluster) -> float:
    stats = cluster.run("for pid in $(pidof mariadbd slurmdbd); do cat /proc/$pid/stat; done")
    ticks = sum(int(each) for line in stats.splitlines() for each in line.split()[13:15])
    return ticks / os.sysconf("SC_CLK_TCK")


def measure_query(cluster: Cluster, name: str, command: str) -> str:
    before = servers_cpu_seconds(cluster)
    output = cluster.run(f"TZ=UTC /usr/bin/time -o $TMPDIR/cost -f '%e %U %S %M' {command}")
    seconds, user, system, kb = map(float, cluster.run("cat $TMPDIR/cost").split())
    print(f"{name:34} {seconds:7.2f} s {user + system:7.2f} CPU s {kb / 1024:6.0f} MB, and"
          f" {servers_cpu_seconds(cluster) - before:.2f} CPU s in the servers", flush=True)
    return output


def bench_database() -> None:
    sacct = "sacct -anP -S 2025-01-01 -E 2025-02-01 -o JobID,User,ConsumedEnergyRaw"
    with running(Configuration(PREFIX, slurm_conf=breakdown("cgroup"))) as cluster:
        fill(cluster, made_up(DATABASE_JOBS, JANUARY, FEBRUARY))
        print(f"{DATABASE_JOBS} jobs of three steps in slurmdbd", flush=True)
        rows = measure_query(cluster, "sacct -X, without steps", f"{sacct} -X").splitlines()
        ours = json.loads(measure_query(cluster, "sjoule report", "sjoule report 2025-01 --json"))
        measure_query(cluster, "sacct", sacct)
    assert ours["total"]["joules"] == sum(int(row.split("|")[2]) for row in rows)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["log", "database"]:
        {"log": bench_log, "database": bench_database}[part]()
