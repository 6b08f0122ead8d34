# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule numa on recordings, packages and kept profiles."""
import gzip
import io
import json
import os
import re
import tarfile
from pathlib import Path

import pytest

from .browser import open_page
from .program import sjoule, sjoule_json, write_tree
from .recording import PERIOD, Loads, machine, record, record_touches

SAMPLE = Path(__file__).parent / "numa-package-1.tar.gz"
MARKUP = b"<script>\x1b[2J\xff'"

# The example in the manual of Kunpeng's numafast, which prints 0.88, and 1.00, 0.97 and 0.61.
EXAMPLE = [Loads(101, b"test_thread", 0, 0, 130), Loads(102, b"python", 1, 1, 90),
           Loads(102, b"worker", 0, 1, 20, thread=900), Loads(103, b"gunicorn", 0, 1, 60),
           Loads(103, b"gunicorn", 0, 2, 30, mapping=b"/data/table"),
           Loads(103, b"gunicorn", 0, 3, 10)]


def recorded(folder, work=EXAMPLE, lost=0, cut=0, **shape):
    return ["numa", "--input", record(folder / "perf.data", work, lost, cut),
            "--root", machine(folder / "root", **shape)]


def row(text, start):
    return next(line.split() for line in text.splitlines() if line.strip().startswith(start))


def members(package):
    with tarfile.open(package) as tar:
        return {Path(member.name).name: tar.extractfile(member).read() for member in tar}


