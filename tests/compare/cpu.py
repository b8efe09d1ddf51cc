"""The CPU time that a system's processes take."""
import bisect
import threading
import time
from collections.abc import Callable, Sequence

from results import Figures
from system import Daemon, System

SAMPLE_S = 0.02
IDLE_SHARE = 0.15  # Of one core.
SETTLE_S = 3

Samples = list[tuple[float, float]]  # Each a time, and the CPU time so far.


def cpu_seconds(daemons: Sequence[Daemon]) -> float:
    return sum(daemon.cpu_seconds() for daemon in daemons)


def settle(system: System) -> None:
    """Gives what the last run left to do some time to end."""
    deadline = time.monotonic() + SETTLE_S
    while time.monotonic() < deadline:
        before = cpu_seconds(system.daemons())
        time.sleep(0.1)
        if cpu_seconds(system.daemons()) - before < 0.1 * IDLE_SHARE:
            return


def spent_in_last(seconds: float, samples: Samples) -> float:
    ended, at_end = samples[-1]
    _, at_start = samples[max(bisect.bisect(samples, (ended - seconds,)) - 1, 0)]
    return at_end - at_start


def with_cpu(system: System, active: str, run: Callable[[], Figures]) -> Figures:
    """Adds the microseconds for each operation. Only the end of a run is timed, as it may begin by
    making files."""
    groups = {"active_cpu_us": system.hosts[active][:1], "all_cpu_us": system.daemons()}
    samples: dict[str, Samples] = {name: [] for name in groups}
    is_over = threading.Event()

    def sample() -> None:
        for name, daemons in groups.items():
            samples[name].append((time.monotonic(), cpu_seconds(daemons)))

    def keep_sampling() -> None:
        while not is_over.wait(SAMPLE_S):
            sample()

    sample()
    sampler = threading.Thread(target=keep_sampling)
    sampler.start()
    try:
        figures = run()
    finally:
        is_over.set()
        sampler.join()
    sample()
    for name in groups:
        spent = spent_in_last(figures["seconds"], samples[name])
        figures[name] = round(1e6 * spent / figures["ops"], 2)
    return figures
