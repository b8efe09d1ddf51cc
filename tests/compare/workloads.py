"""The workloads, by their names in `cairn bench`, and how one is asked for."""
import dataclasses
import enum
from collections.abc import Collection, Iterator

OPERATIONS = ("create", "mkdir", "stat", "list", "rename", "delete")
WORKLOADS = (*OPERATIONS, "read-heavy", "job-commit", "one-directory", "scattered", "deep")
AT_EACH_SIZE = ("stat", "scattered")
AT_LARGEST_SIZE = ("read-heavy",)
AT_FIXED_RATE = ("create", "stat", "read-heavy", "job-commit", "scattered")
USING_UP_FILES = ("rename", "delete")
USUAL_FILES = 32_000  # For the others that read: 32 full directories.


class Pace(enum.Enum):
    PEAK = enum.auto()
    ONE_AT_A_TIME = enum.auto()
    FIXED_RATE = enum.auto()
    THROUGH_FAILOVER = enum.auto()


@dataclasses.dataclass(frozen=True)
class Load:
    workload: str
    pace: Pace
    seconds: float
    files: int = USUAL_FILES
    rate: int = 0


def with_sizes(names: Collection[str], sizes: Collection[int]) -> Iterator[tuple[str, int]]:
    """Each with the number of files that it works among, or 0 if that is of no interest."""
    for name in filter(names.__contains__, WORKLOADS):
        if name in AT_EACH_SIZE:
            yield from ((name, size) for size in sorted(sizes))
        else:
            yield name, max(sizes) if name in AT_LARGEST_SIZE else 0
