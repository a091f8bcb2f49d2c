"""`whystall top --prometheus`, its alerts and its unit, against Prometheus's own programs."""

import configparser
import contextlib
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
import sys
import urllib.error
import urllib.parse
import urllib.request
from concurrent.futures import ThreadPoolExecutor

import pytest
from dpdk import needs_dpdk
from harness import ROOT, WHYSTALL, needs_root, running, wait_until, whystall
from pmu import namespace
from pytest import approx
from sshd import free_port
from test_top import FAST, busy_server, named

from bench import rig

pytestmark = pytest.mark.patient

TOOLS = f"{ROOT / '.cache/unpacked/usr/bin'}:{os.environ['PATH']}"
PROMETHEUS, PROMTOOL = (shutil.which(name, path=TOOLS) for name in ("prometheus", "promtool"))
ALERTS = ROOT / "packaging" / "alerts.yml"
UNIT = ROOT / "packaging" / "whystall-prometheus@.service"
RECEIVED = "whystall_dpdk_port_received_packets_total"

needs_prometheus = pytest.mark.skipif(not PROMTOOL, reason="needs Prometheus; see scripts/test")


def get(url, **options):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(urllib.request.Request(url, **options), timeout=20) as response:
        return response.read().decode()


def samples(text):
    pairs = (line.rsplit(" ", 1) for line in text.splitlines() if not line.startswith("#"))
    return {series: float(value) for series, value in pairs}


def value(figures, name):
    """Of a metric with one series, or None."""
    found = [figure for series, figure in figures.items() if series.split("{")[0] == name]
    assert len(found) <= 1
    return found[0] if found else None


def assert_promtool_accepts(text):
    result = subprocess.run([PROMTOOL, "check", "metrics"], input=text, capture_output=True,
                            text=True)
    assert text and (result.returncode, result.stderr) == (0, "")


class Exporter:
    def __init__(self, process):
        self.process = process
        said = next(line for line in process.stderr if "serving" in line)
        self.url = re.search(r"(http://\S+)/metrics", said)[1]

    def text(self):
        return wait_until(lambda: get(f"{self.url}/metrics"), "the first refresh")

    def shows(self, condition, what):
        return wait_until(lambda: condition(found := samples(self.text())) and found, what)


@contextlib.contextmanager
def exporting(*args, **options):
    command = [WHYSTALL, "top", "--prometheus", "127.0.0.1:0", *args]
    with running(*command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, **options) as process:
        yield Exporter(process)
        process.terminate()
        assert process.wait(20) == 0 and process.stdout.read() == ""


@contextlib.contextmanager
def scraping(url, folder):
    """Gives a function that puts a query to a Prometheus that scrapes the URL."""

    def query(expression):
        arguments = urllib.parse.urlencode({"query": expression})
        try:
            answer = json.loads(get(f"http://{address}/api/v1/query?{arguments}"))
        except urllib.error.URLError:
            return []
        return [float(series["value"][1]) for series in answer["data"]["result"]]

    address = f"127.0.0.1:{free_port()}"
    job = {"job_name": "whystall", "scrape_interval": "200ms",
           "static_configs": [{"targets": [url.removeprefix("http://")]}]}
    (folder / "config").write_text(json.dumps({"scrape_configs": [job]}))
    with running(PROMETHEUS, "--config.file=config", "--storage.tsdb.path=data",
                 f"--web.listen-address={address}", "--scrape.discovery-reload-interval=100ms",
                 "--log.level=error", cwd=folder):
        yield query


