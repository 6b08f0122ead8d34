# SPDX-License-Identifier: GPL-2.0-or-later
"""NUMA figures and profiles of jobs, sampled by first touch, which needs no PMU."""
import json
import os
import pwd
import re
import shlex
import signal
from pathlib import Path

import pytest

from .cgroups import UNIFIED
from .job import HOLD, Job, parse_tres
from .memory_cgroup import PAGES
from .models import SAPPHIRE
from .sandbox import WORK
from .slurm import JOBS
from .testing import cluster_of, containing
from .waiting import wait_for

MIB = 1 << 20
PAGE = os.sysconf("SC_PAGESIZE")
NODES = Path("/sys/devices/system/node")
SHELF = "/var/lib/profiles"
SPOOL = "/run/sjoule/node1/numa"
TRAFFIC = [f"ic/numa_{name}" for name in ("local", "die", "socket", "other")]
TRES = [*TRAFFIC, "ic/numa_cost", "ic/placed_local", "ic/placed_remote", "ic/joules_cpu"]
# Shared memory has no huge pages unless a site asks, so each page is one fault.
TOUCH = """/usr/bin/python3 -Sc 'import mmap, os
m = mmap.mmap(-1, {} << 20); m[::4096] = bytes(len(m) >> 12); os.system("{}")'"""
# What an interpreter or a shell touches besides.
SLACK = 14 * MIB
# The period grows in a burst of faults, which makes the bytes an estimate.
FLOOR = 0.9


def touch(mib, then="true"):
    return TOUCH.format(mib, then)


def numa_cluster(*models, method="faults", tres=TRES, **slurm_conf):
    plugin = Path(os.environ["SJOULE_PREFIX"]).resolve() / "lib/slurm/spank_sjoule.so"
    return cluster_of(*models, sjoule_conf=[f"NumaMethod={method}", f"ProfileDirectory={SHELF}"],
                      files={"plugstack.conf": f"optional {plugin}\n"},
                      JobAcctGatherType="jobacct_gather/sjoule_cgroup",
                      AccountingStorageTRES=",".join(tres), **slurm_conf)


def usage(job):
    return {step: parse_tres(text) for step, text in job.sacct("TRESUsageInTot").items()}


def live_usage(job, step):
    return parse_tres(job.cluster.run(f"sstat -nP --noconvert -j {job.id}{step} -o TRESUsageInTot"))


def traffic(tres):
    return sum(tres[name] for name in TRAFFIC)


def shelved(job, count=1):
    """The paths of the job's final profiles."""
    def find():
        names = job.cluster.run(f"ls {SPOOL}/../../*/numa; find {SHELF} -path '*/{job.id}/*'",
                                check=False).split()
        paths = sorted(name for name in names if name.startswith(SHELF))
        waiting = any(name.startswith(f"{job.id}.") for name in names)
        return paths if len(paths) == count and not waiting else None

    return wait_for(f"job {job.id}'s profiles", find)


def report(job, as_user=""):
    return json.loads(job.cluster.run(f"{as_user} sjoule numa -j {job.id} --json"))


def as_user(name):
    return f"setpriv --reuid={name} --regid=$(id -g {name}) --clear-groups"


def add_memory_node(node):
    """Show the steps a second NUMA node, without CPUs, beside the host's only one."""
    fake = f"/run/{node.name}-nodes"
    node.sandbox.run(f"""
        mkdir -p {fake}/node0 {fake}/node1; cd {fake}
        cp -P {NODES}/node0/cpulist {NODES}/node0/meminfo node0
        ls {NODES}/node0 | grep '^memory[0-9]' | (cd node0; xargs -r mkdir)
        echo 10 20 >node0/distance; echo 20 10 >node1/distance; echo >node1/cpulist
        nsenter -m -t $(cat /run/slurmd-{node.name}.pid) mount --bind {fake} {NODES}""")


simulates_nodes = not UNIFIED and len(list(NODES.glob("node[0-9]*"))) == 1


@pytest.fixture(scope="module")
def cluster():
    """node2 has no energy sensor, unless the host has."""
    scheduler = "batch_sched_delay=0,sched_interval=1,sched_min_interval=0,bf_interval=1"
    with numa_cluster(SAPPHIRE, None, AuthInfo="cred_expire=5",
                      SchedulerParameters=scheduler) as cluster:
        if simulates_nodes:
            add_memory_node(cluster.nodes[0])
        yield cluster


