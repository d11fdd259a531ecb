"""The expectation step of Baum-Welch: from weights to the log-likelihood and expected counts."""

import math

import numpy as np

from structlearn._arrays import LANES, Floats, aligned_zeros
from structlearn._importing import sparse
from structlearn.features.symbols import SymbolEncoder
from structlearn.generative.counting import Matrix
from structlearn.generative.emissions import Emissions
from structlearn.generative.hmm.estimates import Tables, first_and_last_tokens
from structlearn.linear.rows import Rows
from structlearn.losses.cost import Cost
from structlearn.losses.joint import JointLikelihood
from structlearn.model import Model
from structlearn.objective.objective import Objective, Penalty, TrainingSet
from structlearn.structures.chain.stretches import FLOOR, TRUSTED, Stretches

_FEW_STATES = 32
"""With more states the chain's kernels are faster, as they fill their vectors and use threads."""


def joint_objective(model: Model, training: TrainingSet, n_jobs: int | None) -> Objective:
    loss = JointLikelihood(Cost(None))
    return Objective(model.structure, model.layout, training, loss, Penalty(), n_jobs)


def log_likelihoods(model: Model, rows: Rows) -> Floats:
    """log p(x) of each sequence."""
    values, unknown = np.zeros(len(rows.lengths)), np.full(rows.example_starts[-1], -1, np.int32)
    with joint_objective(model, TrainingSet(rows, unknown, values + 1), 1) as objective:
        for example in objective.examples.tolist():
            space = objective.team.spaces[0]
            values[example] = objective.evaluate(example, model.weights, 1.0, 0.0, space)
    return values


class Expectation:
    """Uses `Stretches` where they apply and are accurate, else the gradient of the joint loss."""

    def __init__(self, model: Model, objective: Objective, emissions: Emissions) -> None:
        self._model, self._objective = model, objective
        self._quick: _ByStretches | None = None
        is_plain = objective.gold.max() < 0 and (objective.sample_weight == 1).all()
        if is_plain and len(model.labels) <= _FEW_STATES:
            if emissions.rows.sparse is None and emissions.distribution != "bernoulli":
                self._quick = _Measured(emissions.rows, len(model.labels))
            elif emissions.back_off or isinstance(emissions.encoder, SymbolEncoder):
                self._quick = _Symbolic(emissions.rows, len(model.labels))

    def __call__(self, weights: Tables) -> tuple[float, Tables]:
        if self._quick is not None and (found := self._quick(weights)) is not None:
            return found
        counts = aligned_zeros(self._model.layout.size)
        likelihood = self._objective.losses_and_gradient(weights.as_vector(self._model), counts)
        return likelihood, Tables.of(self._model, counts)


class _ByStretches:
    def __init__(self, rows: Rows, n_states: int) -> None:
        starts = rows.example_starts
        self._stretches = stretches = Stretches(starts, n_states)
        self._edges = list(map(stretches.places, first_and_last_tokens(rows)))
        self._products = np.ones(-(-stretches.n_steps // 8) * LANES)
        # Each token of the padding is a sequence in which every state has a factor of 1.
        self._of_padding = (stretches.n_steps * LANES - starts[-1]) * math.log(n_states)

    def __call__(self, weights: Tables) -> tuple[float, Tables] | None:
        """None if the probabilities are too extreme."""
        stretches, peaks = self._stretches, self._emit(weights.emissions)
        transitions, boundaries = np.exp(weights.transitions), np.exp(weights.boundaries)
        for places, factors in zip(self._edges, boundaries, strict=True):
            stretches.scale_at(places, factors)
        raised, pairs = np.maximum(transitions, FLOOR), np.zeros(transitions.shape)
        forward, backward = stretches.forward, stretches.backward
        if not (
            stretches.pass_messages(raised.ravel(), backward, -1) >= TRUSTED
            and stretches.pass_messages(raised.T.ravel(), forward, 1) >= TRUSTED
            and stretches.count(forward, backward, pairs.ravel(), self._products) >= TRUSTED
        ):
            return None
        at_edges = np.zeros(boundaries.shape)
        for places, counts in zip(self._edges, at_edges, strict=True):
            stretches.count_at(places, counts)
        emitted = self._count(weights.emissions.shape)
        likelihood = float(peaks + np.log(self._products).sum() - self._of_padding)
        return likelihood, Tables(emitted, pairs * transitions, at_edges * (boundaries > 0))

    def _emit(self, weights: Matrix) -> float:
        raise NotImplementedError

    def _count(self, shape: tuple[int, ...]) -> Matrix:
        raise NotImplementedError


class _Measured(_ByStretches):
    def __init__(self, rows: Rows, n_states: int) -> None:
        super().__init__(rows, n_states)
        assert rows.dense is not None
        self._features = self._stretches.interleaved(rows.dense)

    def _emit(self, weights: Matrix) -> float:
        return self._stretches.emit(self._features, weights.T.ravel())

    def _count(self, shape: tuple[int, ...]) -> Matrix:
        counts = np.zeros(shape)
        self._stretches.count_features(self._features, counts.ravel())
        return counts


class _Symbolic(_ByStretches):
    """For rows whose last feature implies the others. The padding is a symbol with no features."""

    def __init__(self, rows: Rows, n_states: int) -> None:
        super().__init__(rows, n_states)
        assert rows.sparse is not None
        symbols, n_symbols = rows.sparse.columns[rows.sparse.starts[1:] - 1], rows.sparse.n_columns
        self._symbols = self._stretches.interleaved(symbols, n_symbols).astype(np.int32)
        self._frequencies, self._features = np.bincount(symbols, minlength=n_symbols), None
        if len(rows.sparse.columns) > len(symbols):
            distinct, firsts = np.unique(symbols, return_index=True)
            picks = sparse.csr_array(
                (np.ones(len(firsts)), (distinct, firsts)), (n_symbols, len(symbols))
            )
            self._features = picks @ rows.sparse.to_matrix()

    def _emit(self, weights: Matrix) -> float:
        scores = weights if self._features is None else self._features @ weights
        peaks, table = scores.max(axis=1), np.ones((len(scores) + 1, scores.shape[1]))
        table[:-1] = np.maximum(np.exp(scores - peaks[:, None]), FLOOR)
        self._stretches.look_up(self._symbols, table.ravel())
        self._possible = scores > -700
        return float(self._frequencies @ peaks)

    def _count(self, shape: tuple[int, ...]) -> Matrix:
        counts = np.zeros((shape[0] + 1, shape[1]))
        self._stretches.count_symbols(self._symbols, counts.ravel())
        counts = counts[:-1] * self._possible
        return counts if self._features is None else self._features.T @ counts
