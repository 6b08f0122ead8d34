# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule top on synthetic trees, in a pipe and in a terminal."""
import os
import pty
import select
import signal
import subprocess
import termios

import pytest

from .program import prefix, sjoule, sjoule_json, write_tree
from .watched import HOSTILE_NAME, npu_node


@pytest.mark.parametrize("options", [["--once"], []], ids=["once", "pipe"])
def test_tables_name_devices_processes_and_sockets(tmp_path, options):
    done = sjoule("top", "--root", npu_node(tmp_path), *options)
    assert (done.returncode, done.stderr) == (0, "")
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert any(line.startswith("npu1 ") and " 51/52 C 75.0 W " in line for line in lines)
    assert "npu0 4242 train" in lines
    assert any(line.startswith("cpu0 powercap ") for line in lines)
    assert "No figures from slurmd" in done.stdout


def test_json_has_null_for_what_is_not_known(tmp_path):
    node = sjoule_json("top", "--root", npu_node(tmp_path))
    assert [(d["name"], d["watts"], d["celsius"], d["product_id"], d["fan_rpm"], d["processes"])
            for d in node["devices"]] == [
        ("npu0", 40, [43, 48], 7, None, [{"pid": 4242, "name": "train"}]),
        ("npu1", 75, [51, 52], 7, None, [])]
    assert [(s["name"], s["socket"]) for s in node["sockets"]] == [("cpu0", 0)]
    assert (node["node"], node["jobs"], node["jobs_joules"]) == (None, None, None)


@pytest.mark.parametrize("status", ["", "watts", "4294967295000 7 1 43 48 0"])
def test_a_garbled_device_spoils_no_other(tmp_path, status):
    write_tree(npu_node(tmp_path), {"/sys/class/npu/npu0/npu_status_monitor": status})
    watts = {d["name"]: d["watts"] for d in sjoule_json("top", "--root", tmp_path)["devices"]}
    assert (watts.get("npu0"), watts["npu1"]) == (None, 75)


def test_a_process_name_cannot_drive_the_terminal(tmp_path):
    output = sjoule("top", "--root", npu_node(tmp_path, HOSTILE_NAME)).stdout
    assert "\x1b" not in output and r"\x1b[2J\xff" in output


def test_says_why_when_nothing_can_be_read(tmp_path):
    done = sjoule("top", "--root", tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "no energy sensor" in done.stderr


def test_a_missing_slurm_conf_stops_only_nodes(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", "/nonexistent/slurm.conf")
    assert sjoule("top", "--root", npu_node(tmp_path)).returncode == 0
    done = sjoule("nodes")
    assert (done.returncode, done.stdout) == (1, "")
    assert "/nonexistent/slurm.conf: No such file or directory" in done.stderr


def read_until(terminal, text, count=1):
    seen = b""
    while seen.count(text) < count:
        assert select.select([terminal], [], [], 60)[0], seen
        seen += os.read(terminal, 65536)
    return seen


@pytest.mark.parametrize("ending", ["q", signal.SIGINT, signal.SIGTERM])
def test_refreshes_within_the_window_and_restores_the_terminal(tmp_path, ending):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (10, 80))
    before = termios.tcgetattr(theirs)
    top = subprocess.Popen([prefix() / "bin/sjoule", "top", "--root", npu_node(tmp_path)],
                           stdin=theirs, stdout=theirs, env={**os.environ, "TERM": "xterm"})
    try:
        seen = read_until(ours, b"\x1b[J", 2)
        picture = seen.split(b"\x1b[H")[1]
        assert picture.count(b"\n") == 9 and b"npu1" in picture and b"more lines" in picture
        assert b"\x1b[2J" not in seen
        if ending == "q":
            os.write(ours, b"q")
        else:
            top.send_signal(ending)
        assert read_until(ours, b"\x1b[?1049l").endswith(b"\x1b[?7h\x1b[?25h\x1b[?1049l")
        assert top.wait(60) == 0
        assert termios.tcgetattr(theirs) == before
    finally:
        top.kill()
        os.close(ours)
        os.close(theirs)
