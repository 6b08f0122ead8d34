# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule report on completion logs and daily totals."""
import csv
import gzip
import json
import os
import pty
import random
import subprocess
from datetime import datetime, timedelta, timezone

import pytest

from .browser import open_page
from .program import prefix, sjoule, sjoule_json, write_tree
from .statements import BERLIN, KWH, Site, lines, record

HOUR = ("2026-03-10T10:00", "2026-03-10T11:00")
FACTORS = ("PUE=1.5", "CarbonIntensity=200", "EnergyPrice=0.25", "Currency=EUR")
HOSTILE = ["=cmd|' /C calc'!A0", "<img src=x onerror=alert(1)>", 'a,"b"\n\x1b[2J', "@sum", "-1+1"]


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    monkeypatch.setenv("TZ", BERLIN)


def joules_by(statement, key):
    return {row[key]: row["joules"] for row in statement["rows"]}


@pytest.fixture
def mixed(tmp_path):
    return Site(tmp_path, [
        record(*HOUR, 4 * KWH, uid=1001, joules_cpu=3 * KWH, joules_gpu=KWH),
        record(*HOUR, 2 * KWH, coverage="partial", partition="gpu", qos="long"),
        record(*HOUR, 8 * KWH, coverage="estimated", user="bob", account="biology"),
        record(*HOUR, None, user="eve", cluster="old"),
        {**record(*HOUR, None, user="never", reason="never_started"), "start": None},
        record(*HOUR, None, reason="resized")], *FACTORS)


def test_groups_and_their_coverage(mixed):
    statement = mixed.json("2026-03")
    assert [(row["user"], row["kwh"]) for row in statement["rows"]] == [
        ("bob", 8), ("ada", 6), ("eve", None)]
    total = statement["total"]
    assert [total[f"jobs{kind}"] for kind in (
        "", "_measured", "_partial", "_estimated", "_unmeasured", "_running")] == [4, 1, 1, 1, 1, 0]
    assert (total["joules_gpu"], total["joules_npu"]) == (KWH, None)
    assert [total[name] for name in ("facility_kwh", "co2e_kg", "cost")] == [21, 4.2, 5.25]
    assert statement["rows"][2]["cost"] is None


def test_table(mixed):
    text = mixed.run("March 2026").stdout
    rows = [line.split() for line in text.splitlines()]
    assert "TOTAL 14.000 21.000 4.200 5.25 4 1 1 1 0".split() in rows
    assert "eve - - - - 1 0 0 1 0".split() in rows
    assert "From 2026-03-01 00:00 CET up to 2026-04-01 00:00 CEST" in text
    assert "1 measured in part, 1 not measured" in text and "COST EUR" in text


@pytest.mark.parametrize("arguments, kwh, jobs", [
    ("-u ada", 6, 2), ("-u 1001", 4, 1), ("-u bob,eve", 8, 2), ("-A Biology", 8, 1),
    ("-r gpu", 2, 1), ("-q normal -u ada", 4, 1), ("-M old", None, 1), ("-M all", 14, 4),
    ("-u ad", None, 0)])
def test_filters(mixed, arguments, kwh, jobs):
    total = mixed.json("2026", *arguments.split())["total"]
    assert (total["kwh"], total["jobs"]) == (kwh, jobs)


def test_other_keys(mixed):
    assert joules_by(mixed.json("2026", "--by", "partition"), "partition") == {
        "main": 12 * KWH, "gpu": 2 * KWH}
    assert joules_by(mixed.json("2026", "--by", "QOS"), "qos")["long"] == 2 * KWH
    assert [(row["account"], row["user"]) for row in mixed.json("2026", "-b", "account,user")[
        "rows"]] == [("biology", "bob"), ("physics", "ada"), ("physics", "eve")]


def test_no_factor_is_invented(tmp_path):
    site = Site(tmp_path, [record(*HOUR, KWH)])
    assert not {"facility_kwh", "co2e_kg", "cost"} & set(site.json("2026")["total"])
    assert not any(word in site.run("2026").stdout for word in ("CO2e", "COST", "PUE"))


