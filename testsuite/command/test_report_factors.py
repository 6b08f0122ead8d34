# SPDX-License-Identifier: GPL-2.0-or-later
"""PUE, carbon intensity and price. Tables have the shapes of real exports, and made-up values."""
import json
import subprocess

import pytest

from .program import prefix
from .statements import BERLIN, KWH, Site, record

# 1 kWh in the hour from 11:00 local time, and 0.5 kWh in the next.
JOB = ("2026-03-10T10:00", "2026-03-10T11:30", 3 * KWH // 2)
CLEAN = "time,g/kWh\n2026-03-10 11:00,100\n2026-03-10 12:00,400.5\n"
CARBON_KG = (100 + 400.5 / 2) / 1000
FIELDS = {"CarbonIntensity": "co2e_kg", "EnergyPrice": "cost", "PUE": "facility_kwh"}


@pytest.fixture(autouse=True)
def zone(monkeypatch):
    monkeypatch.setenv("TZ", BERLIN)


@pytest.fixture
def site_with(tmp_path):
    def make(table, key="CarbonIntensity", form="", job=JOB, more=()):
        file = tmp_path / "table.csv"
        file.write_bytes(table if isinstance(table, bytes) else table.encode())
        if not any(zone in f"{table}{form}" for zone in ("(UTC", "(CET", "zone=")):
            form += ",zone=Europe/Berlin"
        return Site(tmp_path, [record(*job)], f"{key}={file}", f"{key}Format={form}", *more)

    return make


@pytest.fixture
def figure(site_with):
    def of(table, key="CarbonIntensity", **more):
        return pytest.approx(site_with(table, key, **more).json(2026)["total"][FIELDS[key]])

    return of


def rows(first, second):
    return f"time,g/kWh\n{first},100\n{second},400.5\n"


@pytest.mark.parametrize("table", [
    CLEAN, CLEAN.replace("\n", "\r\n").encode("utf-8-sig"), CLEAN.replace("\n", "\r"),
    CLEAN.replace(",", "\t").encode("utf-16"), CLEAN.replace(",", ";").replace(".5", ",5"),
    CLEAN.replace("400.5", '"400,5"'), CLEAN.replace(",", " , ").strip(),
    CLEAN.replace("g/kWh", "Intensité (g/kWh)").encode("cp1252"), CLEAN.split("\n", 1)[1],
    "sep=,\nGrid mix, March 2026\nExported,2026-04-01\n\n" + CLEAN.replace("\n", "\n,\n\n"),
    CLEAN + "Average,250.25\nSource: the grid, 2026\n", CLEAN + CLEAN,
    "time,g/kWh\n2026-03-10 12:00,400.5\n2026-03-10 11:00,100\n",
    "time,value\n,kg/kWh\n2026-03-10 11:00,0.1\n2026-03-10 12:00,4.005e-1\n",
    "t CO2e/MWh,time\n0.1,2026-03-10 11:00\n0.4005,2026-03-10 12:00\n",
    rows("2026-03-10T10:00:00.000Z", "2026-03-10T16:30+05:30"),
    rows("10.03.2026 11:00", "10.3.26 12:00"), rows("2026/03/10 11:00", "20260310T12:00"),
    rows("10-Mar-2026 11:00 AM", '"Tuesday, March 10th, 2026 12:00 PM"'),
    rows("1773136800", "1773140400000"), rows("46091.458333", "46091.5"),
    rows("3/10/2026 11:00", "3/10/2026 12:00") + "3/13/2026 12:00,1",
    rows("10/03/2026 11:00", "10/03/2026 12:00") + "13/03/2026 12:00,1",
    # NESO's generation mix, whose times are in UTC, here with that said.
    "DATETIME (UTC),GAS,CARBON_INTENSITY,LOW_CARBON\n" + "".join(
        f"2026-03-10T{time}:00,1999.0,{value},45000.0\n"
        for time, value in (("10:00", 50), ("10:30", 150), ("11:00", 400.5))),
    # RTE's eco2mix, which has this figure in every other row.
    "Périmètre;Date;Heure;Date et Heure;Consommation (MW);Taux de CO2 (g/kWh)\n" + "".join(
        f"France;2026-03-10;{time};2026-03-10T{time}:00+01:00;55000;{value}\n" for time, value in
        (("11:00", 100), ("11:15", ""), ("11:30", 100), ("11:45", ""), ("12:00", 400.5))),
], ids=lambda table: "")
def test_every_spelling_reads_the_same(figure, table):
    assert figure(table) == CARBON_KG


ELECTRICITY_MAPS = (
    "Datetime (UTC),Country,Carbon intensity gCO₂eq/kWh (direct),"
    "Carbon intensity gCO₂eq/kWh (Life cycle),Renewable energy percentage (RE%),Data source\n"
    "2026-03-10 10:00:00,Germany,7,100,50,a.eu; b.de\n"
    "2026-03-10 11:00:00,Germany,7,400.5,50,a.eu; b.de\n")


@pytest.mark.parametrize("table, form, cause", [
    (ELECTRICITY_MAPS, "column=life cycle", "Format, give column=NUMBER or part of a title: 3 'C"),
    (ELECTRICITY_MAPS, "Column = 4", "several columns"),
    (rows("3/10/2026 11:00", "3/10/2026 12:00"), "dates=mdy", "line 2: '3/10/2026 11:00' could"),
    ("time,x\n2026-03-10 11:00,0.1\n2026-03-10 12:00,0.4005", "unit=kg/kWh", "give unit="),
    ("time;g/kWh\n2026-03-10 11:00;100,000\n2026-03-10 12:00;400,500", "decimal=comma",
     "fraction or thousands"),
    (rows("2026-03-10 07:00", "2026-03-10 08:00"), "zone=-03:00", "no value from 2026-03-10 09:00"),
], ids=lambda value: "")
def test_doubt_is_named_and_the_format_settles_it(site_with, figure, table, form, cause):
    done = site_with(table).run(2026)
    assert done.returncode == 1 and cause in done.stderr
    assert figure(table, form=form) == CARBON_KG


@pytest.mark.parametrize("table, form", [
    ('"MTU (CET/CEST)","Day-ahead Price [EUR/MWh]","Currency"\n'
     '"10.03.2026 11:00 - 10.03.2026 12:00","-20.00","EUR"\n'
     '"10.03.2026 12:00 - 10.03.2026 13:00","1040.00","EUR"\n', ""),
    ("Datum von;Datum bis;Deutschland/Luxemburg [€/MWh];Belgien [€/MWh]\n"
     "10.03.2026 11:00;10.03.2026 12:00;-20,00;-\n10.03.2026 12:00;10.03.2026 13:00;1.040,00;1",
     "column=Deutschland"),
    ("Datum;Anfang;Ende;Preis [€/MWh]\n10.03.2026;11:00;12:00;−20\n10.03.2026;12:00;00:00;1 040",
     ""),
    ("Delivery Start (CET);Delivery End (CET);SE3 Price (EUR)\n"
     "10.03.2026 11:00:00;10.03.2026 12:00:00;-20\n10.03.2026 12:00:00;10.03.2026 13:00:00;1040",
     "unit=EUR/MWh"),
    ("from,to,EUR ct/kWh\n2026-03-10 11:00,2026-03-10 11:59,(2)\n2026-03-10 12:00,,104", ""),
    ("time,Tariff C per year (€/kWh)\n2026-03-10 11:00,-€0.02\n2026-03-10 12:00,€1.04", ""),
], ids=["entso-e", "smard", "smard-before", "nord-pool", "cents", "signs"])
def test_prices(site_with, table, form):
    statement = site_with(table, "EnergyPrice", form).json(2026)
    assert statement["total"]["cost"] == pytest.approx(0.5)
    assert statement["factors"]["currency"] == "EUR"


@pytest.mark.parametrize("table, form", [
    ("month,PUE\n2026-02,1.1\n2026-03,1.2\n2026-04,1.4", ""),
    ("month;PUE\nFeb-26;1,100\nMar-26;1,200\nApr-26;1,400", ""),
    ("month,PUE\n2026-03-01,1.2\n2026-04-01,1.4", ""),
    ("quarter,PUE\nQ1 2026,1.2\n2026-Q2,1.4", ""), ("year,PUE\n2025,2\n2026,1.3", ""),
    ("day,PUE\n2026-03-31,1.2\n2026-04-01,1.4", ""),
    ("from,to,PUE\n2026-01-01,2026-03-31,1.2\n2026-04-01,2026-04-01,1.4", ""),
    ("from,to,PUE\n2026-01-01,2026-04-01,1.2\n2026-04-01,2026-05-01,1.4", ""),
    ("Valid from,PUE\n2024-05-17,1.2\n2026-04-01,1.4", ""),
    ("date,PUE\n2024-05-17,1.2\n2026-04-01,1.4", "rows=changes")], ids=lambda value: "")
def test_periods_of_the_calendar(figure, table, form):
    job = ("2026-03-31T12:00+02:00", "2026-04-01T12:00+02:00", KWH)
    assert figure(table, "PUE", form=form, job=job) == 1.3


@pytest.mark.parametrize("backwards", [False, True])
@pytest.mark.parametrize("ends", [False, True])
def test_the_hour_that_comes_twice(figure, backwards, ends):
    table = [f"25.10.2026 0{hour}:00{f' - 25.10.2026 0{hour + 1}:00' * ends},{value}"
             for hour, value in ((1, 10), (2, 20), (2, 40), (3, 80))][::-1 if backwards else 1]
    job = ("2026-10-24T23:00", "2026-10-25T01:30", 5 * KWH)
    assert figure("\n".join(["time,g/kWh", *table]), job=job) == 2 * (10 + 20 + 40 / 2) / 1000


def test_times_without_a_zone_are_the_machines_not_the_readers(tmp_path):
    if subprocess.run(["unshare", "-rm", "mount", "--bind", tmp_path, tmp_path]).returncode:
        pytest.skip("needs a private mount namespace")
    table = tmp_path / "table.csv"
    site = Site(tmp_path, [record(*JOB)], f"CarbonIntensity={table}")

    def in_berlin(text):
        table.write_text(text)
        return subprocess.run(["unshare", "-rm", "sh", "-ec", f"""
            mount --bind /usr/share/zoneinfo/Europe/Berlin /etc/localtime
            TZ=EST5 {prefix()}/bin/sjoule report 2026 --json -l {site.log} --conf {site.conf}"""],
                              capture_output=True, text=True)

    assert json.loads(in_berlin(CLEAN).stdout)["total"]["co2e_kg"] == pytest.approx(CARBON_KG)
    assert "line 4: this machine's clock skips" in in_berlin(CLEAN + "2026-03-29 02:00,1").stderr


def test_a_table_that_becomes_finer(figure):
    hours = [f"2026-03-09 {hour}:00,100" for hour in range(24)] + [
        f"2026-03-10 {hour}:00,100" for hour in range(12)]
    quarters = [f"2026-03-10 {12 + i // 4}:{i % 4 * 15:02},400.5" for i in range(48)]
    assert figure("\n".join(hours + quarters)) == CARBON_KG


def test_tables_multiply_hour_by_hour(site_with, tmp_path):
    (pue := tmp_path / "pue.csv").write_text("2026-03-10T10:00Z,1\n2026-03-10T11:00Z,2")
    total = site_with(CLEAN, more=[f"PUE={pue}"]).json(2026)["total"]
    assert (total["facility_kwh"], total["co2e_kg"]) == (2, pytest.approx(0.5005))


def test_a_table_in_several_files(tmp_path):
    for number, row in enumerate(CLEAN.splitlines()[1:]):
        (tmp_path / f"{number}.csv").write_text(row)
    site = Site(tmp_path, [record(*JOB)], f"CarbonIntensity={tmp_path}/*.csv",
                "CarbonIntensityFormat=zone=CET")
    assert site.json(2026)["total"]["co2e_kg"] == pytest.approx(CARBON_KG)


@pytest.mark.parametrize("table, gap", [
    (rows("2026-03-10 11:00", "2026-03-10 13:00"), "from 2026-03-10 12:00 CET to 2026-03-10 13:00"),
    (CLEAN.replace("400.5", "n/e") + "2026-03-10 13:00,1", "from 2026-03-10 12:00 CET to"),
    (rows("2026-03-10 10:00", "2026-03-10 11:00"), "from 2026-03-10 12:00 CET on"),
    (rows("2026-03-10 12:00", "2026-03-10 13:00"), "before 2026-03-10 12:00 CET"),
    ("".join(f"2026-03-10 {hour}:00,9\n" for hour in (6, 7, 9, 11, 13)), "from 2026-03-10 12:00"),
    (rows("2026-02-01", "2026-04-01"), "from 2026-03-01 00:00 CET to 2026-04-01")],
    ids=lambda value: "")
def test_a_gap_is_named_and_never_filled(site_with, table, gap):
    site = site_with(table, more=["EnergyPrice=1"])
    done = site.run(2026, "--json")
    assert done.returncode == 1 and gap in done.stderr and "table.csv" in done.stderr
    statement = json.loads(done.stdout)
    assert (statement["total"]["co2e_kg"], statement["total"]["cost"]) == (None, 1.5)
    assert gap in statement["warnings"][0]
    assert site.json(2025)["warnings"] == []


@pytest.mark.parametrize("table, form, cause", [
    ("", "", "no row has a date and a number"), (b"PK\3\4\0\0", "", "not text"),
    (CLEAN + "2026-03-32 10:00,1", "", "line 4: '2026-03-32 10:00' is not a date"),
    (CLEAN + "2026-03-10 13:00,1x2", "", "line 4: '1x2' is not a number"),
    (CLEAN + "2026-03-10 13:00,1,5", "", "line 4 has more cells than titles"),
    (CLEAN + "2026-03-10 12:00,1", "", "table.csv:3 and "),
    (CLEAN + "2026-03-10 13:00,-999", "", "line 4: a carbon intensity is from 0"),
    (CLEAN.replace("g/kWh", "EUR/MWh"), "", "is not clear"),
    (CLEAN.replace("time", "hour ending"), "", "add a column of its start"),
    ("from,to,x\n2026-03-10,2026-03-08,9", "", "line 2: the end is not after the start"),
    (CLEAN, "column=wind", "no such column"), (CLEAN, "zone=Mars/Gale", "is not known"),
    (CLEAN, "colour=red", "CarbonIntensityFormat in sjoule.conf")], ids=lambda value: "")
def test_bad_tables(site_with, table, form, cause):
    done = site_with(table, form=form).run(2026)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr


@pytest.mark.parametrize("line, value", [
    ("PUE=1,25", 1.25), ("pue = 1.125", 1.125), ("CarbonIntensity=230 gCO2e/kWh", 0.23),
    ("CarbonIntensity=0.23 kg/kWh", 0.23), ("CarbonIntensity=0", 0), ("EnergyPrice=0,285", 0.285),
    ("EnergyPrice=85 EUR/MWh", 0.085), ("EnergyPrice=24.5p/kWh", 0.245), ("EnergyPrice=£2", 2)])
def test_constants(tmp_path, line, value):
    total = Site(tmp_path, [record(*JOB)], line).json(2026)["total"]
    assert [total[name] for name in FIELDS.values() if name in total] == [
        pytest.approx(1.5 * value)]


@pytest.mark.parametrize("conf, cause", [
    ("PUE=0.9", "from 1 to 10"), ("PUE=pue.csv", "starts with /"), ("PUE=/no/file", "No such file"),
    ("CarbonIntensity=0.23", "unit is not clear"), ("EnergyPrice=25 ct", "unit is not clear"),
    ("EnergyPrice=1,250", "thousands"), ("EnergyPrice=1 EUR\nCurrency=GBP", "is in EUR")])
def test_a_bad_constant_gives_no_statement(tmp_path, conf, cause):
    done = Site(tmp_path, [record(*JOB)], conf).run(2026)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
