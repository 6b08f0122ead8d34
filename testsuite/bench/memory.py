# SPDX-License-Identifier: GPL-2.0-or-later
"""A memory-bound job on every CPU, with the whole suite on and off.

Two processes differ by more than the goal through where their pages lie. So one job runs
throughout, and "off" stops slurmd and the job's slurmstepds, with all of sjoule inside them.
That charges sjoule with Slurm's own background work too.
"""
import contextlib
import struct
import time
from collections.abc import Iterator

from cluster.job import Job
from cluster.slurm import JOBS, Cluster
from cluster.topology import CPUS
from cluster.waiting import wait_for

from .measure import judge_slowdown
from .plain import WHOLE_SUITE, plain_cluster

PAIRS = 20
PHASE_SECONDS = 1.0  # a tick of the meter
COPY = f"""
import itertools, mmap, os, struct
progress = mmap.mmap(os.open("progress", os.O_RDWR), 0)
at = 64 * int(os.environ["SLURM_PROCID"])
size, piece = max((1 << 30) // {len(CPUS)}, 64 << 20), 1 << 20
source, target = memoryview(bytearray(b"x") * size), memoryview(bytearray(size))
for count in itertools.count():
    start = count * piece % (size - piece)
    target[start:start + piece] = source[start:start + piece]
    struct.pack_into("Q", progress, at, count)
"""


def copied_mib(cluster: Cluster) -> list[int]:
    text = cluster.path(JOBS / "progress").read_bytes()
    return [count for (count,) in struct.iter_unpack("Q56x", text)]


def mib_per_second(cluster: Cluster) -> float:
    before, began = sum(copied_mib(cluster)), time.monotonic()
    time.sleep(PHASE_SECONDS)
    return (sum(copied_mib(cluster)) - before) / (time.monotonic() - began)


def threads_cpu_seconds(cluster: Cluster) -> float:
    text = cluster.run("for task in $(grep -ls ^sjoule- /proc/*/task/*/comm); do"
                       " cat ${task%comm}schedstat; done")
    return 1e-9 * sum(int(line.split()[0]) for line in text.splitlines())


@contextlib.contextmanager
def suite_stopped(cluster: Cluster, steps: str) -> Iterator[None]:
    with cluster.nodes[0].slurmd.paused():
        cluster.run(f"kill -STOP {steps}")
        yield
        cluster.run(f"kill -CONT {steps}")


def main() -> None:
    ratios = []
    with plain_cluster(WHOLE_SUITE) as cluster:
        cluster.path(JOBS / "copy_memory.py").write_text(COPY)
        cluster.path(JOBS / "progress").write_bytes(bytes(64 * len(CPUS)))
        job = Job(cluster, f"srun -n{len(CPUS)} /usr/bin/python3 copy_memory.py",
                  f"--exclusive -n{len(CPUS)}")
        wait_for("the job's memory", lambda: min(copied_mib(cluster)) > 2048)
        steps = cluster.run("pgrep -d ' ' -f ^slurmstepd")
        used = -threads_cpu_seconds(cluster)
        for _ in range(PAIRS):
            with suite_stopped(cluster, steps):
                off = mib_per_second(cluster)
            ratios.append(off / mib_per_second(cluster))
        used += threads_cpu_seconds(cluster)
        assert job.live_joules(), "the job was not metered"
    print(f"The job copies {off / 1024:.1f} GiB a second. sjoule's threads took"
          f" {100 * used / (PAIRS * PHASE_SECONDS * len(CPUS)):.3f}% of its CPUs' time.")
    judge_slowdown("a memory-bound job, under 0.5% slower", 0.5, ratios)


if __name__ == "__main__":
    main()
