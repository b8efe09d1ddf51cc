"""The parts of tools/compare that compute. It starts no system."""
import contextlib
import io
import tempfile
import unittest
from pathlib import Path

from cpu import spent_in_last
from dev_cluster import ROOT
from page import with_tables
from rates import common_rate
from results import Figures, Results, Row
from tables import TABLES, losses, render, render_all, rounded

CREATE = Row("peak", "create")


def fail() -> Figures:
    raise OSError("no room")


class ResultsCase(unittest.TestCase):
    def setUp(self) -> None:
        self.enterContext(contextlib.redirect_stderr(io.StringIO()))
        self.path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "results.json"
        self.results = Results(self.path)

    def put(self, row: Row, column: str, **figures: float) -> None:
        self.results.record(row, column, lambda: figures)


class ResultsTest(ResultsCase):
    def test_a_later_run_replaces_only_its_own_cells(self) -> None:
        self.put(CREATE, "cairn", ops=1)
        self.put(CREATE, "hdfs", ops=2)
        self.results = Results(self.path)
        self.put(CREATE, "cairn", ops=3)
        self.assertEqual(Results(self.path).cells,
                         {(CREATE, "cairn"): {"ops": 3}, (CREATE, "hdfs"): {"ops": 2}})

    def test_a_failure_leaves_no_old_figure_in_its_place(self) -> None:
        self.put(CREATE, "cairn", ops_per_second=1000)
        self.put(CREATE, "hdfs", ops_per_second=10)
        self.results.record(CREATE, "hdfs", fail)
        self.assertEqual(self.results.failures, 1)
        self.assertIn("| `create` | 1,000 | failed | | |\n",
                      render(Results(self.path), TABLES["throughput"]))

    def test_the_fixed_rate_is_half_of_the_slower_peers_peak(self) -> None:
        self.put(CREATE, "cairn", ops_per_second=300_000)
        self.assertRaises(LookupError, common_rate, self.results, "create", 0)
        self.put(CREATE, "zookeeper", ops_per_second=30_000)
        self.put(CREATE, "hdfs", ops_per_second=14_321)
        self.assertEqual(common_rate(self.results, "create", 0), 7200)


class TablesTest(ResultsCase):
    def test_numbers_have_three_digits(self) -> None:
        self.assertEqual([rounded(each) for each in (0, 0.02849, 9.996, 42, 1234567)],
                         ["0", "0.0285", "10.0", "42.0", "1,230,000"])

    def test_a_higher_rate_leads_and_so_does_a_lower_latency(self) -> None:
        single = Row("single", "create")
        for column, figure in (("cairn", 400), ("hdfs", 100)):
            self.put(CREATE, column, ops_per_second=figure)
            self.put(single, column, p50_us=figure)
        self.assertIn("| 400 | 100 | 4.0× |", render(self.results, TABLES["throughput"]))
        self.assertIn("| 0.400 | 0.100 | 0.25× |", render(self.results, TABLES["single"]))
        self.assertEqual(list(losses(self.results)),
                         [["One at a time: p50 in ms", "Cairn", "HDFS", "`create`: 0.25×"]])


class PageTest(ResultsCase):
    def test_only_the_tables_that_were_measured_change(self) -> None:
        page = "a\n<!-- one -->\nold\n<!-- end -->\nb\n<!-- two -->\nold\n<!-- end -->\n"
        self.assertEqual(with_tables(page, {"one": "new\n", "two": ""}),
                         page.replace("old\n", "\nnew\n\n", 1))

    def test_the_docs_have_a_place_for_every_table(self) -> None:
        page = (ROOT / "docs" / "comparison.md").read_text()
        tables = {name: "@\n" for name in render_all(self.results)}
        self.assertEqual(with_tables(page, tables).count("\n@\n"), len(tables))


class CpuTest(unittest.TestCase):
    def test_what_came_before_the_timed_part_is_left_out(self) -> None:
        samples = [(0.0, 0.0), (1.0, 50.0), (2.0, 100.0), (3.0, 101.0), (4.0, 102.0)]
        self.assertEqual(spent_in_last(1.9, samples), 2)
        self.assertEqual(spent_in_last(10, samples), 102)
