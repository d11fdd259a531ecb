"""What all estimators share: their task, the fitted model, and its way to files and pickles."""

import contextlib
import dataclasses
import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, dataclass_transform

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

import structlearn
from structlearn import arguments
from structlearn._arrays import Ints
from structlearn.data.inputs import Inputs, describe
from structlearn.data.labelled import Labelled
from structlearn.errors import InputError
from structlearn.explaining.results import Explanation, Inspection
from structlearn.explaining.shares import Explainer
from structlearn.explaining.weights import inspect_model
from structlearn.features.attaching import attach, functions_of
from structlearn.losses import LOSSES
from structlearn.model import Model
from structlearn.storage.model_file import load_model, model_from_bytes, model_to_bytes, save_model
from structlearn.tasks.base import Task
from structlearn.tasks.registry import task_of
from structlearn.tasks.saved_values import from_json, to_json

_ATTRIBUTE_TYPES = {"n_features_in_": int, "feature_names_in_": np.ndarray}
"""Of those saved attributes that prediction reads."""

E = TypeVar("E", bound="ModelEstimator")


@dataclass_transform(eq_default=False)
def with_arguments(cls: type[E]) -> type[E]:
    """Writes `__init__` from the class's annotations and its bases', as `dataclass` does.

    The estimator must not be a dataclass itself: Dask, for one, would take two with the same
    arguments for the same model, and rebuild them without their weights.
    """
    annotations = inspect.get_annotations(cls)
    defaults = {name: vars(cls)[name] for name in annotations if name in vars(cls)}
    fields = type(cls.__name__, (cls._arguments,), defaults | {"__annotations__": annotations})
    cls._arguments = dataclasses.dataclass(fields)
    cls.__init__ = vars(fields)["__init__"]  # type: ignore[method-assign]
    return cls


class InterruptedTraining(KeyboardInterrupt):
    """Ctrl-C, after which the estimator holds the weights so far."""


def is_probabilistic(estimator: Any) -> bool:
    if estimator.__structlearn_task__().gives_probabilities():
        return True
    smooth = ", ".join(name for name, loss in LOSSES.items() if loss.smooth)
    raise AttributeError(f"loss={estimator.loss!r} gives no probabilities; these do: {smooth}")