def write_tar(path, files):
    with tarfile.open(path, "w") as tar:
        for name, data in files.items():
            member = tarfile.TarInfo(f"./{name}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def refusal(*arguments, status=1):
    done = sjoule("numa", *arguments)
    assert (done.returncode, done.stdout) == (status, "")
    return done.stderr


def test_json(tmp_path):
    report = sjoule_json(*recorded(tmp_path, lost=7))
    (host,) = report["hosts"]
    assert (report["memory_samples"], report["measures"]) == (340, "traffic")
    assert round(report["score"], 3) == 0.878
    assert [(each["pid"], round(each["score"], 2)) for each in report["processes"]] == [
        (101, 1), (102, 0.97), (103, 0.61)]
    assert [each["tid"] for each in report["processes"][1]["threads"]] == [102, 1002]
    assert host["matrix"][2] == {"src": 0, "dst": 2, "distance": 20, "memory_samples": 30,
                                 "share": pytest.approx(30 / 340), "bytes": 30 * PERIOD * 64}
    assert [host["nodes"][0][f"{reach}_bytes"] / PERIOD / 64
            for reach in ("local", "die", "socket", "other")] == [130, 80, 40, 0]
    (table,) = [area for area in host["areas"] if area["mapping"] == "/data/table"]
    assert (table["latency_cycles"], table["memory_nodes"][0]["node"]) == (500, 2)
    assert (host["sampling"]["lost"], host["placement"]) == (7, None)
    assert (host["scores"][0]["score"], host["scores"][-1]["score"]) == (1, pytest.approx(1 / 7))


def test_text(tmp_path):
    text = sjoule(*recorded(tmp_path, lost=7)).stdout
    assert "NUMA score: 0.88" in text and "7 lost" in text
    assert "32.5 MiB|10|38.24%" in text and "2.50 MiB|22| 2.94%" in text
    assert row(text, "0 ")[1:8] == ["20.0", "MiB", "10.0", "MiB", "32.5", "MiB", "48.0"]
    assert row(text, "103")[:3] == ["103", "0.61", "29.41%"]
    assert "worker" in text and "/data/table" in text


@pytest.mark.parametrize("cut", [12, 58])
def test_the_last_record_of_a_partial_chunk_is_dropped(tmp_path, cut):
    (host,) = sjoule_json(*recorded(tmp_path, cut=cut))["hosts"]
    assert (host["memory_samples"], host["seconds"], host["partial"]) == (339, 0.339, None)
    assert (host["sampling"]["gaps"], host["sampling"]["damaged"]) == (1, 0)


def test_figures_that_rest_on_few_samples_say_so(tmp_path):
    assert "Only" not in sjoule(*recorded(tmp_path, lost=7)).stdout
    assert "Only 10% of the samples were kept" in sjoule(*recorded(tmp_path, lost=3060)).stdout
    text = sjoule(*recorded(tmp_path, [Loads(7, b"a", 0, 0, 2), Loads(7, b"a", 0, 9, 98)])).stdout
    assert "Only 2% of the samples from memory could be traced" in text
    assert "2 from memory, 98 more without a node" in text


def test_a_process_that_the_recording_lacks(tmp_path):
    text = sjoule(*recorded(tmp_path), "-p", 999).stdout
    assert "summary of chosen processes in" in text and "of the processes that -p names" in text


def test_rows_can_be_limited(tmp_path):
    arguments = [*recorded(tmp_path), "-n", 2, "-t", 1]
    text, report = sjoule(*arguments).stdout, sjoule_json(*arguments)
    assert "2 of 3" in text and "worker" not in text and not re.search("^103", text, re.M)
    assert [len(each["threads"]) for each in report["processes"]] == [1, 1]
    assert sjoule_json(*recorded(tmp_path), "-p", "101, 103")["memory_samples"] == 230


@pytest.mark.parametrize("work, advice", [
    (EXAMPLE, "process 103 (gunicorn) runs on node 0, but 100% of its accesses go to memory where"),
    ([Loads(7, b"sh", 2, 2, 2), Loads(7, b"dd", 0, 2, 98)], "does not run, most to node 2"),
    ([Loads(7, b"omp", cpu, 1, 50, cpu) for cpu in range(4)], "100% of its accesses go to node 1"),
    ([Loads(7, b"mpi", cpu, cpu, 50, cpu) for cpu in range(4)], None),
    ([Loads(7, b"few", 0, 3, 5)], None)])
def test_advice(tmp_path, work, advice):
    given = sjoule_json(*recorded(tmp_path, work))["hosts"][0]["advice"]
    assert advice in given if advice else given is None


@pytest.mark.parametrize("pages, advised", [(300, False), (5000, True)])
def test_first_touches_of_libraries_alone_bring_no_advice(tmp_path, pages, advised):
    recording = record_touches(tmp_path / "perf.data", Loads(7, b"", 0, 2, pages))
    (host,) = sjoule_json("numa", "--input", recording, "--root", machine(tmp_path))["hosts"]
    assert (host["socket_touches"], bool(host["advice"])) == (pages, advised)


def test_one_node_has_no_score(tmp_path):
    arguments = recorded(tmp_path, EXAMPLE[:1], distances=[[10]])
    assert sjoule_json(*arguments)["score"] is None
    assert "No score: only one NUMA node has CPUs" in sjoule(*arguments).stdout


def test_sparse_ids_and_memory_without_cpus(tmp_path):
    arguments = recorded(tmp_path, [Loads(7, b"a", 0, 0, 50), Loads(7, b"a", 0, 2, 150)],
                         distances=[[10, 20, 40], [20, 10, 40], [40, 40, 10]], ids=[0, 8, 252],
                         per_socket=1, without_cpus=1)
    text = sjoule(*arguments).stdout
    assert row(text, "DST_0") == ["DST_0", "DST_8", "DST_252"]
    assert "RMA(Mem)" in text and "252:75% 0:25%" in text and "NUMA score: 1.00" in text
    assert "SRC_252" not in text and "Advice" not in text


def test_names_stay_text_on_a_page_of_16_nodes(tmp_path):
    work = [Loads(9, MARKUP, node, node // 4 * 4, 20, node, MARKUP) for node in range(16)]
    arguments = recorded(tmp_path, work, per_socket=8, distances=[
        [10 if a == b else 12 if a // 8 == b // 8 else 32 for b in range(16)] for a in range(16)])
    text = sjoule(*arguments).stdout
    assert "\x1b" not in text and text.count(r"<script>\x1b[2J\xff'") > 2
    assert sjoule_json(*arguments)["processes"][0]["command"] == "<script>\x1b[2J?'"
    page = open_page(sjoule(*arguments, "--html").stdout)
    cells = [attributes for _, attributes in page.elements if "title" in attributes]
    assert (len(cells), sum("style" in cell for cell in cells)) == (256, 16)
    assert "<script>?[2J?'" in page.text and "Score over time" in page.text
    assert page.count("svg") == 1


def test_package_reads_back_the_same(tmp_path):
    arguments = recorded(tmp_path)
    (tmp_path / "out").mkdir()
    done = sjoule(*arguments, "--package", "-o", tmp_path / "out")
    (package,) = (tmp_path / "out").iterdir()
    assert str(package) in done.stderr and package.stat().st_mode & 0o777 == 0o600
    files = members(package)
    assert json.loads(files["report.json"]) == sjoule_json(*arguments)
    assert files["report.html"].decode() == sjoule(*arguments, "--html").stdout
    (tmp_path / "packed.gz").write_bytes(gzip.compress(package.read_bytes()))
    repacked = write_tar(tmp_path / "again", dict(reversed(files.items())))
    for path in package, tmp_path / "packed.gz", repacked:
        assert sjoule("numa", "--input", path).stdout == done.stdout


def test_package_of_version_1_still_opens():
    then, now = json.loads(members(SAMPLE)["report.json"]), sjoule_json("numa", "--input", SAMPLE)
    assert round(now["score"], 3) == 0.878
    for old, new in zip(then["hosts"] + then["processes"], now["hosts"] + now["processes"]):
        assert all(new[key] == old[key] for key in old if key != "advice")


def test_bad_packages(tmp_path):
    files = members(SAMPLE)
    manifest = json.loads(files["manifest.json"])
    for change, cause in [
            ({"manifest.json": json.dumps(manifest | {"version": 2}).encode()}, "a newer sjoule"),
            ({"manifest.json": json.dumps(manifest | {"profiles": 2}).encode()}, "1 of 2 profiles"),
            ({"manifest.json": b"[]"}, "not that of a sjoule package"),
            ({"0.profile": files["0.profile"][:-9]}, "profile"),
            ({"0.profile": bytes(16000001)}, "more than any can have")]:
        assert cause in refusal("--input", write_tar(tmp_path / "bad", files | change))
    assert "no manifest.json" in refusal("--input", write_tar(tmp_path / "bad", {"a": b"b"}))
    os.truncate(write_tar(tmp_path / "bad", files), 1600)
    assert "damaged" in refusal("--input", tmp_path / "bad")


def test_bad_files(tmp_path):
    write_tree(tmp_path, {"empty": b"", "text": "hello"})
    os.mkfifo(tmp_path / "pipe")
    for name, cause in [("empty", "empty"), ("text", "no perf.data, package or profile"),
                        ("pipe", "not a regular file"), ("absent", "No such file")]:
        assert cause in refusal("--input", tmp_path / name).split(": ", 2)[2]
    arguments = recorded(tmp_path)[1:]
    assert "will not replace" in refusal(*arguments, "-o", tmp_path / "perf.data")
    assert "will not replace" in refusal(*arguments, "-o", tmp_path / "pipe")
    assert "cannot write" in refusal(*arguments, "-o", tmp_path / "absent/package")
    os.truncate(tmp_path / "perf.data", 12000)
    assert "Partial: " in sjoule("numa", *arguments).stdout
    assert sjoule_json("numa", *arguments)["partial"]


@pytest.mark.parametrize("arguments, cause", [
    ("-i 2000", "-i takes seconds"), ("-i perf.data", "--input"), ("-d nan", "-d takes seconds"),
    ("-c 0", "-c takes"), ("-p 1,x", "process ids"), ("-j 7_x", "12_3 or 12+1"),
    ("-j 7.batch", "whole job"), ("4711", "name a job with -j"),
    ("-j 1 true", "choose one"), ("--input a -d 1", "not for --input"),
    ("--json --html", "choose --json or --html"), ("--html out.html", "'> out.html'"),
    ("--package out.tar", "with -o"), ("--method magic", "magic")])
def test_bad_options(arguments, cause):
    assert cause in refusal(*arguments.split(), status=2)


def keep(folder, name, work):
    """Keep a profile of job 12, and return the arguments that show that job."""
    assert sjoule(*recorded(folder, work), "-o", folder / "one.tar").returncode == 0
    write_tree(folder, {f"root/kept/0/12/{name}.profile": members(folder / "one.tar")["0.profile"],
                        "sjoule.conf": "ProfileDirectory=/kept"})
    return ["numa", "-j", 12, "--root", folder / "root", "--conf", folder / "sjoule.conf"]


def test_job_on_several_nodes(tmp_path):
    keep(tmp_path, "earlier.1700000000", EXAMPLE)
    keep(tmp_path, "n10.1700000600", [Loads(5, b"near", 0, 0, 300)])
    job = keep(tmp_path, "n9.1700000601", [Loads(5, b"far", 1, 3, 100)])
    report = sjoule_json(*job)
    assert [(host["host"], host["score"]) for host in report["hosts"]] == [("n9", 0), ("n10", 1)]
    assert (report["score"], report["memory_samples"], report["partial"]) == (0.75, 400, False)
    assert sjoule_json(*job, "--node", "n10")["score"] == 1
    assert "from node n3" in refusal(*job[1:], "--node", "n3")
    assert sjoule_json("numa", "--input", tmp_path / "root/kept/0/12/n9.1700000601.profile")[
        "memory_samples"] == 100

    text = sjoule(*job, "-o", tmp_path / "job.tar").stdout
    assert "2 hosts" in text and "== n9" in text and "== n10" in text
    assert sjoule("numa", "--input", tmp_path / "job.tar").stdout == text

    kept = tmp_path / "root/kept/0/12"
    for number in range(20, 28):
        os.link(kept / "n10.1700000600.profile", kept / f"n{number}.1700000600.profile")
    text = sjoule(*job).stdout
    assert "10 hosts" in text and "== n9" in text and text.count("== n") == 8

    write_tree(tmp_path, {"root/kept/0/12/n11.1700000600.profile": "damaged"})
    assert "n11" in sjoule_json(*job)["hosts"][0]["partial"]
    assert "ProfileDirectory holds no profile" in refusal(*job[1:], "-j", 13)
