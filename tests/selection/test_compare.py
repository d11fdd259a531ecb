import copy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from structlearn import HMM, LinearClassifier, SequenceTagger, StructuredPredictor
from structlearn.errors import InputError
from structlearn.selection import compare
from structlearn.selection.wording import verdict
from tests.toy import tagged_words

TRAIN, TEST = tagged_words(60), tagged_words(50, seed=1)
USUAL = ["generative", "log", "perceptron", "hinge", "softmax_margin", "risk"]


@pytest.fixture(scope="module")
def result():
    return compare(SequenceTagger(min_count=2), *TRAIN, *TEST)


def test_each_family_is_trained_with_the_shared_arguments(result):
    assert list(result.families) == USUAL
    generative, *others = (family.tuning.estimator for family in result.families.values())
    assert isinstance(generative, HMM)
    assert [(model.loss, model.min_count) for model in others] == [(x, 2) for x in USUAL[1:]]


def test_the_figures_are_those_of_the_returned_models(result, tmp_path):
    for name, family in result.families.items():
        model = family.tuning.estimator
        assert family.train_score == pytest.approx(model.score(*TRAIN))
        assert family.test_score == pytest.approx(model.score(*TEST))
        assert 0.5 < family.interval[0] < family.test_score < family.interval[1] <= 1
        assert (family.p_value is None) == (name == result.best)
        model.save(tmp_path / name)
        assert 0 < family.model_bytes <= (tmp_path / name).stat().st_size
        assert family.seconds > 0


def test_the_verdict_admits_what_the_test_set_shows(result):
    best = result.families[result.best]
    outcomes = {"same": (0.01, 0.3), "better": (0.05, 0.01), "worse": (-0.05, 0.01)}
    others = {
        name: replace(best, test_score=best.test_score + lead, p_value=p)
        for name, (lead, p) in outcomes.items()
    }
    text = verdict(replace(result, families={result.best: best} | others), "the dev set")
    assert "tied with same, better, worse" in text
    assert "cannot tell it from same (" in text
    assert "test set, better did better" in text


def test_the_test_labels_choose_nothing(result):
    wrong = [["L0"] * len(labels) for labels in TEST[1]]
    other = compare(SequenceTagger(min_count=2), *TRAIN, TEST[0], wrong)
    assert other.best == result.best == max(USUAL, key=lambda x: result.families[x].tuning.score)
    for name in USUAL:
        assert other.families[name].tuning.path == result.families[name].tuning.path


def test_each_family_sees_the_test_set_once_even_with_a_report(monkeypatch, tmp_path):
    seen, predict = [], SequenceTagger.predict

    def spy(self, X):
        if list(X) == TEST[0]:
            seen.append(self.loss)
        return predict(self, X)

    monkeypatch.setattr(SequenceTagger, "predict", spy)
    compare(SequenceTagger(), *TRAIN, *TEST, families=["log", "ramp"], report=tmp_path / "page")
    assert seen == ["log", "ramp"]


def test_flat_data_adds_a_tree():
    X = np.random.default_rng(0).normal(size=(400, 2))
    y = (X[:, 0] * X[:, 1] > 0).astype(int)
    result = compare(LinearClassifier(), X[:300], y[:300], X[300:], y[300:])
    assert list(result.families) == [*USUAL, "tree"]
    assert result.best == "tree"
    assert result.families["log"].p_value < 0.01
    tree = result.families["tree"]
    alone = DecisionTreeClassifier(random_state=0, **tree.tuning.params).fit(X[:300], y[:300])
    assert tree.test_score == alone.score(X[300:], y[300:])


def test_a_bag_of_negative_features_skips_naive_bayes():
    X, y = [{f"word {at % 60}": -1.0, f"row {at}": 1} for at in range(150)], [0, 1] * 75
    result = compare(LinearClassifier(), X[:120], y[:120], X[120:], y[120:], families=USUAL[:2])
    assert "negative" in result.skipped["generative"].lower()


@pytest.mark.parametrize(
    "arguments",
    [
        {"solver": "lbfgs", "l2": 5.0},
        {"l1": 0.1},
        {"decode": "min_cost"},
        {"loss": "hinge", "cost": 1 - np.eye(4)},
        {"loss": "hinge", "class_weight": "balanced"},
    ],
)
def test_arguments_that_suit_only_some_families_do_not_stop_the_others(arguments):
    result = compare(SequenceTagger(**arguments), *TRAIN, *TEST, families=USUAL[1:4])
    assert all(family.test_score > 0.6 for family in result.families.values())
    own = result.families[arguments.get("loss", "log")].tuning.estimator
    assert all(np.array_equal(getattr(own, x), arguments[x]) for x in arguments.keys() - {"l2"})


def test_bad_data_is_an_error_not_a_skipped_family():
    X = [[{"x": np.nan}]] * 10
    with pytest.raises(InputError, match="example 0"):
        compare(SequenceTagger(), X, [["A"], ["B"]] * 5, [[{"x": 1}]], [["A"]])


def test_testing_on_the_training_set_warns():
    with pytest.warns(UserWarning, match="test set is the training set"):
        compare(SequenceTagger(), *TRAIN, *TRAIN, families=["perceptron"])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"X_val": copy.deepcopy(TEST[0]), "y_val": TEST[1]}, "dev set is the test set"),
        ({"families": ["log", "tree"]}, "must be one of 'generative'"),
        ({"families": []}, "at least one"),
        ({"y_test": TEST[1][:3]}, "test data, X has 50 examples, but y has 3"),
        ({"estimator": HMM()}, "with a loss"),
        ({"report": "no/such/folder.html"}, "does not exist"),
    ],
)
def test_mistakes_are_refused_before_any_fit(changes, message, monkeypatch):
    monkeypatch.setattr(SequenceTagger, "fit", None)
    monkeypatch.setattr(HMM, "fit", None)
    arguments = dict(zip(("X", "y", "X_test", "y_test"), TRAIN + TEST, strict=True))
    with pytest.raises(InputError, match=message):
        compare(**{"estimator": SequenceTagger()} | arguments | changes)


class DearSign:
    def features(self, x, y):
        return [x * y]

    def cost(self, x, gold, y):
        return 100.0 * (y != gold)

    def argmax(self, x, w):
        return 1 if w[0] * x > 0 else -1

    def argmax_with_cost(self, x, w, gold):
        return max((1, -1), key=lambda y: w[0] * x * y + self.cost(x, gold, y))


def test_no_family_of_a_users_structure_is_judged_by_another_cost():
    predictor = StructuredPredictor(DearSign(), "perceptron", cost="zero_one")
    data = [1.0, -1.0] * 5, [1, -1] * 5, [2.0, -2.0, 3.0, -3.0], [1, -1, 1, 1]
    families = compare(predictor, *data).families
    assert {name: each.test_score for name, each in families.items()} == {"perceptron": -0.25}
    with pytest.raises(InputError, match="nbest"):
        compare(predictor, *data, families=["hinge"])
