# SPDX-License-Identifier: GPL-2.0-or-later
"""Turning sjoule on and off, and replacing its files, under running jobs."""
import os
import shutil
from pathlib import Path

from .bounds import fair_share, whole_node
from .configuration import breakdown
from .job import HOLD, Job, parse_tres
from .models import SAPPHIRE, STEADY
from .testing import ONE_CORE, WHOLE_NODE, cluster_of, let_run, needs_two_cores

SETTING = "AcctGatherEnergyType=acct_gather_energy/sjoule"


def restart(cluster, edit="true"):
    node = cluster.nodes[0]
    node.slurmd.stop()
    cluster.slurmctld.stop()
    cluster.run(edit)
    cluster.start_slurmctld()
    node.start_slurmd()


@needs_two_cores
def test_jobs_run_through_turning_it_on_and_off(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, AcctGatherEnergyType=None))
    older = Job(cluster, f"spin {HOLD}", ONE_CORE)
    older.wait_mark()
    restart(cluster, f"echo {SETTING} >>/etc/slurm/slurm.conf")
    newer = Job(cluster, HOLD, ONE_CORE)
    newer.wait_mark()
    let_run(2)
    assert (older.finish().sacct("State")[""], older.joules()) == ("COMPLETED", 0)
    restart(cluster, "sed -i /^AcctGatherEnergyType/d /etc/slurm/slurm.conf")
    let_run(2)
    assert newer.finish().joules() in fair_share(SAPPHIRE, newer.work(), newer.outer())
    assert older.output() + newer.output() == ""


def test_job_runs_through_turning_the_breakdown_on(stack):
    cluster = stack.enter_context(cluster_of(STEADY))
    job = Job(cluster, f"{HOLD}; srun -n1 sleep 2", WHOLE_NODE)
    job.wait_mark()
    lines = " ".join(f"{key}={value}" for key, value in breakdown("cgroup").items())
    restart(cluster, "sed -i /^JobAcctGatherType/d /etc/slurm/slurm.conf; "
                     f"printf '%s\\n' {lines} >>/etc/slurm/slurm.conf")
    let_run(2)
    assert job.finish().joules() in whole_node(job)
    assert job.output() == ""
    assert parse_tres(job.sacct("TRESUsageInTot")[".0"])["ic/joules_cpu"] > 0


def test_job_runs_through_an_upgrade(stack, tmp_path, monkeypatch):
    prefix = Path(shutil.copytree(os.environ["SJOULE_PREFIX"], tmp_path / "prefix", symlinks=True))
    monkeypatch.setenv("SJOULE_PREFIX", str(prefix))
    cluster = stack.enter_context(cluster_of(STEADY))
    job = Job(cluster, f"{HOLD}; srun -n1 sleep 2", WHOLE_NODE)
    job.wait_mark()
    for plugin in prefix.glob("lib/slurm/*.so"):
        Path(shutil.copy(plugin, tmp_path / "new")).replace(plugin)
    # To the new daemons, a ledger of another layout is one with another name.
    restart(cluster, "cd /run/sjoule/node1; mv ledger-* ledger-0-old")
    let_run(3)
    assert job.finish().joules() in whole_node(job)
    assert job.joules(".0") > 0
