"""Starts each system in turn, and has it measured with each of its clients."""
import argparse
import contextlib
import dataclasses
import functools
import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import nnthroughput
from cairn import Cairn
from clients import (BatchingZooKeeperClient, Client, Jvm, Library, LightClient, StockClient,
                     ZooKeeperClient)
from failover import Failovers
from hdfs import Hdfs
from namenodes import NameNodes
from rates import Rates
from results import Results
from system import Setup, System
from workloads import Load, Pace
from zookeeper import ZooKeeper

SYSTEMS: dict[str, Callable[[Setup], System]] = {
    "zookeeper": ZooKeeper, "hdfs": Hdfs, "cairn": Cairn}
PARTS = ("rates", "latency", "java", "nnthroughput", "failover")

# The fixed rates of "latency" follow from both peers' peaks, so ZooKeeper waits, idle, for HDFS's.
# Its batches, which are part of "rates", fill its heaps, so they wait until HDFS has gone.
# Cairn's peaks come last, as they leave it checkpoints and scrubs, which the peers are spared.
SPEED_STOPS = [("zookeeper", "rates"),
               *(("hdfs", part) for part in ("rates", "latency", "java", "nnthroughput")),
               ("zookeeper", "latency"), ("zookeeper", "batches"),
               *(("cairn", part) for part in ("latency", "java", "nnthroughput", "rates"))]
FAILOVER_STOPS = [(name, "failover") for name in SYSTEMS]


class Visit:
    """A system from its start to its end, with a method for each part."""

    def __init__(self, name: str, setup: Setup, results: Results,
                 options: argparse.Namespace) -> None:
        self.name = name
        self.results = results
        self.options = options
        self.system = SYSTEMS[name](setup)
        self.jvm = Jvm(setup)
        self.speed = Rates(self.system, results, options.workloads, options.files, options.seconds)

    def own_clients(self) -> list[Client]:
        if isinstance(self.system, ZooKeeper):
            return [ZooKeeperClient(self.name, self.system, self.jvm)]
        return [Library(self.name, self.system)] if isinstance(self.system, Cairn) else []

    def stock_clients(self) -> list[Client]:
        if isinstance(self.system, NameNodes):
            return [StockClient(f"{self.name}-java", self.system, self.jvm)]
        return []

    def warmed(self, client: Client, seconds: float) -> Client:
        """JVMs that share a few cores take long to compile what they run most."""
        for workload in ("create", "stat"):
            client.run(Load(workload, Pace.PEAK, seconds / 2), self.system.await_ready())
        return client

    @functools.cached_property
    def light_clients(self) -> list[Client]:
        if isinstance(self.system, Cairn):
            return [*self.own_clients(), LightClient("cairn-rpc", self.system)]
        client = (LightClient(self.name, self.system) if isinstance(self.system, Hdfs)
                  else self.own_clients()[0])
        self.speed.make_trees(client)
        return [self.warmed(client, self.options.warm_up)]

    @functools.cached_property
    def stock_client(self) -> Client:
        return self.warmed(self.stock_clients()[0], self.options.warm_up / 2)

    def rates(self) -> None:
        for client in self.light_clients:
            self.speed.peaks(client)

    def batches(self) -> None:
        assert isinstance(self.system, ZooKeeper)
        batching = BatchingZooKeeperClient("zookeeper-multi", self.system, self.jvm)
        self.speed.peaks(self.warmed(batching, self.options.warm_up / 2))

    def latency(self) -> None:
        for client in self.light_clients:
            self.speed.singles(client)
            self.speed.steady(client)

    def java(self) -> None:
        among_many = dataclasses.replace(self.speed, sizes=[max(self.speed.sizes)])
        among_many.peaks(self.stock_client)
        among_many.singles(self.stock_client)

    def nnthroughput(self) -> None:
        assert isinstance(self.system, NameNodes)
        nnthroughput.record(self.system, self.jvm, self.stock_client.column, self.results,
                            self.options.seconds)

    def failover(self) -> None:
        failovers = Failovers(self.system, self.results)
        # ZooKeeper cannot be told to hand over.
        faults = [fault for fault in self.options.faults
                  if fault != "handover" or isinstance(self.system, NameNodes)]
        for client in self.own_clients() + self.stock_clients():
            failovers.record(client, faults, self.options.failover_files)


def travel(stops: Sequence[tuple[str, str]], results: Results, options: argparse.Namespace) -> None:
    """A system runs from its first stop to its last."""
    visits: dict[str, Visit] = {}
    with contextlib.ExitStack() as everything:
        stacks = {name: everything.enter_context(contextlib.ExitStack()) for name in SYSTEMS}
        for number, (name, part) in enumerate(stops, 1):
            started, stack = time.monotonic(), stacks[name]
            try:
                if name not in visits:
                    os.sync()  # Or the last system's writes would slow this one's syncs.
                    scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="cairn-"))
                    inodes = options.failover_files if part == "failover" else 1
                    setup = Setup(Path(scratch), stack, part == "failover", inodes)
                    visits[name] = Visit(name, setup, results, options)
                getattr(visits[name], part)()
            except Exception as failure:
                results.failures += 1
                print(f"{name} failed in {part}: {failure}", file=sys.stderr)
                visits.pop(name, None)
            if name not in visits or name not in dict(stops[number:]):
                stack.close()
            print(f"{name} took {time.monotonic() - started:.0f} s for {part}", file=sys.stderr)


def visit_all(results: Results, options: argparse.Namespace) -> None:
    wanted = {*options.parts, *(["batches"] if "rates" in options.parts else [])}
    for stops in (SPEED_STOPS, FAILOVER_STOPS):
        travel([(name, part) for name, part in stops
                if name in options.peers and part in wanted], results, options)
