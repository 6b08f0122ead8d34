# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule job against sacct, as an ordinary user, for every kind of job. They all run at once."""
import json
import re
import shlex
from pathlib import Path
from types import SimpleNamespace

import pytest

from command.browser import open_page

from .configuration import breakdown
from .job import HOLD, Job, parse_tres
from .models import NO_SENSOR, STEADY
from .slurm import JOBS
from .testing import cluster_of, let_run
from .waiting import wait_for

USER = "nobody"
AS_USER = f"setpriv --reuid={USER} --regid=$(id -g {USER}) --clear-groups"
NAME = "<blink>&=1+1 é"
SMALL = "-n1 -s"
RECIPES = re.findall(r"```sh\n(.*?)```",
                     (Path(__file__).parents[2] / "doc/recipes.md").read_text(), re.S)
OPTIONS = ["IdleWattsCPU=180", "IdleWattsDRAM=20", "PUE=1.5", "CarbonIntensity=400",
           "EnergyPrice=0.25",
           "Currency=EUR", f"ProfileDirectory={JOBS}/profiles",
           "NumaMethod=faults"]
SETTINGS = {**breakdown("cgroup"), "SelectTypeParameters": "CR_CPU", "AuthInfo": "cred_expire=5",
            "JobAcctGatherFrequency": 1,
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,bf_interval=1"}
SETTINGS["AccountingStorageTRES"] += ",ic/numa_local"


def submit(cluster, options, script=HOLD):
    return Job(cluster, script, options, USER)


def summary(cluster, arguments):
    return cluster.run(f"LC_ALL=C.UTF-8 {AS_USER} sjoule job {arguments}")


def record(cluster, arguments):
    return json.loads(summary(cluster, f"--json {arguments}"))


def failure(cluster, arguments, environment=""):
    return cluster.run(f"! {environment} {AS_USER} sjoule job {arguments} 2>&1")


def extern_joules(cluster, job):
    rows = cluster.run(f"sacct -DnP --noconvert -j {job} -o JobID,ConsumedEnergyRaw").split()
    return [int(row.split("|")[1]) for row in rows if ".extern|" in row]


def try_recipes(cluster, job, command):
    return [(recipe, cluster.run(f"JOB={job.id} {AS_USER} sh -c {shlex.quote(recipe)}"))
            for recipe in RECIPES if recipe.startswith(command)]


def running(cluster):
    return cluster.run("squeue -hs -o %i").count(".batch")


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(STEADY, STEADY, NO_SENSOR, sjoule_conf=OPTIONS, **SETTINGS) as cluster:
        cluster.run(f"mkdir {JOBS}/profiles; scontrol update partition=main oversubscribe=force:20")
        yield cluster


@pytest.fixture(scope="module")
def jobs(cluster):
    """What is seen while they run is kept, for the tests to look at afterwards."""
    jobs = SimpleNamespace(
        plain=submit(cluster, f"{SMALL} -w node1 -J {shlex.quote(NAME)}",
                     f"srun -J first sleep 1; srun -J second {HOLD}; exit 3"),
        requeued=submit(cluster, f"{SMALL} -w node2"),
        array=submit(cluster, f"{SMALL} -w node2 --array=0-2",
                     f"{HOLD}; exit $SLURM_ARRAY_TASK_ID"),
        half=submit(cluster, "-N2 -s -w node[1,3]"),
        resized=submit(cluster, "-N2 -s -w node[1-2]"),
        blind=submit(cluster, f"{SMALL} -w node3"),
        het=submit(cluster, f"{SMALL} -w node1 : {SMALL} -w node2"),
        never=submit(cluster, f"{SMALL} --hold --array=2-5,9"))
    wait_for("the jobs to start", lambda: running(cluster) == 9)
    let_run(3)
    cluster.run(f"scontrol requeue {jobs.requeued.id}; scancel {jobs.never.id};"
                f"cd {JOBS}; scontrol update job={jobs.resized.id} NodeList=node1")
    wait_for("the second step in sacct", lambda: ".1" in jobs.plain.sacct("State"))
    wait_for("the second step in sstat", lambda: cluster.run(
        f"sstat -nP -j {jobs.plain.id}.1 -o ConsumedEnergyRaw", check=False).strip("0"))
    wait_for("the first step's usage", lambda: jobs.plain.sacct("TRESUsageInTot")[".0"])
    before = jobs.plain.live_joules()
    live = record(cluster, f"--all {jobs.plain.id}")
    seen = SimpleNamespace(live=live, bounds=(before, jobs.plain.live_joules()),
                           recipes=try_recipes(cluster, jobs.plain, "sstat"),
                           text=summary(cluster, jobs.plain.id),
                           array=record(cluster, jobs.array.id))

    def runs_again():
        cluster.run(f"scontrol update job={jobs.requeued.id} StartTime=now", check=False)
        return {"Restarts=1", "JobState=RUNNING"} <= set(
            cluster.run(f"scontrol show job {jobs.requeued.id}").split())

    # A run that is started in the second in which the last one ended fails.
    wait_for("the requeue", lambda: cluster.run(f"squeue -hj {jobs.requeued.id} -o %t") != "CG")
    let_run(2)
    wait_for("the requeued job", runs_again)
    let_run(1)
    for job in vars(jobs).values():
        job.release()
    wait_for("every job to end", lambda: not cluster.run("squeue -h"))
    jobs.plain.finish()
    jobs.seen = seen
    return jobs


def test_a_finished_job_equals_sacct(cluster, jobs):
    job = jobs.plain
    found, tres = record(cluster, job.id), parse_tres(job.sacct("TRESUsageInTot")[".extern"])
    assert found["joules"] == job.joules() > 0
    for name in ("joules_cpu", "joules_dram", "joules_idle", "metered_seconds", "numa_local"):
        assert found[name] == tres[f"ic/{name}"]
    assert found["joules_gpu"] is None and found["numa_score"] is None
    assert found["average_watts"] == int(found["joules"] / (found["end"] - found["start"]) + 0.5)
    assert 0 < found["peak_node_watts"] < 1000
    expected = {"job_id": int(job.id), "name": NAME, "user": USER, "state": "FAILED",
                "exit_code": 3, "partition": "main", "qos": "normal", "node_list": "node1",
                "restarts": 0, "elapsed_seconds": int(job.sacct("ElapsedRaw")[""])}
    assert {name: found[name] for name in expected} == expected


def test_steps_and_factors(cluster, jobs):
    job = jobs.plain
    found = record(cluster, f"--all {job.id}")
    assert {f".{step['step']}": step["joules"] for step in found["runs"][0]["steps"]} == {
        step: job.joules(step) for step in (".batch", ".extern", ".0", ".1")}
    kwh = job.joules() / 3.6e6
    assert [found[name] for name in ("kwh", "facility_kwh", "co2e_kg", "cost")] == pytest.approx(
        [kwh, 1.5 * kwh, 0.4 * 1.5 * kwh, 0.25 * 1.5 * kwh])
    step = record(cluster, f"{job.id}.1")
    assert (step["step"], step["name"], step["joules"]) == ("1", "second", job.joules(".1"))
    text = summary(cluster, job.id)
    assert re.search(rf"^Energy +{job.joules()} J", text, re.M) and "EUR" in text
    assert re.search(rf"^{job.id}\.1 +second .* {job.joules('.1')} ", text, re.M)


def test_a_running_job_equals_sstat(jobs):
    live = jobs.seen.live
    assert 0 < jobs.seen.bounds[0] <= live["joules"] <= jobs.seen.bounds[1]
    assert (live["state"], live["end"]) == ("RUNNING", None)
    assert live["joules_cpu"] + live["joules_dram"] == live["joules"]
    assert all(step["joules"] is not None for step in live["runs"][0]["steps"])
    assert "so far" in jobs.seen.text and jobs.seen.array["joules"] > 0


def test_an_array_is_summed(cluster, jobs):
    tasks = [record(cluster, f"{jobs.array.id}_{task}") for task in range(3)]
    assert [(task["array_task_id"], task["exit_code"]) for task in tasks] == [
        (0, 0), (1, 1), (2, 2)]
    assert [task["joules"] for task in tasks] == extern_joules(cluster, jobs.array.id)
    whole = record(cluster, jobs.array.id)
    assert whole["joules"] == sum(task["joules"] for task in tasks)
    assert (whole["job_id"], whole["array_task_id"]) == (int(jobs.array.id), None)
    assert record(cluster, tasks[0]["job_id"]) == tasks[0]
    assert "1 COMPLETED, 2 FAILED" in summary(cluster, jobs.array.id)


def test_a_heterogeneous_job_is_summed(cluster, jobs):
    parts = [record(cluster, f"{jobs.het.id}+{offset}") for offset in range(2)]
    assert [part["node_list"] for part in parts] == ["node1", "node2"]
    assert [part["joules"] for part in parts] == extern_joules(cluster, jobs.het.id)
    assert record(cluster, jobs.het.id)["joules"] == sum(part["joules"] for part in parts)


def test_a_requeued_job_is_summed(cluster, jobs):
    found = record(cluster, f"-a {jobs.requeued.id}")
    joules = extern_joules(cluster, jobs.requeued.id)
    assert [(run["state"], run["restarts"], run["joules"]) for run in found["runs"]] == [
        ("REQUEUED", 0, joules[0]), ("COMPLETED", 1, joules[1])]
    assert (found["joules"], found["state"]) == (sum(joules), "COMPLETED")


def test_a_resized_job_counts_once(cluster, jobs):
    found = record(cluster, f"--all {jobs.resized.id}")
    first, second = found["runs"]
    assert (first["reason"], first["joules"]) == ("resized", None)
    assert second["energy_start"] == first["start"] and second["restarts"] == 0
    assert found["joules"] == second["joules"] > 0
    # Slurm has only what the node that was kept used.
    kept = max(int(joules or 0) for joules in cluster.run(
        f"sacct -DXnP -j {jobs.resized.id} -o ConsumedEnergyRaw").splitlines())
    assert (found["coverage"], found["reason"]) == ("estimated", "shrunk")
    assert found["joules_estimated"] >= found["joules"] - kept > 0


def test_what_was_not_measured_is_said(cluster, jobs):
    def verdict(job):
        found = record(cluster, job.id)
        return found["coverage"], found["reason"], found["joules"]

    assert verdict(jobs.blind) == ("unmeasured", "no_sensor", None)
    assert verdict(jobs.half) == ("partial", "no_sensor", jobs.half.joules())
    assert verdict(jobs.never) == ("unmeasured", "never_started", None)
    assert "Not measured: no sensor" in summary(cluster, jobs.blind.id)
    assert "5 CANCELLED" in summary(cluster, jobs.never.id)


def test_the_page_opens_and_keeps_names_as_text(cluster, jobs):
    def with_profile():
        html = summary(cluster, f"--html {jobs.plain.id}")
        return "NUMA memory accesses" in html and html

    page = open_page(wait_for("the job's profile", with_profile))
    assert NAME in page.text and page.count("blink") == 0
    assert f"{jobs.plain.joules()} J" in page.text and "second" in page.text
    assert "Power over time" in page.text and page.count("svg") == 2


def test_a_record_reads_back_from_a_log(cluster, jobs):
    runs = record(cluster, f"--all {jobs.requeued.id}")["runs"]
    cluster.path(JOBS / "log").write_text("".join(json.dumps(run) + "\n" for run in runs))
    cluster.path(JOBS / "log").chmod(0o644)
    found = record(cluster, f"--log {JOBS}/log {jobs.requeued.id}")
    assert found == record(cluster, jobs.requeued.id)


def test_a_range_has_each_run_once(cluster, jobs):
    whole = [record(cluster, job.id)["joules"] or 0
             for job in vars(jobs).values() if isinstance(job, Job)]
    middle = record(cluster, jobs.plain.id)["start"] + 2
    # The second start puts the edge between two of the queries inside the jobs.
    for start in (middle - 86400, middle - 3600):
        start = cluster.run(f"date -d @{start} +%FT%T").strip()
        report = json.loads(cluster.run(f"sjoule report --json --start {start}"))
        assert report["total"]["joules"] == sum(whole)


def test_every_recipe_gives_figures(cluster, jobs):
    answers = [*jobs.seen.recipes, *try_recipes(cluster, jobs.plain, "sacct")]
    assert len(answers) == len(RECIPES) > 10
    for recipe, answer in answers:
        assert re.search("[1-9]", answer), recipe
    assert [int(answer) for _, answer in try_recipes(cluster, jobs.requeued, "sacct -D")] == [
        record(cluster, jobs.requeued.id)["joules"]]


def test_failures_name_their_cause(cluster, jobs):
    assert "no job 4242 on cluster sjoule" in failure(cluster, 4242)
    assert f"no job {jobs.array.id}_7" in failure(cluster, f"{jobs.array.id}_7")
    assert f"no step {jobs.plain.id}.9" in failure(cluster, f"{jobs.plain.id}.9")
    assert "'12x' is no job id" in failure(cluster, "12x")
    cluster.run(f"(cat /etc/slurm/slurm.conf; echo AccountingStoragePort=6999) >{JOBS}/slurm.conf;"
                f"chmod 644 {JOBS}/slurm.conf")
    assert "cannot reach slurmdbd at 127.0.0.1:6999: Connection refused" in failure(
        cluster, 1, f"SLURM_CONF={JOBS}/slurm.conf")
