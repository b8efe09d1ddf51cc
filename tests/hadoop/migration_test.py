"""The steps of docs/migration.md, from a real HDFS to Cairn and back.

With CAIRN_TEST_RETREAT=1 it also goes back to the old directory, before Cairn's first write."""
import json
import os
import shutil
import subprocess

from dev_cluster import CAIRN, NODES, PATIENCE_S, DevCluster, find_free_ports
from hadoop import HadoopCase, Site, await_that

SETTINGS = {"dfs.namenode.fs-limits.min-block-size": 0, "dfs.replication": 2, "dfs.blocksize": 4096,
            "dfs.namenode.accesstime.precision": 0}  # Or to read a file would change it.
CODEC = "org.apache.hadoop.io.compress.{}Codec"


def check(directory, *options):
    """Returns the exit code and the report."""
    done = subprocess.run([CAIRN, "admin", "import-fsimage", directory, "--check", "--json",
                           *options], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                          timeout=PATIENCE_S, check=False)
    return done.returncode, json.loads(done.stdout)


def places(report):
    return {kind["kind"]: [item["where"] for item in kind["items"]]
            for kind in report["obstacles"]}


class MigrationCase(HadoopCase):
    maxDiff = None

    def save(self, site):
        self.host.dfsadmin(site, "-safemode", "enter")
        self.host.dfsadmin(site, "-saveNamespace")

    def import_into_cairn(self, *directories):
        cluster = DevCluster(self.new_path("cairn"))
        cluster.configure("hadoop", min_block_size="512B", startup_wait="10ms")
        for node in NODES:
            shutil.rmtree(cluster.directory / node / "data")
        cluster.run("admin", "import-fsimage", *map(str, directories),
                    f"--config={cluster.config}", "--node=n1")
        return cluster


class ThereAndBackTest(MigrationCase):
    def replicas(self):
        return {file for each in self.data for file in each.glob("**/finalized/**/blk_*")}

    def describe(self, site):
        return (self.host.dfs(site, "-ls", "-R", "/") +
                self.host.tool(site, "Migration", "describe")).splitlines()

    def move_datanodes(self, old_site, site):
        for directory in self.data:
            self.host.stop(old_site, directory)
            self.host.start_datanode(site, directory)
        await_that(lambda: "OFF" in self.host.dfsadmin(site, "-safemode", "get"), "the reports")

    def test_nothing_is_lost_either_way(self):
        name, line = self.new_path("name"), self.new_path("line")
        line.write_text("one more line\n")
        hdfs = self.namenode_site({**SETTINGS, "dfs.image.compress": "true",
                                   "dfs.namenode.redundancy.interval.seconds": "1h"})
        self.host.start_namenode(hdfs, name)
        self.data = list(self.start_datanodes(hdfs, 2).values())
        self.host.tool(hdfs, "Migration", "fill", "/old")
        known = self.replicas()
        self.host.dfs(hdfs, "-put", line, "/stray")
        self.host.dfs(hdfs, "-rm", "/stray")  # Its replicas are left, for that interval.
        described, replicas = self.describe(hdfs), self.replicas()
        self.save(hdfs)
        self.host.stop(hdfs, name)

        with self.import_into_cairn(name).running() as cluster:
            cairn = self.cairn_site(cluster, SETTINGS)
            self.move_datanodes(hdfs, cairn)
            self.assertEqual(self.describe(cairn), described)
            self.assertEqual(self.replicas(), replicas)
            if os.environ.get("CAIRN_TEST_RETREAT"):
                self.host.start_namenode(hdfs, name)
                self.move_datanodes(cairn, hdfs)
                self.assertEqual(self.describe(hdfs), described)
                self.host.stop(hdfs, name)
                self.move_datanodes(hdfs, cairn)

            self.host.tool(cairn, "Migration", "fill", "/new")
            self.host.dfs(cairn, "-appendToFile", line, "/old/joined")
            self.host.dfs(cairn, "-rm", "/old/shared/report")
            self.host.dfs(cairn, "-mv", "/old/many-blocks", "/new/deep")
            self.host.tool(cairn, "Migration", "leave-open", "/open")
            self.host.dfsadmin(cairn, "-safemode", "enter")
            described = self.describe(cairn)
            health = json.loads(cluster.run("admin", "datanodes", "--json"))
            self.assertEqual(health["unknown_replicas"], 2)
            self.assertLessEqual(replicas - known, self.replicas())
            backup, name = self.new_path("backup"), self.new_path("name")
            cluster.run("admin", "backup", str(backup))
        cluster.run("admin", "export-fsimage", str(backup), str(name))

        hdfs = self.namenode_site(SETTINGS)
        self.host.start_namenode(hdfs, name)
        self.move_datanodes(cairn, hdfs)
        self.assertEqual(self.describe(hdfs), described)
        self.host.tool(hdfs, "Migration", "recover", "/open")
        await_that(lambda: self.host.tool(hdfs, "Migration", "is-closed", "/open") == "true",
                   "the open file's recovery")
        self.assertEqual(self.host.dfs(hdfs, "-cat", "/open"), "first and second")
        self.host.dfs(hdfs, "-appendToFile", line, "/new/joined")
        self.host.dfs(hdfs, "-put", line, "/new/limited")
        self.host.dfs(hdfs, "-createSnapshot", "/new/limited")
        self.save(hdfs)


