"""Structures as a user would write them."""

import dataclasses
import itertools

import numpy as np
from scipy import sparse

COSTS = np.array([[0, 1, 3.0], [2, 0, 0.5], [1, 1, 0]])


def softmax(scores):
    masses = np.exp(scores - scores.max())
    return scores.max() + np.log(masses.sum()), masses / masses.sum()


@dataclasses.dataclass
class Classes:
    """x is a row of numbers, and y one of three classes."""

    unit: float = 1.0

    def outputs(self, x):
        return range(3)

    def features(self, x, y):
        return np.outer(np.arange(3) == y, x).ravel()

    def cost(self, x, gold, y):
        return self.unit * COSTS[gold, y]

    def scores(self, x, w):
        return w.reshape(3, -1) @ x

    def argmax(self, x, w):
        return self.scores(x, w).argmax()

    def argmax_with_cost(self, x, w, gold):
        return (self.scores(x, w) + self.unit * COSTS[gold]).argmax()

    def sums(self, x, scores):
        log_z, chances = softmax(scores)
        return log_z, np.outer(chances, x).ravel()

    def marginals(self, x, w):
        return self.sums(x, self.scores(x, w))

    def marginals_with_cost(self, x, w, gold, scale):
        return self.sums(x, self.scores(x, w) + scale * self.unit * COSTS[gold])

    def nbest(self, x, w, n):
        return np.argsort(-self.scores(x, w), kind="stable")[:n]

    def sample(self, x, w, rng):
        return (self.scores(x, w) + rng.gumbel(size=3)).argmax()


class SparseClasses(Classes):
    def features(self, x, y):
        return sparse.csr_array(super().features(x, y)[None])


class NamedClasses(Classes):
    """x is a dict, and each of its names has a feature with each class."""

    def features(self, x, y):
        return {(name, y): value for name, value in x.items()}

    def scores(self, x, w):
        return np.array([sum(w[name, y] * value for name, value in x.items()) for y in range(3)])

    def sums(self, x, scores):
        log_z, chances = softmax(scores)
        return log_z, {(name, y): chances[y] * x[name] for name in x for y in range(3)}


class Tags:
    """x is a matrix [token, feature], and y an array of three tags. Inference enumerates."""

    def outputs(self, x):
        return np.array(list(itertools.product(range(3), repeat=len(x))))

    def table(self, x, outputs):
        chosen = np.eye(3)[outputs]
        parts = x.T @ chosen, chosen[:, :-1].transpose(0, 2, 1) @ chosen[:, 1:]
        return np.concatenate(parts, axis=1).reshape(len(outputs), -1)

    def features(self, x, y):
        return self.table(x, np.array([y]))[0]

    def cost(self, x, gold, y):
        return np.sum(np.array(gold) != y)

    def scored(self, x, w, gold=0, scale=0):
        outputs = self.outputs(x)
        table = self.table(x, outputs)
        return outputs, table, table @ w + scale * (outputs != gold).sum(axis=1)

    def argmax(self, x, w):
        outputs, _, scores = self.scored(x, w)
        return outputs[scores.argmax()]

    def argmax_with_cost(self, x, w, gold):
        outputs, _, scores = self.scored(x, w, gold, 1)
        return outputs[scores.argmax()]

    def marginals(self, x, w):
        return self.marginals_with_cost(x, w, 0, 0)

    def marginals_with_cost(self, x, w, gold, scale):
        _, table, scores = self.scored(x, w, gold, scale)
        log_z, chances = softmax(scores)
        return log_z, chances @ table


def rows(n=24, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 3
    return np.eye(3, 4)[y] + 0.7 * rng.normal(size=(n, 4)), y


def as_dicts(X):
    return [{f"x{column}": value for column, value in enumerate(row)} for row in X.tolist()]


def sequences(n=12):
    rng = np.random.default_rng(0)
    y = [(rng.integers(3) + np.arange(rng.integers(1, 4))) % 3 for _ in range(n)]
    return [np.eye(3)[own] + 0.8 * rng.normal(size=(len(own), 3)) for own in y], y


def changed(base=Classes, **operations):
    """An instance with other methods in place of some. None takes one away."""
    return type(base.__name__, (base,), operations)()
