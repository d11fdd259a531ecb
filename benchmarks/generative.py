"""Baum-Welch beside hmmlearn, from the same start."""

import functools
import itertools
import logging
import time
import warnings

import numpy as np
from hmmlearn.hmm import CategoricalHMM, GaussianHMM
from sklearn.exceptions import ConvergenceWarning

from benchmarks.timing import report
from structlearn import HMM

_SYMBOLS = 20
_EMISSIONS = [("categorical", 1), ("diag", 1), ("diag", 5), ("full", 5)]


def problem(kind, width, n_states, n_tokens, seed=0):
    """Tokens from states that last ten steps on average, and parameters to start from."""
    rng = np.random.default_rng(seed)
    states = rng.integers(n_states, size=n_tokens)[np.cumsum(rng.random(n_tokens) < 0.1) - 1]
    start = {
        "startprob": rng.dirichlet(np.full(n_states, 5)),
        "transmat": rng.dirichlet(np.full(n_states, 5), n_states),
    }
    if kind == "categorical":
        bounds = rng.dirichlet(np.ones(_SYMBOLS), n_states).cumsum(axis=1)
        tokens = (rng.random((n_tokens, 1)) > bounds[states, :-1]).sum(axis=1, keepdims=True)
        return tokens, start | {"emissionprob": rng.dirichlet(np.full(_SYMBOLS, 5), n_states)}
    means = rng.normal(size=(n_states, width))
    covars = np.ones(means.shape) if kind == "diag" else np.tile(np.eye(width), (n_states, 1, 1))
    start |= {"means": means + rng.normal(size=means.shape) / 2, "covars": covars}
    return means[states] + rng.normal(size=(n_tokens, width)), start


def fit_ours(kind, sequences, start, n_iter):
    covariances = {} if kind == "categorical" else {"covariance_type": kind}
    hmm = HMM(init=start, alpha=0, max_iter=n_iter, tol=0, n_jobs=1, **covariances)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        return hmm.fit(sequences)


def fit_theirs(kind, sequences, start, n_iter):
    shared = {"n_iter": n_iter, "tol": -np.inf, "init_params": "", "implementation": "scaling"}
    n_states = len(start["startprob"])
    hmm = (
        CategoricalHMM(n_states, **shared)
        if kind == "categorical"
        else GaussianHMM(n_states, kind, covars_prior=0, **shared)
    )
    for name, value in start.items():
        setattr(hmm, f"{name}_", (value[0] if (kind, name) == ("tied", "covars") else value).copy())
    return hmm.fit(np.concatenate(sequences), list(map(len, sequences)))


def _per_iteration(fit, n_iter):
    """In CPU seconds, the least of three tries, and the whole of `fit` included."""
    seconds = []
    for _ in range(3):
        started = time.process_time()
        fitted = fit(n_iter)
        seconds.append(time.process_time() - started)
    return min(seconds) / n_iter, fitted


def hmmlearn(n_iter=50):
    """Against its implementation "scaling", which is about three times as fast as its default."""
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)  # It reports changes in rounding.
    for (n_tokens, length), n_states, (kind, width) in itertools.product(
        ((100_000, 100_000), (10_000, 100)), (2, 4, 10), _EMISSIONS
    ):
        tokens, start = problem(kind, width, n_states, n_tokens)
        sequences = np.split(tokens, n_tokens // length)
        ours, fitted = _per_iteration(functools.partial(fit_ours, kind, sequences, start), n_iter)
        theirs, peer = _per_iteration(functools.partial(fit_theirs, kind, sequences, start), n_iter)
        difference = abs(fitted.objective_ + peer.score(tokens, list(map(len, sequences))))
        report(
            f"{kind} of {width}, {n_states} states, {len(sequences):,} x {length:,} tokens",
            f"{ours * 1e3:6.2f} ms {theirs / ours:5.1f}x  likelihoods differ by {difference:.0e}",
        )
