"""What trained models of token sequences share: their features, and transitions."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if

from structlearn import arguments
from structlearn.data.inputs import Inputs
from structlearn.estimators.alternatives import Alternatives
from structlearn.estimators.base import is_probabilistic
from structlearn.estimators.site_costs import SiteCosts
from structlearn.features.base import Encoder
from structlearn.features.choice import check_features, choose_encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.templates import Templates, parse_templates
from structlearn.structures.base import Structure
from structlearn.structures.chain import BOUNDARIES, TRANSITIONS
from structlearn.training.tables import Design

_DEFAULT_L2 = {"softmax_margin": 0.3, "hinge": 2.0, "ramp": 2.0, "risk": 0.1}
"""Chosen on held-out parts of training sets. The log loss has CRFsuite's 1."""


class TokenEstimator(SiteCosts, Alternatives):
    _structure: ClassVar[type[Structure]]
    all_pairs: bool
    min_count: int
    boundaries: bool

    def _token_encoder(self, encoder: Encoder) -> Encoder:
        return encoder

    @available_if(is_probabilistic)
    def predict_proba(self, X: Any, *, allowed: Any = None) -> list[NDArray[np.float64]]:
        """For each sequence, the probabilities [token, label], in the order of `classes_`."""
        return self._probabilities(X, allowed)

    def _design(self) -> Design:
        tied = {
            TRANSITIONS: check_features(self.features),
            BOUNDARIES: arguments.flag("boundaries", self.boundaries),
        }
        return Design(
            self._structure,
            tied=tuple(name for name, wanted in tied.items() if wanted),
            intercept=None if tied[BOUNDARIES] else False,
            all_pairs=arguments.flag("all_pairs", self.all_pairs),
            min_count=arguments.count("min_count", self.min_count),
        )

    def _new_encoder(self, inputs: Inputs) -> Encoder:
        return choose_encoder(self.features, inputs, self.hash_bits)

    def _can_go_on(self) -> bool:
        encoder = self._token_encoder(self._model.encoder)
        used = (
            encoder.templates
            if isinstance(encoder, TemplateEncoder) and not encoder.words_only
            else None
        )
        wanted = (
            parse_templates(self.features.text)[0] if isinstance(self.features, Templates) else None
        )
        return used == wanted and super()._can_go_on()

    def _default_l2(self, encoder: Encoder) -> float:
        encoder = self._token_encoder(encoder)
        # The built-in features are many and rare, and do best with a light penalty.
        if self.loss == "log" and isinstance(encoder, TemplateEncoder) and encoder.words_only:
            return 0.1
        return _DEFAULT_L2.get(self.loss, 1.0)
