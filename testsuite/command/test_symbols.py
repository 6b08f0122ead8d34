# SPDX-License-Identifier: GPL-2.0-or-later
"""What the installed objects export, and whether the installed Slurm has what they need.

Slurm binds a plugin's functions lazily, so a missing one would end a daemon at its first call.
"""
import functools
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from .program import prefix

TOP = Path(__file__).parents[2]
IDENTITY = {"plugin_name", "plugin_type", "plugin_version"}
DAEMONS = ["slurmd", "slurmstepd", "slurmctld"]
GATHERERS = [*DAEMONS, "slurmdbd", "srun", "sstat", "sacct", "scontrol"]


def calls(stem, names):
    return {f"{stem}_{name}" for name in names.split()}


WRAPPER = {"init", "fini", *calls("jobacct_gather_p", "poll_data endpoll add_task stat_job")}
# The programs that may load each plugin, and the sets of entry points that it may have.
PLUGINS = {
    "acct_gather_energy_sjoule": (GATHERERS, [{"init", "fini", *calls(
        "acct_gather_energy_p",
        "update_node_energy get_data set_data conf_options conf_set conf_values")}]),
    "jobacct_gather_sjoule_cgroup": (GATHERERS, [WRAPPER]),
    "jobacct_gather_sjoule_linux": (GATHERERS, [WRAPPER]),
    "jobcomp_sjoule": (["slurmctld", "sacct"], [
        {"fini", *calls("jobcomp_p", f"set_location get_jobs {ends}")}
        for ends in ("log_record", "record_job_start record_job_end")]),
    "spank_sjoule": (["slurmd", "slurmstepd", "srun", "salloc", "sbatch"], [
        {"spank_plugin_version", *calls("slurm_spank", "init init_post_opt job_prolog")}]),
}
# What plugins look up as they run, and the programs that have it. They tell programs apart so.
LOOKED_UP = {
    "job_manager": {"slurmstepd"},
    "slurmd_req": {"slurmd"},
    "slurmctld_config": {"slurmctld"},
    "conf": {"slurmd", "slurmstepd"},
    "pack_slurmd_conf_lite": {"slurmd", "slurmstepd"},
    "xcpuinfo_abs_to_mac": {"slurmd", "slurmstepd"},
}


@functools.cache
def symbols(path, option):
    """Names without their versions, and their kinds."""
    lines = subprocess.check_output(["nm", "-DP", option, path], text=True).splitlines()
    return {name.partition("@")[0]: kind for name, kind, *_ in map(str.split, lines)}


def exports(path):
    return set(symbols(path, "--defined-only"))


def imports(path):
    return {name for name, kind in symbols(path, "--undefined-only").items() if kind == "U"}


@functools.cache
def in_scope_of(path):
    """What the object and the libraries that it brings define."""
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", path], text=True))
    return set().union(*map(exports, [path, *libraries]))


def slurm_program(name):
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin")
    return path or pytest.skip(f"{name} is not installed")


def plugin_file(name):
    return prefix() / f"lib/slurm/{name}.so"


def named_in_source(folder, pattern, *objects):
    """The names that `pattern` finds, less those that are only for other releases."""
    built = b"".join(one.read_bytes() for one in objects)
    return {name for file in (TOP / folder).rglob("*.[ch]")
            for name in re.findall(pattern, file.read_text()) if f"{name}\0".encode() in built}


def test_every_plugin_is_listed_here():
    assert {file.stem for file in prefix().glob("lib/slurm/*.so")} == set(PLUGINS)


@pytest.mark.parametrize("plugin", PLUGINS)
def test_a_plugin_exports_only_slurms_entry_points(plugin):
    assert exports(plugin_file(plugin)) in [IDENTITY | one for one in PLUGINS[plugin][1]]


def test_the_library_exports_nothing_that_slurm_might_have():
    assert {name[:3] for name in exports(prefix() / "lib/sjoule/libsjoule.so")} == {"sj_"}


def test_the_library_needs_nothing_of_slurm():
    library = prefix() / "lib/sjoule/libsjoule.so"
    assert imports(library) - in_scope_of(library) == set()


@pytest.mark.parametrize("plugin, program", [
    (plugin, program) for plugin, (programs, _) in PLUGINS.items() for program in programs])
def test_a_program_defines_all_that_its_plugin_needs(plugin, program):
    """Also what it never calls, so that a build which binds at once loads too."""
    needed = imports(plugin_file(plugin)) - in_scope_of(plugin_file(plugin))
    assert "slurm_error" in needed
    assert needed - in_scope_of(slurm_program(program)) == set()


def test_what_plugins_look_up_is_where_they_expect_it():
    names = named_in_source("plugins", r'dlsym\(RTLD_DEFAULT, "(\w+)"', *map(plugin_file, PLUGINS))
    found = {name: {program for program in GATHERERS if name in in_scope_of(slurm_program(program))}
             for name in names}
    assert "slurmctld" in found.pop("test_config", ["slurmctld"])  # up to 23.02
    assert found == LOOKED_UP


@pytest.mark.parametrize("program", ["bin/sjoule", "libexec/sjoule/sjoule-recorder"])
def test_libslurm_has_every_name_that_a_program_looks_up(program):
    path = prefix() / program
    names = named_in_source("contrib", r'\b(?:SLURM\(|libslurm_symbol\(")(slurm\w+)', path)
    (library,) = re.findall(rb"(/[\w./+-]+/libslurm\.so[\d.]*)\0", path.read_bytes())
    assert "slurm_init" in names
    assert names - exports(library.decode()) == set()
