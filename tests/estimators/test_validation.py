from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_digits, make_classification
from sklearn.metrics import balanced_accuracy_score, f1_score, get_scorer, recall_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import scale

from structlearn import LinearClassifier
from structlearn.solvers.base import Solution, Step
from structlearn.solvers.driver import Validation, minimise


def run(scores, gaps=None, floor=0.0):
    """The iteration whose weights are kept, and the number that were run."""
    steps = []

    def iterate():
        steps.append(Step(1.0, len(steps) + 1 == len(scores), gap=gaps and gaps[len(steps)]))
        return steps[-1]

    solver = SimpleNamespace(
        iterate=iterate,
        solution=lambda: Solution(len(steps)),
        objective=SimpleNamespace(value=float),
        patience=3,
        update_rule=False,
        bounds_optimum=False,
    )
    result = minimise(solver, 1000, Validation("", lambda own: scores[own.weights - 1], floor))
    assert result.validation == scores[result.solution.weights - 1]
    return result.solution.weights, len(steps)


def test_patience_starts_once_the_constant_model_is_beaten():
    assert run([0] * 10 + [0.3, 0.5] + [0.4] * 10) == (12, 15)
    assert run([np.nan, 0.9, 0.8, 0.8, 0.8, 0.8, 0.95, 0.92], floor=0.9) == (7, 8)


def test_weights_that_only_match_the_constant_model_are_not_kept():
    assert run([0.9] + [0.8] * 9, floor=0.9) == (10, 10)


def test_a_stalled_score_stops_training_only_near_the_optimum_or_after_long():
    assert run([0.6] * 10 + [0.9] + [0.8] * 10, gaps=[0.5] * 16 + [0.01] * 5) == (11, 17)
    assert run([0.6] + [0.5] * 200, gaps=[0.5] * 201) == (1, 121)


@pytest.mark.parametrize(
    ("loss", "solver"),
    [("log", "sdca"), ("log", "lbfgs"), ("hinge", "frank_wolfe"), ("hinge", "sgd")],
)
@pytest.mark.parametrize(
    ("class_weight", "scoring"), [(None, "f1"), ("balanced", "balanced_accuracy")]
)
def test_with_rare_positives_validation_does_about_as_well_as_none(
    loss, solver, class_weight, scoring
):
    model = LinearClassifier(loss, solver=solver, class_weight=class_weight, scoring=scoring)
    scores = []
    for seed in range(6):  # Some thirty positives choose, so one draw would be luck.
        X, y = make_classification(2000, 10, n_informative=5, weights=[0.95], random_state=seed)
        both = (model.fit(X[:700], y[:700], None, *own) for own in ((), (X[700:1300], y[700:1300])))
        scores.append([get_scorer(scoring)(fitted, X[1300:], y[1300:]) for fitted in both])
    plain, validated = np.mean(scores, axis=0)
    assert validated > plain - 0.02


def test_held_out_labels_that_training_lacks_leave_training_as_it_was():
    X, y = make_classification(random_state=0)
    with pytest.warns(UserWarning, match="none of y's labels") as caught:
        model = LinearClassifier().fit(X, y, X_val=X, y_val=y + 2)
    assert caught[0].filename == __file__
    assert np.array_equal(model.coef_, LinearClassifier().fit(X, y).coef_)


def test_balanced_weights_find_the_best_wines_with_validation_too(data_dir):
    wines = pd.read_csv(data_dir / "white_wines/whitewines.csv.gz")
    X, y = scale(wines.drop(columns="quality")), wines.quality >= 8
    X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    X, X_val, y, y_val = train_test_split(X, y, stratify=y, random_state=0)
    model = LinearClassifier("hinge", class_weight="balanced")
    plain = model.fit(X, y).predict(X_test)
    found = model.fit(X, y, X_val=X_val, y_val=y_val).predict(X_test)
    assert recall_score(y_test, found) > 0.65
    assert balanced_accuracy_score(y_test, found) > balanced_accuracy_score(y_test, plain) - 0.03


def test_a_handful_of_positives_chooses_only_if_a_score_is_named():
    X, y = load_digits(return_X_y=True)
    X, X_val, y, y_val = X[:500] / 16, X[500:600] / 16, y[:500] == 8, y[500:600] == 8
    model = LinearClassifier().fit(X, y, X_val=X_val, y_val=y_val)
    assert np.array_equal(model.coef_, LinearClassifier().fit(X, y).coef_)
    model.set_params(scoring="f1").fit(X, y, X_val=X_val, y_val=y_val)
    best = max(entry["validation"] for entry in model.history_)
    assert f1_score(y_val, model.predict(X_val)) == pytest.approx(best)
