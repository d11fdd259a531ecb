"""Danish named entities: beside python-crfsuite, and with half of the labels unknown.

Each system takes the setting that is best on the dev set, and is scored once on the test set.
"""

import functools

import numpy as np

from benchmarks import corpora
from benchmarks.crfsuite import Peer
from benchmarks.timing import report
from structlearn import SequenceTagger
from structlearn.features.templates import Cell
from structlearn.features.words import VIEWS, WORD_TEMPLATES
from structlearn.metrics import tagging_scores
from structlearn.schemes import spans_to_tags, tags_to_spans

danish = functools.cache(corpora.danish)

SETTINGS = []
PEER_SETTINGS = [
    *(
        {"algorithm": "lbfgs", "max_iterations": 100, "c1": c1, "c2": c2}
        for c1 in (0, 0.01, 0.1)
        for c2 in (0.001, 0.01, 0.1)
    ),
    *({"algorithm": name, "max_iterations": n} for name in ("ap", "pa") for n in (10, 30)),
]
USUAL_TEMPLATES = [
    ["bias"],
    *([f"{view}=", Cell(0, 0, view)] for view in VIEWS if view.startswith(("text", "pre", "suf"))),
    *([f"{view}{at}=", Cell(at, 0, view)] for view in ("lower", "shape") for at in range(-2, 3)),
]
"""The word, its shape and affixes, and two neighbours on each side."""


def entities():
    y = danish("train")[1]
    best_on_dev("structlearn", functools.partial(ours, y), SETTINGS)
    for name, templates in (("usual", USUAL_TEMPLATES), ("our", WORD_TEMPLATES)):
        features = {part: feature_lists(templates, part) for part in ("train", "dev", "test")}
        best_on_dev(f"CRFsuite, {name} features", functools.partial(peer, features), PEER_SETTINGS)
    half_hidden()


def half_hidden():
    rng = np.random.default_rng(0)
    y = [[None if rng.random() < 0.5 else tag for tag in tags] for tags in danish("train")[1]]
    penalties = [{"l2": l2} for l2 in (1, 0.1, 0.01)]
    best_on_dev("half of the labels unknown", functools.partial(ours, y), penalties)
    # An I- whose B- became O starts a span, as the scores read it.
    as_outside = [in_scheme([tag or "O" for tag in tags], "IOB2") for tags in y]
    best_on_dev("the same labels taken as O", functools.partial(ours, as_outside), penalties)


def best_on_dev(name, train, settings):
    best = (-1, None, None)
    for setting in settings:
        predict = train(**setting)
        score = f1("dev", predict("dev"))
        report(f"  {setting}", f"dev {score:.2f}")
        best = max(best, (score, setting, predict), key=lambda entry: entry[0])
    score, setting, predict = best
    predicted = predict("test")
    scheme = setting.get("scheme", "IOB2")
    n_ill_formed = sum(tags != in_scheme(tags, scheme) for tags in predicted)
    figures = f"test F1 {f1('test', predicted):.2f}, {n_ill_formed} ill-formed sentences"
    report(name, f"{figures}; dev {score:.2f} with {setting}")


def ours(y, scheme="IOB2", entity_weight=None, **arguments):
    if scheme != "IOB2":
        y = [in_scheme(tags, scheme) for tags in y]
    if entity_weight:
        arguments["class_weight"] = {tag: entity_weight for tags in y for tag in tags if tag != "O"}
    tagger = SequenceTagger(constraints=scheme, n_jobs=1, **arguments).fit(danish("train")[0], y)
    return lambda part: tagger.predict(danish(part)[0])


def peer(features, **parameters):
    trained = Peer().run(features["train"], danish("train")[1], **parameters)
    return lambda part: list(map(trained.tagger().tag, features[part]))


def feature_lists(templates, part):
    """Past the ends of a sentence, a cell reads as its distance from them."""
    views = {name: functools.cache(view) for name, view in VIEWS.items()}

    def text(piece, words, at):
        if isinstance(piece, str):
            return piece
        at += piece.offset
        if 0 <= at < len(words):
            return views[piece.view](words[at])
        return f"_B{at if at < 0 else at - len(words) + 1:+}"

    def features(words, at):
        names = ([text(piece, words, at) for piece in template] for template in templates)
        return ["".join(pieces) for pieces in names if None not in pieces]

    return [[features(words, at) for at in range(len(words))] for words in danish(part)[0]]


def in_scheme(tags, scheme):
    return spans_to_tags(tags_to_spans(tags), len(tags), scheme)


def f1(part, predicted):
    return 100 * tagging_scores(danish(part)[1], predicted).overall.f1
