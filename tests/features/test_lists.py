import functools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone

from structlearn import HMM, Graph, GraphLabeler, LinearClassifier, Segmenter, SequenceTagger, load
from structlearn.data.inputs import Sequences
from structlearn.errors import InputError
from structlearn.features import Kernel, Lexicon, Templates, Words
from structlearn.features.choice import choose_encoder
from structlearn.formats import batches
from tests.toy import tagged_words

X, y = tagged_words(30)
EXACT = {"solver": "lbfgs", "tol": 1e-10, "l2": 0.5}


def ending(words):
    return [[f"ends={word[-1]}"] for word in words]


def sizes(words):
    return np.array([[len(word), at % 2] for at, word in enumerate(words)])


def mixed(words):
    return [
        {"first": word[0], "place": at / 10, "pair": [at % 3, 1.0]} for at, word in enumerate(words)
    ]


def names_of(features, X):
    inputs = Sequences(X)
    encoder = choose_encoder(features, inputs)
    rows = encoder.encode(inputs, learn=True).sparse
    names = np.array(encoder.column_names("sparse"))[rows.columns]
    return [sorted(own.tolist()) for own in np.split(names, rows.starts[1:-1])]


def test_a_list_is_the_model_of_the_same_features_made_by_hand():
    def by_hand(words):
        parts = zip(
            Words().transform([words])[0], ending(words), sizes(words), mixed(words), strict=True
        )
        return [dict.fromkeys(a + b, 1) | {"sizes": c} | d for a, b, c, d in parts]

    joined = SequenceTagger(features=[Words(), ending, sizes, mixed], **EXACT).fit(X, y)
    ready = SequenceTagger(**EXACT).fit(list(map(by_hand, X)), y)
    assert joined.objective_ == pytest.approx(ready.objective_, rel=1e-7)
    new = [["unseen", *X[0]]]
    expected = ready.predict_proba([by_hand(new[0])])[0]
    np.testing.assert_allclose(joined.predict_proba(new)[0], expected, atol=1e-4)


def test_words_alone_are_the_built_in_features():
    objectives = {
        SequenceTagger(features=f).fit(X, y).objective_ for f in ("auto", Words(), [Words()])
    }
    assert len(objectives) == 1
    found = Words().transform([["New", "York"], []])
    assert {"lower[0]=new", "lower[1]=york", "shape[0]=Xx"} <= set(found[0][0])
    assert found[1] == []


def test_further_columns_join_by_position_or_name():
    rows = [[("Ann", "NNP"), ("runs", "VBZ")]]
    found = Words().transform(rows)[0][0]
    assert set(Words().transform([["Ann", "runs"]])[0][0]) < set(found)
    assert {"column1[0]=NNP", "column1[0]|column1[1]=NNP|VBZ"} <= set(found)
    named = [name.replace("column1", "pos") for name in found]
    frame = pd.DataFrame({"pos": ["NNP", "VBZ"], "count": [1, 2], "Word": ["Ann", "runs"]})
    assert Words().transform([frame])[0][0] == named
    assert Words().transform([frame.to_dict("records")])[0][0] == named
    assert Words(others=[]).transform(rows) == Words().transform([["Ann", "runs"]])


def test_frames_go_by_name():
    frames = [pd.DataFrame({"word": words, "first": [w[0] for w in words]}) for words in X]
    tagger = SequenceTagger(features=[Words(), Lexicon([X[0][0]])]).fit(frames, y)
    turned = [frame[["first", "word"]] for frame in frames]
    np.testing.assert_array_equal(tagger.predict_proba(turned)[0], tagger.predict_proba(frames)[0])
    with pytest.raises(InputError, match="lacks the model's column 'first'"):
        tagger.predict([frames[0][["word"]]])
    with pytest.raises(InputError, match="expected a string in column"):
        tagger.predict(X)


def test_a_column_that_holds_the_labels_is_refused():
    tokens = [list(zip(words, tags, strict=True)) for words, tags in zip(X, y, strict=True)]
    with pytest.raises(InputError, match="column 1 of X is the same as y"):
        SequenceTagger(features=Words()).fit(tokens, y)


