"""Entities in raw text."""

import dataclasses
import itertools
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn.data.labelled import Labelled
from structlearn.data.tokenising import checked_texts
from structlearn.errors import InputError
from structlearn.estimators.base import InterruptedTraining, is_probabilistic, with_arguments
from structlearn.estimators.model_selection import joinable
from structlearn.estimators.trained import TrainedEstimator
from structlearn.explaining.results import Explanation
from structlearn.features.embeddings.keeping import keeping_vectors
from structlearn.model import Model
from structlearn.solvers.base import Solution
from structlearn.solvers.driver import Validation
from structlearn.tasks.extraction import Extraction, is_nested
from structlearn.tasks.extraction.calibration import AS_THEY_ARE, USUAL, fit_calibration
from structlearn.tasks.extraction.explaining import explain_text
from structlearn.tasks.extraction.tallies import METRICS
from structlearn.training.preparing import Prepared
from structlearn.training.validation import FEW_POSITIVES

_N_FOLDS, _MOST_FOLDS, _ENOUGH_ENTITIES = 4, 3, 400
_FEW_TEXTS = 8
"""Fewer are held out passage by passage."""


@with_arguments
class EntityExtractor(TrainedEstimator):
    """Finds entities in raw text.

    One x is a string. One y is a list of ``(start, stop, label)``, where ``text[start:stop]`` is
    the entity. The tokeniser is part of the model, and long texts are split by themselves.

    Parameters
    ----------
    loss : str, default="softmax_margin"
        As for `SequenceTagger`.
    features : "auto" or list, default="auto"
        A list joins any of `Words`, which stands for the built-in features, `Lexicon`,
        `Embeddings`, `Templates`, and functions of a list of tokens.
    pattern : str or None, default=None
        A regular expression that matches each token. None takes runs of letters and digits, and
        each other character by itself, as also in scripts without spaces.
    nested : bool or "auto", default="auto"
        Whether entities may lie within others. "auto" is True if over 1% of those in training do.
    max_length : int or None, default=None
        With nesting, the most tokens in an entity. None is enough for 95% of each label's, and at
        least 12.
    miss_weight : float or "auto", default="auto"
        What a missed entity costs in training, against 1 for a false one. More finds more.
        "auto" is higher where entities are rarer.
    calibrate : bool, default=True
        Fit again with some texts held out, so that confidences are the chance of being right.
        With ``X_val``, those texts serve instead.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    nested_ : bool

    Notes
    -----
    Marks and joined emoji stay with their character. In scripts without spaces, and in Korean, each
    character is a token. If over 2% of the training spans need it, words are also cut around digits
    and before an inner capital, as in ``10|kg`` and ``Ann|Lee``. `pattern` replaces all this.

    A text of over 256 tokens is split into passages, at a paragraph's or a sentence's end where
    there is one, and never within a training entity. A model that was trained on single sentences
    splits every text into sentences, but not after an ending that a training entity went on from,
    such as "Yahoo!".

    Beside a tagger's features, a token has its script, the spaces around it, its runs of four
    characters, how often training had it with a capital and without, and its clusters among the
    training words.

    ``miss_weight="auto"`` is from 1.5 to 3, and 6 with nesting. The default loss overstates
    probabilities, so `fit` trains up to three more models, each without a quarter of the texts, and
    learns from them how a probability maps to the chance of being right. ``calibrate=False`` takes
    a typical map instead.

    Examples
    --------
    >>> texts, spans = ["Ann Lee sings.", "Ask Bo Chen!"], [[(0, 7, "PER")], [(4, 11, "PER")]]
    >>> EntityExtractor().fit(texts, spans).predict(["Ask Ann Chen."])
    [[(4, 12, 'PER')]]
    """

    _task_class = Extraction
    _saved_attributes = (*TrainedEstimator._saved_attributes, "_splitting", "_calibration")

    loss: str = "softmax_margin"
    _: KW_ONLY
    features: Any = "auto"
    pattern: str | None = None
    nested: bool | str = "auto"
    max_length: int | None = None
    miss_weight: float | str = "auto"
    calibrate: bool = True
    hash_bits: int | None = None
    all_pairs: bool = True
    min_count: int = 1
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.string = False, True
        tags.target_tags.required = True
        return tags

    @keeping_vectors()
    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        X_val: Any = None,
        y_val: Any = None,
        **checkpointing: Any,
    ) -> Self:
        """Learn from the texts `X` and their spans `y`, as `SequenceTagger.fit` does."""
        if y is None:
            raise InputError("fit needs y, a list of spans for each text. All must be in memory.")
        X, y, X_val, y_val = (
            list(x) if isinstance(x, Iterator) else x for x in (X, y, X_val, y_val)
        )
        super().fit(X, y, sample_weight, X_val, y_val, **checkpointing)
        if self.calibrate and self._task().gives_probabilities():
            try:
                trials = (
                    [(self, X_val, y_val, itertools.repeat(1))]
                    if X_val is not None
                    else self._folds(X, y, sample_weight)
                )
                self._calibration = _calibration(trials)
            except KeyboardInterrupt:
                raise InterruptedTraining from None
        return self

    def predict(self, X: Any) -> list[list[tuple[int, int, str]]]:
        """Each text's entities as `(start, stop, label)`, in order, and outer before inner ones."""
        return joinable(self._task().extract(self._fitted_model(), X, self.n_jobs))

    @available_if(is_probabilistic)
    def predict_entities(self, X: Any) -> list[list[tuple[int, int, str, float]]]:
        """The same, each with the chance that its label and both its ends are right."""
        return self._task().extract(self._fitted_model(), X, self.n_jobs, confidences=True)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The F1 of spans, against exactly those of `y`."""
        return self._task().score(self._fitted_model(), X, y, sample_weight, self.n_jobs)

    def explain(self, x: Any, y: Any = None, *, against: Any = None, top: int = 5) -> Explanation:
        """Each feature's share in the score of one text's entities, or of the spans `y`.

        With `against`, other spans, the shares sum to the lead over those.
        """
        model, top = self._fitted_model(), arguments.count("top", top)
        return explain_text(self._task(), model, checked_texts([x])[0], top, y, against)

    @property
    def nested_(self) -> bool:
        return is_nested(self._fitted_model())

    def _task(self) -> Extraction:
        return Extraction.of(self)

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        data = self._task().read(X, y, suffix, None if reset else self._model)
        if reset:
            self._calibration = USUAL
        if not suffix:
            self._splitting = tuple(data.passages.splitting)
        return data

    def _adopt(self, model: Model) -> None:
        self._model, self.classes_ = model, np.array(self._task().types(model), object)

    def _validation(self, ready: Prepared, X: Any, y: Any) -> Validation:
        """Against the spans as they were given, and on passages that are cut without them."""
        if callable(self.scoring):
            return super()._validation(ready, X, y)
        task, model = self._task(), ready.model
        texts = checked_texts(X, "X_val")
        gold = task.gold(
            task.outputs(y, texts, "y_val"), list(task.types(model)), np.ones(len(texts))
        )
        metric, passages = METRICS[self.scoring or "f1"], task.inputs(texts, "X_val")
        data = model.dataset(passages)

        def score(solution: Solution) -> float:
            trained = dataclasses.replace(model, **ready.units.for_original(solution)._asdict())
            found = task.found_in(passages, trained, data, self.n_jobs, False)
            return metric.score(gold, task.codes(task.outputs(found, texts), gold.labels))

        # With few entities the best iterate would be luck, so training ends as without them.
        is_enough = self.scoring is not None or len(gold.codes) >= FEW_POSITIVES
        return Validation(metric.name, score, metric.of_constant(gold) if is_enough else np.inf)

    def _folds(self, X: Any, y: Any, sample_weight: Any) -> Iterator[tuple[Any, ...]]:
        """Models that were trained without a stretch of the texts, each with that stretch."""
        texts = checked_texts(X)
        spans = self._task().outputs(y, texts).to_lists()
        weights = arguments.sample_weights(sample_weight, len(texts))
        if len(texts) < _FEW_TEXTS:
            texts, spans, weights = self._task().as_passages(texts, spans, weights)
        changes = {
            "calibrate": False,
            "warm_start": False,
            "verbose": False,
            "nested": self.nested_,
        }
        n_before = np.cumsum([0, *map(len, spans)])
        cuts = n_before.searchsorted(np.linspace(0, n_before[-1], _N_FOLDS + 1))
        for first, stop in list(itertools.pairwise(cuts.tolist()))[::-1][:_MOST_FOLDS]:
            rest = [[*each[:first], *each[stop:]] for each in (texts, spans, weights)]
            if first < stop and any(own and weight for own, weight in zip(*rest[1:], strict=True)):
                with warnings.catch_warnings(action="ignore"):  # The whole fit has given them.
                    model = clone(self).set_params(**changes).fit(*rest)
                yield model, texts[first:stop], spans[first:stop], weights[first:stop]

    def _generative_twin(self) -> Any:
        raise InputError("entities have no model with the joint loss; an HMM takes tags")


def _calibration(trials: Iterable[tuple[Any, ...]]) -> tuple[float, float]:
    """From models, each with texts that it has not seen, their spans and their weights."""
    rows: list[tuple[float, bool]] = []
    for model, X, y, weights in trials:
        task = dataclasses.replace(model._task(), calibration=AS_THEY_ARE)
        found = task.extract(model._model, X, model.n_jobs, confidences=True)
        expected = map(set, task.outputs(y, X).to_lists())
        for entities, spans, counts in zip(found, expected, weights, strict=False):
            rows += [(entity[3], entity[:3] in spans) for entity in entities if counts]
        if len(rows) >= _ENOUGH_ENTITIES:
            break
    return fit_calibration(*np.array(rows, float).reshape(-1, 2).T)
