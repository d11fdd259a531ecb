"""The policy of a user's structure, whose examples travel with their rows."""

import copy
import dataclasses
import itertools
from typing import Any

import numpy as np

from structlearn._arrays import Floats, Ints, aligned_copy, aligned_zeros, padded
from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.errors import InputError
from structlearn.estimators.access import holding
from structlearn.estimators.predictor import StructuredPredictor
from structlearn.features.custom import CustomEncoder
from structlearn.feedback.policy import Policy
from structlearn.feedback.standard import Standard, as_update_rule
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows
from structlearn.linear.tied import TiedTable
from structlearn.model import Model
from structlearn.objective.dataset import Dataset
from structlearn.structures.custom import FEATURES, Custom
from structlearn.structures.custom.examples import Examples
from structlearn.structures.custom.operations import require
from structlearn.tasks.custom_models import columns_of, custom_of, description, divisors_for
from structlearn.training.carrying import carry_over

_N_DRAWS = 200


@dataclasses.dataclass(frozen=True)
class _HeldRows(Rows):
    examples: Any = None


class CustomPolicy(Policy):
    def __init__(self, estimator: Any, classes: Any) -> None:
        super().__init__(estimator, None)
        require(estimator.structure, ["sample", "marginals"], "learning from feedback")
        if self.model is None:
            raise InputError(
                "feedback cannot tell the form of the structure's features: first fit the "
                "estimator on one example or more"
            )
        self._columns = columns_of(self.model)

    def encode(self, inputs: Inputs, *, spare: float = 1.0) -> Rows:
        examples = Examples(self.estimator.structure, self._columns)
        examples.hold(inputs.tokens, inputs.name, learn=True)
        for example in examples.items:
            if self._columns.numbers is not None:
                # Under zero weights, the expected features name those of every output.
                example.operations.marginals(np.zeros(len(self._columns)))
            example.operations.learn = False
        if self._capacity is None:
            self._rescale(examples)
        needed = max(len(self._columns), 1)
        if self._capacity is None or needed > self._capacity[FEATURES]:
            width = needed if self._columns.numbers is None else int(spare * needed)
            self._resize(max(width, custom_of(self.model).width if self.model else 0))
        assert self.model is not None
        custom_of(self.model).examples = examples
        return _HeldRows(inputs.starts, examples=examples)

    def dataset(self, rows: Rows, standard: Standard) -> Dataset:
        assert self.model is not None
        assert isinstance(rows, _HeldRows)
        structure = Custom.of(custom_of(self.model).width, rows.examples)
        return Dataset(structure, self.model.layout, rows)

    def fitted(self, weights: Floats) -> Any:
        assert self.model is not None
        examples = Examples(None, copy.deepcopy(self._columns))
        structure = Custom.of(custom_of(self.model).width, examples)
        return holding(
            self.estimator,
            dataclasses.replace(self.model, structure=structure, weights=aligned_copy(weights)),
        )

    def record(self, data: Labelled) -> tuple[Rows, Ints]:
        rows = self.encode(data.inputs)
        assert isinstance(rows, _HeldRows)
        return rows, rows.examples.set_gold(data.outputs.tokens)

    def _rescale(self, examples: Examples) -> None:
        """No output is known, so random ones of the first inputs show the features' sizes."""
        assert self.model is not None
        rng, zeros = np.random.default_rng(0), np.zeros(len(self._columns))
        chosen = itertools.islice(itertools.cycle(examples.items), _N_DRAWS)
        drawn = [x.operations.features(x.operations.sample(zeros, rng)) for x in chosen]
        if drawn and len(divisors := divisors_for(drawn, as_update_rule(self.plan))):
            everything = np.arange(len(self._columns))
            divisors = np.pad(divisors, (0, len(everything) - len(divisors)), constant_values=1)
            self._columns.divisors = self._columns.divisors_at(everything) * divisors
            self.model.weights[: len(divisors)] *= divisors[: len(self.model.weights)]

    def _resize(self, width: int) -> None:
        previous, self._capacity = self.model, {FEATURES: width}
        layout = Layout({FEATURES: TiedTable(FEATURES, (1, width), padded(width))})
        structure = Custom.of(width, Examples(self.estimator.structure, self._columns))
        notes = {"structure": description(self.estimator.structure)}
        weights = aligned_zeros(layout.size)
        self.model = Model(CustomEncoder(), structure, [0], layout, weights, notes=notes)
        if previous is not None:
            self.model.weights = carry_over(previous.weights, previous, self.model)


def policy_for(estimator: Any, classes: Any) -> Policy:
    kind = CustomPolicy if isinstance(estimator, StructuredPredictor) else Policy
    return kind(estimator, classes)
