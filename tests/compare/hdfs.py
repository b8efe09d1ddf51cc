"""HDFS in HA: three JournalNodes, two NameNodes, their ZKFCs, and ZooKeeper for those."""
import dataclasses
import os
import shutil
import subprocess

from dev_cluster import find_free_ports
from hadoop import CLASSPATH, JAVA, Host, Site
from namenodes import NameNodes
from system import FAST_JAVA, TETHER, Daemon, Setup
from zookeeper import ZooKeeper

PACKAGE = "org.apache.hadoop.hdfs."
NAMENODE, ZKFC = "server.namenode.NameNode", "tools.DFSZKFailoverController"
NAMENODES = ("n0", "n1")
HEAPS = {NAMENODE: ["-Xms7g", "-Xmx7g", "-Xmn2g"]}
SMALL_HEAP = ["-Xmx1g", "-Xmn256m"]

# No audit log is configured, as Cairn keeps none by default either.
SETTINGS = {
    "fs.defaultFS": "hdfs://ha",
    "dfs.nameservices": "ha",
    "dfs.ha.namenodes.ha": ",".join(NAMENODES),
    "dfs.client.failover.proxy.provider.ha":
        PACKAGE + "server.namenode.ha.ConfiguredFailoverProxyProvider",
    "dfs.ha.automatic-failover.enabled": "true",
    "dfs.ha.fencing.methods": "shell(true)",  # The journals admit one writer.
    "dfs.namenode.handler.count": 32,
    "dfs.namenode.fslock.fair": "false",
    "dfs.namenode.top.enabled": "false",
    "dfs.namenode.fs-limits.max-directory-items": 6_400_000,
    # The sample's blocks are on no DataNode. Do not wait for them, and hardly look at them.
    "dfs.namenode.safemode.threshold-pct": 0,
    "dfs.block.misreplication.processing.limit": 1,
}

# The standby neither applies edits nor writes an image, so it takes no time from the active.
FOR_THROUGHPUT = {
    "dfs.ha.log-roll.period": "1d",
    "dfs.ha.tail-edits.period": "1d",
    "dfs.ha.standby.checkpoints": "false",
    "dfs.namenode.edit.log.autoroll.multiplier.threshold": 1000,
}

FOR_FAILOVER = {
    "dfs.ha.tail-edits.in-progress": "true",
    "dfs.ha.tail-edits.period": "100ms",
    "dfs.journalnode.edit-cache-size.bytes": 64 << 20,
    "ha.zookeeper.session-timeout.ms": 5000,
    "ha.health-monitor.check-interval.ms": 200,
    "ha.health-monitor.connect-retry-interval.ms": 200,
    "ha.failover-controller.graceful-fence.rpc-timeout.ms": 2000,
    "ha.failover-controller.graceful-fence.connection.retries": 0,
}


class Hdfs(NameNodes):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup)
        zookeeper = ZooKeeper(dataclasses.replace(setup, for_failover=False))
        zookeeper.await_ready()
        self.services += zookeeper.daemons()
        self.port = find_free_ports()
        self.properties: dict[str, object] = {
            **SETTINGS, **(FOR_FAILOVER if setup.for_failover else FOR_THROUGHPUT),
            **self.addresses(), "ha.zookeeper.quorum": zookeeper.addresses()}
        self.site = self.client_site(self.properties)
        self.admin = Host(subprocess.DEVNULL, [*TETHER, *JAVA])
        setup.stack.callback(self.admin.kill)

        self.services += [self.start_journal(number) for number in range(3)]
        sites = {host: self.namenode_site(host) for host in NAMENODES}
        self.format(sites[NAMENODES[0]])
        for host, site in sites.items():
            self.hosts[host] = [self.run(site, NAMENODE), self.run(site, ZKFC)]

    def address(self, offset: int) -> str:
        return f"127.0.0.1:{self.port + offset}"

    def hadoop_address(self, host: str) -> str:
        return self.address(4 * NAMENODES.index(host))

    def addresses(self) -> dict[str, object]:
        journals = ";".join(self.address(10 + 2 * number) for number in range(3))
        found: dict[str, object] = {"dfs.namenode.shared.edits.dir": f"qjournal://{journals}/ha"}
        for number, host in enumerate(NAMENODES):
            for offset, kind in enumerate(("rpc", "servicerpc", "http")):
                found[f"dfs.namenode.{kind}-address.ha.{host}"] = self.address(4 * number + offset)
            found[f"dfs.ha.zkfc.port.ha.{host}"] = self.port + 4 * number + 3
        return found

    def run(self, site: Site, program: str, *arguments: str) -> Daemon:
        return self.spawn(f"{site.directory.name}-{program.split('.')[-1]}", [
            *FAST_JAVA, *HEAPS.get(program, SMALL_HEAP), "-Dcairn.log=WARN",
            "-cp", f"{site.directory}:{CLASSPATH}", PACKAGE + program, *arguments])

    def start_journal(self, number: int) -> Daemon:
        directory = self.setup.scratch / f"journal-{number}"
        return self.run(Site(directory, {
            **self.properties,
            "dfs.journalnode.edits.dir": directory / "edits",
            "dfs.journalnode.rpc-address": self.address(10 + 2 * number),
            "dfs.journalnode.http-address": self.address(11 + 2 * number),
        }), "qjournal.server.JournalNode")

    def namenode_site(self, host: str) -> Site:
        directory = self.setup.scratch / host
        return Site(directory, {**self.properties, "dfs.ha.namenode.id": host,
                                "dfs.namenode.name.dir": f"file://{directory}/name"})

    def format(self, site: Site) -> None:
        """Formatting the journals loads the image, so the large one comes afterwards."""
        first, second = (self.setup.scratch / host / "name" for host in NAMENODES)
        self.write_sample(first, 1)
        for step in (self.run(site, NAMENODE, "-initializeSharedEdits", "-force"),
                     self.run(site, ZKFC, "-formatZK", "-force")):
            step.await_success()
        shutil.rmtree(first)
        self.write_sample(first, self.setup.inodes)
        shutil.copytree(first, second, copy_function=os.link)

    def active(self) -> str | None:
        code, output = self.admin.haadmin(self.site, "-getAllServiceState", check=False)
        states = [line.split()[-1] for line in output.splitlines()]
        is_ready = code == 0 and sorted(states) == ["active", "standby"]
        return NAMENODES[states.index("active")] if is_ready else None

    def hand_over(self, active: str) -> None:
        standby, = set(NAMENODES) - {active}
        self.admin.haadmin(self.site, "-failover", active, standby)
