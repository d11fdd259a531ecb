import gzip
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structlearn.data.documents import Document
from structlearn.errors import InputError
from structlearn.formats import read_sequences
from structlearn.formats.base import Request
from structlearn.formats.crfsuite_text import CrfsuiteFile
from structlearn.formats.registry import detect_format, open_file

CRFSUITE = (
    "@weight:2.5\nB-NP\tw=He\t__BOS__\n"
    "O\tw=a b\tlen:3\tlen:0.5\tt\\:1\tc\\\\:2\te:\tp\\q\n\n\\:\tw=\\:\n"
)
SVM_HMM = "# title\n3 qid:7 2:1 15:0.25 # dog\n1 qid:7\n2 qid:9 1:-1e2\n"
JSONL = '{"id": 1, "tokens": ["Åse", "ran"], "ner_tags": [1, 0]}\n{"tokens": [], "ner_tags": []}\n'
EXPECTED = {
    CRFSUITE: (
        [
            [["w=He", "__BOS__"], {"w=a b": 1, "len": 3.5, "t:1": 1, "c\\": 2, "e": 1, "p\\q": 1}],
            [["w=:"]],
        ],
        [["B-NP", "O"], [":"]],
        [2.5, 1],
    ),
    SVM_HMM: ([[{"2": 1, "15": 0.25}, {}], [{"1": -100}]], [[3, 1], [2]], [1, 1]),
    JSONL: ([["Åse", "ran"]], [[1, 0]], [1]),
}


@pytest.fixture
def read(tmp_path):
    def read(text, name="data.txt", **options):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return read_sequences(tmp_path / name, **options)

    return read


@pytest.mark.parametrize("text", EXPECTED, ids=["crfsuite", "svm-hmm", "jsonl"])
def test_files_as_users_save_them(read, text):
    for saved in (
        text,
        "\ufeff" + text.replace("\n", "\r\n"),
        text.rstrip("\n"),
        text if text == CRFSUITE else text.replace("\n", " \n"),
        text.replace("\n", "\t\t\n"),
        f"\n\n{text}\n \n",
    ):
        assert read(saved, return_weights=True) == EXPECTED[text]
    assert read(text, "data.gz", return_weights=True) == EXPECTED[text]


def test_weights_are_not_dropped_in_silence(read):
    with pytest.warns(UserWarning, match="return_weights"):
        assert read(CRFSUITE) == EXPECTED[CRFSUITE][:2]


def test_columns(read):
    assert read("a X O\nb Y B\n") == ([["a", "b"]], [["O", "B"]])
    assert read("a X O\nb Y B\n", word_column=1, label_column=0) == ([["X", "Y"]], [["a", "b"]])


def test_a_decimal_comma_is_refused(read):
    with pytest.raises(InputError, match="line 1: the value of 'n' is 3,5"):
        read("O\tw=http://x\tn:3,5\n", file_format="crfsuite")


def test_a_space_at_the_end_of_a_line_is_kept_with_a_warning(read):
    with pytest.warns(UserWarning, match="line 1: the space at its end"):
        assert read("O\tw[0]= \n")[0] == [[["w[0]= "]]]


_NAMES = st.text("a\\: =@#é", min_size=1, max_size=5)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.dictionaries(_NAMES, st.just(1.0) | st.floats(-1e9, 1e9)), min_size=1))
def test_crfsuite_text_reads_back(tokens):
    labels = ["a:\\ b"] * len(tokens)
    text = CrfsuiteFile.write(Document(1, tokens, labels, weight=0.5), 1)
    (found,) = CrfsuiteFile("f", text.split("\n"), []).read(labelled=True)
    as_dicts = [x if isinstance(x, dict) else dict.fromkeys(x, 1) for x in found.tokens]
    assert (as_dicts, found.labels, found.weight) == (tokens, labels, 0.5)


@pytest.mark.parametrize(
    ("record", "options", "tokens", "labels"),
    [
        ({"Words": ["a"], "Tags": ["X"]}, {}, ["a"], ["X"]),
        ({"text": "a", "tokens": ["a"], "labels": ["X"], "xpos": ["Y"]}, {}, ["a"], ["X"]),
        ({"features": [{"w": "a", "n": 2}], "y": [4]}, {}, [{"w": "a", "n": 2}], [4]),
        ({"tokens": ["a"], "labels": [2.0]}, {}, ["a"], [2]),
        ({"x": [[0.5, 1]], "y": ["X"]}, {}, [[0.5, 1]], ["X"]),
        (
            {"w": ["a"], "p": [7], "c": ["X"]},
            {"word_column": "w,p", "label_column": "C"},
            [["a", "7"]],
            ["X"],
        ),
    ],
)
def test_shapes_of_json(read, record, options, tokens, labels):
    assert read(json.dumps(record), **options) == ([tokens], [labels])


