"""Tables whose cells are strings: numbers, categories, texts and ids."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.metrics import get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import cross_val_predict

from structlearn import LinearClassifier, MultilabelClassifier, NaiveBayes, load
from structlearn.data.column_kinds import Kind
from structlearn.data.inputs import Items
from structlearn.data.words import words_of
from structlearn.features.table import TableEncoder
from structlearn.features.table_columns import complaint, kind_of
from structlearn.formats.csv_columns import kind_in_file
from structlearn.formats.csv_table import parse_table

TEXTS = ["Cheap pills now", "minutes of the meeting", "cheap, cheap watches", "meeting at noon"]
SPAM = [1, 0, 1, 0]
rng = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "size": rng.normal(50, 10, 200).round(1),
        "noise": rng.normal(size=200).round(2),
        "hue": rng.choice(["red", "blue", "green"], 200),
        "note": [f"a {word} one, number {n}" for n, word in enumerate(["ripe", "raw"] * 100)],
    }
)
y = (FRAME["size"] - 50 + 15 * FRAME.note.str.contains("ripe") > 7).to_numpy()


def dict_rows(frame, **options):
    text = io.StringIO(frame.to_csv(index=False, sep=";", **options))
    return list(csv.DictReader(text, delimiter=";"))


@pytest.mark.parametrize(
    ("heading", "cells", "kind"),
    [
        ("x", ["1", " 2.5", "-3e2"], Kind.NUMBERS),
        ("x", ["0", "10", "0.5"], Kind.NUMBERS),
        ("x", ["$5", "$1,200.50"], Kind.NUMBERS),
        ("x", ["02134", "90210", "", "90210"], Kind.CATEGORIES),
        ("x", ["New York", "Los Angeles", "Oslo"], Kind.CATEGORIES),
        ("x", ["Some high school", "Never went there"] * 9, Kind.CATEGORIES),
        ("x", ["北京", "上海", "哈尔滨"], Kind.CATEGORIES),
        ("x", TEXTS, Kind.TEXTS),
        ("x", ["this one is quite good", "this one is quite bad", ""] * 9, Kind.TEXTS),
        ("x", [f"{a} {b}" for a in "abcdefg" for b in "hijklmn"] * 3, Kind.TEXTS),
        ("x", ["这家餐厅的菜很好吃", "服务态度实在太差了"], Kind.TEXTS),
        ("x", ["income is < 50K a year", "income is > 50K a year"] * 9, Kind.CATEGORIES),
        ("x", ["from Oslo to New York", "from New York to Oslo"] * 9, Kind.CATEGORIES),
        ("x", [f"2015-02-04 {hour}:51:00" for hour in range(16)], Kind.CATEGORIES),
        ("x", [f"2/4/2015 {n // 10}:{n % 10}0 PM" for n in range(40)] * 2, Kind.CATEGORIES),
        ("x", [f"10:0{n} the disk is full" for n in range(9)], Kind.TEXTS),
        ("x", [f"{37 * n:06}" for n in range(40)], Kind.NUMBERS),
        ("x", [f"{37 * n:05}" for n in range(40)] * 2, Kind.CATEGORIES),
        ("index", ["2", "0", "1"], Kind.IDS),
        ("Index", ["4100", "3950", "4372"], Kind.NUMBERS),
        ("ID", ["5%", "6%", "7%"], Kind.NUMBERS),
        ("ID", ["7", "3", "900"], Kind.IDS),
        ("PassengerId", ["1", "2", "3"], Kind.IDS),
        ("paid", ["1", "2", "3"], Kind.NUMBERS),
        ("shop_id", ["a", "b", "a"], Kind.CATEGORIES),
    ],
)
def test_files_and_python_agree_on_a_columns_kind(heading, cells, kind):
    assert kind_of(cells, heading, complaint(cells, heading)) is kind
    file = parse_table("f", [f"label;{heading}", *(f"a;{cell}" for cell in cells)])
    assert kind_in_file(file, 1) is kind


def test_declared_categories_stay_categories():
    frame = pd.DataFrame({"a": ["1", "2", "1", "2"], "b": TEXTS}, dtype="category")
    assert LinearClassifier().fit(frame, SPAM).feature_names_[1:3] == ["a:2", "b:Cheap pills now"]


@pytest.mark.parametrize("codes", [["1", "2", "3"], [str(90200 + n) for n in range(15)]])
def test_digits_beside_true_numbers_stay_categories(codes):
    table = {"code": codes * 8, "age": [str(20 + n) for n in range(len(codes) * 8)]}
    table["noise"], labels = FRAME.noise[: len(table["age"])], [int(c) % 2 for c in table["code"]]
    fitted = LinearClassifier().fit(pd.DataFrame(table), labels)
    assert fitted.feature_names_ == [*(f"code:{code}" for code in codes), "age", "noise"]
    assert fitted.score(pd.DataFrame(table), labels) == 1


def test_a_code_that_lost_its_zeros_is_known():
    fitted = LinearClassifier().fit({"zip": ["02134", "90210"] * 2}, SPAM)
    assert np.ptp(fitted.predict_proba({"zip": ["02134", "2134", 2134]}), axis=0).max() == 0


def test_percentages_do_not_mix_with_bare_numbers():
    with pytest.raises(
        ValueError, match=r"example 2, column 'a' holds '15', but .* of percentages"
    ):
        LinearClassifier().fit({"a": ["12%", "0", "15", "9%"]}, SPAM)
    fitted = LinearClassifier().fit({"a": ["900%", "0", "800%", "9%"]}, SPAM)
    assert fitted.predict({"a": [9.0, 0.09]}).tolist() == [1, 0]
    with pytest.raises(ValueError, match=r"holds '9', but .* of percentages"):
        fitted.predict({"a": ["9"]})
    with pytest.raises(ValueError, match=r"holds '9%', but .* of plain numbers"):
        fitted.fit({"a": [90, 0, 80, 9]}, SPAM).predict({"a": ["9%"]})


@pytest.mark.parametrize("gap", ["", "NA", "?", None, np.nan])
def test_a_gap_among_numbers_is_named(gap):
    with pytest.raises(ValueError, match=r"example 1, column 'a' .* other rows have numbers"):
        LinearClassifier().fit({"a": ["1.5", gap, "2", gap]}, SPAM)


@pytest.mark.parametrize("estimator", [LinearClassifier(), LinearClassifier("hinge"), NaiveBayes()])
def test_a_column_of_texts_is_a_list_of_texts(estimator):
    new = ["cheap noon CHEAP tickets", "the minutes", ""]
    scores = getattr(estimator, "predict_proba", None) or estimator.decision_function
    estimator.fit(TEXTS, SPAM)
    expected = scores(new)
    estimator.fit(pd.DataFrame({"text": TEXTS}), SPAM)
    for given in (pd.DataFrame({"text": new}), new):
        np.testing.assert_allclose(scores(given), expected, atol=1e-6)


def test_each_text_has_its_own_words():
    table = {"a": ["x x y z", "y w w w"], "hue": ["red", "x"], "b": ["x y y y", "z z z z"]}
    encoder = TableEncoder.for_columns(table)
    counts = encoder.encode(Items(table), learn=True).to_matrix().toarray()
    assert encoder.sparse_sources() == ["hue", "hue", "a", "a", "a", "a", "b", "b", "b"]
    assert counts.tolist() == [[1, 0, 2, 1, 1, 0, 1, 3, 0], [0, 1, 0, 1, 0, 3, 0, 0, 4]]


@pytest.mark.parametrize("decimal", ".,")
def test_the_rows_of_a_csv_reader_are_a_table(decimal, tmp_path):
    frame = FRAME.drop(columns="noise")
    expected = LinearClassifier().fit(frame, y).predict_proba(frame)
    rows = dict_rows(frame.assign(id=range(200)), decimal=decimal)
    with pytest.warns(UserWarning, match="'id' is read as ids"):
        LinearClassifier().fit(iter(rows), y).save(tmp_path / "model")
    loaded = load(tmp_path / "model")
    np.testing.assert_allclose(loaded.predict_proba(rows), expected, atol=1e-6)
    # Alone, these cells would look like other kinds.
    alone = {"note": "7", "hue": "RED", "size": f"51{decimal}250"}
    plain = {"note": ["7"], "hue": ["red"], "size": [51.25]}
    np.testing.assert_allclose(loaded.predict_proba([alone]), loaded.predict_proba(plain))
    assert "note:7" in str(loaded.explain(alone))


def test_texts_help_beside_other_columns():
    both = np.column_stack([y, FRAME.hue == "red"])
    for estimator, labels in [(LinearClassifier(), y), (MultilabelClassifier(), both)]:
        assert estimator.fit(FRAME[:120], labels[:120]).score(FRAME[120:], labels[120:]) > 0.9
    assert LinearClassifier().fit(FRAME[["size"]], y).score(FRAME[["size"]], y) < 0.85


def test_a_source_of_rows_is_a_table():
    expected = LinearClassifier(tol=1e-10).fit(FRAME, y).predict_proba(FRAME)
    series = [row[:: 1 - 2 * (at % 2)] for at, row in FRAME.iterrows()]
    for rows in (dict_rows(FRAME), series):
        fitted = LinearClassifier(tol=1e-10).fit(list(zip(rows, y, strict=True)))
        np.testing.assert_allclose(fitted.predict_proba(FRAME), expected, atol=1e-3)


def test_dicts_of_features_may_still_differ_later():
    fitted = LinearClassifier().fit([{"hue": "red", "n": 1}, {"hue": "blue", "n": 1}], [0, 1])
    assert fitted.partial_fit([{"new": 1}], [1]).predict([{"hue": "red"}]).shape == (1,)


def test_scripts_without_spaces():
    assert words_of(["好吃的iPhone 7", "café"]) == [
        ["iphone", "7", "好", "吃", "的", "好吃", "吃的"],
        ["café"],
    ]
    texts = ["这家餐厅的菜很好吃", "服务态度实在太差了"]
    for form in (list, lambda texts: {"text": texts}):
        fitted = LinearClassifier().fit(form(texts), [1, 0])
        assert fitted.predict(form(["真好吃", "味道太差"])).tolist() == [1, 0]


def test_a_selector_picks_a_tables_own_columns():
    frame = FRAME.assign(size=(FRAME["size"] - 50) / 10)
    selector = SelectFromModel(LinearClassifier(), max_features=2, threshold=0).fit(frame, y)
    assert selector.get_feature_names_out().tolist() == ["size", "note"]
    assert selector.transform(frame).shape == (200, 2)
    with pytest.raises(ValueError, match="Select them with a LinearClassifier"):
        SelectFromModel(NaiveBayes()).fit(frame[["hue", "note"]], y).get_support()
    numbers = frame[["noise", "size"]]
    for selector in (SelectFromModel(LinearClassifier()), RFE(LinearClassifier())):
        assert selector.fit(numbers, y).get_support().tolist() == [False, True]


def test_scorers_see_both_of_two_labels():
    X, both = FRAME[["size", "noise"]], np.column_stack([y, FRAME.noise > 0]).astype(int)
    fitted = MultilabelClassifier().fit(X, both)
    chances = fitted.predict_proba(X)
    assert get_scorer("roc_auc")(fitted, X, both) == roc_auc_score(both, chances)
    assert get_scorer("average_precision")(fitted, X, both) > 0.85
    assert cross_val_predict(fitted, X, both, cv=2, method="predict_proba").shape == (200, 2)
    one = MultilabelClassifier().fit(X, both[:, :1])
    assert get_scorer("neg_log_loss")(one, X, both[:, :1]) == -log_loss(y, one.predict_proba(X))


def test_questions_in_a_data_frame(data_dir):
    def read(part):
        with gzip.open(
            data_dir / "trec_questions" / f"{part}.txt.gz", "rt", encoding="latin-1"
        ) as f:
            frame = pd.DataFrame([line.split(" ", 1) for line in f], columns=["label", "text"])
        return frame[["text"]], frame.label.str.split(":").str[0]

    assert LinearClassifier().fit(*read("train")).score(*read("test")) > 0.85
