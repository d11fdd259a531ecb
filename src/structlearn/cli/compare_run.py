"""The checks and the output of `compare`."""

import json
import textwrap
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from structlearn.cli.messages import printable
from structlearn.cli.training import check_output
from structlearn.errors import InputError
from structlearn.selection.report import check_report
from structlearn.selection.results import Comparison, FamilyResult
from structlearn.selection.wording import Scale, table_rows, verdict

_TEXT_WIDTH, _TABLE_WIDTH = 80, 120


def check_files(
    file: str, dev: str | None, test: str, others: list[Any], report: Path | None
) -> None:
    if [file, dev, test].count("-") > 1:
        raise InputError("only one file can be standard input")
    if report is not None:
        check_report(report)
        check_output(report, [file, dev, test, *others])


def print_json(comparison: Comparison) -> None:
    content = {
        "metric": comparison.metric,
        "best": comparison.best,
        "families": {name: _fields(result) for name, result in comparison.families.items()},
        "skipped": comparison.skipped,
    }
    print(json.dumps(content, indent=2))


def _fields(result: FamilyResult) -> dict[str, Any]:
    tuning = {name: getattr(result.tuning, name) for name in ("params", "score", "path")}
    return vars(result) | {"tuning": tuning}


def print_table(comparison: Comparison, tuned_on: str) -> None:
    rows = table_rows(comparison)
    table = Table("\nfamily", box=box.SIMPLE, show_edge=False, padding=0)
    for heading in rows[comparison.best]:
        table.add_column(
            heading.replace(" ", "\n"), justify="left" if heading == "setting" else "right"
        )
    for name, cells in rows.items():
        table.add_row(name, *cells.values())
    # A line that wraps in a narrow terminal is better than figures cut short.
    Console(width=_TABLE_WIDTH).print(table)
    notes = [
        f"{Scale(comparison.metric).legend}; p is from a paired test against {comparison.best}.",
        *(f"Skipped {name}: {printable(why)}" for name, why in comparison.skipped.items()),
        verdict(comparison, tuned_on),
    ]
    for note in notes:
        print(f"\n{textwrap.fill(note, _TEXT_WIDTH)}")
