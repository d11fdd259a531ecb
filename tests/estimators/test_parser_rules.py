"""What a parser keeps from its training trees, what `allowed` adds, and the fields it needs."""

import dataclasses
import itertools
import pickle

import numpy as np
import pytest
from scipy.special import softmax

from structlearn import DependencyParser, load
from structlearn.data.trees import Sentences
from structlearn.errors import InputError
from structlearn.formats import read_treebank
from structlearn.structures.tree import Tree
from tests.structures.test_tree import all_heads
from tests.toy_trees import clauses

X, y = clauses(20, scrambled=True)
WORDS = X[0][:3]
BELOW = {"amod", "nsubj", "obj"}


def with_roots(*names):
    return [
        [(head, relation if head else name) for head, relation in tree]
        for tree, name in zip(y, itertools.cycle(names))
    ]


def places(parser):
    """The relations that any tree has on the root, and elsewhere."""
    arcs = [arc for tree, _ in parser.predict_nbest([WORDS[:2]], 1000)[0] for arc in tree]
    return {name for head, name in arcs if not head}, {name for head, name in arcs if head}


def free_scores(parser, words):
    """Of every labelled tree, under the same weights with nothing barred."""
    labels, projective = parser.classes_.tolist(), parser.projective_
    model = dataclasses.replace(parser._model, structure=Tree(len(labels), projective))
    [ranked] = model.nbest(model.dataset(Sentences([words])), 2000, 1)
    assert len(ranked) == len(all_heads(len(words), projective)) * len(labels) ** len(words)
    return ranked


def agrees(arc, entry):
    head, names = entry if isinstance(entry, tuple) else (None, entry)
    names = names if isinstance(names, set) else {names or arc[1]}
    return head in (None, arc[0]) and arc[1] in names


LIMITS = [
    {},
    {0: "obj"},
    {2: {"amod", "nsubj"}, 1: "obj"},
    {0: (2, "obj")},
    {0: (3, None), 1: (None, "nsubj")},
    {0: (0, None), 2: (1, {"amod", "obj"})},
]


@pytest.mark.parametrize("projective", [False, True])
@pytest.mark.parametrize("roots", [["root"], ["Pred", "ExD"], ["Pred", "obj"], ["amod"]])
def test_every_method_agrees_with_enumeration(projective, roots):
    parser = DependencyParser(projective=projective, l2=30, hash_bits=10).fit(X, with_roots(*roots))
    ranked = free_scores(parser, WORDS)
    for limits in LIMITS:
        kept = [
            (tree, score)
            for tree, score in ranked
            if all(name in (BELOW if head else roots) for head, name in tree)
            and all(agrees(tree[word], entry) for word, entry in limits.items())
        ]
        trees, scores = zip(*kept, strict=True)
        chances, heads = softmax(scores), np.array([[head for head, _ in own] for own in trees])
        right = np.array([[list(map(tuple.__eq__, a, b)) for b in trees] for a in trees])
        batch = {"X": [X[1], [], WORDS], "allowed": [None, None, limits]}

        found = parser.predict_nbest(**batch, n=200)[2]
        assert sorted(tree for tree, _ in found) == sorted(trees)
        np.testing.assert_allclose([score for _, score in found], scores)
        assert parser.predict(**batch) == [*parser.predict([X[1], []]), trees[0]]
        expected = np.tensordot(chances, heads[:, :, None] == np.arange(4), 1)
        np.testing.assert_allclose(parser.predict_proba(**batch)[2], expected, atol=1e-9)
        np.testing.assert_allclose(parser.predict_confidence(**batch)[2], chances @ right[0])
        draws = parser.sample([WORDS], 300, 0, allowed=[limits])[0]
        counts = np.bincount(list(map(trees.index, draws)), minlength=len(trees))
        assert (abs(counts - 300 * chances) < 4 + 5 * np.sqrt(300 * chances)).all()
        safest = parser.set_params(decode="min_cost").predict(**batch)[2]
        gains = right.sum(axis=2) @ chances
        assert gains[trees.index(safest)] == pytest.approx(gains.max())
        parser.set_params(decode="map")
        if not limits:
            everything = [tree for tree, _ in ranked]
            found = np.exp(parser.log_probability([WORDS] * len(ranked), everything))
            np.testing.assert_allclose(found[found > 0], chances)


@pytest.mark.parametrize("projective", [False, True])
def test_heads_are_refused_exactly_when_no_tree_has_them(projective):
    parser = DependencyParser(projective=projective, hash_bits=10).fit(X, y)
    trees, words = all_heads(4, projective), (X[0] + X[1])[:4]
    for heads in itertools.product([None, 0, 2, 3, 4], [None, 0, 1, 4], [None, 0, 1], [None, 2]):
        allowed = [[(head, None) for head in heads]]
        fitting = [t for t in trees if all(h in (None, g) for h, g in zip(heads, t, strict=True))]
        if fitting:
            assert tuple(head for head, _ in parser.predict([words], allowed=allowed)[0]) in fitting
        else:
            with pytest.raises(InputError, match="no output for example 0"):
                parser.predict([words], allowed=allowed)
    assert parser.predict([], allowed=[]) == []


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({0: (4, "obj")}, "example 0, token 0: the head must be"),
        ({1: (2, "obj")}, "example 0, token 1: the head must be"),
        ({0: ("obj", "amod")}, "example 0, token 0: the head must be"),
        ({0: (2, "new")}, "labels that the model lacks"),
        ({3: "obj"}, "names token 3"),
        ({0: "root", 1: "root"}, "no output"),
        ({0: (0, "obj")}, "no output"),
    ],
)
def test_bad_limits_are_named(limits, message):
    with pytest.raises(InputError, match=message):
        DependencyParser(hash_bits=10).fit(X, y).predict([WORDS], allowed=[limits])


