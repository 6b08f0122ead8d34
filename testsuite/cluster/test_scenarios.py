# SPDX-License-Identifier: GPL-2.0-or-later
"""Faults that users of other energy tools have reported, where no other module has the case."""
import re
from dataclasses import replace

import pytest

from .bounds import Bounds, about
from .configuration import breakdown
from .job import Job, parse_tres
from .models import ZEN2_HWMON, ZEN4_MSR
from .testing import ONE_CORE, WHOLE_NODE, cluster_of, containing
from .topology import SOCKETS
from .waiting import wait_for

SOCKET_WATTS = 150
GPU_WATTS = (100, 200)
DEVICE_WATTS = sum(GPU_WATTS)
CPU_WATTS = SOCKET_WATTS * len(SOCKETS)
# The simulated powercap zones have none of the optional files of limits, as on EPYC.
MODELS = [replace(model, package_idle=SOCKET_WATTS, package_busy=0.0, wrap_in=0.0, npus=GPU_WATTS)
          for model in (ZEN4_MSR, ZEN4_MSR, ZEN2_HWMON,
                        replace(ZEN4_MSR, interfaces=("powercap",)))]
GRES_CONF = "Name=gpu Type=a File=/dev/npu0\nName=gpu Type=b File=/dev/npu1\n"


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(*MODELS, GresTypes="gpu", files={"gres.conf": GRES_CONF},
                    node_options="Gres=gpu:a:1,gpu:b:1", **breakdown("cgroup")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def wide(cluster):
    return Job(cluster, "srun marked task sleep 3", f"{WHOLE_NODE} -N4").finish()


def usage(job):
    return parse_tres(job.sacct("TRESUsageInTot")[".extern"])


def drawn(job, nodes, watts):
    return Bounds(watts * sum(job.work("task", node.name).truth.seconds for node in nodes),
                  watts * sum(job.outer(node.name).seconds for node in nodes))


def test_job_on_four_zen_nodes_pays_for_each(cluster, wide):
    assert usage(wide)["ic/joules_cpu"] in drawn(wide, cluster.nodes, CPU_WATTS)
    assert wide.joules() in drawn(wide, cluster.nodes, CPU_WATTS + DEVICE_WATTS)


def test_dram_without_a_counter_is_absent_and_not_zero(wide):
    assert usage(wide).keys() & {"ic/joules_cpu", "ic/joules_dram"} == {"ic/joules_cpu"}


def test_scontrol_shows_the_watts_of_zen_nodes(cluster):
    def all_are_right():
        watts = re.findall(r"CurrentWatts=(\d+)", cluster.run("scontrol show nodes"))
        return [int(one) in about(CPU_WATTS + DEVICE_WATTS) for one in watts] == [True] * 4

    wait_for("the power of every node", all_are_right)


def test_missing_limit_files_and_dram_counters_are_no_error(cluster, wide):
    for node in cluster.nodes:
        assert containing("sjoule: measuring", node.log())
        assert not containing("error: sjoule", node.log())
    assert wide.output() == ""


def test_job_pays_for_gpus_of_two_types(cluster):
    """On one core only, so that its GRES must give it the devices."""
    job = Job(cluster, "marked task sleep 2", f"{ONE_CORE} -w node1 --gres=gpu:a:1,gpu:b:1")
    assert usage(job.finish())["ic/joules_npu"] in drawn(job, cluster.nodes[:1], DEVICE_WATTS)
