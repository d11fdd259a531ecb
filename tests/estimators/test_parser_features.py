"""A parser whose `features` are a list."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone

from structlearn import DependencyParser, load
from structlearn._arrays import aligned_copy, aligned_zeros
from structlearn.errors import InputError
from structlearn.features import Embeddings, Kernel, Lexicon, Templates, Words
from structlearn.feedback import FeedbackLearner
from structlearn.selection import tune
from structlearn.storage import container
from structlearn.training.batches import InMemory
from structlearn.training.preparing import plan_of, prepare
from tests.toy_trees import as_conllu

TRAINED, UNSEEN = range(30), range(30, 40)
RELATIONS = ("nsubj", "obj")


def word(kind, number):
    """Its spelling tells the built-in features nothing."""
    return f"{number}.{kind}.ww"


def sentences(count, numbers, seed=0):
    """A last word hangs from whichever of two is of its own kind, which also gives the relation.

    No feature of one word alone can tell its head.
    """
    rng, X, y = np.random.default_rng(seed), [], []
    for first, last in rng.integers(2, size=(count, 2)).tolist():
        forms = [word(kind, rng.choice(numbers)) for kind in (first, 1 - first, last)]
        X.append([{"form": form} for form in forms])
        y.append([(0, "root"), (1, "conj"), (1 + (last != first), RELATIONS[last])])
    return X, y


X, y = sentences(120, TRAINED)
X_new, y_new = sentences(40, UNSEEN, seed=1)
LEXICON = Lexicon({name: [word(kind, n) for n in range(40)] for kind, name in enumerate(RELATIONS)})
TEMPLATES = Templates('u:%m[0,1,"\\.\\d\\."]')


def kinds(sentence):
    return [f"kind={each['form'][-4]}" for each in sentence]


def huge_vectors(sentence):
    return [np.eye(16)[int(each["form"][-4])] * 30 for each in sentence]


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    path, rng = tmp_path_factory.mktemp("vectors") / "glove.txt", np.random.default_rng(0)
    rows = [
        (word(kind, number), *(np.eye(4)[kind] + 0.05 * rng.normal(size=4)).round(3))
        for kind in range(2)
        for number in range(40)
    ]
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))
    return Embeddings(path)


@pytest.fixture(scope="module")
def everything(vectors):
    return [LEXICON, Words(), vectors, TEMPLATES, kinds]


def last_arcs(parser):
    """The shares of new sentences whose last word gets the right head, and the right relation."""
    found, wanted = ([tree[-1] for tree in trees] for trees in (parser.predict(X_new), y_new))
    return tuple((np.array(found, object) == np.array(wanted, object)).mean(axis=0))


def probabilities(parser):
    return np.concatenate(parser.predict_confidence(X_new))


def test_the_built_in_features_cannot_do_it():
    assert max(last_arcs(DependencyParser().fit(X, y))) < 0.75


@pytest.mark.parametrize("source", [LEXICON, TEMPLATES, kinds])
def test_features_of_words_give_relations(source):
    assert last_arcs(DependencyParser(features=["auto", source]).fit(X, y))[1] == 1


def test_products_of_vectors_give_heads():
    """These vectors say nothing of a word's neighbours, and their unit is odd."""
    assert last_arcs(DependencyParser(features=[Words(), huge_vectors]).fit(X, y)) == (1, 1)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "arguments",
    [
        *({"loss": loss} for loss in ("hinge", "softmax_margin", "ramp", "risk", "perceptron")),
        *({"solver": solver, "l1": 0.05} for solver in ("lbfgs", "sdca", "sgd")),
        *({"loss": "hinge", "solver": solver} for solver in ("frank_wolfe", "cutting_plane")),
    ],
    ids=str,
)
def test_losses_and_solvers_learn_from_vectors(everything, arguments):
    assert last_arcs(DependencyParser(features=everything, **arguments).fit(X, y)) == (1, 1)


def test_the_gradient_of_every_table(everything):
    parser, rng = DependencyParser(features=everything, hash_bits=8), np.random.default_rng(0)
    task = parser.__structlearn_task__()
    data = task.read(X[:8], y[:8])
    with prepare(task, plan_of(parser), InMemory(data, data.sample_weights(None))) as ready:
        objective, layout = ready.objective, ready.model.layout
        weights = aligned_copy(0.1 * rng.normal(size=layout.size))
        weights = layout.from_matrices(layout.to_matrices(weights))
        objective.value_and_gradient(weights, gradient := aligned_zeros(layout.size))
        for name in ("words sparse", "words dense", "word pairs bilinear"):
            matrix = layout.to_matrices(rng.normal(size=layout.size))[name]
            step = 1e-6 * layout.from_matrices({name: matrix})
            more, less = (objective.value(aligned_copy(weights + x)) for x in (step, -step))
            assert (more - less) / 2 == pytest.approx(gradient @ step, rel=1e-5)


