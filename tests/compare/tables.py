"""The results as Markdown."""
import dataclasses
import math
from collections.abc import Iterable, Iterator, Sequence

from results import COLUMNS, Results, Row

FAULTS = {"handover": "A planned handover", "crash": "A crash", "freeze": "A frozen host"}
LIGHT = ("cairn", "cairn-rpc", "hdfs", "zookeeper", "zookeeper-multi")
JAVA = ("cairn-java", "hdfs-java")

# Who is held against whom: each system through its best client, and both through the same.
RIVALS = (("cairn", "hdfs"), ("cairn", "zookeeper"), ("cairn", "zookeeper-multi"),
          ("cairn-rpc", "hdfs"), ("cairn-java", "hdfs-java"))
NOISE = 1.2


@dataclasses.dataclass(frozen=True)
class Quantity:
    name: str
    label: str
    unit: float = 1  # Of the table, in those of the results.

    def lead(self, ours: float, theirs: float) -> float:
        return ours / theirs if self.name == "ops_per_second" else theirs / ours


RATE = Quantity("ops_per_second", "operations a second")
P50, P99, P999 = (Quantity(f"p{share.replace('.', '')}_us", f"p{share} in ms", 1000)
                  for share in ("50", "99", "99.9"))
ACTIVE_CPU = Quantity("active_cpu_us", "the active's CPU in µs")
ALL_CPU = Quantity("all_cpu_us", "all servers' CPU in µs")
GAP = Quantity("longest_gap_ms", "the longest gap in ms")


@dataclasses.dataclass(frozen=True)
class Table:
    title: str
    measure: str
    quantities: Sequence[Quantity]
    columns: Sequence[str]
    leads: Sequence[tuple[str, str, str]] = ()  # A heading, our column, and theirs.


OVER_HDFS = ("Lead over HDFS", "cairn", "hdfs")
JAVA_LEAD = ("Lead", *JAVA)
TABLES = {
    "throughput": Table("At peak", "peak", [RATE], LIGHT,
                        [OVER_HDFS, ("Over batches", "cairn", "zookeeper-multi")]),
    "cpu": Table("At peak", "peak", [ACTIVE_CPU, ALL_CPU], LIGHT),
    "single": Table("One at a time", "single", [P50], LIGHT,
                    [OVER_HDFS, ("Over ZooKeeper", "cairn", "zookeeper")]),
    "steady": Table("At a fixed rate", "steady", [P50, P99, P999], LIGHT),
    "java": Table("32 threads", "peak", [RATE], JAVA, [JAVA_LEAD]),
    "java-single": Table("One thread", "single", [P50], JAVA, [JAVA_LEAD]),
    "nnthroughput": Table("NNThroughputBenchmark", "nnthroughput", [RATE], JAVA, [JAVA_LEAD]),
    "failover": Table("Failover", "failover", [GAP], ["cairn", *JAVA, "zookeeper"],
                      [("Lead over HDFS", "cairn", "hdfs-java"), ("With Java's client", *JAVA)]),
}


def rounded(number: float, digits: int = 3) -> str:
    number = float(f"{number:.{digits}g}")
    places = digits - 1 - math.floor(math.log10(number)) if number > 0 else 0
    return f"{number:,.{max(places, 0)}f}"


def label_of(row: Row) -> str:
    name = FAULTS.get(row.name, f"`{row.name}`")
    return f"{name}, {row.files:,} files" if row.files else name


def markdown(headings: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    def line_of(cells: Sequence[str]) -> str:
        return "".join(f"| {cell} " if cell else "| " for cell in cells) + "|\n"

    return line_of(headings) + "|-" * len(headings) + "|\n" + "".join(map(line_of, lines))


def rows_of(results: Results, table: Table) -> list[Row]:
    return [row for row in results.rows(table.measure)
            if any((row, column) in results.cells for column in table.columns)]


def cell_of(results: Results, row: Row, column: str, quantities: Sequence[Quantity]) -> str:
    if results.has_failed(row, column):
        return "failed"
    text = " / ".join(rounded(figure / each.unit) for each in quantities
                      if (figure := results.figure(row, column, each.name)) is not None)
    if results.figure(row, column, "unsent"):
        return f"{text} (fell behind)"
    batch = results.figure(row, column, "batch")
    return f"{text} (by {batch:,})" if batch and RATE in quantities else text


def lead_of(results: Results, row: Row, quantity: Quantity, *columns: str) -> float | None:
    ours, theirs = (results.figure(row, column, quantity.name) for column in columns)
    return quantity.lead(ours, theirs) if ours and theirs else None


def render(results: Results, table: Table) -> str:
    """Empty if nothing has been measured for it."""
    rows = rows_of(results, table)
    columns = [each for each in table.columns if any((row, each) in results.cells for row in rows)]

    def line_of(row: Row) -> list[str]:
        # Runs that were merged may have had different rates.
        rates = {rate for column in columns if (rate := results.figure(row, column, "rate"))}
        pace = f", {' or '.join(f'{rate:,}' for rate in sorted(rates))} a second" if rates else ""
        leads = (lead_of(results, row, table.quantities[0], *pair) for _, *pair in table.leads)
        return [label_of(row) + pace,
                *(cell_of(results, row, column, table.quantities) for column in columns),
                *(rounded(lead, 2) + "×" if lead else "" for lead in leads)]

    corner = f"{table.title}: {' / '.join(each.label for each in table.quantities)}"
    headings = [corner, *map(COLUMNS.__getitem__, columns), *(lead[0] for lead in table.leads)]
    return markdown(headings, map(line_of, rows)) if rows else ""


def losses(results: Results) -> Iterator[list[str]]:
    """Wherever Cairn's lead is within the noise, or there is none."""
    for table in TABLES.values():
        rivals = [pair for pair in RIVALS if set(pair) <= set(table.columns)]
        for quantity in table.quantities:
            for ours, theirs in rivals:
                found = [f"{label_of(row)}: {rounded(lead, 2)}×" for row in rows_of(results, table)
                         if (lead := lead_of(results, row, quantity, ours, theirs))
                         and lead < NOISE]
                if found:
                    yield [f"{table.title}: {quantity.label}", COLUMNS[ours], COLUMNS[theirs],
                           "; ".join(found)]


def render_all(results: Results) -> dict[str, str]:
    lost = list(losses(results))
    return {**{name: render(results, table) for name, table in TABLES.items()},
            "losses": markdown(["Measure", "Of", "Against", f"Leads under {NOISE}×"], lost)
            if lost else f"Every lead is at least {NOISE}×.\n"}
