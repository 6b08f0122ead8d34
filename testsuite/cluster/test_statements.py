# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule report from slurmdbd, against sacct, with accounts and under PrivateData."""
import collections
import csv
import json
import os
import time
from datetime import datetime, timedelta, timezone
from pathlib import Path

import pytest

from .configuration import Configuration, breakdown
from .history import CLIENT, EXTERN_STEP, PastJob, fill, made_up, sql
from .job import HOLD, Job
from .slurm import running
from .testing import ONE_CORE
from .waiting import wait_for

PARENTS = {"science": "root", "physics": "science", "biology": "science", "arts": "root"}
# Slurm 26.05 gives the user nobody no association.
OWNERS = [("sys", "physics"), ("daemon", "biology"), ("daemon", "science"), ("bin", "arts")]
END = datetime.now(timezone.utc).replace(day=1, hour=0, minute=0, second=0, microsecond=0)
START = (END - timedelta(days=1)).replace(day=1)
MONTH, SINCE = f"{START:%Y-%m}", f"-S {START:%F}"
PRIVATE = "jobs,usage,users,accounts"


@pytest.fixture(scope="module")
def cluster():
    """Made-up jobs last month, one more across the end of 2023, and two real ones."""
    prefix = Path(os.environ["SJOULE_PREFIX"]).resolve()
    dbd = Configuration(prefix).render("")["slurmdbd.conf"] + f"PrivateData={PRIVATE}\n"
    with running(Configuration(
            prefix, slurm_conf={**breakdown("cgroup"), "PrivateData": PRIVATE}, accounts=True,
            files={"slurmdbd.conf": dbd, "sjoule.conf": "EnergyPrice=0.25\n"})) as cluster:
        cluster.run("\n".join(
            [f"sacctmgr -i add account {name} parent={up}" for name, up in PARENTS.items()] +
            [f"sacctmgr -i add user {user} account={account}" for user, account in OWNERS]))
        jobs = [Job(cluster, "srun sleep 1", f"{ONE_CORE} -A {account}", user)
                for user, account in OWNERS[:2]]
        start, new_year = int(START.timestamp()), 1704067200
        fill(cluster, [*made_up(400, start, int(END.timestamp()), OWNERS),
                       PastJob(900_000, start, start + 60, None, "bin", "arts", "old"),
                       PastJob(900_001, new_year - 100, new_year + 200, 3000)])
        for job in jobs:
            job.finish()
        # A short job's row is complete before it has the times that a range is matched with.
        wait_for("the jobs in a range", lambda: {job.id for job in jobs} <= set(
            cluster.run("sacct -aXnP -S now-1hour -o JobID").split()))
        yield cluster


def as_user(cluster, user, command):
    return cluster.run(f"TZ=UTC setpriv --reuid={user} --regid=$(id -g {user}) --clear-groups"
                       f" {command}")


def report(cluster, arguments, user="root"):
    return json.loads(as_user(cluster, user, f"sjoule report --json {arguments}"))


def sacct_joules(cluster, field, arguments=SINCE, user="root"):
    sums = collections.Counter()
    for line in as_user(cluster, user, f"sacct -aXDnP {arguments}"
                        f" -o {field},ConsumedEnergyRaw").splitlines():
        name, joules = line.split("|")
        sums[name] += int(joules or 0)
    return {name: joules or None for name, joules in sums.items()}


def joules_by(rows, key):
    return {row[key]: row["joules"] for row in rows}


@pytest.mark.parametrize("key", ["user", "account", "partition", "qos"])
def test_totals_equal_the_sum_of_sacct(cluster, key):
    statement = report(cluster, f"{SINCE} --by {key}")
    expected = sacct_joules(cluster, key)
    assert joules_by(statement["rows"], key) == expected
    total = statement["total"]
    assert total["joules"] == sum(filter(None, expected.values()))
    assert total["joules"] == total["joules_cpu"] + total["joules_dram"]
    assert (total["jobs"], total["jobs_unmeasured"]) == (403, 1)
    assert total["cost"] == pytest.approx(total["kwh"] / 4)


@pytest.mark.parametrize("arguments", ["", "-u root,daemon,sys", "-M all"])
def test_a_user_sees_only_their_own_jobs(cluster, arguments):
    own = {"sys": sacct_joules(cluster, "user")["sys"]}
    assert sacct_joules(cluster, "user", user="sys") == own
    statement = report(cluster, f"{SINCE} --by account,user {arguments}", "sys")
    assert joules_by(statement["rows"], "user") == own
    assert set(joules_by(statement["tree"], "account").values()) == {own["sys"]}
    assert report(cluster, f"{MONTH} -A biology", "sys")["rows"] == []


