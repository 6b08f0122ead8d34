# SPDX-License-Identifier: GPL-2.0-or-later
"""What the tests share: a cluster of the sjoule under test, and ways to use it."""
import contextlib
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import pytest

from .configuration import Configuration
from .job import OUTER_MARKS
from .models import Model
from .slurm import Cluster, running
from .topology import CORES
from .waiting import PATIENCE

WHOLE_NODE = "--exclusive"
ONE_CORE = f"-n1 -c{len(CORES[0])}"
needs_two_cores = pytest.mark.skipif(len(CORES) < 2, reason="needs two cores")
# The clusters that are up, whose logs go into the report of a failure.
active: list[Cluster] = []


@contextlib.contextmanager
def cluster_of(*models: Model, sjoule_conf: Sequence[str] | None = None, node_options: str = "",
               files: Mapping[str, str] | None = None, **slurm_conf: object) -> Iterator[Cluster]:
    """Unless `sjoule_conf` gives other lines, the idle power is set to the first model's:
    learning it takes a quiet host."""
    if sjoule_conf is None:
        sjoule_conf = [f"IdleWattsCPU={models[0].package_idle}",
                       f"IdleWattsDRAM={models[0].dram_idle}"]
    configuration = Configuration(
        Path(os.environ["SJOULE_PREFIX"]).resolve(), models, {**OUTER_MARKS, **slurm_conf},
        node_options, {"sjoule.conf": "\n".join([*sjoule_conf, ""]), **(files or {})})
    with running(configuration) as cluster:
        active.append(cluster)
        try:
            yield cluster
        finally:
            active.remove(cluster)


def let_run(seconds: float) -> None:
    """Let energy accrue. No assertion depends on how long this really takes."""
    time.sleep(seconds * PATIENCE ** 0.5)


def containing(text: str, lines: Sequence[str]) -> list[str]:
    return [line for line in lines if text in line]
