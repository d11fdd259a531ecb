import json
from pathlib import Path

import pytest

from structlearn import Segmenter, load
from structlearn.schemes import SCHEMES, runs_to_spans, spans_to_tags
from tests.toy_spans import segmented_words

X, y = segmented_words(80)


def write(name, tags, words=X):
    blocks = ("".join(map("{} {}\n".format, *pair)) for pair in zip(words, tags, strict=True))
    Path(name).write_text("\n".join(blocks))


def tagged(scheme, spans=y):
    return [spans_to_tags(found, len(words), scheme) for words, found in zip(X, spans, strict=True)]


def last_column(text):
    return [
        [line.split()[-1] for line in block.splitlines()] for block in text.strip().split("\n\n")
    ]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_predictions_come_in_the_training_files_scheme(run, scheme):
    write("train", tagged(scheme))
    write("test", tagged("IOB2"))
    assert f"2 labels, as {scheme}" in run("train train -o model --task segment").err
    assert last_column(run("predict model test").out) == tagged(scheme)
    scores = json.loads(run("evaluate model test --json").out)
    assert (scores["unit"], scores["f1"], scores["accuracy"]) == ("span", 1, 1)
    assert scores["support"] == sum(map(len, y))
    assert load("model").predict(X) == y


def test_plain_labels_are_runs(run):
    labels = [[tag.replace("B-", "").replace("I-", "") for tag in tags] for tags in tagged("IOB2")]
    write("train", labels)
    run("train train -o model --task segment --dev train --loss hinge")
    assert last_column(run("predict model train").out) == labels
    scores = json.loads(run("evaluate model train --json").out)
    assert (scores["f1"], scores["support"]) == (1, sum(map(len, map(runs_to_spans, labels))))
    write("letters", [["B", "B"]], [["b0", "b1"]])
    assert json.loads(run("evaluate model letters --json").out)["support"] == 1


def test_bare_tags_with_templates(run):
    words, tags = [list("abcab"), list("cab")] * 5, [list("BIBBI"), list("BBI")] * 5
    write("train", tags, words)
    Path("template").write_text("U:%x[0,0]\nB\n")
    assert "constant" not in run("train train -o model --task segment --template template").err
    assert last_column(run("predict model -", "a\nb\nc\n").out) == [["B", "I", "B"]]


def test_word_lists_are_saved_in_the_model(run):
    words = [["to", f"p{i}", f"q{i}"] for i in range(30)]
    write("train", [["O", "B-L", "I-L"], ["O"] * 3] * 15, words)
    Path("towns").write_text("".join(f"P{i} Q{i}\r\n" for i in range(0, 40, 2)))
    run("train train -o model --task segment --lexicon towns --max-length 4")
    Path("towns").unlink()
    found = last_column(run("predict model -", "to\np32\nq32\n\nto\np33\nq33\n").out)
    assert found == [["O", "B-L", "I-L"], ["O"] * 3]
    assert load("model").max_length_ == 4


def test_only_the_training_file_must_keep_to_the_maximum(run):
    write("short", [["B-A", "O"]], [["a", "b"]])
    write("long", [["O"], ["B-A", "I-A"]], [["b"], ["a", "a"]])
    options = "-o model --task segment --max-length 1"
    assert "long, line 3: " in run(f"train long {options}", code=2).err
    run(f"train short --dev long {options}")
    assert load("model").max_length_ == 1


def test_tuning_and_a_model_from_python(run):
    write("train", tagged("BILOU"))
    run("tune train -o model --task segment --l1 0 --l2 1 --cv 2")
    assert last_column(run("predict model train").out) == tagged("BILOU")
    Segmenter().fit(X, y).save("model")
    assert last_column(run("predict model train").out) == tagged("IOB2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("train --task segment --max-length 2", "3 tokens, and --max-length is 2"),
        ("train --task segment --lexicon empty", "empty is empty"),
        ("train --task segment --lexicon missing", "missing"),
        ("train --task segment --loss joint", "joint"),
        ("train --lexicon empty", "empty is empty"),
        ("stray --task segment", "line 4: this sentence has the label '0'"),
    ],
)
def test_mistakes(run, options, message):
    write("train", tagged("IOB2"))
    write("stray", [["B-A", "O"], ["0"]], [["a", "b"], ["c"]])
    Path("empty").touch()
    assert message in run(f"train {options} -o model", code=2).err
