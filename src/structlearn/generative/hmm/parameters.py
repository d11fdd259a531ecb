"""An HMM's probabilities, means and covariances: read from its weights, and written to them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from structlearn.data.inputs import Sequences, describe
from structlearn.errors import InputError
from structlearn.features.base import Encoder
from structlearn.features.expansion import TemplateEncoder
from structlearn.features.gaussian import GaussianEncoder
from structlearn.features.rescaled import RescaledEncoder
from structlearn.features.symbols import SymbolEncoder
from structlearn.generative import counting, gaussians
from structlearn.generative.counting import Matrix
from structlearn.generative.hmm.estimates import Tables
from structlearn.model import Model

_KEYS = ("startprob", "transmat", "means", "covars", "emissionprob")


def moves(model: Model) -> Matrix:
    """The probabilities [state or start, next state], given that the sequence goes on."""
    weights = Tables.of(model, model.weights)
    scores = np.vstack([weights.transitions, weights.boundaries[0]])
    return softmax(scores - _on_arrival(model.encoder, weights.emissions), axis=1)


def endings(model: Model) -> Matrix:
    """Each state's probability of ending the sequence, or 0 if the model has no ends."""
    scores = Tables.of(model, model.weights).boundaries[1]
    return np.exp(scores) * scores.any()


def moments(model: Model) -> tuple[Matrix, Matrix]:
    if not isinstance(model.encoder, GaussianEncoder):
        raise AttributeError("only Gaussian emissions have means and covariances")
    return gaussians.from_weights(model.encoder, model.layout.to_matrices(model.weights)["dense"])


def emission_table(model: Model) -> tuple[list[Any], Matrix]:
    """The symbols, words or counted features, and their probabilities [state, symbol]."""
    encoder, weights = model.encoder, Tables.of(model, model.weights).emissions
    if isinstance(encoder, SymbolEncoder):
        return encoder.symbols, np.exp(weights[:-1].T)
    halves = [half for half in ("sparse", "dense") if half in encoder.widths()]
    names = [name for half in halves for name in encoder.column_names(half)]
    if isinstance(encoder, GaussianEncoder):
        counted = np.setdiff1d(np.arange(encoder.widths().get("sparse", 0)), encoder.lifted)
        if not len(counted):
            raise AttributeError("Gaussian emissions have means_ and covars_, and no symbols")
        return [names[at] for at in counted], np.exp(weights[counted].T)
    if isinstance(encoder, TemplateEncoder) and encoder.words_only:
        names = sorted(name.removeprefix("word=") for name in names if name.startswith("word="))
        weights = encoder.encode(Sequences([names])).to_matrix() @ weights
    elif isinstance(encoder, RescaledEncoder):
        weights = -np.logaddexp(0, -weights)
    return names, np.exp(weights.T)


def _on_arrival(encoder: Encoder, weights: Matrix) -> Matrix | float:
    """The log-probability that all Bernoulli features are off. It is part of the transitions."""
    return -np.logaddexp(0, weights).sum(axis=0) if isinstance(encoder, RescaledEncoder) else 0.0


def read_init(init: Any) -> dict[str, Matrix]:
    """Checks the argument `init`. Its keys may end in an underscore, as the attributes do."""
    if not isinstance(init, Mapping | None):
        raise InputError(f"init must be None or a dict of arrays, not {describe(init)}")
    given = {}
    for key, value in (init or {}).items():
        if (name := str(key).removesuffix("_")) not in _KEYS:
            raise InputError(f"init has the key {key!r}, which is none of {', '.join(_KEYS)}")
        try:
            given[name] = np.atleast_1d(np.array(value, float))
        except (TypeError, ValueError):
            given[name] = np.array([np.nan])
        if not (given[name].size and np.isfinite(given[name]).all()):
            raise InputError(f"init[{key!r}] must be an array of numbers, not {describe(value)}")
    return given


