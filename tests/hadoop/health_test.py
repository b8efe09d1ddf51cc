"""Stock DataNodes are kept healthy, and stock tools and Cairn's own both say how they are."""
import json
import random
import re
import subprocess

from hadoop import HadoopCase, await_that

BLOCK_SIZE = 102400
DATANODES = 3


class HealthTest(HadoopCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster = cls.start_cairn(datanode_heartbeat="1s", startup_wait="1s",
                                      min_block_size="0")
        cls.site = cls.cairn_site(cls.cluster, {"dfs.replication": 2, "dfs.blocksize": BLOCK_SIZE,
                                                "dfs.client.failover.sleep.base.millis": 50})
        cls.datanodes = cls.start_datanodes(cls.site, DATANODES)

    def put(self, path, block_count):
        """Returns the blocks' bytes."""
        blocks = [random.Random(f"{path}{i}").randbytes(BLOCK_SIZE) for i in range(block_count)]
        local = self.new_path("local")
        local.write_bytes(b"".join(blocks))
        self.host.dfs(self.site, "-put", local, path)
        self.addCleanup(self.cluster.run, "fs", "rm", path)
        return blocks

    def replicas(self, *contents):
        """The files that have one of these contents, by DataNode."""
        found = {}
        for address, directory in self.datanodes.items():
            for file in directory.glob("current/BP-*/current/finalized/*/*/blk_*[0-9]"):
                try:
                    if file.read_bytes() in contents:
                        found[address] = file
                except FileNotFoundError:
                    pass  # It has just been deleted.
        return found

    def admin(self, *arguments):
        """Returns the exit status and the output."""
        try:
            return 0, self.cluster.run("admin", *arguments)
        except subprocess.CalledProcessError as failure:
            return failure.returncode, failure.stdout

    def services(self):
        listed = json.loads(self.cluster.run("admin", "datanodes", "--json"))["datanodes"]
        return {f"{each['ip']}:{each['port']}": each["service"] for each in listed}

    def test_a_replica_that_a_reader_finds_corrupt_is_replaced(self):
        sound, = self.put("/corrupted", 1)
        rotten = bytes(BLOCK_SIZE)
        await_that(lambda: len(self.replicas(sound)) == 2, "both replicas")
        next(iter(self.replicas(sound).values())).write_bytes(rotten)

        def read_and_look():
            """A reader starts at either replica."""
            copy = self.new_path("copy")
            self.host.dfs(self.site, "-get", "/corrupted", copy)
            self.assertEqual(copy.read_bytes(), sound)
            return not self.replicas(rotten)

        await_that(read_and_look, "the corrupt replica to go")
        self.assertEqual(len(self.replicas(sound)), 2)

    def test_a_block_whose_only_replica_is_corrupt_is_kept_and_reported(self):
        sound, = self.put("/lost", 1)
        rotten = b"x" * BLOCK_SIZE
        self.host.dfs(self.site, "-setrep", 1, "/lost")
        await_that(lambda: len(self.replicas(sound)) == 1, "one replica to go")
        next(iter(self.replicas(sound).values())).write_bytes(rotten)
        self.host.dfs(self.site, "-setrep", 2, "/lost")  # The DataNodes find out as they copy it.

        await_that(lambda: self.admin("fsck")[0] == 5, "fsck to miss the block")
        self.assertRegex(self.admin("fsck", "/lost")[1],
                         r"^/lost: blk_\d+: missing: 0 of 2 replicas, 1 corrupt\n")
        block, summary = map(json.loads, self.admin("fsck", "--json", "/l*")[1].splitlines())
        self.assertEqual((block["path"], summary["troubles"]["missing"]), ("/lost", 1))
        await_that(lambda: "Missing blocks: 1" in self.host.dfsadmin(self.site, "-report"),
                   "the report to miss it")
        self.assertIn("error: 1 blocks are missing", self.admin("doctor")[1])
        self.assertEqual(len(self.replicas(rotten)), 1)

    def test_replicas_follow_setrep_up_and_down(self):
        blocks = self.put("/changing", 3)
        for replication in 3, 1:
            self.host.dfs(self.site, "-setrep", replication, "/changing")
            await_that(lambda: all(len(self.replicas(each)) == replication for each in blocks),
                       f"{replication} replicas")
        self.host.dfs(self.site, "-setrep", DATANODES + 1, "/changing")
        self.assertEqual(self.admin("fsck", "/changing")[0], 4)

    def test_decommissioning_goes_on_across_a_failover(self):
        blocks = self.put("/moving", 6)
        leaving = next(iter(self.replicas(blocks[0])))
        self.cluster.run("admin", "read-only", "on")  # Nothing is copied meanwhile.
        self.cluster.run("admin", "datanodes", "decommission", leaving)
        self.cluster.run("admin", "failover")
        self.assertEqual(self.services()[leaving], "decommissioning")
        self.assertIn("Decommissioning datanodes (1)",
                      self.host.dfsadmin(self.site, "-report", "-decommissioning"))
        self.cluster.run("admin", "read-only", "off")

        await_that(lambda: self.services()[leaving] == "decommissioned", "it to be emptied")
        for each in blocks:
            self.assertEqual(set(self.replicas(each)) - {leaving}, set(self.datanodes) - {leaving})
        self.assertEqual(self.admin("fsck", "/moving")[0], 0)
        self.cluster.run("admin", "datanodes", "recommission", leaving)
        await_that(lambda: all(len(self.replicas(each)) == 2 for each in blocks), "excess to go")

    def test_hadoops_tools_see_the_space_and_the_open_files(self):
        report = self.host.dfsadmin(self.site, "-report")
        self.assertIn(f"Live datanodes ({DATANODES})", report)
        self.assertEqual(set(re.findall(r"^Name: (\S+)", report, re.M)), set(self.datanodes))
        listed = json.loads(self.cluster.run("admin", "datanodes", "--json"))
        capacity = listed["usage"]["capacity"]
        self.assertGreater(capacity, 0)
        self.assertEqual(int(self.host.dfs(self.site, "-df").splitlines()[1].split()[1]), capacity)
        self.assertIn(f"DataNodes: {DATANODES} live", self.cluster.run("admin", "datanodes"))

        self.cluster.run("fs", "open", "/open", "--holder", "scribe")
        self.assertRegex(self.host.dfsadmin(self.site, "-listOpenFiles"), r"scribe\s+/open")
        self.assertNotIn("scribe", self.host.dfsadmin(self.site, "-listOpenFiles", "-path", "/o"))

        ipc_address = "{ip}:{ipc_port}".format(**listed["datanodes"][0])
        self.host.dfsadmin(self.site, "-setBalancerBandwidth", 123456)
        await_that(lambda: "123456" in self.host.dfsadmin(self.site, "-getBalancerBandwidth",
                                                          ipc_address), "the DataNode to hear")