def test_months_and_days_add_up_to_the_year(tmp_path):
    chance, records = random.Random(1), []
    for _ in range(300):
        start = datetime(2025, 12, 1) + timedelta(seconds=chance.randrange(400 * 86400))
        end = start + timedelta(seconds=chance.choice([0, 1, chance.randrange(70 * 86400)]))
        cpu, dram = chance.randrange(10 ** 12), chance.randrange(100)
        records.append(record(start.isoformat(), end.isoformat(), cpu + dram, joules_cpu=cpu,
                              joules_dram=dram))
    site = Site(tmp_path, records, *FACTORS)
    years = [site.json(year)["total"] for year in (2025, 2026, 2027)]
    months = [site.json(f"2026-{month:02}")["total"] for month in range(1, 13)]
    assert sum(year["joules"] for year in years) == sum(each["joules"] for each in records)
    assert sum(month["joules"] for month in months) == years[1]["joules"]
    assert sum(month["cost"] for month in months) == pytest.approx(years[1]["cost"], rel=1e-12)
    assert all(each["joules"] == each["joules_cpu"] + each["joules_dram"] for each in months)
    assert sum(joules_by(site.json(2026, "-b", "day"), "day").values()) == years[1]["joules"]
    assert [row["joules"] for row in site.json(2026, "-b", "month")["rows"]] == [
        month["joules"] for month in months]


