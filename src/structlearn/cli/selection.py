"""The work of `tune` and `compare`, and their tables."""

import copy
import json
import textwrap
from pathlib import Path
from typing import Any

import numpy as np
import typer
from rich import box
from rich.console import Console
from rich.table import Table as Grid

from structlearn._text import printable
from structlearn.cli.arguments import Options, configure, input_files, match_labels
from structlearn.cli.corpora import connected
from structlearn.cli.messages import say
from structlearn.cli.training import INTERRUPTED, describe_saved, save, save_unfinished
from structlearn.errors import InputError
from structlearn.files.base import TaskFiles
from structlearn.files.outputs import check_output
from structlearn.formats.text import read_lines
from structlearn.selection.comparison import compare
from structlearn.selection.examples import checked_examples
from structlearn.selection.families import plan_families
from structlearn.selection.report import check_report
from structlearn.selection.results import Comparison, FamilyResult, Params, Tuning
from structlearn.selection.scoring import choose_judge
from structlearn.selection.search import plan_search
from structlearn.selection.splits import check_cv, describe_splits, make_splits
from structlearn.selection.trials import Observer
from structlearn.selection.tuning import check_estimator, printer, run_search
from structlearn.selection.wording import Scale, describe_params, show_value, table_rows, verdict
from structlearn.training.scoring import check_scoring

_TEXT_WIDTH, _TABLE_WIDTH = 80, 120


def run_tuning(options: Options) -> None:
    files, estimator = configure({**options, "l1": None, "l2": None, "scoring": None})
    check_estimator(estimator)
    check_scoring(estimator.__structlearn_task__(), options["scoring"])
    penalties = [_penalties(name, options[name]) for name in ("l1", "l2")]
    plan_search(estimator, *penalties)
    cv = _splitting(options, default=5)
    output = options["output"] and check_output(options["output"], input_files(options))
    X, y, held_out = _read(files, estimator, options)
    data = checked_examples(estimator.__structlearn_task__(), X, y).weighted(
        held_out["sample_weight"]
    )
    rng = np.random.default_rng(0)
    splits = make_splits(data, held_out["X_val"], held_out["y_val"], cv, rng, held_out["groups"])
    judge = choose_judge(estimator, options["scoring"], data, splits)
    observe = printer(judge, wanted=not options["quiet"])
    keeper = _Keeper(observe)
    with connected(options["scheduler"]):
        try:
            search = plan_search(estimator, *penalties)
            tuning = run_search(search, data, splits, judge, keeper if output else observe)[0]
        except KeyboardInterrupt:
            if output:
                keeper.save(files, output)
            raise typer.Exit(INTERRUPTED) from None
    if output:
        save(files, tuning.estimator, output)
        if not options["quiet"]:
            say(describe_saved(output))
    if options["as_json"]:
        fields = ("metric", "params", "score", "path")
        print(json.dumps({name: getattr(tuning, name) for name in fields}, indent=2))
    else:
        _print_tuning(tuning, describe_splits(cv, has_dev=options["dev"] is not None))


def run_comparison(options: Options) -> None:
    files, estimator = configure(options)
    families, report = options["families"], options["report"]
    names = None if families is None else [x.strip().replace("-", "_") for x in families.split(",")]
    plan_families(estimator, names)
    cv = _splitting(options, default=0.2)
    if [options[name] for name in ("file", "dev", "test")].count("-") > 1:
        raise InputError("only one file can be standard input")
    if report is not None:
        check_report(report)
        check_output(report, input_files(options), "report")
    X, y, arguments = _read(files, estimator, options)
    X_test, y_test, _ = files.read(options["test"])
    arguments |= {"cv": cv, "families": names, "report": report, "random_state": options["seed"]}
    with connected(options["scheduler"]):
        result = compare(estimator, X, y, X_test, y_test, verbose=not options["quiet"], **arguments)
    if options["as_json"]:
        _print_json(result)
    else:
        _print_comparison(result, describe_splits(cv, has_dev=options["dev"] is not None))
    if report is not None and not options["quiet"]:
        say(f"Wrote {report}.")


def _read(files: TaskFiles, estimator: Any, options: Options) -> tuple[Any, Any, dict[str, Any]]:
    """X, y, and the other data that `tune` and `compare` take."""
    groups = None
    if options["groups"] is not None:
        lines = read_lines(options["groups"], options["encoding"])
        groups = list(filter(None, map(str.strip, lines)))
    X, y, weights = files.read(options["file"])
    match_labels(estimator, files)
    X_val, y_val, _ = (None, None, None) if options["dev"] is None else files.read(options["dev"])
    if not options["quiet"]:
        say(f"Read {files.describe(y)}.")
    return X, y, {"sample_weight": weights, "X_val": X_val, "y_val": y_val, "groups": groups}


def _splitting(options: Options, default: float) -> float:
    if options["cv"] is None:
        return default
    if options["dev"] is not None:
        raise InputError("--cv and --dev are two ways to get tuning data; give one")
    cv = int(options["cv"]) if options["cv"].is_integer() else options["cv"]
    check_cv(cv)
    return cv


def _penalties(name: str, text: str) -> str | list[float]:
    try:
        return text if text == "auto" else [float(part) for part in text.split(",")]
    except ValueError:
        expected = "auto, or numbers with commas between them, as in 1,0.1"
        raise InputError(f"--{name} must be {expected}, not {text!r}") from None


class _Keeper:
    """Holds the best model so far, in case of Ctrl-C."""

    def __init__(self, observe: Observer) -> None:
        self._observe = observe
        self._best: tuple[Params, Any] | None = None

    def __call__(self, params: Params, score: float, leader: Any) -> None:
        if leader is not None:
            self._best = params, copy.deepcopy(leader)  # The next fit overwrites it.
        self._observe(params, score, leader)

    def save(self, files: TaskFiles, output: Path) -> None:
        if self._best is None:
            say("Interrupted before the first setting was scored; nothing was saved.")
            return
        params, model = self._best
        output = save_unfinished(files, model, output)
        say(
            f"Interrupted; the best model so far ({describe_params(params)}, trained without "
            f"the held-out data) is in {output}."
        )


def _print_tuning(tuning: Tuning, tuned_on: str) -> None:
    scale = Scale(tuning.metric)
    table = Grid(box=box.SIMPLE, show_edge=False, pad_edge=False)
    for heading in (*tuning.params, scale.name):
        table.add_column(heading, justify="right")
    table.add_column()
    for step in tuning.path:
        is_best = tuning.params.items() <= step.items()
        notes = ["best"] * is_best + ["not converged"] * (not step["converged"])
        values = (show_value(step[name]) for name in tuning.params)
        table.add_row(*values, scale.show(step["score"]), ", ".join(notes))
    Console().print(table)
    options = " ".join(f"--{k.replace('_', '-')} {show_value(v)}" for k, v in tuning.params.items())
    print(f"\nBest on {tuned_on}: {options} ({scale.name} {scale.show(tuning.score)})")


def _print_json(comparison: Comparison) -> None:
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


def _print_comparison(comparison: Comparison, tuned_on: str) -> None:
    rows = table_rows(comparison)
    table = Grid("\nfamily", box=box.SIMPLE, show_edge=False, padding=0)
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