def test_a_lexicon_marks_places_in_phrases_and_stays_within_a_sentence():
    towns = Lexicon({"t": ["new york city", "York", "St. Louis"]})
    found = names_of(towns, [["in", "New", "York", "City", "."], ["st", "."], ["louis", "york"]])
    places = [{name.removeprefix("list[t]=") for name in own if "|" not in name} for own in found]
    assert places == [
        *({"before"}, {"first", "before"}, {"inside", "whole"}, {"last", "after"}, {"after"}),
        *(set(), set(), {"before"}, {"whole"}),
    ]
    assert "list[t]=whole|capital" in found[2]
    assert found[-1] == ["list[t]=whole"]


def test_a_lexicon_reaches_unseen_words_and_is_saved(tmp_path):
    X, y = [[f"w{n}"] for n in range(20)], [["IN" if n % 2 else "OUT"] for n in range(20)]
    listed = {f"W{n}" for n in range(1, 20, 2)} | {"zzz"}
    SequenceTagger(features=[Words(), Lexicon(listed)]).fit(X, y).save(tmp_path / "model")
    assert load(tmp_path / "model").predict([["zzz"], ["yyy"]]) == [["IN"], ["OUT"]]
    texts = LinearClassifier(features=Lexicon(listed)).fit([f"a {x}!" for [x] in X], np.ravel(y))
    assert texts.predict(["so, Zzz.", "zzzz"]).tolist() == ["IN", "OUT"]
    with pytest.warns(UserWarning, match="No phrase of the lexicon"):
        SequenceTagger(features=[Words(), Lexicon(["absent"])]).fit(X, y)


@pytest.mark.parametrize(
    "function",
    [
        lambda words: [word[0] for word in words],
        lambda words: ({word[0]} for word in words),
        lambda words: [{"first": word[0]} for word in words],
        lambda words: [word[0] if word[0] == "a" else None for word in words],
        lambda words: [word[0] == "a" for word in words],
        lambda words: sparse.csr_array([[word[0] == "a", 1.0] for word in words]),
    ],
)
def test_a_function_may_return_any_ready_made_features(function):
    X, y = (
        [["bx", "ax"], ["ay", "by"], [], ["bz", "bz"], ["az", "az"]],
        [[0, 1], [1, 0], [], [0, 0], [1, 1]],
    )
    tagger = SequenceTagger(features=function, l2=0.01).fit(X, y)
    assert tagger.predict([["aq", "bq", "aq"]]) == [[1, 0, 1]]


def test_functions_are_given_again_to_load(tmp_path):
    tagger, path = SequenceTagger(features=[ending, Words(), sizes]).fit(X, y), tmp_path / "model"
    tagger.save(path)
    loaded = [load(path, features=given) for given in (tagger.features, [sizes, ending])]
    for copy in (*loaded, pickle.loads(pickle.dumps(tagger))):
        np.testing.assert_allclose(copy.predict_proba(X)[0], tagger.predict_proba(X)[0])
        assert clone(copy).fit(X, y).objective_ == tagger.objective_
    for given in (None, ending):
        with pytest.raises(InputError, match="need the functions ending, sizes"):
            load(path, features=given)


def test_the_commands_name_a_function_that_they_lack(run):
    SequenceTagger(features=[Words(), ending]).fit(X, y).save("model")
    assert "ends=" in run("inspect model --containing ends").out
    assert "need the function ending" in run("predict model -", "a\nb\n", code=2).err


def test_training_goes_on_only_with_the_same_features():
    first, second = functools.partial(ending), functools.partial(mixed)
    tagger = SequenceTagger(features=[Words(), first]).partial_fit(X, y)
    assert "NEW" in tagger.partial_fit([["zz"]], [["NEW"]]).classes_
    assert len(tagger.classes_) > 1
    tagger.set_params(features=[Words(), second]).partial_fit([["zz"]], [["NEW"]])
    assert list(tagger.classes_) == ["NEW"]


def test_any_part_may_grow_without_moving_the_weights_of_another():
    def late(words):
        return [
            {"v": [1.0, 2.0], "z": word} if word == "zz" else {"v": [0, 1]} | {} for word in words
        ]

    def later(words):
        return [{"w": [1.0]} if word == "zz" else {"name": word} for word in words]

    tagger = SequenceTagger(features=[later, late, Words(), sizes]).fit(X, y)
    before = tagger.predict_proba(X)[0]
    tagger.set_params(solver="sgd", solver_options={"rate": 1e-13})
    tagger.partial_fit([["zz", "new"]], [y[0][:1] * 2])
    np.testing.assert_allclose(tagger.predict_proba([[*X[0]], ["zz"]])[0], before, atol=1e-8)


