"""Stock Hadoop on loopback: its configuration, its daemons and its tools."""
import collections
import contextlib
import getpass
import os
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path
from xml.etree import ElementTree

from dev_cluster import (HADOOP_OFFSET, HTTP_OFFSET, NODES, PATIENCE_S, ROOT, DevCluster,
                         find_free_ports)

BUILT = ROOT / "build-hadoop"
CLASSPATH = f"{BUILT}/classes:{ROOT}/tests/hadoop/java:{BUILT}/lib/*"
SUPERUSER = getpass.getuser()

# The optimising compiler would cost these short runs more than it saves.
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx2g", "-cp", CLASSPATH,
        "--add-opens=java.base/java.lang=ALL-UNNAMED",
        "-Dcairn.log=" + os.environ.get("CAIRN_TEST_HADOOP_LOG", "WARN")]

# Addresses, and shorter waits. None of it changes what is said to a NameNode.
ON_ONE_HOST = {
    "dfs.datanode.address": "127.0.0.1:0",
    "dfs.datanode.http.address": "127.0.0.1:0",
    "dfs.datanode.ipc.address": "127.0.0.1:0",
    "dfs.datanode.hostname": "127.0.0.1",
    "dfs.heartbeat.interval": "1s",
    "dfs.namenode.safemode.extension": "0",
}


def await_that(holds, what, seconds=PATIENCE_S):
    """Returns the first true result."""
    deadline = time.monotonic() + seconds
    while not (result := holds()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {seconds} s for {what}")
        time.sleep(0.1)
    return result


def printed_properties(cluster, *options):
    """What `cairn admin hadoop-config` says."""
    printed = ElementTree.fromstring(cluster.run("admin", "hadoop-config", *options))
    return {entry.findtext("name"): entry.findtext("value") for entry in printed}


def finalized_replicas(directory):
    """The names of their files."""
    files = directory.glob("current/BP-*/current/finalized/*/*/blk_*")
    return [file.name for file in files if file.suffix != ".meta"]


def copies_per_block(directories):
    return collections.Counter(name for each in directories for name in finalized_replicas(each))


class Site:
    """A directory of configuration files, as HADOOP_CONF_DIR names."""

    def __init__(self, directory, properties):
        self.directory = directory
        self.properties = {**ON_ONE_HOST, **properties}
        self.uri = self.properties["fs.defaultFS"]
        directory.mkdir(parents=True)
        root = ElementTree.Element("configuration")
        for name, value in self.properties.items():
            entry = ElementTree.SubElement(root, "property")
            ElementTree.SubElement(entry, "name").text = name
            ElementTree.SubElement(entry, "value").text = str(value)
        for file in ("core-site.xml", "hdfs-site.xml"):
            ElementTree.ElementTree(root).write(directory / file)


class Host:
    """A JVM that runs daemons and tools, one order at a time: see Host.java."""

    def __init__(self, log, java=JAVA):
        self.process = subprocess.Popen([*java, "Host"], stdin=subprocess.PIPE,
                                        stdout=subprocess.PIPE, stderr=log)

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def order(self, verb, site, *arguments, check=True, seconds=3 * PATIENCE_S):
        """Returns what it printed; without `check`, its exit code and that."""
        fields = [verb, str(site.directory), *map(str, arguments)]
        watchdog = threading.Timer(seconds, self.process.kill)
        watchdog.start()
        self.process.stdin.write("\0".join(fields).encode() + b"\n")
        self.process.stdin.flush()
        heading = self.process.stdout.readline()
        watchdog.cancel()
        assert heading, f"the JVM ended, or took {seconds} s, over {fields}"
        code, size = map(int, heading.split())
        output = self.process.stdout.read(size).decode(errors="surrogateescape")
        assert code == 0 or not check, f"{fields} ended with {code}:\n{output}"
        return output if check else (code, output)

    def tool(self, site, name, *arguments, user=SUPERUSER, **options):
        """Runs a class that implements Hadoop's Tool: one of its own, or one in java/."""
        return self.order("tool", site, user, name, *arguments, **options)

    def dfs(self, site, *arguments, **options):
        return self.tool(site, "org.apache.hadoop.fs.FsShell", *arguments, **options)

    def dfsadmin(self, site, *arguments, **options):
        return self.tool(site, "org.apache.hadoop.hdfs.tools.DFSAdmin", *arguments, **options)

    def haadmin(self, site, *arguments, **options):
        return self.tool(site, "org.apache.hadoop.hdfs.tools.DFSHAAdmin", *arguments, **options)

    def start_namenode(self, site, directory):
        """Formats the directory if it is not there."""
        self.order("namenode", site, directory)

    def start_datanode(self, site, directory):
        """Returns its address, once it has registered."""
        return self.order("datanode", site, directory)

    def stop(self, site, directory):
        self.order("stop", site, directory)


class HadoopCase(unittest.TestCase):
    """What these methods make lasts until the class's last test has run. They leave logs in
    $CAIRN_TEST_KEEP, if that names a directory."""

    @classmethod
    def setUpClass(cls):
        keep = os.environ.get("CAIRN_TEST_KEEP")
        scratch = (contextlib.nullcontext(tempfile.mkdtemp(dir=keep)) if keep
                   else tempfile.TemporaryDirectory(prefix="cairn-"))
        cls.scratch = Path(cls.enterClassContext(scratch))
        cls.host = cls.new_host()

    @classmethod
    def new_path(cls, kind):
        """Nothing is there yet."""
        return Path(tempfile.mkdtemp(prefix=kind + "-", dir=cls.scratch)) / kind

    @classmethod
    def new_host(cls):
        """A JVM of its own, for what is to be killed."""
        with cls.new_path("jvm.log").open("w") as log:
            host = Host(log)
        cls.addClassCleanup(lambda: host.process.returncode is None and host.kill())
        return host

    @classmethod
    def start_cairn(cls, **hadoop_settings):
        cluster = DevCluster(cls.new_path("cairn"))
        if hadoop_settings:
            cluster.configure("hadoop", **hadoop_settings)
        return cls.enterClassContext(cluster.running())

    @classmethod
    def cairn_site(cls, cluster, properties=()):
        ha = {
            "fs.defaultFS": "hdfs://dev",
            "dfs.nameservices": "dev",
            "dfs.ha.namenodes.dev": ",".join(NODES),
            "dfs.client.failover.proxy.provider.dev":
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider",
        }
        for node in NODES:
            ha[f"dfs.namenode.rpc-address.dev.{node}"] = cluster.address(node, HADOOP_OFFSET)
            ha[f"dfs.namenode.http-address.dev.{node}"] = cluster.address(node, HTTP_OFFSET)
        return Site(cls.new_path("conf"), {**ha, **dict(properties)})

    @classmethod
    def namenode_site(cls, properties=()):
        """For one real NameNode. Start it before looking for more free ports."""
        port = find_free_ports()
        return Site(cls.new_path("conf"), {"fs.defaultFS": f"hdfs://127.0.0.1:{port}",
                                           "dfs.namenode.http-address": f"127.0.0.1:{port + 1}",
                                           **dict(properties)})

    @classmethod
    def start_hdfs(cls, properties=()):
        """Returns the site of a new NameNode."""
        site = cls.namenode_site(properties)
        cls.host.start_namenode(site, cls.new_path("name"))
        return site

    @classmethod
    def start_datanodes(cls, site, count, host=None):
        """Returns their directories, by address."""
        directories = [cls.new_path("data") for _ in range(count)]
        return {(host or cls.host).start_datanode(site, each): each for each in directories}
