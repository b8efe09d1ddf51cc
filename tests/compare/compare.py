"""Cairn beside HDFS and ZooKeeper: see tools/compare."""
import argparse
import signal
import sys
from pathlib import Path

import chart
from dev_cluster import ROOT
from failover import FAULTS
from page import with_tables
from results import Results
from tables import render_all
from visits import PARTS, SYSTEMS, visit_all
from workloads import WORKLOADS

PAGE = ROOT / "docs" / "comparison.md"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/compare")
    parser.add_argument("parts", nargs="*", metavar="PART", default=PARTS,
                        help=f"{', '.join(PARTS)} (the default is all); report measures nothing")
    parser.add_argument("--peers", nargs="+", choices=SYSTEMS, default=SYSTEMS,
                        help="the systems to start (all)")
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=WORKLOADS,
                        metavar="NAME", help=f"{', '.join(WORKLOADS)} (all)")
    parser.add_argument("--faults", nargs="+", choices=FAULTS, default=FAULTS, help="(all)")
    parser.add_argument("--seconds", type=float, default=1.5, help="of a run (%(default)s)")
    parser.add_argument("--warm-up", type=float, default=12, metavar="SECONDS",
                        help="for a peer, once its trees are made (%(default)s)")
    parser.add_argument("--files", nargs="+", type=int, default=[10_000, 1_000_000], metavar="N",
                        help="the sizes of the trees to work in (%(default)s)")
    parser.add_argument("--failover-files", type=int, default=1_000_000, metavar="N",
                        help="the size of the namespace that fails over (%(default)s)")
    parser.add_argument("--results", type=Path, default=ROOT / "build" / "comparison.json",
                        metavar="FILE", help="to add to; the chart goes beside it (%(default)s)")
    parser.add_argument("--publish", action="store_true",
                        help=f"put the tables and the chart in {PAGE.relative_to(ROOT)}")
    options = parser.parse_args()
    if unknown := set(options.parts) - {*PARTS, "report"}:
        parser.error(f"there is no part {unknown.pop()}")
    return options


def main() -> int:
    options = parse_options()
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda number, _: sys.exit(128 + number))
    results = Results(options.results)
    visit_all(results, options)
    if not results.cells:
        sys.exit(f"there are no results in {results.path}")

    tables = render_all(results)
    print(*filter(None, tables.values()), sep="\n", end="")
    chart.draw(results, (PAGE if options.publish else results.path).with_suffix(".svg"))
    if options.publish:
        PAGE.write_text(with_tables(PAGE.read_text(), tables))
    if results.failures > 0:
        print(f"{results.failures} measurements failed; the reasons are above", file=sys.stderr)
    return int(results.failures > 0)


if __name__ == "__main__":
    sys.exit(main())
