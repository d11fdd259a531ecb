import pytest
from seqeval.metrics import f1_score

from benchmarks import corpora
from structlearn import SequenceTagger
from structlearn.features import Templates
from structlearn.metrics import tagging_scores

pytestmark = pytest.mark.usefixtures("data_dir")


def test_chunking():
    tagger = SequenceTagger(l2=1.0, features=Templates(corpora.chunking_template()))
    X, y = corpora.chunking("test")
    predicted = tagger.fit(*corpora.chunking("train")).predict(X)
    assert tagging_scores(y, predicted).overall.f1 == pytest.approx(f1_score(y, predicted))
    assert f1_score(y, predicted) >= 0.935


def test_parts_of_speech_from_word_forms():
    tagger = SequenceTagger().fit(*corpora.treebank("ud_english_ewt/en_ewt", "train"))
    assert tagger.score(*corpora.treebank("ud_english_ewt/en_ewt", "test")) >= 0.946
