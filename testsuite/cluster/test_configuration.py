# SPDX-License-Identifier: GPL-2.0-or-later
"""Mistakes in the configuration are named and survived, and idle power needs none."""
import re
from dataclasses import replace

import pytest

from .bounds import about, fair_share, whole_node
from .job import Job
from .models import SAPPHIRE
from .testing import ONE_CORE, WHOLE_NODE, cluster_of, containing, needs_two_cores
from .waiting import wait_for

SJOULE_CONF = ["# Lines 3 and 5 are wrong.", "IdleWattsCPU=60", "IdleWattsDRAM=plenty",
               "coreweights=no", "NoSuchOption=1"]


@pytest.fixture(scope="module")
def misconfigured():
    with cluster_of(SAPPHIRE, sjoule_conf=SJOULE_CONF) as cluster:
        yield cluster


def test_bad_lines_are_reported_with_file_and_line(misconfigured):
    job = Job(misconfigured, "srun sleep 1", WHOLE_NODE).finish()
    for log in (misconfigured.nodes[0].log(), misconfigured.controller_log()):
        reported = re.findall(r"/etc/slurm/sjoule\.conf:(\d+): \S", "\n".join(log))
        assert set(reported) == {"3", "5"}
    assert job.joules() in whole_node(job)
    assert job.output() == ""


def test_scontrol_shows_the_options(misconfigured):
    shown = dict(re.findall(r"^Sjoule(\w+) *= *(.*)$", misconfigured.run("scontrol show config"),
                            re.MULTILINE))
    assert float(shown["IdleWattsCPU"]) == 60
    assert shown["IdleWattsDRAM"] == "learn"
    assert shown["CoreWeights"] == "no"
    assert shown["ChargeIdle"] == "yes"


def test_missing_contain_flag_is_said_once(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, PrologFlags=None))
    job = Job(cluster, "srun sleep 1; srun true", WHOLE_NODE).finish()
    (line,) = containing("PrologFlags=Contain", cluster.nodes[0].log())
    assert "sjoule:" in line
    assert job.output() == ""
    assert job.joules(".0") > 0


@needs_two_cores
def test_idle_power_is_learned_and_kept(stack):
    model = replace(SAPPHIRE, package_idle=83, dram_idle=17, quiet=True)
    cluster = stack.enter_context(cluster_of(model, sjoule_conf=[]))
    state = cluster.path("/var/lib/sjoule/node1")
    wait_for("the baselines to be written", (state / "baselines").exists)
    job = Job(cluster, "sleep 3", ONE_CORE).finish()
    # On this node no work draws power.
    idle_only = replace(model, package_busy=0, dram_busy=0)
    assert job.joules() in fair_share(idle_only, job.work(), job.outer())

    cluster.nodes[0].slurmd.stop()
    numbers = [float(word) for word in re.findall(r"[\d.]*\d", (state / "baselines").read_text())]
    for watts in (model.package_idle, model.dram_idle):
        assert any(number in about(watts) for number in numbers)
    assert list(state.glob("daily-????-??.csv"))