_GOOD = '{"tokens": ["a"], "labels": ["O"]}\n'


@pytest.mark.parametrize(
    ("file_format", "text", "message"),
    [
        ("crfsuite", "O\ta\n@wait:2\n", "line 2: a line that starts with @"),
        ("crfsuite", "@weight:-1\nO\ta\n", "line 1: a line that starts with @"),
        ("crfsuite", "O\ta:nan\n", "line 1: the value of 'a' must be finite"),
        ("crfsuite", "O\ta:1e999\n", "must be finite"),
        ("crfsuite", "\ta\n", "must be a label"),
        ("crfsuite", "O a b\n", "only tabs separate"),
        ("crfsuite", "nmod:poss\ta\n", "write \\: for the colon"),
        ("crfsuite", "\n", "holds no tokens"),
        ("svm-hmm", "1 qid:2 1:1\n1 qid:1 1:1\n", "line 2: qid:1 follows qid:2"),
        ("svm-hmm", "1 1:1\n", "line 1: expected a tag, a sequence's number"),
        ("svm-hmm", "1.5 qid:1 1:1\n", "a whole number, not '1.5'"),
        ("svm-hmm", "1 qid:1 2:1 1:1\n", "must increase"),
        ("svm-hmm", "1 qid:1 1:0,5\n", "finite number"),
        ("auto", _GOOD + '{"tokens": ["a"], "labels": ["O"', "line 2: this is not JSON"),
        ("auto", f"[{_GOOD.strip()}]", "is not an object"),
        ("auto", json.dumps([json.loads(_GOOD)], indent=2), "one whole object"),
        ("auto", _GOOD + '{"tokens": ["a", "b"], "labels": ["O"]}', "'labels' has 1 items"),
        ("auto", _GOOD + '{"tokens": ["a"]}', "line 2: the key 'labels', which the first"),
        ("auto", _GOOD + '{"tokens": "a b", "labels": ["O"]}', "must be a list"),
        ("auto", _GOOD + '{"tokens": ["a"], "labels": [null]}', "but has null. To tag with"),
        ("auto", _GOOD + '{"tokens": ["a"], "labels": [["O", "B"]]}', "give `unknown=MARK`"),
        ("auto", _GOOD + '{"tokens": ["a"], "labels": [1]}', "all of one kind"),
        ("auto", '{"tokens": [101], "labels": [1]}', "words, lists or objects"),
        ("auto", '{"tokens": ["\\ud800"], "labels": [1]}', "surrogate"),
        ("auto", '{"tokens": ["a"], "labels": [1], "@weight": "2"}', "must be a number"),
        (
            "auto",
            '{"tokens": ["a"], "pos_tags": [1], "ner_tags": [1]}',
            "`label_column=`: 'pos_tags', 'ner_tags'",
        ),
        ("auto", '{"text": "a", "label": 1}', "`word_column=`: 'text', 'label'"),
        ("auto", "O\tfind\nB-YEAR\t1990\n", "`file_format='crfsuite'`, or `file_format='columns'`"),
        ("auto", "N\tw=dog\nV\tw=ran\n", "`file_format='crfsuite'`, or `file_format='columns'`"),
        ("yaml", "", "must be one of auto, columns"),
    ],
)
def test_bad_files(read, file_format, text, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read(text, file_format=file_format)


@pytest.mark.parametrize(
    ("text", "file_format"),
    [
        ("{ ( O\nx X O", "columns"),
        ("dog\tNumber=Sing\ncat\tNumber=Sing\ndogs\tNumber=Plur", "columns"),
        ("12:30\tB-TIME\nhttp://a\tO", "columns"),
        ("@weight:2\tO\nhi\tO", "columns"),
        ("N\tw[0]=dog\nV\tw[0]=ran", "crfsuite"),
        ("B-NP\tw=dog\nO\tw=ran", "crfsuite"),
        ("N\tU00\\:dog\nV\tU00\\:ran", "crfsuite"),
        ("1\tqid:1\t2:1", "svm-hmm"),
    ],
)
def test_detection(text, file_format):
    assert detect_format("f", text.split("\n"), Request()).name == file_format


@pytest.mark.parametrize("good", ["O\tw[0]=a\n\n", "1 qid:{} 1:1\n", _GOOD])
def test_a_sequence_comes_before_the_file_is_read_to_its_end(tmp_path, good):
    text = "".join(good.replace("{}", str(qid)) for qid in range(20_000))
    (tmp_path / "f").write_text(text + "\0")
    with open_file(tmp_path / "f", "utf-8", "auto", Request()) as file:
        file.choose(Request(), labelled=True)
        examples = file.read(labelled=True)
        assert len(next(examples).tokens) == 1
        with pytest.raises(InputError, match="NUL"):
            list(examples)
