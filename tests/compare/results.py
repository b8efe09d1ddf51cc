"""The figures of all runs so far, in a JSON file. A cell that is measured again is replaced."""
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Figures = dict[str, float]

# A column is a system and the client that drives it.
COLUMNS = {
    "cairn": "Cairn",
    "cairn-rpc": "Cairn, Hadoop RPC",
    "cairn-java": "Cairn, Java client",
    "hdfs": "HDFS",
    "hdfs-java": "HDFS, Java client",
    "zookeeper": "ZooKeeper",
    "zookeeper-multi": "ZooKeeper, batched",
}


class Row(NamedTuple):
    measure: str
    name: str  # Of a workload or a fault.
    files: int = 0


class Results:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.cells: dict[tuple[Row, str], Figures | str] = {}  # A string says why it failed.
        self.failures = 0
        for cell in json.loads(path.read_text()) if path.exists() else []:
            self.cells[Row(*cell["row"]), cell["column"]] = cell["outcome"]

    def record(self, row: Row, column: str, measure: Callable[[], Figures]) -> None:
        outcome: Figures | str
        started = time.monotonic()
        try:
            outcome = measure()
        except Exception as failure:
            outcome = f"{type(failure).__name__}: {failure}"
            self.failures += 1
        print(*filter(None, row), column, f"({time.monotonic() - started:.0f} s):", outcome,
              file=sys.stderr)
        self.cells[row, column] = outcome
        self.save()

    def save(self) -> None:
        lines = (json.dumps({"row": row, "column": column, "outcome": outcome})
                 for (row, column), outcome in self.cells.items())
        draft = self.path.with_suffix(".draft")
        draft.write_text("[\n" + ",\n".join(lines) + "\n]\n")
        draft.replace(self.path)

    def rows(self, measure: str) -> list[Row]:
        """In the order of their first measurement, but with a workload's sizes together."""
        rows = dict.fromkeys(row for row, _ in self.cells if row.measure == measure)
        names = [row.name for row in rows]
        return sorted(rows, key=lambda row: (names.index(row.name), row.files))

    def figure(self, row: Row, column: str, name: str) -> float | None:
        outcome = self.cells.get((row, column))
        return outcome.get(name) if isinstance(outcome, dict) else None

    def has_failed(self, row: Row, column: str) -> bool:
        return isinstance(self.cells.get((row, column)), str)
