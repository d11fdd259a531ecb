"""Labelled spans in a sequence."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats, Ints
from structlearn.data.inputs import Inputs, Sequences
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label
from structlearn.data.spans import Segmented, Spans
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.hashing import HashedVocabulary, saved_names
from structlearn.features.phrases import named_lists, read_lexicon
from structlearn.features.segments import SegmentEncoder
from structlearn.limits import MAX_CANDIDATE_SPANS
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.objective.spans import spans_with_probabilities
from structlearn.schemes import OUTSIDE, spans_to_tags
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.segments import Segments
from structlearn.structures.segments.parts import OPENS
from structlearn.tasks import tallies
from structlearn.tasks.base import Summary
from structlearn.tasks.tallies import Metric
from structlearn.tasks.tokens import TokenTask


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmentation(TokenTask):
    estimator = "Segmenter"
    structures = ("segments",)
    metrics = ("f1", "accuracy", "balanced_accuracy", "cost", "exact_match")

    max_length: Any = None
    lexicon: Any = None

    def check(self) -> None:
        named_lists(self.lexicon)
        self.refuse_pair_features("a Segmenter")
        if self.max_length is not None:
            arguments.count("max_length", self.max_length, ", or None")
        super().check()

    def outputs(self, y: Any, X: Any, name: str = "y") -> Spans:
        return Spans(y, Sequences(X), name)

    def read(self, X: Any, y: Any, suffix: str = "", model: Model | None = None) -> Labelled:
        inputs = Segmented(X, y, suffix)
        return Labelled(inputs, inputs.spans)

    def admitted(self, data: Labelled) -> Labelled:
        self.check_shown(None, data.outputs)
        return data

    def check_shown(self, model: Model | None, outputs: Inputs) -> None:
        assert isinstance(outputs, Spans)
        if self.max_length is not None:
            outputs.refuse_longer_than(self.max_length)

    def labels_without_outputs(self, classes: list[Any], model: Model | None) -> list[Any]:
        if self.max_length is None and model is None:
            raise InputError("with no spans to learn it from, a Segmenter needs max_length")
        return [*classes, OUTSIDE]

    def codes(self, outputs: Inputs, labels: list[Label]) -> Ints:
        assert isinstance(outputs, Spans)
        return super().codes(outputs, labels) | outputs.opens.astype(np.int32) * OPENS

    def listed(self, outputs: Inputs) -> list[Any]:
        assert isinstance(outputs, Spans)
        return outputs.to_lists()

    def site_labels(self, y: Any, X: Any) -> list[list[Any]]:
        """IOB2 tags."""
        spans = self.outputs(y, X)
        return list(map(spans_to_tags, spans.to_lists(), np.diff(spans.starts).tolist()))

    def encoder(self, inputs: Inputs, previous: Model | None) -> Encoder:
        settings: dict[str, Any] = {"lexicon": read_lexicon(self.lexicon)}
        if self.max_length is not None:
            settings["max_length"] = min(int(self.max_length), MAX_CANDIDATE_SPANS)
        if previous is not None:
            return SegmentEncoder(**previous.encoder.state() | settings)
        settings.setdefault("max_length", 1)
        if self.hash_bits is not None:
            settings["names"] = saved_names(HashedVocabulary(int(self.hash_bits)))
        return SegmentEncoder(super().encoder(inputs, None), **settings)

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        assert isinstance(summary.encoder, SegmentEncoder)
        outside = summary.labels.index(OUTSIDE) if OUTSIDE in summary.labels else -1
        return Segments(len(summary.labels), summary.encoder.max_length, outside)

    def entities(self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None) -> list[Any]:
        return spans_with_probabilities(data, model.weights, model.labels, codes, n_jobs)

    def usual_metric(self, labels: list[Label], totals: Floats) -> str:
        return "f1"

    def metric(self, name: str, labels: list[Label], totals: Floats) -> Metric:
        if name == "f1":
            return Metric(name, tallies.segment_f1)
        return super().metric(name, labels, totals)
