"""The work of `tune`."""

import copy
import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import typer
from rich import box, filesize
from rich.console import Console
from rich.table import Table

from structlearn.cli.messages import say
from structlearn.cli.tasks import Task
from structlearn.cli.training import save
from structlearn.selection.examples import checked_examples
from structlearn.selection.results import Params, Tuning
from structlearn.selection.scoring import choose_judge
from structlearn.selection.search import Search
from structlearn.selection.splits import make_splits
from structlearn.selection.trials import Observer
from structlearn.selection.tuning import printer, run_search
from structlearn.selection.wording import Scale, describe_params, show_value

_INTERRUPTED = 130


class Judging(NamedTuple):
    dev: str | None
    cv: float
    groups: list[str] | None
    scoring: str | None


def run_tuning(
    task: Task, search: Search, file: str, judging: Judging, output: Path | None, *, quiet: bool
) -> Tuning:
    dev, cv, groups, scoring = judging
    tell = (lambda message: None) if quiet else say
    X, y, weights = task.read_weighted(file)
    X_val, y_val = (None, None) if dev is None else task.read(dev)
    tell(f"Read {task.describe(y)}.")
    data = checked_examples(search.estimator.__structlearn_task__(), X, y).weighted(weights)
    splits = make_splits(data, X_val, y_val, cv, np.random.default_rng(0), groups)
    judge = choose_judge(search.estimator, scoring, data, splits)
    observe = printer(judge, wanted=not quiet)
    if output is None:
        return run_search(search, data, splits, judge, observe)[0]
    keeper = _Keeper(observe)
    try:
        tuning = run_search(search, data, splits, judge, keeper)[0]
    except KeyboardInterrupt:
        keeper.save(task, output)
        raise typer.Exit(_INTERRUPTED) from None
    save(task, tuning.estimator, output)
    tell(f"Saved {output} ({filesize.decimal(output.stat().st_size)}).")
    return tuning


class _Keeper:
    """Holds the best model so far, in case of Ctrl-C."""

    def __init__(self, observe: Observer) -> None:
        self._observe = observe
        self._best: tuple[Params, Any] | None = None

    def __call__(self, params: Params, score: float, leader: Any) -> None:
        if leader is not None:
            self._best = params, copy.deepcopy(leader)  # The next fit overwrites it.
        self._observe(params, score, leader)

    def save(self, task: Task, output: Path) -> None:
        if self._best is None:
            say("Interrupted before the first setting was scored; nothing was saved.")
            return
        if output.is_file():  # A finished model is worth more than this one.
            output = output.with_name(f"{output.name}.interrupted")
        params, model = self._best
        save(task, model, output)
        say(
            f"Interrupted; the best model so far ({describe_params(params)}, trained without "
            f"the held-out data) is in {output}."
        )


def print_json(tuning: Tuning) -> None:
    fields = ("metric", "params", "score", "path")
    print(json.dumps({name: getattr(tuning, name) for name in fields}, indent=2))


def print_table(tuning: Tuning, tuned_on: str) -> None:
    scale = Scale(tuning.metric)
    table = Table(box=box.SIMPLE, show_edge=False, pad_edge=False)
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
