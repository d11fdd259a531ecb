"""The tests that every structure inherits, against enumeration of its outputs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp, softmax

from structlearn._kernels.random import Random

N_BEST = 12
N_DRAWS = 1500
SCORES = {
    "seed": st.integers(0, 2**32 - 1),
    "scale": st.sampled_from([0.0, 1.0, 5.0, 40.0, 720.0, 5000.0, 800_000.0]),
    "barred": st.sampled_from([0.0, 0.0, 0.2, 0.5]),
}


def label_row(structure):
    """A row of labels in a blank theta."""
    return np.where(np.arange(structure.stride) < structure.n_labels, 0.0, -np.inf)


class Case:
    """A small example with random scores, and all its outputs with their counts of parts."""

    def __init__(self, suite, seed, scale, barred):
        rng = np.random.default_rng(seed)
        self.structure, self.shape, blank, outputs = suite.example(rng)
        self.outputs = np.array(outputs, np.int32)
        self.counts = np.array([suite.counts(self.structure, self.shape, y) for y in outputs])
        # Groups of parts on different scales reach corners that one scale does not.
        scales = np.repeat(rng.choice([1.0, scale], 4), len(blank) // 4) if scale else 0.0
        self.theta = blank + scales * rng.normal(size=len(blank))
        self.theta[rng.random(len(blank)) < barred] = -np.inf
        self.scores = self.scores_under(self.theta)
        # Kernels must not rely on what an earlier call left behind.
        self.work = np.full(
            self.structure.work_size(int(self.shape[0]), N_BEST, len(self.shape)), np.nan
        )

    def scores_under(self, theta):
        return np.array([row[row > 0] @ theta[row > 0] for row in self.counts])

    def position(self, output):
        return self.outputs.tolist().index(output.tolist())


class StructureSuite:
    """Subclass it, and say in plain Python what the outputs are and which parts each has."""

    def example(self, rng):
        """Return a structure, a shape, a blank theta and a list of all outputs."""
        raise NotImplementedError

    def counts(self, structure, shape, output):
        """Return how often the output has each part."""
        raise NotImplementedError

    def __init_subclass__(cls):
        # Hypothesis wants one test function for each class.
        for name, check in vars(StructureSuite).items():
            if name.startswith("check_"):
                setattr(cls, name.replace("check_", "test_"), _as_test(check))

    def check_parts_of_an_output(self, case):
        for output, counts, score in zip(case.outputs[:20], case.counts, case.scores, strict=False):
            mu = np.ones_like(case.theta)
            found = case.structure.add_parts(case.shape, output, case.theta, -2.0, mu)
            assert found == pytest.approx(score)
            np.testing.assert_array_equal(mu, 1 - 2 * counts)

    def check_best_output(self, case):
        output = np.full_like(case.outputs[0], -1)
        score = case.structure.argmax(case.shape, case.theta, output, case.work)
        assert score == pytest.approx(case.scores.max())
        assert case.scores[case.position(output)] == pytest.approx(score)

    def check_n_best_outputs(self, case):
        if not case.structure.provides("nbest"):
            pytest.skip("this structure has no n-best outputs")
        outputs, scores = np.full((N_BEST, len(case.outputs[0])), -1, np.int32), np.zeros(N_BEST)
        found = case.structure.nbest(case.shape, case.theta, outputs.ravel(), scores, case.work)
        expected = np.sort(case.scores[case.scores > -np.inf])[::-1][:N_BEST]
        np.testing.assert_allclose(scores[:found], expected, atol=1e-8)
        positions = list(map(case.position, outputs[:found]))
        assert len(set(positions)) == found
        np.testing.assert_allclose(case.scores[positions], expected, atol=1e-8)

    def check_samples(self, case):
        if not case.structure.provides("sample"):
            pytest.skip("this structure cannot sample")
        outputs, scores = np.full((N_DRAWS, len(case.outputs[0])), -1, np.int32), np.zeros(N_DRAWS)
        random = Random(np.random.default_rng(0))
        log_partition = case.structure.sample(
            case.shape, case.theta, random, outputs.ravel(), scores, case.work
        )
        assert log_partition == pytest.approx(logsumexp(case.scores), rel=1e-12, abs=1e-12)
        if case.scores.max() == -np.inf:
            return
        numbers = {tuple(output): i for i, output in enumerate(case.outputs.tolist())}
        positions = [numbers[tuple(output)] for output in outputs.tolist()]
        np.testing.assert_allclose(scores, case.scores[positions], atol=1e-8)
        expected = N_DRAWS * softmax(case.scores)
        found = np.bincount(positions, minlength=len(expected))
        assert not found[expected < 1e-9].any()
        assert (np.abs(found - expected) <= 4 + 5 * np.sqrt(expected)).all()

    def check_log_partition_and_marginals(self, case):
        mu = np.full_like(case.theta, np.nan)
        log_partition = case.structure.marginals(case.shape, case.theta, mu, case.work)
        if case.scores.max() == -np.inf:
            assert log_partition == -np.inf
            return
        assert log_partition == pytest.approx(logsumexp(case.scores), rel=1e-12, abs=1e-12)
        np.testing.assert_allclose(mu, softmax(case.scores) @ case.counts, atol=1e-9)
        assert not mu[case.theta == -np.inf].any()


def _as_test(check):
    @given(**SCORES)
    def test(self, seed, scale, barred):
        case = Case(self, seed, scale, barred)
        before = case.theta.copy()
        check(self, case)
        np.testing.assert_array_equal(case.theta, before)

    return test
