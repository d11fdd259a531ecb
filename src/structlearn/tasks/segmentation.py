"""Labelled spans in a sequence."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats, Ints, split
from structlearn.data.inputs import Inputs, Sequences
from structlearn.data.labelled import Labelled
from structlearn.data.labels import Label, number_labels
from structlearn.data.nesting import compatible_spans
from structlearn.data.spans import NestedSpans, Segmented, Spans
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.phrases import named_lists, read_lexicon
from structlearn.features.segments import SegmentEncoder
from structlearn.limits import MAX_CANDIDATE_SPANS
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.objective.spans import nested_spans_with_probabilities, spans_with_probabilities
from structlearn.schemes import OUTSIDE, spans_to_tags
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.base import Structure
from structlearn.structures.nested import NestedSegments, outermost_labels
from structlearn.structures.nested.codes import with_lengths
from structlearn.structures.segments import Segments
from structlearn.structures.segments.parts import OPENS
from structlearn.tasks import tallies
from structlearn.tasks.base import Summary
from structlearn.tasks.tallies import Metric
from structlearn.tasks.tokens import TokenTask


@dataclass(frozen=True, eq=False, kw_only=True)
class Segmentation(TokenTask):
    estimator = "Segmenter"
    structures = ("segments", "nested segments")
    metrics: ClassVar[tuple[str, ...]] = (
        "f1",
        "accuracy",
        "balanced_accuracy",
        "cost",
        "exact_match",
    )
    spans_class: ClassVar[type[Spans]] = Spans

    max_length: Any = None
    lexicon: Any = None
    nested: Any = False

    @classmethod
    def of(cls, source: object) -> Any:
        is_nested = arguments.flag("nested", getattr(source, "nested", False))
        return (
            NestedSegmentation.of(source)
            if is_nested and cls is Segmentation
            else super().of(source)
        )

    def check(self) -> None:
        named_lists(self.lexicon)
        self.refuse_pair_features("a Segmenter")
        if self.max_length is not None:
            arguments.count("max_length", self.max_length, ", or None")
        super().check()

    def outputs(self, y: Any, X: Any, name: str = "y") -> Spans:
        return self.spans_class(y, Sequences(X), name)

    def read(self, X: Any, y: Any, suffix: str = "", model: Model | None = None) -> Labelled:
        inputs = Segmented(X, y, suffix, self.spans_class)
        return Labelled(inputs, inputs.spans, sites_per_row=2 if self.nested else 1)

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
        inner = super().encoder(inputs, None)
        return SegmentEncoder.around(inner, self.hash_bits, joins_ends=self.nested, **settings)

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        assert isinstance(summary.encoder, SegmentEncoder)
        outside = summary.labels.index(OUTSIDE) if OUTSIDE in summary.labels else -1
        return Segments(len(summary.labels), summary.encoder.max_length, outside)

    def can_go_on(self, model: Model) -> bool:
        return self._suits(model) and super().can_go_on(model)

    def deciding(self, model: Model) -> Model:
        if not self._suits(model):
            raise InputError(f"the model was not trained with `nested={self.nested}`: fit it again")
        return super().deciding(model)

    def _suits(self, model: Model) -> bool:
        return isinstance(model.structure, NestedSegments) == self.nested

    def entities(self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None) -> list[Any]:
        return spans_with_probabilities(data, model.weights, model.labels, codes, n_jobs)

    def usual_metric(self, labels: list[Label], totals: Floats) -> str:
        return "f1"

    def metric(self, name: str, labels: list[Label], totals: Floats) -> Metric:
        if name == "f1":
            return Metric(name, tallies.segment_f1)
        return super().metric(name, labels, totals)


@dataclass(frozen=True, eq=False, kw_only=True)
class NestedSegmentation(Segmentation):
    """Where a token must have one label, it is that of the outermost span around it."""

    metrics = ("f1", "exact_match")
    spans_class = NestedSpans

    nested: Any = True

    def codes(self, outputs: Inputs, labels: list[Label]) -> Ints:
        assert isinstance(outputs, NestedSpans)
        numbers = number_labels(outputs.tokens, labels)
        return with_lengths(numbers, outputs.sites, outputs.stops - outputs.firsts)

    def site_labels(self, y: Any, X: Any) -> list[list[Any]]:
        """IOB2 tags of the outermost spans."""
        return [layers[0] for layers in self._layers(y, X)]

    def site_details(self, y: Any, X: Any) -> list[list[Any]]:
        """The tags of all the spans around each token, from the outermost in."""
        return [
            [
                " ".join(tag for tag in tags if tag != OUTSIDE) or OUTSIDE
                for tags in zip(*layers, strict=True)
            ]
            for layers in self._layers(y, X)
        ]

    def _layers(self, y: Any, X: Any) -> Iterator[list[list[str]]]:
        spans = self.outputs(y, X)
        for rest, n_sites in zip(spans.to_lists(), np.diff(spans.starts).tolist(), strict=True):
            layers: list[list[str]] = []
            while rest or not layers:
                outermost, rest = compatible_spans(rest, nested=False)
                layers.append(spans_to_tags(outermost, n_sites // 2))
            yield layers

    def new_structure(
        self, summary: Summary, previous: Model | None, plan: TrainingPlan
    ) -> Structure:
        return NestedSegments(**super().new_structure(summary, previous, plan).arguments())

    def probabilities(self, model: Model, data: Dataset, n_jobs: int | None) -> list[Any]:
        # A table has a row of theta for each site, and the labels are the last of them.
        return [table[len(table) // 2 :] for table in super().probabilities(model, data, n_jobs)]

    def confidences(
        self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None
    ) -> list[Floats]:
        outside = np.full(len(codes) // 2, model.labels.index(OUTSIDE), np.int32)
        labels = split(outermost_labels(codes, outside), data.site_starts // 2)
        tables = self.probabilities(model, data, n_jobs)
        return [table[np.arange(len(own)), own] for table, own in zip(tables, labels, strict=True)]

    def entities(self, model: Model, data: Dataset, codes: Ints, n_jobs: int | None) -> list[Any]:
        return nested_spans_with_probabilities(data, model.weights, model.labels, codes, n_jobs)

    def default_metric(self, labels: list[Label], totals: Floats, *, partial: bool) -> str:
        return "exact_match" if self.has_whole_cost() else "f1"

    def metric(self, name: str, labels: list[Label], totals: Floats) -> Metric:
        if name == "f1":
            return Metric(name, tallies.nested_f1)
        return super().metric(name, labels, totals)
