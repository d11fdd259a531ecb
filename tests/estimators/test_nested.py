import copy
import itertools
import warnings

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning

from structlearn import Segmenter
from structlearn.data.nesting import compatible_spans
from structlearn.errors import InputError
from structlearn.features import Embeddings, Templates, Words
from structlearn.losses import LOSSES
from structlearn.metrics import TaggingScorer
from structlearn.solvers import SOLVERS
from tests.estimators.test_segmenter import WORD_ALONE, WORDS, valid_estimators
from tests.toy_spans import nested_words, nestings

X, y = nested_words(90)


@pytest.fixture(scope="module")
def unsure():
    return Segmenter(nested=True, l2=30.0).fit(X, y)


@pytest.mark.parametrize(
    ("loss", "solver"),
    [case for case in itertools.product(LOSSES, SOLVERS) if list(valid_estimators(*case))],
)
def test_it_learns_under_every_loss_and_solver(loss, solver):
    for estimator in valid_estimators(loss, solver):
        if solver in ("gis", "sgd"):
            warnings.simplefilter("ignore", ConvergenceWarning)
            estimator.set_params(max_iter=150)
        if solver == "gis":  # Its steps shrink with the most features that any output has.
            estimator.set_params(features=WORD_ALONE, max_iter=600)
        estimator.set_params(nested=True).fit(X[:60], y[:60])
        assert estimator.score(X[60:], y[60:]) > 0.9, estimator


def test_solvers_reach_one_optimum():
    first, second = (
        Segmenter(nested=True, solver=name, l2=1.0, tol=1e-3).fit(X[:30], y[:30])
        for name in ("sdca", "lbfgs")
    )
    assert first.objective_ == pytest.approx(second.objective_, rel=5e-3)


def test_deep_spans_of_one_label_among_empty_sequences():
    inputs = [[], list("abcd"), [], list("dx")] * 5
    spans = [[], [(0, 4, 7), (0, 3, 7), (1, 3, 7), (2, 3, 7)], [], []] * 5
    model = Segmenter(nested=True).fit(inputs, [own[::-1] for own in spans])
    assert model.predict(inputs) == spans
    assert [table.shape for table in model.predict_proba(inputs[:4])] == [
        (n, 2) for n in (0, 4, 0, 2)
    ]
    allowed = [None, None, None, {1: 7}]
    assert [own[0][1] for own in model.predict(inputs[:4], allowed=allowed) if own] == [4, 2]
    assert model.explain(inputs[1]).words == inputs[1]


def test_score_is_f1_of_spans_at_any_depth(unsure):
    gold, found = [*y[:-1], [(0, 1, "new")]], unsure.predict(X)
    right = sum(len({*a} & {*b}) for a, b in zip(gold, found, strict=True))
    expected = 2 * right / sum(map(len, gold + found))
    assert 0 < unsure.score(X, gold) == pytest.approx(expected)
    assert TaggingScorer()(unsure, X, gold) == pytest.approx(expected)
    assert TaggingScorer("recall", label="new")(unsure, X, gold) == 0
    assert unsure.score(X, y, [1] * 9 + [0] * 81) == pytest.approx(unsure.score(X[:9], y[:9]))
    assert unsure.log_probability([["a0"] * 9], [[(0, 9, "A")]]) == [-np.inf]


def test_min_cost_weighs_missed_spans(unsure):
    model = copy.deepcopy(unsure).set_params(decode="min_cost", class_weight={"A": 9, "B": 9})
    words, outputs = ["a0", "new", "b2"], nestings(3, "AB", 3)
    chances = np.exp(model.log_probability([words] * len(outputs), outputs))

    def risk(found):
        ends = {span[:2] for span in found}
        costs = [9 * len({*own} - {*found}) + len(ends - {s[:2] for s in own}) for own in outputs]
        return chances @ costs

    assert model.predict([words]) == [min(outputs, key=risk)] != unsure.predict([words])


def test_the_two_ends_count_together():
    inputs = [list(word) for word in ("a.b", "c.d", "a.d", "c.b", "a:b", "c:d", "a:d", "c:b")]
    spans = [[(0, 3, "A")], [(0, 3, "A")], [], []] * 2
    model = Segmenter(nested=True, features=Templates("U:%x[0,0]"), l2=0.01).fit(inputs, spans)
    assert model.predict([[first, "new", last] for first, _, last in inputs]) == spans
    assert "span.lower[first]|lower[last]=a|b" in str(model.explain(inputs[0], top=20))


def test_vectors_validation_and_a_source(tmp_path):
    rows = (" ".join([a, *(str(int(a == b)) for b in WORDS)]) for a in WORDS)
    (tmp_path / "vectors.txt").write_text("\n".join(rows))
    model = Segmenter(nested=True, features=[Words(), Embeddings(tmp_path / "vectors.txt")])
    model.fit(X[:60], y[:60], X_val=X[60:], y_val=y[60:])
    assert (model.scoring_, model.validation_score_) == ("f1", 1)
    assert Segmenter(nested=True).fit(list(zip(X, y, strict=True))).score(X, y) == 1
    assert Segmenter(nested=True).partial_fit(X, y).partial_fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize(
    ("nested", "spans", "message"),
    [
        (True, [(0, 2, "A"), (1, 3, "B")], r"span 1: \(1, 3, 'B'\) crosses \(0, 2, 'A'\)"),
        (True, [(0, 3, "A"), (0, 1, "A"), (2, 4, "B")], r"crosses \(0, 3, 'A'\)"),
        (True, [(0, 2, "A"), (0, 2, "B")], "has the same ends as"),
        (False, [(0, 2, "A"), (1, 2, "B")], "need `nested=True`"),
        ("yes", [], "nested must be"),
    ],
)
def test_bad_spans(nested, spans, message):
    with pytest.raises(InputError, match=message):
        Segmenter(nested=nested).fit([list("abcd")], [spans])


def test_a_changed_argument_needs_a_new_fit(unsure):
    model = copy.deepcopy(unsure).set_params(nested=False, warm_start=True, l2=0.1)
    with pytest.raises(InputError, match="fit it again"):
        model.score([["a0"]], [[]])
    assert model.fit([["a0"]], [[(0, 1, "C")]]).classes_.tolist() == ["C"]


def test_the_commands_refuse_it(unsure, run, tmp_path):
    unsure.save(tmp_path / "model")
    (tmp_path / "words.txt").write_text("a0 B-A\n")
    for command in ("predict", "evaluate"):
        assert "spans may nest" in run(f"{command} model words.txt", code=2).err


@pytest.mark.parametrize("nested", [False, True])
def test_compatible_spans_keeps_the_longer_and_then_the_earlier(nested):
    def clash(a, b):
        nests = (a[0] - b[0]) * (a[1] - b[1]) <= 0 and a[:2] != b[:2]
        return max(a[0], b[0]) < min(a[1], b[1]) and not (nested and nests)

    rng = np.random.default_rng(0)
    for _ in range(200):
        spans = [(s, s + n + 1, i) for i, (s, n) in enumerate(rng.integers(6, size=(7, 2)))]
        expected = []
        for span in sorted(spans, key=lambda span: (span[0] - span[1], span[0], span[2])):
            if span[1] - span[0] <= 5 and not any(clash(span, other) for other in expected):
                expected.append(span)
        kept, dropped = compatible_spans(spans, nested=nested, max_length=5)
        assert (sorted(kept), sorted(kept + dropped)) == (sorted(expected), sorted(spans))
