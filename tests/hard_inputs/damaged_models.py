"""Seeded damage to the saved models, and what becomes of each file."""

import contextlib
import copy
import functools
import hashlib
import json
import math
import warnings
from pathlib import Path

import numpy as np

from structlearn import Graph, load
from structlearn.errors import InputError
from structlearn.storage import container
from tests.custom.users import Classes, NamedClasses
from tests.hard_inputs.damage import damaged_bytes

MODELS = sorted((Path(__file__).parent.parent / "saved_models").rglob("*.model"))
_STRUCTURES = {"v1-classes": Classes(), "v1-namedclasses": NamedClasses()}
_ODD = [None, True, False, -1, 0, 1, 2, 9, 0.5, 10**4, 2**31, 2**40, 10**30, math.nan, math.inf]
_ODD += ["", "x", "\ud800", [], [[]], [-1], [[0, 99]], {}, np.zeros(0), np.ones((2, 2), np.int32)]


@functools.cache
def _content(path):
    return container.unpack(path.read_bytes(), path.name)


def places(value, place=()):
    """Every path into nested values, but only the ends of a long list."""
    keys = []
    if isinstance(value, dict):
        keys = list(value)
    elif isinstance(value, list):
        keys = sorted({0, 1, len(value) - 1} & {*range(len(value))})
    for key in keys:
        yield (*place, key)
        yield from places(value[key], (*place, key))


def _at(value, place):
    return functools.reduce(lambda held, key: held[key], place, value)


@functools.cache
def _values_in_other_models(key):
    contents = map(_content, MODELS)
    found = [
        _at(content, place) for content in contents for place in places(content) if place[-1] == key
    ]
    return found or _ODD


def _near(value, rng):
    """Values that are only a little wrong, and so get past the first checks."""
    if isinstance(value, np.ndarray):
        shapes = [value[:-1], value[..., :-1], value[..., :-8], value[..., :0], value.T]
        shapes += [value[None], value.ravel(), np.concatenate([value, value], -1), value[::-1]]
        types = [value.astype(dtype) for dtype in ("<f8", "<i4", "<i8", "|u1")]
        spoilt = [value.copy() for _ in range(6)]
        for array, entry in zip(spoilt, [-1, 0, 255, 2**31 - 1, math.nan, 1e99], strict=True):
            if value.size:
                array.flat[rng.integers(value.size)] = np.array(entry).astype(value.dtype)
        return [*shapes, *types, *spoilt, value.tolist()]
    if isinstance(value, list):
        return [value[1:], value[:-1], value[::-1], value + value[:1], value * 2, [value]]
    if isinstance(value, int | float):
        return [value + 1, value - 1, value * 8, -value, float(value), str(value)]
    return [value[:-1], value * 2, [value]] if isinstance(value, str) else _ODD


def _with_wrong_content(path, rng, favoured):
    content = copy.deepcopy(_content(path))
    # An estimator's arguments have the most places and matter least, so choose by steps.
    section = rng.choice([*content, *favoured * (9 // len(favoured))]).item()
    choices = [place for place in places(content) if place[0] == section]
    start = choices[rng.choice([i for i, place in enumerate(choices) if len(place) <= 2])]
    choices = [place for place in choices if place[: len(start)] == start]
    *parents, key = place = choices[rng.integers(len(choices))]
    holder = _at(content, parents)
    if rng.random() < 0.05:
        del holder[key]
        return container.pack(content), f"without {place}"
    with np.errstate(invalid="ignore"):
        values = (_ODD, _near(holder[key], rng), _values_in_other_models(key))[rng.integers(3)]
    holder[key] = values[rng.integers(len(values))]
    return container.pack(content), f"{place} = {holder[key]!r:.80}"


def damaged_model(path, rng, favoured=("encoder", "structure", "tables")):
    """The bytes, what was done, and whether they have the checksum of their new content."""
    kind = rng.random()
    if kind > 0.3:
        return *_with_wrong_content(path, rng, favoured), True
    if kind > 0.2:
        body, change = damaged_bytes(path.read_bytes()[:-32], rng)
        return body + hashlib.sha256(body).digest(), f"{change}, with a new checksum", True
    return *damaged_bytes(path.read_bytes(), rng), False


def _use(estimator, X, folder):
    """Every way to predict. Each may refuse, but what it gives must be well formed."""
    with contextlib.suppress(InputError):
        estimator.inspect(3)
    if type(estimator).__name__ == "GraphLabeler":
        X = [Graph(**graph) if isinstance(graph, dict) else graph for graph in X]
    assert len(estimator.predict(X)) == len(next(iter(X.values())) if isinstance(X, dict) else X)
    if isinstance(X, list):  # One example may take a path of its own.
        assert repr(estimator.predict(X[:1])[0]) == repr(estimator.predict(X)[0])
    for method in ("predict_proba", "predict_nbest", "sample"):
        with contextlib.suppress(InputError):
            found = getattr(estimator, method)(X) if hasattr(estimator, method) else []
            for table in found if method == "predict_proba" else ():
                assert ((table >= 0) & (table <= 1 + 1e-6)).all(), "these are not probabilities"
    estimator.save(folder / "again")
    again = load(folder / "again", getattr(estimator, "structure", None))
    assert repr(again.predict(X)) == repr(estimator.predict(X)), "saving changed its predictions"


def try_model(path, seed, folder):
    """Returns "refused" or "read". Any exception is a fault, and says how to repeat it."""
    data, change, sealed = damaged_model(path, np.random.default_rng([seed, *path.name.encode()]))
    (folder / "damaged").write_bytes(data)
    X = json.loads(path.with_suffix(".json").read_text("utf-8"))["X"]
    try:
        with warnings.catch_warnings(action="ignore"):
            estimator = load(folder / "damaged", _STRUCTURES.get(path.stem))
            assert sealed or data == path.read_bytes(), "an altered file was read"
            _use(estimator, X, folder)
    except InputError:
        return "refused"
    except Exception as error:
        if "In the structure's" in "".join(getattr(error, "__notes__", ())):
            return "refused"  # By the user's code, which a sound model of other features upsets.
        error.add_note(f"{path.name}, seed {seed}: {change}")
        raise
    return "read"
