"""Test-set scores of fixed settings."""

from benchmarks import corpora
from benchmarks.timing import report, timed
from structlearn import SequenceTagger
from structlearn.features import Templates
from structlearn.metrics import tagging_scores

EWT = "ud_english_ewt/en_ewt"


def accuracy():
    tagger = SequenceTagger(l2=1.0, features=Templates(corpora.chunking_template()))
    seconds, _ = timed(tagger.fit, *corpora.chunking("train"))
    X, y = corpora.chunking("test")
    f1 = tagging_scores(y, tagger.predict(X)).overall.f1
    report("CoNLL-2000, chunking.template, l2=1", f"F1 {100 * f1:.2f}, fit {seconds:.1f} s")

    seconds, tagger = timed(SequenceTagger().fit, *corpora.treebank(EWT, "train"))
    score = tagger.score(*corpora.treebank(EWT, "test"))
    report(
        "English EWT, UPOS from word forms, defaults",
        f"accuracy {100 * score:.2f}, fit {seconds:.1f} s",
    )
