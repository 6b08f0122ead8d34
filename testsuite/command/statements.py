# SPDX-License-Identifier: GPL-2.0-or-later
"""Made-up completion logs, and sjoule report on them."""
import itertools
import json
import subprocess
from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path
from typing import Any

from .program import sjoule

KWH = 3_600_000
BERLIN = "CET-1CEST,M3.5.0,M10.5.0/3"
_job_ids = itertools.count(1)


def unix(text: str) -> int:
    """Of an ISO date, in UTC unless it has an offset."""
    return int(datetime.fromisoformat(text if "+" in text else f"{text}+00:00").timestamp())


def record(start: str, end: str, joules: int | None, **more: object) -> dict[str, object]:
    return {"version": 1, "cluster": "test", "job_id": next(_job_ids), "submit": unix(start),
            "user": "ada", "account": "physics", "partition": "main", "qos": "normal",
            "state": "COMPLETED", "start": unix(start), "end": unix(end), "joules": joules,
            "coverage": "unmeasured" if joules is None else "measured", **more}


def lines(records: Iterable[Mapping[str, object]]) -> str:
    return "".join(f"{json.dumps(each)}\n" for each in records)


class Site:
    """A log and a sjoule.conf in a folder."""

    def __init__(self, folder: Path, records: Iterable[Mapping[str, object]], *conf: str) -> None:
        self.log, self.conf = folder / "sjoule.jsonl", folder / "sjoule.conf"
        self.log.write_text(lines(records))
        self.conf.write_text("\n".join(conf))

    def run(self, *arguments: object) -> "subprocess.CompletedProcess[str]":
        return sjoule("report", "--conf", self.conf, "--log", self.log, *arguments)

    def json(self, *arguments: object) -> Any:
        done = self.run(*arguments, "--json")
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)
