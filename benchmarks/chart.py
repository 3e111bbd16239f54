#!/usr/bin/env python3
"""Draws the ratios in the JSON files of `run.py`, one panel for each file."""

import argparse
import json
from pathlib import Path

from matplotlib import rcParams
from matplotlib.figure import Figure

WIN, LOSS = "#2a6f97", "#c8553d"
TICKS = (0.25, 0.5, 1, 2, 4, 8, 16, 32)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", nargs="+", type=Path)
    parser.add_argument("-o", "--output", type=Path, required=True, help="a picture, such as chart.svg")
    options = parser.parse_args()
    runs = [json.loads(path.read_text()) for path in options.results]
    rcParams["svg.fonttype"] = "none"
    figure = Figure(figsize=(5 * len(runs), 1.2 + 0.22 * max(len(run["rows"]) for run in runs)), layout="constrained")
    for axes, run in zip(figure.subplots(1, len(runs), squeeze=False)[0], runs, strict=True):
        rows = [row for row in run["rows"] if row["ratio"]]
        ratios = [row["ratio"] for row in rows]
        colours = [WIN if ratio >= 1 else LOSS for ratio in ratios]
        bars = axes.barh([row["workload"] for row in rows], [ratio - 1 for ratio in ratios], left=1, color=colours)
        axes.bar_label(bars, [f"{ratio:.2f}" for ratio in ratios], padding=3, fontsize=8)
        axes.set_xscale("log")
        axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
        axes.set_xlim(min(*ratios, 1) / 1.6, max(*ratios, 1) * 2.5)
        axes.minorticks_off()
        axes.invert_yaxis()
        axes.axvline(1, color="black", linewidth=0.8)
        axes.set(title=run["device"].upper(), xlabel="the best peer's time over ours")
    figure.savefig(options.output, metadata={"Date": None})


if __name__ == "__main__":
    main()
