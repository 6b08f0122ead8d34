# SPDX-License-Identifier: GPL-2.0-or-later
"""A running cluster: munge, MariaDB, slurmdbd, slurmctld, and a slurmd for each node."""
import contextlib
import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .cgroups import MOUNT, UNIFIED
from .configuration import Configuration
from .node import Node
from .sandbox import LOGS, WORK, Daemon, Sandbox, python_module
from .waiting import ClusterError, wait_for

JOBS = WORK / "jobs"
TOOLS = WORK / "tools"
DATABASE = WORK / "database"
SLURMCTLD_PORT, SLURMDBD_PORT = 6817, 6819


class Cluster:
    """Made by `running`. The controller shares the first node's machine."""

    slurmctld: Daemon

    def __init__(self, sandbox: Sandbox, configuration: Configuration) -> None:
        self.sandbox = sandbox
        self.run = sandbox.run
        self.path = sandbox.path
        self._write_files(configuration)
        self._start_helpers(configuration.accounts)
        self.nodes = [Node(sandbox, name, model) for name, model in configuration.nodes.items()]
        self._start("slurmdbd", ["slurmdbd", "-D"], lambda: self.listens(SLURMDBD_PORT))
        self.start_slurmctld()
        for node in self.nodes:
            node.start_slurmd()
        self.wait_idle()

    def _write_files(self, configuration: Configuration) -> None:
        # In a folder of the sandbox, so that users other than root can run them.
        shutil.copytree(Path(__file__).with_name("tools"), self.path(TOOLS))
        layout = re.findall(r"\b(?:Boards|SocketsPerBoard|CoresPerSocket|ThreadsPerCore)=\d+",
                            self.run("slurmd -C"))
        for name, text in configuration.render(" ".join(layout)).items():
            self.path(f"/etc/slurm/{name}").write_text(text)
        self.run(f"""
            chmod -R a+rX /etc/slurm {TOOLS}; chmod 600 /etc/slurm/slurmdbd.conf
            mkdir -m 1777 {JOBS}
            mkdir {DATABASE} /var/spool/slurmctld /run/munge /var/lib/munge /var/log/munge
            cd /var/spool; mkdir {" ".join(f"slurmd-{name}" for name in configuration.nodes)}
            mungekey""")

    def _start(self, name: str, command: Sequence[str], ready: Callable[[], object]) -> Daemon:
        daemon = self.sandbox.start(name, command)

        def probe() -> object:
            daemon.check()
            return ready()

        wait_for(name, probe)
        return daemon

    def _start_helpers(self, accounts: bool) -> None:
        options = ["--no-defaults", "--user=root", f"--datadir={DATABASE}",
                   "--innodb-log-file-size=16M", "--innodb-use-native-aio=0"]
        if accounts:
            self.run(" ".join(["mariadb-install-db", *options]))
        self._start("mariadbd", ["mariadbd", *options, f"--socket={DATABASE}/socket",
                                 "--skip-grant-tables", "--bind-address=127.0.0.1"],
                    self.path(DATABASE / "socket").exists)
        self._start("munged", ["munged", "--foreground", "--force"],
                    self.path("/run/munge/munge.socket.2").exists)
        if not UNIFIED:
            self._start("memory-cgroup", python_module("memory_cgroup", MOUNT / "memory"),
                        self.path(MOUNT / "memory/tasks").exists)

    def listens(self, port: int) -> bool:
        return bool(self.run(f"ss -Hltn sport = {port}"))

    def start_slurmctld(self, wrapper: Sequence[str] = ()) -> None:
        """`wrapper` is a command, such as strace, to run it through."""
        self.slurmctld = self._start(
            "slurmctld", [*self.nodes[0].view, *wrapper, "slurmctld", "-D"],
            lambda: self.listens(SLURMCTLD_PORT))

    def node(self, name: str) -> Node:
        return next(node for node in self.nodes if node.name == name)

    def node_states(self) -> list[str]:
        return self.run("sinfo -hN -o %T").split()

    def wait_idle(self) -> None:
        def idle() -> bool:
            for node in self.nodes:
                node.slurmd.check()
            return set(self.node_states()) == {"idle"}

        wait_for("idle nodes", idle)

    def controller_log(self) -> list[str]:
        return self.path(LOGS / "slurmctld.log").read_text().splitlines()

    def log_tails(self) -> str:
        return self.run(f"tail -n 25 {LOGS}/slurm*.log {LOGS}/simulator*", check=False)


@contextlib.contextmanager
def running(configuration: Configuration) -> Iterator[Cluster]:
    """Start a cluster with idle nodes, and remove every trace of it afterwards."""
    prefix = configuration.prefix
    if not (prefix / "bin/sjoule").exists():
        raise ClusterError(f"sjoule is not installed in {prefix}")
    with contextlib.closing(Sandbox(keep=[prefix], path=[prefix / "bin", TOOLS])) as sandbox:
        yield Cluster(sandbox, configuration)
