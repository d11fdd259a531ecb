import numpy as np
import pytest

from benchmarks.crfsuite import Peer
from structlearn import SequenceTagger
from tests.toy import as_lists, tagged_words


def as_dicts(X):
    """Every kind of value that CRFsuite's rules cover."""
    return [
        [
            {
                "word": word,
                "length": len(words) / 4,
                "first": at == 0,
                "near": {"before": words[at - 1][-1], "position": at},
                "letters": [word[1], word[-1]],
                "set": {word[:2]},
            }
            for at, word in enumerate(words)
        ]
        for words in X
    ]


@pytest.mark.parametrize("features", [as_lists, as_dicts])
@pytest.mark.parametrize(
    ("l1", "l2", "all_pairs"), [(0, 1, False), (0, 0.05, True), (0.3, 0.1, False)]
)
def test_the_optimum_and_its_predictions_are_crfsuites(features, l1, l2, all_pairs):
    words, y = tagged_words(80)
    X, X_new = features(words), features(tagged_words(20, seed=1)[0])
    # CRFsuite also makes weights for features that are 0 with a label; such a pair is not "seen".
    X = [[drop_zeros(token) for token in tokens] for tokens in X]
    exact = {"epsilon": 1e-9, "delta": 1e-12, "feature.possible_states": all_pairs}
    peer = Peer().run(X, y, "lbfgs", c1=l1, c2=l2, **exact)
    tagger = SequenceTagger(l1=l1, l2=l2, all_pairs=all_pairs, boundaries=False, tol=1e-12).fit(
        X, y
    )
    assert tagger.objective_ == pytest.approx(peer.objective, rel=1e-7)

    theirs = peer.tagger()
    for tokens, labels, ours in zip(
        X_new, tagger.predict(X_new), tagger.predict_proba(X_new), strict=True
    ):
        assert labels == theirs.tag(tokens)
        expected = [
            [theirs.marginal(label, at) for label in tagger.classes_] for at in range(len(tokens))
        ]
        np.testing.assert_allclose(ours, expected, atol=1e-3)


def drop_zeros(token):
    if not isinstance(token, dict):
        return token
    return {key: drop_zeros(value) for key, value in token.items() if value}
