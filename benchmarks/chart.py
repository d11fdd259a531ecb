"""Draws the README's chart from the table in docs/benchmarks.md: python -m benchmarks.chart"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

DOCS = Path(__file__).parent.parent / "docs"
_ROW = re.compile(
    r"^\| ([^|:]+)[^|]* \|[^|]+\|[^|]+, ([\d.]+)× \|[^|]+, ([\d.]+)× \|", re.MULTILINE
)


def draw():
    section = (DOCS / "benchmarks.md").read_text("utf-8").split("\n## ")[1]
    names, *ratios = zip(*_ROW.findall(section), strict=True)
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "structlearn", "font.size": 10})
    figure, axes = plt.subplots(figsize=(7.5, 0.42 * len(names) + 0.8), layout="constrained")
    for shift, own, label, colour in zip(
        (-0.2, 0.2), ratios, ("One thread", "Two threads"), ("#9ecae1", "#08519c"), strict=True
    ):
        places = [row + shift for row in range(len(names))]
        bars = axes.barh(places, list(map(float, own)), 0.4, label=label, color=colour)
        axes.bar_label(bars, [f"{ratio}×" for ratio in own], padding=3, fontsize=8)
    axes.set_yticks(range(len(names)), [name.replace("`", "") for name in names])
    axes.set_xlabel("Times as fast as python-crfsuite")
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(DOCS / "images" / "speed.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw()
