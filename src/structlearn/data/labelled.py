"""Inputs with their outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from structlearn import arguments
from structlearn._arrays import Floats
from structlearn.data.inputs import Inputs
from structlearn.errors import InputError


@dataclass(frozen=True)
class Labelled:
    inputs: Inputs
    outputs: Inputs
    sites_per_row: int = 1

    def __post_init__(self) -> None:
        inputs, outputs = self.inputs, self.outputs
        if len(inputs) != len(outputs):
            raise InputError(
                f"{inputs.name} has {len(inputs)} examples, but {outputs.name} has {len(outputs)}"
            )
        n_tokens, n_labels = np.diff(inputs.starts) * self.sites_per_row, np.diff(outputs.starts)
        if len(faults := np.flatnonzero(n_tokens != n_labels)):
            example = faults[0]
            raise InputError(
                f"example {example} has length {n_tokens[example]} in {inputs.name}, but "
                f"{n_labels[example]} in {outputs.name}"
            )
        if not inputs.starts[-1]:
            found = "only empty sequences" if len(inputs) else "no examples"
            raise InputError(
                f"there is nothing to learn from or to score: {inputs.name} has {found}"
            )

    def sample_weights(self, given: Any) -> Floats:
        weights = arguments.sample_weights(given, len(self.inputs))
        if not weights[np.diff(self.inputs.starts) > 0].any():
            raise InputError("there is nothing to learn from: every sample_weight is zero")
        return weights

    def by_site(self, values: Floats) -> Floats:
        return np.repeat(values, np.diff(self.outputs.starts))
