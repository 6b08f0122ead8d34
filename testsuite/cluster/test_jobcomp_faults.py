# SPDX-License-Identifier: GPL-2.0-or-later
"""Each run has one completion record, whatever is killed, rotated or full."""
import random
import signal
import time

import pytest

from .completions import (FOLDER, JOBCOMP, LOG, cancel_held, caught_up, recorders, records, sacct,
                          submit)
from .models import SAPPHIRE
from .slurm import SLURMDBD_PORT
from .testing import cluster_of, containing
from .waiting import wait_for

QUIET = {**JOBCOMP, "Prolog": None, "Epilog": None}


@pytest.fixture(scope="module")
def cluster():
    with cluster_of(SAPPHIRE, **QUIET) as cluster:
        yield cluster


def kill_recorder(cluster):
    (pid,) = wait_for("the recorder", lambda: recorders(cluster))
    cluster.run(f"kill -9 {pid}")


def kill_slurmdbd(cluster):
    cluster.run("kill -9 $(pgrep -x slurmdbd)")


def start_slurmdbd(cluster):
    cluster.sandbox.start("slurmdbd", ["slurmdbd", "-D"])
    wait_for("slurmdbd", lambda: cluster.listens(SLURMDBD_PORT))


def wait_logged(cluster, text):
    return wait_for(f"'{text}'", lambda: containing(text, cluster.controller_log()))


def test_recorder_killed_and_slurmctld_reconfigured(cluster):
    job = submit(cluster, "", "sleep 1")
    cancel_held(cluster, 3)
    kill_recorder(cluster)
    cancel_held(cluster, 3)
    cluster.run("scontrol reconfigure")
    cancel_held(cluster, 3)
    (record,) = [record for record in caught_up(cluster) if record["job_id"] == job]
    assert [str(job), str(record["joules"])] in sacct(cluster, "JobIDRaw,ConsumedEnergyRaw")
    assert len(recorders(cluster)) == 1


def test_slurmctld_killed_before_it_saves_its_notes(cluster):
    """A folder in the place of the file keeps the notes in memory."""
    cluster.slurmctld.stop()  # or it could forget an earlier job's end, and give it another
    cluster.start_slurmctld()
    cluster.run(f"rm -f {FOLDER}/notes; mkdir {FOLDER}/notes")
    cancel_held(cluster, 3)
    wait_logged(cluster, f"cannot write {FOLDER}/notes")
    wait_for("slurmdbd", lambda: "DBD Agent queue size: 0" in cluster.run("sdiag"))
    cluster.slurmctld.stop(signal.SIGKILL)
    wait_for("the recorder to end", lambda: not recorders(cluster))
    cluster.run(f"rmdir {FOLDER}/notes")
    time.sleep(1)  # it may use the ids again, and only the submit time tells the jobs apart
    cluster.start_slurmctld()
    cluster.run("scancel --user=root")  # those whose end slurmctld has forgotten
    caught_up(cluster)


def test_rotation_and_a_torn_line(cluster):
    for rotate in (f"mv {LOG} {LOG}.3", f"cp {LOG} {LOG}.2; : >{LOG}",
                   f"printf '{{\"version\":1,\"clu' >>{LOG}; chmod 644 {LOG}"):
        cancel_held(cluster, 2)
        caught_up(cluster)
        cluster.run(rotate)
    cancel_held(cluster, 2)
    written = caught_up(cluster)
    assert cluster.run(f"stat -c %a {LOG}") == "640"
    assert sacct(cluster, "JobIDRaw", "-c") == [[str(record["job_id"])] for record in written]


def test_slurmdbd_killed(cluster):
    kill_slurmdbd(cluster)
    job = submit(cluster, "", "sleep 1")
    cancel_held(cluster, 3)
    wait_logged(cluster, "completion records wait: cannot reach slurmdbd")
    start_slurmdbd(cluster)
    (record,) = [record for record in caught_up(cluster) if record["job_id"] == job]
    assert record["joules"] > 0


@pytest.mark.slow
def test_full_disk(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, **QUIET))
    cluster.slurmctld.stop()  # it sees only the mounts that were there at its start
    cluster.run(f"mkdir -p {LOG.parent}; mount -t tmpfs -o size=8k tmpfs {LOG.parent}")
    cluster.start_slurmctld()
    cancel_held(cluster, 20)
    wait_logged(cluster, f"cannot write {LOG}: No space left on device")
    assert 0 < len(records(cluster)) < 20
    cluster.run(f"mount -o remount,size=1m {LOG.parent}")
    assert len(caught_up(cluster)) == len(cluster.path(LOG).read_text().splitlines()) == 20