@pytest.mark.parametrize("hash_bits", [None, 12])
def test_a_corpus_in_parts_gives_the_same_model(monkeypatch, hash_bits):
    monkeypatch.setattr(batches, "EXAMPLES_AT_ONCE", 7)
    features = [Templates("U:%x[0,0]\nB1:%x[0,0]"), Words(), Lexicon(X[0]), ending, mixed]
    tagger = SequenceTagger(features=features, hash_bits=hash_bits, **EXACT)
    in_parts = clone(tagger).fit(list(zip(X, y, strict=True)))
    assert in_parts.objective_ == pytest.approx(tagger.fit(X, y).objective_, rel=1e-7)
    copy = pickle.loads(pickle.dumps(in_parts))
    np.testing.assert_allclose(copy.predict_proba(X)[0], tagger.predict_proba(X)[0], atol=1e-4)


def test_other_estimators_take_lists():
    features = [Words(), Lexicon(X[0]), ending]
    assert HMM(features=features).fit(X, y).score(X, y) > 0.8
    spans = [[(at, at + 1, tag) for at, tag in enumerate(tags)] for tags in y]
    assert Segmenter(features=[*features, sizes]).fit(X, spans).score(X, spans) > 0.9
    graphs = [Graph(words, [(0, 1)] * (len(words) > 1)) for words in X]
    assert GraphLabeler(features=features).fit(graphs, y).score(graphs, y) > 0.9


def test_a_classifiers_function_gets_a_text_or_a_row():
    texts, kinds = ["aa b", "a", "bb a", "b"] * 3, ["long", "short"] * 6
    by_text = LinearClassifier(features=[Words(), len]).fit(texts, kinds)
    assert by_text.predict(["zzzzz", "z"]).tolist() == ["long", "short"]
    by_row = LinearClassifier(features=lambda row: {"n": len(row["t"])}).fit({"t": texts}, kinds)
    assert by_row.predict({"t": ["zzzzz", "z"]}).tolist() == ["long", "short"]


@pytest.mark.parametrize(
    ("features", "message"),
    [
        ([], "from 1 to"),
        ([Words(), Kernel("rbf")], "give it alone"),
        ([Words], "features must be"),
        ([Words(), "glove.txt"], "features must be"),
        (Words("pos", [1]), "expected a string in column 1"),
        (Words(others="pos"), "others must be"),
        (Lexicon("towns.txt"), "must be a list of words"),
        (lambda words: words[1:], "items for the"),
        (lambda words: {"n": len(words)}, "an item for each token"),
        (lambda words: [[np.nan]] * len(words), "in what <lambda> returned: example 0, token 0"),
    ],
)
def test_refusals(features, message):
    with pytest.raises(InputError, match=message):
        SequenceTagger(features=features).fit(X, y)


def test_the_commands_take_further_columns_and_lexicons(run, tmp_path):
    rows = [[(f"w{n}{at}", "ab"[n >> at & 1]) for at in range(3)] for n in range(20)]
    text = "\n".join("".join(f"{w} {tag} {tag.upper()}\n" for w, tag in own) for own in rows)
    (tmp_path / "train").write_text(text)
    (tmp_path / "list").write_text("w00\n")
    run("train train -o model --feature-columns 0,1 --lexicon list")
    assert load("model").features == [Words(0, [1]), Lexicon({"list": ["w00"]}, 0)]
    assert run("predict model -", "x b\ny b\n").out.split() == ["x", "b", "B", "y", "b", "B"]
    assert "holds the labels" in run("train train -o model --feature-columns 0,2", code=2).err


@pytest.mark.parametrize("gap", [None, np.nan, pd.NA])
@pytest.mark.parametrize("form", [list, lambda rows: pd.DataFrame(rows, columns=["word", "pos"])])
def test_a_gap_in_a_further_column_is_a_value_even_in_the_first_token(gap, form):
    def names(blank):
        return Words().transform([form([("a", blank), ("b", "N"), ("c", blank)])])

    assert names(gap) == names("")
    with pytest.raises(InputError, match="token 1: expected a string"):
        Words().transform([form([("a", "N"), (gap, "N")])])


def test_a_function_may_return_a_data_frame_whose_columns_go_by_name():
    def as_dicts(words):
        return [{"first": word[0], "last": word[-1], "size": len(word)} for word in words]

    found, expected = (
        SequenceTagger(features=function, **EXACT).fit(X, y)
        for function in (lambda words: pd.DataFrame(as_dicts(words)), as_dicts)
    )
    assert found.objective_ == pytest.approx(expected.objective_)
