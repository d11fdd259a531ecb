"""What an estimator tells the common training: hooks to override, and its checked arguments."""

import copy
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn.data.inputs import Inputs
from structlearn.data.labelled import Labelled
from structlearn.data.partial import is_partial, named_labels
from structlearn.errors import InputError
from structlearn.estimators.base import ModelEstimator
from structlearn.features.base import Encoder
from structlearn.features.hashing import NAME_BITS, hash_bits_of
from structlearn.features.kernel import Kernel
from structlearn.losses import LOSSES
from structlearn.losses.base import Loss
from structlearn.model import Model
from structlearn.objective.objective import Penalty, TrainingSet
from structlearn.solvers.plan import Plan, make_plan
from structlearn.structures.base import Structure
from structlearn.tasks import costs
from structlearn.tasks.scoring import check_scoring
from structlearn.training.tables import Design


class Recipe(ModelEstimator):
    loss: str
    class_weight: Any
    scoring: Any
    warm_start: bool
    _label_totals: Any
    _fixed_labels: ClassVar[tuple[int, ...]] = ()
    _takes_partial_labels: ClassVar[bool] = False
    features: Any
    hash_bits: Any = None
    _read: Callable[..., Labelled]

    def _loss(self) -> type[Loss]:
        if isinstance(self.loss, str) and self.loss == "joint":
            raise InputError("the joint loss has estimators of its own: HMM and NaiveBayes")
        return LOSSES[arguments.choice("loss", self.loss, LOSSES)]

    def _design(self) -> Design:
        raise NotImplementedError

    def _generative_twin(self) -> ModelEstimator:
        """Its counterpart under the joint log loss, on the same features."""
        raise NotImplementedError

    def _tally(self, data: Labelled, sample_weight: Floats) -> Any:
        """What `_design_from` needs of the data, as sums, so that a corpus may come in parts."""
        return 0

    def _design_from(self, tally: Any) -> Design:
        """For a cold start, where the structure may depend on the data."""
        return self._design()

    def _design_after(self, tally: Callable[[], Any]) -> Design:
        """For a warm start, where the structure may have to make room for the data."""
        return self._design()

    def _design_with(self, design: Design, encoder: Encoder, labels: list[Any]) -> Design:
        """For a structure that depends on the labels, or on what the encoder has just learnt."""
        return design

    def _labels_without_outputs(self, classes: list[Any]) -> list[Any]:
        """For a start with no outputs to look at. Refuses arguments that would need them."""
        return classes

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        raise NotImplementedError

    def _encoder_for(self, inputs: Inputs, previous: Model | None) -> Encoder:
        return self._new_encoder(inputs) if previous is None else copy.deepcopy(previous.encoder)

    def _sized(self, encoder: Encoder, n_sites: int) -> Encoder:
        """For a cold start, where the number of weights may depend on the amount of data."""
        return encoder

    def _admitted(self, data: Labelled) -> Labelled:
        """Repairs or refuses outputs that the arguments rule out."""
        return data

    def _check_gold(self, structure: Structure, training: TrainingSet) -> None:
        """Refuse outputs that the structure cannot give."""

    def _default_l2(self, encoder: Encoder) -> float:
        """What suits the loss on such features."""
        raise NotImplementedError

    def _terms(
        self, plan: Plan, model: Model, training: TrainingSet
    ) -> tuple[TrainingSet, Any, Penalty]:
        """The objective's examples, cost matrix and penalty."""
        raise NotImplementedError

    def _can_go_on(self) -> bool:
        """Whether the fitted weights still mean something, now that arguments may have changed."""
        encoder = self._model.encoder
        same_hashing = hash_bits_of(encoder) == self.hash_bits
        return same_hashing and not encoder.has_kernel and not isinstance(self.features, Kernel)

    def _is_partial(self, outputs: Inputs) -> bool:
        return self._takes_partial_labels and is_partial(outputs)

    def _named_labels(self, outputs: Inputs) -> list[Any]:
        return (named_labels if self._is_partial(outputs) else self._labels_in)(outputs)

    def _class_weights(self, model: Model) -> Floats:
        return costs.class_weights(self.class_weight, model.labels, self._label_totals)

    def _plan(self, default_l2: float = 1.0, *, incremental: bool = False) -> Plan:
        """Checks every argument."""
        self._design()
        self._check_hash_bits()
        arguments.flag("warm_start", self.warm_start)
        costs.check_cost(self.cost)
        costs.check_class_weight(self.class_weight)
        check_scoring(self, self.scoring)
        plan = make_plan(self, default_l2, incremental=incremental)
        if not (self._decodes_by_cost() or plan.uses_cost or costs.is_named(self.cost, "hamming")):
            raise InputError(f"cost {self._unused_by(plan)}")
        return plan

    def _check_hash_bits(self) -> None:
        bits = self.hash_bits
        if bits is not None and (
            not isinstance(bits, int | np.integer) or bits is True or bits not in NAME_BITS
        ):
            raise InputError(
                f"hash_bits must be None or an integer from 1 to {NAME_BITS[-1]}, not {bits!r}"
            )

    def _check_arguments(self) -> None:
        self._plan()

    @staticmethod
    def _unused_by(plan: Plan) -> str:
        aware = ", ".join(name for name, loss in LOSSES.items() if loss.cost_aware)
        decoding = ', or decode="min_cost"' if plan.loss.smooth else ""
        return (
            f"would have no effect with loss={plan.loss.name!r}. Use one of the losses "
            f"{aware}{decoding}."
        )
