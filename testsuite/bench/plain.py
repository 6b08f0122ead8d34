# SPDX-License-Identifier: GPL-2.0-or-later
"""Clusters whose sensors are plain files, so that the simulator's own cost stays out."""
import contextlib
import os
import struct
import sys
import threading
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from cluster.completions import JOBCOMP
from cluster.configuration import FIRST_SLURMD_PORT, Configuration
from cluster.models import SAPPHIRE
from cluster.sandbox import WORK
from cluster.slurm import Cluster, running
from cluster.topology import CPUS
from cluster.waiting import wait_for

PREFIX = Path(os.environ["SJOULE_PREFIX"])
MODEL = replace(SAPPHIRE, interfaces=("msr",))
NUMA_TRES = "numa_local numa_die numa_socket numa_other numa_cost placed_local placed_remote"
NO_PLUGIN = Configuration(PREFIX, [MODEL], {"AcctGatherEnergyType": "acct_gather_energy/none"})
ENERGY_ONLY = Configuration(PREFIX, [MODEL])
WHOLE_SUITE = Configuration(
    PREFIX, [MODEL],
    {**JOBCOMP, "AccountingStorageTRES": ",ic/".join(
        [str(JOBCOMP["AccountingStorageTRES"]), *NUMA_TRES.split()])},
    files={"plugstack.conf": f"optional {PREFIX}/lib/slurm/spank_sjoule.so\n",
           "sjoule.conf": "ProfileDirectory=/var/lib/profiles\n"})

FOLDER = WORK / "plain"
UNITS, PACKAGE, DRAM = 0x606, 0x611, 0x619


def _count(msr: int, stop: threading.Event) -> None:
    began = time.monotonic() - 100
    os.pwrite(msr, struct.pack("<Q", MODEL.unit_bits << 8 | 3), UNITS)
    while not stop.is_set():
        counts = (time.monotonic() - began) * 2**MODEL.unit_bits
        for register, watts in ((PACKAGE, 150), (DRAM, 20)):
            os.pwrite(msr, struct.pack("<Q", int(watts * counts) % 2**32), register)
        stop.wait(0.25)


def _restart_on_plain_files(cluster: Cluster) -> None:
    node = cluster.nodes[0]
    node.slurmd.stop()
    node.run(f"""
        cd {FOLDER}; cat /proc/cpuinfo >cpuinfo; rm -rf /run/sjoule
        for cpu in {" ".join(map(str, CPUS))}; do mkdir -p cpu/$cpu; ln msr cpu/$cpu; done""")
    node.view += ["sh", "-ec", f"""
        mount --bind {FOLDER}/cpu /dev/cpu
        mount --bind {FOLDER}/cpuinfo /proc/cpuinfo
        mount -t tmpfs empty /sys/class
        exec "$@"
        """, node.name]
    node.start_slurmd()
    wait_for("slurmd", lambda: cluster.listens(FIRST_SLURMD_PORT))


@contextlib.contextmanager
def plain_cluster(configuration: Configuration) -> Iterator[Cluster]:
    if os.geteuid() != 0:
        sys.exit("This benchmark needs root, to start a private cluster.")
    stop = threading.Event()
    with running(configuration) as cluster:
        cluster.run(f"mkdir -p {FOLDER} /var/lib/profiles")
        with cluster.path(FOLDER / "msr").open("wb") as msr:
            counter = threading.Thread(target=_count, args=(msr.fileno(), stop))
            counter.start()
            try:
                _restart_on_plain_files(cluster)
                yield cluster
            finally:
                stop.set()
                counter.join()