@pytest.fixture(scope="module")
def stepped(cluster):
    """A job of two steps at once and a very short one, with its live figures."""
    job = Job(cluster, f"""
        srun --overlap {touch(64, f"mark first; {HOLD}")} &
        wait_step() {{ until [ -e {JOBS}/$SLURM_JOB_ID.node1.$1 ]; do sleep 0.1; done; }}
        wait_step first
        srun --overlap {touch(32)}
        srun --overlap ls -l /proc/self/fd >{JOBS}/descriptors
        mark steps; wait""", "-w node1 -n1", user="nobody")
    job.wait_mark("steps")
    wait_for("live figures", lambda: "ic/numa_local" in live_usage(job, ".extern"))
    job.live = live_usage(job, ".0")
    wait_for("an early copy", lambda: cluster.run(f"find {SHELF} -name '*.profile'", check=False))
    job.readers = {user: cluster.run(f"{as_user(user)} cat {SPOOL}/{job.id}.*.live | wc -c")
                   for user in ("nobody", "daemon")}
    return job.finish()


def test_each_step_gets_its_own_samples_and_the_job_all(stepped):
    rows = usage(stepped)
    assert 64 * MIB * FLOOR <= traffic(rows[".0"]) <= 64 * MIB + SLACK
    assert 32 * MIB * FLOOR <= traffic(rows[".1"]) <= 32 * MIB + SLACK
    assert 0 < traffic(rows[".2"]) <= SLACK
    steps = sum(traffic(rows[step]) for step in (".batch", ".0", ".1", ".2"))
    assert steps <= traffic(rows[".extern"]) <= steps + SLACK
    assert 64 * MIB * FLOOR <= traffic(stepped.live) <= traffic(rows[".0"])


def test_a_job_sees_nothing_of_it(stepped):
    assert stepped.output() == ""
    listing = stepped.cluster.path(JOBS / "descriptors").read_text()
    assert re.findall(r"(\d+) -> (?!/proc)", listing) == ["0", "1", "2"]


@pytest.mark.skipif(not simulates_nodes, reason="needs cgroup v1 and a single NUMA node")
def test_placement_comes_from_the_tasks_cgroups(stepped):
    for tres in (usage(stepped)[".0"], stepped.live):
        assert (tres["ic/placed_local"], tres["ic/placed_remote"]) == tuple(PAGE * n for n in PAGES)
    # The script and two steps at most, and not the sum of every step's peak.
    assert usage(stepped)[".extern"]["ic/placed_local"] // (PAGE * PAGES[0]) in (2, 3)


def test_a_profile_is_for_its_owner_alone(stepped):
    assert int(stepped.readers["nobody"]) > 0
    assert int(stepped.readers["daemon"]) == 0
    (path,) = shelved(stepped)
    status = stepped.cluster.path(path).stat()
    assert (status.st_uid, status.st_mode & 0o777) == (pwd.getpwnam("nobody").pw_uid, 0o400)
    assert report(stepped, as_user("nobody"))["memory_samples"] > 0


def test_every_node_counts_and_keeps_a_profile(cluster):
    job = Job(cluster, f"srun {touch(32)}", "-N2 -n2").finish()
    assert 64 * MIB * FLOOR <= traffic(usage(job)[".0"]) <= 64 * MIB + 2 * SLACK
    assert [Path(path).name.split(".")[0] for path in shelved(job, 2)] == ["node1", "node2"]


def test_a_job_can_opt_out_on_every_node(cluster):
    job = Job(cluster, f"srun {touch(8)}; mark touched; {HOLD}", "-N2 -n2 --numa-sampling=OFF")
    job.wait_mark("touched")
    assert cluster.run("ls -l /proc/[0-9]*/fd | grep -c perf_event", check=False) == "0"
    assert not any(name in tres for tres in usage(job.finish()).values() for name in TRAFFIC)
    assert job.output() == ""


def test_srun_takes_the_option_for_a_job_of_its_own(cluster):
    count = "sh -c 'ls -l /proc/[0-9]*/fd 2>&1 | grep -c perf_event; true'"
    assert cluster.run(f"srun -w node1 --numa-sampling=off {count}") == "0"
    assert cluster.run(f"srun -w node1 --numa-sampling=on {count}") != "0"


def test_first_touches_stay_out_of_the_tres_of_a_site_that_samples_traffic(cluster):
    conf = cluster.path(cluster.run("dirname ${SLURM_CONF:-/etc/slurm/slurm.conf}")) / "sjoule.conf"
    text = conf.read_text()
    conf.write_text(text.replace("NumaMethod=faults", "NumaMethod=auto"))
    try:
        job = Job(cluster, touch(8), "-w node1 --numa-sampling=faults").finish()
    finally:
        conf.write_text(text)
    assert not any(name in tres for tres in usage(job).values() for name in TRAFFIC)
    shelved(job)
    assert report(job)["memory_samples"] >= 8 * MIB / PAGE * FLOOR


def test_a_running_job_is_sampled_on_request(cluster):
    job = Job(cluster, "mark busy; until flock -sn $GATE true; do sleep 0.05; done",
              "-w node1 --numa-sampling=off", user="nobody")
    job.wait_mark("busy")
    found = json.loads(cluster.run(f"""(while :; do id; done) >/dev/null & trap "kill $!" EXIT
        nsenter -m -t $(cat /run/slurmd-node1.pid) $(command -v sjoule) numa -j {job.id} -d 1 \
            --method faults --json"""))
    job.finish()
    commands = {process["command"] for process in found["processes"]}
    assert "flock" in commands and "id" not in commands


