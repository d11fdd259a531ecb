import copy
import errno
import io
import tempfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.base import clone

from structlearn import (
    LinearClassifier,
    MultilabelClassifier,
    Segmenter,
    SequenceTagger,
    StructuredPredictor,
    load,
)
from structlearn.errors import InputError
from structlearn.features import Kernel, Templates
from structlearn.formats import batches
from tests.custom.users import Classes, NamedClasses
from tests.scale.problems import PROBLEMS, assert_same_model, words
from tests.toy import as_lists, tagged_words


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(batches, "EXAMPLES_AT_ONCE", 16)


def pairs(*columns):
    return list(zip(*columns, strict=True))


@pytest.mark.filterwarnings("ignore:No token has any of the model's vectors")
@pytest.mark.parametrize("name", PROBLEMS)
def test_shards_give_the_model_that_memory_does(name, tmp_path):
    estimator, problem = PROBLEMS[name]
    estimator, (X, y) = clone(estimator).set_params(solver="lbfgs", tol=1e-9), problem()
    found = clone(estimator).fit(pairs(X, y))
    found.save(tmp_path / "model")
    assert_same_model(found, estimator.fit(X, y), X)
    code = {"structure": found.structure} if hasattr(found, "structure") else {}
    assert load(tmp_path / "model", **code).score(X, y) == found.score(X, y)


@pytest.mark.parametrize(
    ("loss", "solver", "within"),
    [
        ("log", "sgd", 0.02),
        ("log", "gis", 1e-6),
        ("hinge", "cutting_plane", 2e-3),
        ("risk", "lbfgs", 0.01),
    ],
)
def test_solvers_reach_the_same_objective(loss, solver, within):
    X, y = tagged_words(50)
    tagger, X = SequenceTagger(loss, solver=solver, l2=10), as_lists(X)
    found = clone(tagger).fit(pairs(X, y))
    assert found.objective_ == pytest.approx(tagger.fit(X, y).objective_, rel=within)


@pytest.mark.parametrize("solver", ["averaged_perceptron", "voted_perceptron", "mira", "arow"])
def test_update_rules_learn_from_every_shard(solver):
    X, y = [[f"w{n}"] for n in range(50)], [[f"L{n // 16}"] for n in range(50)]
    tagger = SequenceTagger("perceptron", solver=solver, features=Templates("U:%x[0,0]"))
    assert tagger.set_params(all_pairs=True, boundaries=False).fit(pairs(X, y)).predict(X) == y


@pytest.mark.parametrize(
    ("arguments", "solver"),
    [
        ({}, "lbfgs"),
        ({"loss": "hinge"}, "cutting_plane"),
        ({"loss": "hinge", "l1": 0.1}, "sgd"),
        ({"loss": "ramp"}, "sgd"),
    ],
)
def test_auto_picks_a_solver_that_can(arguments, solver):
    assert SequenceTagger(tol=0.1, **arguments).fit(pairs(*words())).solver_ == solver


def test_weights_validation_and_a_warm_start():
    X, y = words()
    weights = np.arange(len(X)) // 16  # All of the first shard's are zero.
    tagger = SequenceTagger(solver="lbfgs", l2=1, tol=1e-9, warm_start=True).fit(X[:9], y[:9])
    found = copy.deepcopy(tagger).fit(pairs(X, y, weights))
    assert_same_model(found, tagger.fit(X, y, weights), X)
    found.fit(pairs(X, y, weights), X_val=X, y_val=y)
    assert found.history_[0]["objective"] == pytest.approx(tagger.objective_)
    assert found.history_[0]["validation"] == pytest.approx(tagger.score(X, y))


@pytest.mark.parametrize(("loss", "solver"), [("log", "lbfgs"), ("log", "sgd"), ("hinge", "mira")])
def test_a_broken_run_resumes_from_its_checkpoint(loss, solver, tmp_path):
    source, tagger = pairs(*words()), SequenceTagger(loss, solver=solver, l2=10 * (loss == "log"))
    with pytest.raises(ZeroDivisionError):
        clone(tagger).set_params(verbose=lambda entry: 1 / 0).fit(source, checkpoint=tmp_path / "c")
    entries = []
    resumed = clone(tagger).set_params(verbose=entries.append)
    resumed.fit(source, checkpoint=tmp_path / "c", resume=True)
    assert entries[0]["iteration"] == 2
    assert resumed.objective_ == tagger.fit(source).objective_


def test_a_slip_in_the_last_example_is_repaired(monkeypatch):
    monkeypatch.setattr(batches, "EXAMPLES_AT_ONCE", 31)
    X, y = [["a", "b"]] * 32, [["B-X", "O"]] * 31 + [["O", "I-X"]]
    tagger = SequenceTagger(constraints="IOB2", solver="lbfgs", tol=1e-9)
    with pytest.warns(UserWarning, match="Repaired"):
        assert_same_model(clone(tagger).fit(pairs(X, y)), tagger.fit(X, y), X)


