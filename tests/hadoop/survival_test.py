"""Stock clients and DataNodes while nodes, a DataNode and a writer are killed."""
import concurrent.futures
import contextlib

from dev_cluster import NODES
from hadoop import HadoopCase, await_that, copies_per_block, finalized_replicas

REPLICATION = 2
FILES_PER_STAGE = 6
FLUSHED = ("/flushed/1-250000", "/flushed/2-70001")


class SurvivalTest(HadoopCase):
    def churn_a_while(self, churn, progress):
        goal = len(list(progress.iterdir())) + FILES_PER_STAGE
        await_that(lambda: churn.done() or len(list(progress.iterdir())) >= goal, "more files")
        if churn.done():
            churn.result()

    def await_replication(self, directories, blocks):
        wanted = dict.fromkeys(blocks, REPLICATION)
        await_that(lambda: copies_per_block(directories) == wanted, "each block to have its copies")

    def test_no_data_is_lost_and_replication_returns(self):
        cluster = self.start_cairn(datanode_heartbeat="1s", stale_after="3s", dead_after="5s",
                                   startup_wait="1s", min_block_size="0")
        site = self.cairn_site(cluster, {"dfs.replication": REPLICATION, "dfs.blocksize": 102400,
                                         "dfs.client.failover.sleep.base.millis": 50,
                                         "dfs.client.block.write.locateFollowingBlock.retries": 9,
                                         "dfs.client.block.write.locateFollowingBlock"
                                         ".initial.delay.ms": 20})
        doomed_host, writer_host = self.new_host(), self.new_host()
        survivors = list(self.start_datanodes(site, 2).values())
        doomed, = self.start_datanodes(site, 1, doomed_host).values()

        writer_host.tool(site, "SeededFiles", "flush", *FLUSHED)
        writer_host.kill()
        self.host.tool(site, "SeededFiles", "recover", FLUSHED[0])

        progress = self.new_path("progress")
        progress.mkdir()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            churn = pool.submit(self.host.tool, site, "SeededFiles", "churn", "/churn", progress)
            try:
                self.churn_a_while(churn, progress)
                cluster.kill(cluster.active())
                self.churn_a_while(churn, progress)
                self.assertTrue(finalized_replicas(doomed))
                doomed_host.kill()
                self.churn_a_while(churn, progress)
            finally:
                (progress / "stop").touch()
            churn.result()

        self.host.tool(site, "SeededFiles", "recover", FLUSHED[1])
        blocks = copies_per_block(survivors)
        self.await_replication(survivors, blocks)
        self.assertEqual(int(self.host.tool(site, "SeededFiles", "check", "/churn")),
                         len(list(progress.iterdir())) - 1)
        self.host.tool(site, "SeededFiles", "check", "/flushed")

        self.host.start_datanode(site, doomed)
        self.await_replication([*survivors, doomed], blocks)
        self.host.tool(site, "SeededFiles", "check", "/churn")

        cluster.run("fs", "rm", "-r", "--purge", "/churn", "/flushed")
        self.await_replication([*survivors, doomed], [])


class ColdStartTest(HadoopCase):
    def test_datanodes_that_stay_up_rejoin_a_cluster_that_starts_again(self):
        cluster = self.start_cairn(datanode_heartbeat="1s", min_block_size="0")
        site = self.cairn_site(cluster, {"dfs.replication": REPLICATION,
                                         "dfs.client.failover.sleep.base.millis": 50})
        self.start_datanodes(site, 2)
        local = self.new_path("text")
        local.write_text("0123456789")
        self.host.dfs(site, "-mkdir", "/d")
        self.host.dfs(site, "-put", local, "/d/f")
        self.host.dfsadmin(site, "-allowSnapshot", "/d")
        self.host.dfs(site, "-createSnapshot", "/d", "s")

        with contextlib.ExitStack() as servers:
            for node in NODES:
                cluster.kill(node)
            for node in NODES:
                servers.enter_context(cluster.restarted(node))
            self.assertEqual(self.host.dfs(site, "-cat", "/d/f"), "0123456789")
            self.host.dfs(site, "-truncate", "-w", 4, "/d/f")
            self.host.dfs(site, "-appendToFile", local, "/d/f")
            self.assertEqual(self.host.dfs(site, "-cat", "/d/f", "/d/.snapshot/s/f"),
                             "0123" + 2 * "0123456789")
            # A file closes with the first replica's report.
            await_that(lambda: "," in cluster.run("fs", "blocks", "/d/f"), "the second report", 10)
            self.assertRegex(cluster.run("fs", "blocks", "/d/f"),
                             r"^blk_\d+_\d+\t0\t14\tok\t127.0.0.1:\d+,127.0.0.1:\d+\t/d/f\n$")
