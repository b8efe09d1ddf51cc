"""Throughput, one client's latency, and latency at a fixed rate of arrivals."""
import dataclasses
from collections.abc import Collection

from clients import Client
from cpu import settle, with_cpu
from dev_cluster import PATIENCE_S
from results import Figures, Results, Row
from system import System
from workloads import AT_FIXED_RATE, OPERATIONS, USUAL_FILES, Load, Pace, with_sizes

MEASURES = {Pace.PEAK: "peak", Pace.ONE_AT_A_TIME: "single", Pace.FIXED_RATE: "steady"}
PEERS = ("hdfs", "zookeeper")


def common_rate(results: Results, workload: str, files: int) -> int:
    """Half of the slower peer's peak, to two digits."""
    row = Row(MEASURES[Pace.PEAK], workload, files)
    peaks = [peak for peer in PEERS if (peak := results.figure(row, peer, "ops_per_second"))]
    if not peaks:
        raise LookupError(f"no peer has a peak in {results.path}; measure `rates` first")
    return int(float(f"{min(peaks) / 2:.2g}"))


@dataclasses.dataclass
class Rates:
    system: System
    results: Results
    workloads: Collection[str]
    sizes: Collection[int]
    seconds: float

    def make_trees(self, client: Client) -> None:
        """Each would otherwise be made by the first run that needs it."""
        for workload, files in with_sizes(self.workloads, self.sizes):
            if files > 0:
                client.run(Load(workload, Pace.PEAK, 0.1, files), self.system.await_ready())

    def peaks(self, client: Client) -> None:
        for workload, files in with_sizes(self.workloads, self.sizes):
            # A store or a heap absorbs writes for a while before they slow it.
            is_long = workload == "create" or (workload, files) == ("scattered", max(self.sizes))
            seconds = self.seconds * (2 if is_long else 1)
            self.record(client, Load(workload, Pace.PEAK, seconds, files))

    def singles(self, client: Client) -> None:
        for workload, files in with_sizes(self.workloads, [max(self.sizes)]):
            if workload in OPERATIONS:
                self.record(client, Load(workload, Pace.ONE_AT_A_TIME, self.seconds / 3, files))

    def steady(self, client: Client) -> None:
        for workload, files in with_sizes(self.workloads, [max(self.sizes)]):
            if workload in AT_FIXED_RATE:
                self.record(client, Load(workload, Pace.FIXED_RATE, self.seconds, files))

    def record(self, client: Client, load: Load) -> None:
        if load.workload in client.workloads:
            self.results.record(Row(MEASURES[load.pace], load.workload, load.files), client.column,
                                lambda: self.measure(client, load))

    def measure(self, client: Client, load: Load) -> Figures:
        is_steady = load.pace == Pace.FIXED_RATE
        rate = common_rate(self.results, load.workload, load.files) if is_steady else 0
        load = dataclasses.replace(load, rate=rate, files=load.files or USUAL_FILES)
        active = self.system.await_ready(PATIENCE_S)
        client.warm_up(dataclasses.replace(load, seconds=load.seconds * self.system.warm_up_share),
                       active)
        settle(self.system)
        figures = with_cpu(self.system, active, lambda: client.run(load, active))
        return {**figures, "rate": rate} if is_steady else figures
