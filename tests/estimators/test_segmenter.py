import copy
import itertools
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

from structlearn import Segmenter, compare, load, tune
from structlearn.errors import InputError
from structlearn.features import Kernel, Templates
from structlearn.losses import LOSSES
from structlearn.metrics import tagging_scores
from structlearn.schemes import spans_to_tags
from structlearn.solvers import SOLVERS
from structlearn.storage import container
from structlearn.training.preparing import plan_of
from tests.toy_spans import segmented_words

X, y = segmented_words(90)
WORDS = sorted({word for words in X for word in words})
WORD_ALONE = Templates("U:%x[0,0]\nB")


@pytest.fixture(scope="module")
def unsure():
    """A model that spreads its probability, on sequences short enough to enumerate."""
    return Segmenter(l2=20.0).fit(X, y), [words[:4] for words in X[:8]]


def all_outputs(start, stop):
    if start == stop:
        yield []
        return
    yield from all_outputs(start + 1, stop)
    for end, label in itertools.product(range(start + 1, stop + 1), "AB"):
        yield from ([(start, end, label), *rest] for rest in all_outputs(end, stop))


def distribution(model, words):
    outputs = list(all_outputs(0, len(words)))
    return outputs, np.exp(model.log_probability([words] * len(outputs), outputs))


def valid_estimators(loss, solver):
    for (l1, l2), cost in itertools.product([(0, "auto"), (0.05, 0.1)], ["hamming", "zero_one"]):
        estimator = Segmenter(loss, solver=solver, l1=l1, l2=l2, cost=cost, tol=1e-2)
        try:
            plan_of(estimator)
        except InputError:
            continue
        yield estimator


@pytest.mark.parametrize(
    ("loss", "solver"),
    [case for case in itertools.product(LOSSES, SOLVERS) if list(valid_estimators(*case))],
)
def test_it_learns_under_every_loss_and_solver(loss, solver):
    for estimator in valid_estimators(loss, solver):
        if solver in ("gis", "sgd"):
            warnings.simplefilter("ignore", ConvergenceWarning)
            estimator.set_params(max_iter=150)
        if solver == "gis":  # Its steps shrink as the features of a token grow in number.
            estimator.set_params(features=WORD_ALONE)
        assert estimator.fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9, estimator


@pytest.mark.parametrize(
    ("loss", "solvers"),
    [
        ("log", ["sdca", "lbfgs"]),
        ("softmax_margin", ["sdca", "lbfgs"]),
        ("hinge", ["frank_wolfe", "cutting_plane"]),
    ],
)
def test_solvers_reach_one_optimum(loss, solvers):
    first, second = (
        Segmenter(loss, solver=name, features=WORD_ALONE, l2=1.0, tol=1e-3).fit(X[:30], y[:30])
        for name in solvers
    )
    assert first.objective_ == pytest.approx(second.objective_, rel=5e-3)


def test_iterative_scaling_reaches_the_optimum():
    scaled, optimum = (
        Segmenter(solver=name, features=WORD_ALONE, l2=10.0, tol=1e-3).fit(X[:20], y[:20])
        for name in ("gis", "lbfgs")
    )
    assert scaled.objective_ == pytest.approx(optimum.objective_, rel=2e-3)


@pytest.mark.parametrize("loss", ["log", "hinge"])
def test_one_label_still_has_boundaries(loss):
    rng = np.random.default_rng(0)
    sentences = [rng.choice(["ab", "cde", "f", "bd"], 5) for _ in range(40)]
    letters = [list("".join(words)) for words in sentences]
    ends = [[0, *np.cumsum(list(map(len, words)))] for words in sentences]
    spans = [[(*pair, 7) for pair in itertools.pairwise(own)] for own in ends]
    model = Segmenter(loss).fit(letters, spans)
    assert model.classes_.tolist() == [7]
    assert model.predict([list("cdeabf")]) == [[(0, 3, 7), (3, 5, 7), (5, 6, 7)]]


