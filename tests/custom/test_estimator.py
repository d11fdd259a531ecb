import copy
import dataclasses
import json
import os
import pickle
import signal
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import GridSearchCV

from structlearn import LinearClassifier, StructuredPredictor, load
from structlearn.errors import InputError
from structlearn.storage import container
from structlearn.structures.custom.examples import identity
from tests.custom import users
from tests.custom.users import COSTS, Classes, NamedClasses, changed

X, y = users.rows()
DICTS = users.as_dicts(X)
ROOT = Path(__file__).parents[2]


def test_score_is_minus_the_mean_cost():
    model, weights = StructuredPredictor(Classes()).fit(X, y), np.arange(len(y))
    found = model.predict(X)
    assert 0 > model.score(X, y) == pytest.approx(-COSTS[y, found].mean())
    assert model.score(X, y, weights) == pytest.approx(
        -np.average(COSTS[y, found], weights=weights)
    )
    assert model.set_params(structure=changed(cost=None)).score(X, y) == -np.mean(found != y)


def test_validation_keeps_the_weights_of_the_best_score():
    X_val, y_val = users.rows(30, seed=1)
    model = StructuredPredictor(Classes(), solver="perceptron", max_iter=50)
    scores = [entry["validation"] for entry in model.fit(X, y, None, X_val, y_val).history_]
    assert len(scores) < 50
    assert model.score(X_val, y_val) == max(scores) > min(scores)


def test_alternatives_agree_with_the_built_in_probabilities():
    model = StructuredPredictor(Classes(), "log", tol=1e-10).fit(X, y)
    due = LinearClassifier(l2=1.0, fit_intercept=False, tol=1e-10).fit(X, y).predict_proba(X)
    np.testing.assert_allclose(np.exp(model.log_probability(X, y)), due[range(24), y], atol=1e-4)
    labels, scores = zip(*model.predict_nbest(X[:2], 5)[1], strict=True)
    assert list(labels) == np.argsort(-due[1]).tolist()
    np.testing.assert_allclose(users.softmax(np.array(scores))[1], due[1, labels], atol=1e-4)
    draws = model.sample(X[:2], 2000, random_state=0)
    np.testing.assert_allclose([np.bincount(own) / 2000 for own in draws], due[:2], atol=0.04)
    assert model.sample(X, 3, random_state=1) == model.sample(X, 3, random_state=1)
    assert model.predict([]) == model.predict_nbest([]) == model.sample([]) == []


class Tunable(BaseEstimator, Classes):
    def __init__(self, unit=1.0):
        self.unit = unit


def test_grid_search_reaches_the_structure():
    grid = {"structure__unit": [1.0, 100.0], "l2": [1.0, 10.0]}
    search = GridSearchCV(StructuredPredictor(Tunable(), "log"), grid, cv=2).fit(list(X), list(y))
    assert search.best_params_["structure__unit"] == 1.0
    assert not hasattr(clone(search.best_estimator_), "coef_")


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_copies_learn_and_predict_alike_and_hold_no_examples(method):
    model = getattr(StructuredPredictor(NamedClasses(), solver="arow"), method)(DICTS, y)
    assert not model._model.structure.examples.items
    copies = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model), model]
    assert len({repr(own.partial_fit(DICTS, y).coef_) for own in copies}) == 1
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(model.predict, [DICTS, DICTS[::-1]] * 3))
    assert found == [copies[0].predict(DICTS), copies[1].predict(DICTS[::-1])] * 3


def test_the_code_runs_on_the_calling_thread():
    threads = set()
    noting = changed(
        argmax=lambda s, x, w: threads.add(threading.current_thread()) or 0, exact=False
    )
    StructuredPredictor(noting, "perceptron", max_iter=1).fit(*users.rows(3000))
    assert threads == {threading.current_thread()}


@pytest.mark.parametrize("form", [tuple, iter, pd.DataFrame, lambda X: pd.Series(list(X))])
def test_any_collection_of_examples(form):
    structure = changed(scores=lambda s, x, w: w.reshape(3, -1) @ np.asarray(x))
    found = StructuredPredictor(structure, "perceptron").fit(form(X), iter(y)).coef_
    np.testing.assert_array_equal(
        found, StructuredPredictor(Classes(), "perceptron").fit(X, y).coef_
    )


