"""Plain words, one short sequence a call and in a large batch, against Python and CRFsuite."""

from benchmarks import corpora
from benchmarks.compat import report_calls
from benchmarks.crfsuite import THREADS, Peer
from benchmarks.timing import report_ratio, timed
from structlearn import SequenceTagger
from structlearn.schemes import tags_to_spans


def serving():
    """The same features. For an entity's confidence, the peer takes its least marginal."""
    (X, y), new = corpora.danish("train"), corpora.danish("dev")[0] + corpora.danish("test")[0]
    peer = Peer().run(map(corpora.built_in_features, X), y, "lbfgs", max_iterations=20)
    theirs, ours = peer.tagger(), SequenceTagger().fit(X, y)

    def tag(words):
        return theirs.tag(corpora.built_in_features(words))

    def marginals(words):
        theirs.set(corpora.built_in_features(words))
        return [[theirs.marginal(label, at) for label in labels] for at in range(len(words))]

    def entities(words):
        tags = tag(words)
        return [
            (start, stop, kind, min(theirs.marginal(tags[at], at) for at in range(start, stop)))
            for start, stop, kind in tags_to_spans(tags)
        ]

    labels, short = theirs.labels(), [words[:10] for words in new if len(words) >= 10]
    for method, same in (
        ("predict", tag),
        ("predict_proba", marginals),
        ("predict_entities", entities),
    ):
        call = getattr(ours, method)
        report_calls(f"10 words, {method}", lambda x, call=call: call([x]), same, short)

    batch = X + new
    seconds = timed(lambda: list(map(tag, batch)), repeats=3)[0]
    for n_jobs in THREADS:
        own = timed(ours.set_params(n_jobs=n_jobs).predict, batch, repeats=9)[0]
        report_ratio(f"{sum(map(len, batch)):,} words, n_jobs={n_jobs}", own, seconds)
