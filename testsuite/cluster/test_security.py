# SPDX-License-Identifier: GPL-2.0-or-later
"""What an ordinary user cannot do to the ledger, to other jobs or to their own bill."""
import pytest

from .bounds import fair_share
from .configuration import breakdown
from .job import HOLD, Job
from .models import SAPPHIRE
from .testing import ONE_CORE, cluster_of, let_run
from .waiting import wait_for

USER = "nobody"
AS_USER = f"setpriv --reuid={USER} --regid=nogroup --clear-groups"
FOLDER = "/run/sjoule/node1"


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(SAPPHIRE, **breakdown("cgroup")) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def readable(cluster):
    """The files of sjoule that the user can read while root's job runs."""
    job = Job(cluster, HOLD, ONE_CORE)
    wait_for("root's figures", lambda: cluster.run(f"ls {FOLDER}/jobs", check=False))
    files = cluster.run(f"{AS_USER} find /run/sjoule /var/lib/sjoule -type f -readable",
                        check=False)
    job.finish()
    return [name.rpartition("/")[2] for name in files.split()]


@pytest.mark.parametrize("attempt", [
    "cat $ledger", "echo >>$ledger", "flock --nonblock $ledger true", "rm -f $ledger",
    "ln $ledger /run/cluster/tmp/link", f"touch {FOLDER}/ledger-9-9", "mkdir /run/sjoule/node2"])
def test_user_cannot_read_write_lock_or_replace_the_ledger(cluster, attempt):
    ledger = cluster.run(f"ls {FOLDER}/ledger-*")
    said = cluster.run(f"ledger={ledger} {AS_USER} sh -c '{attempt}' 2>&1 && echo done",
                       check=False)
    assert said.endswith(("Permission denied", "Operation not permitted"))


def test_user_can_read_only_the_nodes_whole_joules(readable):
    assert set(readable) - {"baselines"} == {"figures"}


@pytest.mark.parametrize("options, script", [
    ("--acctg-freq=task=0,energy=0", "spin sleep 3"),
    ("--acctg-freq=task=65000,energy=65000 --profile=none", "spin sleep 3"),
    ("--propagate=ALL",
     "srun --export=ALL,SLURM_CONF=/dev/null,SLURM_JOB_CPUS_PER_NODE=0 spin sleep 3"),
    ("", "SLURM_ACCTG_FREQ=energy=0 srun --overlap --cpu-bind=none spin sleep 3"),
    ("", "scancel --signal=KILL $SLURM_JOB_ID.extern 2>&-; spin sleep 3"),
    ("", "scancel $SLURM_JOB_ID.extern 2>&-; spin sleep 3"),
    ("", "scancel --signal=STOP $SLURM_JOB_ID.extern 2>&-; spin sleep 3"),
], ids=["no-polls", "rare-polls", "environment", "step", "kill-extern", "cancel-extern",
        "stop-extern"])
def test_user_cannot_lower_their_bill(cluster, options, script):
    job = Job(cluster, f"marked work bash -c '{script}'", f"{ONE_CORE} {options}", USER)
    job.wait_mark()
    let_run(3)
    job.finish()
    # The work of an srun step is not among the script's children.
    bounds = fair_share(SAPPHIRE, job.work(), job.outer(), by_cpus=True)
    assert job.joules() in bounds
    assert job.joules() > SAPPHIRE.idle_watts(job.work().cpus) * job.outer().seconds * 1.05
