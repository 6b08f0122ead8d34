# SPDX-License-Identifier: GPL-2.0-or-later
"""Jobs that share a node pay for the CPUs that they hold and for the work that they do."""
from dataclasses import replace

import pytest

from .bounds import Bounds, fair_share, whole_node
from .cgroups import UNIFIED
from .job import HOLD, Job
from .models import SAPPHIRE, STEADY, ZEN2_HWMON, ZEN4_MSR
from .testing import ONE_CORE, WHOLE_NODE, cluster_of, let_run, needs_two_cores
from .topology import CORES, CPUS
from .waiting import wait_for

pytestmark = needs_two_cores


def side_by_side(cluster, *scripts):
    jobs = [Job(cluster, script, ONE_CORE) for script in scripts]
    for job in jobs:
        job.wait_mark()
    let_run(6)
    for job in jobs:
        job.release()
    return [job.finish() for job in jobs]


@pytest.mark.parametrize("settings, by_cpus", [
    pytest.param({}, False, id="confined", marks=pytest.mark.cgroups),
    pytest.param({"TaskPlugin": "task/affinity"}, False, id="affinity-only"),
    # On cgroup v1 this plugin makes no group that counts a job's CPU time.
    pytest.param({"JobAcctGatherType": "jobacct_gather/linux"}, not UNIFIED, id="gather-linux")])
def test_sleeping_job_does_not_pay_for_its_busy_neighbour(stack, settings, by_cpus):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, **settings))
    busy, asleep = side_by_side(cluster, f"spin {HOLD}", HOLD)
    assert busy.joules() in fair_share(SAPPHIRE, busy.work(), busy.outer(), by_cpus)
    assert asleep.joules() in fair_share(SAPPHIRE, asleep.work(), asleep.outer(), by_cpus)


@pytest.mark.parametrize("model", [ZEN2_HWMON, ZEN4_MSR], ids=["hwmon", "msr"])
def test_core_counters_tell_a_hot_job_from_a_cool_one(stack, model):
    model = replace(model, core_scale=(1.5, 0.5))
    cluster = stack.enter_context(cluster_of(model))
    jobs = side_by_side(cluster, f"spin {HOLD}", f"spin {HOLD}")
    if len({model.core_watts(job.work().cpus[0]) for job in jobs}) == 1:
        pytest.skip("Slurm put both jobs on cores of the same kind")
    for job in jobs:
        share = fair_share(model, job.work(), job.outer(), by_cpus=True)
        # Cores are read once a second, so a job's first and last moments may go by CPU time.
        assert job.joules() in replace(share, percent=10)


def test_idle_power_can_be_left_uncharged(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, sjoule_conf=[
        f"IdleWattsCPU={SAPPHIRE.package_idle}", f"IdleWattsDRAM={SAPPHIRE.dram_idle}",
        "ChargeIdle=no"]))
    work_only = replace(SAPPHIRE, package_idle=0, dram_idle=0)
    for job in side_by_side(cluster, f"spin {HOLD}", HOLD):
        assert job.joules() in fair_share(work_only, job.work(), job.outer())


def test_job_with_all_but_the_reserved_core_pays_for_the_node(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, node_options="CoreSpecCount=1"))
    job = Job(cluster, "sleep 3", f"-n{len(CORES) - 1} -c{len(CORES[0])}").finish()
    assert len(job.work().cpus) < len(CPUS)
    assert job.joules() in whole_node(job)


@pytest.mark.cgroups
def test_suspended_job_pays_nothing(stack):
    cluster = stack.enter_context(cluster_of(STEADY))
    node = cluster.nodes[0]
    job = Job(cluster, HOLD, WHOLE_NODE)
    started = job.wait_mark()
    let_run(2)
    before = node.truth() - started
    cluster.run(f"scontrol suspend {job.id}")
    wait_for("the job to freeze", lambda: cluster.run(
        "grep -rlxE 'FROZEN|frozen 1' /sys/fs/cgroup --include=freezer.state"
        " --include=cgroup.events --exclude-dir=memory", check=False))
    let_run(3)  # the meter has two seconds to notice
    noticed = node.truth()
    let_run(3)
    unpaid = node.truth() - noticed
    cluster.run(f"scontrol resume {job.id}")
    let_run(3)
    resumed = node.truth()
    let_run(2)
    after = node.truth() - resumed
    job.finish()
    assert job.joules() in Bounds(before.joules + after.joules, job.outer().joules - unpaid.joules)


def test_jobs_on_the_same_cpus_split_their_idle_power(stack):
    cluster = stack.enter_context(cluster_of(STEADY, PartitionName="DEFAULT OverSubscribe=FORCE:2"))
    jobs = [Job(cluster, HOLD, f"-n1 -c{len(CPUS)}") for _ in range(2)]
    for job in jobs:
        job.wait_mark()
    before = cluster.nodes[0].truth()
    let_run(8)
    together = (cluster.nodes[0].truth() - before).joules
    for job in jobs:
        job.release()
    for job in jobs:
        assert job.finish().joules() in Bounds(together / 2, job.outer().joules - together / 2)
