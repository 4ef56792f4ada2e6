"""The metrics and the alert rules, checked by Prometheus's own programs."""
import contextlib
import json
import re
import shutil
import socket
import subprocess
import urllib.parse
import urllib.request

import pytest

from fakes.vendors import GEFORCE_9600M_GT
from harness import SOURCE, until
from harness.jobs import Nvidia

pytestmark = pytest.mark.heavy

RULES = SOURCE / "packaging/prometheus/whichgpu.rules.yml"
DASHBOARD = SOURCE / "packaging/prometheus/whichgpu.dashboard.json"
NOT_FROM_NVML = {"whichgpu_gpu_cores", "whichgpu_gpu_process_seconds_total", "whichgpu_gpu_fan_rpm"}


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or \
        pytest.skip(f"{names[0]} is not installed")


def promtool(*arguments, **options):
    result = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True,
                            **options)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def every_metric(server, start):
    """The text for a machine with samples in every metric family, some with special characters."""
    figures = dict(energy_joules=1, clock_mhz=1980, power_limit_watts=700, fan_percent=30)
    nvidia = Nvidia(server, [chip.named('"\\\n\x1b} é').with_nvml(**figures)
                             for chip in server.chips])
    nvidia.start_job(server.cards[0])
    server.vendors.opencl("faulty", fault="crash")
    server.set_profile("balanced")
    return start(server).run("metrics").stdout


def test_promtool_accepts_the_metrics(every_metric):
    promtool("check", "metrics", input=every_metric)


def test_the_rules_and_the_manual_name_the_real_metrics(every_metric):
    def names(text):
        return set(re.findall(r"whichgpu_\w+", text))

    real = set(re.findall(r"^# TYPE (\w+)", every_metric, re.MULTILINE))
    assert names(RULES.read_text() + DASHBOARD.read_text()) <= real
    assert names((SOURCE / "docs/monitoring.md").read_text()) == real | NOT_FROM_NVML


def test_the_dashboards_queries_are_valid(tmp_path):
    rules = [{"record": f"panel{panel['id']}", "expr": target["expr"].replace("$instance", ".*")}
             for panel in json.loads(DASHBOARD.read_text())["panels"]
             for target in panel["targets"]]
    (tmp_path / "rules").write_text(json.dumps({"groups": [{"name": "panels", "rules": rules}]}))
    promtool("check", "rules", tmp_path / "rules")


def test_the_alert_rules():
    promtool("check", "rules", RULES)
    promtool("test", "rules", RULES.with_suffix(".test.yml"))


@pytest.fixture
def serve():
    """Starts a server on a loopback port of its own, and gives the address."""
    with contextlib.ExitStack() as servers:
        def start_server(*command):
            with socket.socket() as finder:
                finder.bind(("127.0.0.1", 0))
                address = "{}:{}".format(*finder.getsockname())
            process = subprocess.Popen([*command, f"--web.listen-address={address}"])
            servers.callback(process.wait)
            servers.callback(process.kill)
            return address

        yield start_server


def query(address, expression):
    """The labels of each series that it gives; none while the server is still starting."""
    url = f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": expression})
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError), direct.open(url, timeout=30) as reply:
        return [series["metric"] for series in json.load(reply)["data"]["result"]]
    return []


def test_prometheus_sees_a_switch_and_then_a_loss(macbook, start, serve, new_folder):
    def publish():
        daemon.run("refresh")
        daemon.run("metrics", "--output", textfiles / "whichgpu.prom")

    def gpus(expression):
        return [labels["gpu"] for labels in query(prometheus, expression)]

    daemon, textfiles, home = start(macbook), new_folder(), new_folder()
    publish()
    exporter = serve(program("prometheus-node-exporter", "node_exporter"),
                     "--collector.disable-defaults", "--collector.textfile",
                     f"--collector.textfile.directory={textfiles}")
    (home / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [str(RULES)],
        "scrape_configs": [{"job_name": "node", "static_configs": [{"targets": [exporter]}]}]}))
    prometheus = serve(program("prometheus"), f"--config.file={home}/prometheus.yml",
                       f"--storage.tsdb.path={home}/data")
    until(lambda: gpus("whichgpu_gpu_active == 1") == [macbook.integrated.id])

    macbook.higher_performance()
    publish()
    until(lambda: gpus("whichgpu_gpu_active == 1") == [macbook.discrete.id])
    assert query(prometheus, 'whichgpu_events_total{type="switch"} == 1')
    named = "whichgpu_gpu_active * on (instance, gpu) group_left (name) whichgpu_gpu_info == 1"
    assert [labels["name"] for labels in query(prometheus, named)] == [GEFORCE_9600M_GT.name]
    assert query(prometheus, "node_textfile_scrape_error == 0")
    assert not query(prometheus, "ALERTS")

    with macbook.at_once():
        macbook.integrated.remove()
        macbook.vendors.cuda([GEFORCE_9600M_GT], driver="340.108")
        macbook.vendors.opencl("apple", [GEFORCE_9600M_GT], platform="Apple")
    publish()
    until(lambda: gpus('ALERTS{alertname="GpuVanished"}') == [macbook.integrated.id])
