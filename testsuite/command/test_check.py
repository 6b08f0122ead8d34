# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule check without a cluster: its command line, a host without Slurm, and saved runs."""
import json

import pytest

from .program import sjoule, write_tree

ZONE = "/sys/class/powercap/intel-rapl:0"
# The first version of the format, which every later sjoule must read. The figures are made up.
VERSION_1 = """{
  "reference_version": 1, "host": "zen4", "processor": "EPYC", "build": "0.1.0",
  "cpus": 4, "threads": 4, "work": 10, "seconds": {"idle": 10.0, "one": 8.0, "all": 10.0},
  "other_cpus": {"idle": 0.0, "one": 0.0, "all": 0.0},
  "sensors": [{
    "kind": "cpu", "name": null, "socket": 0, "die": 0, "cpu": null, "source": "msr",
    "path": "/dev/cpu/0/msr:0xC001029B", "counted": true, "gauge": false, "fault": null,
    "note": null, "rated_watts": null,
    "joules": {"idle": 1000.0, "one": 880.0, "all": 2000.0},
    "watts": {"idle": 100.0, "one": 110.0, "all": 200.0}}]
}
"""
LOWER = VERSION_1.replace("zen4", "zen2").replace('"all": 200.0', '"all": 150.0')


@pytest.mark.parametrize("arguments, status, message", [
    (["extra"], 2, "unexpected argument 'extra'"),
    (["--work", "5"], 2, "need --reference"),
    (["--reference", "--work", "0"], 2, "from 1 to 600"),
    (["--reference", "--compare"], 2, "only one of"),
    (["--compare"], 2, "two nodes or more"),
    (["--compare", "/nonexistent"], 1, "/nonexistent: No such file or directory"),
    (["--conf", "/nonexistent"], 1, "/nonexistent: No such file or directory"),
])
def test_a_bad_command_line_names_its_fault(arguments, status, message):
    done = sjoule("check", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    assert message in done.stderr


@pytest.mark.parametrize("slurm_conf", [None, "NoSuchKey=1"])
def test_the_sensors_are_checked_without_a_usable_slurm_conf(slurm_conf, tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    write_tree(tmp_path, {f"{ZONE}/name": "package-0", f"{ZONE}/energy_uj": "7", "sjoule.conf": "",
                          **({"slurm.conf": slurm_conf} if slurm_conf else {})})
    done = sjoule("check", "--root", tmp_path, "--json")
    findings = json.loads(done.stdout)["findings"]
    assert (done.returncode, done.stderr) == (4, "")
    assert [(f["topic"], f["level"]) for f in findings] == [
        ("slurm", "unchecked"), ("options", "ok"), ("sensors", "ok")]
    assert ("NoSuchKey" if slurm_conf else "No such file") in findings[0]["message"]


def test_a_table_of_factors_is_read(tmp_path, monkeypatch):
    monkeypatch.setenv("SLURM_CONF", str(tmp_path / "slurm.conf"))
    write_tree(tmp_path, {"sjoule.conf": f"CarbonIntensity={tmp_path}/grid.csv",
                          "grid.csv": "2026-03-01,230\n2026-02-31,240"})
    findings = json.loads(sjoule("check", "--root", tmp_path, "--json").stdout)["findings"]
    [found] = [each for each in findings if each["topic"] == "factors"]
    assert found["level"] == "error" and "grid.csv: line 2" in found["message"]


def test_a_node_without_sensors_is_not_loaded(tmp_path):
    done = sjoule("check", "--reference", "--root", tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "no energy sensor" in done.stderr


@pytest.mark.parametrize("saved", [
    [VERSION_1, LOWER], [VERSION_1 + LOWER],
    ["\ufeff" + text.replace("\n", "\r\n") + "\r\n" for text in (VERSION_1, LOWER)]])
def test_saved_runs_are_compared(saved, tmp_path):
    write_tree(tmp_path, {str(number): text for number, text in enumerate(saved)})
    paths = sorted(tmp_path.iterdir())
    done = sjoule("check", "--compare", *paths)
    assert done.returncode == 0
    assert "zen2 reads 0.75 times the joules of zen4" in done.stdout
    first = json.loads(sjoule("check", "--compare", "--json", *paths).stdout)["nodes"][0]
    assert (first["one_joules_per_unit"], first["all_joules_per_unit"],
            first["active_joules_per_unit"], first["dram_watts"]) == (88, 50, 25, None)


@pytest.mark.parametrize("text, message", [
    ("", "is not JSON"), (VERSION_1[:200], "is not JSON"), ("{}", "is not the output of"),
    (VERSION_1.replace('version": 1', 'version": 2'), "a later sjoule"),
    (VERSION_1.replace('"work": 10', '"work": 0'), "is damaged"),
    (VERSION_1.replace('"kind": "cpu"', '"kind": "tpu"'), "damaged in sensor 1"),
], ids=range(6))
def test_a_bad_file_is_named(text, message, tmp_path):
    write_tree(tmp_path, {"good": VERSION_1, "bad": text})
    done = sjoule("check", "--compare", tmp_path / "good", tmp_path / "bad")
    assert (done.returncode, done.stdout) == (1, "")
    assert f"{tmp_path}/bad " in done.stderr and message in done.stderr
