"""Three servers of Debian's ZooKeeper."""
import re
import socket

from dev_cluster import PORTS_PER_NODE, find_free_ports
from system import FAST_JAVA, Setup, System

IDS = ("1", "2", "3")
JARS = ("zookeeper", "slf4j-simple", "netty-codec")
JAVA = [*FAST_JAVA, "-Xms4g", "-Xmx4g", "-Xmn512m",
        "-cp", ":".join(f"/usr/share/java/{jar}.jar" for jar in JARS),
        "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]

# The server puts "zookeeper." before a key that it does not know, and makes it a property.
SETTINGS = {
    "admin.enableServer": "false",
    "forceSync": "yes",
    "initLimit": 120,
    "snapCount": 5_000_000,
    "globalOutstandingLimit": 10_000,
    "digest.enabled": "false",
    "serverCnxnFactory": "org.apache.zookeeper.server.NettyServerCnxnFactory",
    "commitProcessor.numWorkerThreads": 0,
    "commitProcessor.maxCommitBatchSize": 1000,
}
FOR_THROUGHPUT = {"tickTime": 2000, "syncLimit": 10}
FOR_FAILOVER = {"tickTime": 500, "syncLimit": 4}


class ZooKeeper(System):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        first = find_free_ports()
        self.ports = {host: first + PORTS_PER_NODE * i for i, host in enumerate(IDS)}
        members = {f"server.{host}": f"127.0.0.1:{port + 1}:{port + 2};{self.address(host)}"
                   for host, port in self.ports.items()}
        tuning = FOR_FAILOVER if setup.for_failover else FOR_THROUGHPUT
        for host in IDS:
            directory = setup.scratch / f"zookeeper-{host}"
            directory.mkdir()
            (directory / "myid").write_text(host)
            settings: dict[str, object] = {**SETTINGS, **tuning, **members, "dataDir": directory}
            config = directory / "zoo.cfg"
            config.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
            self.hosts[host] = [self.spawn(directory.name, [
                *JAVA, "org.apache.zookeeper.server.quorum.QuorumPeerMain", config])]

    def address(self, host: str) -> str:
        return f"127.0.0.1:{self.ports[host]}"

    def addresses(self) -> str:
        return ",".join(map(self.address, IDS))

    def mode(self, host: str) -> str:
        """Empty unless it serves."""
        try:
            with socket.create_connection(("127.0.0.1", self.ports[host]), timeout=5) as server:
                server.sendall(b"srvr")
                found = re.search(r"Mode: (\w+)", server.makefile().read())
        except OSError:
            return ""
        return found[1] if found else ""

    def active(self) -> str | None:
        modes = [self.mode(host) for host in IDS]
        is_ready = sorted(modes) == ["follower", "follower", "leader"]
        return IDS[modes.index("leader")] if is_ready else None
