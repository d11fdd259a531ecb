"""Accuracy and speed with pretrained vectors. Every setting but the source is a default."""

import numpy as np
import sklearn_crfsuite
import torch

from benchmarks import corpora
from benchmarks.everyday import TUTORIAL
from benchmarks.timing import report, report_ratio, timed
from structlearn import LinearClassifier, SequenceTagger
from structlearn.features import Embeddings, Words
from structlearn.metrics import tagging_scores

ENGLISH = {
    "static": Embeddings("FacebookAI/roberta-base", 0),
    "small": Embeddings("intfloat/e5-small-v2"),
    "base": Embeddings("FacebookAI/roberta-base"),
}
MULTILINGUAL = {
    "static": Embeddings("google-bert/bert-base-multilingual-cased", 0),
    "small": Embeddings("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"),
    "base": Embeddings("google-bert/bert-base-multilingual-cased"),
}
CORPORA = {
    "Danish": (corpora.danish, MULTILINGUAL),
    "CoNLL-2000": (corpora.chunking, ENGLISH),
    "EWT UPOS": (lambda part: corpora.treebank(corpora.EWT, part), ENGLISH),
}


def _features(sources, size):
    return [Words(), sources[size]] if size in sources else [Words()]


def pretrained_accuracy(sizes=("none", "static", "small", "base")):
    """About half an hour on two cores, nearly all of it in the base encoders."""
    for size in sizes:
        for name, (read, sources) in CORPORA.items():
            X, y = read("test")
            tagger = SequenceTagger(features=_features(sources, size)).fit(*read("train"))
            scores = tagging_scores(y, tagger.predict(X))
            figure = scores.overall.f1 if scores.unit == "span" else scores.accuracy
            report(f"{name}, {size}", f"{100 * figure:.2f}")
        if size != "base":
            train, test = (
                (texts, [label.split(":")[0] for label in labels])
                for texts, labels in map(corpora.questions, ("train", "test"))
            )
            model = LinearClassifier(features=_features(ENGLISH, size)).fit(*train)
            report(f"TREC, coarse, {size}", f"{100 * model.score(*test):.2f}")


def pretrained_speed():
    _fits()
    for name in ("Danish", "EWT UPOS"):
        read, sources = CORPORA[name]
        (X, y), new = read("train"), read("test")[0]
        plain = SequenceTagger().fit(X, y)
        static = SequenceTagger(features=_features(sources, "static"))
        theirs = timed(plain.predict, new, repeats=9)[0]
        # Vectors of recent words are kept, so only a new model meets a text for the first time.
        first, again = np.median([_two_readings(static.fit(X, y), X, new) for _ in range(5)], 0)
        for case, ours in ("new text", first), ("the same again", again):
            speeds = f"{_speed(new, ours)}; peer, with no vectors: {_speed(new, theirs)}"
            report_ratio(f"{name}, tagging, static, {case}", ours, theirs, speeds)
        for size, n_sentences in (("small", 600), ("base", 200)):
            tagger = SequenceTagger(features=_features(sources, size)).fit(X[:30], y[:30])
            _against_the_encoder(f"{name}, tagging, {size}", tagger, new[:n_sentences])


def _two_readings(tagger, earlier, new):
    tagger.predict(earlier)
    return [timed(tagger.predict, new)[0] for _ in range(2)]


def _fits():
    """The first of each are the points of the README's chart."""
    (X, y), (X_test, y_test) = corpora.danish("train"), corpora.danish("test")

    def point(case, model, read=list):
        seconds = timed(lambda: model.fit(list(map(read, X)), y))[0]
        found = list(map(list, model.predict(list(map(read, X_test)))))
        report(case, f"F1 {100 * tagging_scores(y_test, found).overall.f1:.2f}, {seconds:.1f} s")

    point("Danish, CRFsuite", sklearn_crfsuite.CRF(**TUTORIAL), corpora.word_dicts)
    point("Danish, no vectors", SequenceTagger().fit(X[:400], y[:400]))
    for size in MULTILINGUAL:
        point(f"Danish, {size}", tagger := SequenceTagger(features=_features(MULTILINGUAL, size)))
        ours, theirs = (
            timed(model.fit, X, y, repeats=3)[0] for model in (tagger, SequenceTagger())
        )
        report_ratio(
            f"Danish, fit once the vectors exist, {size}", ours, theirs, "peer: no vectors"
        )


def _against_the_encoder(case, tagger, X):
    """Its own time is that of its forward passes within the same call."""
    network, seconds = tagger._model.encoder.parts[1].source._network, []
    model = network._model

    def measured(**tensors):
        spent, result = timed(lambda: model(**tensors), collect=False)
        seconds.append(spent)
        return result

    network._model = measured
    whole = timed(tagger.predict, X)[0]
    network._model = model
    note = f"{_speed(X, whole)}; peer: the encoder alone, on {torch.get_num_threads()} threads"
    report_ratio(case, whole, sum(seconds), note)


def _speed(X, seconds):
    return f"{sum(map(len, X)) / seconds:,.0f} words/s"