class ImagesTest(MigrationCase):
    def test_each_form_of_image_is_read(self):
        compressed = [{"dfs.image.compress": "true", "dfs.image.compression.codec": CODEC.format(c)}
                      for c in ("Gzip", "BZip2", "Snappy")]
        parallel = {"dfs.image.parallel.load": "true", "dfs.image.parallel.inode.threshold": 1,
                    "dfs.image.parallel.target.sections": 3}
        name = self.new_path("name")
        for count, form in enumerate([*compressed, parallel], start=1):
            site = self.namenode_site(form)
            self.host.start_namenode(site, name)
            self.host.dfs(site, "-mkdir", "-p", f"/{count}/a/b")
            self.save(site)
            self.host.stop(site, name)
            image = max(name.glob("current/fsimage_*[0-9][0-9]")).read_bytes()
            self.assertIn(form.get("dfs.image.compression.codec", "INODE_SUB").encode(), image)
            code, report = check(name)
            self.assertEqual((code, report["directories"]), (0, 1 + 3 * count))

    def test_what_is_in_the_way_is_listed(self):
        name, site = self.new_path("name"), self.namenode_site()
        self.host.start_namenode(site, name)
        self.host.tool(site, "Migration", "obstruct")
        self.save(site)
        self.host.dfsadmin(site, "-safemode", "leave")
        self.host.dfs(site, "-rm", "/coded/file")
        found = places(check(name)[1])
        self.assertEqual(found.pop("newer-edits"), [str(*name.glob("current/edits_inprogress*"))])
        self.assertEqual(found.pop("running"), [str(name)])
        self.assertEqual(found.pop("striped-files"), ["/coded/file"])
        self.assertEqual(found, {"snapshots": ["/snapped"], "ec-policies": ["/coded"],
                                 "storage-policies": ["/cold"], "type-quotas": ["/cold"],
                                 "cache": ["pool", "/cold"], "xattrs": ["/cold"]})

        self.save(site)
        self.host.stop(site, name)
        self.assertEqual(check(name)[0], 1)
        code, report = check(name, "--leave-out", ",".join(found))
        self.assertEqual((code, places(report), report["files"]), (0, found, 1))


class HighAvailabilityTest(MigrationCase):
    def start_journal(self, port):
        """Returns its directory for the nameservice."""
        directory = self.new_path("journal")
        site = Site(self.new_path("conf"), {
            "fs.defaultFS": "file:///", "dfs.journalnode.edits.dir": directory,
            "dfs.journalnode.rpc-address": f"127.0.0.1:{port}",
            "dfs.journalnode.http-address": f"127.0.0.1:{port + 1}",
            "dfs.journalnode.enable.sync": "false"})
        self.host.tool(site, "Migration", "journalnode")
        return directory / "ha"

    def site_of(self, port, node, directory):
        addresses = {f"dfs.namenode.{kind}-address.ha.nn{n}": f"127.0.0.1:{port + 2 * n + offset}"
                     for n in (1, 2) for offset, kind in enumerate(("rpc", "http"))}
        return Site(self.new_path("conf"), {
            **addresses, "fs.defaultFS": "hdfs://ha", "dfs.nameservices": "ha",
            "dfs.ha.namenodes.ha": "nn1,nn2", "dfs.ha.namenode.id": node,
            "ipc.client.connection.maxidletime": 100,  # A later NameNode has the same address.
            "dfs.namenode.name.dir": f"file://{directory}",
            "dfs.namenode.shared.edits.dir": f"qjournal://127.0.0.1:{port}/ha",
            "dfs.client.failover.proxy.provider.ha":
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider"})

    def start_pair(self, port, first):
        """Returns the first's site, and the second's directory."""
        second = self.new_path("name")
        site, other = self.site_of(port, "nn1", first), self.site_of(port, "nn2", second)
        self.host.start_namenode(site, first)
        self.host.tool(other, "org.apache.hadoop.hdfs.server.namenode.ha.BootstrapStandby")
        self.host.start_namenode(other, second)
        self.host.haadmin(site, "-transitionToActive", "nn1")
        return site, second

    def test_the_journal_shows_which_image_is_whole_and_a_pair_starts_on_an_export(self):
        port, stale = find_free_ports(), self.new_path("name")
        journal = self.start_journal(port)
        site, latest = self.start_pair(port, stale)
        self.host.dfs(site, "-mkdir", "/first")
        self.save(site)
        self.assertIn("unseen-edits", places(check(latest)[1]))
        self.host.dfsadmin(site, "-safemode", "leave")
        self.host.haadmin(site, "-transitionToStandby", "nn1")
        self.host.stop(site, stale)
        self.host.haadmin(site, "-transitionToActive", "--forceactive", "nn2")
        self.host.dfs(site, "-mkdir", "/second")
        self.save(Site(self.new_path("conf"), {"fs.defaultFS": f"hdfs://127.0.0.1:{port + 4}"}))
        self.host.stop(site, latest)
        self.assertEqual(list(places(check(stale, journal)[1])), ["newer-edits"])

        backup, exported = self.new_path("backup"), self.new_path("name")
        with self.import_into_cairn(latest, journal).running() as cluster:
            cluster.run("fs", "mkdir", "/third")
            cluster.run("admin", "backup", str(backup))
        cluster.run("admin", "export-fsimage", str(backup), str(exported))

        self.host.tool(self.site_of(port, "nn1", exported), "Migration", "initializeSharedEdits")
        site, _ = self.start_pair(port, exported)
        self.host.dfs(site, "-mkdir", "/fourth")
        self.host.haadmin(site, "-transitionToStandby", "nn1")
        self.host.haadmin(site, "-transitionToActive", "nn2")
        self.assertEqual(self.host.dfs(site, "-ls", "-C", "/").split(),
                         ["/first", "/fourth", "/second", "/third"])