class Node:
    def __init__(self, label, parent=None):
        self.label, self.parent = label, parent
        self.children = [] if parent else [Node(label, self)]


@dataclasses.dataclass
class Boxed:
    values: np.ndarray


class Unhashable:
    def __init__(self, label):
        self.label, self.noise = label, object()

    def __eq__(self, other):
        return self.label == other.label


WRAPPERS = [
    lambda n: [[n], {"a": [n]}],
    lambda n: np.full((2, 2), n),
    lambda n: {n, "a"},
    lambda n: sparse.csr_array([[0, n]]),
    lambda n: Boxed(np.array([n, n])),
    lambda n: None if n == 0 else bytearray([n]),
    Node,
    Unhashable,
]


@pytest.mark.parametrize("wrap", WRAPPERS)
def test_outputs_may_be_any_values(wrap):
    numbers = {identity(wrap(n)): n for n in range(3)}
    assert [numbers[identity(wrap(n))] for n in range(3)] == [0, 1, 2]
    structure = changed(
        features=lambda s, x, y: Classes().features(x, numbers[identity(y)]),
        argmax=lambda s, x, w: wrap(int(Classes().argmax(x, w))),
        cost=None,
    )
    outputs, options = list(map(wrap, y.tolist())), {"solver": "voted_perceptron", "max_iter": 2}
    model = StructuredPredictor(structure, "perceptron", **options).fit(X, outputs)
    peer = LinearClassifier("perceptron", fit_intercept=False, **options).fit(X, y)
    assert model.score(X, outputs) == pytest.approx(peer.score(X, y) - 1)


@pytest.mark.parametrize(
    ("lacking", "options", "message"),
    [
        ("argmax", {"loss": "log"}, r"needs argmax\(x, w\)"),
        ("argmax_with_cost", {}, r"'hinge' needs argmax_with_cost\(x, w, gold\).*: log, soft"),
        ("cost", {"loss": "ramp"}, r"needs cost\(x, gold, y\)"),
        ("cost", {"loss": "perceptron", "solver": "mira"}, r"'mira' needs cost\("),
        ("marginals", {"loss": "log"}, r"needs marginals\(x, w\)"),
        ("marginals", {"loss": "risk"}, r"needs marginals\(x, w\)"),
        ("marginals_with_cost", {"loss": "softmax_margin"}, r"needs marginals_with_cost\("),
        ("nbest", {"cost": "zero_one"}, r"needs nbest\("),
        ("exact", {"loss": "risk"}, "needs exact marginals"),
        ("", {"loss": "log", "solver": "sdca"}, "between 0 and 1.*Use lbfgs"),
        ("", {"loss": "log", "solver": "gis"}, "needs a bound"),
        ("", {"cost": "hamming"}, "cost must be one of"),
        ("", {"l2": -1}, "l2 must be"),
    ],
)
def test_what_cannot_work_is_refused_before_any_work(lacking, options, message):
    structure = changed(features=lambda *_: pytest.fail("work began"), **{lacking: None})
    with pytest.raises(InputError, match=message):
        StructuredPredictor(structure, **options).fit(X, y)


