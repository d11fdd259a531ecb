import json
import math
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import NotFittedError

import structlearn as sl
from structlearn.features import Kernel, Templates
from tests.toy import tagged_words
from tests.toy_spans import segmented_words
from tests.toy_trees import clauses

pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
RNG = np.random.default_rng(0)
X, Y = tagged_words(30)
POINTS = RNG.normal(size=(40, 3))
CLASSES = POINTS.argmax(axis=1)


def total(explanation):
    assert all(s.share == s.value * s.weight != 0 for s in explanation.shares)
    assert math.fsum(s.share for s in explanation.shares) == pytest.approx(explanation.score)
    assert sum(explanation.by_feature().values()) == pytest.approx(explanation.score)
    assert json.loads(json.dumps(explanation.to_dict()))["score"] == explanation.score
    assert f"{explanation.score:+.3f}" in repr(explanation)
    return explanation.score


@pytest.fixture(scope="module")
def tagger():
    return sl.SequenceTagger().fit(X, Y)


TOKENS = {
    "words": (lambda word: word, "auto"),
    "columns": (lambda word: [word, word[:1]], Templates("U0:%x[0,0]\nU1:%x[-1,1]\nB")),
    "repeated names": (lambda word: [word, "same", "same"], "auto"),
    "dicts": (lambda word: {"w": word, "n": len(word) / 3, "v": RNG.normal(size=3)}, "auto"),
    "rows": (lambda word: RNG.normal(size=3), "auto"),
}


@pytest.mark.parametrize("kind", TOKENS)
@pytest.mark.parametrize("spans", [False, True])
def test_shares_sum_to_the_scores_that_search_finds(kind, spans):
    token, features = TOKENS[kind]
    words, y = segmented_words(20) if spans else (X, Y)
    inputs = [list(map(token, own)) for own in words]
    model = (sl.Segmenter if spans else sl.SequenceTagger)(features=features, max_iter=5)
    model.fit(inputs, y)
    for x, ranked in zip(inputs[:4], model.predict_nbest(inputs[:4], 3), strict=True):
        best, best_score = ranked[0]
        assert model.explain(x).output == best
        for output, score in ranked:
            assert total(model.explain(x, output)) == pytest.approx(score)
            assert total(model.explain(x, against=output)) == pytest.approx(best_score - score)
    assert model.inspect(2).features


def test_each_share_has_the_right_token_feature_and_weight():
    model = sl.SequenceTagger().fit([[{"a": 1}, {"b": 1}], [{"b": 1}]], [["A", "B"], ["B"]])
    listed = model.inspect()
    weights = {(w.feature, w.labels): w.weight for w in listed.features + listed.transitions}
    shares = model.explain([{"a": 2, "new": 1}, {"b": 3}, {"b": 1}], ["A", "B", "B"]).shares
    assert {(s.sites, s.feature, s.labels, s.value) for s in shares} == {
        ((0,), "a", ("A",), 2),
        ((1,), "b", ("B",), 3),
        ((2,), "b", ("B",), 1),
        ((), "(transition)", ("A", "B"), 1),
        ((), "(transition)", ("B", "B"), 1),
        ((), "(start)", ("A",), 1),
        ((), "(end)", ("B",), 1),
    }
    assert all(s.weight == weights[s.feature, s.labels] for s in shares)
    assert weights["(transition)", ("A", "B")] > 0 > weights["(transition)", ("B", "A")]


def test_a_spans_shares_name_its_tokens():
    words, spans = list("abcdefghij"), [(0, 1, "P"), (1, 4, "Q"), (5, 7, "P"), (7, 10, "Q")]
    model = sl.Segmenter(max_iter=3).fit([words], [spans])
    texts = [s for s in model.explain(words, spans).shares if s.feature.startswith("span.text")]
    assert {(s.feature, s.sites) for s in texts} == {
        ("span.text=" + "".join(words[start:stop]), tuple(range(start, stop)))
        for start, stop, _ in spans
    }
    with pytest.raises(ValueError, match="can never give"):
        model.explain(words, [(0, 9, "P")])


