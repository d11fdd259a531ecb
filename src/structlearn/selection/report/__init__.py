"""The HTML page of a comparison. Jinja2 and Matplotlib are imported only to write one."""

import importlib.util
from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.formats.atomic import check_writable, write_atomically
from structlearn.selection.examples import Examples
from structlearn.selection.report.curves import Curves
from structlearn.selection.results import Comparison


def check_report(path: Path) -> None:
    missing = [name for name in ("jinja2", "matplotlib") if not importlib.util.find_spec(name)]
    if missing:
        raise InputError(
            f"the report needs {' and '.join(missing)}: pip install 'structlearn[report]'"
        )
    check_writable(path)


def write_report(
    path: Path,
    comparison: Comparison,
    curves: Curves,
    train: Examples,
    test: Examples,
    predicted: Any,
    tuned_on: str,
) -> None:
    """`predicted` is the best family's output on the test set."""
    from structlearn.selection.report.page import render

    write_atomically(path, render(comparison, curves, train, test, predicted, tuned_on).encode())