def test_accounts_add_up_along_the_tree(cluster):
    own = sacct_joules(cluster, "account", f"{SINCE} -E {END:%F}")
    science = own["science"] + own["physics"] + own["biology"]
    tree = report(cluster, f"{MONTH} --by account")["tree"]
    assert [(each["account"], each["parent"], each["joules"]) for each in tree] == [
        ("root", None, science + own["arts"]), ("arts", "root", own["arts"]),
        ("science", "root", science), ("biology", "science", own["biology"]),
        ("physics", "science", own["physics"])]
    assert report(cluster, f"{MONTH} -A science")["total"]["joules"] == science
    assert report(cluster, f"{MONTH} -A science --flat")["total"]["joules"] == own["science"]
    table = as_user(cluster, "root", f"sjoule report {MONTH} --by account")
    assert "\n  science " in table and "\n    (own jobs) " in table and "\n    physics " in table
    rows = csv.DictReader(as_user(cluster, "root", f"sjoule report {MONTH} -b account --csv")
                          .splitlines())
    assert "root/science/physics" in [row["account_path"] for row in rows]


def test_a_job_across_the_edge_is_prorated(cluster):
    totals = [report(cluster, period)["total"] for period in ("2023-12", "2024-01")]
    assert [(total["joules"], total["joules_cpu"]) for total in totals] == [
        (1000, 875), (2000, 1750)]


def test_many_jobs_count_once_each(cluster):
    """Enough for several connections, with some across each edge of February 2022."""
    first, last, edges = 1643673600, 1646092800, ("2022-01", "2022-02", "2022-03")
    jobs = [PastJob(job.id + 10_000, job.start, job.end, job.joules)
            for job in made_up(3000, first - 9000, first + 9000)]
    jobs += [PastJob(910_000, first - 10, last + 10, 7000), PastJob(910_001, last, last, 5)]
    fill(cluster, jobs)
    total = report(cluster, "2022")["total"]
    assert (total["jobs"], total["joules"]) == (len(jobs), sum(job.joules for job in jobs))
    assert sum(report(cluster, month)["total"]["joules"] for month in edges) == total["joules"]


@pytest.mark.parametrize("year, joules, same_start", [
    (2018, (None, 1000), False), (2019, (None, 1000), True), (2020, (1000, None), False)],
    ids=["22.05", "24.11", "26.05"])
def test_a_shrunk_job_pays_for_all_its_nodes(cluster, year, joules, same_start):
    """Eleven nodes for 90 s and one for 10, in each release's rows, once steps are purged."""
    start, first, resizing = int(datetime(year, 6, 1).timestamp()), 400 * year, 0x2000
    fill(cluster, [PastJob(first, start, start + 90, joules[0]),
                   PastJob(first + 1, start + 90, start + 100, joules[1])])
    sql(cluster, [
        f"delete from sjoule_step_table where job_db_inx in ({first}, {first + 1})",
        f"update sjoule_job_table set state={resizing}, nodes_alloc=11 where id_job={first}",
        f"update sjoule_job_table set id_job={first}, time_start=time_start-{90 * same_start}"
        f" where id_job={first + 1}"])
    total = report(cluster, year)["total"]
    assert (total["jobs_estimated"], total["joules"], total["joules_estimated"]) == (1, 10000, 9000)


def test_sjoule_job_sees_usage_that_arrives_while_it_waits(cluster):
    now, row = int(time.time()) + 60, f"job_db_inx=930000 and id_step={EXTERN_STEP}"
    fill(cluster, [PastJob(930_000, now - 10, now, None)])
    sql(cluster, [f"update sjoule_step_table set tres_usage_in_tot='' where {row}"])
    found = json.loads(cluster.run(f"""
        sjoule job --json 930000 & sleep 1; kill -STOP $!
        {CLIENT} -e "update sjoule_step_table
            set tres_usage_in_tot='3=700', consumed_energy=700 where {row}"
        kill -CONT $!; wait"""))
    sql(cluster, ["delete from sjoule_job_table where id_job=930000"])
    assert found["joules"] == 700


def test_an_unknown_cluster_is_named(cluster):
    assert "there is no cluster sjuole" in cluster.run("! sjoule report -M sjuole 2>&1")
    assert report(cluster, f"{MONTH} -M SJOULE")["total"]["jobs"] == 401


def test_a_running_job_is_counted_as_such(cluster):
    job = Job(cluster, HOLD, f"{ONE_CORE} -A arts", "bin")
    job.wait_mark()
    wait_for("the job in sacct", lambda: job.sacct("State").get("") == "RUNNING")
    total = report(cluster, "-S now-1day", "bin")["total"]
    job.release()
    assert (total["jobs"], total["jobs_running"], total["joules"]) == (1, 1, None)


def test_an_unreachable_slurmdbd_is_named(cluster):
    said = cluster.run("""
        sed '$a AccountingStoragePort=1' /etc/slurm/slurm.conf >$TMPDIR/slurm.conf
        SLURM_CONF=$TMPDIR/slurm.conf sjoule report 2>&1 || echo status $?""")
    assert "slurmdbd" in said and said.endswith("status 1")
