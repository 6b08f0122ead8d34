# SPDX-License-Identifier: GPL-2.0-or-later
"""Finished jobs with made-up energy, put straight into a test cluster's database."""
import itertools
import pwd
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from .sandbox import TEMPORARY
from .slurm import DATABASE, Cluster

CLIENT = f"mariadb --no-defaults --skip-ssl -S {DATABASE}/socket slurm_acct_db"
FIRST_JOB_ID = 1_000_000
BATCH_STEP, EXTERN_STEP = -5, -4
COMPLETED = 3
JOB_COLUMNS = ("job_db_inx, id_job, job_name, id_user, id_assoc, account, `partition`, id_qos,"
               " state, time_submit, time_eligible, time_start, time_end, nodes_alloc, nodelist,"
               " cpus_req, het_job_offset, kill_requid, tres_req, tres_alloc")
STEP_COLUMNS = ("job_db_inx, id_step, step_name, state, time_start, time_end, nodes_alloc,"
                " nodelist, task_cnt, kill_requid, consumed_energy, tres_alloc,"
                " tres_usage_in_tot, tres_usage_in_ave, tres_usage_in_max, tres_usage_in_min")


@dataclass(frozen=True)
class PastJob:
    id: int
    start: int  # in Unix time
    end: int
    joules: int | None  # None if it was not measured
    user: str = "root"
    account: str = "root"
    partition: str = "main"


def made_up(count: int, start: int, end: int,
            owners: Sequence[tuple[str, str]] = (("root", "root"),)) -> Iterator[PastJob]:
    """Jobs between two times, the same at each call. An owner is a user and an account."""
    chance = random.Random(count)
    for number in range(count):
        seconds = chance.randint(1, min(4 * 3600, end - start))
        began = chance.randint(start, end - seconds)
        yield PastJob(FIRST_JOB_ID + number, began, began + seconds,
                      seconds * chance.randint(50, 700), *chance.choice(owners))


def sql(cluster: Cluster, statements: Iterable[str]) -> list[list[str]]:
    """The rows that these statements yield, in Slurm's database."""
    file = TEMPORARY / "history.sql"
    with cluster.path(file).open("w") as out:
        out.writelines(f"{statement};\n" for statement in statements)
    text = cluster.run(f"{CLIENT} -BN <{file}")
    return [line.split("\t") for line in text.splitlines()]


def _usage(job: PastJob, joules: int, tres_ids: dict[str, str]) -> str:
    values = {"joules_cpu": joules - joules // 8, "joules_dram": joules // 8,
              "joules_idle": joules // 3, "metered_seconds": job.end - job.start}
    return ",".join([f"1=1000,3={joules}", *(f"{tres_ids[name]}={value}"
                                             for name, value in values.items()
                                             if name in tres_ids)])


def _steps(job: PastJob, tres_ids: dict[str, str]) -> Iterator[tuple[object, ...]]:
    for step, name, share in ((BATCH_STEP, "batch", 10), (EXTERN_STEP, "extern", 1), (0, "a", 2)):
        joules = (job.joules or 0) // share
        usage = "1=1000" if job.joules is None else _usage(job, joules, tres_ids)
        yield (job.id, step, name, COMPLETED, job.start, job.end, 1, "node1", 1, 0, joules,
               "1=1,4=1", *[usage] * 4)


def fill(cluster: Cluster, jobs: Iterable[PastJob]) -> None:
    """Add each job with a batch, an extern and one more step. Its user must exist on the host.
    Add the accounts with sacctmgr first, if the jobs are to belong to associations."""
    tres_ids = {row[0]: row[1] for row in sql(cluster, ["select name, id from tres_table"])}
    associations = {(user, account): number for user, account, number in
                    sql(cluster, ["select user, acct, id_assoc from sjoule_assoc_table"])}

    def row(job: PastJob) -> tuple[object, ...]:
        energy = "" if job.joules is None else f"3={job.joules},"
        return (job.id, job.id, "past", pwd.getpwnam(job.user).pw_uid,
                associations.get((job.user, job.account), 0), job.account, job.partition, 1,
                COMPLETED, job.start, job.start, job.start, job.end, 1, "node1", 1, 0xfffffffe, 0,
                "1=1,4=1", f"1=1,{energy}4=1")

    def inserts() -> Iterator[str]:
        yield "set sql_mode=''"  # the other columns differ between releases
        rest = iter(jobs)
        while batch := list(itertools.islice(rest, 1000)):
            yield f"insert sjoule_job_table ({JOB_COLUMNS}) values " + ",".join(
                str(row(job)) for job in batch)
            yield f"insert sjoule_step_table ({STEP_COLUMNS}) values " + ",".join(
                str(step) for job in batch for step in _steps(job, tres_ids))

    sql(cluster, inserts())