class ModelEstimator(BaseEstimator):
    _task_class: ClassVar[type[Task]]
    _arguments: ClassVar[type] = object
    _saved_attributes: ClassVar[tuple[str, ...]] = ()
    _model: Model
    n_jobs: int | None

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __structlearn_task__(self) -> Task:
        """Its kind of output, under its current arguments."""
        return self._task_class.of(self)

    def __structlearn_model__(self) -> Model:
        """The fitted model as `save` writes it, with the estimator's description in its notes."""
        model = self._fitted_model()
        # A user's subclass may fix some of our arguments, and so leave them out of its own.
        ours = {name: getattr(self, name) for name in inspect.signature(self._arguments).parameters}
        given = ours | self.get_params(deep=False)
        estimator = {
            "class": self._task_class.estimator,
            "arguments": {name: to_json(given[name]) for name in sorted(given)},
            "attributes": {
                name: to_json(vars(self)[name])
                for name in self._saved_attributes
                if name in vars(self)
            },
        }
        return dataclasses.replace(model, notes=model.notes | {"estimator": estimator})

    def _check_arguments(self) -> None:
        self.__structlearn_task__().check()

    def _generative_twin(self) -> "ModelEstimator":
        """Its counterpart under the joint log loss, on the same features."""
        raise InputError(f"a {self._task_class.estimator} has no model with the joint loss")

    def _inputs(self, X: Any, *, reset: bool = False) -> Inputs:
        """With `reset`, they are the first that the estimator sees."""
        return self.__structlearn_task__().inputs(X)

    def _read(self, X: Any, y: Any, suffix: str = "", *, reset: bool = False) -> Labelled:
        return self.__structlearn_task__().read(X, y, suffix, None if reset else self._model)

    def _as_batch(self, x: Any) -> Any:
        return [x]

    def _adopt(self, model: Model) -> None:
        self._model = model
        plain = np.array(model.labels)
        # NumPy would turn mixed labels into strings, and its strings lose trailing NULs.
        self.classes_ = (
            plain
            if plain.dtype.kind in "bif" and plain.tolist() == model.labels
            else np.array(model.labels, object)
        )

    def _holding(self, model: Model) -> Self:
        """A shallow copy with another model. `copy` would write and read the whole of this one."""
        other: Any = object.__new__(type(self))
        other.__dict__.update(vars(self))
        other._adopt(model)
        return other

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

    def _fitted(self) -> tuple[Task, Model]:
        if not self.__sklearn_is_fitted__():
            check_is_fitted(self)
        task = self.__structlearn_task__()
        return task, task.deciding(self._model)

    def _fitted_model(self) -> Model:
        return self._fitted()[1]

    def _model_with_named_weights(self) -> Model:
        model = self._fitted_model()
        if model.encoder.has_kernel:
            raise AttributeError("a model with a Kernel has no weight for each feature")
        return model

    def _coefficients(self) -> NDArray[np.float64]:
        """[label, feature], with sparse features first."""
        model = self._model_with_named_weights()
        matrices = model.layout.to_matrices(model.weights)
        halves = [matrices[half] for half in ("sparse", "dense") if half in matrices]
        return np.vstack([half.toarray() if sparse.issparse(half) else half for half in halves]).T

    def inspect(self, top: int = 10, *, label: Any = None, containing: str = "") -> Inspection:
        """The `top` highest and lowest weights of each label, and of the transitions.

        `label` keeps the weights of one label, and `containing` those of the features whose names
        have that text. The result displays itself in a terminal or a notebook.
        """
        model, top = self._fitted_model(), arguments.count("top", top)
        if not isinstance(containing, str):
            raise InputError(f"containing must be a string, not {describe(containing)}")
        return inspect_model(model, self._task_class.estimator, top, label, containing)

    def explain(self, x: Any, y: Any = None, *, against: Any = None, top: int = 5) -> Explanation:
        """Each feature's share in the score of one example's prediction, or of its output `y`.

        With `against`, another output, the shares sum to the lead over that one. The result holds
        all the shares, and displays the `top` largest of each token or other part.
        """
        model, top = self._fitted_model(), arguments.count("top", top)
        if model.encoder.reads_tables and isinstance(x, Mapping) and not sparse.issparse(x):
            batch = {name: cell if np.ndim(cell) else [cell] for name, cell in x.items()}
        else:
            batch = self._as_batch(x)
        with _as_one_example("X = [x]"):
            inputs = self._inputs(batch)
        if len(inputs) != 1:
            raise InputError(f"explain takes one example, not {len(inputs):,}")
        explainer = Explainer(model, inputs)
        output, other = (
            None if given is None else self._codes_of(model, batch, given) for given in (y, against)
        )
        return explainer.explain(0, top, output, other)

    def _codes_of(self, model: Model, batch: Any, y: Any) -> Ints:
        with _as_one_example("X = [x] and y = [output]"):
            outputs = self._read(batch, [y]).outputs
        return self.__structlearn_task__().known_codes(model, outputs)

    def save(self, path: str | Path, format: str | None = None) -> None:
        """Write the model, its features and its arguments to one file.

        A file that is already there is replaced only once the new one is whole.
        `format="crfsuite"`, the default for a name that ends in .crfsuite, writes a tagger's
        weights for CRFsuite, or says why that format cannot express them.
        """
        save_model(self.__structlearn_model__(), path, format)

    @classmethod
    def load(cls, path: str | Path, *, features: Any = None) -> Self:
        """Like `structlearn.load`, for a file that must hold an estimator of this class."""
        return restore(path, cls, features=features)

    def _attach(self, structure: Any, path: str | Path) -> None:
        """Take the user's code, which a file does not hold."""
        if structure is not None:
            raise InputError(f"{path} holds a {type(self).__name__}, which takes no structure")

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the model in its file format, which is compact and checked on loading."""
        state = dict(super().__getstate__())
        # What partial_fit remembers is laid out like the weights, zeros and all.
        if "_model" in state and state.get("_memory") is None:
            if functions := functions_of(state["_model"].encoder):
                state["_functions"] = functions
            state["_model"] = model_to_bytes(state["_model"])
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)  # An argument that an old pickle lacks has its class's default.
        if isinstance(state.get("_model"), bytes):
            self._model = model_from_bytes(state["_model"], "the pickled model")
            attach(self._model.encoder, self.__dict__.pop("_functions", None), "the pickled model")


def load(path: str | Path, structure: Any = None, *, features: Any = None) -> Any:
    """The fitted estimator that `save` or `structlearn train` wrote. No code in the file is run.

    Nor does the file hold any, so a `StructuredPredictor` needs its `structure` given again, and
    `features` takes the functions that were among a model's features. It also takes its
    `Embeddings`, if their source has moved.
    A model that CRFsuite wrote opens as a `SequenceTagger`.
    """
    return restore(path, None, structure, features)


def restore(path: str | Path, cls: Any, structure: Any = None, features: Any = None) -> Any:
    """With no `cls`, as the class that the file names."""
    model = load_model(path)
    name, saved = task_of(model, path).estimator, model.notes.pop("estimator")
    cls = cls or getattr(structlearn, name)
    if cls._task_class.estimator != name:
        raise InputError(f"{path} holds a {name}, not a {cls._task_class.estimator}")
    try:
        known = saved["arguments"].keys() & cls._get_param_names()
        estimator = cls(**{key: from_json(saved["arguments"][key]) for key in known})
        estimator._adopt(model)
        for key in cls._saved_attributes & saved["attributes"].keys():
            setattr(estimator, key, from_json(saved["attributes"][key]))
            if not isinstance(vars(estimator)[key], _ATTRIBUTE_TYPES.get(key, object)):
                raise TypeError(f"{key} has the wrong type")
    except InputError:
        raise
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"{path} is not a valid model, or needs a newer structlearn ({error!r})"
        ) from None
    estimator._attach(structure, path)
    saved_features = getattr(estimator, "features", None)
    for encoder in model.encoders():
        placed = attach(encoder, features, path, saved_features)
    if placed:
        if isinstance(saved_features, list | tuple):
            estimator.features = [placed.get(*item) for item in enumerate(saved_features)]
        else:
            estimator.features = placed.get(0, saved_features)
    return estimator


@contextlib.contextmanager
def _as_one_example(reading: str) -> Iterator[None]:
    """The readers' messages speak of lists of examples."""
    try:
        yield
    except InputError as error:
        raise InputError(
            f"explain takes one example, which it reads as {reading}: {error}"
        ) from None
