# SPDX-License-Identifier: GPL-2.0-or-later
"""Energy and power reach sstat, scontrol, libslurm and job profiles."""
import re
import shlex
import statistics

import pytest

from . import influxdb
from .bounds import Bounds, about, whole_node
from .job import HOLD, Job
from .models import STEADY
from .sandbox import python_module
from .testing import WHOLE_NODE, cluster_of, containing, let_run
from .topology import CPUS
from .waiting import wait_for

WATTS = STEADY.idle_watts(CPUS)


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(STEADY, AcctGatherNodeFreq=1) as cluster:
        yield cluster


def node_watts(cluster, name):
    return int(re.search(rf"{name}=(\d*)", cluster.run("scontrol show node"))[1] or 0)


def test_sstat_follows_a_running_job(cluster):
    node = cluster.nodes[0]
    job = Job(cluster, HOLD, WHOLE_NODE)
    started = job.wait_mark()
    for _ in range(2):
        let_run(2)
        least = 0.98 * (node.truth() - started).joules
        joules = wait_for("sstat to catch up", lambda: (now := job.live_joules()) >= least and now)
        assert joules in Bounds(least, (node.truth() - job.wait_mark("prolog_slurmd")).joules)
    assert 0 < job.live_joules(".batch") <= job.finish().joules()


def test_user_sees_their_joules_though_sensors_are_for_root(cluster):
    job = Job(cluster, f"cat /sys/class/powercap/*/energy_uj; sleep 2; {HOLD}", WHOLE_NODE,
              user="nobody")
    job.wait_mark()
    live = wait_for("joules in sstat", job.live_joules)
    job.finish()
    lines = job.output().splitlines()
    assert lines and containing("Permission denied", lines) == lines
    assert live <= job.joules()
    assert job.joules() in whole_node(job)


def test_libslurm_gives_the_nodes_joules_so_far(cluster):
    node = cluster.nodes[0]

    def joules():
        return int(cluster.run(shlex.join(python_module("node_energy", node.name))))

    # A reading may be old, but never older than one that was seen to be replaced.
    earliest = node.truth()
    stale = joules()
    first = wait_for("a fresh reading", lambda: (now := joules()) != stale and now)
    after_first = node.truth()
    let_run(3)
    least = 0.98 * (node.truth() - after_first).joules
    gain = wait_for("the reading to catch up", lambda: (now := joules() - first) >= least and now)
    assert gain in Bounds(least, (node.truth() - earliest).joules)
    assert first + gain in Bounds(0, node.truth().joules)


def test_scontrol_shows_current_and_average_watts(cluster, stack):
    node = cluster.nodes[0]
    wait_for("the node's power", lambda: node_watts(cluster, "CurrentWatts") in about(WATTS))
    assert node_watts(cluster, "AveWatts") in about(WATTS, 10)
    node.control("draw 100")
    stack.callback(node.control, "draw 0")
    wait_for("the new power", lambda: node_watts(cluster, "CurrentWatts") in about(WATTS + 100))
    assert WATTS < node_watts(cluster, "AveWatts") < WATTS + 100


def test_controller_opens_no_sensor_and_no_ledger(cluster):
    cluster.slurmctld.stop()
    cluster.start_slurmctld(["strace", "-f", "-e", "trace=%file", "-o", "/var/log/trace"])
    cluster.wait_idle()
    assert Job(cluster, "sleep 1", WHOLE_NODE).finish().joules() > 0
    cluster.run("scontrol show config")
    calls = cluster.path("/var/log/trace").read_text().splitlines()
    assert containing("acct_gather_energy_sjoule.so", calls)
    for place in ("/dev/cpu", "/sys/class/powercap", "/sys/class/hwmon", "/sys/bus/event_source",
                  "/run/sjoule", "/var/lib/sjoule"):
        assert containing(f'"{place}', calls) == []


@pytest.fixture(scope="module")
def profiling():
    settings = (f"ProfileInfluxDBHost=http://127.0.0.1:{influxdb.PORT}\n"
                "ProfileInfluxDBDatabase=slurm\nProfileInfluxDBRTPolicy=autogen\n"
                "ProfileInfluxDBDefault=none\n")
    with cluster_of(STEADY, AcctGatherProfileType="acct_gather_profile/influxdb",
                    files={"acct_gather.conf": settings}) as cluster:
        server = cluster.sandbox.start("influxdb", python_module("influxdb"))
        wait_for("the stand-in for InfluxDB", lambda: cluster.listens(influxdb.PORT))
        yield cluster, server


def test_profile_has_a_power_series(profiling):
    cluster, server = profiling
    job = Job(cluster, "sleep 6", f"{WHOLE_NODE} --profile=energy --acctg-freq=energy=1").finish()
    series = re.findall(rf"^Power\S*,job={job.id},\S* value=(\d+)",
                        server.log.read_text(), re.MULTILINE)
    assert series
    assert statistics.median(map(int, series)) in about(WATTS, 5)
    assert job.joules() in whole_node(job)


def test_profiled_job_is_charged_without_a_sampling_period(profiling):
    cluster, _ = profiling
    job = Job(cluster, "sleep 2", f"{WHOLE_NODE} --profile=energy").finish()
    assert job.joules() in whole_node(job)
