# SPDX-License-Identifier: GPL-2.0-or-later
"""pytest's hooks: what a run needs, and the daemons' logs beside each failure."""
import contextlib
import os
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from .testing import active


def pytest_collection_finish() -> None:
    if os.geteuid() != 0:
        raise pytest.UsageError("the cluster tests need root, to make private namespaces")
    if not os.environ.get("SJOULE_PREFIX"):
        raise pytest.UsageError("set SJOULE_PREFIX to the folder where sjoule is installed")


@pytest.hookimpl(hookwrapper=True)  # type: ignore[misc]
def pytest_runtest_makereport() -> Generator[None, Any, None]:
    report = (yield).get_result()
    if report.failed:
        report.sections += [("Slurm's logs", cluster.log_tails()) for cluster in active]


@pytest.fixture
def stack() -> Iterator[contextlib.ExitStack]:
    """Keeps one test's cluster up until the test has been reported."""
    with contextlib.ExitStack() as stack:
        yield stack
