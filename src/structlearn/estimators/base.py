"""What all estimators share: the fitted model, and its way to and from files and pickles."""

import contextlib
import dataclasses
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from structlearn import arguments
from structlearn._arrays import Ints
from structlearn.data.inputs import Inputs
from structlearn.data.labels import Label, distinct_labels, number_labels
from structlearn.errors import InputError
from structlearn.estimators.explaining import Explaining
from structlearn.estimators.saved_values import from_json, to_json
from structlearn.losses import LOSSES
from structlearn.model import Model
from structlearn.storage.model_file import load_model, model_from_bytes, model_to_bytes, save_model
from structlearn.tasks.costs import check_cost, cost_matrix, is_named

_ATTRIBUTE_TYPES = {"n_features_in_": int, "feature_names_in_": np.ndarray}
"""Of those saved attributes that prediction reads."""


class InterruptedTraining(KeyboardInterrupt):
    """Ctrl-C, after which the estimator holds the weights so far."""


def is_probabilistic(estimator: Any) -> bool:
    with contextlib.suppress(InputError):
        if not hasattr(estimator, "loss") or estimator._loss().smooth:
            return True
    smooth = ", ".join(name for name, loss in LOSSES.items() if loss.smooth)
    raise AttributeError(f"loss={estimator.loss!r} gives no probabilities; these do: {smooth}")


class ModelEstimator(Explaining, BaseEstimator):
    _saved_as: ClassVar[str]
    """The class that `load` gives back, also for a user's subclass."""
    _structure_names: ClassVar[tuple[str, ...]]
    """Those that its file may hold."""
    _saved_attributes: ClassVar[tuple[str, ...]] = ()
    _inputs: ClassVar[Any]
    _model: Model
    cost: Any
    decode: str
    n_jobs: int | None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _adopt(self, model: Model) -> None:
        self._model = model
        plain = np.array(model.labels)
        # NumPy would turn mixed labels into strings, and its strings lose trailing NULs.
        self.classes_ = (
            plain
            if plain.dtype.kind in "bif" and plain.tolist() == model.labels
            else np.array(model.labels, object)
        )

    def _examples(self, X: Any, *, reset: bool = False) -> Inputs:
        """Inputs without outputs. With `reset`, they are the first that the estimator sees."""
        return self._inputs(X)

    def _as_batch(self, x: Any) -> Any:
        return [x]

    def _labels_in(self, outputs: Inputs) -> list[Label]:
        """The distinct labels of users' outputs, checked and sorted."""
        return distinct_labels(outputs)

    def _numbered(self, outputs: Inputs, labels: list[Label]) -> Ints:
        """The code of each site of those outputs."""
        return number_labels(outputs.tokens, labels)

    def _numbered_with_unseen(self, outputs: Inputs, labels: list[Label]) -> Ints:
        """The same, where other labels get numbers after `labels`."""
        known = set(labels)
        unseen = [label for label in self._labels_in(outputs) if label not in known]
        return self._numbered(outputs, labels + unseen)

    @contextlib.contextmanager
    def _unchanged_on_error(self) -> Iterator[None]:
        """A fit that fails leaves the last model whole, with the attributes that describe it."""
        before = dict(vars(self))
        try:
            yield
        except InterruptedTraining:
            raise
        except BaseException:
            self.__dict__ = before
            raise

    def _fitted_model(self) -> Model:
        """The model under the current `decode` and `cost`, which may be changed after fitting."""
        check_is_fitted(self)
        return dataclasses.replace(self._model, cost=self._decision_cost(self._model))

    def _model_with_own_features(self) -> Model:
        model = self._fitted_model()
        if model.encoder.has_kernel:
            raise AttributeError("a model with a Kernel has no weight for each feature")
        return model

    def _coefficients(self) -> NDArray[np.float64]:
        """[label, feature], with sparse features first."""
        model = self._model_with_own_features()
        matrices = model.layout.to_matrices(model.weights)
        halves = [matrices[half] for half in ("sparse", "dense") if half in matrices]
        return np.vstack([half.toarray() if sparse.issparse(half) else half for half in halves]).T

    def _decision_cost(self, model: Model) -> NDArray[np.float64] | None:
        return cost_matrix(self.cost, model.labels) if self._decodes_by_cost() else None

    def _decodes_by_cost(self) -> bool:
        by_cost = arguments.choice("decode", self.decode, ("map", "min_cost")) == "min_cost"
        if by_cost and not hasattr(self, "predict_proba"):
            raise InputError(
                'decode="min_cost" needs probabilities, which only a smooth loss gives'
            )
        return by_cost

    def _check_decision_rule(self) -> None:
        """For a model whose training takes no cost."""
        check_cost(self.cost)
        if not self._decodes_by_cost() and not is_named(self.cost, "hamming"):
            raise InputError('cost would have no effect without decode="min_cost"')

    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write the model, its features and its arguments to one file.

        A file that is already there is replaced only once the new one is whole.
        `format="crfsuite"`, the default for a name that ends in .crfsuite, writes a tagger's
        weights for CRFsuite, or says why that format cannot express them.
        """
        model = self._fitted_model()
        estimator = {
            "class": self._saved_as,
            "arguments": {
                name: to_json(value) for name, value in self.get_params(deep=False).items()
            },
            "attributes": {
                name: to_json(vars(self)[name])
                for name in self._saved_attributes
                if name in vars(self)
            },
        }
        notes = model.notes | {"estimator": estimator}
        save_model(dataclasses.replace(model, notes=notes), path, format)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Like `structlearn.load`, for a file that must hold an estimator of this class."""
        return restore(path, [cls])

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model in its file format, which is compact and checked on loading."""
        state = dict(super().__getstate__())
        # What partial_fit remembers is laid out like the weights, zeros and all.
        if "_model" in state and state.get("_memory") is None:
            state["_model"] = model_to_bytes(state["_model"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from an earlier release lacks the arguments that were added since.
        parameters = inspect.signature(type(self).__init__).parameters.values()
        defaults = {own.name: own.default for own in parameters if own.default is not own.empty}
        super().__setstate__(defaults | state)
        if isinstance(state.get("_model"), bytes):
            self._model = model_from_bytes(state["_model"], "the pickled model")


def restore(path: str | Path, classes: list[type[Any]]) -> Any:
    model = load_model(path)
    try:
        saved = model.notes.pop("estimator")
        cls = next((cls for cls in classes if cls._saved_as == saved["class"]), None)
        if cls is None:
            expected = " or ".join(cls._saved_as for cls in classes)
            raise InputError(f"{path} holds a {saved['class']}, not a {expected}")
        if model.structure.name not in cls._structure_names:
            raise TypeError(f"a {cls._saved_as} cannot have the structure {model.structure.name}")
        known = cls._get_param_names()
        estimator = cls(
            **{
                name: from_json(value)
                for name, value in saved["arguments"].items()
                if name in known
            }
        )
        estimator._adopt(model)
        for name in cls._saved_attributes & saved["attributes"].keys():
            setattr(estimator, name, from_json(saved["attributes"][name]))
            if not isinstance(vars(estimator)[name], _ATTRIBUTE_TYPES.get(name, object)):
                raise TypeError(f"{name} has the wrong type")
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a valid model, or needs a newer structlearn ({error!r})"
        ) from None
    return estimator
