# SPDX-License-Identifier: GPL-2.0-or-later
"""A job's energy stays right when a sensor misbehaves or slurmd goes away."""
import signal

import pytest

from .bounds import fair_share, whole_node
from .cgroups import UNIFIED
from .job import HOLD, Job
from .models import SAPPHIRE, STEADY
from .testing import ONE_CORE, WHOLE_NODE, cluster_of, let_run, needs_two_cores
from .waiting import wait_for


@pytest.fixture(scope="module")
def cluster():
    """A gap is bridged at the last good power, which is exact only if the power is steady."""
    with cluster_of(STEADY) as cluster:
        yield cluster


@pytest.fixture
def job(cluster):
    """A running job whose meter has seen good readings."""
    job = Job(cluster, HOLD, WHOLE_NODE)
    job.wait_mark()
    let_run(2)
    yield job
    cluster.nodes[0].control("heal")
    job.release()


def suffer(node, fault):
    """Start a fault, and wait until the meter has run into it."""
    before = node.truth()
    node.control(fault)
    wait_for("a read of the faulty sensor", lambda: (node.truth() - before).faulty_reads)


@pytest.mark.parametrize("fault", ["jump 200000", "reset"])
def test_counter_that_leaps_is_not_believed(cluster, job, fault):
    cluster.nodes[0].control(fault)
    let_run(2)
    job.finish()
    assert job.joules() in whole_node(job)


def test_failed_reads_are_bridged(cluster, job):
    node = cluster.nodes[0]
    suffer(node, "fail")
    let_run(2)
    node.control("heal")
    let_run(2)
    job.finish()
    assert job.joules() in whole_node(job)
    assert job.output() == ""
    assert cluster.node_states() == ["idle"]


def test_sstat_answers_while_a_sensor_hangs(cluster, job):
    node = cluster.nodes[0]
    suffer(node, "hang")
    let_run(2)
    assert job.live_joules() > 0
    node.control("heal")
    let_run(2)
    job.finish()
    assert job.joules() in whole_node(job)


def test_job_ends_while_a_sensor_hangs(cluster, job):
    suffer(cluster.nodes[0], "hang")
    let_run(2)
    job.finish()
    assert job.sacct("State")[""] == "COMPLETED"
    assert job.joules() in whole_node(job)


@needs_two_cores
@pytest.mark.cgroups
def test_jobs_lose_nothing_when_slurmd_is_killed_restarted_and_reconfigured(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE))
    node = cluster.nodes[0]
    jobs = [Job(cluster, script, ONE_CORE) for script in (f"spin {HOLD}", HOLD)]
    for job in jobs:
        job.wait_mark()
    for how in (signal.SIGKILL, signal.SIGTERM):
        let_run(1)
        node.slurmd.stop(how)
        let_run(2)
        node.start_slurmd()
        wait_for("slurmd to answer", lambda: node.slurmd.check() or cluster.run(
            f"sstat -n -j {jobs[0].id}.extern -o JobID", check=False))
    # There, without systemd, a slurmd that was restarted cannot enter its own cgroup again.
    if not (UNIFIED and " 24.11." in cluster.run("sinfo --version")):
        cluster.run("scontrol reconfigure")
    let_run(2)
    for job in jobs:
        job.release()
    for job in jobs:
        assert job.finish().joules() in fair_share(SAPPHIRE, job.work(), job.outer())
