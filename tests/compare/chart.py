"""The chart: throughput, one client's latency, and failover."""
from pathlib import Path

import matplotlib  # type: ignore[import]
from matplotlib.axes import Axes  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]
from matplotlib.ticker import FuncFormatter  # type: ignore[import]

from results import COLUMNS, Results
from tables import TABLES, Table, label_of, rounded, rows_of

# These stay apart for the colour-blind. A system keeps its hue whatever its client.
COLOURS = {"cairn": "#0b5394", "cairn-rpc": "#6fb7e9", "cairn-java": "#6fb7e9", "hdfs": "#e08214",
           "hdfs-java": "#e08214", "zookeeper": "#b5b5b5", "zookeeper-multi": "#606060"}
STYLE = {"svg.fonttype": "none", "svg.hashsalt": "cairn", "font.size": 9,
         "font.sans-serif": ["DejaVu Sans", "Verdana"], "axes.spines.top": False,
         "axes.spines.right": False, "axes.titlelocation": "left", "axes.titleweight": "bold"}
PANELS = {
    "throughput": "Operations a second (more is better)",
    "single": "One client's median, ms (less is better)",
    "failover": "Failover's longest gap, ms (less is better)",
}


def draw_panel(axes: Axes, results: Results, table: Table) -> None:
    quantity, = table.quantities
    rows = rows_of(results, table)
    bars = [(place, column, figure / quantity.unit) for place, row in enumerate(rows)
            for column in table.columns if (figure := results.figure(row, column, quantity.name))]
    columns = [column for column in table.columns if any(bar[1] == column for bar in bars)]

    for number, column in enumerate(columns):
        height = 0.84 / len(columns)
        own = [(place + height * (number + 0.5) - 0.42, length)
               for place, each, length in bars if each == column]
        places, lengths = zip(*own)
        drawn = axes.barh(places, lengths, height, color=COLOURS[column], label=COLUMNS[column])
        axes.bar_label(drawn, list(map(rounded, lengths)), padding=2, fontsize=7)
    axes.set_yticks(range(len(rows)),
                    [label_of(row).replace("`", "").replace(", ", "\n") for row in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.margins(x=0.15)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axes.locator_params(axis="x", nbins=4)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=2.2, ncols=2,
                frameon=False, fontsize=8)


def draw(results: Results, path: Path) -> None:
    """In the format that the path's suffix names."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(10.5, 10), layout="constrained")
        left, right = figure.subfigures(1, 2)
        panels = [left.subplots(), *right.subplots(2, height_ratios=(3, 2))]
        for axes, (name, title) in zip(panels, PANELS.items()):
            axes.set_title(title)
            if rows_of(results, TABLES[name]):
                draw_panel(axes, results, TABLES[name])
        figure.savefig(path, metadata={"Date": None, "Creator": None})
