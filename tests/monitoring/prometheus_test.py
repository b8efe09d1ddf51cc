"""The metrics, and the files in cluster-config/ that use them."""
import json
import re
import ssl
import subprocess
import tempfile
import unittest
from http.client import HTTPSConnection
from pathlib import Path
from urllib.parse import urlsplit

from dev_cluster import NODES, PATIENCE_S, ROOT, DevCluster, scratch_cluster

CONFIG = ROOT / "cluster-config"


def scrape(cluster: DevCluster, node: str) -> str:
    tls = cluster.directory / "tls"
    context = ssl.create_default_context(cafile=tls / "ca.pem")
    context.load_cert_chain(tls / "client.pem", tls / "client.key")
    connection = HTTPSConnection(urlsplit(cluster.pages[node]).netloc, timeout=PATIENCE_S,
                                 context=context)
    try:
        connection.request("GET", "/metrics")
        return connection.getresponse().read().decode()
    finally:
        connection.close()


def dashboard_queries() -> list[str]:
    panels = json.loads((CONFIG / "grafana-dashboard.json").read_text())["panels"]
    return [target["expr"] for panel in panels for target in panel.get("targets", [])]


def names_in(text: str) -> set[str]:
    return set(re.findall(r"\bcairn_\w+", text))


class PrometheusTest(unittest.TestCase):
    scrapes: list[str]

    @classmethod
    def setUpClass(cls) -> None:
        """Some metrics are there only with TLS, after a failover, or once there is an image."""
        with scratch_cluster() as cluster:
            cluster.secure()
            with cluster.running():
                cluster.run("admin", "failover")
                cluster.create([{"path": "/a"}])
                cluster.run("admin", "checkpoint")
                cls.scrapes = [scrape(cluster, node) for node in NODES]

    def promtool(self, *arguments: str | Path, stdin: str = "") -> None:
        done = subprocess.run(["promtool", *arguments], input=stdin, capture_output=True, text=True,
                              timeout=PATIENCE_S)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_promtool_accepts_every_nodes_metrics(self) -> None:
        for metrics in self.scrapes:
            self.assertIn("cairn_log_sync_duration_seconds_count", metrics)
            self.promtool("check", "metrics", stdin=metrics)

    def test_a_histograms_buckets_add_up_to_its_count(self) -> None:
        for metrics in self.scrapes:
            *buckets, count = map(int, re.findall(
                r"^cairn_log_sync_duration_seconds_(?:bucket|count)\S* (\d+)$", metrics, re.M))
            self.assertEqual(buckets, sorted(buckets))
            self.assertEqual(buckets[-1], count)
            self.assertGreater(count, 0)

    def test_promtool_accepts_the_example_and_its_rules(self) -> None:
        self.promtool("check", "config", CONFIG / "prometheus.yml")
        self.promtool("check", "rules", "--lint-fatal", CONFIG / "prometheus-alerts.yml")

    def test_each_alert_fires_when_it_should(self) -> None:
        tests = Path(__file__).with_name("alerts_test.yml")
        self.promtool("test", "rules", tests)
        self.assertEqual(
            set(re.findall(r"alertname: (\w+)", tests.read_text())),
            set(re.findall(r"alert: (\w+)", (CONFIG / "prometheus-alerts.yml").read_text())))

    def test_the_dashboards_queries_are_well_formed(self) -> None:
        rules = [{"record": f"panel_{i}", "expr": query.replace("$__rate_interval", "1m")}
                 for i, query in enumerate(dashboard_queries())]
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump({"groups": [{"name": "dashboard", "rules": rules}]}, file)
            file.flush()
            self.promtool("check", "rules", file.name)

    def test_every_metric_that_is_used_exists(self) -> None:
        served = set(re.findall(r"^cairn_\w+", "".join(self.scrapes), re.M))
        for name in "prometheus-alerts.yml", "grafana-dashboard.json":
            used = names_in((CONFIG / name).read_text())
            self.assertGreater(len(used), 10)
            self.assertEqual(used - served, set(), name)

    def test_the_manual_lists_every_metric(self) -> None:
        manual = (ROOT / "docs" / "monitoring.md").read_text()
        table = manual[manual.index("| Subject | Metrics |"):].split("\n\n")[0]
        self.assertEqual(set(re.findall(r"`(\w+)", table)),
                         set(re.findall(r"^# TYPE cairn_(\w+)", "".join(self.scrapes), re.M)))
