# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule sensors --capture, and archives as --root."""
import io
import signal
import struct
import subprocess
import tarfile

import pytest

from .program import MACHINES, prefix, sjoule, sjoule_json, unpack, write_tree

SECRET = "c0ffee-5ecre7"
ZONE = "sys/class/powercap/intel-rapl:0"
CARD = f"sys/devices/vmbus/{SECRET}/0000:03:00.0"
CPUS = {"sys/devices/system/cpu/online": "0", "sys/devices/system/node/node0/cpulist": "0",
        "sys/devices/system/node/node0/distance": "10"}
# The first version of the format, which every later sjoule must read.
VERSION_1 = {
    "sjoule-capture": "1", **CPUS,
    "proc/cpuinfo": "vendor_id\t: AuthenticAMD\ncpu family\t: 25\nmodel\t\t: 17",
    "dev/cpu/0/msr/0xC0010299": str(0xA1003), "dev/cpu/0/msr/0xC001029A": str(3 << 16),
    "dev/cpu/0/msr/0xC001029B": str(70 << 16)}


def survey(root):
    return sjoule_json("sensors", "--root", root)


def capture(root, path):
    done = sjoule("sensors", "--root", root, "--capture", path)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    return path


def archive_of(path, entries):
    """`entries` has a file's text, or else the fields of its header."""
    with tarfile.open(path, "w:gz") as archive:
        for name, content in entries.items():
            info, data = tarfile.TarInfo(name), b""
            if isinstance(content, str):
                data = f"{content}\n".encode()
            else:
                for field, value in content.items():
                    setattr(info, field, value)
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    return path


def link(target, kind=tarfile.SYMTYPE):
    return {"type": kind, "linkname": str(target)}


@pytest.fixture
def machine(tmp_path):
    registers = bytearray(0x700)
    for address, value in {0x606: 0xA0E03, 0x611: 5 << 14, 0x619: 2 << 14}.items():
        registers[address:address + 8] = struct.pack("<Q", value)
    root = write_tree(tmp_path / "machine", {
        **CPUS, "dev/cpu/0/msr": bytes(registers), "etc/hostname": SECRET, "proc/7/comm": SECRET,
        "proc/cpuinfo": f"vendor_id\t: GenuineIntel\ncpu family\t: 6\nmodel\t\t: 143\n"
                        f"model name\t: Xeon\nSerial\t\t: {SECRET}",
        f"{ZONE}/name": "package-0", f"{ZONE}/energy_uj": "5000000",
        f"{CARD}/serial_number": SECRET, f"{CARD}/drm/card0/dev": "226:0",
        f"{CARD}/power/runtime_status": "active", f"{CARD}/hwmon/hwmon1/name": "amdgpu",
        f"{CARD}/hwmon/hwmon1/power1_average": "68000000", f"{CARD}/hwmon/hwmon1/power1_cap": "9",
        "sys/class/hwmon/hwmon2/name": "power_meter", "sys/class/hwmon/hwmon2/power1_average": "7",
        "sys/class/hwmon/hwmon2/power1_oem_info": f"Board {SECRET}",
        "sys/class/npu/npu0/npu_status_monitor": f"199 7 {SECRET} 43 48 0"})
    (root / "sys/class/hwmon/hwmon1").symlink_to(f"../../../{CARD}/hwmon/hwmon1")
    (root / CARD / "hwmon/hwmon1/device").symlink_to("../..")
    return root


def test_a_machine_reads_the_same_from_its_capture(machine, tmp_path):
    found = survey(machine)
    assert {s["source"] for s in found["sensors"]} == {
        "powercap", "msr", "hwmon", "described", "acpi"}
    first = capture(machine, tmp_path / "first.tgz")
    assert survey(first) == found
    assert survey(capture(first, tmp_path / "second.tgz")) == found
    (tmp_path / "by-tar").mkdir()
    subprocess.run(["tar", "-C", tmp_path / "by-tar", "-xf", first], check=True)
    assert survey(tmp_path / "by-tar") == found