def test_probabilities_agree_with_enumeration(unsure):
    model, short = unsure
    assert (model.classes_.tolist(), model.max_length_) == (["A", "B", "O"], 3)
    for words in short:
        outputs, chances = distribution(model, words)
        assert chances.sum() == pytest.approx(1)
        assert model.predict([words]) == [outputs[chances.argmax()]]
        labels = np.array([[tag[-1] for tag in spans_to_tags(o, len(words))] for o in outputs])
        expected = np.einsum("o,otl->tl", chances, labels[..., None] == ["A", "B", "O"])
        np.testing.assert_allclose(model.predict_proba([words])[0], expected, atol=1e-12)
        best = [outputs.index(spans) for spans, _ in model.predict_nbest([words], 6)[0]]
        np.testing.assert_allclose(chances[best], np.sort(chances)[::-1][:6])
    found = model.predict_entities([[], *short])[1:]
    assert [[span[:3] for span in own] for own in found] == model.predict(short)
    assert any(found)
    for words, spans in zip(short, found, strict=True):
        outputs, chances = distribution(model, words)
        for *span, chance in spans:
            assert chance == pytest.approx(chances @ [tuple(span) in own for own in outputs])


def test_samples_follow_the_distribution(unsure):
    model, (words, *_) = unsure
    outputs, chances = distribution(model, words)
    draws = model.sample([words], 5000, random_state=0)[0]
    np.testing.assert_allclose([draws.count(own) / 5000 for own in outputs], chances, atol=0.025)


def test_min_cost_makes_the_fewest_expected_wrong_tags(unsure):
    model = copy.deepcopy(unsure[0]).set_params(decode="min_cost")
    for words in unsure[1]:
        outputs, chances = distribution(model, words)
        tags = np.array([spans_to_tags(own, len(words)) for own in outputs])
        risks = (tags[:, None] != tags).sum(axis=2) @ chances
        assert risks[outputs.index(model.predict([words])[0])] == pytest.approx(
            risks[chances > 0].min()
        )


def test_score_is_span_f1_and_counts_what_cannot_be_predicted(unsure):
    model, gold = unsure[0], [*y[:-1], [(0, 1, "new")]]
    tags = [list(map(spans_to_tags, own, map(len, X))) for own in (gold, model.predict(X))]
    assert 0 < model.score(X, gold) == pytest.approx(tagging_scores(*tags).overall.f1)
    assert model.score(X, y, [1] * 9 + [0] * 81) == pytest.approx(model.score(X[:9], y[:9]))
    assert model.score([["a0"] * 9], [[(0, 9, "A")]]) == 0
    assert model.log_probability([["a0"] * 9], [[(0, 9, "A")]]) == [-np.inf]


def one_hot(words):
    return np.array([[word == known for known in WORDS] for word in words], float)


