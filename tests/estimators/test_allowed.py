"""`allowed` keeps exactly the outputs that agree with it, with their scores."""

import numpy as np
import pytest
from scipy.special import softmax

from structlearn import HMM, Segmenter, SequenceTagger
from structlearn.features import Templates

X = [list("abca"), list("bbac"), list("cab"), list("aacb")]
TAGS = [list("AABO"), list("BBOA"), list("OAB"), list("AOOB")]
SPANS = [[(0, 2, "A"), (2, 3, "B")], [(0, 3, "B"), (3, 4, "A")], [(1, 2, "A")], [(3, 4, "B")]]
WORDS = list("abcb")


def by_token(output):
    if output and not isinstance(output[0], tuple):
        return output
    return [next((name for a, b, name in output if a <= at < b), "O") for at in range(len(WORDS))]


@pytest.mark.parametrize(
    ("estimator", "y"),
    [
        (HMM(), TAGS),
        (SequenceTagger(features=Templates("U:%x[0,0]\nB:%x[0,0]"), all_pairs=True), TAGS),
        (Segmenter(), SPANS),
    ],
)
def test_against_enumeration(estimator, y):
    [ranked] = estimator.fit(X, y).predict_nbest([WORDS], 1000)
    assert np.exp(
        estimator.log_probability([WORDS] * len(ranked), [own for own, _ in ranked])
    ).sum() == pytest.approx(1)
    for limits in ({0: {"B"}}, {3: {"O"}}, {1: {"A"}, 2: {"B", "O"}}):
        kept = [
            (output, score)
            for output, score in ranked
            if all(by_token(output)[at] in names for at, names in limits.items())
        ]
        outputs, scores = zip(*kept, strict=True)
        batch = {"X": [X[2], [], WORDS], "allowed": [None, None, limits]}
        found = estimator.predict_nbest(**batch, n=1000)[2]
        assert sorted(own for own, _ in found) == sorted(outputs)
        np.testing.assert_allclose([score for _, score in found], scores)
        assert scores[outputs.index(estimator.predict(**batch)[2])] == pytest.approx(scores[0])
        assert all(own in outputs for own in estimator.sample(**batch, n=50, random_state=0)[2])
        if y is TAGS:
            has = np.array(outputs, object)[..., None] == estimator.classes_
            expected = np.tensordot(softmax(scores), has, 1)
            np.testing.assert_allclose(estimator.predict_proba(**batch)[2], expected, atol=1e-12)
        else:
            for *span, chance in estimator.predict_entities(**batch)[2]:
                has = [tuple(span) in own for own in outputs]
                assert chance == pytest.approx(softmax(scores) @ has)
