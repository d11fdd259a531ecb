"""Models of a user's structure: their code, their units, and what a file remembers of them."""

import dataclasses
from typing import Any

import numpy as np

from structlearn._arrays import Floats, padded, starts_of
from structlearn.errors import InputError
from structlearn.features.custom import CustomEncoder
from structlearn.features.values import warn_of_large_values
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows, SparseRows
from structlearn.linear.tied import TiedTable
from structlearn.model import Model
from structlearn.solvers.plan import TrainingPlan
from structlearn.structures.custom import FEATURES, Custom
from structlearn.structures.custom.columns import Columns, Vector
from structlearn.structures.custom.examples import Examples

_LARGEST_FOR_MARGINS, _HOPELESS = 10.0, 100.0
"""Beside a larger feature the solvers of the hinge are slow, and beside the second they fail."""


class _JointTable(TiedTable):
    """Tells solvers the sizes of the gold outputs' features, by which they scale their steps."""

    def __init__(self, width: int, gold: SparseRows) -> None:
        super().__init__(FEATURES, (1, width), padded(width))
        self._gold = gold

    def statistics(self, rows: Rows, row_weights: Floats) -> tuple[Floats, Floats]:
        return self._gold.statistics(row_weights)

    def row_products(self, rows: Rows) -> tuple[Floats, float]:
        return self._gold.squared_norms(), 0.0


def custom_of(model: Model) -> Custom:
    """A file may hold any structure and tables, and kernels trust their sizes."""
    if not isinstance(model.structure, Custom) or list(model.layout.tables) != [FEATURES]:
        raise TypeError("the structure is not a user's")
    if model.layout.tables[FEATURES].group != FEATURES:
        raise TypeError("the weights do not fit the structure")
    return model.structure


def columns_of(model: Model) -> Columns:
    return custom_of(model).examples.columns


def training_layout(examples: Examples, width: int) -> Layout:
    """For examples that have their gold outputs."""
    columns, values = zip(*gold_features(examples), strict=True)
    gold = SparseRows(
        starts_of(list(map(len, columns))),
        np.concatenate(columns).astype(np.int32),
        np.concatenate(values),
        padded(width),
    )
    warn_of_large_values(CustomEncoder(examples), Rows(np.arange(len(columns) + 1), gold))
    return Layout({FEATURES: _JointTable(width, gold)})


def gold_features(examples: Examples) -> list[Vector]:
    return [examples.outputs[example.gold].features for example in examples.items]


def divisors_for(features: list[Vector], plan: TrainingPlan) -> Floats:
    """Units for joint features that are too large for the solver. Empty if none is."""
    is_rule = plan.solvers[0].units == "standard"
    if plan.solvers[0].units == "given" or (plan.loss.smooth and not is_rule):
        return np.zeros(0)
    columns, values = map(np.concatenate, zip(*features, strict=True))
    sizes = np.sqrt(np.bincount(columns, values**2) / np.maximum(np.bincount(columns), 1))
    # Whole numbers count an output's parts, whose scores must stay comparable.
    is_measure = np.bincount(columns, values % 1 != 0) > 0
    limit = _LARGEST_FOR_MARGINS if plan.default_penalty else _HOPELESS
    if not (sizes > np.where(is_measure, limit, _HOPELESS)).any():
        return np.zeros(0)
    return np.maximum(sizes / (1.0 if is_rule else _LARGEST_FOR_MARGINS), 1.0)


def with_code(model: Model, structure: Any) -> Model:
    """A copy for one call, which holds no examples yet. With None, the model as it is kept."""
    examples, width = Examples(structure, columns_of(model)), custom_of(model).width
    return dataclasses.replace(
        model,
        structure=Custom.of(width, examples),
        encoder=CustomEncoder(None if structure is None else examples),
        layout=Layout({FEATURES: TiedTable(FEATURES, (1, width), padded(width))}),
    )


def description(structure: Any) -> dict[str, Any]:
    """Its name, and those of its declared parameters that are plain values."""
    parameters = {}
    if hasattr(structure, "get_params"):
        parameters = structure.get_params(deep=False)
    elif dataclasses.is_dataclass(structure):
        parameters = {
            f.name: getattr(structure, f.name) for f in dataclasses.fields(structure) if f.init
        }
    name = getattr(structure, "saved_as", getattr(structure, "__name__", type(structure).__name__))
    plain = {key: _written(value) for key, value in parameters.items()}
    return {"name": str(name), "parameters": {key: text for key, text in plain.items() if text}}


def _written(value: Any) -> str | None:
    """In one form for equal values. None for what has no lasting written form."""
    value = value.tolist() if isinstance(value, np.generic) else value
    if isinstance(value, list | tuple):
        items = [_written(item) or "" for item in value]
        return f"[{', '.join(items)}]" if all(items) else None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return repr(value) if value is None or isinstance(value, str | int | float) else None


def check_match(saved: Any, structure: Any, path: object) -> None:
    try:
        name, parameters = saved["name"], {k: str(v) for k, v in saved["parameters"].items()}
    except (AttributeError, KeyError, TypeError):
        raise InputError(f"{path} is not a valid model: it does not name its structure") from None
    if structure is None or isinstance(structure, type):
        listed = ", ".join(f"{key}={text:.60}" for key, text in parameters.items())
        raise InputError(
            f"{path} holds a StructuredPredictor, but not its structure's code. In Python, use "
            f"structlearn.load(path, structure={name}({listed or '...'}))."
        )
    given = description(structure)
    if given["name"] != name:
        raise InputError(
            f"{path} was trained with the structure {name}, not {given['name']}. If that is the "
            f"same one renamed, give it the attribute saved_as = {name!r}."
        )
    for key, text in given["parameters"].items():
        if parameters.get(key, text) != text:
            raise InputError(
                f"{path} was trained with {name}'s {key}={parameters[key]:.200}, not {text:.200}. "
                "Load it with that value; set_params can change the structure afterwards."
            )
