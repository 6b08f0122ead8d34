# SPDX-License-Identifier: GPL-2.0-or-later
"""A synthetic node for top and the exporter, and the exporter's pages."""
import re
import subprocess
from pathlib import Path

from .program import write_tree

ZONE = "/sys/class/powercap/intel-rapl:0"
HOSTILE_NAME = b'a"\\\x1b[2J\xff\n'


def npu_node(folder: Path, process_name: bytes = b"train\n") -> Path:
    """One package, and NPUs at 40 and 75 W. Process 4242 uses the first."""
    return write_tree(folder, {
        f"{ZONE}/name": "package-0", f"{ZONE}/energy_uj": "1500000",
        "/sys/class/npu/npu0/npu_status_monitor": "1600 7 1 43 48 4242",
        "/sys/class/npu/npu1/npu_status_monitor": "3000 7 1 51 52 0",
        "/proc/4242/comm": process_name})


def samples(page: str) -> dict[str, float]:
    """Values by series, once promtool has found no fault with the page."""
    lint = subprocess.run(["promtool", "check", "metrics"], input=page, text=True,
                          capture_output=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
    rows = [line.rsplit(" ", 1) for line in page.splitlines() if not line.startswith("#")]
    values = {series: float(value) for series, value in rows}
    assert len(values) == len(rows), "a series is repeated"
    return values


def family(values: dict[str, float], name: str, label: str) -> dict[str, float]:
    """The values of the series that start with `name`, by one of their labels."""
    return {re.findall(f'[{{,]{label}="([^"]*)"', series)[0]: value
            for series, value in values.items() if series.startswith(name)}
