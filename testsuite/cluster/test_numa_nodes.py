# SPDX-License-Identifier: GPL-2.0-or-later
"""Jobs whose CPUs and memory are bound to different nodes. Needs a host with several."""
import pytest

from .cgroups import UNIFIED
from .job import Job
from .models import SAPPHIRE
from .test_numa import (MIB, NODES, SLACK, live_usage, numa_cluster, report, shelved, touch,
                        traffic, usage)
from .waiting import wait_for

DISTANCES = [[int(word) for word in file.read_text().split()]
             for file in sorted(NODES.glob("node[0-3]/distance"))]
pytestmark = pytest.mark.skipif(
    not UNIFIED or len(list(NODES.glob("node[0-9]*"))) != 4 or DISTANCES[0][2] <= DISTANCES[0][1],
    reason="needs cgroup v2, and two sockets of two NUMA nodes")
SIZE = 62 * MIB  # of 64: bytes are an estimate
# Four threads, each bound to one node's CPUs and busy for the same time.
SPREAD = """/usr/bin/python3 -Sc 'import fcntl, mmap, os, threading, time
m = mmap.mmap(-1, 64 << 20); m[::4096] = bytes(len(m) >> 12)
def work(node):
    cpus = os.listdir(f"/sys/devices/system/node/node{node}")
    os.sched_setaffinity(0, [int(name[3:]) for name in cpus if name[3:].isdigit()])
    while time.thread_time() < seconds: pass
    if all_done.wait() == 0: os.system("mark spread")
    fcntl.flock(open(os.environ["GATE"]), fcntl.LOCK_SH)
all_done, seconds = threading.Barrier(4), time.thread_time() + 1
for node in (1, 2, 3): threading.Thread(target=work, args=[node]).start()
work(0)'"""


def bound(cpu_node, memory_node):
    return f"numactl --cpunodebind={cpu_node} --membind={memory_node} {touch(64, 'sleep 8')}"


@pytest.fixture(scope="module")
def cluster():
    with numa_cluster(SAPPHIRE) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def rows(cluster):
    step = "srun --cpu-bind=none --whole"
    return usage(Job(cluster, f"""
        {step} -n1 {bound(0, 0)}
        {step} -n1 {bound(0, 1)}
        {step} -n2 sh -c 'exec numactl -N $((SLURM_PROCID * 3)) -m $((3 - SLURM_PROCID * 3)) "$@"' \
            sh {touch(64, "sleep 8")}""", "--exclusive -n2").finish())


def test_cpu_on_node_0_and_memory_on_node_2_land_in_that_cell(cluster):
    job = Job(cluster, f"srun --cpu-bind=none --whole -n1 {bound(0, 2)}", "--exclusive").finish()
    scale = (DISTANCES[0][2] - DISTANCES[0][0]) / (max(map(max, DISTANCES)) - DISTANCES[0][0])
    for tres in (usage(job)[".0"], usage(job)[".extern"]):
        assert SIZE <= tres["ic/numa_socket"] <= traffic(tres) <= SIZE + 2 * SLACK
        assert scale * SIZE <= tres["ic/numa_cost"] <= scale * SIZE + SLACK
        assert SIZE <= tres["ic/placed_remote"] <= SIZE + SLACK
        assert tres["ic/placed_local"] <= SLACK
    shelved(job)
    heaviest = max(report(job)["hosts"][0]["matrix"], key=lambda cell: cell["share"])
    assert (heaviest["src"], heaviest["dst"]) == (0, 2)


def test_each_step_has_its_own_reach(rows):
    assert rows[".0"]["ic/numa_local"] >= SIZE and rows[".0"]["ic/placed_local"] >= SIZE
    assert rows[".1"]["ic/numa_die"] >= SIZE and rows[".1"]["ic/placed_remote"] >= SIZE
    assert rows[".0"]["ic/numa_die"] <= SLACK and rows[".1"]["ic/numa_local"] <= SLACK


def test_tasks_that_use_each_others_node_are_remote(rows):
    for step in (".2", ".extern"):
        assert rows[step]["ic/placed_remote"] >= 2 * SIZE and rows[step]["ic/placed_local"] <= SLACK


def test_a_task_on_four_nodes_with_its_memory_on_one_is_a_quarter_local(cluster):
    def is_a_quarter(tres):
        local, remote = tres["ic/placed_local"], tres["ic/placed_remote"]
        return local + remote >= SIZE and local / (local + remote) == pytest.approx(0.25, abs=0.03)

    job = Job(cluster, f"srun --cpu-bind=none --whole -n1 numactl -m 0 {SPREAD}", "--exclusive")
    job.wait_mark("spread")
    wait_for("a look at the threads", lambda: is_a_quarter(live_usage(job, ".0")), 15)
    assert is_a_quarter(usage(job.finish())[".0"])
