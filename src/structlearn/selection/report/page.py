"""Fills the page's template."""

import math
from typing import Any

import jinja2

import structlearn
from structlearn.selection import wording
from structlearn.selection.examples import Examples
from structlearn.selection.report import charts
from structlearn.selection.report.confusion import confusion
from structlearn.selection.report.curves import Curves
from structlearn.selection.report.mistakes import worst_rows, worst_sequences, worst_texts
from structlearn.selection.results import Comparison
from structlearn.tasks.extraction import Extraction


def render(
    comparison: Comparison,
    curves: Curves,
    train: Examples,
    test: Examples,
    predicted: Any,
    tuned_on: str,
) -> str:
    best = comparison.families[comparison.best].tuning.estimator
    worst = worst_texts if isinstance(test.task, Extraction) else worst_sequences
    return _template().render(
        comparison=comparison,
        scale=wording.Scale(comparison.metric),
        verdict=wording.verdict(comparison, tuned_on),
        rows=wording.table_rows(comparison),
        tuned_on=tuned_on,
        train=train,
        test=test,
        charts=charts.draw(comparison, curves),
        markers=list(charts.MARKERS.values()),
        confusion=confusion(*(test.task.site_labels(y, test.X) for y in (test.y, predicted))),
        mistakes=worst_rows(best, test, predicted) if test.flat else worst(test, predicted),
        version=structlearn.__version__,
    )


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("structlearn.selection.report", "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(visible=_visible, thousands="{:,}".format, shade=_shade)
    return environment.get_template("page.html")


def _visible(value: object, limit: int = 40) -> str:
    """Users' text, cut short, with control and direction characters spelt out."""
    text = str(value)
    shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in text[:limit])
    return shown + "…" * (len(text) > limit)


def _shade(count: int, total: int) -> int:
    """A cell's percentage of colour. The root makes small shares of a row show."""
    return round(60 * math.sqrt(count / total))
