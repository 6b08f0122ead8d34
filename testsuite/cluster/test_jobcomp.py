# SPDX-License-Identifier: GPL-2.0-or-later
"""A completion record for each kind of job, sacct -c, forwarding and SystemComment."""
import stat
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from .completions import JOBCOMP, LOG, caught_up, sacct, submit
from .job import parse_tres
from .models import SAPPHIRE
from .sandbox import LOGS
from .slurm import JOBS
from .testing import cluster_of, containing, let_run
from .waiting import ClusterError, wait_for

OTHER_LOG = LOGS / "filetxt.log"
ENDLESS = f"touch {JOBS}/$SLURM_JOB_ID.runs; sleep 600"
NAME = "a\\b c=é"
OPTIONS = ["IdleWattsCPU=60", "IdleWattsDRAM=10", "JobCompForward=FileTxt", f"JobCompLog={LOG}",
           "SystemComment=yes"]


def wait_running(cluster, job):
    wait_for(f"job {job} to run", cluster.path(JOBS / f"{job}.runs").exists)
    let_run(1)


@pytest.fixture(scope="module")
def site():
    settings = {**JOBCOMP, "JobCompLoc": OTHER_LOG, "Prolog": None, "Epilog": None}
    with cluster_of(SAPPHIRE, SAPPHIRE, sjoule_conf=OPTIONS, **settings) as cluster:
        jobs = SimpleNamespace(resized=submit(cluster, "-N2", ENDLESS))
        wait_running(cluster, jobs.resized)
        cluster.run(f"scontrol update job={jobs.resized} NumNodes=1")
        let_run(1)
        cluster.run(f"scancel {jobs.resized}")
        jobs.het = submit(cluster, "-n1 -w node1 : -n1 -w node2", "sleep 1")
        cluster.run("scontrol create partition=other Nodes=ALL")
        jobs.held = submit(cluster, "-H -p other", user="nobody")
        jobs.requeued = submit(cluster, "--requeue", ENDLESS)
        jobs.failed = submit(cluster, f"-J '{NAME}' -t 5", "sleep 1; exit 3", user="nobody")
        jobs.completed = submit(cluster, "", "srun sleep 1")
        jobs.timed_out = submit(cluster, "-t 6",
                                "scontrol update job=$SLURM_JOB_ID EndTime=now+2; sleep 4")
        jobs.array = submit(cluster, "-H --array=1-9", "sleep 1")
        cluster.run(f"scontrol release {jobs.array}_1 {jobs.array}_2")
        wait_running(cluster, jobs.requeued)
        cluster.run(f"scontrol requeue {jobs.requeued}")
        wait_for("all but three jobs to end", lambda: set(cluster.run("squeue -ho %F").split())
                 <= {str(job) for job in (jobs.held, jobs.requeued, jobs.array)}
                 and len(cluster.run(f"squeue -hrj {jobs.array}").splitlines()) == 7)
        # In 26.05, a run that is cancelled while the last one completes gets no row.
        wait_for("the requeue", lambda: cluster.run(f"squeue -hj {jobs.requeued} -o %t") == "PD")
        cluster.run(f"scancel {jobs.held} {jobs.requeued} {jobs.array}")
        written = caught_up(cluster)
        yield SimpleNamespace(
            cluster=cluster, jobs=jobs, records=written,
            of=lambda job: [record for record in written if record["job_id"] == job])


def test_states_and_exit_codes(site):
    def states(job):
        return [record["state"] for record in site.of(job)]

    assert states(site.jobs.completed) == ["COMPLETED"]
    assert states(site.jobs.timed_out) == ["TIMEOUT"]
    assert states(site.jobs.requeued) == ["REQUEUED", "CANCELLED"]
    assert states(site.jobs.resized) == ["RESIZING", "CANCELLED"]
    (failed,) = site.of(site.jobs.failed)
    assert [failed[key] for key in ("state", "exit_code", "name", "user")] == [
        "FAILED", 3, NAME, "nobody"]


def test_joules_and_parts_are_those_of_sacct(site):
    rows = sacct(site.cluster, "JobIDRaw,ConsumedEnergyRaw,TRESUsageInTot", "")
    extern = {int(job.split(".")[0]): (int(joules), parse_tres(tres))
              for job, joules, tres in rows if job.endswith(".extern") and tres}
    assert len(extern) >= 8
    for job, (joules, tres) in extern.items():
        (record,) = [record for record in site.of(job) if record["joules"] is not None]
        if job == site.jobs.resized:  # the node that it gave up is estimated on top
            assert record["joules"] >= joules > 0 and record["reason"] == "shrunk"
            continue
        assert record["joules"] == joules > 0
        for part in ("joules_cpu", "joules_dram", "joules_idle", "metered_seconds"):
            assert record[part] == tres[f"ic/{part}"]


