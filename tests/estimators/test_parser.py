import itertools
import json
import pickle
import warnings
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV

from structlearn import DependencyParser, load
from structlearn.data.trees import Sentences
from structlearn.errors import InputError
from structlearn.linear.gradient import SparseGradient
from structlearn.losses import LOSSES
from structlearn.solvers import SOLVERS
from structlearn.storage import container
from structlearn.training.preparing import plan_of
from tests.toy_trees import clauses

X, y = clauses(40, scrambled=True)
X_NEW, Y_NEW = clauses(30, scrambled=True, seed=1)
WORD = {"form": "n1", "upos": "NOUN"}


@pytest.fixture(scope="module")
def parser():
    return DependencyParser().fit(X, y)


def valid_parsers(loss, solver):
    for (l1, l2), cost in itertools.product([(0, "auto"), (0.1, 0.3)], ["hamming", "zero_one"]):
        parser = DependencyParser(loss, solver=solver, l1=l1, l2=l2, cost=cost, hash_bits=12)
        try:
            plan_of(parser)
        except InputError:
            continue
        yield parser


@pytest.mark.parametrize("projective", [False, True])
@pytest.mark.parametrize(
    ("loss", "solver"),
    [case for case in itertools.product(LOSSES, SOLVERS) if list(valid_parsers(*case))],
)
def test_it_learns_under_every_loss_and_solver(loss, solver, projective):
    warnings.simplefilter("ignore", ConvergenceWarning)
    X, y = clauses(60, scrambled=not projective)
    for parser in valid_parsers(loss, solver):
        parser.set_params(projective=projective, max_iter=200 if solver == "gis" else 20)
        assert parser.fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.9, parser


@pytest.mark.parametrize("projective", [False, True])
def test_the_objective_is_that_of_the_probabilities_and_solvers_agree(projective):
    X, y = clauses(20, scrambled=not projective)
    fits = [
        DependencyParser(solver=solver, l2=1, l1=0.05, tol=1e-7, hash_bits=10).fit(X, y)
        for solver in ("lbfgs", "sdca")
    ]
    weights = fits[0]._model.weights
    penalty = weights @ weights + 0.05 * np.abs(weights).sum()
    assert fits[0].objective_ == pytest.approx(penalty - fits[0].log_probability(X, y).sum())
    assert fits[1].objective_ == pytest.approx(fits[0].objective_, rel=1e-4)


