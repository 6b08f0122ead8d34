# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule sensors on captures of real machines."""
import pytest

from .program import sjoule_json, unpack, write_tree


def survey(name, folder):
    return sjoule_json("sensors", "--root", unpack(name, folder))


# What counts, as microjoules by kind and socket, and the kinds that are listed but do not.
@pytest.mark.parametrize("name, counted, rest", [
    ("rapl-2s-swapped", {("cpu", 1): 8826502921, ("cpu", 0): 13719626935}, ["core", "core"]),
    ("rapl-laptop-psys", {("cpu", 0): 26716954797, ("dram", 0): 7743988048},
     ["core", "gpu", "platform"]),
    ("rapl-2s-dram", {("cpu", 0): 258218293244, ("cpu", 1): 130570505826,
                      ("dram", 0): 24468409791, ("dram", 1): 64930394974}, []),
    ("rapl-client-hwmon-noise", {("cpu", 0): 240422366267}, ["core"]),
    ("rapl-mmio-duplicate", {("cpu", 0): 240422366267, ("cpu", 10): 240422366267},
     ["core", "cpu"]),
])
def test_rapl_trees(tmp_path, name, counted, rest):
    sensors = survey(name, tmp_path)["sensors"]
    found = [((s["kind"], s["socket"]), round(s["joules"] * 1e6)) for s in sensors if s["counted"]]
    assert sorted(found) == sorted(counted.items())
    assert sorted(s["kind"] for s in sensors if not s["counted"] and s["note"]) == rest


def microunits(sensor):
    value = sensor["joules"] if "joules" in sensor else sensor["watts"]
    return None if value is None else round(value * 1e6)


# For each sensor: its device's name and address, microjoules or microwatts, and whether it counts.
@pytest.mark.parametrize("name, expected", [
    ("gpu-amdgpu-rx7900xtx", [("card0", "0000:03:00.0", 68000000, True)]),
    ("gpu-amdgpu-apu", [("card1", "0000:64:00.0", 3103000, False),
                        ("card1", "0000:64:00.0", 3142000, False)]),
    ("gpu-i915-a380", [("card1", "0000:0b:00.0", 25637161804, True)]),
    ("gpu-xe-b580", [("card1", "0000:09:00.0", 11031745544, True),
                     ("card1", "0000:09:00.0", 19014248107, False)]),
    ("gpu-xe-b580-zero", [("card1", "0000:0b:00.0", None, False),
                          ("card1", "0000:0b:00.0", 29523753173, True)]),
    ("furiosa-warboy-rngd", [("npu0", "0000:6d:00.0", 1111, True),
                             ("npu0", "0000:6d:00.0", 22222, False),
                             ("rngd0", "0000:00:03.0", 0, True)]),
])
def test_accelerator_trees(tmp_path, name, expected):
    sensors = survey(name, tmp_path)["sensors"]
    assert [(s["name"], s["key"], microunits(s), s["counted"]) for s in sensors] == expected
    assert all(s["counted"] or s["note"] for s in sensors)


@pytest.mark.parametrize("name, fields", [
    ("gpu-amdgpu-apu", {"shown": True, "note": "inside the CPU package", "cap_watts": None}),
    ("gpu-amdgpu-rx7900xtx", {"kind": "gpu", "cap_watts": 290, "celsius": [None, None]}),
    ("gpu-i915-a380", {"cap_watts": 55, "device_nodes": [{"major": 226, "minor": 1, "slices": 0}]}),
    ("furiosa-warboy-rngd", {"kind": "npu", "product": "Furiosa Warboy", "celsius": [36, 37]}),
])
def test_what_else_an_accelerator_tells(tmp_path, name, fields):
    first = survey(name, tmp_path)["sensors"][0]
    assert {field: first[field] for field in fields} == fields


def test_the_cray_tree(tmp_path):
    sensors = survey("cray-pm-counters", tmp_path)["sensors"]
    assert [(s["kind"], s["watts"]) for s in sensors if s["counted"]] == [
        ("node", 873), ("cpu", 83), ("dram", 75),
        ("gpu", 99), ("gpu", 197), ("gpu", 263), ("gpu", 123)]
    assert sensors[0]["joules"] == 1360621494


