import gzip
import json
import pickle
import shutil
import struct

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from tokenizers import Tokenizer, models, pre_tokenizers

from structlearn import HMM, LinearClassifier, SequenceTagger, load
from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features import Embeddings, Words
from structlearn.features.choice import choose_encoder
from structlearn.features.embeddings import locating, static
from structlearn.features.embeddings.contextual import _stretches
from structlearn.linear import rows
from tests.toy_vectors import KNOWN, UNSEEN, sentences, vector_lines, write_vectors

X, y = sentences(KNOWN)
TEST = sentences(UNSEEN, seed=1)
LINES = vector_lines()
TABLE = {line.split()[0]: np.array(line.split()[1:], float) for line in LINES}


@pytest.fixture
def vectors(tmp_path):
    return write_vectors(tmp_path / "vectors.txt")


def dense(source, X, **settings):
    inputs = Sequences(X)
    return choose_encoder(Embeddings(source, **settings), inputs).encode(inputs).dense


def test_vectors_tell_what_words_cannot(vectors):
    assert SequenceTagger().fit(X, y).score(*TEST) < 0.7
    assert SequenceTagger(features=[Words(), Embeddings(vectors)]).fit(X, y).score(*TEST) == 1
    (texts, kinds), test = (
        (list(map(" ".join, X)), [tags.count("A") > 2 for tags in y]) for X, y in ((X, y), TEST)
    )
    model = LinearClassifier(features=[Words(), Embeddings(vectors)])
    assert model.fit(texts, kinds).score(*test) > 0.9
    table = pd.DataFrame({"n": 1.0, "body": texts})
    assert model.fit(table, kinds).score(pd.DataFrame({"n": 1.0, "body": test[0]}), test[1]) > 0.9


@pytest.mark.parametrize("most", [4, 1000])
def test_remembered_vectors_are_each_models_own(vectors, monkeypatch, most):
    monkeypatch.setattr(static, "_MOST_REMEMBERED", most)
    encoders = [
        choose_encoder(Embeddings(vectors, width=3), Sequences(X[first:])) for first in range(10)
    ]
    for words in [*TEST[0][:6], ["never seen"], []] * 2:
        for encoder in encoders[: 2 + len(words) ** 2]:
            inputs = Sequences([words[:4]])
            fresh = encoder.encode(inputs, learn=True).dense
            np.testing.assert_array_equal(encoder.encode(inputs).dense, fresh)


def test_a_number_beside_the_vectors_does_not_have_them_rescaled(tmp_path):
    """With more components than examples, the last ones are rounding alone."""
    rng, words = np.random.default_rng(0), [f"w{at}" for at in range(130)]
    signs = np.resize([1, -1], 130)
    table = rng.normal(size=(130, 60)) + signs[:, None]
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(words, table, strict=True))
    (tmp_path / "wide.txt").write_text("\n".join(lines))
    source = Embeddings(tmp_path / "wide.txt", column="body")
    rows = [{"body": word} for word in words]
    for loss in ("log", "hinge", "perceptron"):
        model = LinearClassifier(features=[source, lambda row: rng.random()], loss=loss)
        assert model.fit(rows[:30], signs[:30]).score(rows[30:], signs[30:]) > 0.9


def test_the_texts_are_found_among_rows_that_are_dicts(vectors):
    rows = [{"n": at / 40, "body": " ".join(words)} for at, words in enumerate(X)]
    model, kinds = LinearClassifier(features=[Words(), Embeddings(vectors)]), [t[0] for t in y]
    expected = model.fit(pd.DataFrame(rows), kinds).predict_proba(pd.DataFrame(rows))
    np.testing.assert_allclose(model.fit(rows, kinds).predict_proba(rows), expected, atol=1e-6)


def test_rows_are_principal_components_of_length_three_with_those_of_the_neighbours(vectors):
    words = KNOWN["A"] + KNOWN["B"]
    found = dense(vectors, [words[:25], words[25:]], width=3)
    expected = PCA(3).fit_transform(scale([TABLE[word] for word in words]))
    factor = 3 / np.sqrt(3 * (expected**2).sum(axis=1).mean())
    np.testing.assert_allclose(abs(found[:, :3]), abs(expected) * factor, atol=2e-3)
    np.testing.assert_array_equal(found[1:25, 3:6], found[:24, :3])
    np.testing.assert_array_equal(found[25:-1, 6:], found[26:, :3])
    assert not found[[0, 25], 3:6].any()
    assert not found[[24, -1], 6:].any()


