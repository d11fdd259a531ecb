import collections
import types

import numpy as np
import pytest
from scipy import sparse

from structlearn import SequenceTagger, load
from structlearn.data.inputs import Sequences
from structlearn.features.named import NamedEncoder
from tests.toy import as_lists, tagged_words


def encoded(encoder, tokens):
    """Each token's features as a dict of names and values."""
    matrix = encoder.encode(Sequences([tokens]), learn=True).sparse.to_matrix().toarray()
    return [{encoder.vocabulary.name(at): row[at] for at in np.flatnonzero(row)} for row in matrix]


@pytest.mark.parametrize(
    ("token", "expected"),
    [
        (["a", "b", "a"], {"a": 2, "b": 1}),
        (("a",), {"a": 1}),
        ({"a", "b"}, {"a": 1, "b": 1}),
        (np.array(["a", "b"]), {"a": 1, "b": 1}),
        ([], {}),
        ([b"a"], {"a": 1}),
        (
            {"k": "v", "yes": True, "no": False, "n": -1, "x": 0.5},
            {"k:v": 1, "yes": 1, "n": -1, "x": 0.5},
        ),
        (
            {"a": {"b": {"c": "d", "e": 2}}, "f": ["g", "h"]},
            {"a:b:c:d": 1, "a:b:e": 2, "f:g": 1, "f:h": 1},
        ),
        (
            {"a": np.float32(0.5), "b": np.int16(3), "c": np.True_, "d": np.str_("e")},
            {"a": 0.5, "b": 3, "c": 1, "d:e": 1},
        ),
        (types.MappingProxyType({"a": frozenset("b")}), {"a:b": 1}),
        ({"a": np.array(["1", "2"])}, {"a:1": 1, "a:2": 1}),
        (collections.Counter("aab"), {"a": 2, "b": 1}),
        ({"k" * 300_000: "v" * 900_000}, {"k" * 300_000 + ":" + "v" * 900_000: 1}),
    ],
    ids=range(13),
)
def test_names_and_values(token, expected):
    assert encoded(NamedEncoder(), [["first"], token, ["last"]]) == [
        {"first": 1},
        expected,
        {"last": 1},
    ]


def test_many_names_keep_their_order_of_first_appearance():
    names = [f"{n:x}" * (1 + n % 5) + "-" + str(n) for n in range(120_000)]
    encoder = NamedEncoder()
    rows = encoder.encode(
        Sequences([[[name, names[n // 2]] for n, name in enumerate(names)]]), learn=True
    )
    np.testing.assert_array_equal(
        rows.sparse.columns.reshape(-1, 2).T, [np.arange(120_000), np.arange(120_000) // 2]
    )
    assert encoder.encode(Sequences([[["new", names[77]]]])).sparse.columns.tolist() == [-1, 77]


def test_awkward_names_stay_distinct_and_survive_saving(tmp_path):
    names = ["", "\0", "a", "a\0", "a\0\0", "a\n", "a\t", "a:", "🙂", "12345678", "12345678\0", "ÿ"]
    X, y = [[[name]] for name in names], [[name] for name in names]
    SequenceTagger().fit(X, y).save(tmp_path / "model")
    assert load(tmp_path / "model").predict(X) == y


def test_the_callers_tokens_are_left_alone():
    X = [[{"a": {"b"}}, {"c"}]]
    SequenceTagger().fit(X, [["A", "B"]])
    assert [[{"a": {"b"}}, {"c"}]] == X


def test_all_forms_of_the_same_numbers_give_one_model(tmp_path):
    rng = np.random.default_rng(0)
    blocks = [-rng.random((n, 5)) for n in rng.integers(1, 25, 30)]
    y = [block[:, :3].argmax(axis=1) for block in blocks]
    forms = [
        blocks,
        [block.tolist() for block in blocks],
        [sparse.coo_matrix(block) for block in blocks],
        [[dict(zip("abcde", row, strict=True)) for row in block] for block in blocks],
        [
            [{"v": row[:2], "w": row[2:4].tolist(), "x": row[4]} for row in block]
            for block in blocks
        ],
    ]
    results = []
    for X in forms:
        SequenceTagger(l2=0.01, tol=1e-12, all_pairs=True).fit(X, y).save(tmp_path / "model")
        tagger = load(tmp_path / "model")
        assert tagger.score(X, y) > 0.95  # Though every value is negative.
        results.append(np.vstack(tagger.predict_proba(X)))
    for result in results[1:]:
        np.testing.assert_allclose(result, results[0], atol=1e-4)


def test_vectors_are_kept_when_tokens_are_read_twice():
    tokens = [{"v": np.full(2, n), "name": "x" * 900, "odd": {"set"}} for n in range(1000)]
    rows = NamedEncoder().encode(Sequences([[*tokens, {}]]), learn=True)
    assert rows.dense[:, 1].tolist() == [*range(1000), 0]


@pytest.mark.parametrize(("min_count", "kept"), [(1, 3), (2, 2), (3, 1), (4, 0)])
def test_the_cut_off_counts_occurrences(min_count, kept):
    X = [[{"once": 9.0}, {"twice": -1.0}, {"twice": -1.0}, *[{"thrice": 0.1}] * 3]]
    model = SequenceTagger(min_count=min_count).fit(X, [list("ABBCCC")])._model
    assert model.layout.to_matrices(model.weights)["sparse"].nnz == kept


@pytest.mark.parametrize(("all_pairs", "n_weights"), [(False, 3), (True, 4)])
def test_seen_pairs_or_all(all_pairs, n_weights):
    model = SequenceTagger(all_pairs=all_pairs).fit([[["a"], ["a", "b"]]], [["A", "B"]])._model
    assert model.layout.to_matrices(model.weights)["sparse"].nnz == n_weights


def test_a_timestamp_does_no_harm_or_is_named():
    words, y = tagged_words(100)
    X = [
        [dict.fromkeys(token, 1) | {"time": 1.7e9 + at} for at, token in enumerate(tokens)]
        for tokens in as_lists(words)
    ]
    for arguments in ({}, {"loss": "hinge", "l2": 1}, {"loss": "perceptron"}):
        assert SequenceTagger(**arguments).fit(X, y).score(X, y) > 0.88
    with pytest.warns(UserWarning, match=r"Feature 'time' has values as large as 1.7e\+09"):
        SequenceTagger("perceptron", solver="perceptron").fit(X, y)
