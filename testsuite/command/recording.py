# SPDX-License-Identifier: GPL-2.0-or-later
"""Synthetic Arm SPE recordings, and the trees of the machines that they claim to come from."""
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .program import write_tree

PERIOD = 4096
BLOCK_BYTES = 1 << 30
HEAP = 0x7F0000000000
DISTANCES = [[10, 12, 20, 22], [12, 10, 22, 24], [20, 22, 10, 12], [22, 24, 12, 10]]


class Loads(NamedTuple):
    """CPU n and memory block n are on the node with index n."""

    pid: int
    command: bytes
    cpu: int
    block: int
    samples: int
    thread: int = 0  # added to the pid
    mapping: bytes = b"//anon"


def machine(root: Path, distances: Sequence[Sequence[int]] = DISTANCES, ids: Sequence[int] = (),
            per_socket: int = 2, without_cpus: int = 0) -> Path:
    cpus = len(distances) - without_cpus
    ids = ids or range(len(distances))
    files = {"memory/block_size_bytes": f"{BLOCK_BYTES:x}", "cpu/online": f"0-{cpus - 1}",
             "node/online": ",".join(map(str, ids))}
    for i, node in enumerate(ids):
        files |= {f"node/node{node}/distance": " ".join(map(str, distances[i])),
                  f"node/node{node}/cpulist": str(i) if i < cpus else "",
                  f"node/node{node}/memory{i}/state": "online",
                  f"node/node{node}/meminfo": f"Node {node} MemTotal: 1048576 kB\n"
                  f"Node {node} MemFree: 262144 kB\nNode {node} AnonPages: {65536 * i} kB"}
    for i in range(cpus):
        files |= {f"cpu/cpu{i}/topology/physical_package_id": str(i // per_socket),
                  f"cpu/cpu{i}/topology/thread_siblings_list": str(i),
                  f"cpu/cpu{i}/cache/index0/coherency_line_size": "64"}
    write_tree(root / "sys/devices/system", files)
    return root


def _record(kind: int, body: bytes) -> bytes:
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def _names(loads: Loads) -> bytes:
    """A COMM and an MMAP record. Each block has a mapping of its own."""
    tid = loads.pid + loads.thread
    trailer = struct.pack("<IIQIIQ", loads.pid, tid, 0, 0, 0, 1)
    mapping = struct.pack("<IIQQQ64s", loads.pid, tid, HEAP + loads.block * BLOCK_BYTES, 1 << 28, 0,
                          loads.mapping)
    return (_record(3, struct.pack("<II16s", loads.pid, tid, loads.command) + trailer)
            + _record(1, mapping + trailer))


def _load(loads: Loads, offset: int, time_ns: int) -> bytes:
    address = loads.block * BLOCK_BYTES + 64 + offset * 64
    return struct.pack(
        "<BQ BI BB BH BH BQ BQ BB 13x BQ", 0xB0, 0x400000, 0x65, loads.pid + loads.thread, 0x49, 0,
        0x52, 0x31E, 0x98, 300 if loads.cpu == loads.block else 500, 0xB2, HEAP + address,
        0xB3, 1 << 63 | address, 0x43, 14, 0x71, time_ns)


def record(path: Path, work: Sequence[Loads], lost: int = 0, cut: int = 0) -> Path:
    """The loads come one after another, a millisecond apart. With `cut`, CPU 0's second record ends
    after so many bytes, and so does a chunk that is flagged as partial."""
    streams: dict[int, list[bytes]] = {}
    for tick, (loads, i) in enumerate((row, i) for row in work for i in range(row.samples)):
        streams.setdefault(loads.cpu, []).append(_load(loads, i, (1000 + tick) * 1000000))
    data = _record(79, struct.pack("<QQQQQBB6x", 0, 1, 0, 0, 0, 1, 0))  # TIME_CONV
    data += _record(70, struct.pack("<IIQQ", 4, 0, 8, 1))  # AUXTRACE_INFO
    data += b"".join(map(_names, work))
    if lost:
        data += _record(2, struct.pack("<QQ IIQIIQ", 1, lost, 0, 0, 0, 0, 0, 1))
    if cut:
        streams[0][1] = streams[0][1][:cut].ljust(64, b"\0")
        data += _record(11, struct.pack("<QQQ IIQIIQ", 0, 128, 5, 0, 0, 0, 0, 0, 1))
    for cpu, records in streams.items():
        data += _record(71, struct.pack("<QQQIiII", 64 * len(records), 0, 0, cpu, -1, cpu, 0))
        data += b"".join(records)
    attr = struct.pack("<IIQQQQQ80x", 8, 128, 0x600000003, PERIOD, 0x9C08F, 4, 1 << 18)
    return _write(path, attr, data)


def record_touches(path: Path, loads: Loads) -> Path:
    """Minor faults, each with its thread, CPU and physical address."""
    sample = _record(9, struct.pack("<IIQQ", loads.pid, loads.pid, loads.cpu,
                                    loads.block * BLOCK_BYTES + 4096))
    return _write(path, struct.pack("<IIQQQ96x", 1, 128, 5, 1, 0x80082), sample * loads.samples)


def _write(path: Path, attr: bytes, data: bytes) -> Path:
    cpuid = struct.pack("<I64s", 64, b"0x00000000410fd0c0")  # Neoverse N1
    head = struct.pack("<8s12Q", b"PERFILE2", 104, 144, 112, 144, 256, len(data), 0, 0, 1 << 9,
                       0, 0, 0)
    path.write_bytes(head + struct.pack("<Q", 1) + attr + struct.pack("<QQ", 104, 8) + data
                     + struct.pack("<QQ", 256 + len(data) + 16, len(cpuid)) + cpuid)
    return path