def test_tasks_and_components_are_named_as_in_sacct(cluster):
    array = Job(cluster, "true", "-w node1 --array=1-2")
    mixed = Job(cluster, "true", "-w node1 : -w node2")
    wait_for("the jobs to end", lambda: not cluster.run("squeue -h"))
    wait_for("slurmdbd to catch up", lambda: "DBD Agent queue size: 0" in cluster.run("sdiag"))
    for name in f"{array.id}_1", f"{array.id}_2", f"{mixed.id}+1":
        shown = wait_for(name, lambda: cluster.run(f"sjoule numa -j {name} --json", check=False))
        # Only now: a short task's row gets its array id some seconds after its end.
        raw = dict(line.split("|") for line in cluster.run("sacct -XnP -o JobID,JobIDRaw").split())
        assert json.loads(shown)["job_id"] == int(raw[name])
    assert "no such job" in cluster.run(f"! sjoule numa -j {array.id}_3 2>&1")


@pytest.mark.slow
def test_a_requeued_job_keeps_its_wish_and_a_profile_of_each_run(cluster):
    job = Job(cluster, """[ "$SLURM_RESTART_COUNT" ] || { mark first; sleep 600; }
        mark second""", "-w node1 --requeue --numa-sampling=off")
    job.wait_mark("first")
    cluster.run(f"scontrol requeue {job.id}")
    job.wait_mark("second")
    job.finish()
    (host,) = report(job)["hosts"]
    assert shelved(job, 2)[1].endswith(f".{host['start_time']}.profile")
    assert "--numa-sampling=off" in host["not_sampled"]


def test_the_option_is_checked_and_is_for_whole_jobs(cluster):
    refusal = cluster.run("sbatch --numa-sampling=maybe --wrap=true 2>&1 || echo refused")
    assert "on|off|" in refusal and refusal.endswith("refused")
    said = cluster.run("salloc -Q -w node2 srun --numa-sampling=off true 2>&1")
    assert "give it to sbatch" in said


def test_without_a_pmu_nothing_is_claimed_and_no_page_table_is_walked(cluster):
    node = cluster.nodes[0]
    tracer = cluster.sandbox.start("strace", [
        "sh", "-c", f"exec strace -f -e trace=openat -o {JOBS}/opened"
        " -p $(cat /run/slurmd-node1.pid)"])
    wait_for("strace", lambda: "attached" in tracer.log.read_text())
    method = "ibs" if Path("/sys/bus/event_source/devices/arm_spe_0").exists() else "spe"
    jobs = [Job(cluster, touch(8, "sleep 1"), f"-w node1 -n1 --numa-sampling={wish}")
            for wish in (method, "on")]
    unsampled, sampled = (usage(job.finish())[".extern"] for job in jobs)
    tracer.stop()
    assert not set(unsampled) & set(TRAFFIC) and "ic/joules_cpu" in unsampled
    assert "ic/placed_local" in unsampled or not simulates_nodes
    assert traffic(sampled) >= 8 * MIB * FLOOR
    opened = cluster.path(JOBS / "opened").read_text()
    assert "memory.numa_stat" in opened and not re.search(r"smaps|numa_maps", opened)
    assert not containing("error: sjoule", node.log())


def test_a_hung_folder_delays_no_job_and_loses_no_profile(cluster):
    frozen = "/run/frozen"
    server = cluster.sandbox.start("frozen", ["sh", "-ec", f"""mkdir {frozen}
        cp -a /dev/fuse {WORK}/node1/dev
        exec nsenter -m -t $(cat /run/slurmd-node1.pid) /usr/bin/python3 -B \
            -m {__package__}.memory_cgroup {frozen}"""])
    inside = "nsenter -m -t $(cat /run/slurmd-node1.pid) sh -ec "
    wait_for("the file system", lambda: cluster.run(f"{inside} 'ls {frozen}/tasks'", check=False))
    cluster.run(inside + shlex.quote(f"mkdir -p {SHELF}; mount --bind {frozen} {SHELF}"))
    os.kill(server.pid, signal.SIGSTOP)
    try:
        first = Job(cluster, "true", "-w node1").finish()
        wait_for("a stuck write", lambda: "sjoule-shelve" in cluster.run(
            "cat /proc/$(cat /run/slurmd-node1.pid)/task/*/comm", check=False))
        second = Job(cluster, "srun true", "-w node1").finish()
    finally:
        for pid in (server.pid, server.nsenter.pid):  # nsenter stops with its child
            os.kill(pid, signal.SIGCONT)
        cluster.run(f"{inside} 'umount -l {SHELF}'")
    assert set(second.sacct("State").values()) == {"COMPLETED"}
    assert shelved(first) and shelved(second)