@pytest.mark.parametrize("name", sorted(p.parent.name for p in MACHINES.glob("*/tree.tar.xz")))
def test_real_machines_read_the_same_from_their_captures(name, tmp_path):
    (tmp_path / "tree").mkdir()
    tree = unpack(name, tmp_path / "tree")
    assert survey(capture(tree, tmp_path / "capture.tgz")) == survey(tree)


def test_other_commands_take_a_capture(machine, tmp_path):
    write_tree(machine, {"sys/devices/system/node/node0/meminfo":
                         "\nNode 0 MemTotal: 4321 kB\nNode 0 MemFree: 1234 kB"})
    path = capture(machine, tmp_path / "capture.tgz")
    assert str(4321 * 1024) in sjoule("numa", "--root", path, "--json").stdout
    assert "card0" in sjoule("top", "--root", path, "--once").stdout


def test_a_capture_names_nothing_and_nobody(machine, tmp_path):
    with tarfile.open(capture(machine, tmp_path / "capture.tgz")) as archive:
        assert {(m.uid, m.uname, m.gname, m.mtime) for m in archive} == {(0, "", "", 0)}
    whole = subprocess.check_output(["gzip", "-dc", tmp_path / "capture.tgz"])
    assert b"Xeon" in whole
    assert SECRET.encode() not in whole


def test_the_first_version_opens(tmp_path):
    sensors = survey(archive_of(tmp_path / "a.tgz", VERSION_1))["sensors"]
    assert [(s["kind"], s["joules"]) for s in sensors] == [("cpu", 70), ("core", 3)]


@pytest.mark.parametrize("entries, message", [
    ({"sjoule-capture": "2"}, "made by a later sjoule"),
    ({"../escaped": "1"}, "leads out of it"),
    ({"sys": link("."), "sys/escaped": "1"}, "cannot be unpacked"),
    ({"big": "0" * (17 << 20)}, "past the limit"),
    ({}, "it is empty"),
])
def test_a_bad_archive_is_refused_and_leaves_nothing(entries, message, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    done = sjoule("sensors", "--root", archive_of(tmp_path / "a.tgz", entries))
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.tgz"]


def test_what_is_no_whole_archive_is_refused(machine, tmp_path):
    whole = capture(machine, tmp_path / "a.tgz").read_bytes()
    for content in (whole[:len(whole) // 2], b"Some notes\n"):
        (tmp_path / "a.tgz").write_bytes(content)
        done = sjoule("sensors", "--root", tmp_path / "a.tgz")
        assert (done.returncode, done.stdout) == (1, "")
        assert f"{tmp_path}/a.tgz" in done.stderr


@pytest.mark.parametrize("way", ["absolute", "relative", "hard", "chain"])
def test_no_link_leads_out(way, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    outside = write_tree(tmp_path, {"outside": "5000000"}) / "outside"
    counter = {"absolute": link(outside), "relative": link("../../../../../outside"),
               "hard": link(outside, tarfile.LNKTYPE), "chain": link("top/../outside")}[way]
    path = archive_of(tmp_path / "a.tgz", {
        f"{ZONE}/name": "package-0", f"{ZONE}/top": link("../../../.."),
        f"{ZONE}/energy_uj": counter})
    assert [s["joules"] for s in survey(path)["sensors"]] == [None]


def test_a_killed_reader_leaves_nothing(tmp_path, monkeypatch):
    path = archive_of(tmp_path / "a.tgz", {
        f"sys/class/npu/npu{n}/npu_status_monitor": "199 7 1 43 48 0" for n in range(400)})
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # It prints more than a pipe holds, so it waits there.
    with subprocess.Popen([prefix() / "bin/sjoule", "sensors", "--json", "--root", path],
                          stdout=subprocess.PIPE) as reader:
        reader.stdout.read(1)
        assert len(list(tmp_path.iterdir())) == 2
        reader.send_signal(signal.SIGKILL)
        reader.stdout.read()
    assert list(tmp_path.iterdir()) == [path]


def test_a_capture_that_cannot_be_written_says_why(machine, tmp_path):
    done = sjoule("sensors", "--root", machine, "--capture", tmp_path / "no/folder.tgz")
    assert done.returncode == 1
    assert "folder.tgz: No such file or directory" in done.stderr
