"""Stock DataNodes that stay up while their cluster is restored from a backup."""
import shutil

from dev_cluster import NODES, DevCluster, find_free_ports
from hadoop import HadoopCase, await_that, copies_per_block


class RestoreTest(HadoopCase):
    def put(self, site, command, text, path):
        local = self.new_path("text")
        local.write_text(text)
        self.host.dfs(site, command, local, path)

    def test_datanodes_follow_a_restore_and_keep_what_it_does_not_know(self):
        cluster = DevCluster(self.new_path("cairn"))
        cluster.configure("hadoop", datanode_heartbeat="1s", startup_wait="1s")
        backup = self.new_path("backup")
        # A site that has come from HDFS may still name a port for lifelines.
        nobody = f"127.0.0.1:{find_free_ports() + 9}"
        site = self.cairn_site(cluster, {
            "dfs.replication": 1, "dfs.client.failover.sleep.base.millis": 50,
            **{f"dfs.namenode.lifeline.rpc-address.dev.{node}": nobody for node in NODES}})

        with cluster.running():
            disks = self.start_datanodes(site, 1).values()
            self.put(site, "-put", "old", "/old")
            self.put(site, "-put", "first", "/appended")
            cluster.run("admin", "backup", str(backup))
            known = copies_per_block(disks)
            self.put(site, "-put", "lost", "/lost")
            self.put(site, "-appendToFile", " and second", "/appended")
            everything = copies_per_block(disks)

        for node in NODES:
            shutil.rmtree(cluster.directory / node / "data")
        cluster.run("admin", "restore", str(backup), f"--config={cluster.config}", "--node=n1")
        with cluster.running():
            self.assertEqual(self.host.dfs(site, "-cat", "/old", "/appended"), "oldfirst")

            # Once the DataNode has obeyed this deletion, it would have had any other.
            self.put(site, "-put", "new", "/new")
            self.assertEqual(len(copies_per_block(disks)), len(everything) + 1)
            cluster.run("fs", "rm", "--purge", "/new")
            await_that(lambda: len(copies_per_block(disks)) <= len(everything), "a deletion")
            self.assertEqual(copies_per_block(disks), everything)

            cluster.run("admin", "datanodes", "delete-unknown", "--yes")
            await_that(lambda: copies_per_block(disks) == known, "the unknown block to go")
            self.assertEqual(self.host.dfs(site, "-cat", "/old", "/appended"), "oldfirst")
