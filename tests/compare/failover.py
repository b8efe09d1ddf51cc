"""The longest that a client goes without an answer when the active fails or hands over."""
import functools
import signal
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor

from clients import Client
from cpu import settle
from results import Figures, Results, Row
from system import System
from workloads import Load, Pace

FAULTS = ("handover", "crash", "freeze")
FAULT_AT_S = 1
WARM_UP = Load("create", Pace.THROUGH_FAILOVER, seconds=2)
LOAD = Load("create", Pace.THROUGH_FAILOVER, seconds=3)  # And until every call is answered.


def inflict(system: System, fault: str, active: str) -> None:
    time.sleep(FAULT_AT_S)
    if fault == "handover":
        system.hand_over(active)
    elif fault == "crash":
        system.hosts[active][0].kill()
    else:
        for daemon in system.hosts[active]:
            daemon.process.send_signal(signal.SIGSTOP)


class Failovers:
    def __init__(self, system: System, results: Results) -> None:
        self.system = system
        self.results = results
        self.casualty: str | None = None

    def record(self, client: Client, faults: Collection[str], files: int) -> None:
        for fault in faults:
            self.results.record(Row("failover", fault, files), client.column,
                                functools.partial(self.measure, client, fault))

    def measure(self, client: Client, fault: str) -> Figures:
        if self.casualty is not None:
            self.system.restart(self.casualty)
        active = self.system.await_ready()
        self.casualty = active if fault != "handover" else None
        client.run(WARM_UP, active)
        settle(self.system)
        with ThreadPoolExecutor() as pool:
            inflicted = pool.submit(inflict, self.system, fault, active)
            figures = client.run(LOAD, active)
            inflicted.result()
        if fault == "handover" and self.system.await_ready() == active:
            raise RuntimeError(f"{active} is still the active")
        return figures
