# SPDX-License-Identifier: GPL-2.0-or-later
"""The installed bash completion."""
import os
import re
import subprocess

import pytest

from .program import prefix, sjoule, write_tree

COMMANDS = "sensors top nodes exporter numa job report check".split()
SCRIPT = """source "$1"; shift
    compopt() { echo "<files>"; }
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _sjoule "$1"
    printf '%s\\n' "${COMPREPLY[@]}"
"""


def offered(*words):
    done = subprocess.run(
        ["bash", "-c", SCRIPT, "-", prefix() / "share/bash-completion/completions/sjoule",
         prefix() / "bin/sjoule", *words], capture_output=True, text=True, check=True)
    assert done.stderr == ""
    return done.stdout.split()


def test_commands():
    assert offered("") == [*COMMANDS, "--help", "--version"]
    assert offered("n") == ["nodes", "numa"]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_option_is_offered_and_exists(command):
    options = offered(command, "--")
    listed = re.findall(r"^ +(?:-\w, )?(--[\w-]+)", sjoule(command, "--help").stdout, re.MULTILINE)
    assert "--help" in options
    assert options == listed
    for option in options:
        assert "unrecognized" not in sjoule(command, option, "--help", "--help").stderr


def test_values():
    assert offered("sensors", "--capture", "") == ["<files>"]
    assert offered("sensors", "--root", "=") == ["<files>"]
    assert offered("sensors", "--root", "=", "/") == ["<files>"]
    assert offered("check", "--compare", "") == ["<files>"]
    assert offered("check", "--work", "") == []
    assert offered("check", "--json", "--of") == ["--offline"]
    assert offered("report", "-b", "user,p") == ["user,partition"]
    assert offered("report", "--by", "=", "m") == ["month"]
    assert "root" in offered("report", "--user", "ro")
    assert offered("numa", "--method", "p") == ["pebs"]
    assert offered("nonsense", "--") == []


def test_jobs_come_from_squeue(tmp_path, monkeypatch):
    write_tree(tmp_path, {"squeue": "#!/bin/sh\nprintf '%s\\n' 41 42 7"})
    (tmp_path / "squeue").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert offered("job", "4") == ["41", "42"]
