import numpy as np
import pytest

from structlearn.data.codes import LABEL_MASK
from structlearn.losses.cost import Cost
from structlearn.structures.segments import Segments
from structlearn.structures.segments.parts import OPENS
from tests.structures.suite import Case, StructureSuite, label_row


def segmentations(segments, n_tokens):
    if not n_tokens:
        yield ()
    for label in range(segments.n_labels):
        longest = 1 if label == segments.outside else segments.max_length
        for length in range(1, min(longest, n_tokens) + 1):
            for rest in segmentations(segments, n_tokens - length):
                yield (label | OPENS, *[label] * (length - 1), *rest)


def row_names(segments, n_tokens):
    return [
        *(("after", label) for label in [*range(segments.n_labels), None]),
        "end",
        *(
            ("span", stop - length, stop)
            for stop in range(1, n_tokens + 1)
            for length in range(1, min(stop, segments.max_length) + 1)
        ),
        *((group, token) for group in ("last", "first", "in") for token in range(n_tokens)),
    ]


class TestSegments(StructureSuite):
    def example(self, rng):
        sizes = [(1, 6, 3), (1, 1, 1), (2, 1, 4), (2, 5, 2), (2, 5, 9), (3, 4, 1), (3, 4, 3)]
        sizes += [(8, 2, 2), (9, 2, 2), (18, 2, 3)]
        n_labels, n_tokens, max_length = sizes[rng.integers(len(sizes))]
        segments = Segments(n_labels, max_length, rng.integers(-1, n_labels))
        blank = np.tile(label_row(segments), len(row_names(segments, n_tokens)))
        outputs = list(segmentations(segments, n_tokens))
        return segments, np.array([n_tokens], np.int32), blank, outputs

    def counts(self, structure, shape, output):
        rows, previous = row_names(structure, len(output)), None
        counts = np.zeros((len(rows), structure.stride))
        starts = [token for token, code in enumerate(output) if code & OPENS]
        for start, stop in zip(starts, [*starts[1:], len(output)], strict=True):
            label = output[start] & LABEL_MASK
            own = [("after", previous), ("span", start, stop), ("first", start), ("last", stop - 1)]
            for name in own + [("in", token) for token in range(start, stop)]:
                counts[rows.index(name), label] += 1
            previous = label
        counts[rows.index("end"), previous] += 1
        return counts.ravel()


def costs_between(case, matrix):
    """[gold, output], token by token."""
    gold, found = case.outputs[:, None], case.outputs[None]
    by_label = matrix[gold & LABEL_MASK, found & LABEL_MASK]
    return (by_label + (gold ^ found == OPENS)).sum(axis=2)


@pytest.fixture(params=range(25))
def case(request):
    return Case(TestSegments(), request.param, 1.0, 0.0)


@pytest.fixture
def matrix(case):
    size = case.structure.n_labels
    return np.random.default_rng(0).uniform(0, 3, (size, size)) * (1 - np.eye(size))


def test_the_cost_counts_wrong_labels_and_wrong_boundaries(case, matrix):
    for gold, expected in list(zip(case.outputs, costs_between(case, matrix), strict=True))[::7]:
        parts = np.zeros_like(case.theta)
        case.structure.add_cost(case.shape, gold, Cost(matrix).matrix, 2.0, parts)
        np.testing.assert_allclose(case.counts @ parts, 2 * expected, atol=1e-12)


def test_bayes_rule_scores_each_output_by_its_expected_cost(case, matrix):
    chances = np.exp(case.scores) / np.exp(case.scores).sum()
    mu = chances @ case.counts
    case.structure.score_by_expected_cost(case.shape, mu, Cost(matrix).matrix, case.theta)
    expected = chances @ costs_between(case, matrix)
    np.testing.assert_allclose(-case.scores_under(case.theta), expected, atol=1e-12)


def test_restricting_leaves_the_outputs_that_agree(case):
    rng = np.random.default_rng(0)
    for output in rng.choice(case.outputs, 5):
        known, theta = np.where(rng.random(len(output)) < 0.5, output, -1), case.theta.copy()
        case.structure.restrict(case.shape, known.astype(np.int32), theta)
        agree = ((case.outputs == known) | (known < 0)).all(axis=1)
        np.testing.assert_array_equal(case.scores_under(theta) > -np.inf, agree)
