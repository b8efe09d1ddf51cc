"""Stock clients that are configured by `cairn admin hadoop-config`: haadmin, observer reads,
inotify, and the ways to say who calls."""
import re
import urllib.request

from dev_cluster import HTTP_OFFSET, NODES, DevCluster
from hadoop import HadoopCase, Site, printed_properties


class ClientsTest(HadoopCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster = DevCluster(cls.new_path("cairn"))
        cls.cluster.configure("access", proxies="hive:bob")
        cls.enterClassContext(cls.cluster.running())
        cls.cluster.run("fs", "mkdir", "-m", "777", "/open")
        cls.site = cls.printed_site()

    @classmethod
    def printed_site(cls, *options):
        return Site(cls.new_path("conf"), printed_properties(cls.cluster, *options))

    def stats_served_by(self, node):
        url = f"http://{self.cluster.address(node, HTTP_OFFSET)}/metrics"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as page:
            counts = re.findall(r'^cairn_requests_total\{\w+="Stat".* (\d+)$',
                                page.read().decode(), re.MULTILINE)
        return sum(map(int, counts))

    def test_haadmin_shows_and_moves_the_active(self):
        for _ in range(2):
            old = self.cluster.active()
            new = NODES[NODES.index(old) - 1]
            self.host.haadmin(self.site, "-checkHealth", new)
            self.host.haadmin(self.site, "-failover", old, new)
            states = self.host.haadmin(self.site, "-getAllServiceState").split()[1::2]
            self.assertEqual(states, ["active" if node == new else "standby" for node in NODES])
            self.assertEqual(self.cluster.active(), new)

    def test_observers_serve_reads_that_are_not_stale(self):
        active = self.cluster.active()
        before = {node: self.stats_served_by(node) for node in NODES}
        self.host.tool(self.printed_site("--observer-reads"), "Clients", "observed", 50)
        served = {node: self.stats_served_by(node) - before[node] for node in NODES}
        self.assertEqual((served[active], sum(served.values())), (0, 50))

    def test_inotify_tells_what_a_namenode_does(self):
        told = []
        for site in self.start_hdfs(), self.site:
            self.start_datanodes(site, 1)
            told.append(self.host.tool(site, "Clients", "inotify").splitlines())
        self.assertGreater(len(told[0]), 15)
        self.maxDiff = None
        self.assertEqual(told[1], told[0])

    def test_a_client_with_a_token_is_heard(self):
        self.assertEqual(self.host.tool(self.site, "Clients", "token"), "task")

    def test_a_proxy_needs_a_rule(self):
        self.assertEqual(self.host.tool(self.site, "Clients", "proxy", user="hive"), "bob")
        _, output = self.host.tool(self.site, "Clients", "proxy", user="eve", check=False)
        self.assertIn('AccessControlException: permission denied: the caller is "eve"', output)

    def test_kerberos_is_refused(self):
        code, output = self.new_host().tool(self.site, "Clients", "kerberos", check=False)
        self.assertEqual(code, 1)
        self.assertIn("Server asks us to fall back to SIMPLE auth", output)