def assert_counters_are_exact(target, exporter):
    """The windows overlap threefold, and a hold-up skips some."""
    before, wire = exporter.shows(lambda f: value(f, RECEIVED) == 0, "the port"), target.read()
    target.offer(100e3)
    middle = exporter.shows(lambda figures: value(figures, RECEIVED) > 20e3, "packets")
    exporter.process.send_signal(signal.SIGSTOP)
    held = target.read()
    wait_until(lambda: target.read().since(held).seconds > 0.9, "time to pass")
    exporter.process.send_signal(signal.SIGCONT)
    target.offer(0)
    wait_until(target.is_drained, "the ring to drain")
    count = target.read().since(wire).received
    names = [RECEIVED, "whystall_dpdk_poller_received_packets_total",
             "whystall_dpdk_port_sent_packets_total"]
    after = exporter.shows(lambda f: all(value(f, name) == count for name in names), count)
    assert value(before, "whystall_dpdk_port_received_bytes_total") is None
    for earlier, later in (before, middle), (middle, after):
        assert all(later[series] >= figure for series, figure in earlier.items()
                   if "_total" in series and series in later)


@needs_dpdk
@needs_prometheus
@pytest.mark.lengthy
def test_prometheus_scrapes_testpmds_rate_from_exact_counters(tmp_path):
    with rig.start("testpmd") as target, exporting("-p", target.pid, *FAST) as exporter:
        target.ring_packets = 1 << 20
        with scraping(exporter.url, tmp_path) as query:
            assert_counters_are_exact(target, exporter)
            target.offer(50e3)
            rate = f'rate({RECEIVED}{{device="net_null0"}}[2s])'
            wait_until(lambda: query(rate) == [approx(50e3, rel=0.1)], "the rate", seconds=40)
            assert query("sum(whystall_verdict)") == [1]

        target.offer(rig.FLOOD_PPS)
        load = "whystall_dpdk_poller_load_ratio"
        figures = exporter.shows(
            lambda f: f['whystall_verdict{limit="cpu"}'] and value(f, load), "the verdict")
        assert 0.5 < value(figures, load) <= 1
        assert value(figures, "whystall_dpdk_mempool_size_objects") == 4096
        exporter.shows(lambda f: sum("function_self_ratio" in name for name in f) == 10, "ten")
        wait_until(lambda: "The CPU is the limit" in get(exporter.url), "the words")
        assert_promtool_accepts(exporter.text())

        assert figures['whystall_unmeasured{what="DPDK bytes"}'] == 1
        assert value(figures, "whystall_dpdk_port_received_bytes_total") is None


@needs_root
@needs_prometheus
@pytest.mark.lengthy
def test_counters_pcie_dram_and_a_nic_are_in_base_units(tmp_path):
    expected = {
        "whystall_cpu_instructions_per_cycle": 1.5,
        "whystall_pcie_inbound_write_bytes_per_second": 6e9,
        "whystall_memory_read_bytes_per_second": 16 * 0.64e9,
    }

    def scrape(exporter):
        """A thread can enter whystall's network namespace alone. "fake" is its loopback."""
        with open(f"/proc/{exporter.process.pid}/ns/net") as network:
            namespace.check(namespace.libc.setns(network.fileno(), 0))
        subprocess.run(["ip", "link", "set", "fake", "up"], check=True)
        figures = exporter.shows(lambda found: approx(expected, rel=0.2) == {
            name: value(found, name) or 0 for name in expected}, "the figures")
        assert_promtool_accepts(exporter.text())
        return figures

    _, options = busy_server(tmp_path)
    with named("idle", **options) as target, ThreadPoolExecutor() as threads:
        with exporting("-p", target.pid, "--nic", "fake", "-F", 0, *FAST, **options) as exporter:
            figures = threads.submit(scrape, exporter).result()
    assert figures['whystall_cpu_topdown_ratio{node="retiring",level="1"}'] == approx(0.3, rel=0.1)
    assert 1e8 < figures["whystall_cpu_frequency_hertz"] < 1e10
    assert figures['whystall_nic_delivered_packets_total{nic="fake"}'] > 0


