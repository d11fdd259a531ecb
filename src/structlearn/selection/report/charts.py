"""Charts as inline SVG that takes its colours from the page. They hold no text of the user's."""

import io
from collections.abc import Iterable
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from structlearn.selection.report.curves import Curves
from structlearn.selection.results import Comparison, Tuning
from structlearn.selection.wording import Scale

# Stand-ins, which become CSS variables so that one drawing serves light and dark pages.
_INK, _RULE = "#010101", "#020202"
_SERIES = [f"#0303{number:02}" for number in range(8)]
_VARIABLES = {_INK: "ink", _RULE: "rule"} | {c: f"series-{n}" for n, c in enumerate(_SERIES)}
# Shapes as well as colours, for print and for readers who cannot tell the colours apart.
MARKERS = {"o": "●", "s": "■", "^": "▲", "D": "◆", "v": "▼", "P": "✚", "X": "✖", "*": "★"}
_AXES = {"max_iter": "epochs", "min_samples_leaf": "examples in a leaf"}
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "structlearn",
    "font.size": 10,
    "axes.grid": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "lines.markersize": 5,
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.color", "ytick.color"], _INK),
    **dict.fromkeys(["grid.color", "axes.edgecolor"], _RULE),
}


def draw(comparison: Comparison, curves: Curves) -> dict[str, Any]:
    with matplotlib.style.context(["default", _STYLE]):
        results, scale = comparison.families.items(), Scale(comparison.metric)
        return {
            "held_out": _learning(curves, "held_out_score", "held-out", scale),
            "train": _learning(curves, "train_score", "training", scale),
            "paths": {name: _path(x.tuning, n) for n, (name, x) in enumerate(results)},
        }


def _learning(curves: Curves, field: str, side: str, scale: Scale) -> str:
    axes = _axes((5.2, 3.4), "training examples", f"{side} {scale.axis}")
    for number, points in enumerate(curves.values()):
        errors = [scale.plotted(getattr(point, field)) for point in points]
        axes.plot([point.n_examples for point in points], errors, **_look(number))
    _log_axis(axes, {point.n_examples for points in curves.values() for point in points})
    return _svg(axes)


def _path(tuning: Tuning, number: int) -> str:
    name, scale = list(tuning.params)[-1], Scale(tuning.metric)
    axes = _axes((3.4, 2.4), _AXES.get(name, name), f"held-out {scale.axis}")
    points = {x[name]: scale.plotted(x["score"]) for x in tuning.path}
    if "auto" in points:
        level = axes.axhline(points.pop("auto"), color=_INK, linestyle=":", label="auto")
        axes.legend(handles=[level], frameon=False)
    values, errors = zip(*sorted(points.items()), strict=True)
    axes.plot(values, errors, **_look(number))
    if (chosen := tuning.params[name]) in points:
        ring = {"marker": "o", "markersize": 13, "markerfacecolor": "none"}
        axes.plot(chosen, points[chosen], color=_INK, **ring)
    axes.margins(0.1)
    _log_axis(axes, values)
    return _svg(axes)


def _look(number: int) -> dict[str, Any]:
    return {"color": _SERIES[number], "marker": list(MARKERS)[number]}


def _axes(size: tuple[float, float], x_label: str, y_label: str) -> Any:
    axes = Figure(size, layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    return axes


def _log_axis(axes: Any, values: Iterable[float]) -> None:
    ticks = sorted(values)
    axes.set_xscale("log")
    axes.minorticks_off()
    axes.set_xticks(ticks[:: 1 + (len(ticks) - 1) // 5])
    axes.xaxis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.0f}" if x >= 1 else f"{x:g}"))


def _svg(axes: Any) -> str:
    file = io.StringIO()
    metadata = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    axes.figure.savefig(file, format="svg", transparent=True, metadata=metadata)
    svg = "<svg" + file.getvalue().partition("<svg")[2]
    for colour, variable in _VARIABLES.items():
        svg = svg.replace(colour, f"var(--{variable})")
    return svg
