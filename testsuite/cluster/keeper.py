# SPDX-License-Identifier: GPL-2.0-or-later
"""Holds a sandbox's namespaces until its standard input ends. Arguments: FOLDER_TO_KEEP...

Its child is process 1 of the sandbox, so everything in there dies with it. The input also ends
when the owner is killed, so nothing is left behind however the owner goes.
Once the sandbox is ready, one line of JSON gives that child's `pid` and the `cgroups` to join.
"""
import ctypes
import json
import os
import select
import signal
import socket
import subprocess
import sys
from pathlib import Path

from . import cgroups
from .sandbox import HOST_USAGE, HOSTNAME, TEMPORARY, WORK
from .waiting import ClusterError, wait_for

NEWNS, NEWCGROUP, NEWUTS, NEWIPC = 0x20000, 0x2000000, 0x4000000, 0x8000000
NEWPID, NEWNET = 0x20000000, 0x40000000
PRIVATE_FOLDERS = ("/run", "/etc/slurm", "/etc/munge", "/var/lib", "/var/log", "/var/spool")


def unshare(flags: int) -> None:
    if ctypes.CDLL(None, use_errno=True).unshare(flags):
        raise ClusterError(f"cannot make namespaces: {os.strerror(ctypes.get_errno())}")


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True)


def cover_host_state(keep: list[str]) -> None:
    hidden = {folder: os.open(folder, os.O_PATH) for folder in keep
              if any(map(Path(folder).is_relative_to, PRIVATE_FOLDERS))}
    for folder in PRIVATE_FOLDERS:
        run("mount", "-t", "tmpfs", "-o", "mode=755", "private", folder)
    for folder, descriptor in hidden.items():
        os.makedirs(folder, exist_ok=True)
        run("mount", "--no-canonicalize", "--bind", f"/proc/1/fd/{descriptor}", folder)
    TEMPORARY.mkdir(parents=True)
    TEMPORARY.chmod(0o1777)


def set_up_network() -> None:
    socket.sethostname(HOSTNAME)
    run("ip", "link", "set", "lo", "up")
    # Slurm resolves with AI_ADDRCONFIG, which needs an address other than 127.0.0.1.
    run("ip", "address", "add", "127.0.0.2/8", "dev", "lo")
    if os.path.exists("/etc/hosts"):
        (WORK / "hosts").write_text(f"127.0.0.1 localhost {HOSTNAME}\n")
        run("mount", "--bind", WORK / "hosts", "/etc/hosts")


def be_init(groups: list[Path], keep: list[str]) -> None:
    outer_pid = int(os.readlink("/proc/self"))
    for group in groups:
        cgroups.join(group)
    unshare(NEWNS | NEWCGROUP | NEWUTS | NEWIPC | NEWNET)
    run("mount", "--make-rprivate", "/")
    run("mount", "-t", "proc", "proc", "/proc")
    cover_host_state(keep)
    set_up_network()
    if usage := cgroups.host_usage_file():
        HOST_USAGE.touch()
        run("mount", "--bind", usage, HOST_USAGE)
    cgroups.mount_private_view()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # has the kernel reap orphans
    leaves = [str(group / cgroups.PARENTS) for group in groups]
    print(json.dumps({"pid": outer_pid, "cgroups": leaves}), flush=True)
    sys.stdin.read()


def reap(init: int, groups: list[Path]) -> bool:
    cgroups.thaw(groups)
    return os.waitpid(init, os.WNOHANG)[0] == init


def main(keep: list[str]) -> None:
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    os.umask(0o022)
    with cgroups.private_groups(f"sjoule-cluster-{os.getpid()}") as groups:
        unshare(NEWPID)
        if (init := os.fork()) == 0:
            try:
                be_init(groups, keep)
            except Exception as error:
                print(error, file=sys.stderr, flush=True)
            finally:
                os._exit(0)  # the groups are the parent's to remove
        # The input is readable once it has ended, and init's descriptor once init has.
        select.select([sys.stdin, os.pidfd_open(init)], [], [])
        wait_for("the sandbox to end", lambda: reap(init, groups))


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except (ClusterError, OSError) as error:
        sys.exit(str(error))
