"""Hadoop's own suites of what a file system must do, with HDFS's contract options."""
import os
import re

from hadoop import HadoopCase

HDFS_SUITES = """Append BulkDelete Concat Create Delete GetFileStatus LeaseRecovery Mkdir
    MultipartUploader Open PathHandle Rename RootDirectory SafeMode Seek SetTimes Unbuffer
    VectoredRead""".split()
SUITES = [*("org.apache.hadoop.fs.contract.hdfs.TestHDFSContract" + name for name in HDFS_SUITES),
          "Contract$ContentSummary", "Contract$Base"]

# As in Hadoop's own runs, whose blocks are as long as the suites' files.
BLOCKS = {"dfs.blocksize": 1024, "dfs.replication": 2, "dfs.namenode.fs-limits.min-block-size": 0}


class ContractTest(HadoopCase):
    def test_every_suite_passes(self):
        if os.environ.get("CAIRN_TEST_PEER") == "hdfs":
            site = self.start_hdfs(BLOCKS)
        else:
            site = self.cairn_site(self.start_cairn(min_block_size="0"), BLOCKS)
        self.start_datanodes(site, 2)
        report = self.host.tool(site, "Contract", *SUITES, seconds=600)
        print(*re.findall(r"^(?:skipped|ran) .*", report, re.MULTILINE), sep="\n")
