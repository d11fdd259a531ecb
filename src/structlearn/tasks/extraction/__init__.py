"""Entities in raw text, as spans of characters.

Texts become passages of tokens, and a chain of tags or a structure of nested spans labels those.
"""

import dataclasses
import itertools
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from structlearn import arguments
from structlearn._arrays import Floats, Ints, split
from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.data.offsets import Offsets
from structlearn.data.passages import Passages, Splitting
from structlearn.data.spans import NestedSpans
from structlearn.data.tokenising import Tokens, checked_pattern, checked_texts
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.raw_text import RawTextEncoder
from structlearn.features.segments import SegmentEncoder
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.objective.spans import nested_spans_with_probabilities
from structlearn.schemes import OUTSIDE
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.chain import Chain
from structlearn.structures.nested import NestedSegments
from structlearn.tasks import constraints, costs
from structlearn.tasks.base import Summary
from structlearn.tasks.extraction import tags
from structlearn.tasks.extraction.aligning import Aligned, LabelledTexts, tokens_for
from structlearn.tasks.extraction.calibration import AS_THEY_ARE, calibrated
from structlearn.tasks.extraction.tallies import METRICS, GoldSpans, span_rows
from structlearn.tasks.segmentation import NestedSegmentation
from structlearn.tasks.tallies import Gold, Metric
from structlearn.tasks.tokens import TokenTask

