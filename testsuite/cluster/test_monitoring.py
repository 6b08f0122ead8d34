# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule nodes, top and exporter beside Slurm."""
import json
import re
import shlex
import sys

import pytest
from command.program import prefix
from command.watched import family, samples

from .job import HOLD, Job
from .models import NO_SENSOR, NPU
from .testing import ONE_CORE, cluster_of, needs_two_cores
from .waiting import wait_for

AS_NOBODY = "setpriv --reuid=nobody --regid=$(id -g nobody) --clear-groups"
SCRAPE = shlex.join([sys.executable, "-c", "from urllib.request import urlopen;"
                     "print(urlopen('http://127.0.0.1:9400/metrics').read().decode(), end='')"])


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(NPU, NO_SENSOR, ReturnToService=0) as cluster:
        wait_for("slurmd's figures", cluster.path("/run/sjoule/node1/figures").exists)
        yield cluster


@pytest.fixture(scope="module")
def jobs(cluster):
    """Root's and nobody's, each with an NPU."""
    jobs = [Job(cluster, HOLD, f"{ONE_CORE} -w node1 --gres=npu:1", user)
            for user in ("root", "nobody")]
    wait_for("both jobs' NPU energy",
             lambda: sum(bool(job["part_joules"]["npu"]) for job in top(cluster)["jobs"]) == 2)
    yield jobs
    for job in jobs:
        job.release()


def top(cluster, wrapper=""):
    return json.loads(cluster.node("node1").run(f"{wrapper} sjoule top --json --node node1"))


def nodes(cluster):
    return json.loads(cluster.run("sjoule nodes --json"))


def fresh(read):
    """A value that was measured after this call began: the first change may have been under way."""
    value = read()
    for _ in range(2):
        value = wait_for("more joules", lambda: (new := read()) > value and new)
    return value


def with_setting(cluster, line):
    """A command prefix for a client whose slurm.conf has this line last."""
    cluster.run(f"(cat /etc/slurm/slurm.conf; echo '{line}') >/etc/slurm/client.conf")
    return "SLURM_CONF=/etc/slurm/client.conf"


@needs_two_cores
def test_root_sees_every_job_and_a_user_their_own(cluster, jobs):
    seen = {str(job["job_id"]): job for job in top(cluster)["jobs"]}
    assert [seen[job.id]["user"] for job in jobs] == ["root", "nobody"]
    assert sorted(job["devices"] for job in seen.values()) == [["npu0"], ["npu1"]]
    own = top(cluster, AS_NOBODY)
    assert [str(job["job_id"]) for job in own["jobs"]] == [jobs[1].id]
    assert [device["watts"] for device in own["devices"]] == pytest.approx(NPU.npus, abs=1)


@needs_two_cores
def test_the_exporter_agrees_with_sstat_and_has_the_dashboards_metrics(cluster, jobs):
    def scraped_joules():
        return family(samples(cluster.run(SCRAPE) + "\n"), "sjoule_job_energy_joules_total",
                      "job_id")

    cluster.sandbox.start("exporter", ["sjoule", "exporter", "--jobs", "--node", "node1"])
    wait_for("the exporter", lambda: cluster.listens(9400))
    assert cluster.run("ss -Hltn sport = 9400").split()[3] == "127.0.0.1:9400"
    assert set(scraped_joules()) == {job.id for job in jobs}
    job = jobs[1]
    first = fresh(lambda: scraped_joules()[job.id])
    live = fresh(job.live_joules)
    last = fresh(lambda: scraped_joules()[job.id])
    truth = cluster.node("node1").truth() - job.wait_mark("prolog_slurmd")
    assert 0 < first <= live <= last <= truth.joules + max(NPU.npus) * truth.seconds

    page = cluster.run(SCRAPE)
    dashboard = (prefix() / "share/sjoule/grafana-dashboard.json").read_text()
    used = set(re.findall(r"sjoule_\w+", dashboard))
    assert used and used <= set(re.findall(r"(?m)^sjoule_\w+", page))


@needs_two_cores
def test_the_capability_of_the_jobs_drop_in_shows_every_job(cluster, jobs):
    output = cluster.run(f"""
        {AS_NOBODY} --inh-caps=+dac_read_search --ambient-caps=+dac_read_search \\
            sjoule exporter --jobs --node node1 --once --textfile $TMPDIR/page 2>&1
        cat $TMPDIR/page""")
    assert set(family(samples(output + "\n"), "sjoule_job_info", "uid")) == {"0", "65534"}


def test_nodes_leaves_a_sensorless_node_out_of_the_total(cluster):
    found = wait_for("node1's watts", lambda: (n := nodes(cluster))["total"]["joules"] and n)
    measured, bare = found["nodes"]
    assert measured["watts"] >= sum(NPU.npus) and measured["reason"] is None
    assert bare == {"name": "node2", "watts": None, "average_watts": None, "joules": None,
                    "age_seconds": None, "reason": "not measured"}
    assert found["total"] == {"watts": measured["watts"], "joules": measured["joules"],
                              "measured_nodes": 1, "nodes": 2}
    assert found["warning"] is None
    table = [" ".join(line.split()) for line in cluster.run("sjoule nodes").splitlines()]
    assert table[2] == "node2 - - - - not measured"
    assert re.fullmatch(r"TOTAL \d+ W \d+ J covers 1 of 2 nodes", table[3])


def test_nodes_makes_one_request(cluster):
    trace = cluster.run("strace -f -e trace=connect sjoule nodes 2>&1 >/dev/null")
    assert trace.count("htons(6817)") == 1


def test_nodes_says_when_figures_are_not_polled(cluster):
    client = with_setting(cluster, "AcctGatherNodeFreq=0")
    assert "AcctGatherNodeFreq is 0" in cluster.run(f"{client} sjoule nodes")


@pytest.mark.parametrize("line, message", [
    ("SlurmctldPort=6800\nMessageTimeout=1", "cannot get the nodes from slurmctld: Unable to"),
    ("Colour=red", "sjoule: found no usable slurm.conf")], ids=["unreachable", "bad-conf"])
def test_nodes_says_why_it_cannot_ask(cluster, line, message):
    output = cluster.run(f"{with_setting(cluster, line)} sjoule nodes 2>&1 || echo status $?")
    assert message in output and output.endswith("status 1")


def test_a_down_node_keeps_no_old_figures(cluster):
    cluster.run("scontrol update node=node1 state=down reason=test")
    found = nodes(cluster)
    assert (found["nodes"][0]["watts"], found["nodes"][0]["reason"]) == (None, "down")
    assert found["total"] == {"watts": None, "joules": None, "measured_nodes": 0, "nodes": 2}
