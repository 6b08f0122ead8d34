# SPDX-License-Identifier: GPL-2.0-or-later
"""The files in a cluster's /etc/slurm."""
import glob
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from .cgroups import UNIFIED
from .models import SAPPHIRE, Model
from .sandbox import HOSTNAME, LOGS, WORK

FIRST_SLURMD_PORT = 17001


def breakdown(wrapped: str) -> dict[str, object]:
    """The settings that turn the joules_* TRES on. `wrapped` is cgroup or linux."""
    names = ("cpu", "dram", "gpu", "npu", "other", "idle", "estimated")
    tres = [*(f"ic/joules_{name}" for name in names), "ic/metered_seconds"]
    return {"JobAcctGatherType": f"jobacct_gather/sjoule_{wrapped}",
            "AccountingStorageTRES": ",".join(tres)}


@dataclass(frozen=True)
class Configuration:
    prefix: Path  # where sjoule is installed
    # The machines of node1, node2 and so on. None is the host's own.
    models: Sequence[Model | None] = (SAPPHIRE,)
    # Replaces or extends the defaults in slurm.conf. None removes a setting.
    slurm_conf: Mapping[str, object] = field(default_factory=dict)
    node_options: str = ""  # added to every NodeName line
    files: Mapping[str, str] = field(default_factory=dict)  # more files, or replacements
    accounts: bool = False  # set the database up in full, which sacctmgr's users need

    @property
    def nodes(self) -> dict[str, Model | None]:
        return {f"node{number}": model for number, model in enumerate(self.models, 1)}

    def _npus(self) -> dict[str, int]:
        return {name: len(model.npus) for name, model in self.nodes.items() if model and model.npus}

    def _slurm_conf(self, cpu_layout: str) -> str:
        npus = self._npus()
        plugin_folders = glob.glob(f"{self.prefix}/lib/slurm") + glob.glob("/usr/lib/*/slurm-wlm")
        settings = {
            "ClusterName": "sjoule",
            "SlurmctldHost": f"{HOSTNAME}(127.0.0.1)",
            "SlurmUser": "root",
            "MailProg": "/bin/true",
            "MpiDefault": "none",
            "PluginDir": ":".join(plugin_folders),
            "StateSaveLocation": "/var/spool/slurmctld",
            "SlurmdSpoolDir": "/var/spool/slurmd-%n",
            "SlurmdPidFile": "/run/slurmd-%n.pid",
            "SlurmctldLogFile": LOGS / "slurmctld.log",
            "SlurmdLogFile": LOGS / "slurmd-%n.log",
            "SlurmdParameters": "config_overrides",
            "ReturnToService": 2,
            "ProctrackType": "proctrack/cgroup",
            "TaskPlugin": "task/cgroup,task/affinity",
            "SelectType": "select/cons_tres",
            "SelectTypeParameters": "CR_Core",
            "SchedulerParameters": "batch_sched_delay=0,sched_interval=1,sched_min_interval=0",
            "AccountingStorageType": "accounting_storage/slurmdbd",
            "AccountingStorageHost": "127.0.0.1",
            "JobAcctGatherType": "jobacct_gather/cgroup",
            "AcctGatherEnergyType": "acct_gather_energy/sjoule",
            "AcctGatherNodeFreq": 2,
            "PrologFlags": "Contain",
            "GresTypes": "npu" if npus else None,
            **self.slurm_conf}
        lines = [f"{key}={value}" for key, value in settings.items() if value is not None]
        for port, name in enumerate(self.nodes, FIRST_SLURMD_PORT):
            implied = name in npus and "Gres=" not in self.node_options
            gres = f"Gres=npu:{npus[name]}" if implied else ""
            lines.append(f"NodeName={name} NodeHostname={HOSTNAME} NodeAddr=127.0.0.1 Port={port}"
                         f" {cpu_layout} RealMemory=1000 {gres} {self.node_options}")
        return "\n".join([*lines, "PartitionName=main Nodes=ALL Default=YES State=UP\n"])

    def render(self, cpu_layout: str) -> dict[str, str]:
        """Text by file name. `cpu_layout` is the host's, in the words of a NodeName line."""
        version = "cgroup/v2\nIgnoreSystemd=yes" if UNIFIED else "cgroup/v1"
        return {
            "slurm.conf": self._slurm_conf(cpu_layout),
            "cgroup.conf": f"ConstrainCores=yes\nConstrainDevices=yes\nCgroupPlugin={version}\n",
            "gres.conf": "".join(f"NodeName={name} Name=npu File=/dev/npu{number}\n"
                                 for name, count in self._npus().items()
                                 for number in range(count)),
            "slurmdbd.conf": "DbdHost=localhost\nSlurmUser=root\nStorageUser=root\n"
                             "StorageType=accounting_storage/mysql\nStorageHost=127.0.0.1\n"
                             f"LogFile={LOGS}/slurmdbd.log\nArchiveDir={WORK}\n",
            **self.files}