def test_a_word_is_also_sought_in_another_case_and_an_unknown_one_is_the_centre(vectors):
    found = dense(vectors, [["a0", "A0", "??", "b0"]], width=2)[:, :2]
    assert found[0].any()
    np.testing.assert_array_equal(found[0], found[1])
    assert not found[2].any()


def test_large_matrices_lie_in_a_file_with_the_same_values(vectors, monkeypatch):
    expected = dense(vectors, X)
    monkeypatch.setattr(rows, "_MOST_BYTES_IN_MEMORY", 100)
    found = dense(vectors, X)
    assert isinstance(found.base, np.memmap)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    "text",
    [
        f"{len(LINES)} 20\n" + " \n".join(LINES) + " \n",
        "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n",
        "\n".join(line.replace(" ", "\t", 1) for line in LINES),
        "\n".join(line.replace(" ", "  ") for line in LINES),
        "\n".join(
            [LINES[0], f"{X[0][0]} and more " + "9 " * 20, *LINES[1:], f"{X[0][1]} " + "9 " * 20]
        ),
        "\n".join([" ".join([". . .", *"1" * 20]), *LINES]),
    ],
    ids=["word2vec", "windows", "tabs", "gaps", "phrases and repeats", "a phrase first"],
)
def test_files_as_people_have_them(vectors, tmp_path, text):
    (tmp_path / "other.vec").write_bytes(text.encode())
    (tmp_path / "other.vec.GZ").write_bytes(gzip.compress(text.encode()))
    for name in ("other.vec", "other.vec.GZ"):
        np.testing.assert_array_equal(dense(tmp_path / name, X), dense(vectors, X))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "it has 0 vectors"),
        ("\n".join(LINES).encode()[:-40], "fewer than 20 numbers"),
        ("\n".join(["500 20", *LINES]).encode(), "not 500"),
        (b"2 3\nab " + struct.pack("3f", 1, 2, 3) + b"\n", "binary file"),
        (f"{X[0][0]} 1 nan\n".encode(), "other than finite numbers"),
        (b"other 1 2\n", "no vector for any"),
    ],
)
def test_broken_files_are_refused(tmp_path, content, message):
    (tmp_path / "broken.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        dense(tmp_path / "broken.txt", X)


def test_a_missing_or_changed_source_is_an_error_and_a_moved_one_is_found(vectors, tmp_path, run):
    tagger = SequenceTagger(features=[Words(), Embeddings(vectors)]).fit(X, y)
    tagger.save("model")
    pickled, moved = pickle.dumps(tagger), shutil.move(vectors, tmp_path / "moved.txt")
    for copy in (load("model"), pickle.loads(pickled)):
        with pytest.raises(InputError, match=r"vectors\.txt is missing"):
            copy.predict(X)
    assert "vector vectors.txt" in run("inspect model").out
    assert run("predict model - --embeddings moved.txt", UNSEEN["B"][0]).out.split()[-1] == "B"
    found = load("model", features=Embeddings(moved))
    assert found.partial_fit([["a0"]], [["A"]]).score(*TEST) == 1

    vectors.write_text("\n".join(LINES[1:]))
    with pytest.raises(InputError, match="not what the model was trained with"):
        load("model").predict(X)
    with pytest.raises(InputError, match="not what the model was trained with"):
        load("model", features=Embeddings(vectors))


def test_a_source_in_use_may_be_removed_but_not_overwritten(vectors, tmp_path):
    tagger = SequenceTagger(features=[Words(), Embeddings(vectors)]).fit(X, y)
    for lines in (LINES[::-1], LINES[:1]):
        vectors.write_text("\n".join(lines))
        with pytest.raises(InputError, match="not what the model was trained with"):
            tagger.predict(X)
    write_vectors(vectors)
    assert tagger.score(*TEST) == 1
    vectors.unlink()
    assert tagger.score(*TEST) == 1


def test_a_moved_source_keeps_its_settings(vectors, tmp_path):
    tagger = SequenceTagger(features=[Words(), Embeddings(vectors, 0, width=3)], warm_start=True)
    tagger.fit(X, y).save(tmp_path / "model")
    moved = shutil.move(vectors, tmp_path / "moved.txt")
    found = load(tmp_path / "model", features=Embeddings(moved))
    assert found.features == [Words(), Embeddings(moved, 0, width=3)]
    assert found.fit(X, y).objective_ == pytest.approx(tagger.objective_, rel=0.02)


@pytest.mark.parametrize("name", ["glove.6B.txt", "./absent", "/no/such", "data/vectors", "a/b/c"])
def test_a_path_is_never_sought_on_the_network(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delattr(locating, "_from_hub")
    (tmp_path / "data").mkdir()
    with pytest.raises(InputError, match="no file or folder of embeddings"):
        dense(name, X)


def test_a_vector_is_one_line_of_an_explanation(vectors):
    tagger = SequenceTagger(features=[Words(), Embeddings(vectors)]).fit(X, y)
    why = tagger.explain(TEST[0][0])
    assert sum(share.share for share in why.shares) == pytest.approx(why.score)
    of_vectors = [share for share in why.shares if "vectors.txt" in share.feature]
    assert sorted(share.sites for share in of_vectors) == [(0,), (1,), (2,), (3,)]
    assert all(x.value * x.weight == pytest.approx(x.share) for x in of_vectors)
    listed = tagger.inspect(containing="vectors.txt").features
    assert [(x.feature, x.labels) for x in listed] == [("vector vectors.txt", (k,)) for k in "AB"]


def test_sparse_beside_dense_features_take_dual_ascent(vectors):
    X, y = sentences(KNOWN, 100)
    assert SequenceTagger(features=[Words(), Embeddings(vectors)]).fit(X, y).solver_ == "sdca"


@pytest.mark.parametrize("dtype", ["F32", "BF16"])
def test_a_models_input_table_gives_the_mean_of_a_words_pieces(tmp_path, dtype):
    pieces = ["[UNK]", "ab", "##c", "d", "_"]
    tokeniser = Tokenizer(
        models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]")
    )
    tokeniser.pre_tokenizer = pre_tokenizers.Whitespace()
    tokeniser.save(str(tmp_path / "tokenizer.json"))
    (tmp_path / "config.json").write_text('{"num_hidden_layers": 2}')
    table = np.float32([[0, 0], [1, 4], [3, 2], [-2, 8], [5, 5]])
    data = table.tobytes() if dtype == "F32" else table.view(np.uint16)[:, 1::2].tobytes()
    entry = {"dtype": dtype, "shape": [5, 2], "data_offsets": [0, len(data)]}
    header = json.dumps({"bert.embeddings.word_embeddings.weight": entry}).encode()
    (tmp_path / "model.safetensors").write_bytes(struct.pack("<Q", len(header)) + header + data)
    (tmp_path / "same.txt").write_text("ab 1 4\nabc 2 3\nd -2 8\nq 0 0\n")
    words = [["abc", "d", "ab"], ["q", "abc"]]
    np.testing.assert_allclose(
        dense(tmp_path, words, layer=0), dense(tmp_path / "same.txt", words), atol=1e-5
    )
    with pytest.raises(InputError, match="have 2 layers"):
        dense(tmp_path, words, layer=3)


@pytest.mark.parametrize("length", [0, 1, 16, 17, 29, 30, 31, 100])
def test_windows_answer_for_each_piece_once_and_with_context(length):
    windows = list(_stretches(5, 5 + length, 16))
    assert [at for _, first, stop in windows for at in range(first, stop)] == [
        *range(5, 5 + length)
    ]
    for read, first, stop in windows:
        assert read.stop - read.start == min(16, length)
        assert read.start <= max(first - 2, 5)
        assert read.stop >= min(stop + 2, 5 + length)


def test_refusals(vectors, run):
    for settings, message in [
        ({"layer": 2}, "have no layers"),
        ({"layer": -1}, "from 0"),
        ({"width": 0}, "width"),
    ]:
        with pytest.raises(InputError, match=message):
            dense(vectors, X, **settings)
    with pytest.raises(InputError, match="cannot take Embeddings"):
        HMM(features=Embeddings(vectors)).fit(X, y)
    assert "--layer needs --embeddings" in run("train - -o model --layer 0", code=2).err
