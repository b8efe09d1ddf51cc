"""What the systems have in common: hosts, of which one is active, and the processes on them."""
import abc
import contextlib
import dataclasses
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path

from hadoop import await_that

# The kernel ends the process if this one dies without doing so.
TETHER = ["setpriv", "--pdeathsig", "KILL"]
START_S = 300

# The collector with the best throughput.
FAST_JAVA = ["java", "-XX:+UseParallelGC", "-XX:+UseTransparentHugePages"]


class Daemon:
    def __init__(self, command: Iterable[object], log: Path) -> None:
        self.command = [*TETHER, *map(str, command)]
        self.log = log
        self.start()

    def start(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, stdin=subprocess.DEVNULL, stdout=log,
                                            stderr=log)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def describe_end(self) -> str:
        return f"{self.log.stem} ended: {self.log.read_text(errors='replace')[-2000:]}"

    def await_success(self) -> None:
        if self.process.wait(START_S) != 0:
            raise RuntimeError(self.describe_end())

    def cpu_seconds(self) -> float:
        return time.clock_gettime(~self.process.pid << 3 | 2)  # As clock_getcpuclockid makes it.


@dataclasses.dataclass(frozen=True)
class Setup:
    scratch: Path
    stack: contextlib.ExitStack  # Closing it ends every process.
    for_failover: bool = False  # The peers are tuned either for that or for throughput.
    inodes: int = 1  # How many to start with.


class System(abc.ABC):
    """It has been started once it is made, and serves after await_ready."""
    warm_up_share = 0.5  # How long a run is rehearsed for, beside its own length.

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.hosts: dict[str, list[Daemon]] = {}  # A server, and then its controller.
        self.services: list[Daemon] = []  # Any others that it needs.

    @abc.abstractmethod
    def active(self) -> str | None:
        """None unless there is one, and every other host is ready to take over."""

    def hand_over(self, active: str) -> None:
        raise NotImplementedError

    def spawn(self, name: str, command: Iterable[object]) -> Daemon:
        daemon = Daemon(command, self.setup.scratch / f"{name}.log")
        self.setup.stack.callback(daemon.kill)
        return daemon

    def daemons(self) -> list[Daemon]:
        return [daemon for host in self.hosts.values() for daemon in host] + self.services

    def await_ready(self, seconds: float = START_S) -> str:
        """Returns the active."""
        def look() -> str | None:
            for daemon in self.daemons():
                if daemon.process.poll() is not None:
                    raise RuntimeError(daemon.describe_end())
            return self.active()

        return str(await_that(look, "an active and its standbys", seconds))

    def restart(self, host: str) -> None:
        for daemon in self.hosts[host]:
            daemon.kill()
        for daemon in self.hosts[host]:
            daemon.start()