def test_the_map_its_transpose_and_the_sparse_gradient_agree(parser):
    rng, size = np.random.default_rng(0), parser._model.layout.size
    linear_map = parser._model.dataset(Sentences(X)).linear_map
    weights, theta = rng.normal(size=size), np.zeros(linear_map.sizes[3])
    linear_map.scores(3, weights, 2.0, 0.5, theta)
    delta = rng.normal(size=len(theta)) * np.isfinite(theta) * (rng.random(len(theta)) < 0.1)
    dense, gathered, gradient = np.zeros(size), np.zeros(size), SparseGradient(size)
    linear_map.add_transposed(3, delta, 1.0, dense)
    shrunk = 2 * (weights - weights.clip(-0.5, 0.5))
    assert dense @ shrunk == pytest.approx(delta[delta != 0] @ theta[delta != 0])
    linear_map.gather(3, delta, gradient)
    places = gradient.places[: gradient.n_blocks]
    gathered.reshape(-1, 8)[places // 8] = gradient.values[: 8 * len(places)].reshape(-1, 8)
    np.testing.assert_array_equal(gathered, dense)


def test_auto_allows_crossing_arcs_where_the_data_has_them(parser):
    assert not parser.projective_
    assert parser.predict(X_NEW) == Y_NEW
    assert DependencyParser().fit(*clauses(10)).projective_


def test_projective_training_takes_trees_with_crossing_arcs():
    parser = DependencyParser(projective=True, l2=0.01).fit(X, y)
    assert parser.objective_ > 0
    assert 0.7 < parser.score(X, y) < 1
    assert np.isinf(parser.log_probability(X, y)).any()
    assert np.isfinite(parser.log_probability(X, parser.predict(X))).all()


@pytest.mark.parametrize("decode", ["map", "min_cost"])
def test_probabilities_are_those_of_all_the_trees(parser, decode):
    parser, words = clone(parser).set_params(decode=decode, l2=30).fit(X, y), X[0][:3]
    [ranked] = parser.predict_nbest([words], 10_000)
    trees, scores = zip(*ranked, strict=True)
    assert len(set(map(tuple, trees))) == len(trees) == 9 * 3**2
    assert list(scores) == sorted(scores, reverse=True)
    chances = np.exp(parser.log_probability([words] * len(trees), trees))
    assert chances.sum() == pytest.approx(1)
    heads = np.array([[head for head, _ in tree] for tree in trees])
    expected = np.tensordot(chances, heads[:, :, None] == np.arange(4), 1)
    np.testing.assert_allclose(parser.predict_proba([words])[0], expected, atol=1e-9)
    [found] = parser.predict([words])
    right = [[own == other for own, other in zip(found, tree, strict=True)] for tree in trees]
    np.testing.assert_allclose(parser.predict_confidence([words])[0], chances @ right, atol=1e-9)
    assert all(tree in trees for tree in parser.sample([words], 5, random_state=0)[0])


def test_empty_and_one_word_sentences_and_batches(parser):
    batch = [[], [{"form": "v1", "upos": "VERB"}], X[0], [], X[1]]
    assert parser.predict(batch) == [parser.predict([words])[0] for words in batch]
    assert parser.predict(batch)[:2] == [[], [(0, "root")]]
    assert [own.shape for own in parser.predict_proba(batch[:2])] == [(0, 1), (1, 2)]
    assert parser.predict([]) == parser.predict_proba([]) == []
    constant = DependencyParser().fit([[], [WORD]], [[], [(0, 7)]])
    assert sorted(constant.predict([[WORD, WORD]])[0]) in ([(0, 7), (1, 7)], [(0, 7), (2, 7)])
    assert len(constant.predict_nbest([[WORD, WORD]], 3)[0]) == 2


def test_words_in_other_forms(parser):
    def reshaped(word):
        feats = dict([word["feats"].split("=")]) if word["feats"] != "_" else None
        return word | {"id": 1, "form": np.str_(word["form"]), "feats": feats, "xpos": None}

    given = (tuple(map(reshaped, words)) for words in X)
    np.testing.assert_array_equal(*map(np.hstack, map(parser.predict_confidence, (given, X))))


def test_empty_strings_are_absent_and_features_may_be_sets():
    def reshaped(word):
        feats = {"Case": {word["feats"][5:]}} if word["feats"] != "_" else ""
        return word | {"lemma": "", "xpos": "", "feats": feats}

    given = [list(map(reshaped, words)) for words in X]
    assert DependencyParser().fit(given, y).objective_ == DependencyParser().fit(X, y).objective_


@pytest.mark.parametrize("name", ["v1-parser.json", "v1-parser-list.json"])
def test_the_saved_model_still_gives_its_confidences(name):
    """It fixes the hashes, and the meaning of every attribute and context."""
    path = Path(__file__).parent.parent / "saved_models" / name
    recorded = json.loads(path.read_text("utf-8"))
    found = load(path.with_suffix(".model")).predict_confidence(recorded["X"])
    np.testing.assert_allclose(np.hstack(found), recorded["confidences"], atol=1e-9)


def test_gold_fields_among_the_words_are_never_read(parser):
    leaky = [[word | {"head": 1, "deprel": "obj", "deps": "1:obj"} for word in own] for own in X]
    np.testing.assert_array_equal(*map(np.hstack, map(parser.predict_confidence, (leaky, X))))


def test_save_pickle_and_clone(parser, tmp_path):
    parser.save(tmp_path / "model")
    for twin in (
        load(tmp_path / "model"),
        pickle.loads(pickle.dumps(parser)),
        clone(parser).fit(X, y),
    ):
        assert (twin.get_params(), twin.projective_) == (parser.get_params(), False)
        assert twin.predict_nbest(X_NEW, 2) == parser.predict_nbest(X_NEW, 2)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda model: model["encoder"].update(hash_bits=20),
        lambda model: model["encoder"].update(hash_bits=-1),
        lambda model: model["encoder"].update(arcs=["head / upos /"]),
        lambda model: model["encoder"].update(roles=["upos / upos / unheard_of"]),
        lambda model: model["encoder"].update(coverage=[[1]]),
        lambda model: model["structure"].update(on_root=[4]),
        lambda model: model["structure"].update(below_root=[-1]),
        lambda model: model["tables"][0].update(kind="dense"),
        lambda model: model["tables"][0].update(group="relations"),
        lambda model: model["tables"][0].update(kind="tied"),
        lambda model: model["tables"][1].update(weights=np.zeros((1, 3, 4))),
        lambda model: model.update(structure={"name": "chain", "n_labels": 4}),
    ],
)
def test_a_spoilt_model_never_reaches_a_kernel(parser, tmp_path, spoil):
    parser.save(path := tmp_path / "model")
    spoil(content := container.unpack(path.read_bytes(), "model"))
    path.write_bytes(container.pack(content))
    with pytest.raises(InputError, match="not a valid model"):
        load(path)


