"""The clients that drive the systems, each as suits it best."""
import abc
import dataclasses
import json
import subprocess

from cairn import Cairn
from dev_cluster import CAIRN, PATIENCE_S, ROOT
from hadoop import CLASSPATH, Host, Site
from namenodes import NameNodes
from results import Figures
from system import FAST_JAVA, TETHER, Setup
from workloads import OPERATIONS, USING_UP_FILES, WORKLOADS, Load, Pace
from zookeeper import ZooKeeper

JAVA = [*TETHER, *FAST_JAVA, "-Xms1g", "-Xmx1g", "-Dcairn.log=ERROR",
        "-cp", f"{ROOT}/build-compare/classes:{CLASSPATH}"]
KEPT = ("seconds", "ops", "errors", "unsent", "ops_per_second", "p50_us", "p99_us", "p999_us",
        "longest_gap_ms")
SLOWEST_FILLING_RATE = 2000


class Jvm:
    """It runs the drivers in java/, and stays warm between them."""

    def __init__(self, setup: Setup) -> None:
        self.log = setup.stack.enter_context((setup.scratch / "client.log").open("a"))
        self.host = Host(self.log, JAVA)
        setup.stack.callback(self.kill)

    def kill(self) -> None:
        self.host.kill()

    def tool(self, site: Site, *arguments: object, seconds: float) -> str:
        try:
            return str(self.host.tool(site, *arguments, seconds=seconds))
        except Exception:
            self.kill()  # The run's threads may still be busy.
            self.host = Host(self.log, JAVA)
            raise


class Client(abc.ABC):
    workloads: tuple[str, ...] = WORKLOADS
    files_used_each_second: int  # Roughly, by a rename or a delete at full speed.

    def __init__(self, column: str) -> None:
        self.column = column

    @abc.abstractmethod
    def drive(self, load: Load, active: str, options: list[str], patience_s: float) -> str:
        """Returns the JSON that `cairn bench` prints. The run ends as this returns."""

    def warm_up(self, load: Load, active: str) -> None:
        """It also makes the files that the load reads."""
        self.run(load, active)

    def run(self, load: Load, active: str) -> Figures:
        if load.workload in USING_UP_FILES:
            rate = self.files_used_each_second if load.pace == Pace.PEAK else 4000
            load = dataclasses.replace(load, files=int(rate * load.seconds))
        options = [f"--seconds={load.seconds:g}", f"--files={load.files}"]
        if load.pace == Pace.FIXED_RATE:
            options.append(f"--rate={load.rate}")
        patience_s = load.seconds + load.files / SLOWEST_FILLING_RATE + PATIENCE_S
        printed = json.loads(self.drive(load, active, options, patience_s))
        if printed["errors"] > 0 and load.pace != Pace.THROUGH_FAILOVER:
            raise RuntimeError(f"{printed['errors']} calls failed")
        return {name: printed[name] for name in KEPT if name in printed}


def bench(arguments: list[str], patience_s: float) -> str:
    done = subprocess.run([*TETHER, str(CAIRN), "bench", "--json", *arguments], text=True,
                          capture_output=True, timeout=patience_s, check=False)
    if done.returncode != 0:
        raise RuntimeError(done.stderr)
    return done.stdout


class Library(Client):
    """libcairn."""
    files_used_each_second = 200_000

    def __init__(self, column: str, cairn: Cairn) -> None:
        super().__init__(column)
        self.cairn = cairn

    def drive(self, load: Load, active: str, options: list[str], patience_s: float) -> str:
        manner = {Pace.ONE_AT_A_TIME: [load.workload, "--depth=1"],
                  Pace.THROUGH_FAILOVER: ["failover", "--watch"]}.get(load.pace, [load.workload])
        return bench([*manner, *options, self.cairn.config], patience_s)


class LightClient(Client):
    """Hadoop RPC, pipelined, from C. It leaves the cores to the servers."""
    files_used_each_second = 40_000

    def __init__(self, column: str, system: NameNodes) -> None:
        super().__init__(column)
        self.system = system

    def drive(self, load: Load, active: str, options: list[str], patience_s: float) -> str:
        manner = (["--depth=1"] if load.pace == Pace.ONE_AT_A_TIME
                  else ["--clients=4", f"--depth={8 if load.workload == 'list' else 256}"])
        return bench([load.workload, *manner, *options,
                      f"--hadoop={self.system.hadoop_address(active)}"], patience_s)


class StockClient(Client):
    """Hadoop's own, which has one call in flight for each thread."""
    workloads = OPERATIONS
    files_used_each_second = 8000

    def __init__(self, column: str, system: NameNodes, jvm: Jvm) -> None:
        super().__init__(column)
        self.site = system.site
        self.jvm = jvm

    def drive(self, load: Load, active: str, options: list[str], patience_s: float) -> str:
        threads = {Pace.ONE_AT_A_TIME: 1, Pace.THROUGH_FAILOVER: 16}.get(load.pace, 32)
        return self.jvm.tool(self.site, "HadoopDriver", load.workload, f"--clients={threads}",
                             *options, seconds=patience_s)


class ZooKeeperClient(Client):
    # A znode is both file and directory, and none that has children can be moved or deleted.
    workloads = tuple(name for name in WORKLOADS if name not in ("mkdir", "job-commit"))
    files_used_each_second = 30_000
    batch = 1

    def __init__(self, column: str, zookeeper: ZooKeeper, jvm: Jvm) -> None:
        super().__init__(column)
        self.zookeeper = zookeeper
        self.jvm = jvm
        self.site = Site(zookeeper.setup.scratch / column, {"fs.defaultFS": "file:///"})  # Unused.

    def drive(self, load: Load, active: str, options: list[str], patience_s: float) -> str:
        servers, timeout_ms = self.zookeeper.address(active), 30_000
        in_flight = 32 if load.workload == "list" else 4096
        clients, depth = 4, max(in_flight // 4 // self.batch, 2)
        if load.pace == Pace.ONE_AT_A_TIME:
            clients, depth = 1, 1
        elif load.pace == Pace.THROUGH_FAILOVER:
            servers, timeout_ms, clients, depth = self.zookeeper.addresses(), 5000, 1, 16
        return self.jvm.tool(self.site, "ZooKeeperDriver", servers, timeout_ms, load.workload,
                             f"--clients={clients}", f"--depth={depth}", f"--batch={self.batch}",
                             *options, seconds=patience_s)


class BatchingZooKeeperClient(ZooKeeperClient):
    """It sends `multi`s, of the size that did best in the warm-up."""
    files_used_each_second = 80_000
    batch = 1000

    def warm_up(self, load: Load, active: str) -> None:
        # A reply must be under 1 MiB.
        sizes = (2, 8, 32) if load.workload == "list" else (300, 1000, 2000)
        rates = {}
        for self.batch in sizes:
            brief = dataclasses.replace(load, seconds=load.seconds / 2)
            rates[self.batch] = self.run(brief, active)["ops_per_second"]
        self.batch = max(sizes, key=rates.__getitem__)

    def run(self, load: Load, active: str) -> Figures:
        return {**super().run(load, active), "batch": self.batch}
