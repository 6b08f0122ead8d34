# SPDX-License-Identifier: GPL-2.0-or-later
"""A job that has a node to itself pays what the node drew, whichever sensor tells."""
import json

import pytest

from .bounds import whole_node
from .job import HOLD, Job
from .models import SAPPHIRE, SKYLAKE_MSR, ZEN2_HWMON, ZEN4_MSR
from .testing import WHOLE_NODE, cluster_of, let_run
from .topology import SOCKETS
from .waiting import wait_for

MODELS = {"intel-powercap": SAPPHIRE, "intel-msr": SKYLAKE_MSR,
          "amd-hwmon": ZEN2_HWMON, "amd-msr": ZEN4_MSR}


@pytest.fixture(scope="module")
def runs():
    """One job on each kind of node, all at once, with Slurm's own polling off."""
    with cluster_of(*MODELS.values(), JobAcctGatherFrequency=0) as cluster:
        jobs = [Job(cluster, f"spin {HOLD}", f"{WHOLE_NODE} -w {node.name}")
                for node in cluster.nodes]
        for node, job in zip(cluster.nodes, jobs):
            job.wait_mark(node=node.name)
        let_run(4)
        wait_for("the counters to wrap", lambda: all(
            node.truth().wraps for node in cluster.nodes if node.model.wrap_in))
        let_run(2)
        for job in jobs:
            job.release()
        yield {name: (node, job.finish()) for name, node, job in zip(MODELS, cluster.nodes, jobs)}


@pytest.mark.parametrize("kind", MODELS)
def test_exclusive_job_pays_for_the_node(runs, kind):
    node, job = runs[kind]
    assert job.joules() in whole_node(job, node.name)
    assert job.output() == ""


@pytest.mark.parametrize("kind", [kind for kind, model in MODELS.items() if model.wrap_in])
def test_counter_wrap_loses_nothing(runs, kind):
    node, job = runs[kind]
    if not job.work(node=node.name).truth.wraps:
        pytest.skip("the host was so busy that the counter wrapped before the job began")
    assert job.joules() in whole_node(job, node.name)


@pytest.mark.parametrize("kind", MODELS)
def test_one_sensor_counts_for_each_socket_and_domain(runs, kind):
    node, _ = runs[kind]
    sensors = json.loads(node.run("sjoule sensors --json"))["sensors"]
    counted = [(sensor["kind"], sensor["socket"]) for sensor in sensors
               if sensor["counted"] and sensor["kind"] != "core"]
    domains = ("cpu", "dram") if node.model.dram_idle else ("cpu",)
    assert sorted(counted) == [(domain, socket) for domain in domains for socket in SOCKETS]