def test_a_resized_job_is_charged_once(site):
    before, after = site.of(site.jobs.resized)
    assert (before["joules"], before["reason"]) == (None, "resized")
    assert after["joules"] > 0


def test_runs_that_never_started_have_no_joules(site):
    for job in (site.jobs.held, site.jobs.requeued, site.jobs.array):
        assert (site.of(job)[-1]["joules"], site.of(job)[-1]["reason"]) == (None, "never_started")


def test_array_tasks_and_heterogeneous_components(site):
    array = [record for record in site.records if record["array_job_id"] == site.jobs.array]
    assert {record["array_task_id"] for record in array if record["joules"]} == {1, 2}
    assert [record["array_tasks"] for record in array if not record["joules"]] == ["3-9"]
    assert [(record["het_job_offset"], record["node_list"]) for record in site.records
            if record["het_job_id"] == site.jobs.het] == [(0, "node1"), (1, "node2")]


def test_sacct_c_shows_what_sacct_does(site):
    fields = "JobIDRaw,End,JobName,User,UID,Group,Account,Cluster,Partition,ExitCode,WorkDir"
    assert sorted(sacct(site.cluster, fields, "-c")) == sorted(sacct(site.cluster, fields))
    fields = "JobIDRaw,Start,Elapsed,State,NodeList,NNodes,NCPUS,Timelimit"
    failed = [[row for row in sacct(site.cluster, fields, how) if row[0] == str(site.jobs.failed)]
              for how in ("-c", "-X")]
    assert failed[0] == failed[1] != []
    assert not site.cluster.run("sacct -c -o Start,Eligible,Submit,NodeList,QOS 2>&1 >/dev/null")


def test_sacct_c_filters(site):
    def listed(options):
        return {int(job) for job in site.cluster.run(f"sacct -cnP -o JobID {options}").split()}

    def having(test):
        return {record["job_id"] for record in site.records if test(record)}

    def at(seconds):
        return time.strftime("%FT%T", time.gmtime(seconds))

    jobs, end = site.jobs, site.of(site.jobs.failed)[0]["end"]
    assert listed(f"-j {jobs.held},{jobs.failed}") == {jobs.held, jobs.failed}
    assert listed(f"-j {jobs.array}") == having(lambda run: run["array_job_id"])
    assert listed(f"-j {jobs.array}_2") == having(lambda run: run["array_task_id"] == 2)
    assert listed(f"-j {jobs.het}+1") == {jobs.het + 1}
    assert listed("-S now-1hour -u $(id -u nobody)") == {jobs.held, jobs.failed}
    assert listed("-S now-1hour -g $(id -g nobody)") == {jobs.held, jobs.failed}
    assert listed("-s F,TO") == {jobs.failed, jobs.timed_out}
    assert listed("-S now-1hour -r other") == {jobs.held}
    assert listed("-S now-1hour -k 5 -s F -E now") == {jobs.failed}
    assert listed("-S now-1hour -i 2") == having(lambda run: run["nodes"] == 2)
    assert listed("-S now-1hour -N node2") == having(lambda run: "2" in (run["node_list"] or ""))
    assert listed("-S now-2hours -E now-1hour") == set()
    for start in (end, end + 1):
        since = site.cluster.run(f"TZ=UTC sacct -cnP -o JobID -S {at(start)}").split()
        assert set(map(int, since)) == having(lambda run: run["end"] >= start)


def test_the_log_is_closed_to_users(site):
    assert not site.cluster.path(LOG).stat().st_mode & stat.S_IRWXO
    with pytest.raises(ClusterError, match="status 1: .*Permission denied"):
        site.cluster.run("setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups sacct -c")


def test_the_other_plugin_gets_every_run(site):
    lines = site.cluster.path(OTHER_LOG).read_text().splitlines()
    assert sorted(line.split()[0] for line in lines) == sorted(
        f"JobId={record['job_id']}" for record in site.records)


def test_system_comment_has_each_run_s_own_joules(site):
    rows = sorted((int(job), int(submit), comment)
                  for job, submit, comment in sacct(site.cluster, "JobIDRaw,Submit,SystemComment"))
    for (_, _, comment), record in zip(rows, site.records, strict=True):
        assert comment.split()[:2] == ([] if record["joules"] is None else
                                       ["sjoule:", f"joules={record['joules']}"])


def test_slurmctld_logs_no_error_of_ours(site):
    assert not containing("error: sjoule", site.cluster.controller_log())


def test_no_json_library_is_loaded(site):
    assert "jansson" not in Path(f"/proc/{site.cluster.slurmctld.pid}/maps").read_text()