@needs_prometheus
def test_a_name_stays_text_and_only_what_is_served_is_answered():
    with named('a"b\\c\n} 1\033') as target, exporting("-p", target.pid, *FAST) as exporter:
        exporter.shows(lambda figures: value(figures, "whystall_thread_running_cpus") is not None,
                       "the thread")
        assert '_cpus{thread="a\\"b\\\\c\ufffd} 1\ufffd"} ' in exporter.text()
        assert_promtool_accepts(exporter.text())
        for path, data, status in ("/other", None, 404), ("/metrics", b"", 405):
            with pytest.raises(urllib.error.HTTPError, match=str(status)):
                get(exporter.url + path, data=data)


def test_threads_share_a_series_by_name_and_only_the_busiest_have_one():
    script = """if True:
        import sys, threading, time
        def work(name):
            open("/proc/thread-self/comm", "w").write(name)
            while True:
                time.sleep(0.01)
        for number in range(40):
            threading.Thread(target=work, args=[f"kind-{number % 20}"]).start()
    """
    with running(sys.executable, "-Sc", script) as target:
        with exporting("-p", target.pid, *FAST) as exporter:
            exporter.shows(lambda found: sum('running_cpus{thread="kind' in series
                                             for series in found) == 10, "ten names")


def test_mistakes_are_explained():
    with socket.create_server(("127.0.0.1", 0)) as taken, running("cat") as target:
        for address, status, message in [
            (f"127.0.0.1:{taken.getsockname()[1]}", 1, "in use; give --prometheus another"),
            ("127.0.0.1:99999", 2, "--prometheus takes an address"),
        ]:
            result = whystall("top", "--prometheus", address, "-p", target.pid, status=status)
            assert message in result.stderr
    assert "needs a target" in whystall("top", "--prometheus", 0, status=2).stderr


@needs_prometheus
def test_the_alerts_fire_when_they_should():
    subprocess.run([PROMTOOL, "check", "rules", "--lint-fatal", ALERTS], check=True)
    subprocess.run([PROMTOOL, "test", "rules", ROOT / "tests/e2e/alerts_test.yml"], check=True)


def test_the_alerts_name_real_metrics():
    table = (ROOT / "src/present/prometheus/subjects.c").read_text()
    prefixes, rows = (re.findall(pattern, table) for pattern in (r'{ "(\w*)", "', r'{ "(\w+)", '))
    known = {prefix + row for prefix in prefixes for row in rows}
    used = set(re.findall(r"whystall_(\w+)", ALERTS.read_text()))
    assert used - known == {"verdict", "refresh_time_seconds"}


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")
def test_systemd_accepts_the_unit(tmp_path):
    instance = shutil.copy(UNIT, tmp_path / "whystall-prometheus@plane.service")
    command = ["systemd-analyze", "verify", "--man=no", instance]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stderr == ""


@pytest.mark.lengthy
def test_the_units_command_waits_for_each_life_of_the_dataplane(tmp_path):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(UNIT)
    assert unit["Service"]["Restart"] == "always" and unit["Unit"]["StartLimitIntervalSec"] == "0"
    assert unit["Service"]["KillMode"] == "control-group"
    command = shlex.split(unit["Service"]["ExecStart"].replace("$$", "$").replace("%i", "plane"))
    (tmp_path / "systemctl").write_text('#!/bin/sh\ncat "$4"\n: >asked\n')
    (tmp_path / "systemctl").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{WHYSTALL.parent}:{os.environ['PATH']}",
           "ADDRESS": f"127.0.0.1:{free_port()}", "OPTIONS": "-i 0.1"}
    (tmp_path / "plane.service").write_text("0")
    for life in "first", "second":
        with named(life) as plane:
            if life == "second":
                (tmp_path / "plane.service").write_text(str(plane.pid))
            with running(*command, env=env, cwd=tmp_path, stderr=subprocess.PIPE) as service:
                wait_until((tmp_path / "asked").exists, "the question")
                (tmp_path / "plane.service").write_text(str(plane.pid))
                exporter = Exporter(service)
                wait_until(lambda: f'thread="{life}"' in exporter.text(), "the dataplane")
                plane.kill()
                assert service.wait(20) == 0