def test_an_hmms_shares_sum_to_the_joint_log_probability():
    hmm = sl.HMM(alpha=0).fit([[["x"], ["y"]], [["y"], ["y"]]], [["A", "B"], ["A", "B"]])
    assert total(hmm.explain([["x"], ["y"]])) == pytest.approx(math.log(0.5))
    assert sl.HMM().fit(X, Y).explain(X[0]).words == X[0]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_a_classifiers_shares_are_its_coefficients_times_the_values(form):
    model = sl.LinearClassifier().fit(form(POINTS), CLASSES)
    explanation = model.explain(form(POINTS[:1]), 2)
    expected = dict(zip(model.feature_names_, model.coef_[2] * POINTS[0], strict=True))
    assert explanation.by_feature() == pytest.approx(
        expected | {"(intercept)": model.intercept_[2]}
    )
    assert total(explanation) == pytest.approx(model.decision_function(form(POINTS[:1]))[0, 2])
    with pytest.raises(ValueError, match="one example, not 40"):
        model.explain(form(POINTS))


def test_texts_and_rows_of_tables():
    texts, y = ["buy pills now", "the meeting now", "buy buy", "the minutes"], list("smsm")
    model = sl.LinearClassifier().fit(texts, y)
    lead = total(model.explain("buy the pills", "s", against="m"))
    assert lead == pytest.approx(model.decision_function(["buy the pills"])[0])
    table = {"sky": ["sun", "sun", "rain", "rain"], "wind": ["no", "yes", "yes", "yes"]}
    bayes = sl.NaiveBayes(alpha=0).fit(table, ["out", "out", "in", "out"])
    assert bayes.explain({"sky": "sun", "wind": "no"}).by_feature() == pytest.approx(
        {"(intercept)": math.log(3 / 4), "sky:sun": math.log(2 / 3), "wind:no": math.log(1 / 3)}
    )


def test_multilabel_shares_give_the_marginals():
    model = sl.MultilabelClassifier().fit(POINTS, (POINTS[:, :2] + POINTS[:, 2:] > 0).astype(int))
    outputs = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
    chances = np.exp([total(model.explain(POINTS[0], y)) for y in outputs])
    assert chances @ outputs / chances.sum() == pytest.approx(model.predict_proba(POINTS[:1])[0])
    labels = {s.labels for s in model.explain(POINTS[0], [1, 0]).shares}
    assert labels == {("0=1",), ("1=0",), ("0=1", "1=0")}
    assert {w.labels for w in model.inspect(label="1=1").features} == {("1=1",)}


