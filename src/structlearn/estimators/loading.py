"""From a model file back to an estimator."""

from pathlib import Path
from typing import Any

from structlearn.errors import InputError
from structlearn.estimators.tagger import SequenceTagger
from structlearn.formats.model_file import load_model

_ESTIMATORS = {estimator._saved_as: estimator for estimator in (SequenceTagger,)}


def load(path: str | Path) -> Any:
    """The fitted estimator that `save` or `structlearn train` wrote. No code in the file is run."""
    model = load_model(path)
    try:
        saved = model.notes.pop("estimator")
        return _ESTIMATORS[saved["class"]]._restore(model, saved)
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(
            f"{path} is not a valid model, or needs a newer structlearn ({error!r})"
        ) from None