@given(st.lists(st.integers(1, batches.SITES_AT_ONCE), max_size=60))
def test_groups_lose_nothing_and_stay_small(lengths):
    groups = list(batches.in_groups(lengths, int))
    assert [length for group in groups for length in group] == lengths
    assert all(sum(group[:-1]) < batches.SITES_AT_ONCE for group in groups[:-1])


class Changing:
    """Gives other examples from its third reading on: the first only looks at the start."""

    def __init__(self, before, after):
        self.readings = iter([before, before, after])

    def __iter__(self):
        return iter(next(self.readings))


GOOD = pairs(*tagged_words(20))


@pytest.mark.parametrize(
    ("estimator", "source", "message"),
    [
        (SequenceTagger(solver="sdca"), GOOD, "'sdca' is dual"),
        (SequenceTagger("hinge", solver="frank_wolfe"), GOOD, "'frank_wolfe' is dual"),
        (SequenceTagger(features=Kernel("poly")), GOOD, "Kernel"),
        (StructuredPredictor(NamedClasses()), [({"a": 1}, 0)], "features that are dicts"),
        (SequenceTagger(), iter(GOOD), "cannot be a generator"),
        (SequenceTagger(), [], "nothing to learn"),
        (SequenceTagger(), [([], [])], "nothing to learn"),
        (SequenceTagger(), [(["a"], ["A"], 0)], "every weight is zero"),
        (SequenceTagger(), [*GOOD, ["two", "words"]], "item 20 of X"),
        (LinearClassifier(), np.eye(2), "requires y"),
        (LinearClassifier(), [(np.eye(2), [0, 1])], "one example at a time"),
        (LinearClassifier(), [(sparse.eye(2), [0, 1])], "one example at a time"),
        (SequenceTagger(), [*GOOD, (["a"], [])], "from its example 16: example 4 has length 1"),
        (SequenceTagger(), Changing(GOOD, GOOD[1:]), "not the same"),
        (
            SequenceTagger(),
            Changing(GOOD, [(["new"] * len(y), y) for _, y in GOOD]),
            "not the same",
        ),
        (
            SequenceTagger(),
            Changing(GOOD, [(x, ["new"] * len(x)) for x, _ in GOOD]),
            "not the same",
        ),
        (SequenceTagger(constraints=[("A", "A")]), [*GOOD, (["a"] * 2, ["A"] * 2)], "bar 'A'"),
        (Segmenter(max_length=1), [(["a", "b"], [(0, 2, "A")])], "max_length"),
        (MultilabelClassifier(), [([1.0], [0, 1])] * 16 + [([1.0], [1])] * 4, "began with 2"),
    ],
)
def test_what_cannot_be_trained_is_refused(estimator, source, message):
    with pytest.raises(InputError, match=message):
        estimator.fit(source)
    assert not hasattr(estimator, "classes_")


def test_a_source_may_only_be_indexed():
    class Indexed:
        def __getitem__(self, index):
            return GOOD[index]

    assert SequenceTagger().fit(Indexed()).objective_ == SequenceTagger().fit(GOOD).objective_


def test_a_users_structure_gets_its_sparse_inputs_whole():
    class Summed(Classes):
        def features(self, x, y):
            return super().features(x.toarray().sum(axis=0), y)

        def marginals(self, x, w):
            return super().marginals(x.toarray().sum(axis=0), w)

    X, y = [sparse.csr_array(np.eye(n + 1, 3)) for n in range(3)], [0, 1, 2]
    predictor = StructuredPredictor(Summed(), "log", solver="lbfgs", l2=1)
    assert predictor.fit(pairs(X, y)).objective_ == pytest.approx(predictor.fit(X, y).objective_)


def test_shards_are_gone_afterwards(monkeypatch, tmp_path):
    files, make = [], tempfile.TemporaryFile
    monkeypatch.setattr(
        tempfile, "TemporaryFile", lambda **_: files.append(make(dir=tmp_path)) or files[-1]
    )
    SequenceTagger().fit(GOOD)
    with pytest.raises(ZeroDivisionError):
        SequenceTagger(verbose=lambda entry: 1 / 0).fit(GOOD)
    assert [file.closed for file in files] == [True, True]
    assert not list(tmp_path.iterdir())


def test_a_full_disk_is_explained(monkeypatch):
    class Full(io.BytesIO):
        def write(self, data):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(tempfile, "TemporaryFile", lambda **_: Full())
    with pytest.raises(InputError, match=r"No space left.*TMPDIR"):
        SequenceTagger().fit(GOOD)
