"""One run of training, told line by line in the form of CRFsuite's log."""

import itertools
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn.compat.pycrfsuite._algorithms import ALGORITHMS, Params
from structlearn.compat.pycrfsuite._examples import Examples
from structlearn.formats.atomic import write_atomically
from structlearn.model import Model
from structlearn.objective.objective import Objective, Penalty
from structlearn.storage.crfsuite_model import model_to_crfsuite
from structlearn.storage.crfsuite_model_chunks import read_header


class Log:
    def __init__(self, message: Callable[[str], object]) -> None:
        self.message = message

    def lines(self, *lines: str) -> None:
        for line in lines:
            self.message(f"{line}\n")

    def figures(self, figures: dict[str, Any]) -> None:
        for name, value in figures.items():
            form = "f" if isinstance(value, float) else "d" if isinstance(value, bool) else ""
            self.lines(f"{name}: {value:{form}}")

    def seconds(self, started: float, title: str = "Seconds required") -> None:
        self.lines(f"{title}: {time.perf_counter() - started:.3f}")


def train(
    examples: Examples, name: str, params: Params, holdout: int, path: Path | None, log: Log
) -> None:
    started, algorithm = time.perf_counter(), ALGORITHMS[name]
    training = examples.training_set(holdout)
    if holdout >= 0:
        log.lines(f"Holdout group: {holdout + 1}", "")
    log.lines("Feature generation", "type: CRF1d")
    log.figures({key: value for key, value in params.items() if key.startswith("feature.")})
    model, n_features = examples.new_model(training, params)
    for percent in range(0, 101, 2):
        log.message("." if percent % 10 else str(percent // 10))
    log.lines("", f"Number of features: {n_features}")
    log.seconds(started)

    log.lines("", algorithm.title)
    log.figures({key: value for key, value in params.items() if not key.startswith("feature.")})
    log.lines("")
    started = last = time.perf_counter()
    penalty = Penalty(params.get("c1", 0.0), params.get("c2", 0.0))
    problem = (model.structure, model.layout, training, algorithm.loss(params), penalty)
    # For L-BFGS, 0 has always meant no limit.
    limit = params["max_iterations"] or (None if name == "lbfgs" else 0)
    number = 0
    with Objective(*problem) as objective:
        for iteration in itertools.islice(algorithm.iterate(objective, params), limit):
            model.weights, number = iteration.weights, number + 1
            log.lines(f"***** {algorithm.unit} #{number} *****")
            log.figures(iteration.figures)
            log.seconds(last, "Seconds required for this iteration")
            if holdout >= 0:
                log.lines(*_evaluation(objective, model.weights, model.labels))
            log.lines("")
            last = time.perf_counter()
    reason = "the maximum number of iterations" if number == limit else "the stopping criteria"
    log.lines(f"Training terminated with {reason}")
    log.seconds(started, "Total seconds required for training")
    log.lines("")
    if path is not None:
        _store(model, n_features, path, log)


def _store(model: Model, n_features: int, path: Path, log: Log) -> None:
    started = time.perf_counter()
    log.lines("Storing the model")
    data = model_to_crfsuite(model)
    write_atomically(path, data)
    header = read_header(data)
    log.lines(
        f"Number of active features: {np.count_nonzero(model.weights)} ({n_features})",
        f"Number of active attributes: {header.num_attrs} ({model.encoder.widths()['sparse']})",
        f"Number of active labels: {header.num_labels} ({header.num_labels})",
    )
    log.seconds(started)
    log.lines("")


def _evaluation(objective: Objective, weights: Floats, labels: list[Any]) -> Iterator[str]:
    """Scores of the held-out sequences. As in CRFsuite, an absent label counts as 0 in means."""
    data, held = objective.data, objective.sample_weight == 0
    outputs, examples = objective.gold.copy(), np.flatnonzero(held & (data.n_sites > 0))
    call = (examples, objective.team.spaces[0], weights, np.zeros(0), outputs)
    objective.team.run(data.decode, [call])
    owners = np.repeat(np.arange(len(held)), data.n_sites)
    gold, predicted = objective.gold[held[owners]], outputs[held[owners]]
    sides = (gold[gold == predicted], predicted, gold)
    counts = np.array([np.bincount(side, minlength=len(labels)) for side in sides])
    matched, proposed, wanted = counts
    totals = np.maximum([proposed, wanted, (proposed + wanted) / 2], 0.5)
    scores = matched / totals

    yield "Performance by label (#match, #model, #ref) (precision, recall, F1):"
    for label, tally, ratios in zip(labels, counts.T.tolist(), scores.T, strict=True):
        shown = ", ".join(f"{ratio:.4f}" if tally[2] else "******" for ratio in ratios)
        yield f"    {label}: {tuple(tally)} ({shown})"
    means = ", ".join(f"{mean:f}" for mean in scores.mean(axis=1))
    yield f"Macro-average precision, recall, F1: ({means})"
    n_wrong = len(np.unique(owners[outputs != objective.gold]))
    for unit, right, total in (
        ("Item", matched.sum(), len(gold)),
        ("Instance", held.sum() - n_wrong, held.sum()),
    ):
        yield f"{unit} accuracy: {right} / {total} ({right / max(total, 1):.4f})"
