# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the installed command, on synthetic trees and on captured ones."""
import json
import os
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pytest

# Captures of real machines are other people's data, and are kept outside the project.
MACHINES = Path(os.environ.get("SJOULE_MACHINES", "/nonexistent"))


def prefix() -> Path:
    return Path(os.environ["SJOULE_PREFIX"])


def sjoule(*arguments: object, user: str | None = None) -> "subprocess.CompletedProcess[str]":
    return subprocess.run([str(prefix() / "bin/sjoule"), *map(str, arguments)], user=user,
                          capture_output=True, text=True, timeout=60)


def sjoule_json(*arguments: object) -> Any:
    done = sjoule(*arguments, "--json")
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


def unpack(name: str, folder: Path) -> Path:
    archive = MACHINES / name / "tree.tar.xz"
    if not archive.exists():
        pytest.skip("no captured machines; SJOULE_MACHINES names their folder")
    subprocess.run(["tar", "-C", folder, "-xf", archive], check=True)
    return folder


def write_tree(folder: Path, files: Mapping[str, str | bytes]) -> Path:
    for name, content in files.items():
        path = folder / name.lstrip("/")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())
    return folder
