"""What the tasks on sequences of tokens share: their features, and transitions."""

import dataclasses
from dataclasses import dataclass
from typing import Any

from structlearn import arguments
from structlearn.errors import InputError
from structlearn.features.base import Encoder, Specification
from structlearn.features.specification import specification
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS
from structlearn.tasks.base import Task, WeightChoice

_DEFAULT_L2 = {"softmax_margin": 0.3, "hinge": 2.0, "ramp": 2.0, "risk": 0.1}
"""Chosen on held-out parts of training sets. The log loss has CRFsuite's 1."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TokenTask(Task):
    gives_entities = True

    all_pairs: Any = False
    boundaries: Any = True

    def specification(self) -> Specification:
        return specification(self.features)

    def refuse_pair_features(self, model: str) -> None:
        if self.specification().has_pair_features:
            raise InputError(f"the transitions of {model} cannot depend on the input: use a bare B")

    def weight_choice(self, n_labels: int) -> WeightChoice:
        tied = {
            TRANSITIONS: self.specification().transitions,
            BOUNDARIES: arguments.flag("boundaries", self.boundaries),
        }
        return dataclasses.replace(
            super().weight_choice(n_labels),
            tied=tuple(name for name, wanted in tied.items() if wanted),
            intercept=None if tied[BOUNDARIES] else False,
        )

    def default_l2(self, encoder: Encoder) -> float:
        # The built-in features are many and rare, and do best with a light penalty.
        if self.loss == "log" and encoder.reads_plain_words:
            return 0.3 if self.specification().has_pretrained else 0.1
        return _DEFAULT_L2.get(self.loss, 1.0)
