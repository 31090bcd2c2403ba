"""Draws the README's chart from the file that `kiln-bench --json` wrote. It needs Matplotlib."""

import argparse
import json
import pathlib
import random
import re
import statistics

from matplotlib import pyplot

# Rows whose peer is not the same algorithm in CUB, or that time the host.
LEFT_OUT = re.compile("through|host cost|build")
LARGE = 80  # microseconds at the floor's speed
FASTEST = 8


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=pathlib.Path)
    parser.add_argument("chart", type=pathlib.Path)
    files = parser.parse_args()

    cells: dict[str, list[tuple[float, bool]]] = {}
    for row in json.loads(files.rows.read_text()):
        if row["peer_us"] and row["floor_us"] and row["algorithm"] != "jobs" and not LEFT_OUT.search(row["case"]):
            cells.setdefault(row["algorithm"], []).append((row["peer_us"] / row["kiln_us"], row["floor_us"] >= LARGE))
    means = {name: statistics.geometric_mean(speed for speed, _ in cells[name]) for name in cells}
    names = sorted(cells, key=means.__getitem__)

    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "kiln", "axes.spines.top": False})
    figure, axes = pyplot.subplots(figsize=(8, 4), layout="constrained")
    jitter = random.Random(0)
    for large, label, color in ((False, "smaller inputs", "#9db8d2"), (True, "inputs from about 256 MiB", "#c8501e")):
        dots = [
            (min(speed, FASTEST), line + jitter.uniform(-0.25, 0.25))
            for line, name in enumerate(names)
            for speed, is_large in cells[name]
            if is_large == large
        ]
        axes.scatter(*zip(*dots, strict=True), s=9, color=color, linewidths=0, label=label)
    axes.scatter(
        [means[name] for name in names], range(len(names)), s=250, c="black", marker="|", label="geometric mean"
    )
    axes.axvline(1, color="gray", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.set_xticks([0.5, 1, 2, 4, FASTEST], ["0.5x", "1x", "2x", "4x", f"{FASTEST}x or more"])
    axes.set_yticks(range(len(names)), [f"{name}, {means[name]:.2f}x" for name in names])
    axes.set_xlabel("Kiln's speed over CUB's, one dot for each case")
    axes.spines["right"].set_visible(False)
    figure.legend(loc="outside upper right", ncols=3, frameon=False, markerscale=0.9)
    figure.savefig(files.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
