import numpy as np
import pytest
from seqeval.metrics import f1_score
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from benchmarks import corpora
from structlearn import NaiveBayes, SequenceTagger
from structlearn.features import Templates
from structlearn.metrics import tagging_scores

pytestmark = pytest.mark.usefixtures("data_dir")


def test_chunking():
    tagger = SequenceTagger(l2=1.0, features=Templates(corpora.chunking_template()))
    X, y = corpora.chunking("test")
    predicted = tagger.fit(*corpora.chunking("train")).predict(X)
    assert tagging_scores(y, predicted).overall.f1 == pytest.approx(f1_score(y, predicted))
    assert f1_score(y, predicted) >= 0.935


def test_lbfgs_finishes_what_dual_ascent_hands_over():
    """Its first iterations gain little, which is no sign that little is left."""
    X, y = (part[:120] for part in corpora.chunking("test"))
    initials = [[token[0][0] for token in x] for x in X]
    best = SequenceTagger(l1=0.1, l2=0, solver="lbfgs").fit(initials, y).history_[-1]
    found = SequenceTagger(l1=0.1, l2=0, random_state=1).fit(initials, y).history_[-1]
    assert found["objective"] == pytest.approx(best["objective"], rel=2e-4)


def test_parts_of_speech_from_word_forms():
    tagger = SequenceTagger().fit(*corpora.treebank(corpora.EWT, "train"))
    assert tagger.score(*corpora.treebank(corpora.EWT, "test")) >= 0.946


def test_naive_bayes_on_mushrooms():
    X, y = corpora.mushrooms()
    codes = OrdinalEncoder().fit_transform(X)
    expected = CategoricalNB().fit(codes, y).predict_proba(codes)
    np.testing.assert_allclose(NaiveBayes().fit(X, y).predict_proba(X), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("distribution", "peer"), [("multinomial", MultinomialNB), ("bernoulli", BernoulliNB)]
)
def test_naive_bayes_on_news(distribution, peer):
    (X, y), (X_test, _) = corpora.news("train"), corpora.news("test")
    theirs = make_pipeline(CountVectorizer(token_pattern=r"\w+"), peer(alpha=0.01)).fit(X, y)
    ours = NaiveBayes(distribution, alpha=0.01).fit(X, y)
    np.testing.assert_allclose(
        ours.predict_proba(X_test), theirs.predict_proba(X_test), rtol=0, atol=1e-9
    )
