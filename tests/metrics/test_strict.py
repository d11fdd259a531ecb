import itertools
import pickle
import random

import pytest
from seqeval import metrics as peer
from seqeval import scheme as peer_schemes
from sklearn.model_selection import GridSearchCV

from structlearn import Segmenter, SequenceTagger
from structlearn.metrics import TaggingScorer, tagging_scores
from structlearn.metrics.strict import well_formed_spans
from structlearn.schemes import SCHEMES, spans_to_tags
from structlearn.schemes.spelling import Spelling
from tests.toy_spans import segmented_words

PREFIXES = {
    "IOB1": "IB",
    "IOB2": "IB",
    "IOE1": "IE",
    "IOE2": "IE",
    "BIOES": "BIES",
    "BILOU": "BILU",
    "BMES": "BMES",
    "BMEWO": "BMEW",
}


def peer_scheme(scheme):
    return getattr(peer_schemes, scheme.replace("BIOES", "IOBES"))


def tags_of(scheme):
    return ["O", *(f"{prefix}-{kind}" for prefix in PREFIXES[scheme] for kind in "XY")]


def all_spans(start, n_tokens):
    yield []
    for first, stop in itertools.combinations(range(start, n_tokens + 1), 2):
        for kind, rest in itertools.product("XY", all_spans(stop, n_tokens)):
            yield [(first, stop, kind), *rest]


@pytest.mark.parametrize(
    ("tags", "scheme", "lenient", "strict"),
    [
        ("O I-X I-X", "IOB2", 1, 0),
        ("B-X I-Y", "IOB2", 2, 1),
        ("E-X I-X", "IOE1", 2, 2),  # Well-formed, though seqeval finds only one.
        ("B-X I-X O", "BIOES", 1, 0),
        ("S-X S-X", "BIOES", 2, 2),
        ("B-X E-X B-X E-X", "BIOES", 2, 2),
        ("U-X U-X", "BILOU", 2, 2),
        ("O B-X I-X", "IOB1", 1, 0),
        ("I-X E-X O", "IOE1", 1, 0),
        ("S E", "BIOES", 2, 1),
    ],
)
def test_numbers_of_spans(tags, scheme, lenient, strict):
    predicted = tags.split()
    for is_strict, expected in ((False, lenient), (True, strict)):
        scores = tagging_scores(
            [["O"] * len(predicted)], [predicted], strict=is_strict, scheme=scheme
        )
        assert (scores.unit, scores.overall.predicted) == ("span", expected)


@pytest.mark.parametrize("scheme", ["IOB2", "IOE2", "BIOES", "BILOU"])
def test_every_short_sequence_is_read_as_seqeval_reads_it(scheme):
    for tags in map(list, itertools.product(tags_of(scheme), repeat=4)):
        found = peer_schemes.Tokens(tags, peer_scheme(scheme)).entities
        assert well_formed_spans(tags, scheme, Spelling()) == [
            (e.start, e.end, e.tag) for e in found
        ]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_exactly_the_well_formed_sequences_lose_no_token(scheme):
    proper = {tuple(spans_to_tags(spans, 4, scheme)): spans for spans in all_spans(0, 4)}
    for tags in itertools.product(tags_of(scheme), repeat=4):
        spans = well_formed_spans(list(tags), scheme, Spelling())
        assert spans == proper.get(tags, spans)
        is_whole = sum(stop - start for start, stop, _ in spans) == 4 - tags.count("O")
        assert is_whole == (tags in proper)
    gold = list(map(list, proper))
    scores = tagging_scores(gold, gold, strict=True)
    assert (scores.scheme, scores.overall.correct) == (scheme, sum(map(len, proper.values())))


class Echo:
    def predict(self, X):
        return X


@pytest.mark.parametrize(
    ("scheme", "strict"),
    [(s, True) for s in ("IOB2", "IOE2", "BIOES", "BILOU")]
    + [(s, False) for s in ("IOB1", "IOB2", "IOE1", "IOE2", "BIOES")],
)
def test_scorers_equal_seqeval(scheme, strict):
    rng = random.Random(0)
    gold = [spans_to_tags(spans, 4, scheme) for spans in rng.sample(list(all_spans(0, 4)), 60)]
    found = [
        [t if rng.random() < 0.7 else rng.choice(tags_of(scheme)) for t in tags] for tags in gold
    ]
    mode = {"mode": "strict", "scheme": peer_scheme(scheme)} if strict else {}
    for metric in ("f1", "precision", "recall"):
        score = getattr(peer, f"{metric}_score")
        for average in ("micro", "macro", "weighted"):
            ours = TaggingScorer(metric, average=average, strict=strict)(Echo(), found, gold)
            assert ours == pytest.approx(score(gold, found, average=average, **mode))
        ours = TaggingScorer(metric, label="Y", strict=strict)(Echo(), found, gold)
        assert ours == pytest.approx(score(gold, found, average=None, **mode)[1])


