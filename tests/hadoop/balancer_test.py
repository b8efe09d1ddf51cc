"""The stock balancer fills a new DataNode."""
import json
import random
import shutil
import tempfile
from pathlib import Path

from hadoop import HadoopCase, await_that, copies_per_block, finalized_replicas

BLOCK_SIZE = 102400
BLOCKS = 12
CAPACITY = 40 * BLOCK_SIZE


class BalancerTest(HadoopCase):
    def test_the_balancer_moves_blocks_to_an_empty_datanode(self):
        # On a tmpfs, what is not reserved is exactly a DataNode's capacity.
        disk = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/dev/shm")))
        full, empty = disk / "full", disk / "empty"
        cluster = self.start_cairn(datanode_heartbeat="1s", startup_wait="1s", min_block_size="0")
        site = self.cairn_site(cluster, {
            "dfs.replication": 1, "dfs.blocksize": BLOCK_SIZE,
            "dfs.client.failover.sleep.base.millis": 50,
            "dfs.datanode.du.reserved": shutil.disk_usage(disk).total - CAPACITY,
            "dfs.datanode.round-robin-volume-choosing-policy.additional-available-space": 0,
            "dfs.balancer.getBlocks.min-block-size": BLOCK_SIZE,
            "dfs.namenode.redundancy.interval.seconds": "0s"})
        original, copy = self.new_path("original"), self.new_path("copy")
        original.write_bytes(random.Random(0).randbytes(BLOCKS * BLOCK_SIZE))

        self.host.start_datanode(site, full)
        self.addCleanup(self.host.stop, site, full)
        self.host.dfs(site, "-put", original, "/file")
        self.host.start_datanode(site, empty)
        self.addCleanup(self.host.stop, site, empty)
        await_that(lambda: sorted(each["usage"]["used"] > BLOCKS * BLOCK_SIZE
                                  for each in self.listed(cluster) if each["usage"]["capacity"])
                   == [False, True], "both DataNodes' usage")

        printed = self.host.tool(site, "org.apache.hadoop.hdfs.server.balancer.Balancer$Cli",
                                 "-threshold", 5)
        self.assertIn("The cluster is balanced", printed)
        await_that(lambda: list(copies_per_block([full, empty]).values()) == [1] * BLOCKS,
                   "the moved replicas to go")
        self.assertGreaterEqual(len(finalized_replicas(empty)), BLOCKS // 3)
        self.host.dfs(site, "-get", "/file", copy)
        self.assertEqual(copy.read_bytes(), original.read_bytes())

    @staticmethod
    def listed(cluster):
        return json.loads(cluster.run("admin", "datanodes", "--json"))["datanodes"]