def test_search_and_validation():
    search = GridSearchCV(DependencyParser(), {"projective": [True, False]}, cv=2).fit(X, y)
    assert search.best_params_ == {"projective": False}
    unseen = [[(head, "new" if head == 0 else name) for head, name in tree] for tree in Y_NEW]
    parser = DependencyParser().fit(X, y, X_val=X_NEW, y_val=unseen)
    best = max(entry["validation"] for entry in parser.history_)
    assert best == pytest.approx(parser.score(X_NEW, unseen)) == 1 - 30 / sum(map(len, unseen))


def test_learning_goes_on_with_new_relations():
    parser = DependencyParser(warm_start=True).fit(X, y)
    n_cold = parser.n_iter_
    assert parser.fit(X, y).n_iter_ < n_cold
    more = [[{"form": "very", "upos": "ADV"}, {"form": "v1", "upos": "VERB"}]] * 5
    trees = [[(2, "advmod"), (0, "root")]] * 5
    parser = DependencyParser("hinge", solver="mira").fit(X, y).partial_fit(more, trees)
    assert not parser.projective_
    assert "advmod" in parser.classes_
    assert parser.score(X_NEW, Y_NEW) > 0.9


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ([(2, "a"), (1, "a"), (0, "a")], "example 1, token 0: word 1 is in a cycle"),
        ([(2, "a"), (3, "a"), (1, "a")], "example 1, .* in a cycle"),
        ([(0, "a"), (2, "a"), (1, "a")], "example 1, token 1: word 2 is in a cycle"),
        ([(0, "a"), (1, "a"), (0, "a")], "example 1, token 2: .* second root"),
        ([(0, "a"), (4, "a"), (1, "a")], "example 1, token 1: the head 4 is out of range"),
        ([(0, "a"), (-1, "a"), (1, "a")], "example 1, token 1: the head -1 is out of range"),
        ([(0, "a"), (2**70, "a"), (1, "a")], "example 1, token 1: expected a pair"),
        ([(0, "a"), ("1", "a"), (1, "a")], "example 1, token 1: expected a pair"),
        ([0, 1, 1], "example 1, token 0: expected a pair"),
        ([(0, "a"), (1, None), (1, "a")], "example 1, token 1: a label must be"),
        ([(0, "a")], "example 1 has length 3 in X, but 1 in y"),
    ],
)
def test_a_bad_tree_is_named(tree, message):
    with pytest.raises(InputError, match=message):
        DependencyParser().fit([[WORD], [WORD] * 3], [[(0, "a")], tree])


@pytest.mark.parametrize(
    ("sentences", "message"),
    [
        ([WORD], "must be a list of sentences"),
        (["Dogs bark"], "must be a list of sentences"),
        ([["Dogs"]], "example 0, token 0: a word is a mapping"),
        ([[WORD, {"FORM": "x"}]], "example 0, token 1: a word is a mapping"),
        ([[{"form": "x", "upos": np.nan}]], "token 0: upos must be a string"),
        ([[{"form": "x", "id": "1-2"}]], "multiword token"),
        ([[WORD], [WORD] * 1_000_000], "example 1: .* 1,000,000 words, and the limit is 1,000"),
    ],
)
def test_bad_words_are_named(parser, sentences, message):
    with pytest.raises(InputError, match=message):
        parser.predict(sentences)


@pytest.mark.parametrize(
    "arguments", [{"projective": "yes"}, {"hash_bits": 40}, {"hash_bits": 12.0}, {"features": None}]
)
def test_bad_arguments(arguments):
    with pytest.raises(InputError, match=f"{next(iter(arguments))} must be"):
        DependencyParser(**arguments).fit(X, y)
