import itertools

import numpy as np
import pytest

from structlearn.structures import Chain
from structlearn.structures.chain.varying import VaryingChain
from tests.structures.suite import StructureSuite, label_row


def blank_theta(chain, n_tokens):
    return np.tile(label_row(chain), chain.n_labels + 2 + n_tokens)


class TestChain(StructureSuite):
    def example(self, rng):
        sizes = [(1, 3), (2, 1), (2, 7), (3, 2), (3, 5), (5, 3), (8, 2), (9, 2), (18, 2)]
        n_labels, n_tokens = sizes[rng.integers(len(sizes))]
        chain = Chain(n_labels)
        outputs = list(itertools.product(range(n_labels), repeat=n_tokens))
        return chain, np.array([n_tokens], np.int32), blank_theta(chain, n_tokens), outputs

    def counts(self, structure, shape, output):
        n_labels = structure.n_labels
        counts = np.zeros((n_labels + 2 + len(output), structure.stride))
        for previous, label in itertools.pairwise(output):
            counts[previous, label] += 1
        counts[n_labels, output[0]] = counts[n_labels + 1, output[-1]] = 1
        counts[n_labels + 2 + np.arange(len(output)), output] = 1
        return counts.ravel()


class TestVaryingChain(StructureSuite):
    def example(self, rng):
        chain, shape, _, outputs = TestChain().example(rng)
        n_rows = (shape[0] - 1) * chain.n_labels + 2 + shape[0]
        return VaryingChain(chain.n_labels), shape, np.tile(label_row(chain), n_rows), outputs

    def counts(self, structure, shape, output):
        n_labels = structure.n_labels
        pairs = np.zeros((len(output) - 1, n_labels, structure.stride))
        pairs[np.arange(len(output) - 1), list(output[:-1]), list(output[1:])] = 1
        others = TestChain().counts(structure, shape, output)[n_labels * structure.stride :]
        return np.append(pairs, others)


def marginals(chain, theta, method="marginals"):
    n_tokens = len(theta) // chain.stride - chain.n_labels - 2
    mu, work = np.empty_like(theta), np.empty(chain.work_size(n_tokens))
    log_partition = getattr(chain, method)(np.array([n_tokens], np.int32), theta, mu, work)
    return log_partition, mu.reshape(-1, chain.stride)[chain.n_labels + 2 :]


def test_a_path_that_falls_far_behind_and_then_wins_is_not_lost():
    chain = Chain(2)
    theta = blank_theta(chain, 200).reshape(-1, chain.stride)
    theta[0, 1] = theta[1, 0] = -np.inf
    theta[4:104, 1], theta[104:, 1] = -20.0, 21.0
    log_partition, labels = marginals(chain, theta.ravel())
    assert log_partition == pytest.approx(100.0)
    np.testing.assert_allclose(labels[:, 1], 1.0)


@pytest.mark.parametrize("scale", [1.0, 800_000.0])
def test_a_long_chain_has_the_same_marginals_in_log_space(scale):
    chain = Chain(3)
    theta = blank_theta(chain, 100_000)
    theta += scale * np.random.default_rng(0).normal(size=len(theta))
    log_partition, labels = marginals(chain, theta)
    expected_log_partition, expected = marginals(chain, theta, "extreme_marginals")
    assert log_partition == pytest.approx(expected_log_partition, rel=1e-11)
    np.testing.assert_allclose(labels, expected, atol=1e-8)
    np.testing.assert_allclose(labels.sum(axis=1), 1.0, atol=1e-9)