def test_predictions_decide_only_what_the_gold_tags_leave_open():
    def scheme(gold, predicted):
        return tagging_scores([gold.split()], [predicted.split()], strict=True).scheme

    assert scheme("O O", "U-X O") == "BILOU"
    assert scheme("I-X I-X", "E-X I-X") == "IOE1"
    assert scheme("I-X O", "B-X O") == "IOB1"
    assert scheme("B-X O", "I-X O") == "IOB2"
    assert scheme("S-X B-X E-X", "B-X M-X E-X") == "BMES"


def test_ill_formed_gold_spans_are_reported():
    with pytest.warns(UserWarning, match="1 of the gold spans.*IOB2.*example 0, token 1"):
        scores = tagging_scores([["O", "I-X"]], [["O", "B-X"]], strict=True, scheme="IOB2")
    assert scores.overall.gold == 0


@pytest.mark.parametrize(
    ("gold", "predicted", "options", "message"),
    [
        ("B-X", "S-X", {"scheme": "IOB2"}, "y_pred has 'S-X' at example 0, token 0, but IOB2"),
        ("B-X", "U-X", {"strict": True}, "y_pred has 'U-X'.*IOB2"),
        ("NOUN", "NOUN", {"strict": True}, "y_true has 'NOUN'.*span tags"),
        (1, 1, {"strict": True}, "y_true has 1"),
        ("O", "O", {"scheme": "IOB3"}, "scheme must be one of IOB2"),
        ("O", "O", {"strict": "IOB2"}, "strict must be True or False"),
    ],
)
def test_bad_input(gold, predicted, options, message):
    with pytest.raises(ValueError, match=message):
        tagging_scores([[gold]], [[predicted]], **options)


@pytest.mark.parametrize(
    ("name", "scheme"), [("BIO", "IOB2"), ("iob1", "IOB1"), ("IOBES", "BIOES"), ("biluo", "BILOU")]
)
def test_a_scheme_has_the_names_that_constraints_take(name, scheme):
    tags = spans_to_tags([(0, 1, "X"), (1, 3, "X")], 3, name)
    assert tags == spans_to_tags([(0, 1, "X"), (1, 3, "X")], 3, scheme)
    scores = tagging_scores([tags], [tags], strict=True, scheme=name)
    assert (scores.scheme, scores.overall.gold, scores.overall.f1) == (scheme, 2, 1)


def test_a_scorers_mistakes_are_noticed():
    for options in ({"metric": "F"}, {"average": "mean"}, {"label": "X", "average": "macro"}):
        with pytest.raises(ValueError, match=next(iter(options))):
            TaggingScorer(**options)
    with pytest.raises(ValueError, match="list of label sequences"):
        TaggingScorer()(Echo(), [0, 1], [0, 1])
    with pytest.warns(UserWarning, match=r"'B-X'. They have \['X'\]"):
        assert TaggingScorer(label="B-X")(Echo(), [["B-X"]], [["B-X"]]) == 0


def test_scorers_in_searches():
    X, spans = segmented_words(24)
    tags = list(map(spans_to_tags, spans, map(len, X)))
    f1, exact = pickle.loads(pickle.dumps(TaggingScorer())), TaggingScorer("sentence_accuracy")
    search = GridSearchCV(
        SequenceTagger(), {"l2": [100, 0.1]}, scoring={"f1": f1, "exact": exact}, refit="f1", cv=2
    )
    assert search.fit(X, tags).best_params_ == {"l2": 0.1}
    segmenter = Segmenter().fit(X[:3], spans[:3])
    assert 0 < f1(segmenter, X, spans) == pytest.approx(segmenter.score(X, spans))
    right = [gold == found for gold, found in zip(spans, segmenter.predict(X), strict=True)]
    assert exact(segmenter, X, spans) == sum(right) / len(X)