def test_days_on_which_the_clock_changes(tmp_path):
    site = Site(tmp_path, [record("2026-01-01T00:00", "2027-01-01T00:00", 365 * 86400)])
    days = joules_by(site.json(2026, "--by", "day"), "day")
    assert [days[day] // 3600 for day in ("2026-03-29", "2026-03-30", "2026-10-25")] == [23, 24, 25]
    assert site.json("2026-10-25")["total"]["joules"] == 25 * 3600


def test_a_range_has_its_start_and_not_its_end(tmp_path):
    midnight = "2026-04-01T00:00+02:00"
    site = Site(tmp_path, [record("2026-03-31T00:00", midnight, 1), record(midnight, midnight, 10),
                           record(midnight, "2026-04-02T00:00", 100)])
    totals = [site.json(month)["total"] for month in ("2026-03", "2026-04")]
    assert [(total["joules"], total["jobs"]) for total in totals] == [(1, 1), (110, 2)]


@pytest.mark.parametrize("arguments", [
    ["2026-03"], ["mar 2026"], ["03/2026"], ["-S", "2026-03-01", "-E", "2026-04-01"],
    ["-S", "1.3.2026", "-E", "April 1, 2026"], ["-S", "2026-02-28T23:00Z", "-E", "2026-Q2"]])
def test_spellings_of_a_range(mixed, arguments):
    statement = mixed.json(*arguments)
    assert (statement["start"], statement["end"]) == (
        "2026-03-01T00:00:00+0100", "2026-04-01T00:00:00+0200")


def test_ranges_relative_to_now(tmp_path):
    now = datetime.now(timezone.utc)
    site = Site(tmp_path, [record(*[(now - timedelta(days=days)).isoformat()] * 2, days)
                           for days in (2, 9)])
    assert site.json("-S", "now-7days")["total"]["joules"] == 2
    last, this = site.json("last-month"), site.json()
    assert last["start"] < last["end"] <= this["start"] and "-01T00:00:00" in last["start"]


@pytest.mark.parametrize("arguments, cause", [
    ("2026-02-30", "'2026-02-30' is not a date"), ("2026-13", "is not a date"),
    ("-S 2026-03-01T25:00", "is not a date"), ("01/02/2026", "day or the month first"),
    ("-S 2026-03 -E 2026-02", "not after the start"), ("-E 2026", "needs --start"),
    ("2026 2027", "unexpected argument"), ("--by colour", "expected some of user,"),
    ("--by day,month", "not both"), ("--nodes", "takes no log"), ("-u a -u b", "once")])
def test_bad_arguments(mixed, arguments, cause):
    done = mixed.run(*arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_rotated_repeated_and_torn_logs(tmp_path):
    first, second, third = (record(*HOUR, joules) for joules in (1, 10, 100))
    site = Site(tmp_path, [])
    site.log.write_text(lines([first, second]) + lines([record(*HOUR, 1000)])[:-9])
    (rotated := tmp_path / "sjoule.jsonl.1.gz").write_bytes(
        gzip.compress(lines([second, third]).encode()))
    for more in ([], [rotated]):
        done = site.run("2026", "--json", *more)
        assert json.loads(done.stdout)["total"]["joules"] == 111
        assert done.returncode == 0 and "skipped: 1" in done.stderr


def test_a_log_that_is_none(mixed):
    done = sjoule("report", "--conf", mixed.conf, "--log", mixed.conf)
    assert done.returncode == 1 and "no line is a completion record" in done.stderr
    mixed.log.unlink()
    assert "No such file" in mixed.run().stderr


def test_a_job_that_slurmdbd_lost_counts_as_unmeasured(tmp_path):
    lost = {**record(*HOUR, None, reason="not_in_database", user=None, uid=2 ** 32 - 1),
            "submit": None, "start": None}
    [row] = Site(tmp_path, [lost]).json(2026)["rows"]
    assert (row["user"], row["jobs_unmeasured"], row["joules"]) == (None, 1, None)


def test_two_formats_are_refused(mixed):
    done = mixed.run("--csv", "--json")
    assert (done.returncode, done.stdout) == (2, "") and "only one of" in done.stderr


def test_names_stay_text(tmp_path):
    site = Site(tmp_path, [record(*HOUR, KWH + i, user=name) for i, name in enumerate(HOSTILE)],
                "EnergyPrice=-0.5")
    assert set(joules_by(site.json(2026), "user")) == set(HOSTILE)
    assert "\x1b" not in site.run(2026).stdout
    rows = list(csv.DictReader(site.run(2026, "--csv").stdout.splitlines()))[::-1]
    assert [row["user"] for row in rows] == [
        f"'{HOSTILE[0]}", HOSTILE[1], 'a,"b"??[2J', "'@sum", "'-1+1"]
    assert (rows[0]["cost"], rows[0]["joules"], rows[0]["joules_cpu"]) == ("-0.5", str(KWH), "")


def test_page(tmp_path):
    records = [record("2026-03-10T10:00", "2026-03-12T10:00", KWH * i, user=f"user{i}",
                      joules_cpu=KWH * i) for i in range(1, 21)]
    site = Site(tmp_path, [*records, record(*HOUR, 100 * KWH, user=HOSTILE[1]),
                           record(*HOUR, None)], *FACTORS)
    page = open_page(site.run("2026-03", "--html").stdout)
    assert (page.count("svg"), page.count("img"), page.count("tr")) == (3, 0, 24)
    for text in (HOSTILE[1], "310.000 kWh", "116.25 EUR", "8 others", "1 not measured"):
        assert text in page.text


def test_progress_is_shown_on_a_terminal(mixed):
    ours, theirs = pty.openpty()
    done = subprocess.run([prefix() / "bin/sjoule", "report", "--conf", mixed.conf, "--log",
                           mixed.log, "--json", "2026"], stdout=subprocess.PIPE, stderr=theirs)
    os.close(theirs)
    shown = os.read(ours, 4096)
    os.close(ours)
    assert b"Reading jobs" in shown and shown.endswith(b"\r\x1b[K")
    assert json.loads(done.stdout)["total"]["kwh"] == 14


@pytest.fixture
def nodes(tmp_path):
    """Files as version 0.1 writes them. The first node rebooted on 31 March."""
    titles = ("date,ledger,node_joules,jobs_joules,system_joules,unallocated_joules,"
              "estimated_joules,metered_seconds\n")
    write_tree(tmp_path, {
        "sjoule.conf": f"StateDirectory={tmp_path}\nEnergyPrice=0.5",
        "n1/daily-2026-03.csv": titles + (
            "2026-03-30,L0000000000000001,3600000.000000,3000000.000000,100000.000000,"
            "500000.000000,0.000000,86400.000000\n"
            "2026-03-31,L0000000000000001,6.500000,1.500000,2.000000,3.000000,0.000000,1.000000\n"
            "2026-03-31,L0000000000000002,60.000000,10.000000,20.000000,30.000000,4.000000,9.0"),
        "n1/daily-2026-04.csv": titles + "2026-04-01,L0000000000000002,7,7,0,0,0,1",
        "n2/daily-2026-03.csv": titles + "2026-03-31,L0000000000000003,100,0,0,100,0,1"})
    return ("report", "--conf", tmp_path / "sjoule.conf", "2026-03")


def test_daily_totals(nodes):
    rows = sjoule_json(*nodes, "--nodes")["rows"]
    assert [(row["node"], row["day"], row["joules"]) for row in rows] == [
        ("n1", "2026-03-30", KWH), ("n1", "2026-03-31", 66.5), ("n2", "2026-03-31", 100)]
    assert [rows[1][f"{name}_joules"] for name in ("jobs", "system", "unallocated")] == [
        11.5, 22, 33]
    assert rows[0]["cost"] == 0.5
    assert joules_by(sjoule_json(*nodes, "--nodes", "-b", "day"), "day")["2026-03-31"] == 166.5
    assert joules_by(sjoule_json(*nodes, "--nodes=n2"), "node") == {"n2": 100}
    assert "UNALLOCATED kWh" in sjoule(*nodes, "--nodes").stdout


def test_missing_and_damaged_daily_totals(nodes, tmp_path):
    assert "no daily totals of n3" in sjoule(*nodes, "--nodes=n3").stderr
    (tmp_path / "n2/daily-2026-03.csv").write_text("2026-03-31,L3,100,0")
    done = sjoule(*nodes, "--nodes", "--json")
    assert "n2/daily-2026-03.csv:1 is damaged" in done.stderr
    assert json.loads(done.stdout)["total"]["joules"] == KWH + 66.5
