# SPDX-License-Identifier: GPL-2.0-or-later
"""Each step reports its own energy, and the job reports all of it once."""
import os

import pytest

from .bounds import Bounds, fair_share, whole_node
from .job import HOLD, Job, parse_tres
from .models import SAPPHIRE
from .testing import ONE_CORE, WHOLE_NODE, cluster_of, containing, let_run, needs_two_cores
from .topology import CORES, CPUS
from .waiting import wait_for

EVERY_CORE = f"-n{len(CORES)} -c{len(CORES[0])}"


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(SAPPHIRE) as cluster:
        yield cluster


def step(name, command, options=f"--exact {ONE_CORE}"):
    """A step with marks just inside it, NAME, and just outside, around-NAME."""
    return f"marked around-{name} srun -J {name} {options} marked {name} {command}"


def joules_by_name(job):
    joules = job.sacct("ConsumedEnergyRaw")
    return {name: int(joules[suffix] or 0) for suffix, name in job.sacct("JobName").items()
            if suffix}


def step_share(job, name):
    return fair_share(SAPPHIRE, job.work(name), job.work(f"around-{name}").truth)


@needs_two_cores
@pytest.mark.cgroups
def test_concurrent_steps_pay_for_themselves(cluster):
    job = Job(cluster, f"{step('busy', 'spin sleep 5')} & {step('asleep', 'sleep 5')}; wait",
              f"{WHOLE_NODE} {EVERY_CORE}").finish()
    joules = joules_by_name(job)
    assert joules["busy"] in step_share(job, "busy")
    assert joules["asleep"] in step_share(job, "asleep")
    assert job.joules() in whole_node(job)
    assert joules["extern"] == job.joules()
    assert joules["batch"] + joules["busy"] + joules["asleep"] <= job.joules() + 2  # rounding


def test_script_does_not_pay_again_for_its_step(cluster):
    job = Job(cluster, f"srun {EVERY_CORE} sleep 3", f"{WHOLE_NODE} {EVERY_CORE}").finish()
    assert job.joules() in whole_node(job)
    assert job.joules(".0") >= 0.96 * 3 * SAPPHIRE.idle_watts(CPUS)
    assert job.joules(".batch") + job.joules(".0") <= job.joules() + 1  # rounding


def test_allocation_without_steps_is_charged(cluster):
    job = Job(cluster, None, WHOLE_NODE)
    node = cluster.nodes[0]
    wait_for("the extern step", lambda: job.live_joules())
    start = node.truth()
    let_run(3)
    held = node.truth() - start
    cluster.run(f"scancel {job.id}")
    job.finish()
    assert set(job.sacct("State")) == {"", ".extern"}
    assert job.joules() in Bounds(held.joules, job.outer().joules)


def test_step_of_a_tenth_of_a_second_is_measured(cluster):
    names = [f"short{number}" for number in range(5)]
    job = Job(cluster, "; ".join(step(name, "spin sleep 0.1") for name in names),
              WHOLE_NODE).finish()
    joules = joules_by_name(job)
    for name in names:
        # /proc/stat counts in hundredths of a second, a tenth of this step.
        share = step_share(job, name)
        assert joules[name] > 0
        assert joules[name] in Bounds(share.low / 2, job.work(f"around-{name}").truth.joules)


@needs_two_cores
def test_step_keeps_its_energy_when_its_highest_task_exits_first(cluster):
    tasks = "sh -c 'sleep 2; [ $SLURM_PROCID = 1 ] || sleep 2'"
    threads = len(CORES[0])
    job = Job(cluster, f"marked around srun -n2 -c{threads} {tasks}", f"-n2 -c{threads}").finish()
    least = 4 * SAPPHIRE.idle_watts(job.work().cpus)
    assert job.joules(".0") in Bounds(least, job.work("around").truth.joules)


def test_many_overlapping_steps_all_get_energy(cluster):
    # Each holds the CPUs with 63 others, so it works a little to owe more than a joule.
    work = "perl -e '1 until (times)[0] >= 0.05'"
    task = f"sh -c 'mark step$SLURM_STEP_ID; {HOLD}; exec \"$@\"' task {work}"
    job = Job(cluster, f"for i in {{1..64}}; do srun --overlap -n1 {task} & done; wait",
              WHOLE_NODE)
    for number in range(64):
        job.wait_mark(f"step{number}")
    job.finish()
    joules = job.sacct("ConsumedEnergyRaw")
    steps = [int(joules[f".{number}"] or 0) for number in range(64)]
    assert min(steps) > 0
    assert sum(steps) <= job.joules() + 32  # rounding
    assert job.joules() in whole_node(job)
    following = Job(cluster, "sleep 2", WHOLE_NODE).finish()
    assert following.joules() in whole_node(following)


def test_slurmd_gains_no_descriptors_or_threads(cluster):
    process = f"/proc/{cluster.nodes[0].slurmd.pid}"

    def held():
        """The least of several looks, as each request in flight has a thread and a socket."""
        looks = []
        for _ in range(10):
            looks.append([len(os.listdir(f"{process}/{kind}")) for kind in ("fd", "task")])
            let_run(0.05)
        return [min(counts) for counts in zip(*looks)]

    Job(cluster, "srun true", WHOLE_NODE).finish()
    before = held()
    job = Job(cluster, "for i in {1..40}; do srun -n1 true; done", WHOLE_NODE).finish()
    assert job.sacct("State")[".39"] == "COMPLETED"
    assert wait_for(f"slurmd to be back at {before} descriptors and threads",
                    lambda: all(now <= then for now, then in zip(held(), before)), 10)


def test_tasks_inherit_no_descriptor_of_the_plugin(cluster):
    job = Job(cluster, "ls -l /proc/$$/fd; srun -n1 ls -l /proc/self/fd", WHOLE_NODE).finish()
    lines = job.output().splitlines()
    assert len(containing(" 0 -> ", lines)) == 2
    for place in ("sjoule", "/dev/cpu", "/sys/", "/proc/stat", "anon_inode"):
        assert containing(place, lines) == []


def test_tres_usage_has_joules_in_and_watts_out(cluster):
    job = Job(cluster, "spin sleep 4", WHOLE_NODE).finish()
    bounds, inner, outer = whole_node(job), job.work().truth, job.outer()
    assert parse_tres(job.sacct("TRESUsageInTot")[".extern"])["energy"] == job.joules()
    assert job.joules() in bounds
    watts = parse_tres(job.sacct("TRESUsageOutAve")[".extern"])["energy"]
    assert watts in Bounds(inner.joules / outer.seconds, outer.joules / inner.seconds)


@pytest.mark.cgroups
def test_cancelled_job_is_charged_until_its_slow_script_ends(cluster):
    job = Job(cluster, "trap 'sleep 3; exit' TERM; sleep 600 & mark ready; wait", WHOLE_NODE)
    job.wait_mark("ready")
    let_run(1)
    cluster.run(f"scancel {job.id}")
    job.finish()
    assert job.sacct("State")[""].startswith("CANCELLED")
    assert job.joules() in whole_node(job)
