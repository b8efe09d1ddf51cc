"""What Cairn and HDFS have in common: Hadoop RPC, and a namespace that starts from an image."""
import abc
from pathlib import Path

from dev_cluster import CAIRN
from hadoop import Site
from system import System

# For both. The defaults would wait 2 minutes for a frozen host, and up to 15 s between tries.
FAILOVER_CLIENT = {
    "ipc.client.rpc-timeout.ms": 5000,
    "dfs.client.failover.sleep.base.millis": 20,
    "dfs.client.failover.sleep.max.millis": 200,
    "dfs.client.failover.max.attempts": 1000,
}


class NameNodes(System):
    site: Site  # For clients.

    @abc.abstractmethod
    def hadoop_address(self, host: str) -> str:
        pass

    def client_site(self, properties: dict[str, object]) -> Site:
        scratch = self.setup.scratch
        return Site(scratch / "client", {**properties, "hadoop.tmp.dir": scratch / "tmp",
                                         **(FAILOVER_CLIENT if self.setup.for_failover else {})})

    def write_sample(self, directory: Path, inodes: int) -> None:
        """A NameNode's directory. Samples of all sizes have one namespace id and one txid."""
        directory.mkdir()
        self.spawn("sample", [CAIRN.with_name("sample-fsimage"), directory / "current",
                              inodes]).await_success()
