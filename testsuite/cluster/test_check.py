# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule check on a site with many mistakes, and its reference run on simulated nodes."""
import json
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from .configuration import Configuration
from .models import STEADY, ZEN4_MSR
from .sandbox import WORK
from .slurm import running
from .topology import SOCKETS

# The second's registers count DRAM in another unit than its model implies, so its two sources
# disagree fourfold. Power does not follow the load, so that other work on the host cannot move it.
MODELS = [STEADY, replace(STEADY, model=0x55), replace(ZEN4_MSR, package_idle=90, package_busy=0)]
MISTAKES = {"PrologFlags": "Serial", "AccountingStorageTRES": "license/x", "Licenses": "x"}
PARTITION = "PartitionName=green Nodes=ALL TRESBillingWeights=CPU=1.0,Energy=0.001"
PLUGIN = "acct_gather_energy_sjoule.so"


@pytest.fixture(scope="module")
def cluster():
    base = Configuration(Path(os.environ["SJOULE_PREFIX"]).resolve(), MODELS)
    files = {"slurmdbd.conf": base.render("")["slurmdbd.conf"] + "PurgeStepAfter=2month\n",
             "sjoule.conf": "IdleWattsCPU=60\nColour=red\n"}
    with running(replace(base, slurm_conf=MISTAKES, files=files, accounts=True)) as cluster:
        cluster.run(f"""scontrol create {PARTITION}
            sacctmgr -i add account lab GrpTRESMins=energy=1000
            sacctmgr -i add account plain GrpTRESMins=cpu=1000
            sacctmgr -i add qos thrifty MaxTRESMinsPerJob=energy=10""")
        yield cluster


def check(node, options="", before=""):
    *text, status = node.run(f"{before} sjoule check --json {options} && echo 0 || echo $?").split(
        "\n")
    return {**json.loads("\n".join(text)), "status": int(status)}


def said(result, level):
    """The first message of each topic."""
    return {f["topic"]: f["message"] for f in reversed(result["findings"]) if f["level"] == level}


def test_each_mistake_is_found(cluster):
    result = check(cluster.nodes[0])
    errors, warnings = said(result, "error"), said(result, "warning")
    assert (result["status"], set(errors)) == (1, {"contain", "options"})
    assert "sjoule.conf:2: unknown option Colour" in errors["options"]
    assert set(warnings) - {"nodes"} == {"billing", "limits", "purge"}
    assert "in green;" in warnings["billing"]
    assert warnings["limits"].endswith("of QOS thrifty, account lab")
    assert "after 2" in warnings["purge"]
    assert {"plugin", "sensors", "energy", "cgroups"} <= set(said(result, "ok"))
    assert said(result, "unchecked") == {}


def test_pasting_the_lines_mends_the_file_and_loses_nothing(cluster):
    node = cluster.nodes[0]
    lines = check(node)["slurm_conf"]
    assert lines["PrologFlags"] == "Serial,Contain"
    assert lines["AccountingStorageTRES"].startswith("license/x,ic/joules_cpu,")
    node.run(f"""mkdir {WORK}/new; cd {WORK}/new; touch sjoule.conf
        grep -vE '^({"|".join(lines)})=' /etc/slurm/slurm.conf >slurm.conf
        sjoule check | sed -n '/^# Put/,$p' >>slurm.conf""")
    new = f"SLURM_CONF={WORK}/new/slurm.conf"
    result = check(node, "--offline", new)
    assert (result["status"], result["slurm_conf"]) == (4, {})
    assert "restart" in said(check(node, "", new), "warning")


def test_the_files_are_checked_with_what_they_include(cluster):
    node, folder = cluster.nodes[0], WORK / "old"
    # A plugin for another release: the installed one, with its version's major number changed.
    plugin = (Path(os.environ["SJOULE_PREFIX"]) / "lib/slurm" / PLUGIN).read_bytes()
    major, minor, micro = map(int, node.run("sjoule --version").split()[-1].split("."))
    node.run(f"""mkdir {folder}; cd {folder}; echo '{PARTITION}' >parts.conf
        sed 's,^PluginDir=,&{folder}:,; $a Include parts.conf' /etc/slurm/slurm.conf >slurm.conf
        printf '# EnergyXCCFake=yes\\nEnergyIPMIPassword=hunter2\\n' >acct_gather.conf""")
    cluster.path(folder / PLUGIN).write_bytes(
        plugin.replace(bytes([micro, minor, major, 0]), bytes([micro, minor, 21, 0])))
    result = check(node, "--offline", f"SLURM_CONF={folder}/slurm.conf")
    assert "in green;" in said(result, "warning")["billing"]
    assert "has EnergyIPMIPassword;" in said(result, "error")["leftovers"]
    assert "hunter2" not in json.dumps(result)
    assert "is built for Slurm 21." in said(result, "error")["plugin"]


def test_what_cannot_be_checked_is_said(cluster):
    node = cluster.nodes[0]
    user = check(node, "", "setpriv --reuid=nobody --regid=nogroup --clear-groups")
    assert "Permission denied" in said(user, "unchecked")["sensors"]
    login = check(node, "", "unshare --uts sh -c 'hostname login; \"$@\"' -")
    assert "no compute node" in said(login, "unchecked")["sensors"]
    # Nothing in the cluster's own network listens on these ports.
    node.run(f"""cd {WORK}; cp /etc/slurm/slurm.conf down.conf
        printf 'SlurmctldPort=16817\\nAccountingStoragePort=16819\\nMessageTimeout=2\\n' >>down.conf
        """)
    down = check(node, "", f"SLURM_CONF={WORK}/down.conf")
    assert set(said(down, "unchecked")) == {"controller", "database"}
    assert "contain" in said(down, "error")


def test_reference_runs_show_each_source_and_can_be_compared(cluster):
    with ThreadPoolExecutor() as pool:
        sound, wrong, amd = runs = list(pool.map(
            lambda node: check(node, "--reference --work 2"),
            cluster.nodes))
    for run, model in zip(runs, MODELS):
        packages = [s for s in run["sensors"] if s["kind"] == "cpu"]
        assert len(packages) == len(model.interfaces) * len(SOCKETS)
        for sensor in packages:
            assert sensor["watts"]["idle"] == pytest.approx(model.package_idle, rel=0.2)
    assert "unit" not in said(sound, "error")
    assert "a factor of 4," in said(wrong, "error")["unit"]
    assert "TDP of 270 W" in said(sound, "ok")["tdp"]
    assert "load" in said(sound, "warning")  # each run is the others' other load

    cluster.path(WORK / "runs.json").write_text(json.dumps(sound) + json.dumps(amd))
    compared = check(cluster.nodes[0], f"--compare {WORK}/runs.json")
    assert [row["all_watts"] / len(SOCKETS) for row in compared["nodes"]] == pytest.approx(
        [180, 90], rel=0.2)
    assert "include dram" in said(compared, "note")["domains"]
