"""Clients that are not Hadoop's own, as their makers ship them."""
import os
import random
import subprocess
import unittest

import fsspec

from dev_cluster import HTTP_OFFSET, NODES, PATIENCE_S, ROOT
from hadoop import SUPERUSER, HadoopCase

MIB = 1 << 20
CONTENT = random.Random(1).randbytes(2 * MIB + 12345)
ODD_NAME = "caf\u00e9 a+b=c&d%20#?"
SPARK_OPENS = ("java.lang", "java.lang.invoke", "java.net", "java.nio", "java.util", "sun.nio.ch")


class OutsideClientsTest(HadoopCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.cluster = cls.start_cairn(block_size="1MiB", replication="2")
        cls.site = cls.cairn_site(cls.cluster, {"dfs.blocksize": MIB, "dfs.replication": 2})
        cls.start_datanodes(cls.site, 2)

    def go(self, *arguments, user=SUPERUSER, stdin=b"", check=True):
        """Returns what the Go client printed."""
        done = subprocess.run(
            ["/usr/bin/hdfs", *map(str, arguments)], input=stdin, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, timeout=PATIENCE_S, check=False,
            env={"HADOOP_CONF_DIR": self.site.directory, "HADOOP_USER_NAME": user})
        self.assertEqual(done.returncode == 0, check, done.stdout[:1000])
        return done.stdout

    def web(self, user=SUPERUSER):
        host, port = self.cluster.address(self.cluster.active(), HTTP_OFFSET).split(":")
        fs = fsspec.filesystem("webhdfs", host=host, port=int(port), user=user,
                               skip_instance_cache=True)
        fs.session.trust_env = False  # No proxy.
        self.addCleanup(fs.session.close)
        return fs

    def test_fsspec_writes_reads_and_manages_files(self):
        fs = self.web()
        path = f"/fsspec/in/{ODD_NAME}"

        fs.makedirs("/fsspec/in")
        with fs.open(path, "wb", block_size=MIB) as file:
            for start in range(0, len(CONTENT), MIB):
                file.write(CONTENT[start:start + MIB])
        self.assertEqual(fs.cat(path), CONTENT)
        with fs.open(path) as file:
            file.seek(MIB - 10)
            self.assertEqual(file.read(20), CONTENT[MIB - 10:MIB + 10])
        fs.touch("/fsspec/empty")
        self.assertEqual(fs.cat("/fsspec/empty"), b"")
        self.assertEqual(fs.find("/fsspec"), ["/fsspec/empty", path])
        self.assertEqual(fs.du("/fsspec"), len(CONTENT))
        self.assertEqual(fs.content_summary("/fsspec")["fileCount"], 2)

        fs.mv(path, "/fsspec/moved")
        self.assertIn(self.go("checksum", "/fsspec/moved").split()[0].decode(),
                      fs.ukey("/fsspec/moved")["bytes"])
        fs.chmod("/fsspec/moved", "600")
        fs.chown("/fsspec/moved", owner="ann", group="staff")
        fs.set_replication("/fsspec/moved", 1)
        info = fs.info("/fsspec/moved")
        self.assertEqual([info[key] for key in ("size", "permission", "owner", "replication")],
                         [len(CONTENT), "600", "ann", 1])
        self.assertEqual(self.web("ann").home_directory(), "/user/ann")
        self.assertRaises(PermissionError, self.web("bob").cat, "/fsspec/moved")
        fs.rm("/fsspec", recursive=True)
        self.assertRaises(FileNotFoundError, fs.info, "/fsspec")

    def test_the_go_client_writes_reads_and_follows_the_active(self):
        local = self.new_path("local")
        local.write_bytes(CONTENT)

        self.go("mkdir", "-p", "/go/in")
        self.go("put", local, "/go/in/a")
        self.go("put", "-", "/go/in/b", stdin=b"one\ntwo\n")
        self.go("touch", "/go/empty")
        self.assertEqual(self.go("cat", "/go/in/a"), CONTENT)
        self.assertEqual(self.go("tail", "-n", "1", "/go/in/b"), b"two\n")
        self.assertIn(self.go("checksum", "/go/in/a").split()[0].decode(),
                      self.host.dfs(self.site, "-checksum", "/go/in/a"))

        successor = next(node for node in reversed(NODES) if node != self.cluster.active())
        self.cluster.run("admin", "failover", "--to", successor)
        self.go("mv", "/go/in/b", "/go/c")
        self.go("chmod", "600", "/go/c")
        self.go("chown", "ann:staff", "/go/c")
        self.assertEqual(self.go("ls", "/go").split(), [b"c", b"empty", b"in"])
        self.assertRegex(self.go("ls", "-l", "/go/c"), rb"^-rw------- +ann +staff +8 ")
        self.assertEqual(self.go("du", "-s", "/go").split(), [b"%d" % (len(CONTENT) + 8), b"/go"])
        self.assertIn(b"Available", self.go("df"))
        self.assertIn(b"AccessControl", self.go("cat", "/go/c", user="bob", check=False))
        self.go("get", "/go/in/a", local.with_name("copy"))
        self.assertEqual(local.with_name("copy").read_bytes(), CONTENT)
        self.go("rm", "-r", "/go")
        self.assertIn(b"does not exist", self.go("ls", "/go", check=False))

    @unittest.skipUnless(os.environ.get("CAIRN_TEST_SPARK"), "set CAIRN_TEST_SPARK=1")
    def test_spark_writes_partitioned_parquet_and_reads_it_back(self):
        count = 400000  # So that each file has more than one block.
        log = self.new_path("spark.log")
        with log.open("w") as errors:
            job = subprocess.run(
                ["java", "-XX:+UseSerialGC", "-Xmx1g",
                 *[f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in SPARK_OPENS],
                 "-cp", f"{self.site.directory}:{ROOT}/build-spark/lib/*",
                 "-Dspark.master=local[2]", "-Dspark.ui.enabled=false",
                 "-Dspark.sql.shuffle.partitions=2", f"-Dspark.local.dir={log.parent}",
                 ROOT / "tests/hadoop/spark/PartitionedParquet.java", "/spark/events", str(count)],
                env={**os.environ, "SPARK_LOCAL_IP": "127.0.0.1"}, cwd=log.parent, text=True,
                stdout=subprocess.PIPE, stderr=errors, timeout=20 * PATIENCE_S, check=False)
        self.assertEqual(job.returncode, 0, log.read_text()[-5000:])

        days = [range(day, 1000 if day == 3 else count, 5) for day in range(5)]
        self.assertEqual(job.stdout.splitlines(),
                         [f"{day} {len(ids)} {sum(ids)}" for day, ids in enumerate(days)])
        self.assertEqual(self.cluster.run("fs", "ls", "/spark/events").split(),
                         ["_SUCCESS", *[f"day={day}" for day in range(5)]])
