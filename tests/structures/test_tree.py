import functools
import itertools

import numpy as np
import pytest

from structlearn.data.codes import LABEL_BITS
from structlearn.data.trees import first_fault
from structlearn.structures.tree import Tree
from structlearn.structures.tree.gold import crossing_words, made_projective
from tests.structures.suite import StructureSuite, label_row


def ancestors(heads, word):
    """Up to the root, 0, or until a cycle has surely been gone round."""
    found = []
    while word and len(found) <= len(heads):
        word = heads[word - 1]
        found.append(word)
    return found


def is_tree(heads):
    return heads.count(0) == 1 and all(0 in ancestors(heads, i + 1) for i in range(len(heads)))


def crosses(heads, word):
    head = heads[word - 1]
    between = range(min(word, head) + 1, max(word, head))
    return any(head not in ancestors(heads, other) for other in between)


@functools.cache
def all_heads(n, projective):
    trees = filter(is_tree, itertools.product(range(n + 1), repeat=n))
    return [h for h in trees if not (projective and any(crosses(h, i + 1) for i in range(n)))]


def blank_theta(tree, n):
    return np.append(np.zeros(-(-n * n // 8) * 8), np.tile(label_row(tree), 1 + 4 * n + n * n))


def counts(tree, output):
    n = len(output)
    arcs, roles = np.zeros(-(-n * n // 8) * 8), np.zeros((n, 4, tree.stride))
    root, relations = np.zeros(tree.stride), np.zeros((n, n, tree.stride))
    for word, code in enumerate(output):
        head, label = divmod(code, 2**LABEL_BITS)
        column, after = head - 1 if head else word, int(head - 1 > word)
        arcs[word * n + column] = relations[word, column, label] = roles[word, after, label] = 1
        if head:
            roles[column, 2 + after, label] += 1
        else:
            root[label] += 1
    return np.concatenate([arcs, root, roles.ravel(), relations.ravel()])


def all_outputs(n_labels, n, projective):
    return [
        [head << LABEL_BITS | label for head, label in zip(heads, labels, strict=True)]
        for heads in all_heads(n, projective)
        for labels in itertools.product(range(n_labels), repeat=n)
    ]


class TestCrossing(StructureSuite):
    projective = False

    def example(self, rng):
        sizes = [(1, 1), (3, 1), (1, 2), (9, 2), (3, 3), (1, 4), (2, 4), (1, 5), (1, 5)]
        n_labels, n = sizes[rng.integers(len(sizes))]
        tree, outputs = Tree(n_labels, self.projective), all_outputs(n_labels, n, self.projective)
        return tree, np.array([n], np.int32), blank_theta(tree, n), outputs

    def counts(self, structure, shape, output):
        return counts(structure, output)


class TestProjective(TestCrossing):
    projective = True


def marginals(tree, n, theta):
    mu = np.empty_like(theta)
    return tree.marginals(np.array([n], np.int32), theta, mu, np.empty(tree.work_size(n))), mu


@pytest.mark.parametrize("projective", [False, True])
@pytest.mark.parametrize("scale", [1.0, 8.0, 720.0, 5000.0, 800_000.0])
def test_marginals_of_a_long_sentence_are_those_of_trees(projective, scale):
    tree, n = Tree(3, projective), 70
    theta = blank_theta(tree, n)
    theta += scale * np.random.default_rng(0).normal(size=len(theta))
    log_partition, mu = marginals(tree, n, theta)
    arcs, output = mu[: n * n].reshape(n, n), np.zeros(n, np.int32)
    np.testing.assert_allclose([*arcs.sum(axis=1), arcs.trace()], 1.0, atol=1e-6)
    best = tree.argmax(np.array([n], np.int32), theta, output, np.empty(tree.work_size(n)))
    assert is_tree((output >> LABEL_BITS).tolist())
    expected = theta[mu > 0] @ mu[mu > 0]
    slack = 1e-9 * abs(best)
    assert log_partition - n * np.log(3 * n) <= expected <= best + slack
    assert best <= log_partition + slack


def test_the_sum_over_crossing_trees_is_a_determinant():
    tree, n = Tree(1, False), 40
    theta = blank_theta(tree, n)
    theta[: n * n] = np.random.default_rng(0).normal(size=n * n)
    weights = np.exp(theta[: n * n].reshape(n, n))
    laplacian = np.diag(weights.sum(axis=1)) - weights
    laplacian[:, 0] = weights.diagonal()
    assert marginals(tree, n, theta)[0] == pytest.approx(np.linalg.slogdet(laplacian)[1])


@pytest.mark.parametrize("projective", [False, True])
@pytest.mark.parametrize("n_labels", [1, 3])
def test_costs_and_the_tree_of_least_expected_cost(projective, n_labels):
    rng, tree, shape = np.random.default_rng(0), Tree(n_labels, projective), np.array([3], np.int32)
    matrix = rng.random((n_labels, n_labels)) * (1 - np.eye(n_labels))
    padded = np.pad(matrix, ((0, 0), (0, tree.stride - n_labels))).ravel()
    outputs = np.array(all_outputs(n_labels, 3, projective), np.int32)
    parts = np.array([counts(tree, output) for output in outputs])
    heads, labels = np.divmod(outputs, 2**LABEL_BITS)
    missed = matrix.max(axis=1) if n_labels > 1 else np.ones(1)
    costs = np.where(
        heads[:, None] == heads, matrix[labels[:, None], labels], missed[labels][:, None]
    ).sum(axis=2)
    for gold in rng.integers(len(outputs), size=10):
        added = np.zeros(parts.shape[1])
        tree.add_cost(shape, outputs[gold], padded, 2.0, added)
        np.testing.assert_allclose(parts @ added, 2 * costs[gold], atol=1e-12)

        scores = rng.normal(size=len(added))
        theta, found = blank_theta(tree, 3) + scores, np.zeros(3, np.int32)
        log_partition, mu = marginals(tree, 3, theta)
        risks = np.exp(parts @ scores - log_partition) @ costs
        tree.score_by_expected_cost(shape, mu, padded, theta)
        tree.argmax(shape, theta, found, np.empty(tree.work_size(3)))
        assert risks[outputs.tolist().index(found.tolist())] == pytest.approx(risks.min())

        theta, known = blank_theta(tree, 3), outputs[gold] | np.int32([0, -1, 0])
        tree.restrict(shape, known, theta)
        agreeing = (outputs[:, ::2] == known[::2]).all(axis=1).sum()
        assert marginals(tree, 3, theta)[0] == pytest.approx(np.log(agreeing))


def test_faults_are_found_in_exactly_the_lists_of_heads_that_are_no_trees():
    for heads in itertools.product(range(-1, 6), repeat=4):
        fault = first_fault(np.array([0, *heads, 2, 0]), np.array([0, 1, 1, 5, 7]))
        assert (fault is None) == (0 <= min(heads) <= max(heads) <= 4 and is_tree(heads))
        assert fault is None or 1 <= fault[0] < 5


def test_crossing_arcs_are_found_and_as_few_as_possible_are_moved():
    trees, projective = np.array(all_heads(5, False), np.int32), np.array(all_heads(5, True))
    starts = np.arange(0, trees.size + 1, 5)
    expected = [crosses(heads, word + 1) for heads in trees.tolist() for word in range(5)]
    assert crossing_words(trees.ravel(), starts).tolist() == expected
    for before, after in zip(
        trees, made_projective(trees.ravel(), starts).reshape(-1, 5), strict=True
    ):
        assert after.tolist() in projective.tolist()
        same_root = projective[projective[:, before.argmin()] == 0]
        assert (before == after).sum() == (same_root == before).sum(axis=1).max()