def test_the_places_of_relations_follow_all_the_training(tmp_path):
    other, both = with_roots("obj"), ({"obj", "root"}, BELOW)
    parser = DependencyParser(hash_bits=10).fit(X * 2, y + other, [1] * 20 + [0] * 20)
    parser.save(tmp_path / "model")
    for twin in (parser, load(tmp_path / "model"), pickle.loads(pickle.dumps(parser))):
        assert places(twin) == ({"root"}, BELOW)
    assert places(load(tmp_path / "model").partial_fit(X, other)) == both
    assert places(load(tmp_path / "model").set_params(warm_start=True).fit(X, other)) == both
    source = list(zip(X, other, strict=True))
    assert places(load(tmp_path / "model").set_params(warm_start=True).fit(source)) == both
    assert places(parser.fit(source)) == ({"obj"}, BELOW)

    parser = DependencyParser(hash_bits=10).partial_fit(X, y, classes=["acl"])
    assert places(parser) == ({"root"}, BELOW | {"acl"})
    parser.partial_fit([WORDS[:2]], [[(0, "Pred"), (1, "root")]])
    assert places(parser) == ({"Pred", "root"}, BELOW | {"acl", "root"})


def annotated(X):
    return [[w | {"lemma": w["form"] + "x", "xpos": w["upos"][0]} for w in own] for own in X]


def without(X, *names, blank=False):
    blanks = dict.fromkeys(names, "_") if blank else {}
    return [[{k: v for k, v in w.items() if k not in names} | blanks for w in own] for own in X]


@pytest.fixture(scope="module")
def full():
    return DependencyParser(hash_bits=10).fit(annotated(X), y)


@pytest.mark.parametrize("names", [["lemma"], ["upos"], ["xpos"], ["feats"], ["lemma", "feats"]])
def test_lacking_fields_are_named(full, names):
    message = f"trained with {' and '.join(names)}, which the words of X"
    for given in (without(annotated(X), *names, blank=True), without(annotated(X[:1]), *names)):
        with pytest.raises(InputError, match=message):
            pickle.loads(pickle.dumps(full)).predict(given)
        with pytest.raises(InputError, match=f"{message}_val"):
            DependencyParser().fit(annotated(X), y, X_val=given, y_val=y[: len(given)])
    with pytest.raises(InputError, match=message):
        full.predict(annotated(X[:10]) + without(annotated(X[10:]), *names, blank=True))


def test_one_sentence_with_blank_lemmas_is_refused(full):
    for words in without(annotated(X), "lemma", "feats", blank=True):
        with pytest.raises(InputError, match="trained with lemma"):
            full.predict([words])


def test_words_that_have_no_value_are_parsed(full):
    verb = {"form": "v1", "lemma": "v1x", "upos": "VERB", "xpos": "V"}
    assert full.predict([[verb]] * 50) == [[(0, "root")]] * 50
    links = [{"form": "a.org", "lemma": "a.org", "upos": "NOUN", "xpos": "N"}] * 2
    assert full.predict([links]) == full.predict(without([links], "feats", blank=True))
    assert full.predict(annotated(X) + without(annotated(X[:3]), "lemma", "xpos"))


def test_words_may_lack_a_field_about_as_often_as_in_training():
    assert DependencyParser().fit(annotated(X[:10]) + X[10:], y).score(X, y) == 1
    parser = DependencyParser().fit(mixed := annotated(X[:14]) + X[14:], y)
    assert parser.score(mixed, y) == 1
    with pytest.raises(InputError, match="lemma and xpos"):
        parser.predict(X)


def test_a_part_of_a_source_may_lack_a_field(monkeypatch):
    monkeypatch.setattr("structlearn.formats.batches.EXAMPLES_AT_ONCE", 3)
    parser = DependencyParser().fit(list(zip(annotated(X[:17]) + X[17:], y, strict=True)))
    with pytest.raises(InputError, match="lemma and xpos"):
        parser.predict(X)
    assert parser.set_params(warm_start=True).fit(list(zip(X, y, strict=True))).score(X, y) == 1


def test_fields_that_training_never_had_are_ignored():
    parser = DependencyParser(hash_bits=10).fit(bare := without(X, "upos", "feats"), y)
    assert parser.predict_nbest(annotated(X), 2) == parser.predict_nbest(bare, 2)


def test_fifty_english_sentences(data_dir):
    X, y = read_treebank(data_dir / "ud_english_ewt" / "en_ewt-ud-dev.conllu.gz")
    parser = DependencyParser().fit(X[:50], y[:50])
    assert all((h == 0) == (name == "root") for tree in parser.predict(X) for h, name in tree)
    for words in X:
        if all(word["feats"] == "_" for word in words):
            assert parser.predict([words]) == parser.predict(without([words], "feats"))
    with pytest.raises(InputError, match="lemma and feats"):
        parser.predict(without(X[:1] + X[60:61], "lemma", "feats", blank=True))
