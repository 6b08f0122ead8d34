# SPDX-License-Identifier: GPL-2.0-or-later
"""Private mount, network, PID, UTS, IPC and cgroup namespaces, and commands run inside them."""
import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from .cgroups import MOUNT, UNIFIED
from .waiting import PATIENCE, ClusterError, wait_for

HOSTNAME = "node1"
WORK = Path("/run/cluster")
TEMPORARY = WORK / "tmp"
HOST_USAGE = WORK / "usage_percpu"
LOGS = Path("/var/log")
IMPORT_ROOT = Path(__file__).resolve().parent.parent
COMMAND_SECONDS = 60 * PATIENCE


def python_module(name: str, *arguments: str | Path) -> list[str]:
    """The command that runs a module of this package."""
    return [sys.executable, "-B", "-m", f"{__package__}.{name}", *map(str, arguments)]


class Daemon:
    """A process that runs in a sandbox until it is stopped or the sandbox is closed."""

    def __init__(self, nsenter: "subprocess.Popen[bytes]", log: Path) -> None:
        self.nsenter = nsenter
        self.log = log

    @property
    def pid(self) -> int:
        """As the host numbers it."""
        return int(subprocess.check_output(["pgrep", "-P", str(self.nsenter.pid)]))

    def check(self) -> None:
        if self.nsenter.poll() is not None:
            raise ClusterError(f"{self.log.stem} has ended:\n{self.log.read_text()[-2000:]}")

    @contextlib.contextmanager
    def paused(self) -> Iterator[None]:
        os.kill(self.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            # nsenter stops itself when its child stops, and passes the continuation on.
            wait_for("nsenter to stop", lambda: os.waitid(
                os.P_PID, self.nsenter.pid, os.WSTOPPED | os.WNOHANG | os.WNOWAIT))
            self.nsenter.send_signal(signal.SIGCONT)

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        os.kill(self.pid, how)
        self.nsenter.wait(COMMAND_SECONDS)


class Sandbox:
    """The caller stays outside, so it can own several. Slurm's and munge's configuration, /run
    and most of /var start empty, apart from the folders in `keep`."""

    def __init__(self, keep: Sequence[Path], path: Sequence[Path]) -> None:
        # Nothing is inherited: SLURM_CONF and its like would point at the host's cluster.
        self._environment = {
            "PATH": ":".join([*map(str, path), "/usr/sbin:/usr/bin:/sbin:/bin"]),
            "PYTHONPATH": str(IMPORT_ROOT), "LC_ALL": "C",
            "HOME": str(TEMPORARY), "TMPDIR": str(TEMPORARY)}
        # A sanitized plugin needs its runtime in every program that loads it.
        if preload := os.environ.get("SJOULE_PRELOAD"):
            self._environment |= {
                "LD_PRELOAD": preload, "UBSAN_OPTIONS": f"log_path={LOGS}/sanitizer",
                "ASAN_OPTIONS": f"detect_leaks=0:log_path={LOGS}/sanitizer"}
        self._daemons: list[Daemon] = []
        self._keeper = subprocess.Popen(
            python_module("keeper", IMPORT_ROOT, *keep), env=self._environment, text=True, cwd="/",
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
            start_new_session=True)
        assert self._keeper.stdout
        if not (line := self._keeper.stdout.readline()):
            raise ClusterError(self._keeper.communicate()[1].strip())
        ready = json.loads(line)
        self.pid: int = ready["pid"]
        self.cgroups = [Path(group) for group in ready["cgroups"]]
        self._enter = ["nsenter", f"--target={self.pid}", "--mount", "--net", "--pid", "--uts",
                       "--ipc", "--cgroup", f"--wd={self.path(WORK)}"]

    def close(self) -> None:
        """End every process inside, and remove the cgroups."""
        complaint = self._keeper.communicate()[1].strip()
        for daemon in self._daemons:
            daemon.nsenter.wait()
        if self._keeper.returncode:
            raise ClusterError(complaint)

    def path(self, inside: str | Path) -> Path:
        """Where the caller finds a file of the sandbox."""
        return Path(f"/proc/{self.pid}/root{inside}")

    def run(self, script: str, check: bool = True, view: Sequence[str] = ()) -> str:
        """The output of a shell script. `view` is a command that it is run through."""
        command = [*self._enter, "timeout", "-k1", str(COMMAND_SECONDS), *view, "sh", "-ec", script]
        # Not subprocess.run: on Ctrl+C it kills nsenter, which has to stay and reap the command.
        process = subprocess.Popen(
            command, env=self._environment, text=True, start_new_session=True, umask=0o022,
            stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate()
        if check and process.returncode:
            raise ClusterError(f"{script}: status {process.returncode}: {errors or output}".strip())
        return output.rstrip()

    def start(self, name: str, command: Sequence[str]) -> Daemon:
        """Start a daemon in the private cgroups. Its output is added to /var/log/NAME.out."""
        join = "".join(f"echo 0 >{shlex.quote(str(group))}/cgroup.procs; "
                       for group in self.cgroups)
        # A new group each time: slurmd 24.11 makes its own unfit for processes.
        own = f"{MOUNT}/{name}.$$"
        move = ["sh", "-ec", f'mkdir {own}; echo 0 >{own}/cgroup.procs; exec "$@"', name] * UNIFIED
        log = self.path(LOGS / f"{name}.out")
        with log.open("a") as output:
            process = subprocess.Popen(
                ["sh", "-ec", join + 'exec "$@"', name, *self._enter, *move, *command],
                env=self._environment, start_new_session=True, umask=0o022,
                stdin=subprocess.DEVNULL, stdout=output, stderr=output)
        self._daemons.append(Daemon(process, log))
        return self._daemons[-1]
