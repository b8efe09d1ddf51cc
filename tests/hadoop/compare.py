"""Cairn beside HDFS in HA, over Hadoop RPC: see tools/compare-hdfs."""
import argparse
import bisect
import contextlib
import json
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from dev_cluster import CAIRN, HADOOP_OFFSET, DevCluster, find_free_ports
from hadoop import CLASSPATH, Host, Site, await_that, printed_properties

# As in production, but with no audit log, which Cairn does not keep by default either.
JAVA = ["java", "-XX:+UseParallelGC", "-Xmx6g", "-Dcairn.log=WARN"]
SERVERS = "org.apache.hadoop.hdfs."

# Calls in a run: by the light client, by 32 Java threads, and by one.
RUNS = {
    "create": (200_000, 50_000, 5_000),
    "mkdir": (300_000, 100_000, 10_000),
    "stat": (1_000_000, 200_000, 0),
    "list": (10_000, 3_000, 0),
    "rename": (200_000, 50_000, 10_000),
    "delete": (200_000, 50_000, 10_000),
}
CLIENTS = ("light", "java", "java-1")


@contextlib.contextmanager
def cairn(scratch):
    """Yields the site, and the active's address and process id."""
    with DevCluster(scratch / "cairn").running() as cluster:
        active = cluster.active()
        yield (Site(scratch / "conf", printed_properties(cluster)),
               cluster.address(active, HADOOP_OFFSET),
               int((cluster.directory / active / "server.pid").read_text()))


def hdfs_properties(port):
    journals = ";".join(f"127.0.0.1:{port + 10 + 2 * i}" for i in range(3))
    properties = {
        "fs.defaultFS": "hdfs://ha",
        "dfs.nameservices": "ha",
        "dfs.ha.namenodes.ha": "n0,n1",
        "dfs.client.failover.proxy.provider.ha":
            SERVERS + "server.namenode.ha.ConfiguredFailoverProxyProvider",
        "dfs.namenode.shared.edits.dir": f"qjournal://{journals}/ha",
        "dfs.namenode.handler.count": 32,
    }
    for i in range(2):
        properties[f"dfs.namenode.rpc-address.ha.n{i}"] = f"127.0.0.1:{port + 2 * i}"
        properties[f"dfs.namenode.http-address.ha.n{i}"] = f"127.0.0.1:{port + 2 * i + 1}"
    return properties


@contextlib.contextmanager
def hdfs(scratch):
    """The same, of three JournalNodes and two NameNodes, each in a JVM of its own."""
    port = find_free_ports()
    shared = hdfs_properties(port)

    def command(site, name, *arguments):
        return [*JAVA, "-cp", f"{site.directory}:{CLASSPATH}", SERVERS + name, *arguments]

    with contextlib.ExitStack() as stack:
        log = stack.enter_context((scratch / "hdfs.log").open("w"))

        def start(*arguments):
            process = stack.enter_context(
                subprocess.Popen(command(*arguments), stdout=log, stderr=log))
            stack.callback(process.kill)
            return process

        def succeeds(*arguments):
            return subprocess.run(command(*arguments), stdout=log, stderr=log).returncode == 0

        for i in range(3):
            start(Site(scratch / f"j{i}", {
                **shared,
                "dfs.journalnode.edits.dir": scratch / f"j{i}" / "edits",
                "dfs.journalnode.rpc-address": f"127.0.0.1:{port + 10 + 2 * i}",
                "dfs.journalnode.http-address": f"127.0.0.1:{port + 11 + 2 * i}",
            }), "qjournal.server.JournalNode")
        namenodes = []
        for i, preparation in enumerate(("-format", "-bootstrapStandby")):
            site = Site(scratch / f"n{i}", {**shared, "dfs.ha.namenode.id": f"n{i}",
                                            "dfs.namenode.name.dir": f"file://{scratch}/n{i}/name"})
            assert succeeds(site, "server.namenode.NameNode", preparation, "-nonInteractive"), \
                (scratch / "hdfs.log").read_text()
            namenodes.append(start(site, "server.namenode.NameNode"))
        site = Site(scratch / "conf", shared)
        await_that(lambda: succeeds(site, "tools.DFSHAAdmin", "-transitionToActive", "n0"),
                   "an active NameNode", seconds=120)
        yield site, f"127.0.0.1:{port}", namenodes[0].pid


def measure(pid, run):
    """Calls a second, and the process's microseconds of CPU for each. What is timed is the end of
    the run, after any files have been made."""
    cpu_clock = ~pid << 3 | 2  # As clock_getcpuclockid makes it.
    samples = []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run)
        for is_over in iter(running.done, None):
            samples.append((time.monotonic(), time.clock_gettime(cpu_clock)))
            if is_over:
                break
            wait([running], timeout=0.01)
    result = json.loads(running.result())
    ended, cpu_at_end = samples[-1]
    started = ended - result["ops"] / result["ops_per_second"]
    _, cpu_at_start = samples[max(bisect.bisect(samples, (started,)) - 1, 0)]
    return result["ops_per_second"], 1e6 * (cpu_at_end - cpu_at_start) / result["ops"]


def measure_all(system, options):
    """Each run follows one a third as long, for the JVMs' compilers."""
    results = {}
    with tempfile.TemporaryDirectory(prefix="cairn-") as scratch, \
            system(Path(scratch)) as (site, address, pid), contextlib.ExitStack() as stack:
        java = Host(subprocess.DEVNULL, [*JAVA, "-cp", CLASSPATH])
        stack.callback(java.kill)

        def run(client, operation, count):
            if client != "light":
                threads = 1 if client == "java-1" else 32
                return java.tool(site, "Rate", operation, count, threads, seconds=1800)
            files = count if operation in ("rename", "delete") else options.files
            depth = 8 if operation == "list" else 256  # With fewer, the cores are partly idle.
            return subprocess.run(
                [CAIRN, "bench", operation, "--hadoop", address, "--json", "--clients=4",
                 f"--depth={depth}", f"--ops={count}", f"--files={files}"],
                capture_output=True, check=True).stdout

        for client in options.clients:
            for operation, counts in RUNS.items():
                if count := int(counts[CLIENTS.index(client)] * options.scale):
                    run(client, operation, count // 3)
                    results[client, operation] = measure(
                        pid, lambda: run(client, operation, count))
                    print(system.__name__, client, operation,
                          "%d/s, %.1f µs" % results[client, operation], file=sys.stderr)
    return results


def main():
    parser = argparse.ArgumentParser(prog="tools/compare-hdfs")
    parser.add_argument("--scale", type=float, default=1, help="of the number of calls in each run")
    parser.add_argument("--files", type=int, default=100_000, help="for the light client to read")
    parser.add_argument("--clients", nargs="+", choices=CLIENTS, default=CLIENTS)
    options = parser.parse_args()
    ours, theirs = measure_all(cairn, options), measure_all(hdfs, options)

    print("| Client | Call | Cairn /s | HDFS /s | Ratio | Cairn µs of CPU | HDFS µs | Ratio |")
    print("|-" * 8 + "|")
    for (client, operation), (rate, cpu) in ours.items():
        their_rate, their_cpu = theirs[client, operation]
        print(f"| {client} | {operation} | {rate:,.0f} | {their_rate:,.0f} | "
              f"{rate / their_rate:.1f} | {cpu:.1f} | {their_cpu:.1f} | {cpu / their_cpu:.2f} |")


if __name__ == "__main__":
    main()
