"""The two methods by which any estimator explains itself."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from structlearn import arguments
from structlearn._arrays import Ints
from structlearn.data.inputs import describe
from structlearn.errors import InputError
from structlearn.explaining.results import Explanation, Inspection
from structlearn.explaining.shares import Explainer
from structlearn.explaining.weights import inspect_model
from structlearn.model import Model


class Explaining:
    _saved_as: ClassVar[str]
    _fitted_model: Callable[..., Model]
    _as_batch: Callable[..., Any]
    _examples: Callable[..., Any]
    _labels_in: Callable[..., Any]
    _numbered: Callable[..., Ints]
    _read: Callable[..., Any]

    def inspect(self, top: int = 10, *, label: Any = None, containing: str = "") -> Inspection:
        """The `top` highest and lowest weights of each label, and of the transitions.

        `label` keeps the weights of one label, and `containing` those of the features whose names
        have that text. The result displays itself in a terminal or a notebook.
        """
        model, top = self._fitted_model(), arguments.count("top", top)
        if not isinstance(containing, str):
            raise InputError(f"containing must be a string, not {describe(containing)}")
        return inspect_model(model, self._saved_as, top, label, containing)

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
            inputs = self._examples(batch)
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
        for label in self._labels_in(outputs):
            if label not in model.labels:
                raise InputError(f"the model has no label {label!r}, so that output has no score")
        return self._numbered(outputs, model.labels)


@contextlib.contextmanager
def _as_one_example(reading: str) -> Iterator[None]:
    """The readers' messages speak of lists of examples."""
    try:
        yield
    except InputError as error:
        raise InputError(
            f"explain takes one example, which it reads as {reading}: {error}"
        ) from None