@pytest.mark.slow
def test_recorder_killed_again_and_again(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, **QUIET))
    submit(cluster, "--array=1-30")
    chance = random.Random(1)
    for _ in range(10):
        cancel_held(cluster, 10)
        time.sleep(chance.uniform(1, 2))
        kill_recorder(cluster)
    assert len(caught_up(cluster)) == 130


@pytest.mark.slow
def test_an_end_that_slurm_itself_loses_is_recorded(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, MinJobAge=2, **QUIET))
    cluster.slurmctld.stop()  # 26.05 starts after a kill only if it has once saved all its state
    cluster.start_slurmctld()
    job = submit(cluster, "", "sleep 600")
    wait_for("the job in sacct", lambda: sacct(cluster, "State") == [["RUNNING"]])
    kill_slurmdbd(cluster)
    cluster.run(f"scancel {job}")
    cancel_held(cluster)
    wait_for("slurmctld to forget them", lambda: not cluster.run("squeue -h -t all"), 180)
    time.sleep(8)  # for it to save that
    cluster.slurmctld.stop(signal.SIGKILL)
    start_slurmdbd(cluster)
    cluster.start_slurmctld()
    wait_for("two records", lambda: len(records(cluster)) == 2, 180)
    ran, held = [(record["user"], record["state"], record["joules"], record["reason"])
                 for record in records(cluster)]
    # Slurm may also close the row that it finds open, which leaves it without usage.
    assert ran in [("root", "UNKNOWN", None, "not_in_database"),
                   ("root", "CANCELLED", None, "no_usage")]
    assert held == (None, "UNKNOWN", None, "not_in_database")


@pytest.mark.slow
def test_node_failure_gives_null_and_a_reason(stack):
    cluster = stack.enter_context(cluster_of(SAPPHIRE, **QUIET))
    submit(cluster, "--no-requeue", "sleep 600")
    wait_for("the job in sacct", lambda: sacct(cluster, "State") == [["RUNNING"]])
    cluster.nodes[0].slurmd.stop(signal.SIGKILL)
    cluster.run("scontrol update node=node1 state=down reason=test")
    (record,) = caught_up(cluster)
    assert (record["state"], record["joules"], record["reason"]) == ("NODE_FAIL", None, "no_usage")


@pytest.mark.slow
def test_backup_controller_takes_over_and_hands_back(stack):
    cluster = stack.enter_context(cluster_of(
        SAPPHIRE, SlurmctldHost="node1(127.0.0.1)\nSlurmctldHost=spare(127.0.0.2)",
        SlurmctldTimeout=10, CommunicationParameters="NoCtldInAddrAny", **QUIET))
    if cluster.run("sinfo -V").split()[1].startswith("26.05"):
        pytest.skip("a backup of 26.05 sends slurmdbd nothing here, with or without the plugin")
    cluster.sandbox.start("backup", ["unshare", "--uts", "--mount", "sh", "-ec", """
        echo 127.0.0.2 spare | cat - /etc/hosts >/run/hosts; mount --bind /run/hosts /etc/hosts
        cd /etc/slurm; echo SlurmctldPidFile=/run/spare.pid | cat slurm.conf - >spare.conf
        hostname spare; exec slurmctld -D -f /etc/slurm/spare.conf"""])
    wait_for("the backup", lambda: cluster.run("scontrol ping", check=False).count("UP") == 2)
    cancel_held(cluster, 3)
    caught_up(cluster)
    (first,) = recorders(cluster)
    cancel_held(cluster, 3)
    cluster.run("scontrol takeover")
    cancel_held(cluster, 3)
    assert len(caught_up(cluster)) == 9
    (second,) = recorders(cluster)
    cancel_held(cluster, 3)
    cluster.start_slurmctld()
    wait_for("the primary's recorder", lambda: set(recorders(cluster)) - {second})
    cancel_held(cluster, 3)
    assert len(caught_up(cluster)) == 15
    (third,) = recorders(cluster)
    assert len({first, second, third}) == 3


@pytest.mark.slow
def test_no_slurmdbd_and_no_such_plugin_are_named_and_survived(stack):
    cluster = stack.enter_context(cluster_of(
        SAPPHIRE, sjoule_conf=["JobCompForward=jobcomp/nothing"], AccountingStorageType=None,
        JobCompType="jobcomp/sjoule"))
    cluster.run("srun true")
    assert containing("writes no records without slurmdbd", cluster.controller_log())
    assert containing("cannot load jobcomp/nothing", cluster.controller_log())
    assert not recorders(cluster)