def implied_covariance_type(covars: Matrix) -> str:
    return "full" if covars.ndim == 3 and np.triu(covars, 1).any() else "diag"


def possible_moves(given: dict[str, Matrix], n_states: int) -> Matrix:
    """[state or start, state]. A probability that is given as 0 stays 0."""
    possible = np.ones((n_states + 1, n_states))
    if "transmat" in given:
        possible[:-1] = _probabilities(given, "transmat", (n_states, n_states)) > 0
    if "startprob" in given:
        possible[-1] = _probabilities(given, "startprob", (n_states,)) > 0
    return possible


def with_given(weights: Tables, given: dict[str, Matrix], encoder: Encoder) -> Tables:
    """The weights, with the parameters that the user gave written over them."""
    if not given:
        return weights
    emitted, transitions, boundaries = (table.copy() for table in weights)
    if given.keys() & {"means", "covars"}:
        if not isinstance(encoder, GaussianEncoder):
            raise InputError('init has means or covars, which need distribution="gaussian"')
        dense = emitted[-encoder.widths()["dense"] :]
        dense[:] = _gaussian_weights(dense, given, encoder)
    if "emissionprob" in given:
        if not isinstance(encoder, SymbolEncoder):
            raise InputError('init has emissionprob, which needs distribution="categorical"')
        table = _probabilities(given, "emissionprob", emitted[:-1].T.shape)
        emitted[:-1], emitted[-1] = counting.log_ratio(table.T, 1.0), counting.IMPOSSIBLE
    on_arrival = _on_arrival(encoder, emitted)
    if "transmat" in given:
        going_on = 1 - np.exp(boundaries[1]) * boundaries[1].any()
        transitions = counting.log_ratio(given["transmat"] * going_on[:, None], 1.0) + on_arrival
    if "startprob" in given:
        boundaries[0] = counting.log_ratio(given["startprob"], 1.0) + on_arrival
    return Tables(emitted, transitions, boundaries)


def _gaussian_weights(
    weights: Matrix, given: dict[str, Matrix], encoder: GaussianEncoder
) -> Matrix:
    means, covariances = gaussians.from_weights(encoder, weights)
    n_states, width = means.shape
    if len(constant := np.flatnonzero(encoder.scales == 0)):
        raise InputError(f"init cannot describe column {constant[0]} of X, which is constant")
    if "means" in given:
        means = _shaped(given, "means", means.shape)
    if "covars" in given and given["covars"].ndim == 3:
        covariances = _shaped(given, "covars", covariances.shape)
    elif "covars" in given:
        covariances = _shaped(given, "covars", (n_states, width))[:, None] * np.eye(width)
    varying, scales = encoder.varying, encoder.scales[encoder.varying]
    covariances = covariances[:, varying[:, None], varying] / np.outer(scales, scales)
    is_symmetric = np.allclose(covariances, covariances.transpose(0, 2, 1))
    if not is_symmetric or (np.linalg.eigvalsh(covariances) <= 0).any():
        raise InputError("init['covars'] must be symmetric and positive definite")
    spreads = covariances if encoder.full else covariances.diagonal(0, 1, 2)
    return gaussians.to_weights(encoder, (means - encoder.centres)[:, varying] / scales, spreads)


def _shaped(given: dict[str, Matrix], key: str, shape: tuple[int, ...]) -> Matrix:
    """Checks the shape. With a single measurement, the last axis may be left out."""
    value = given[key][:, None] if given[key].ndim == 1 and shape[1:] == (1,) else given[key]
    if value.shape != shape:
        raise InputError(f"init[{key!r}] must have shape {shape}, not {given[key].shape}")
    return value


def _probabilities(given: dict[str, Matrix], key: str, shape: tuple[int, ...]) -> Matrix:
    table = _shaped(given, key, shape)
    if table.min() < 0 or not np.allclose(table.sum(axis=-1), 1):
        raise InputError(f"init[{key!r}] must hold probabilities, and each row must sum to 1")
    return table
