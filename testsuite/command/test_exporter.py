# SPDX-License-Identifier: GPL-2.0-or-later
"""sjoule exporter on synthetic trees, with good clients and bad ones."""
import contextlib
import http.client
import json
import os
import re
import socket
import subprocess
import tempfile
import urllib.parse
from pathlib import Path

import pytest
from cluster.waiting import wait_for

from .program import prefix, sjoule
from .watched import HOSTILE_NAME, family, npu_node, samples

LOOPBACK = "127.0.0.1"
NPU_WATTS = {"npu0": 40, "npu1": 75}


@contextlib.contextmanager
def exporter(*arguments, user=None):
    """Ends it as systemd would, which must be a success."""
    with subprocess.Popen([prefix() / "bin/sjoule", "exporter", *arguments], user=user,
                          stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
    assert process.returncode == 0


@contextlib.contextmanager
def serving(root, *arguments):
    with exporter("--root", root, "--listen", f"{LOOPBACK}:0", *arguments) as process:
        line = next(line for line in process.stderr if "serving" in line)
        yield int(re.findall(r":(\d+)/metrics", line)[0])


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    with serving(npu_node(tmp_path_factory.mktemp("node"), HOSTILE_NAME), "--jobs") as port:
        yield port


def fetch(port, path="/metrics", method="GET"):
    with contextlib.closing(http.client.HTTPConnection(LOOPBACK, port, timeout=60)) as connection:
        connection.request(method, path)
        response = connection.getresponse()
        return response.status, response.read().decode()


def npu_watts(page):
    return family(samples(page), "sjoule_device_power_watts", "device")


def test_the_page_has_devices_sockets_and_escaped_owners(port):
    page = fetch(port)[1]
    values = samples(page)
    assert npu_watts(page) == NPU_WATTS
    assert values['sjoule_device_temperature_celsius{device="npu1",kind="npu",probe="1"}'] == 52
    assert values['sjoule_sensor_errors_total{sensor="npu0",origin="sensors"}'] == 0
    assert 'sjoule_sensor_info{sensor="cpu0",source="powercap",counted="true"}' in values
    assert r'pid="4242",process="a\"\\?[2J?"} 1' in page
    assert "sjoule_node_share" not in page and "fan" not in page


def test_without_jobs_no_owner_is_named(tmp_path):
    with serving(npu_node(tmp_path)) as port:
        page = fetch(port)[1]
    assert npu_watts(page) == NPU_WATTS
    assert "pid=" not in page and "train" not in page


def test_a_node_without_sensors_is_served_as_not_up(tmp_path):
    with serving(tmp_path) as port:
        assert samples(fetch(port)[1]) == {"sjoule_up": 0}


@pytest.mark.parametrize("method, path, status", [
    ("HEAD", "/metrics", 200), ("GET", "/metrics?a=b", 200), ("GET", "/", 404),
    ("POST", "/metrics", 405)])
def test_other_requests(port, method, path, status):
    assert fetch(port, path, method)[0] == status


@pytest.mark.parametrize("request_bytes", [
    pytest.param(b"\xff\x00\x01\r\n\r\n", id="binary"),
    pytest.param(b"GET /" + b"a" * 100000, id="long-path"),
    pytest.param(b"GET /metrics HTTP/1.1\r\n" + b"A: b\r\n" * 20000, id="many-headers"),
    pytest.param(b"GET /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: 3\r\n\r\nabc", id="body"),
    pytest.param(b"GET /metrics HTTP/1.1\r\nHost: a\r\nContent-Length: x\r\n\r\n", id="length")])
def test_a_malformed_client_affects_no_other(port, request_bytes):
    with socket.create_connection((LOOPBACK, port), 60) as client:
        with contextlib.suppress(ConnectionError):
            client.sendall(request_bytes)
            assert b" 200 " not in client.recv(20)
    assert npu_watts(fetch(port)[1]) == NPU_WATTS


def test_a_crowd_of_slow_clients_makes_way(port):
    with contextlib.ExitStack() as stack:
        for count in range(300):
            client = stack.enter_context(socket.create_connection((LOOPBACK, port), 60))
            # Every other one asks for much and reads nothing.
            client.sendall(b"GET /metrics HTTP/1.1\r\nHost: a\r\n\r\n" * 20 if count % 2
                           else b"GET /metrics HTTP/1.1\r\nHo")
        last = stack.enter_context(socket.create_connection((LOOPBACK, port), 60))
        last.sendall(b"GET /metrics HTTP/1.1\r\nHo")
        assert npu_watts(fetch(port)[1]) == NPU_WATTS
        # Had the scrape waited for timeouts to make room, this one would be gone too.
        last.sendall(b"st: a\r\n\r\n")
        assert last.recv(20).startswith(b"HTTP/1.1 200")


def test_prometheus_scrapes_it_and_accepts_the_dashboards_queries(port, tmp_path):
    (tmp_path / "prometheus.yml").write_text(json.dumps({"scrape_configs": [{
        "job_name": "sjoule", "scrape_interval": "1s",
        "static_configs": [{"targets": [f"{LOOPBACK}:{port}"]}]}]}))
    with socket.create_server((LOOPBACK, 0)) as free:
        web = free.getsockname()[1]

    def query(expression):
        with contextlib.suppress(ConnectionError):
            status, text = fetch(web, f"/api/v1/query?query={urllib.parse.quote(expression)}")
            return json.loads(text)["data"]["result"] if status == 200 else None

    dashboard = json.loads((prefix() / "share/sjoule/grafana-dashboard.json").read_text())
    with subprocess.Popen(["prometheus", "--config.file=prometheus.yml", "--log.level=warn",
                           "--storage.tsdb.path=data", f"--web.listen-address={LOOPBACK}:{web}"],
                          cwd=tmp_path) as prometheus:
        try:
            (total,) = wait_for("a scrape", lambda: query("sum(sjoule_device_power_watts)"))
            assert total["value"][1] == "115"
            (owner,) = query("sjoule_device_process_info")
            assert owner["metric"]["process"] == 'a"\\?[2J?'
            answers = {panel["title"]: query(re.sub(r"\$__\w+", "1m", target["expr"])
                                             .replace("$instance", ".*"))
                       for panel in dashboard["panels"] for target in panel["targets"]}
            assert None not in answers.values()
            assert len(answers["NPUs and GPUs"]) == len(answers["Device temperatures"]) == 2
        finally:
            prometheus.kill()


@pytest.mark.parametrize("options, mode", [([], 0o644), (["--jobs"], 0o640)])
def test_a_textfile_is_written_once(tmp_path, options, mode):
    file = tmp_path / "sjoule.prom"
    done = sjoule("exporter", "--root", npu_node(tmp_path), "--textfile", file, "--once", *options)
    assert done.returncode == 0
    assert npu_watts(file.read_text()) == NPU_WATTS
    assert file.stat().st_mode & 0o777 == mode
    assert list(tmp_path.glob("sjoule*")) == [file]


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to become another user")
def test_a_textfile_is_replaced_and_a_user_is_told_once_about_jobs():
    with tempfile.TemporaryDirectory() as folder:
        root = npu_node(Path(folder))
        os.chown(root, 65534, -1)
        file = root / "sjoule.prom"
        with exporter("--root", root, "--textfile", file, "--interval", "1", "--jobs",
                      user=65534) as process:
            wait_for("the file", file.exists)
            with file.open() as first:
                wait_for("a new file", lambda: os.fstat(first.fileno()).st_nlink == 0)
                assert npu_watts(first.read()) == npu_watts(file.read_text()) == NPU_WATTS
            process.terminate()
            assert process.stderr.read().count("only this user's jobs") == 1


@pytest.mark.parametrize("arguments, status, message", [
    (["--listen", "9400"], 1, "expected HOST:PORT"),
    (["--listen", f"{LOOPBACK}:65536"], 1, "expected HOST:PORT"),
    (["--once"], 2, "need --textfile"),
    (["--textfile", "/nonexistent/a", "--interval", "0"], 2, "--interval takes whole seconds"),
    (["--textfile", "/nonexistent/a", "--listen", f"{LOOPBACK}:0"], 2, "not both"),
    (["--textfile", "/nonexistent/a"], 1, "cannot write /nonexistent/a: No such file"),
])
def test_a_bad_command_line_names_its_fault(tmp_path, arguments, status, message):
    done = sjoule("exporter", "--root", npu_node(tmp_path), *arguments)
    assert done.returncode == status and message in done.stderr


def test_a_port_in_use_is_named(port, tmp_path):
    done = sjoule("exporter", "--root", npu_node(tmp_path), "--listen", f"{LOOPBACK}:{port}")
    assert done.returncode == 1 and f"{port}: Address already in use" in done.stderr


def test_the_unit_starts_the_installed_program():
    unit = (prefix() / "lib/systemd/system/sjoule-exporter.service").read_text()
    assert f"\nExecStart={prefix()}/bin/sjoule exporter\n" in unit
