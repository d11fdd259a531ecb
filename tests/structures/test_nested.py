import functools

import numpy as np
import pytest
from scipy.special import softmax

from structlearn._kernels.random import Random
from structlearn.data.codes import LABEL_BITS
from structlearn.losses.cost import Cost
from structlearn.structures.nested import NestedSegments
from tests.structures.suite import Case, StructureSuite, label_row
from tests.structures.test_segments import row_names
from tests.toy_spans import nestings


def coded(spans, n_tokens, outside):
    codes = [outside] * 2 * n_tokens
    for start, stop, label in spans:
        is_longest = not any(other[0] == start and other[1] > stop for other in spans)
        site = 2 * start if is_longest else 2 * stop - 1
        assert codes[site] == outside
        codes[site] = label | stop - start << LABEL_BITS
    return tuple(codes)


@functools.cache
def by_codes(n_labels, n_tokens, max_length, outside):
    labels = [label for label in range(n_labels) if label != outside]
    return {coded(y, n_tokens, outside): y for y in nestings(n_tokens, labels, max_length)}


def outputs_of(nested, n_tokens):
    return by_codes(nested.n_labels, n_tokens, nested.max_length, nested.outside)


def blank(nested, n_tokens):
    return np.tile(label_row(nested), len(row_names(nested, n_tokens)))


class TestNested(StructureSuite):
    def example(self, rng):
        sizes = [(1, 3, 2), (2, 1, 4), (2, 4, 9), (2, 4, 3), (2, 5, 2), (3, 2, 2), (3, 3, 1)]
        sizes += [(3, 3, 2), (9, 2, 2), (18, 1, 3)]
        n_labels, n_tokens, max_length = sizes[rng.integers(len(sizes))]
        nested = NestedSegments(n_labels, max_length, rng.integers(n_labels))
        shape = np.array([2 * n_tokens], np.int32)
        return nested, shape, blank(nested, n_tokens), list(outputs_of(nested, n_tokens))

    def counts(self, structure, shape, output):
        n_tokens, previous = len(output) // 2, None
        rows, spans = row_names(structure, n_tokens), outputs_of(structure, n_tokens)[output]
        free = [t for t in range(n_tokens) if not any(s <= t < e for s, e, _ in spans)]
        counts, reach = np.zeros((len(rows), structure.stride)), 0
        segments = [*spans, *((token, token + 1, structure.outside) for token in free)]
        for start, stop, label in sorted(segments, key=lambda span: (span[0], -span[1])):
            own = [("span", start, stop), ("first", start), ("last", stop - 1)]
            if start == reach:
                own += [("after", previous), *(("in", token) for token in range(start, stop))]
                previous, reach = label, stop
            for name in own:
                counts[rows.index(name), label] += 1
        counts[rows.index("end"), previous] += 1
        return counts.ravel()


@pytest.fixture(params=range(15))
def case(request):
    return Case(TestNested(), request.param, 1.0, 0.0)


@pytest.fixture
def matrix(case):
    size = case.structure.n_labels
    return np.random.default_rng(0).uniform(0, 3, (size, size)) * (1 - np.eye(size))


def costs_between(case, matrix):
    """[gold, output], stretch by stretch."""
    n = case.shape[0] // 2
    labels = np.full((len(case.outputs), n, n + 1), case.structure.outside)
    for table, spans in zip(labels, outputs_of(case.structure, n).values(), strict=True):
        for start, stop, label in spans:
            table[start, stop] = label
    return matrix[labels[:, None], labels[None]].sum(axis=(2, 3))


def test_codes_give_their_spans_back(case):
    n_sites, expected = case.shape[0], outputs_of(case.structure, case.shape[0] // 2)
    starts = np.arange(len(expected) + 1) * n_sites
    found = case.structure.to_outputs(case.outputs.ravel(), starts, range(20))
    assert found == list(expected.values())


def test_the_cost_counts_missed_false_and_mislabelled_spans(case, matrix):
    for gold, expected in list(zip(case.outputs, costs_between(case, matrix), strict=True))[::7]:
        parts = np.zeros_like(case.theta)
        case.structure.add_cost(case.shape, gold, Cost(matrix).matrix, 2.0, parts)
        np.testing.assert_allclose(case.counts @ parts, 2 * expected, atol=1e-12)


def test_bayes_rule_ranks_outputs_by_their_expected_cost(case, matrix):
    chances = softmax(case.scores)
    mu = chances @ case.counts
    case.structure.score_by_expected_cost(case.shape, mu, Cost(matrix).matrix, case.theta)
    assert np.ptp(case.scores_under(case.theta) + chances @ costs_between(case, matrix)) < 1e-12


@pytest.mark.parametrize("mean", [-1, 30], ids=["plain numbers", "logarithms"])
@pytest.mark.parametrize("max_length", [8, 9, 17, 30])
def test_spans_longer_than_a_vector(max_length, mean):
    """Against a recursion on the first span, where the chart splits off the last."""
    nested, n, rng = NestedSegments(2, max_length, 0), 21, np.random.default_rng(0)
    rows, shape = row_names(nested, n), np.int32([2 * n])
    theta = blank(nested, n).reshape(len(rows), -1)
    scores = {row[1:]: rng.normal(mean) for row in rows if row[0] == "span"}
    theta[[rows.index(("span", *ends)) for ends in scores], 1] = list(scores.values())

    @functools.cache
    def over(start, stop, combine, whole=True):
        if start == stop:
            return 0.0
        options = [over(start + 1, stop, combine)] + [
            scores[start, end] + over(start, end, combine, False) + over(end, stop, combine)
            for end in range(start + 1, min(stop + whole, start + max_length + 1))
        ]
        return combine.reduce(options)

    theta, work = theta.ravel(), np.full(nested.work_size(2 * n, 50), np.nan)
    mu, outputs, ranked = np.empty_like(theta), np.zeros((2000, 2 * n), np.int32), np.zeros(2000)
    assert nested.marginals(shape, theta, mu, work) == pytest.approx(over(0, n, np.logaddexp))
    assert nested.nbest(shape, theta, outputs.ravel(), ranked[:50], work) == 50
    assert ranked[0] == pytest.approx(over(0, n, np.maximum))
    assert len(np.unique(outputs[:50], axis=0)) == 50
    found = [nested.add_parts(shape, output, theta, 0.0, theta) for output in outputs[:50]]
    np.testing.assert_allclose(found, ranked[:50])

    step = 1e-5 * rng.normal(size=len(theta))
    up, down = (nested.marginals(shape, theta + s, mu.copy(), work) for s in (step, -step))
    assert (up - down) / 2 == pytest.approx(mu @ step, rel=1e-5)
    nested.sample(shape, theta, Random(rng), outputs.ravel(), ranked, work)
    counts = np.zeros_like(mu)
    for output in outputs:
        nested.add_parts(shape, output, theta, 1.0, counts)
    assert (np.abs(counts - 2000 * mu) <= 4 + 6 * np.sqrt(2000 * mu)).all()
