import io
import sys

import pytest

from structlearn.errors import InputError
from structlearn.formats import open_corpus

SPACES = "# # B-NP\n5 CD I-NP\nfell VBD B-VP\n\nIt PRP B-NP\nrose VBD B-VP\n\n"
TABS = SPACES.replace(" ", "\t")
ROWS = [
    [["#", "#", "B-NP"], ["5", "CD", "I-NP"], ["fell", "VBD", "B-VP"]],
    [["It", "PRP", "B-NP"], ["rose", "VBD", "B-VP"]],
]
CONLLU = """\
# sent_id = 1
1-2	Don't	_	_	_	_	_	_	_	_
1	Do	do	AUX	VB	_	0	root	_	_
2	n't	not	PART	RB	_	1	advmod	_	_
2.1	go	go	VERB	VB	_	_	_	1:xcomp	_

1	#	#	SYM	NN	_	0	root	_	_
2	10 000	10 000	NUM	CD	_	1	nummod	_	_

"""


@pytest.fixture
def corpus_of(tmp_path):
    opened = []

    def open_text(text, name="corpus.txt", **options):
        (tmp_path / name).write_bytes(text.encode())
        opened.append(open_corpus(tmp_path / name, **options))
        return opened[-1]

    yield open_text
    for corpus in opened:
        corpus.close()


def rows_of(corpus):
    return [sentence.rows for sentence in corpus if sentence.rows]


def with_label(corpus, label, column=-1):
    return "".join(corpus.render(each, [label] * len(each.rows), column) for each in corpus)


SAME_CONTENT = {
    "spaces": SPACES,
    "tabs": TABS,
    "windows": "\ufeff" + SPACES.replace("\n", "\r\n"),
    "no-final-newline": SPACES.rstrip(),
    "many-blank-lines": "\n" * 500 + SPACES.replace("\n\n", "\n \n\t\n\n"),
    "trailing-blanks": SPACES.replace("\n", " \t\n"),
    "trailing-blanks-after-tabs": TABS.replace("\n", "\t \n"),
    "indented": "  " + SPACES.replace("\n", "\n  "),
    "aligned-with-spaces": SPACES.replace(" ", "   "),
    "aligned-with-tabs": SPACES.replace(" ", " \t\t"),
    "spreadsheet": "# a note\t\t\n" + TABS.replace("\n\n", "\n\t\t\n"),
    "comments": "#note\n# text = # 5 fell\n" + TABS,
    "metadata-among-spaces": "# sent_id = 1\n" + SPACES,
    "docstart": "-DOCSTART- -X- O\n\n" + SPACES,
    "docstart-alone": "-DOCSTART-\n" + TABS.replace("\n\nIt", "\n-DOCSTART- -X-\nIt"),
    "one-row-with-tabs": SPACES.replace("5 CD ", "5\tCD\t"),
    "one-row-with-spaces": TABS.replace("fell\tVBD\t", "fell VBD "),
    "two-rows-with-spaces": TABS.replace("5\tCD\t", "5 CD ").replace("\tPRP\t", " PRP "),
    "pasted-last-column": SPACES.replace(" B-", "\tB-").replace(" I-", "\tI-"),
}


@pytest.mark.parametrize("case", SAME_CONTENT)
def test_untidy_column_files_read_and_write_like_the_clean_one(corpus_of, case):
    corpus = corpus_of(SAME_CONTENT[case])
    assert (corpus.file_format, corpus.n_columns) == ("columns", 3)
    assert rows_of(corpus) == ROWS
    written = with_label(corpus_of(SAME_CONTENT[case]), "X")
    assert rows_of(corpus_of(written)) == [[[*row, "X"] for row in rows] for rows in ROWS]


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("New York\tB-LOC\nis\tO\n", [["New York", "B-LOC"], ["is", "O"]]),
        ("10\xa0000 NUM\n\u3000 SYM\n", [["10\xa0000", "NUM"], ["\u3000", "SYM"]]),
        ("# # I-NP\n", [["#", "#", "I-NP"]]),
        ("#tag\tO\n", [["#tag", "O"]]),
        ("#\n1,000\n,\nwords\n", [["#"], ["1,000"], [","], ["words"]]),
        ("word POS\n's POS\n", [["word", "POS"], ["'s", "POS"]]),
        ('"\tO\n"\tO\n', [['"', "O"], ['"', "O"]]),
    ],
)
def test_odd_tokens(corpus_of, text, rows):
    assert rows_of(corpus_of(text)) == [rows]


@pytest.mark.parametrize("text", ["", "\n \n", "-DOCSTART- O\n", "# sent_id = 1\n"])
def test_a_file_without_tokens(corpus_of, text):
    corpus = corpus_of(text)
    assert corpus.n_columns == 0
    assert rows_of(corpus) == []


