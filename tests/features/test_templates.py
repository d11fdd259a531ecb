import pytest

from structlearn import SequenceTagger
from structlearn.features import Templates
from structlearn.features.choice import choose_encoder
from structlearn.features.inputs import Sequences
from structlearn.features.templates import parse_templates

SENTENCES = [[["He", "PRP"], ["ran", "VBD"]], [], [["Gå", "VB"]]]


def expansions(features, X):
    inputs = Sequences(X)
    encoder = choose_encoder(features, inputs)
    rows = encoder.encode(inputs, learn=True).sparse
    names = list(map(encoder.vocabulary.name, rows.columns))
    return [names[start:end] for start, end in zip(rows.starts, rows.starts[1:], strict=False)]


def test_expansions_are_crf_plus_plus_s():
    text = "# U9:%x[0,0]\nU0:%x[-2,0]/%x[0,1]!\nU1:%x[1,0]\nU2:%x[8,1]\nU\n\nB\n"
    assert expansions(Templates(text), SENTENCES) == [
        ["U0:_B-2/PRP!", "U1:ran", "U2:_B+7", "U"],
        ["U0:_B-1/VBD!", "U1:_B+1", "U2:_B+8", "U"],
        ["U0:_B-2/VB!", "U1:_B+1", "U2:_B+8", "U"],
    ]


def test_equal_expansions_share_a_feature():
    inputs = Sequences([["a", "a"]])
    rows = choose_encoder(Templates("U%x[0,0]\nU%x[1,0]"), inputs).encode(inputs, learn=True)
    assert rows.sparse.columns.tolist() == [0, 0, 0, 1]


def test_cells_longer_than_the_buffer():
    word = "é" * 400_000
    assert expansions(Templates("U%x[0,0]%x[0,0]"), [["a", word]]) == [["Uaa"], [f"U{word}{word}"]]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffU0:%x[0,0]\r\nB\r\n",
        "  U0:%x[0,0] \n\n\tB ",
        "# Useful features\nU0:%x[0,0]\rb # pairs",
    ],
)
def test_templates_as_people_save_them(text):
    assert parse_templates(text) == parse_templates("U0:%x[0,0]\nB")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("U:%x[9,0]", "between -8 and 8"),
        ("U:%x[+1,0]", "only macro"),
        ("U:%x[0, 0]", "only macro"),
        ("U:%y[0,0]", "only macro"),
        ("B:%x[0,0]", "bare B"),
        ("word:%x[0,0]", "must start with U"),
        ("B transitions", "bare B"),
        ("Bogus", "bare B"),
        ("U1:x[1,0]", "only macro"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(ValueError, match=f"template line 2, .*{message}"):
        parse_templates(f"U:%x[0,0]\n{line}")


def test_a_missing_column_is_located():
    with pytest.raises(ValueError, match="example 0, token 1: the templates read column 1"):
        SequenceTagger(features=Templates("U:%x[0,1]")).fit([[["a", "b"], ["c"]]], [["A", "B"]])


def test_built_in_features_of_a_word_in_any_script():
    names = expansions("auto", [["в", "Москве-2", "\ud800"]])[1]
    assert {"lower[0]=москве-2", "shape[0]=Xx-d", "suffix3[0]=е-2", "lower[-1]=в"} <= set(names)
    assert not any(name.startswith("suffix") for name in expansions("auto", [["в"]])[0])
