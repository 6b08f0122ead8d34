# SPDX-License-Identifier: GPL-2.0-or-later
"""Waiting for a condition, and the error that the cluster raises."""
import os
import time
from collections.abc import Callable
from typing import TypeVar

PATIENCE = float(os.environ.get("SJOULE_PATIENCE", 1))
T = TypeVar("T")


class ClusterError(Exception):
    """The cluster, or a command on it, did not do what was asked."""


def wait_for(what: str, probe: Callable[[], T | None], seconds: float = 60) -> T:
    """Return the probe's first true result. The limit only keeps a failure from hanging."""
    deadline = time.monotonic() + seconds * PATIENCE
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise ClusterError(f"timed out waiting for {what}")
        time.sleep(0.1 * PATIENCE)
    return result
