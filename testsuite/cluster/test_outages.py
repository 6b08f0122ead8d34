# SPDX-License-Identifier: GPL-2.0-or-later
"""A job's energy stays right when slurmd, a slurmstepd, the ledger or /run fails under it."""
import signal
from dataclasses import replace

import pytest

from .bounds import Bounds, whole_node
from .job import HOLD, Job
from .models import STEADY
from .testing import WHOLE_NODE, cluster_of, containing, let_run
from .waiting import wait_for

LEDGER = "/run/sjoule/node1/ledger-*"


@pytest.fixture(scope="module")
def cluster():
    # A requeued job may start again only once its credential has expired.
    with cluster_of(STEADY, AuthInfo="cred_expire=5") as cluster:
        yield cluster


def start(cluster, script=HOLD):
    job = Job(cluster, script, WHOLE_NODE)
    job.wait_mark()
    let_run(2)
    return job


def assert_next_job_is_right(cluster):
    job = Job(cluster, "sleep 2", WHOLE_NODE).finish()
    assert job.joules() in whole_node(job)


def end_script(job):
    """Returns the bounds of its energy. With slurmd away, the job lasts longer than its script."""
    job.release()
    job.wait_mark("script.end")
    let_run(1)
    return job.work().truth.joules


def test_job_that_ends_while_slurmd_is_dead(cluster):
    node, job = cluster.nodes[0], start(cluster)
    node.slurmd.stop(signal.SIGKILL)
    let_run(2)
    least = end_script(job)
    node.start_slurmd()
    assert job.finish().joules() in whole_node(job)
    assert job.joules(".batch") in Bounds(least, job.joules())


def test_job_that_ends_while_slurmd_is_stopped_with_the_meter(cluster):
    job = start(cluster)
    with cluster.nodes[0].slurmd.paused():
        let_run(2)
        least = end_script(job)
    assert job.finish().joules() in whole_node(job)
    assert job.joules(".batch") in Bounds(least, job.joules())


def test_job_pays_for_a_step_whose_slurmstepd_was_killed(cluster):
    job = start(cluster, f"srun -n1 sh -c 'mark up; kill -9 $PPID' & {HOLD}; kill -9 $!; true")
    job.wait_mark("up")
    job.release()
    wait_for("the job to end", lambda: job.id not in cluster.run("squeue -h -o %A").split())
    assert wait_for("its energy", job.joules) in whole_node(job)
    assert_next_job_is_right(cluster)


def test_requeued_job_has_each_runs_energy_on_its_extern_row(cluster):
    job = start(cluster)
    cluster.run(f"scontrol requeue {job.id}")
    first, between = whole_node(job), job.wait_mark("epilog_slurmd")
    cluster.run(f"rm /run/cluster/jobs/{job.id}.node1.*")
    job.wait_mark()
    let_run(1)
    job.finish()
    rows = cluster.run(f"sacct -DnP -j {job.id} -o JobID,ConsumedEnergyRaw").splitlines()
    runs = [int(row.split("|")[1]) for row in containing(".extern", rows)]
    assert len(runs) == 2
    assert runs[0] in first
    assert runs[1] in Bounds(job.work().truth.joules,
                             (job.wait_mark("epilog_slurmd") - between).joules)


def test_job_outlives_the_removal_of_its_ledger(cluster):
    job = start(cluster, f"{HOLD}; srun -n1 sleep 2")
    cluster.run(f"rm {LEDGER}")
    wait_for("a new ledger", lambda: cluster.run(f"ls {LEDGER}", check=False))
    let_run(4)
    assert job.finish().joules() in whole_node(job)
    assert job.output() == ""
    assert_next_job_is_right(cluster)


@pytest.mark.parametrize("damage", ["echo junk >$file",
                                    "dd if=/dev/urandom of=$file bs=1M count=8 conv=notrunc"])
def test_damaged_ledger_harms_no_job_and_invents_nothing(cluster, damage):
    job = start(cluster)
    old = cluster.run(f"file=$(ls {LEDGER}); ls -i $file; {damage}")
    wait_for("a new ledger", lambda: cluster.run(f"ls -i {LEDGER}", check=False) not in ("", old))
    let_run(3)
    assert job.finish().sacct("State") == dict.fromkeys(("", ".batch", ".extern"), "COMPLETED")
    assert job.output() == ""
    assert job.joules() in Bounds(0, job.outer().joules)
    assert_next_job_is_right(cluster)


def test_full_run_folder_stops_no_job_and_metering_resumes(cluster):
    node = cluster.nodes[0]
    node.slurmd.stop()
    cluster.run("mount -t tmpfs -o size=64k,mode=755 small /run/sjoule")
    node.start_slurmd()
    job = Job(cluster, "sleep 1", WHOLE_NODE).finish()
    assert (job.sacct("State")[""], job.output(), job.joules()) == ("COMPLETED", "", 0)
    assert len(containing("No space left on device", node.log())) == 1
    cluster.run("mount -o remount,size=64m /run/sjoule")
    wait_for("a ledger", lambda: cluster.run(f"ls {LEDGER}", check=False))
    cluster.run("cat /dev/zero >/run/sjoule/filler", check=False)
    let_run(1)
    assert_next_job_is_right(cluster)
    cluster.run("rm /run/sjoule/filler")


@pytest.mark.slow
def test_timed_out_job_is_charged_until_its_slow_script_ends(cluster):
    job = Job(cluster, "trap 'sleep 3; exit' TERM; sleep 600 & wait", f"{WHOLE_NODE} -t1")
    wait_for("the time limit", lambda: job.sacct("State").get("") == "TIMEOUT", 150)
    assert job.finish().joules() in whole_node(job)


@pytest.mark.slow
def test_slurmd_may_be_away_while_the_counters_wrap_twice(stack):
    # 2**32 counts of 2**-21 J last 11 s at 180 W.
    cluster = stack.enter_context(
        cluster_of(replace(STEADY, interfaces=("msr",), unit_bits=21, dram_unit_bits=21)))
    node, job = cluster.nodes[0], start(cluster)
    node.slurmd.stop(signal.SIGKILL)
    before = node.truth()
    wait_for("two wraps", lambda: (node.truth() - before).wraps > 2, 90)
    node.start_slurmd()
    assert job.finish().joules() in whole_node(job)
