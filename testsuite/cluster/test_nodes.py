# SPDX-License-Identifier: GPL-2.0-or-later
"""Jobs that span nodes, and nodes that cannot measure."""
import json
import re
from dataclasses import replace

import pytest

from .bounds import Bounds
from .job import Job
from .models import NO_SENSOR, SAPPHIRE, ZEN4_MSR
from .testing import WHOLE_NODE, cluster_of, containing

UNSET_MARKERS = ("18446744073709551614", "18446744073709551615", "4294967294")
INTEL, AMD, BARE, UNREADABLE = "node1", "node2", "node3", "node4"


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(SAPPHIRE, replace(ZEN4_MSR, package_idle=150), NO_SENSOR,
                    replace(SAPPHIRE, readable=False)) as cluster:
        yield cluster


@pytest.mark.parametrize("nodes, metered", [
    pytest.param([INTEL, AMD], [INTEL, AMD], id="both-metered"),
    pytest.param([AMD, BARE], [AMD], id="one-without-sensor")])
def test_job_on_two_nodes_sums_what_was_measured(cluster, nodes, metered):
    job = Job(cluster, "srun marked task sleep 3",
              f"{WHOLE_NODE} -N2 -w {','.join(nodes)}").finish()
    assert job.joules() in Bounds(sum(job.work("task", node).truth.joules for node in metered),
                                  sum(job.outer(node).joules for node in metered))
    assert 0 < job.joules(".0") <= job.joules()
    assert job.output() == ""


@pytest.mark.parametrize("name, cause", [
    pytest.param(BARE, r"\w", id="no-sensor"),
    pytest.param(UNREADABLE, "(?i)permission denied", id="unreadable")])
def test_node_that_cannot_measure_runs_jobs_and_invents_nothing(cluster, name, cause):
    job = Job(cluster, "srun sleep 1; srun true", f"{WHOLE_NODE} -w {name}").finish()
    assert job.sacct("State")[""] == "COMPLETED"
    assert job.output() == ""
    assert set(cluster.node_states()) == {"idle"}
    assert set(job.sacct("ConsumedEnergyRaw").values()) <= {"", "0"}
    everything = cluster.run(f"sacct -P --noconvert -j {job.id} -o ALL")
    assert [marker for marker in UNSET_MARKERS if marker in everything] == []
    assert re.search("CurrentWatts=n/[sa]", cluster.run(f"scontrol show node {name}"))
    (line,) = containing("sjoule:", cluster.node(name).log())
    assert re.search(cause, line.partition("sjoule: no energy sensor")[2])


@pytest.mark.parametrize("name", [BARE, UNREADABLE], ids=["no-sensor", "unreadable"])
def test_sensors_command_counts_nothing_without_a_readable_sensor(cluster, name):
    sensors = json.loads(cluster.node(name).run("sjoule sensors --json"))["sensors"]
    assert [sensor for sensor in sensors if sensor["counted"]] == []
