"""The semi-Markov model against the chain on IOB2 tags, with the same features of tokens."""

from benchmarks import corpora
from benchmarks.timing import report, timed
from structlearn import Segmenter, SequenceTagger
from structlearn.metrics import tagging_scores
from structlearn.schemes import runs_to_spans, spans_to_tags

N_FOLDS = 5


def _tags(X, spans):
    return [spans_to_tags(own, len(words)) for words, own in zip(X, spans, strict=True)]


def _cross_validate(estimator, X, y):
    """The mean time of a fit, and each example's prediction from the fold that left it out."""
    estimator.fit(X, y)  # Loads the kernels.
    seconds, predicted = 0.0, [None] * len(X)
    for fold in range(N_FOLDS):
        rows = [row for row in range(len(X)) if row % N_FOLDS != fold]
        seconds += timed(estimator.fit, [X[row] for row in rows], [y[row] for row in rows])[0]
        predicted[fold::N_FOLDS] = estimator.predict(X[fold::N_FOLDS])
    return seconds / N_FOLDS, predicted


def citations():
    """Cora's fields, with defaults. An example's fold is its index modulo 5."""
    X, fields = corpora.citations()
    spans = list(map(runs_to_spans, fields))
    tags = _tags(X, spans)
    for loss in ("log", "hinge", "perceptron"):
        for estimator, y in ((SequenceTagger(loss), tags), (Segmenter(loss), spans)):
            seconds, predicted = _cross_validate(estimator, X, y)
            scores = tagging_scores(tags, predicted if y is tags else _tags(X, predicted))
            report(
                f"Cora citations, {estimator}",
                f"field F1 {100 * scores.overall.f1:.2f}, whole citations "
                f"{100 * scores.sentence_accuracy:.1f}, fit {seconds:.2f} s",
            )