def test_other_missing_things():
    model = StructuredPredictor(changed(nbest=None, sample=None), "log").fit(X, y)
    for call, message in [
        (lambda: model.predict_nbest(X), r"predict_nbest needs nbest\("),
        (lambda: model.sample(X), r"needs sample\("),
        (lambda: model.fit([], []), "no examples"),
        (lambda: model.fit(X, y[:5]), "24 examples, but y has 5"),
        (lambda: model.predict("one input"), "Put a single example in a list"),
        (lambda: model.predict(3), "must be a list"),
        (lambda: StructuredPredictor(Classes).fit(X, y), "must be an instance"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


@pytest.mark.parametrize(
    ("name", "loss"), [("argmax", "perceptron"), ("argmax_with_cost", "hinge")]
)
def test_a_decoder_that_misses_the_gold_output_is_reported_once(name, loss):
    worst = changed(**{name: lambda s, x, w, *gold: s.scores(x, w).argmin()})
    with pytest.warns(UserWarning, match=rf"example \d+ of X: .*{name} .*check_structure") as seen:
        StructuredPredictor(worst, loss, solver="perceptron", max_iter=3).fit(X, y)
    assert len(seen) == 1


def on_example_5(name, result, base=Classes):
    def method(self, x, *arguments):
        right = getattr(base, name)(self, x, *arguments)
        return result(right) if x is DICTS[5] or np.array_equal(x, X[5]) else right

    return changed(base, **{name: method})


@pytest.mark.parametrize(
    ("name", "result", "message"),
    [
        ("features", lambda g: g * np.nan, "nan for the feature 0"),
        ("features", lambda g: g[:-1], "a vector of length 11, but the model's have 12"),
        ("features", lambda g: g.reshape(3, 4), r"an array of shape \(3, 4\)"),
        ("features", lambda g: sparse.csr_array(g.reshape(3, 4)), "a sparse array of shape"),
        ("features", lambda g: sparse.csc_array(g[:, None] + np.inf), "inf for the feature 0"),
        ("features", lambda g: None, "NoneType None, not a vector"),
        ("features", lambda g: g.astype(str), "ndarray.*not a vector of numbers"),
        ("features", lambda g: g + 1j, "ndarray.*not a vector of numbers"),
        ("features", lambda g: [10**400] * 12, "1e.300 for the feature 0"),
        ("features", lambda g: {"a": 1}, "dict.*features are vectors of length 12"),
        ("cost", lambda c: np.nan, "float nan, not a finite number"),
        ("cost", lambda c: -1, "int -1, not a finite number that is 0 or more"),
        ("cost", lambda c: "0", "str '0'"),
        ("cost", lambda c: c + 1, "1.0 for the gold output itself"),
        ("marginals", lambda pair: pair[1], "ndarray.*not the pair"),
        ("marginals", lambda pair: pair[::-1], "tuple.*not the pair"),
        ("marginals", lambda pair: (np.inf, pair[1]), "inf for log Z"),
        ("marginals_with_cost", lambda pair: (pair[0], pair[1][1:]), "a vector of length 11"),
        ("nbest", lambda found: [], r"list \[\], not a list of one or more"),
    ],
)
def test_a_bad_result_is_named_with_its_example(name, result, message):
    options = {"cost": "zero_one"} if name == "nbest" else {"loss": "risk"}
    with pytest.raises(
        InputError, match=f"example 5 of X: the structure's {name} returned {message}"
    ):
        StructuredPredictor(on_example_5(name, result), **options).fit(X, y)


@pytest.mark.parametrize(
    ("result", "message"),
    [
        ({"a": "b"}, "str 'b' for the feature 'a'"),
        ({"a": None}, "NoneType None for the feature 'a'"),
        ({"a": [1, 2]}, r"list \[1, 2\] for the feature 'a'"),
        ({("a", 1): np.nan}, r"nan for the feature \('a', 1\)"),
        ({0.5: np.nan}, "a feature named by float 0.5"),
        (np.ones(3), "ndarray.*features are dicts"),
    ],
)
def test_bad_named_features(result, message):
    with pytest.raises(InputError, match=f"example 5 of X: .*features returned {message}"):
        StructuredPredictor(on_example_5("features", lambda g: result, NamedClasses)).fit(DICTS, y)


def test_large_features_are_named():
    with pytest.warns(UserWarning, match=r"\('time', 0\).*1.7e\+09"):
        StructuredPredictor(NamedClasses(), "perceptron").fit([{"time": 1.7e9}], [0])


@pytest.mark.parametrize("kind", [KeyError, StopIteration, AttributeError])
def test_an_exception_keeps_its_traceback_and_gains_the_position(kind):
    def culprit(result):
        raise kind("mine") from OSError("the cause")

    model = StructuredPredictor(Classes()).fit(X, y)
    before = model.coef_
    model.set_params(structure=on_example_5("argmax", culprit))
    for call, where in [
        (lambda: model.fit(X[:5], y[:5], X_val=X[3:], y_val=y[3:]), "example 2 of X_val"),
        (lambda: model.predict(X), "example 5 of X"),
    ]:
        with pytest.raises(kind, match="mine") as caught:
            call()
        assert caught.value.__notes__ == [f"In the structure's argmax(x, w) on {where}"]
        assert traceback.extract_tb(caught.value.__traceback__)[-1].name == "culprit"
        assert isinstance(caught.value.__cause__, OSError)
    np.testing.assert_array_equal(model.coef_, before)


@pytest.fixture
def interruptible():
    """A shell starts background jobs with Ctrl-C ignored."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.parametrize("delay", np.linspace(0.001, 0.02, 5))
def test_ctrl_c_at_any_moment_keeps_the_weights_so_far(delay, interruptible):
    """With many weights, the signal mostly arrives while compiled code is running."""
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    structure = changed(
        features=lambda s, x, y: sparse.coo_array(([1.0], ([0], [y])), (1, 300_000)),
        argmax=lambda s, x, w: w[:3].argmax(),
    )
    model = StructuredPredictor(structure, "perceptron", max_iter=2000)
    model.set_params(verbose=lambda entry: entry["iteration"] == 1 and timer.start())
    with pytest.raises(KeyboardInterrupt):
        model.fit(X[:3], y[:3])
    assert 1 <= model.n_iter_ < 2000
    assert model.coef_.any()


@pytest.fixture
def path(tmp_path):
    StructuredPredictor(NamedClasses(2.0), "log").fit(DICTS, y).save(tmp_path / "model")
    return tmp_path / "model"


@pytest.mark.parametrize("solver", ["auto", "voted_perceptron"])
@pytest.mark.parametrize("name", [None, "a\n\0:🙂\ud800", -(2**70), ("a", (1, None))])
def test_a_loaded_model_is_the_saved_one(tmp_path, solver, name):
    structure, inputs = NamedClasses(), [own | {name: 1} for own in DICTS]
    if name is None:
        structure, inputs = Classes(), X
    model = StructuredPredictor(structure, solver=solver).fit(inputs, y)
    model.save(tmp_path / "model")
    for opener in (load, StructuredPredictor.load):
        loaded = opener(tmp_path / "model", structure=structure)
        assert (loaded.get_params(), repr(loaded.coef_)) == (model.get_params(), repr(model.coef_))
        assert loaded.predict(inputs) == model.predict(inputs)


def test_a_missing_or_mismatched_structure(path):
    for structure, message in [
        (None, r"structure=NamedClasses\(unit=2\)"),
        (Classes(2.0), "structure NamedClasses, not Classes"),
        (NamedClasses(3.0), "unit=2, not 3"),
    ]:
        with pytest.raises(InputError, match=message):
            load(path, structure)
    assert load(path, changed(saved_as="NamedClasses", __init__=lambda s: setattr(s, "unit", 2)))
    StructuredPredictor(Classes(), "log").fit(X, y).save(path)
    longer = changed(features=lambda s, x, y: np.ones(13))
    with pytest.raises(InputError, match="length 13, but the model's have 12"):
        load(path, longer).predict(X)
    LinearClassifier().fit(X, y).save(path)
    with pytest.raises(InputError, match="takes no structure"):
        load(path, Classes())


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model["structure"].update(width=5),
        lambda model: model["structure"].update(width=4000),
        lambda model: model["structure"].update(names=["a", "a"]),
        lambda model: model["structure"].update(names=[0.5]),
        lambda model: model["tables"].clear(),
        lambda model: model["tables"][0].update(group="labels", weights=np.ones((1, 1, 1))),
        lambda model: model["notes"].pop("structure"),
    ],
)
def test_wrong_content_never_reaches_a_kernel(path, spoil):
    content = container.unpack(path.read_bytes(), "model")
    spoil(content)
    path.write_bytes(container.pack(content))
    with pytest.raises(InputError, match="not a valid model"):
        load(path, NamedClasses(2.0))


@pytest.mark.parametrize("structure", [Classes(), NamedClasses()], ids=["vectors", "names"])
def test_saved_models_still_open(structure):
    stem = ROOT / "tests/saved_models/custom" / f"v1-{type(structure).__name__.lower()}"
    model = load(stem.with_suffix(".model"), structure)
    recorded = json.loads(stem.with_suffix(".json").read_text("utf-8"))
    assert model.predict(recorded["X"]) == recorded["labels"]
    found = model.log_probability(recorded["X"], recorded["labels"])
    np.testing.assert_allclose(found, recorded["log_probabilities"], atol=1e-9)
