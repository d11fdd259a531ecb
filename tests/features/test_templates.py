import numpy as np
import pytest

from structlearn import SequenceTagger
from structlearn.data.inputs import Sequences
from structlearn.features import Templates
from structlearn.features.choice import choose_encoder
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
        ("U:%y[0,0]", "a macro is"),
        ("U:%t[0,0]", "a macro is"),
        ('U:%x[0,0,"a"]', "a macro is"),
        ('U:%t[0,0,"*a"]', "stray"),
        ('U:%t[0,0,".*.*.*.*a"]', "more than 3"),
        ("word:%x[0,0]", "must start with U"),
        ("B transitions", "bare B"),
        ("Bogus", "bare B"),
        ("U1:x[1,0]", "a macro is"),
        ("U1:%x[0,0]/x[1,0]", "a macro is"),
        ("B1:x[0,0]", "a macro is"),
    ],
)
def test_a_bad_line_is_named(line, message):
    with pytest.raises(ValueError, match=f"template line 2, .*{message}"):
        parse_templates(f"U:%x[0,0]\n{line}")


@pytest.mark.parametrize("name", ["chunking.template", "base.template", "unigrams.txt"])
def test_a_files_name_is_told_from_its_text(name):
    with pytest.raises(ValueError, match="not a file's name"):
        parse_templates(name)


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("U:suffix[0]=%x[0,1]", "U:suffix[0]=ggs"),
        ('u:prefix[2]=%m[0,0,"^.?.?"]', "u:prefix[2]=eg"),
        ("U:x[0,0]/x[0,1]=%x[0,0]/%x[0,1]", "U:x[0,0]/x[0,1]=eggs/ggs"),
        ("U:%x[0,0]=affix[0,1]\nB:labels[-1]", "U:eggs=affix[0,1]"),
    ],
)
def test_a_name_may_have_brackets(text, name):
    assert list(expansions(Templates(text), [[["eggs", "ggs"]]])[0]) == [name]


def test_all_pairs_gives_a_feature_weights_only_where_it_is_used():
    def sizes(tagger):
        model = tagger._model
        matrices = model.layout.to_matrices(np.ones(model.layout.size))
        return [matrix.nnz for matrix in matrices.values() if hasattr(matrix, "nnz")]

    X = [[["a", "p"], ["b", "q"], ["c", "r"]], [["d", "p"], ["a", "q"]]]
    y = [["A", "B", "C"], ["C", "A"]]
    tagger = SequenceTagger(features=Templates("U:%x[0,0]\nB1:%x[0,1]\nB"), all_pairs=True)
    assert sizes(tagger.fit(list(zip(X, y, strict=True)))) == [4 * 3, (2 + 1) * 9]
    assert sizes(tagger.fit(X, y)) == [4 * 3, (2 + 1) * 9]
    more = [[["e", "q"], ["a", "p"]]], [["B", "A"]]
    assert sizes(tagger.partial_fit(*more)) == [5 * 3, (3 + 1) * 9]


def test_a_missing_column_is_located():
    with pytest.raises(ValueError, match="example 0, token 1: the templates read column 1"):
        SequenceTagger(features=Templates("U:%x[0,1]")).fit([[["a", "b"], ["c"]]], [["A", "B"]])


def test_built_in_features_of_a_word_in_any_script():
    names = expansions("auto", [["в", "Москве-2", "\ud800"]])[1]
    assert {"lower[0]=москве-2", "shape[0]=Xx-d", "suffix3[0]=е-2", "lower[-1]=в"} <= set(names)
    assert not any(name.startswith("suffix") for name in expansions("auto", [["в"]])[0])


@pytest.mark.parametrize(
    ("macro", "expected"),
    [
        ("%x[ +1, 0]", ["Éa-12", "123", "_x+1"]),
        ("%x[-5,0]", ["_x-#", "_x-4", "_x-3"]),
        ("%x[40,0]", ["_x+#"] * 3),
        ("%x[@1,0]", ["He"] * 3),
        ("%x[@-1,0]", ["123"] * 3),
        ("%x[@4,0]", ["_x+1"] * 3),
        ("%X[0,0]", ["he", "Éa-12", "123"]),
        (r'%t[0,0,"^\u"]', ["true", "false", "false"]),
        (r'%t[-1,0,"^\p"]', ["true", "false", "false"]),
        (r'%t[0,0,"^\D\W"]', ["false", "true", "false"]),
        (r'%m[0,0,"\d\d*"]', ["", "1", "1"]),
        (r'%m[0,0,"\d\d*$"]', ["", "12", "123"]),
        (r'%M[0,0,"^.?.?"]', ["he", "É", "12"]),
        (r'%t[0,0,"(a|b)+"]', ["false"] * 3),
        (r'%t[0,0,"H\.?e$"]', ["true", "false", "false"]),
    ],
)
@pytest.mark.filterwarnings("ignore:.*no sets, groups")
def test_expansions_are_wapiti_s(macro, expected):
    names = expansions(Templates(f"u:{macro} # a note"), [["He", "Éa-12", "123"]])
    assert names == [[f"u:{text}"] for text in expected]


def test_transitions_have_features_from_the_second_token_on():
    inputs = Sequences([["a", "b", "c"], [], ["d"], ["e", "f"]])
    encoder = choose_encoder(Templates("*:%x[0,0]\nb"), inputs)
    rows = encoder.encode(inputs, learn=True)
    pairs = rows.others["transitions"]
    assert pairs.example_starts.tolist() == [0, 2, 2, 2, 3]
    assert pairs.sparse.starts.tolist() == [0, 2, 4, 6]
    names = list(map(encoder.vocabulary.name, pairs.sparse.columns))
    assert names == ["*:b", "B", "*:c", "B", "*:f", "B"]
    assert len(rows.sparse.columns) == 6


@pytest.mark.parametrize("expression", ["[A-Z]", "(a|b)", r"\d+"])
def test_an_expression_in_python_s_syntax_gets_a_warning(expression):
    with pytest.warns(UserWarning, match="no sets, groups or"):
        expansions(Templates(f'u:%t[0,0,"{expression}"]'), [["a"]])
