import numpy as np
import pytest

from structlearn._arrays import aligned_copy, aligned_zeros, padded, starts_of
from structlearn.linear.bilinear import BilinearTable, VectorRows, n_bilinear_rows
from structlearn.linear.gradient import SparseGradient
from structlearn.linear.layout import Layout
from structlearn.linear.rows import Rows

LENGTHS, WIDTH = np.array([1, 2, 0, 4, 5, 11]), 24


@pytest.fixture
def bound():
    vectors = np.random.default_rng(0).normal(size=(LENGTHS.sum(), WIDTH))
    layout = Layout({"w": BilinearTable("pairs", (n_bilinear_rows(WIDTH), 8), 8)})
    rows = {
        "arcs": Rows(starts_of(-(-(LENGTHS**2) // 8))),
        "pairs": VectorRows(starts_of(LENGTHS), vectors=vectors),
    }
    linear_map = layout.bind({"arcs": np.zeros(8)}, rows, {"pairs": "arcs"})
    return linear_map, np.split(vectors, LENGTHS.cumsum()[:-1])


def laid_out(matrices):
    """From [side, dependent's number, head's number], as docs/model-format.md has it."""
    return aligned_copy(matrices.reshape(2, WIDTH, -1, 8).transpose(2, 1, 0, 3).ravel())


@pytest.mark.parametrize("shrink", [0.0, 0.5])
def test_scores_are_the_products(bound, shrink):
    linear_map, sentences = bound
    matrices = np.random.default_rng(1).normal(size=(2, WIDTH, WIDTH))
    earlier, later = 0.7 * np.sign(matrices) * np.maximum(abs(matrices) - shrink, 0)
    for example, v in enumerate(sentences):
        theta = aligned_zeros(200)
        linear_map.scores(example, laid_out(matrices), 0.7, shrink, theta)
        wanted = np.tril(v @ earlier @ v.T, -1) + np.triu(v @ later @ v.T, 1)
        np.testing.assert_allclose(
            theta, np.pad(wanted.ravel(), (0, 200 - wanted.size)), atol=1e-10
        )


@pytest.mark.parametrize("share", [1.0, 0.05])
def test_the_gradient_is_the_transpose(bound, share):
    (linear_map, sentences), rng = bound, np.random.default_rng(2)
    for example, v in enumerate(sentences):
        arcs = rng.normal(size=(len(v),) * 2) * (rng.random((len(v),) * 2) < share)
        delta = aligned_copy(np.pad(arcs.ravel(), (0, padded(arcs.size) - arcs.size)))
        wanted = laid_out(np.array([v.T @ np.tril(arcs, -1) @ v, v.T @ np.triu(arcs, 1) @ v]))
        found, gradient = aligned_zeros(len(wanted)), SparseGradient(len(wanted))
        linear_map.add_transposed(example, delta, 3.0, found)
        np.testing.assert_allclose(found, 3 * wanted, atol=1e-10)
        linear_map.gather(example, delta, gradient)
        taken = aligned_zeros(len(wanted))
        for block, at in enumerate(gradient.places[: gradient.n_blocks]):
            taken[at : at + 8] = gradient.values[8 * block :][:8]
        np.testing.assert_allclose(taken, wanted, atol=1e-10)
        assert not gradient.scratch.any()
