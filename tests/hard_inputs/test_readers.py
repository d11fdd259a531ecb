"""Whatever a format can hold is read back, however the file was saved."""

import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from structlearn.formats.csv_table import parse_table
from structlearn.formats.sequences import read_sequences
from structlearn.formats.svmlight import SvmlightFile
from structlearn.formats.text import read_lines

WORDS = st.text("aZ0é字😀#:\\\"',;=<[_-", min_size=1, max_size=4)
SENTENCES = st.lists(
    st.lists(st.tuples(WORDS, st.sampled_from(["O", "B-X", "#", "1"])), min_size=1, max_size=3),
    min_size=1,
    max_size=4,
)
NUMBERS = st.lists(
    st.tuples(
        st.integers(1, 3),
        st.dictionaries(st.integers(1, 10**6), st.floats(-1e9, 1e9), min_size=1, max_size=3),
    ),
    min_size=1,
    max_size=4,
)
SAVING = st.tuples(
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff"]),
    st.sampled_from(["", "\n", "\n\n\n"]),
    st.booleans(),
)
quick = settings(max_examples=25)


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")

    def save(text, how):
        newline, mark, end, zipped = how
        data = (mark + text.rstrip("\n") + end).replace("\n", newline).encode()
        path = folder / ("file.gz" if zipped else "file")
        path.write_bytes(gzip.compress(data) if zipped else data)
        return path

    return save


def blocks(line):
    return lambda tokens: (
        "".join(f"{line(i, *token)}\n" for i, token in enumerate(tokens, 1)) + "\n"
    )


def escaped(name):
    return name.replace("\\", "\\\\").replace(":", "\\:")


def json_line(sentence):
    words, labels = zip(*sentence, strict=True)
    return json.dumps({"tokens": words, "labels": labels}, ensure_ascii=False) + "\n"


WRITERS = {
    "columns": blocks(lambda i, word, label: f"{word} {label}"),
    "conllu": blocks(lambda i, word, label: f"{i}\t{word}\t_\t{label}" + "\t_" * 6),
    "crfsuite": blocks(lambda i, word, label: f"{label}\t{escaped(word)}:2"),
    "jsonl": json_line,
}


@pytest.mark.parametrize("file_format", WRITERS)
@quick
@given(SENTENCES, SAVING)
def test_sentences(save, file_format, sentences, how):
    path = save("".join(map(WRITERS[file_format], sentences)), how)
    token = (lambda word: {word: 2}) if file_format == "crfsuite" else str
    assert read_sequences(path, file_format=file_format) == (
        [[token(word) for word, _ in tokens] for tokens in sentences],
        [[label for _, label in tokens] for tokens in sentences],
    )


def pairs(values):
    return " ".join(f"{number}:{value!r}" for number, value in sorted(values.items()))


def named(rows):
    return [{str(number): value for number, value in values.items()} for _, values in rows]


@quick
@given(NUMBERS, SAVING)
def test_svmlight(save, rows, how):
    path = save("".join(f"{label} {pairs(values)}\n" for label, values in rows), how)
    file = SvmlightFile("file", list(read_lines(path)))
    assert (file.features(), file.labels()) == (named(rows), [str(label) for label, _ in rows])


@quick
@given(NUMBERS, SAVING)
def test_svm_hmm(save, rows, how):
    path = save("".join(f"{label} qid:1 {pairs(values)}\n" for label, values in rows), how)
    assert read_sequences(path) == ([named(rows)], [[label for label, _ in rows]])


@quick
@given(
    st.lists(st.lists(WORDS, min_size=3, max_size=3), min_size=1), st.sampled_from(",;\t"), SAVING
)
def test_tables(save, rows, delimiter, how):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows([["a", "b", "c"], *rows])
    table = parse_table("file", list(read_lines(save(text.getvalue(), how))))
    assert (table.headings, [row.cells for row in table.rows]) == (["a", "b", "c"], rows)