def test_seen_pairs_are_those_of_the_gold_roles():
    words = [{"form": form} for form in "abcd"]
    tree = [(2, "x"), (0, "r"), (2, "x"), (2, "y")]
    parser = DependencyParser(features=[Words(), Templates("U:%x[0,0]%x[0,1]")])
    model = parser.fit([words], [tree]).__structlearn_model__()
    matrix = model.layout.to_matrices(model.weights)["words sparse"].tocoo()
    names = model.encoder.column_names("sparse")
    found = {
        (names[row], column // 8, model.labels[column % 8])
        for row, column in zip(matrix.row, matrix.col, strict=True)
    }
    as_dependents = {("U:1a", 1, "x"), ("U:2b", 0, "r"), ("U:3c", 0, "x"), ("U:4d", 0, "y")}
    assert found == as_dependents | {("U:2b", 3, "x"), ("U:2b", 2, "x"), ("U:2b", 2, "y")}


def test_saving_pickling_and_cloning(everything, tmp_path):
    parser = DependencyParser(features=everything, l1=0.3).fit(X, y)
    parser.save(tmp_path / "model")
    with pytest.raises(InputError, match="need the functions kinds"):
        load(tmp_path / "model")
    loaded = load(tmp_path / "model", features=kinds)
    for other in (loaded, pickle.loads(pickle.dumps(parser)), clone(loaded).fit(X, y)):
        np.testing.assert_allclose(probabilities(other), probabilities(parser), atol=1e-12)
    assert loaded.predict([[], X[0]]) == [[], y[0]]
    assert loaded.predict([]) == []


def test_a_list_that_adds_nothing_is_auto():
    plain, listed = (DependencyParser(features=each).fit(X, y) for each in ("auto", [Words()]))
    np.testing.assert_array_equal(probabilities(plain), probabilities(listed))


def test_a_warm_start_keeps_the_weights_of_the_same_list_only(everything):
    parser = DependencyParser(features=everything, warm_start=True, tol=0.01).fit(X, y)
    cold = parser.history_[0]["objective"]
    assert parser.fit(X, y).history_[0]["objective"] < cold / 2
    for features in ([Words(), LEXICON], "auto", everything):
        fresh = DependencyParser(features=features, tol=0.01).fit(X, y)
        assert parser.set_params(features=features).fit(X, y).objective_ == fresh.objective_


def test_partial_fit_takes_on_relations_and_features(everything):
    parser = DependencyParser(features=[*everything, Templates("U:%x[0,1]")])
    for _ in range(3):
        parser.partial_fit(X[:60], y[:60])
    # Nine more relations come first, so the others move, and the rows of roles grow wider.
    for number in range(9):
        extra = [[{"form": word(0, 50)}, {"form": word(1, 51 + number)}]]
        parser.partial_fit(extra, [[(0, "root"), (1, f"a{number}")]], sample_weight=[1e-6])
    assert len(parser.classes_) == 13
    assert last_arcs(parser) == (1, 1)


def test_training_from_disk_gives_the_same_model(monkeypatch):
    monkeypatch.setattr("structlearn.formats.batches.SITES_AT_ONCE", 130)
    features = [Words(), LEXICON, Templates("U:%x[0,1]"), huge_vectors, kinds]
    parser = DependencyParser(features=features, solver="lbfgs", l2=100, hash_bits=10, tol=1e-6)
    in_parts = clone(parser).fit(list(zip(X, y, strict=True)))
    assert in_parts.objective_ == pytest.approx(parser.fit(X, y).objective_, rel=1e-5)


def test_feedback(everything):
    learner = FeedbackLearner(
        DependencyParser(features=everything), classes=["conj", "root", *RELATIONS]
    )
    learner.fit(
        X[:30], lambda i, tree: len(set(enumerate(tree)) - set(enumerate(y[i]))), n_epochs=20
    )
    assert learner.estimator_.score(X_new, y_new) > 0.8


def test_held_out_data_and_tuning(vectors):
    parser = DependencyParser(features=[Words(), vectors])
    assert parser.fit(X, y, X_val=X_new, y_val=y_new).validation_score_ == 1
    assert tune(parser, X, y, X_val=X_new, y_val=y_new).estimator.score(X_new, y_new) == 1


@pytest.mark.parametrize("where", ["", "--on-disk"])
def test_the_commands(run, vectors, where):
    Path("list").write_text("\n".join(LEXICON.lists["obj"]))
    for name, (inputs, trees) in {"train": (X, y), "new": (X_new, y_new)}.items():
        words = [[each | {"upos": "_", "feats": "_"} for each in x] for x in inputs]
        Path(name).write_text(as_conllu(words, trees))
    run(f"train train -o model --task parse --embeddings {vectors.source} --lexicon list {where}")
    assert list(map(type, load("model").features)) == [Words, Lexicon, Embeddings]
    assert run("predict model new").out == Path("new").read_text()
    assert "LAS  100.00" in run("evaluate model new").out


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([LEXICON], r"with Words\(\) in it"),
        (kinds, r"with Words\(\) in it"),
        (Kernel("rbf"), r"with Words\(\) in it"),
        ([Words(others=["upos"]), LEXICON], "takes no arguments"),
        ([Words(), Lexicon(["a"], column=1)], "by its name"),
        ([Words(), Lexicon(["a"], column="lemma")], "no column named 'lemma'"),
        ([Words(), Templates("U:%x[0,6]")], "1 form, 2 lemma, 3 upos, 4 xpos, 5 feats"),
        ([Words(), Templates("B:%x[0,1]")], "no transitions"),
    ],
)
def test_bad_lists(features, message):
    with pytest.raises(InputError, match=message):
        DependencyParser(features=features).fit(X, y)


def test_words_must_still_be_mappings():
    with pytest.raises(InputError, match="a word is a mapping"):
        DependencyParser(features=[Words(), kinds]).fit([["a"]], [[(0, "root")]])


@pytest.mark.parametrize("paired", [[[99]], [[-1]], [[0]], [], [list(range(12))] * 2])
def test_a_file_whose_vectors_do_not_fit_their_table_is_refused(vectors, tmp_path, paired):
    DependencyParser(features=[Words(), vectors]).fit(X, y).save(path := tmp_path / "model")
    content = container.unpack(path.read_bytes(), "model")
    content["encoder"]["paired"] = paired
    path.write_bytes(container.pack(content))
    with pytest.raises(InputError, match="not a valid model"):
        load(path)
