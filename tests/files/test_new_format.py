"""A format needs a class and an entry in the registry, and nothing else."""

import json
from pathlib import Path

import pytest

from structlearn.data.documents import Document
from structlearn.formats import read_sequences
from structlearn.formats.base import Format
from structlearn.formats.registry import FORMATS
from tests.toy import tagged_words

X, y = tagged_words(20, seed=0)


class Arrows(Format):
    """A sentence a line, as in `Ann->NAME ran->VERB`."""

    name = "arrows"
    suffixes = (".arrows",)

    @classmethod
    def recognises(cls, file_name, lines, request):
        return bool(lines) and all("->" in pair for line in lines for pair in line.split())

    def read(self, *, labelled):
        for number, line in enumerate(self.lines, 1):
            words, labels = zip(*(pair.split("->") for pair in line.split()), strict=True)
            yield Document(number, list(words), list(labels) if labelled else [])

    @classmethod
    def write(cls, document, number):
        return " ".join(map("{}->{}".format, document.tokens, document.labels)) + "\n"


@pytest.fixture
def text(run, monkeypatch):
    monkeypatch.setitem(FORMATS, Arrows.name, Arrows)
    text = "".join(Arrows.write(Document(0, *pair), 0) for pair in zip(X, y, strict=True))
    Path("corpus").write_text(text)
    return text


def test_it_is_recognised_and_read(text):
    assert read_sequences("corpus") == read_sequences("corpus", file_format="arrows") == (X, y)


def test_the_commands_train_predict_and_evaluate_on_it(run, text):
    run("train corpus -o model")
    assert json.loads(run("evaluate model corpus --json").out)["accuracy"] == 1
    assert run("predict model -", text.replace(f"->{y[0][0]}", "->?")).out == text
    assert json.loads(run("predict model corpus --nbest 2").out.split("\n")[0])["tokens"] == X[0]


@pytest.mark.parametrize("other", ["columns", "conllu", "jsonl"])
def test_it_converts_both_ways(run, text, other):
    run(f"convert corpus other --to {other}")
    assert read_sequences("other", file_format=other) == (X, y)
    run("convert other back.arrows")
    assert Path("back.arrows").read_text() == text
