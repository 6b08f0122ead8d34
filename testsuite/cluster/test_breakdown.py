# SPDX-License-Identifier: GPL-2.0-or-later
"""The joules_* TRES in sstat and sacct, and accelerators held as a GRES."""
from dataclasses import replace

import pytest

from .bounds import Bounds, whole_node
from .configuration import breakdown
from .job import HOLD, Job, parse_tres
from .models import NO_SENSOR, NPU
from .testing import ONE_CORE, WHOLE_NODE, cluster_of, let_run, needs_two_cores
from .topology import CORES
from .waiting import wait_for

pytestmark = needs_two_cores
PARTS = [f"ic/joules_{part}" for part in ("cpu", "dram", "gpu", "npu", "other")]
# Listed against the order of their names, so that Slurm's index 0 is npu1.
GRES_CONF = ("# comment\nNodeName=node[1-2] Name=npu Type=b \\\n File=/dev/npu1\n"
             "nodename=node[1-2] name=npu type=a file=/dev/npu0\n")


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(NPU, NPU, NO_SENSOR, **breakdown("cgroup")) as cluster:
        yield cluster


def usage(job, step=".extern"):
    return parse_tres(job.sacct("TRESUsageInTot")[step])


def live_usage(job, step):
    return parse_tres(job.cluster.run(f"sstat -nP --noconvert -j {job.id}{step} -o TRESUsageInTot"))


def live_with_npu(job):
    """Unlike a final value, a live one has no estimate for a meter that was slow to answer."""
    job.wait_mark()
    return wait_for("NPU joules in sstat", lambda: (
        tres := live_usage(job, ".extern")).get("ic/joules_npu") and tres)


def assert_adds_up(tres, joules):
    assert sum(tres.get(part, 0) for part in PARTS) == tres["energy"] == joules > 0


def device_joules(job, watts, name="script", outer=None):
    return Bounds(watts * job.work(name).truth.seconds, watts * (outer or job.outer()).seconds)


@pytest.mark.cgroups
def test_each_job_pays_for_its_own_npu(cluster):
    jobs = [Job(cluster, HOLD, f"{ONE_CORE} -w node1 --gres=npu:1") for _ in NPU.npus]
    live = live_with_npu(jobs[0])
    assert_adds_up(live, live["energy"])
    assert live["ic/joules_estimated"] == 0
    let_run(3)
    for job, watts in zip(jobs, NPU.npus):
        tres = usage(job.finish())
        assert tres["ic/joules_npu"] in device_joules(job, watts)
        assert_adds_up(tres, job.joules())
        assert 0 < tres["ic/joules_idle"] < job.joules()
        assert "ic/joules_gpu" not in tres and "ic/joules_other" not in tres


def test_step_pays_for_the_npu_that_it_holds(cluster):
    job = Job(cluster, "marked around srun -n1 --exact --gres=npu:1 marked inside sleep 3",
              f"{ONE_CORE} -w node1 --gres=npu:2").finish()
    around = job.work("around").truth
    assert usage(job, ".0")["ic/joules_npu"] in device_joules(job, NPU.npus[0], "inside", around)
    assert usage(job)["ic/joules_npu"] in device_joules(job, sum(NPU.npus))
    assert sum(usage(job, step)["ic/joules_npu"] for step in (".0", ".batch")) <= (
        usage(job)["ic/joules_npu"] + 2)  # rounding


@pytest.mark.parametrize("first_out", ["0", "$((SLURM_NTASKS - 1))"], ids=["oldest", "newest"])
def test_totals_are_exact_over_tasks_and_nodes(cluster, first_out):
    task = f"[ $SLURM_PROCID = {first_out} ] && sleep 2 || {HOLD}"
    job = Job(cluster, f"srun bash -c '{task}'",
              f"{WHOLE_NODE} -w node[1-2] --ntasks-per-node={len(CORES)} -c{len(CORES[0])}")
    job.wait_mark()
    let_run(3)
    live = wait_for("the step in sstat", lambda: live_usage(job, ".0"))
    assert_adds_up(live, live["energy"])
    job.finish()
    assert_adds_up(usage(job, ".0"), job.joules(".0"))
    assert_adds_up(usage(job), job.joules())
    assert live["energy"] <= job.joules(".0") <= job.joules()
    most = sum(job.outer(node).seconds for node in ("node1", "node2")) + 1
    assert usage(job)["ic/metered_seconds"] in Bounds(2 * job.work().truth.seconds - 1, most)


def test_node_without_sensors_reports_nothing_and_shows_as_partial(cluster):
    alone = Job(cluster, "sleep 1", f"{WHOLE_NODE} -w node3")
    both = Job(cluster, "sleep 3", f"{WHOLE_NODE} -w node[1,3]")
    assert not [name for name in usage(alone.finish()) if name == "energy" or "ic/" in name]
    assert usage(both.finish())["ic/metered_seconds"] in Bounds(3, both.outer().seconds + 1)


def test_types_and_the_linux_wrapper(stack):
    model = replace(NPU, package_busy=0.0, dram_busy=0.0)
    cluster = stack.enter_context(cluster_of(
        model, node_options="Gres=npu:b:1,npu:a:1", files={"gres.conf": GRES_CONF},
        **breakdown("linux")))
    for gres, watts in (("npu:a:1", model.npus[0]), ("npu:a:1,npu:b:1", sum(model.npus))):
        job = Job(cluster, "sleep 2", f"{ONE_CORE} --gres={gres}").finish()
        assert usage(job)["ic/joules_npu"] in device_joules(job, watts)
        assert_adds_up(usage(job), job.joules())
    job = Job(cluster, "sleep 2", WHOLE_NODE).finish()
    assert usage(job)["ic/joules_cpu"] + usage(job)["ic/joules_dram"] in whole_node(job)


def test_gpu_is_found_through_slurms_own_device_list(stack):
    cluster = stack.enter_context(cluster_of(
        NPU, node_options="Gres=gpu:2,shard:8", GresTypes="gpu,shard", **breakdown("cgroup"),
        files={"gres.conf": "Name=gpu File=/dev/npu[0-1]\nName=shard Count=8\n"}))
    for gres, estimated_share in (("gpu", 0), ("shard", 1)):
        job = Job(cluster, f"sleep 2; {HOLD}", f"{ONE_CORE} --gres={gres}:1")
        live = live_with_npu(job)
        assert abs(live["ic/joules_estimated"] - estimated_share * live["ic/joules_npu"]) <= 1
        assert usage(job.finish())["ic/joules_npu"] in device_joules(job, NPU.npus[0])


def test_gres_without_a_plugin_is_not_taken_for_the_gpu_of_the_same_index(stack):
    cluster = stack.enter_context(cluster_of(
        NPU, node_options="Gres=tpu:1,gpu:1", GresTypes="tpu,gpu", **breakdown("cgroup"),
        files={"gres.conf": "Name=tpu File=/dev/npu0\nName=gpu File=/dev/npu1\n"}))
    jobs = [Job(cluster, "sleep 2", f"{ONE_CORE} --gres={name}:1") for name in ("tpu", "gpu")]
    for job, watts in zip(jobs, NPU.npus):
        assert usage(job.finish())["ic/joules_npu"] in device_joules(job, watts)