_TOL = 0.01
_BALANCED_SHARE, _MISS_WEIGHTS = 0.25, (1.5, 3.0)
"""The weight of a miss is this share over that of the tokens in entities, within these bounds."""
_NESTED_MISS_WEIGHT = 6.0
"""There, every span that is no entity competes, and not every token."""
_FLAT_L2, _L2_WITH_VECTORS, _NESTED_L2 = 0.5, 1.0, 3.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Extraction(TokenTask):
    estimator = "EntityExtractor"
    structures = ("chain", "nested segments")
    losses = ("softmax_margin", "log", "perceptron", "hinge")
    metrics = tuple(METRICS)
    gives_alternatives = False
    nouns = ("text", "token")

    loss: Any = "softmax_margin"
    all_pairs: Any = True
    pattern: Any = None
    nested: Any = "auto"
    max_length: Any = None
    miss_weight: Any = "auto"
    calibrate: Any = True
    splitting: Any = None
    calibration: Any = AS_THEY_ARE
    """These two are known once it is trained."""

    def check(self) -> None:
        checked_pattern(self.pattern)
        arguments.flag("calibrate", self.calibrate)
        if not costs.is_named(self.nested, "auto"):
            arguments.flag("nested", self.nested)
        if not costs.is_named(self.miss_weight, "auto"):
            arguments.positive("miss_weight", self.miss_weight)
        if self.max_length is not None:
            arguments.count("max_length", self.max_length, ", or None")
        self.refuse_pair_features("an EntityExtractor")
        super().check()

    def adjusted(self, plan: TrainingPlan) -> TrainingPlan:
        if not (plan.uses_cost or costs.is_named(self.miss_weight, "auto")):
            raise InputError(f"miss_weight would have no effect with loss={plan.loss.name!r}")
        tol = _TOL if plan.tol is None and plan.loss.smooth else plan.tol
        return super().adjusted(dataclasses.replace(plan, tol=tol))

    # Reading X and y.

    def examples(self, X: Any) -> list[Any]:
        return checked_texts(X)

    def inputs(self, X: Any, name: str = "X") -> Passages:
        splitting = Splitting(*self.splitting or (self.pattern,))
        return Passages(splitting.tokens(checked_texts(X, name)), splitting, name=name)

    def outputs(self, y: Any, X: Any, name: str = "y") -> Offsets:
        return Offsets(y, checked_texts(X), name)

    def read(self, X: Any, y: Any, suffix: str = "", model: Model | None = None) -> LabelledTexts:
        texts = checked_texts(X, f"X{suffix}")
        given = Offsets(y, texts, f"y{suffix}")
        if model is None:
            splitting, tokens = tokens_for(given, texts, self.pattern)
        else:
            splitting = Splitting(*self.splitting)
            tokens = splitting.tokens(texts)
        nested = None if costs.is_named(self.nested, "auto") else bool(self.nested)
        nested = nested if model is None else is_nested(model)
        aligned = Aligned(given, tokens, nested, self.max_length)
        spans = aligned.firsts, aligned.stops
        splitting = splitting.learnt(tokens, spans) if model is None else splitting
        passages = Passages(tokens, splitting.sparing(tokens, spans), spans, f"X{suffix}")
        outputs, width = _outputs(aligned, passages), 2 if aligned.nested else 1
        return LabelledTexts(passages, outputs, width, aligned=aligned, passages=passages)

    def as_passages(self, X: Any, y: Any, weights: Floats) -> tuple[list[str], list[Any], Floats]:
        """The same data, with each passage as a text of its own."""
        data = self.read(X, y)
        passages, tokens = data.passages, data.passages.found
        firsts, stops = tokens.firsts[passages.starts[:-1]], tokens.stops[passages.starts[1:] - 1]
        texts = list(map(tokens.joined.__getitem__, map(slice, firsts.tolist(), stops.tolist())))
        spans = [
            [
                (int(tokens.firsts[at + a] - first), int(tokens.stops[at + b - 1] - first), x)
                for a, b, x in own
            ]
            for own, at, first in zip(
                data.aligned.by_passage(passages), passages.starts, firsts, strict=False
            )
        ]
        return texts, spans, weights[passages.owners]

    def admitted(self, data: Labelled) -> Labelled:
        assert isinstance(data, LabelledTexts)
        data.aligned.warn()
        return data

    def labels_in(self, outputs: Inputs) -> list[Label]:
        if isinstance(outputs, Offsets | NestedSpans):
            return sorted(set(outputs.tokens))
        return list(tags.with_all_kinds(set(outputs.tokens)))

    def listed(self, outputs: Inputs) -> list[Any]:
        given = getattr(outputs, "given", outputs)
        assert isinstance(given, Offsets)
        return given.to_lists()

    def codes(self, outputs: Inputs, labels: list[Label]) -> Ints:
        if isinstance(outputs, Offsets):
            return span_rows(outputs, labels)
        if isinstance(outputs, NestedSpans):
            return NestedSegmentation().codes(outputs, labels)
        return super().codes(outputs, labels)

    def gold(self, outputs: Inputs, trained: list[Label], weights: Floats) -> Gold:
        assert isinstance(outputs, Offsets)
        return GoldSpans.of(outputs, trained, weights)

    def site_labels(self, y: Any, X: Any) -> list[list[Any]]:
        """For each text, the IOB2 tags of its outermost entities."""
        tokens = Tokens(checked_texts(X), self.pattern)
        return tags.by_text(Aligned(self.outputs(y, X), tokens, False), tokens)

    # Making a model.

    def encoder(self, inputs: Inputs, previous: Model | None) -> Encoder:
        encoder = super().encoder(inputs, previous)
        if previous is None and getattr(inputs, "spans", None) is not None:
            return SegmentEncoder.around(encoder, self.hash_bits, joins_ends=True)
        return encoder

    def automatic_encoder(self, inputs: Inputs, hash_bits: int | None) -> Encoder:
        return RawTextEncoder.for_passages(inputs).hashed(hash_bits, inputs)

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        if summary.labels == [OUTSIDE]:
            raise InputError("there is nothing to learn from: y has no span")
        if isinstance(summary.encoder, SegmentEncoder):
            outside = summary.labels.index(OUTSIDE)
            return NestedSegments(len(summary.labels), summary.encoder.max_length, outside)
        return Chain(
            len(summary.labels), constraints.barred_pairs("IOB2", tags.plain(summary.labels))
        )

    def default_l2(self, encoder: Encoder) -> float:
        if self.loss != "softmax_margin":
            return super().default_l2(encoder)
        flat = _L2_WITH_VECTORS if self.specification().has_pretrained else _FLAT_L2
        return _NESTED_L2 if isinstance(encoder, SegmentEncoder) else flat

    def informed(self, summary: Summary, label_totals: Floats) -> Self:
        nested = isinstance(summary.encoder, SegmentEncoder)
        return dataclasses.replace(self, label_totals=label_totals, nested=nested)

    def can_go_on(self, model: Model) -> bool:
        is_same_kind = costs.is_named(self.nested, "auto") or self.nested == is_nested(model)
        return is_same_kind and self.pattern == self.splitting[0] and super().can_go_on(model)

    def cost_matrix(self, labels: list[Label]) -> NDArray[np.float64]:
        is_inside = np.array(labels, object) != OUTSIDE
        weight = self.miss_weight
        if costs.is_named(weight, "auto"):
            share = self.label_totals[is_inside].sum() / self.label_totals.sum()
            weight = np.clip(_BALANCED_SHARE / max(share, 1e-9), *_MISS_WEIGHTS)
            weight = _NESTED_MISS_WEIGHT if self.nested is True else weight
        return (1 - np.eye(len(labels))) * np.where(is_inside, weight, 1.0)[:, None]

    # Using a model.

    def deciding(self, model: Model) -> Model:
        return model

    def types(self, model: Model) -> list[str]:
        start = 0 if is_nested(model) else len("B-")
        return sorted({str(label)[start:] for label in model.labels if label != OUTSIDE})

    def extract(
        self, model: Model, X: Any, n_jobs: int | None, *, confidences: bool = False
    ) -> list[list[Any]]:
        """Each text's spans of characters, as (start, stop, label) and perhaps a confidence."""
        passages = self.inputs(X)
        with model.dataset(passages) as data:
            return self.found_in(passages, model, data, n_jobs, confidences)

    def codes_in(self, passages: Passages, model: Model, spans: Any) -> list[Ints]:
        """For each passage of one text, the codes of spans that the model must be able to give."""
        given = Offsets([spans], [passages.found.joined[:-1]])
        aligned = Aligned(given, passages.found, is_nested(model), len(passages.tokens) + 1)
        is_cut = np.not_equal(
            *(passages.starts.searchsorted(x, "right") for x in (aligned.firsts, aligned.stops - 1))
        )
        if is_cut.any() or passages.in_texts(aligned.by_passage(passages)) != given.to_lists():
            raise InputError(
                f"the model can never give {spans!r}: they overlap, or do not fit its tokens"
            )
        if unknown := set(given.tokens).difference(self.types(model)):
            raise InputError(
                f"the model has no label {min(unknown)!r}, so that output has no score"
            )
        outputs = _outputs(aligned, passages)
        return split(self.codes(outputs, model.labels), outputs.starts)

    def found_in(
        self, passages: Passages, model: Model, data: Dataset, n_jobs: int | None, confidences: bool
    ) -> list[list[Any]]:
        codes = model.decode(data, n_jobs)
        if confidences:
            return passages.in_texts(self.entities(model, data, codes, n_jobs))
        read = model.structure.to_outputs if is_nested(model) else tags.spans_of
        return passages.in_texts(read(codes, data.site_starts, model.labels))

    def entities(self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None) -> list[Any]:
        find = nested_spans_with_probabilities if is_nested(model) else tags.with_probabilities
        found = find(data, model.weights, model.labels, codes, n_jobs)
        raw = np.array([entity[3] for entity in itertools.chain.from_iterable(found)])
        chances = iter(calibrated(raw, self.calibration).tolist())
        return [[(*entity[:3], next(chances)) for entity in own] for own in found]

    def score(
        self, model: Model, X: Any, y: Any, sample_weight: Any = None, n_jobs: int | None = None
    ) -> float:
        texts = checked_texts(X)
        weights = arguments.sample_weights(sample_weight, len(texts))
        gold = self.gold(self.outputs(y, texts), list(self.types(model)), weights)
        found = self.outputs(self.extract(model, texts, n_jobs), texts)
        return METRICS["f1"].score(gold, span_rows(found, gold.labels))

    def default_metric(self, labels: list[Label], totals: Floats, *, partial: bool) -> str:
        return "f1"

    def metric(self, name: str, labels: list[Label], totals: Floats) -> Metric:
        return METRICS[name]


def _outputs(aligned: Aligned, passages: Passages) -> Inputs:
    """They remember the spans that were given, and nested ones are also left with the passages."""
    outputs: Any
    if aligned.nested:
        outputs = NestedSpans(aligned.by_passage(passages), passages, aligned.given.name)
        passages.spans = outputs
    else:
        outputs = tags.tagged(aligned, passages)
    outputs.given = aligned.given
    return outputs


def is_nested(model: Model) -> bool:
    return not isinstance(model.structure, Chain)
