"""Random calls through the stock client get the same answers from Cairn as from a real NameNode.

CAIRN_TEST_CALLS=100000 is the long form, and CAIRN_TEST_SEED chooses other calls.
"""
import collections
import os

from hadoop import HadoopCase, Site

CALLS = int(os.environ.get("CAIRN_TEST_CALLS", 3000))
SEED = int(os.environ.get("CAIRN_TEST_SEED", 1))

FOR_BOTH = {
    "fs.permissions.umask-mode": "002",
    # There is one DataNode, whatever a file's replication.
    "dfs.client.block.write.replace-datanode-on-failure.enable": "false",
    "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": "2",
    "dfs.client.block.write.locateFollowingBlock.retries": "20",
}

FOR_HDFS = {
    "dfs.namenode.accesstime.precision": "0",
    "dfs.namenode.fs-limits.min-block-size": "0",
    # The calls come one at a time, so more threads only cost.
    "dfs.namenode.edits.asynclogging": "false",
    "dfs.namenode.handler.count": "2",
    "dfs.namenode.edits.noeditlogchannelflush": "true",
}

# So that a generator which has stopped finding anything does not pass.
OUTCOMES = {
    "AccessControlException", "AclException", "DSQuotaExceededException",
    "FileAlreadyExistsException", "FileNotFoundException", "HadoopIllegalArgumentException",
    "IOException", "InvalidPathException", "NSQuotaExceededException",
    "ParentNotDirectoryException", "PathComponentTooLongException",
    "PathIsNotEmptyDirectoryException", "SafeModeException", "SnapshotAccessControlException",
    "SnapshotException", "UnresolvedPathException", "XAttrNotFoundException", "false", "ok",
}


class DifferentialTest(HadoopCase):
    def start_datanode(self, site):
        """A truncation waits for a heartbeat."""
        eager = {**site.properties, "dfs.heartbeat.interval": "50ms"}
        self.start_datanodes(Site(self.new_path("conf"), eager), 1)

    def test_random_calls_get_the_same_answers(self):
        hdfs = self.start_hdfs({**FOR_BOTH, **FOR_HDFS})
        cairn = self.cairn_site(self.start_cairn(min_block_size=0), FOR_BOTH)
        self.start_datanode(hdfs)
        self.start_datanode(cairn)

        report = self.host.tool(cairn, "Differential", hdfs.uri, SEED, CALLS,
                                seconds=60 + CALLS / 20)
        counts = collections.Counter()
        for method, outcome, count in (line.split("\t") for line in report.splitlines()):
            counts[outcome] += int(count)
            if "CAIRN_TEST_CALLS" in os.environ:
                print(f"{count:>7} {method}: {outcome}")
        self.assertEqual(OUTCOMES - counts.keys(), set())
        self.assertGreater(counts["ok"], CALLS / 3)
