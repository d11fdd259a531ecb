"""Which texts to label next, and which labels to look at again."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.estimators.extractor import EntityExtractor
from structlearn.features.embeddings.keeping import keeping_vectors
from structlearn.model import Model
from structlearn.selection.examples import Examples, checked_examples
from structlearn.selection.splits import make_splits
from structlearn.tasks.extraction import Extraction
from structlearn.tasks.extraction.calibration import calibrated

_OTHERWISE_LABELLED, _MADE_UP = 0.5, 0.2
"""How readily people mark an entity otherwise than they meant, and mark what is none, beside how
readily they overlook one. A model does all three alike."""
_TEXTS_AT_ONCE = 2000


@dataclass(frozen=True)
class Finding:
    """A text that is worth a person's time."""

    example: int
    """Its position in X, from 0."""
    score: float
    """From 0 to 1. Findings come in falling order."""
    predicted: list[tuple[int, int, str, float]]
    """By a model that was not trained on it."""
    doubted: tuple[int, int, str] | None = None
    """In a labelled text: the span, given or predicted, that gave it its score."""


def review(
    estimator: Any, X: Any, y: Any = None, *, cv: Any = 10, groups: Any = None
) -> list[Finding]:
    """Rank texts by how much a label would teach or, with `y`, by how likely theirs are wrong.

    Parameters
    ----------
    estimator : EntityExtractor
        Without `y` it must be fitted, and the texts that it is least sure of come first. With `y`,
        copies are cross-validated, and it is left as it is.
    X, y : texts, and their spans if they have any
    cv, groups
        With `y`: as for `tune`. Only texts that are held out are judged. With fewer texts than
        folds, each text is a fold.

    Returns
    -------
    list of Finding
        With `example`, `score`, `predicted` and `doubted`. A labelled text that the models agree
        with is left out, and so is the repeat of an unlabelled one.

    Notes
    -----
    Each labelled text is judged by a model that was trained without it, and a confident entity that
    the labels lack counts most. Unlabelled texts are ranked by the chance that the prediction is
    wrong in their least certain passage.
    """
    if not isinstance(estimator, EntityExtractor):
        raise InputError(f"review takes an EntityExtractor, not {type(estimator).__name__}")
    task = Extraction.of(estimator)
    if not task.gives_probabilities():
        raise InputError(f"review needs probabilities, which `loss={task.loss!r}` does not give")
    if y is None:
        found = _unsure(task, estimator.__structlearn_model__(), task.examples(X), estimator.n_jobs)
    else:
        found = _suspect(estimator, checked_examples(task, X, y), cv, groups)
    return sorted(found, key=lambda finding: (-finding.score, finding.example))


def _unsure(task: Extraction, model: Model, texts: list[str], n_jobs: int | None) -> list[Finding]:
    """By the chance that the prediction is wrong, in the text's least certain passage."""
    firsts = sorted({text: at for at, text in reversed([*enumerate(texts)])}.values())
    findings: list[Finding] = []
    for start in range(0, len(firsts), _TEXTS_AT_ONCE):
        chosen = firsts[start : start + _TEXTS_AT_ONCE]
        passages = task.inputs([texts[at] for at in chosen])
        data, scores = model.dataset(passages), np.zeros(len(chosen))
        codes = model.decode(data, n_jobs)
        np.maximum.at(
            scores, passages.owners, -np.expm1(model.log_probability(data, codes, n_jobs))
        )
        entities = passages.in_texts(task.entities(model, data, codes, n_jobs))
        findings += map(Finding, chosen, scores.tolist(), entities)
    return findings


@keeping_vectors()
def _suspect(estimator: Any, data: Examples, cv: Any, groups: Any) -> list[Finding]:
    # The splits take the texts' positions in place of weights, to tell where each came from.
    numbered, findings = data.weighted(np.arange(len(data)) + 1.0), {}
    nested = Extraction.of(estimator).read(data.X, data.y).aligned.nested
    if not any(data.y):
        raise InputError("there is nothing to review: y has no span")
    if isinstance(cv, int) and len(data) > 1:
        cv = min(cv, len(data))
    for split in make_splits(numbered, None, None, cv, arguments.generator(0), groups):
        if not any(split.train.y):
            continue
        fitted = clone(estimator).set_params(calibrate=False, verbose=False, nested=nested)
        with warnings.catch_warnings(action="ignore"):
            fitted.fit(split.train.X, split.train.y)
        held_out, task, model = (
            split.held_out,
            Extraction.of(fitted),
            fitted.__structlearn_model__(),
        )
        assert held_out.weights is not None
        found = task.extract(model, held_out.X, fitted.n_jobs, confidences=True)
        leads = _leads_over_labels(task, model, held_out, fitted.n_jobs)
        for at, given, predicted, lead in zip(
            held_out.weights.astype(int) - 1, held_out.y, found, leads, strict=True
        ):
            if doubts := _doubts(given, predicted, lead):
                score, span = max(doubts)
                findings[at] = Finding(int(at), score, predicted, span)
    return list(findings.values())


def _leads_over_labels(task: Extraction, model: Model, data: Examples, n_jobs: int | None) -> Any:
    """For each text, the chance of the prediction against its labels, in the passage worst off."""
    leads, known = np.zeros(len(data)), set(task.types(model))
    y = [[span for span in own if span[2] in known] for own in data.y]
    if any(map(str.strip, data.X)):
        read = task.read(data.X, y, model=model)
        rows = model.dataset(read.passages)
        outputs = model.decode(rows, n_jobs), task.codes(read.outputs, model.labels)
        best, given = (model.log_probability(rows, codes, n_jobs) for codes in outputs)
        np.maximum.at(leads, read.passages.owners, 1 / (1 + np.exp(given - best)))
    return calibrated(leads, task.calibration).tolist()


def _doubts(given: list[Any], predicted: list[Any], lead: float) -> list[tuple[float, Any]]:
    unmatched = set(given).difference(entity[:3] for entity in predicted)
    doubts, known = [(_MADE_UP * lead, span) for span in unmatched], set(given)
    for start, stop, label, chance in predicted:
        if (start, stop, label) not in known:
            overlaps = any(first < stop and start < end for first, end, _ in unmatched)
            doubts.append(
                (chance * (_OTHERWISE_LABELLED if overlaps else 1.0), (start, stop, label))
            )
    return doubts
