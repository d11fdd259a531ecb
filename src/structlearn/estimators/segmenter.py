"""Labelled spans in a sequence."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn._arrays import Ints
from structlearn.data.inputs import Inputs, Sequences
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.data.spans import Segmented, Spans
from structlearn.errors import InputError
from structlearn.estimators.base import is_probabilistic
from structlearn.estimators.model_selection import joinable, refuse_flat_tools
from structlearn.estimators.tokens import TokenEstimator
from structlearn.features.base import Encoder
from structlearn.features.choice import refuse_pair_templates
from structlearn.features.hashing import HashedVocabulary, saved_names
from structlearn.features.kernel import Kernel
from structlearn.features.phrases import named_lists, read_lexicon
from structlearn.features.segments import SegmentEncoder
from structlearn.features.templates import Templates
from structlearn.limits import MAX_CANDIDATE_SPANS
from structlearn.model import Model
from structlearn.objective.spans import spans_with_probabilities
from structlearn.schemes import OUTSIDE
from structlearn.structures.segments import Segments
from structlearn.structures.segments.parts import OPENS
from structlearn.tasks import tallies
from structlearn.tasks.scoring import gold_of
from structlearn.training.tables import Design


class Segmenter(TokenEstimator):
    """A semi-Markov model, which scores whole spans: a semi-CRF with the default loss.

    One x is what `SequenceTagger` takes. One y is a list of ``(start, stop, label)``, where `stop`
    is the position after the last token. Tokens in no span are outside, and have the label "O".

    A span has the features of its tokens, those of its first and of its last token again with
    weights of their own, its length, its text, and the lists of `lexicon` that hold that text.

    Parameters
    ----------
    max_length : int or None, default=None
        The most tokens in a span. None is the length of the longest in the training data.
    lexicon : list of str, dict of such lists, or None, default=None
        Known words and phrases, which are matched without regard to case or spaces. Each list is
        one feature, and is saved in the model.
    cost : {"hamming", "zero_one"}, matrix or dict, default="hamming"
        As for `SequenceTagger`, over the labels of tokens. A token with the right label costs 1
        if it wrongly starts a span, or fails to.

    The others, and the attributes of training, are those of `SequenceTagger`.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted, with "O" if any training token is outside.
    max_length_ : int

    Examples
    --------
    >>> X = [["Ann", "Lee", "sings"], ["ask", "Bo", "Chen"]]
    >>> segmenter = Segmenter().fit(X, [[(0, 2, "PER")], [(1, 3, "PER")]])
    >>> segmenter.predict([["ask", "Ann", "Chen"]])
    [[(1, 3, 'PER')]]
    """

    _saved_as = "Segmenter"
    _structure_names = ("segments",)
    _structure = Segments

    def __init__(
        self,
        loss: str = "log",
        *,
        max_length: int | None = None,
        lexicon: Any = None,
        solver: str = "auto",
        solver_options: dict[str, Any] | None = None,
        l1: float = 0.0,
        l2: float | str = "auto",
        cost: Any = "hamming",
        class_weight: Any = None,
        decode: str = "map",
        features: str | Templates | Kernel = "auto",
        hash_bits: int | None = None,
        all_pairs: bool = False,
        min_count: int = 1,
        boundaries: bool = True,
        max_iter: int | None = None,
        tol: float | None = None,
        scoring: Any = None,
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool | Callable[[dict[str, float]], object] = False,
    ) -> None:
        self.loss = loss
        self.max_length = max_length
        self.lexicon = lexicon
        self.solver = solver
        self.solver_options = solver_options
        self.l1 = l1
        self.l2 = l2
        self.cost = cost
        self.class_weight = class_weight
        self.decode = decode
        self.features = features
        self.hash_bits = hash_bits
        self.all_pairs = all_pairs
        self.min_count = min_count
        self.boundaries = boundaries
        self.max_iter = max_iter
        self.tol = tol
        self.scoring = scoring
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def max_length_(self) -> int:
        return self._fitted_model().structure.arguments()["max_length"]

    def predict(self, X: Any, *, allowed: Any = None) -> list[list[tuple[int, int, Label]]]:  # type: ignore[override]
        """The spans of each sequence, in order."""
        return joinable(self._fitted_model().predict(Sequences(X), self.n_jobs, allowed))

    @available_if(is_probabilistic)
    def predict_entities(
        self, X: Any, *, allowed: Any = None
    ) -> list[list[tuple[int, int, Label, float]]]:
        """The spans of `predict`, each with the probability that its ends and label are right."""
        model = self._fitted_model()
        data = model.dataset(Sequences(X), allowed)
        return spans_with_probabilities(model, data, model.decode(data, self.n_jobs), self.n_jobs)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Span F1. A span is right if its label and ends are. It has its sequence's weight."""
        inputs = Segmented(X, y)
        Labelled(inputs, inputs.spans)
        weights = arguments.sample_weights(sample_weight, len(inputs))
        found = Spans(self.predict(inputs.items), inputs)
        gold = gold_of(self, inputs.spans, self._model.labels, weights)
        return tallies.score(tallies.segment_f1(gold, self._numbered(found, gold.labels)))

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        refuse_flat_tools()
        inputs = Segmented(X, y, suffix)
        return Labelled(inputs, inputs.spans)

    def _numbered(self, outputs: Inputs, labels: list[Label]) -> Ints:
        assert isinstance(outputs, Spans)
        opens: NDArray[np.int32] = outputs.opens.astype(np.int32)
        return super()._numbered(outputs, labels) | opens * OPENS

    def _design(self) -> Design:
        named_lists(self.lexicon)
        refuse_pair_templates(self.features, "a Segmenter")
        if self.max_length is not None:
            arguments.count("max_length", self.max_length, ", or None")
        return super()._design()

    def _design_with(self, design: Design, encoder: Encoder, labels: list[Any]) -> Design:
        assert isinstance(encoder, SegmentEncoder)
        outside = labels.index(OUTSIDE) if OUTSIDE in labels else -1
        structure = functools.partial(Segments, max_length=encoder.max_length, outside=outside)
        return dataclasses.replace(design, structure=structure)

    def _admitted(self, data: Labelled) -> Labelled:
        assert isinstance(data.outputs, Spans)
        if self.max_length is not None:
            data.outputs.refuse_longer_than(self.max_length)
        return data

    def _encoder_for(self, inputs: Inputs, previous: Model | None) -> Encoder:
        encoder = super()._encoder_for(inputs, previous)
        if previous is None:
            return encoder
        return SegmentEncoder(**encoder.state() | self._span_settings())

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        settings: dict[str, Any] = {"max_length": 1} | self._span_settings()
        if self.hash_bits is not None:
            settings["names"] = saved_names(HashedVocabulary(int(self.hash_bits)))
        return SegmentEncoder(super()._new_encoder(inputs), **settings)

    def _span_settings(self) -> dict[str, Any]:
        settings: dict[str, Any] = {"lexicon": read_lexicon(self.lexicon)}
        if self.max_length is not None:
            settings["max_length"] = min(int(self.max_length), MAX_CANDIDATE_SPANS)
        return settings

    def _token_encoder(self, encoder: Encoder) -> Encoder:
        assert isinstance(encoder, SegmentEncoder)
        return encoder.inner

    def _labels_without_outputs(self, classes: list[Any]) -> list[Any]:
        if self.max_length is None and not self.__sklearn_is_fitted__():
            raise InputError("with no spans to learn it from, a Segmenter needs max_length")
        return [*classes, OUTSIDE]

    def _generative_twin(self) -> NoReturn:
        raise InputError("spans have no model with the joint loss; an HMM takes tags")
