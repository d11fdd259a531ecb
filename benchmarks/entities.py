"""Danish named entities: beside python-crfsuite, and with half of the labels unknown.

Each system takes the setting that is best on the dev set, and is scored once on the test set.
"""

import functools
import operator

import numpy as np

from benchmarks import corpora
from benchmarks.crfsuite import Peer
from benchmarks.timing import report
from structlearn import SequenceTagger
from structlearn.features import Words
from structlearn.metrics import tagging_scores
from structlearn.schemes import spans_to_tags, tags_to_spans

danish = functools.cache(corpora.danish)

VARIANTS = [{"all_pairs": True}, {"scheme": "BIOES"}, {"scheme": "BIOES", "all_pairs": True}]
"""Tried, for either system, on the best of its own settings. The others then try the winner."""
OURS = [
    *({"loss": "log", "l2": l2} for l2 in (0.1, 0.01)),
    *({"loss": "softmax_margin", "entity_weight": weight} for weight in (3, 10)),
    *({"loss": "hinge", "entity_weight": weight} for weight in (1, 1.5)),
]
THEIRS = [
    *(
        {"algorithm": "lbfgs", "max_iterations": 100, "c1": c1, "c2": c2}
        for c1, c2 in ((0, 0.1), (0, 0.01), (0.1, 0.1), (0.01, 0.01))
    ),
    *({"algorithm": name, "max_iterations": 30} for name in ("ap", "pa")),
]


def entities():
    best_on_dev("structlearn", functools.partial(ours, danish("train")[1]), OURS, VARIANTS)
    half_hidden()
    for name, features in (("our features", feature_lists), ("its usual features", usual_lists)):
        best_on_dev(f"CRFsuite, {name}", functools.partial(peer, features), THEIRS, VARIANTS)


def half_hidden():
    rng = np.random.default_rng(0)
    whole = [in_scheme(tags, "IOB2") for tags in danish("train")[1]]
    y = [[None if rng.random() < 0.5 else tag for tag in tags] for tags in whole]
    penalties = [{"l2": l2} for l2 in (1, 0.1, 0.01)]
    best_on_dev("half of the labels unknown", functools.partial(ours, y), penalties)
    # An I- whose B- became O starts a span, as the scores read it.
    as_outside = [in_scheme([tag or "O" for tag in tags], "IOB2") for tags in y]
    best_on_dev("the same labels taken as O", functools.partial(ours, as_outside), penalties)


def best_on_dev(name, train, settings, variants=()):
    def trial(setting):
        predict = train(**setting)
        score = f1("dev", predict("dev"))
        report(f"  {setting}", f"dev {score:.2f}")
        return score, setting, predict

    by_score = operator.itemgetter(0)
    best = max(map(trial, settings), key=by_score)
    chosen, variant = best[1], {}
    for own in variants:
        if (found := trial(chosen | own))[0] > best[0]:
            best, variant = found, own
    again = (trial(own | variant) for own in settings if variant and own != chosen)
    score, setting, predict = max([best, *again], key=by_score)
    predicted = predict("test")
    scheme = setting.get("scheme", "IOB2")
    n_ill_formed = sum(tags != in_scheme(tags, scheme) for tags in predicted)
    figures = f"test F1 {f1('test', predicted):.2f}, {n_ill_formed} ill-formed sentences"
    report(name, f"{figures}; dev {score:.2f} with {setting}")


def ours(y, scheme="IOB2", entity_weight=1, **arguments):
    if scheme != "IOB2":
        y = [in_scheme(tags, scheme) for tags in y]
    if entity_weight != 1:
        arguments["class_weight"] = {tag: entity_weight for tags in y for tag in tags if tag != "O"}
    tagger = SequenceTagger(constraints=scheme, n_jobs=1, **arguments)
    tagger.fit(danish("train")[0], y)
    return lambda part: tagger.predict(danish(part)[0])


def peer(features, scheme="IOB2", all_pairs=False, **parameters):
    y = [in_scheme(tags, scheme) for tags in danish("train")[1]]
    parameters["feature.possible_states"] = all_pairs
    trained = Peer().run(features("train"), y, **parameters)
    return lambda part: list(map(trained.tagger().tag, features(part)))


@functools.cache
def usual_lists(part):
    return list(map(corpora.word_features, danish(part)[0]))


@functools.cache
def feature_lists(part):
    """The built-in features, spelt out."""
    return Words().transform(danish(part)[0])


def in_scheme(tags, scheme):
    return spans_to_tags(tags_to_spans(tags), len(tags), scheme)


def f1(part, predicted):
    return 100 * tagging_scores(danish(part)[1], predicted).overall.f1
