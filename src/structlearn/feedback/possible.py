"""Refuses a log that holds an output which the model could never have shown."""

from typing import Any

import numpy as np

from structlearn._arrays import Floats
from structlearn.data.inputs import Inputs
from structlearn.data.spans import Spans
from structlearn.data.trees import Trees
from structlearn.errors import InputError
from structlearn.structures.tree.gold import crossing_words


def check_shapes(estimator: Any, outputs: Inputs) -> None:
    """These have no score at all, or that of another output."""
    if isinstance(outputs, Spans) and estimator.max_length is not None:
        outputs.refuse_longer_than(estimator.max_length)
    if isinstance(outputs, Trees) and estimator._design().structure(1).projective:
        crossing = crossing_words(outputs.heads.astype(np.int32), outputs.starts)
        for word in np.flatnonzero(crossing)[:1]:
            raise InputError(
                f"{outputs.locate(word)}: its arc crosses another, which a projective parser "
                "cannot have shown. Use projective=False."
            )


def check_chances(log_probabilities: Floats) -> None:
    for example in np.flatnonzero(~np.isfinite(log_probabilities))[:1]:
        raise InputError(
            f"the constraints bar y[{example}], so the model cannot have shown it. Leave that "
            "record out, or the constraints."
        )
