# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule numa on what runs: first touches for real, and placement where there is no PMU."""
import json
import mmap
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from .program import prefix, sjoule, write_tree
from .recording import machine

PAGES = 3000
TOUCH = f"""import mmap
area = mmap.mmap(-1, {PAGES} * mmap.PAGESIZE, mmap.MAP_PRIVATE)
area.madvise(mmap.MADV_NOHUGEPAGE)
area[::mmap.PAGESIZE] = bytes({PAGES})
print("touched", flush=True)
"""
FAULTS = ["numa", "--method", "faults", "-c", "1"]


@pytest.fixture(scope="module")
def faults():
    done = sjoule(*FAULTS, "--json", "true")
    if "perf_event_paranoid" in done.stderr:
        pytest.skip(done.stderr)


def start(*arguments):
    return subprocess.Popen([prefix() / "bin/sjoule", *map(str, arguments)], text=True,
                            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def await_interval(process):
    assert any("interval" in line for line in iter(process.stdout.readline, ""))


def test_command_keeps_its_status_and_its_output_apart(faults):
    done = sjoule(*FAULTS, "--json", sys.executable, "-c", TOUCH + "raise SystemExit(7)")
    report = json.loads(done.stdout)
    assert (done.returncode, done.stderr) == (7, "touched\n")
    assert report["measures"] == "first touch"
    assert report["hosts"][0]["sampling"]["taken"] >= PAGES
    assert "bytes" not in json.dumps([report["processes"], report["hosts"][0]["matrix"]])


def test_first_touch_is_not_called_traffic(faults):
    text = sjoule(*FAULTS, sys.executable, "-c", TOUCH).stdout
    assert text.startswith("touched\n") and "First touch, not traffic" in text
    assert "Traffic" not in text and "iB|" not in text


def test_command_that_fails():
    assert sjoule("numa", "sh", "-c", "kill -TERM $$").returncode == 128 + signal.SIGTERM
    done = sjoule("numa", "/no/such/command")
    assert (done.returncode, done.stdout) == (127, "") and "cannot run" in done.stderr


def test_command_outlives_the_duration():
    with start("numa", "-d", 0.1, "sh", "-c", "read status; exit $status") as process:
        assert "summary" in process.stdout.readline()
        process.communicate("9\n")
    assert process.returncode == 9


def test_a_report_for_each_interval_and_a_summary(faults):
    text = sjoule(*FAULTS, "-d", 0.3, "-i", 0.1, "-p", os.getpid()).stdout
    assert [line.split(", ")[-1] for line in text.splitlines() if line.startswith("== NUMA r")] == [
        "interval 1", "interval 2", "interval 3"]
    assert text.count("== NUMA summary") == 1


@pytest.mark.parametrize("method", ["faults", "spe"])
@pytest.mark.parametrize("key, status", [(signal.SIGINT, 0), (signal.SIGQUIT, 131)])
def test_interrupt_reports_and_quit_cancels(tmp_path, method, key, status):
    with start("numa", "--method", method, "-i", 0.1, "-o", tmp_path / "out.tar") as process:
        await_interval(process)
        process.send_signal(key)
        text = process.stdout.read()
    assert process.returncode == status
    assert ("summary" in text) == (tmp_path / "out.tar").exists() == (status == 0)


def test_signal_reaches_the_command():
    with start("numa", "-i", 0.1, "cat") as process:
        await_interval(process)
        process.terminate()
        assert "summary" in process.stdout.read()
    assert process.returncode == 128 + signal.SIGTERM


@pytest.mark.skipif(not Path("/proc/self/numa_maps").exists(), reason="a kernel without NUMA")
def test_process_is_watched_with_its_children_until_it_ends():
    with subprocess.Popen(["sh", "-c", '"$0" -c "$1"; true', sys.executable, TOUCH + "input()"],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as shell:
        shell.stdout.readline()
        (host,) = json.loads(sjoule("numa", "-d", 0.1, "--json", "-p", shell.pid).stdout)["hosts"]
        assert sum(node["placed_bytes"] for node in host["nodes"]) > PAGES * mmap.PAGESIZE
        with start("numa", "-i", 0.1, "-p", shell.pid) as process:
            await_interval(process)
            shell.communicate(b"\n")
            assert "summary" in process.stdout.read()
    done = sjoule("numa", "-p", shell.pid)
    assert (done.returncode, done.stderr) == (1, f"sjoule: there is no process {shell.pid}\n")


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
@pytest.mark.parametrize("error, cause", [("EBUSY", "the PMU is busy: another profiler"),
                                          ("EACCES", "no permission to sample: it takes root"),
                                          ("EOPNOTSUPP", "the kernel refuses")])
def test_a_refusal_is_explained_and_placement_remains(faults, error, cause):
    done = subprocess.run(
        ["strace", "-o/dev/null", "-e", f"inject=perf_event_open:error={error}",
         prefix() / "bin/sjoule", *FAULTS, "--json"], capture_output=True, text=True, timeout=60)
    (host,) = json.loads(done.stdout)["hosts"]
    assert cause in done.stderr and cause in host["not_sampled"]
    assert (host["measures"], host["score"]) == ("placement", None)
    assert sum(node["placed_bytes"] for node in host["nodes"]) > 0


def solver(root, **pages):
    """Process 40, which runs on node 0."""
    stat = "40 (solver) R" + " 0" * 10 + " 500 0" + " 0" * 23 + " 0 0"
    counts = " ".join(f"{node}={count}" for node, count in pages.items())
    if not (root / "proc").exists():
        write_tree(machine(root), {"/proc/40/stat": stat, "/proc/40/task/40/stat": stat})
    write_tree(root, {"next": f"7f00 anon={sum(pages.values())} {counts} kernelpagesize_kB=4"})
    (root / "next").replace(root / "proc/40/numa_maps")
    return root


def test_the_latest_placement_at_the_peak_counts(tmp_path):
    with start("numa", "--root", solver(tmp_path, N0=1000), "-p", 40, "-i", 0.1) as process:
        await_interval(process)
        for pages, seen in ({"N0": 249, "N2": 747}, "25% of"), ({"N2": 100}, "0% of 400 KiB"):
            solver(tmp_path, **pages)
            assert any(seen in line for line in iter(process.stdout.readline, ""))
        process.terminate()
        assert "25% of 3.89 MiB" in process.stdout.read().split("summary")[1]


def test_a_job_in_a_folder_named_by_sluid_is_watched_until_it_ends(tmp_path):
    job = "sys/fs/cgroup/system.slice/slurmstepd.scope/s8FZ1B2C3D4E00"
    write_tree(solver(tmp_path), {
        "proc/self/mounts": "cgroup2 /sys/fs/cgroup cgroup2 rw 0 0",
        "proc/9/cmdline": "slurmstepd: [42.0]", f"{job}/step_0/slurm/cgroup.procs": "9",
        f"{job}/step_0/user/task_0/memory.numa_stat": "anon N0=1024 N3=3072",
        f"{job}/step_0/user/task_0/cgroup.threads": "40"})
    with start("numa", "--root", tmp_path, "-j", 42, "-i", 0.1) as process:
        await_interval(process)
        shutil.rmtree(tmp_path / job)
        assert "25% of 4.00 KiB" in process.stdout.read().split("summary of job 42")[1]


def test_placement_without_a_pmu(tmp_path):
    root = solver(tmp_path, N0=8192, N2=24576)
    done = sjoule("numa", "--root", root, "-p", 40)
    assert done.returncode == 0 and "--method faults" in done.stderr
    assert "Placement, not traffic: 25% of 128 MiB lies" in done.stdout
    assert "node 2 holds the most" in done.stdout and "RMA" not in done.stdout

    report = json.loads(sjoule("numa", "--root", root, "--json").stdout)
    (host,) = report["hosts"]
    assert (report["measures"], report["score"], host["local_bytes"]) == ("placement", None, None)
    assert host["not_sampled"] in done.stderr and report["placed_local_share"] is None
    assert [node["placed_bytes"] >> 20 for node in host["nodes"]] == [0, 64, 128, 192]