@pytest.mark.parametrize(
    ("convert", "features"),
    [
        (list, "auto"),
        (lambda words: [["-", word] for word in words], Templates("U:%x[0,1]\nB")),
        (lambda words: [[word, "bias"] for word in words], "auto"),
        (
            lambda words: [{"w": w[0], "v": v} for w, v in zip(words, one_hot(words), strict=True)],
            "auto",
        ),
        (one_hot, "auto"),
        (lambda words: sparse.csr_array(one_hot(words)), "auto"),
        (one_hot, Kernel("poly", degree=2)),
    ],
)
def test_every_kind_of_token_is_learnt_and_saved(convert, features, tmp_path):
    inputs = list(map(convert, X))
    model = Segmenter(features=features, l1=0.02, l2=0.1, tol=1e-3).fit(inputs[:60], y[:60])
    assert model.score(inputs[60:], y[60:]) > 0.9
    model.save(tmp_path / "model")
    for again in (load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_allclose(
            again.log_probability(inputs, y), model.log_probability(inputs, y)
        )


def test_length_and_text_are_features_of_whole_spans():
    blind = Templates("U:%x[0,0]")  # No neighbours and no transitions.
    inputs = [["a"] * 3, ["a"] * 4, list("xyzw"), list("xzyw")] * 5
    spans = [[(0, 3, "three")], [(0, 4, "four")], [(0, 4, "yz")], [(0, 4, "zy")]] * 5
    assert Segmenter(features=blind, l2=0.1).fit(inputs, spans).predict(inputs) == spans


@pytest.mark.parametrize("wrap", [list, set, np.array, pd.Series, lambda own: {"towns": own}])
def test_a_lexicon_finds_phrases_that_training_never_saw(wrap, tmp_path):
    # Each word is as often in a listed phrase as in another, so only the list can tell.
    pairs = [(i, (i + shift) % 10) for shift in range(6) for i in range(10)]
    inputs = [["to", f"p{i}", f"q{j}", "."] for i, j in pairs]
    spans = [[(1, 3, "LOC")] * ((i + j) % 2) for i, j in pairs]
    lexicon = wrap([f"P{i}  Q{j}" for i, j in pairs if (i + j) % 2])
    assert Segmenter().fit(inputs[:40], spans[:40]).predict(inputs[40:]) != spans[40:]
    Segmenter(lexicon=lexicon).fit(inputs[:40], spans[:40]).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    assert loaded.predict(inputs[40:]) == spans[40:]
    assert clone(loaded).fit(inputs[:40], spans[:40]).predict(inputs[40:]) == spans[40:]


def test_a_lexicon_matches_accents_however_they_are_encoded():
    inputs, spans = [["to", "Jos\u00e9"], ["to", "bed"]], [[(1, 2, "PER")], []]
    composed, decomposed, without = (
        Segmenter(lexicon=own).fit(inputs, spans).objective_
        for own in (["JOS\u00c9"], ["Jose\u0301"], [])
    )
    assert composed == decomposed < without


def test_a_list_that_matches_nothing_is_named():
    with pytest.warns(UserWarning, match="No phrase of the lexicon 'table'") as caught:
        Segmenter(lexicon={"good": ["a0"], "table": ["a0\tA"]}).fit(X, y)
    assert len(caught) == 1


def test_a_warm_start_takes_new_labels_lengths_and_lists():
    model = Segmenter(warm_start=True, solver="lbfgs", tol=1e-7).fit(X[:40], y[:40])
    more = [*X, ["n"] * 5], [*y, [(0, 5, "0 first")]]
    cold = clone(model.set_params(lexicon=["a0 a1"])).fit(*more)
    assert model.fit(*more).objective_ == pytest.approx(cold.objective_, rel=1e-4)
    assert model.max_length_ == 5
    assert pickle.loads(pickle.dumps(model)).fit(*more).n_iter_ < cold.n_iter_ / 3


def test_partial_fit_validation_and_weights():
    model = Segmenter()
    for first in range(0, 60, 20):
        model.partial_fit(X[first : first + 20], y[first : first + 20])
    assert model.score(X[60:], y[60:]) > 0.9
    held_out = {"X_val": [*X[60:], ["n"] * 7], "y_val": [*y[60:], [(0, 7, "new")]]}
    assert 0.9 < Segmenter().fit(X[:60], y[:60], **held_out).history_[-1]["validation"] < 1
    weighted = Segmenter(tol=1e-7).fit(X, y, [1] * 60 + [0] * 30).objective_
    assert weighted == pytest.approx(Segmenter(tol=1e-7).fit(X[:60], y[:60]).objective_, rel=1e-4)


def test_model_selection(tmp_path):
    assert GridSearchCV(Segmenter(), {"l2": [1e4, 0.1]}, cv=3).fit(X, y).best_params_ == {"l2": 0.1}
    tuning = tune(Segmenter("softmax_margin", cost=2 - 2 * np.eye(3)), X, y, l1=0, l2=[1e4, 1])
    assert (tuning.metric, tuning.params["l2"]) == ("f1", 1)
    parts, report = (X[:60], y[:60], X[60:], y[60:]), tmp_path / "report.html"
    result = compare(Segmenter(), *parts, families=["perceptron"], report=report).families
    assert result["perceptron"].test_score == result["perceptron"].tuning.estimator.score(
        *parts[2:]
    )
    assert "B-A" in report.read_text()


def test_odd_but_valid_outputs():
    inputs = [["a", "b", "c"], [], ["c"]] * 3
    expected = [[(0, 1, "x\0\n"), (1, 3, 2)], [], []] * 3
    given = [{(np.int64(1), 3, np.int8(2)), (0, 1, "x\0\n")}, (), [[0, 1, "O"]]] * 3
    assert Segmenter().fit(iter(inputs), pd.Series(given)).predict(inputs) == expected
    assert Segmenter().fit(inputs[:1], [np.array([[0, 2, 5]])]).predict(inputs[:1]) == [[(0, 2, 5)]]
    model = Segmenter(max_length=10**30).fit(inputs, [[]] * 9)
    assert (model.predict(inputs), model.predict([]), model.predict([[]])) == ([[]] * 9, [], [[]])


@pytest.mark.parametrize(
    ("spans", "message"),
    [
        ([(1, 3, "A"), (0, 2, "A")], r"span 0: \(1, 3, 'A'\) overlaps \(0, 2, 'A'\)"),
        ([(0, 1, "A"), (0, 1, "A")], "overlaps"),
        ([(1, 1, "A")], "is empty"),
        ([(2, 1, "A")], "is reversed"),
        ([(-1, 1, "A")], "out of range"),
        ([(2, 4, "A")], "out of range for a sequence of length 3"),
        ([(0, 10**30, "A")], "out of range"),
        ([(0, 3, "A")], "longer than max_length=2"),
        ([(0.5, 1, "A")], "integer positions"),
        ([(0, 1)], "a span is"),
        ([(0, 1, None)], "a label must be"),
        ([(0, 1, ["A"])], "a label must be"),
        (["B-A", "I-A", "O"], "tags_to_spans"),
        ((0, 1, "A"), "a span is"),
    ],
)
def test_a_bad_span_is_named(spans, message):
    with pytest.raises(InputError, match=f"example 1 of y.*{message}"):
        Segmenter(max_length=2).fit([["a"], ["a", "b", "c"]], [[(0, 1, "A")], spans])


@pytest.mark.parametrize(
    ("arguments", "data", "message"),
    [
        ({}, (X, y[:5]), "X has 90 examples, but y has 5"),
        ({}, ([[]], [[]]), "only empty sequences"),
        ({}, (X, None), r"list of \(start, stop, label\)"),
        ({}, ([[{"a": np.nan}]], [[]]), "example 0, token 0, feature 'a'"),
        ({"max_length": 0}, (X, y), "max_length must be"),
        ({"lexicon": "towns.txt"}, (X, y), "lexicon must be a list"),
        ({"lexicon": {"a": iter("b")}}, (X, y), r"lexicon\['a'\] must be a list"),
        ({"lexicon": pd.DataFrame({"town": ["Oslo"]})}, (X, y), "lexicon must be a list"),
        ({"lexicon": [None]}, (X, y), "an entry of lexicon"),
        ({"lexicon": ["a"]}, ([[["f"]]], [[]]), "needs the text of tokens"),
        ({}, ([["a"], ["a"] * 7000], [[], [(0, 7000, "A")]]), "example 1 .* limit is 20,000,000"),
    ],
)
def test_bad_input(arguments, data, message):
    with pytest.raises(InputError, match=message):
        Segmenter(**arguments).fit(*data)


def test_a_sequence_of_100_000_tokens():
    model = Segmenter().fit(X, y)
    words = ["o0", "a0", "a1", "a2"] * 25_000
    spans = model.predict_entities([words])[0]
    assert [span[:3] for span in spans] == [(at, at + 3, "A") for at in range(1, len(words), 4)]
    np.testing.assert_allclose(model.predict_proba([words])[0].sum(axis=1), 1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model["structure"].update(max_length=9),
        lambda model: model["structure"].update(outside=3),
        lambda model: [model[key].update(max_length=0) for key in ("structure", "encoder")],
        lambda model: model["encoder"]["of_spans"].fill(1),
        lambda model: model["encoder"].update(of_spans=model["encoder"]["of_spans"][:0]),
        lambda model: model.update(encoder=model["encoder"]["inner"]),
    ],
)
def test_a_file_whose_parts_disagree_is_refused(unsure, spoil, tmp_path):
    unsure[0].save(tmp_path / "model")
    content = container.unpack((tmp_path / "model").read_bytes(), "model")
    spoil(content)
    (tmp_path / "model").write_bytes(container.pack(content))
    with pytest.raises(InputError, match="not a valid model"):
        load(tmp_path / "model")


def test_the_saved_model_still_gives_its_spans_probabilities():
    path = Path(__file__).parent.parent / "saved_models" / "v1-segments.json"
    recorded = json.loads(path.read_text("utf-8"))
    found = load(path.with_suffix(".model")).predict_entities(recorded["X"])
    assert [span[3] for own in found for span in own] == pytest.approx(
        recorded["span_probabilities"]
    )
