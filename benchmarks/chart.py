"""Draws the README's chart from the table in docs/benchmarks.md: python -m benchmarks.chart"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
_ROW = re.compile(r"^\| ([^|]+) \| ([\d.]+) \| ([\d.]+) s \|$", re.MULTILINE)


def draw():
    page = (DOCS / "benchmarks.md").read_text("utf-8")
    section = page.split("\n## Accuracy against time")[1].split("\n## ")[0]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "structlearn", "font.size": 10})
    figure, axes = plt.subplots(figsize=(7.5, 3.8), layout="constrained")
    for name, f1, seconds in _ROW.findall(section):
        point, colour = (
            (float(seconds), float(f1)),
            "#08519c" if "structlearn" in name else "#b35806",
        )
        axes.plot(*point, "o", color=colour)
        offset = 0, 7 if "," in name else -14  # Keeps the two nearest names apart.
        axes.annotate(name, point, offset, textcoords="offset points", ha="center", color=colour)
    axes.set(xscale="log", xlabel="Seconds to train, on two cores", ylabel="F1 of Danish entities")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.17, 0.14)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(DOCS / "images" / "accuracy.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw()