def test_a_garbled_device_is_listed_as_not_counted(tmp_path):
    write_tree(tmp_path, {"/sys/class/npu/npu0/npu_status_monitor": "199 7"})
    sensors = sjoule_json("sensors", "--root", tmp_path)["sensors"]
    assert [(s["name"], s["watts"], s["counted"], s["note"]) for s in sensors] == [
        ("npu0", None, False, "is empty, short or garbled")]


def every(first, last, step):
    return ",".join(map(str, range(first, last + 1, step)))


# Sockets, cores, CPUs and NUMA nodes; some sockets' CPUs; each node's socket.
@pytest.mark.parametrize("name, counts, socket_cpus, node_sockets", [
    ("kunpeng920-2s-4n", (2, 128, 128, 4), {36: "0-63", 8442: "64-127"}, [36, 36, 8442, 8442]),
    ("epyc7451-2s-8n", (2, 48, 96, 8), {0: "0-23,48-71"}, [0] * 4 + [1] * 4),
    ("epyc7402-1s", (1, 24, 42, 0), {0: "0-23,27-40,42,44,46-47"}, []),
    ("xeon4108-2s", (2, 16, 32, 2), {0: "0-7,16-23"}, [0, 1]),
    ("xeon6230-2s-snc", (2, 40, 80, 4), {0: every(0, 78, 2)}, [0, 1, 0, 1]),
    ("xeon-2s-snc-pmem", (2, 56, 112, 8), {0: every(0, 110, 2)}, [0, 1, 0, 1] + [None] * 4),
    ("xeon-4s", (4, 72, 144, 4), {0: "0-17,72-89"}, [0, 1, 2, 3]),
    ("haswell-offline-cpu0", (2, 17, 17, 1), {0: every(4, 20, 2), 1: every(5, 19, 2)}, [1]),
    ("opteron-sparse-nodes", (4, 48, 48, 8), {0: "0-11"}, [0, 0, 1, 1, 2, 2, 3, 3]),
    ("power9-gpu-nodes", (2, 8, 32, 8), {0: "0-15", 8: "88-103"}, [0, 8] + [None] * 6),
    ("gb10-arm-1s", (1, 20, 20, 1), {36: "0-19"}, [36]),
    ("raptorlake-hybrid", (1, 14, 20, 1), {0: "0-19"}, [0]),
    ("qemu-multi-die", (4, 32, 64, 16), {0: "0-15"}, [n // 4 for n in range(16)]),
    ("memoryless-nodes", (2, 8, 8, 11), {0: "0-1,4-5"}, [0, 1, 0, 1] + [None] * 7),
    ("rapl-2s-swapped", (2, 32, 32, 0), {0: "0-7,17-24", 1: "8-16,25-31"}, []),
])
def test_topology_trees(tmp_path, name, counts, socket_cpus, node_sockets):
    machine = survey(name, tmp_path)["machine"]
    sockets = {socket["id"]: socket["cpus"] for socket in machine["sockets"]}
    assert (len(sockets), machine["cores"], machine["cpus"], len(machine["numa_nodes"])) == counts
    assert socket_cpus.items() <= sockets.items()
    assert [node["socket"] for node in machine["numa_nodes"]] == node_sockets


@pytest.mark.parametrize("name, field, values", [
    ("opteron-sparse-nodes", "id", [0, 1, 2, 33, 34, 45, 72, 73]),
    ("power9-gpu-nodes", "id", [0, 8, *range(250, 256)]),
    ("power9-gpu-nodes", "cpus", ["0-15", "88-103"] + [""] * 6),
    ("haswell-offline-cpu0", "cpus", [every(5, 19, 2)]),
    ("memoryless-nodes", "memory", [False] * 5 + [True] * 6),
    ("xeon-2s-snc-pmem", "memory", [True] * 8),
])
def test_odd_numa_nodes(tmp_path, name, field, values):
    assert [node[field] for node in survey(name, tmp_path)["machine"]["numa_nodes"]] == values


def test_distances_follow_the_order_of_the_nodes(tmp_path_factory):
    def nodes(name):
        return survey(name, tmp_path_factory.mktemp("tree"))["machine"]["numa_nodes"]

    assert nodes("kunpeng920-2s-4n")[0]["distances"] == [10, 16, 32, 33]
    sparse = nodes("opteron-sparse-nodes")
    assert [node["distances"][i] for i, node in enumerate(sparse)] == [10] * 8


def test_dies_are_told_apart(tmp_path):
    assert survey("qemu-multi-die", tmp_path)["machine"]["dies"] == 8