def test_a_sentence_knows_its_first_line(corpus_of):
    assert [sentence.line for sentence in corpus_of("\n# note\n" + TABS)] == [2, 7]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SPACES.replace("5 CD", "5"), r"corpus.txt, line 2: expected 3 columns .* found 2"),
        (SPACES.replace("rose", "rose up"), r"line 6: expected 3 columns .* found 4"),
        (SPACES * 100 + "late NN\n", "line 701: expected 3 columns"),
        (TABS.replace("CD", ""), "line 2: .*no cell left empty"),
        ("in\tO\nNew York\nnow\tO\n", "line 2: expected 2 tab-separated columns"),
        ("in\tO\n#tag\t\nnow\tO\n", "line 2: expected 2 tab-separated columns"),
        ("My corpus\n\n" + SPACES, "line 1: .*title"),
        ("My own corpus\n" + TABS, "line 1: .*title"),
        ("# a longer note\n" + SPACES, "line 1: .*# is a token"),
        ("Word\tPOS\tTag\n" + TABS, "line 1: .*looks like a header"),
        (SPACES.replace(" ", ","), "separated by commas"),
        (SPACES.replace(" ", ", "), "separated by commas"),
        (SPACES.replace(" ", ";").replace("\n\n", "\n;;\n"), "separated by semicolons"),
        ('"It"\t"O"\n"rose"\t"O"\n', "quotation marks"),
        ("It rose .\nThen it fell again .\n", "line 2: .*one token"),
    ],
)
def test_malformed_column_files_name_the_cause(corpus_of, text, message):
    with pytest.raises(InputError, match=message):
        rows_of(corpus_of(text))


@pytest.mark.parametrize(
    ("text", "label", "written"),
    [
        ("-DOCSTART- O\n\nIt O\n", "X", "-DOCSTART- O\n\nIt O X\n\n"),
        ("# a\nIt\tO\n# b\nis\tO\n# c", "X Y", "# a\nIt\tO\tX Y\n# b\nis\tO\tX Y\n# c\n\n"),
        ("#\nIt\n", "X Y", "#\tX Y\nIt\tX Y\n\n"),
    ],
)
def test_predictions_become_the_last_column(corpus_of, text, label, written):
    assert with_label(corpus_of(text), label) == written


@pytest.mark.parametrize(
    ("text", "label"),
    [(SPACES, "a b"), (TABS, "a\tb"), (TABS, ""), (TABS, " a"), (CONLLU, "a\nb")],
)
def test_labels_that_would_not_read_back_are_refused(corpus_of, text, label):
    with pytest.raises(InputError, match="Cannot write the label"):
        with_label(corpus_of(text), label)
    with pytest.raises(InputError, match="Cannot write the label"):
        corpus_of(text).check_labels(["O", label])


def test_render_needs_one_label_a_token(corpus_of):
    corpus = corpus_of(SPACES)
    with pytest.raises(InputError, match="2 labels for a sentence of 3 tokens"):
        corpus.render(next(corpus), ["O", "O"], -1)


@pytest.mark.parametrize("text", [CONLLU, CONLLU.replace("\n", "\t \r\n"), CONLLU.rstrip()])
def test_conllu_rows_are_its_words(corpus_of, text):
    words = [[row[1] for row in rows] for rows in rows_of(corpus_of(text))]
    assert words == [["Do", "n't"], ["#", "10 000"]]


def test_conllu_predictions_replace_one_field_of_words_only(corpus_of):
    expected = CONLLU
    for tag in ["AUX", "PART", "SYM", "NUM"]:
        expected = expected.replace(tag, "X")
    assert with_label(corpus_of(CONLLU), "X", column=3) == expected
    with pytest.raises(InputError, match="Cannot write labels to column 0"):
        with_label(corpus_of(CONLLU), "X", column=0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CONLLU.replace("\tAUX", ""), "line 3: expected the 10 .* found 9"),
        (CONLLU.replace("AUX", ""), "line 3: .*empty cell"),
        (CONLLU.replace("\t", " "), "line 2: .*Only tabs"),
        (CONLLU.replace("\n\n", "\n"), "line 6: expected word ID 3, found '1'"),
        ("ID" + "\tNAME" * 9 + "\n" + CONLLU, "line 1: .*no header"),
    ],
)
def test_malformed_conllu_names_the_cause(corpus_of, text, message):
    with pytest.raises(InputError, match=message):
        rows_of(corpus_of(text, "corpus.conllu"))


@pytest.mark.parametrize(
    ("text", "file_format"),
    [(CONLLU, "conllu"), ("# sent_id = 1\n1\tHun\tO\tO\t-\n", "columns")],
)
def test_the_rows_of_standard_input_decide_its_format(monkeypatch, text, file_format):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"))
    with open_corpus("-") as corpus:
        assert (corpus.name, corpus.file_format) == ("standard input", file_format)
        assert next(corpus).rows[0][0] == "1"


def test_the_format_can_be_given(corpus_of):
    assert corpus_of(TABS, "a.conllu", file_format="columns").n_columns == 3
    with pytest.raises(InputError, match="auto, columns, conllu"):
        corpus_of(TABS, file_format="xml")


def test_columns_go_by_number_or_name(corpus_of):
    assert list(map(corpus_of(SPACES).column, [0, "1", -1, "-3"])) == [0, 1, 2, 0]
    assert list(map(corpus_of(CONLLU).column, ["form", "UPOS", "4", -1])) == [1, 3, 4, 9]


@pytest.mark.parametrize(
    ("text", "spec", "message"),
    [
        (SPACES, 3, "from 0 to 2"),
        (SPACES, "-4", "from 0 to 2"),
        (SPACES, "upos", "no column 'upos'"),
        (CONLLU, "pos", "id, form, lemma, upos"),
        ("word\n", 1, "its only column"),
        ("", 0, "holds no tokens"),
    ],
)
def test_an_unknown_column_lists_the_valid_ones(corpus_of, text, spec, message):
    with pytest.raises(InputError, match=message):
        corpus_of(text).column(spec)
