# SPDX-License-Identifier: GPL-2.0-or-later
"""The command line and its errors."""
import os
import subprocess
import tempfile
from pathlib import Path

import pytest

from .program import prefix, sjoule, sjoule_json, write_tree

ZONE = "/sys/class/powercap/intel-rapl:0"
ONE_PACKAGE = {f"{ZONE}/name": "package-0", f"{ZONE}/energy_uj": "1500000"}


@pytest.mark.parametrize("arguments, status, message", [
    ([], 2, "Usage: sjoule COMMAND"),
    (["sensor"], 2, "unknown command 'sensor'"),
    (["sensors", "--jsno"], 2, "sjoule sensors: unrecognized option '--jsno'"),
    (["sensors", "extra"], 2, "unexpected argument 'extra'"),
    (["sensors", "--root", "/nonexistent"], 1, "/nonexistent: No such file or directory"),
    (["sensors", "--root", "/dev/null"], 1, "/dev/null: Not a directory"),
    (["sensors", "--conf", "/nonexistent"], 1, "/nonexistent: No such file or directory"),
])
def test_a_bad_command_line_names_its_fault(arguments, status, message):
    done = sjoule(*arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


def test_every_command_has_help():
    commands = [line.split()[0] for line in sjoule("--help").stdout.splitlines()
                if line.startswith("  ")]
    assert "sensors" in commands
    for command in commands:
        assert sjoule(command, "--help").stdout.startswith(f"Usage: sjoule {command}")


def test_the_table_says_what_counts(tmp_path):
    lines = sjoule("sensors", "--root", write_tree(tmp_path, ONE_PACKAGE)).stdout.splitlines()
    assert lines[1].split() == ["cpu", "0", "powercap", "1.5", "J", "yes", f"{ZONE}/energy_uj"]
    assert lines[-1] == "measuring 1 cpu (powercap)"


def test_what_was_not_measured_is_null(tmp_path):
    write_tree(tmp_path, {**ONE_PACKAGE, f"{ZONE}/energy_uj": "0",
                          "/proc/cpuinfo": b"model name\t: \xff\x1b[2J\n"})
    found = sjoule_json("sensors", "--root", tmp_path)
    assert [(s["joules"], s["counted"], s["note"]) for s in found["sensors"]] == [
        (None, False, "reads zero")]
    assert found["machine"]["processor"] == "?\x1b[2J"


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
def test_a_user_is_told_once_which_file_is_for_root():
    with tempfile.TemporaryDirectory() as folder:
        root = write_tree(Path(folder), ONE_PACKAGE)
        root.chmod(0o755)
        (root / f".{ZONE}/energy_uj").chmod(0o400)
        done = sjoule("sensors", "--root", root, user="nobody")
    assert done.stdout.count(f"{ZONE}/energy_uj: Permission denied") == 1
    assert "run this as root" in done.stdout
    assert done.stderr == ""


def test_a_bad_option_is_reported_and_the_good_ones_apply(tmp_path):
    write_tree(tmp_path, {**ONE_PACKAGE, "sjoule.conf": "Sources=msr\nColour=red"})
    done = sjoule("sensors", "--root", tmp_path, "--conf", tmp_path / "sjoule.conf")
    assert f"{tmp_path}/sjoule.conf:2: unknown option Colour" in done.stderr
    assert "none of the Sources in sjoule.conf has one" in done.stdout


def test_the_command_starts_without_slurms_library():
    assert "libslurm" not in subprocess.check_output(["ldd", prefix() / "bin/sjoule"], text=True)
