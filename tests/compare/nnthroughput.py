"""Hadoop's own NNThroughputBenchmark, pointed at the active."""
import functools
import re

from clients import Jvm
from cpu import settle
from dev_cluster import PATIENCE_S
from namenodes import NameNodes
from results import Figures, Results, Row

OPERATIONS = ("create", "mkdirs", "open", "fileStatus", "rename", "delete")
THREADS = 32
CALLS_EACH_SECOND = 4000  # Most of the time goes to making their files.


def run(system: NameNodes, jvm: Jvm, operation: str, calls: int) -> Figures:
    address = system.hadoop_address(system.await_ready(PATIENCE_S))
    count, width = ("-dirs", "-dirsPerDir") if operation == "mkdirs" else ("-files", "-filesPerDir")
    # If one of its calls fails it never ends, and only logs that.
    printed = jvm.tool(system.site, "Throughput", "-fs", f"hdfs://{address}", "-op", operation,
                       "-threads", THREADS, count, calls, width, 1000,
                       *(["-close"] if operation == "create" else []),
                       seconds=PATIENCE_S + calls / 1000)
    rate, = re.findall(r"Ops per sec: (\S+)", printed)
    return {"ops": calls, "ops_per_second": round(float(rate))}


def measure(system: NameNodes, jvm: Jvm, operation: str, calls: int) -> Figures:
    run(system, jvm, operation, calls // 3)
    settle(system)
    return run(system, jvm, operation, calls)


def record(system: NameNodes, jvm: Jvm, column: str, results: Results, seconds: float) -> None:
    for operation in OPERATIONS:
        results.record(Row("nnthroughput", operation), column, functools.partial(
            measure, system, jvm, operation, int(CALLS_EACH_SECOND * seconds)))