@pytest.mark.parametrize("sharing", [{}, {"directed": True}, {"associative": True}])
def test_a_graphs_shares_follow_its_coefficients(sharing):
    edges = np.column_stack((np.arange(1, 40), np.arange(39) // 2))
    graph = sl.Graph(POINTS, edges, RNG.random((39, 2)))
    model = sl.GraphLabeler("log", max_iter=5, **sharing).fit([graph], [CLASSES])
    pairs = model.edge_coef_[:, *CLASSES[edges].T].T * graph.edge_features
    explanation = model.explain(graph, CLASSES)
    assert total(explanation) == pytest.approx((model.coef_[CLASSES] * POINTS).sum() + pairs.sum())
    for share in (s for s in explanation.shares if s.group == "pairs"):
        assert share.share == pytest.approx(pairs[share.sites[0] - 1, int(share.feature[-1])])
        assert sorted(share.labels) == sorted(CLASSES[list(share.sites)])
    for w in (w for w in model.inspect().features if w.group == "pairs"):
        assert w.weight == model.edge_coef_[int(w.feature[-1]), *w.labels]


class Longest:
    def features(self, words, chosen):
        return {"length": len(chosen), ("first", chosen[0]): 1}

    def argmax(self, words, w):
        return max(words, key=lambda word: w["length"] * len(word))


def test_a_users_own_structure():
    model = sl.StructuredPredictor(Longest(), "perceptron").fit([["a", "bcd"]], ["bcd"])
    explanation, w = model.explain(["a", "bxyz"], against="a"), model.coef_
    assert (explanation.output, explanation.against) == ("bxyz", "a")
    assert total(explanation) == pytest.approx(3 * w["length"] + w["first", "b"] - w["first", "a"])
    assert {weight.feature: weight.weight for weight in model.inspect().features} == dict(w)


def test_inspect_lists_the_extremes_of_each_label():
    points = RNG.normal(size=(40, 12))
    model = sl.LinearClassifier(fit_intercept=False).fit(sparse.csr_array(points), CLASSES)
    expected = [
        (f"x{column}", (label,), row[column])
        for label, row in enumerate(model.coef_)
        for column in np.argsort(-row)[[0, 1, -2, -1]]
    ]
    assert [weight[1:] for weight in model.inspect(2).features] == expected
    assert model.inspect().n_weights == 36
    chosen = model.inspect(label=1, containing="x1").features
    assert {w.feature: w.weight for w in chosen} == {
        f"x{c}": model.coef_[1, c] for c in (1, 10, 11)
    }
    assert not model.inspect(containing="nothing").features


def test_a_generative_model_lists_telling_features_before_common_ones():
    bayes = sl.NaiveBayes().fit(["the the the cat", "the the the dog"], ["c", "d"])
    assert bayes.inspect(1, label="c").features[0].feature == "cat"
    hmm = sl.HMM().fit([list("xyz")] * 3, [list("ABC")] * 3)
    assert {w.labels for w in hmm.inspect(2).transitions[:2]} == {("A", "B"), ("B", "C")}


def test_an_empty_sequence_has_no_shares(tagger):
    explanation = tagger.explain([])
    assert (explanation.output, total(explanation), explanation.shares) == ([], 0, [])


def test_what_cannot_be_explained_says_why(tagger):
    trees = clauses(3)
    for model, x, reason in [
        (sl.LinearClassifier(features=Kernel("rbf")).fit(POINTS, CLASSES), POINTS[0], "Kernel"),
        (sl.SequenceTagger("perceptron", solver="voted_perceptron").fit(X, Y), X[0], "vote"),
        (sl.DependencyParser("perceptron", max_iter=1).fit(*trees), trees[0][0], "hashed"),
    ]:
        with pytest.raises(ValueError, match=reason):
            model.inspect()
        with pytest.raises(ValueError, match=reason):
            model.explain(x)


def test_bad_arguments(tagger):
    with pytest.raises(NotFittedError):
        sl.SequenceTagger().inspect()
    with pytest.raises(ValueError, match="no label 'Z'"):
        tagger.inspect(label="Z")
    with pytest.raises(ValueError, match="no label 'Z'"):
        tagger.explain(["a"], ["Z"])
    with pytest.raises(ValueError, match="length 2 in X, but 1 in y"):
        tagger.explain(["a", "b"], against=Y[0][:1])
    with pytest.raises(ValueError, match=r"takes one example.*split any text"):
        tagger.explain("a b")
    with pytest.raises(ValueError, match="top"):
        tagger.explain(["a"], top=0)


def test_users_text_stays_text():
    word, label = "<img src=x>\x1b[2J\u202e", "</td><script>\n"
    model = sl.SequenceTagger().fit([[word, "b"]], [[label, "B"]])
    for result in (model.inspect(50), model.explain([word, "b"], top=50)):
        tags, texts, parser = set(), [], HTMLParser()
        parser.handle_starttag = lambda tag, _, tags=tags: tags.add(tag)
        parser.handle_data = texts.append
        parser.feed(result._repr_html_())
        assert tags <= {"div", "p", "br", "table", "caption", "thead", "tbody", "tr", "th", "td"}
        for shown in ("".join(texts), str(result)):
            assert r"<img src=x>\x1b[2J\u202e" in shown
            assert r"</td><script>\n" in shown
            assert shown.replace("\n", "").isprintable()
