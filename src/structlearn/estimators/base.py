"""What all estimators share: the fitted model, and its way to and from files and pickles."""

import dataclasses
import numbers
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from structlearn.features.templates import Templates
from structlearn.formats.model_file import model_from_bytes, model_to_bytes, save_model
from structlearn.model import Model


class ModelEstimator(BaseEstimator):
    _saved_as: ClassVar[str]
    """The class that `load` gives back, also for a user's subclass."""
    _saved_attributes: ClassVar[tuple[str, ...]] = ()
    _model: Model

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _adopt(self, model: Model) -> None:
        self._model = model
        # NumPy's own strings would lose trailing NULs, and its integers have a largest.
        plain = all(isinstance(label, int) and abs(label) < 2**63 for label in model.labels)
        self.classes_ = np.array(model.labels, None if plain else object)

    def _fitted_model(self) -> Model:
        check_is_fitted(self)
        return self._model

    def save(self, path: str | Path) -> None:
        """Write the model, its features and its arguments to one file, for `structlearn.load`.

        A file that is already there is replaced only once the new one is whole.
        """
        model = self._fitted_model()
        estimator = {
            "class": self._saved_as,
            "arguments": {
                name: _to_json(value) for name, value in self.get_params(deep=False).items()
            },
            "attributes": {name: getattr(self, name) for name in self._saved_attributes},
        }
        save_model(dataclasses.replace(model, notes=model.notes | {"estimator": estimator}), path)

    @classmethod
    def _restore(cls, model: Model, saved: dict[str, Any]) -> Self:
        known = cls._get_param_names()
        estimator = cls(**{k: _from_json(v) for k, v in saved["arguments"].items() if k in known})
        estimator._adopt(model)
        for name in cls._saved_attributes:
            setattr(estimator, name, saved["attributes"][name])
        return estimator

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model in its file format, which is compact and checked on loading."""
        state = dict(super().__getstate__())
        if "_model" in state:
            state["_model"] = model_to_bytes(state["_model"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(dict(state))
        if "_model" in state:
            self._model = model_from_bytes(state["_model"], "the pickled model")


def _to_json(value: Any) -> Any:
    """What cannot be saved, a callback or a random generator, becomes None."""
    if isinstance(value, Templates):
        return {"templates": value.text}
    if isinstance(value, np.generic):
        return value.item()
    return (
        value
        if isinstance(value, str | int)
        else float(value)
        if isinstance(value, numbers.Real)
        else None
    )


def _from_json(value: Any) -> Any:
    return Templates(value["templates"]) if isinstance(value, dict) else value
