"""Python and the commands give the same answers on the same files."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from structlearn import GraphLabeler, SequenceTagger, files, load
from structlearn.errors import InputError
from structlearn.features import Kernel
from structlearn.formats import read_sequences
from structlearn.storage.model_file import load_model, save_model
from tests.cli.test_large_corpora import TEXTS, columns
from tests.toy import tagged_words

X, y = tagged_words(20, seed=0)
NAMES = sorted({label for labels in y for label in labels})
NUMBERS = [[NAMES.index(label) + 1 for label in labels] for labels in y]
WORDS = sorted({word for words in X for word in words})
PAIRS = [list(zip(*pair, strict=True)) for pair in zip(X, NUMBERS, strict=True)]
NUMBERED = {
    "columns": columns(X, NUMBERS),
    "jsonl": "".join(
        json.dumps({"tokens": words, "labels": labels}) + "\n"
        for words, labels in zip(X, NUMBERS, strict=True)
    ),
    "svm-hmm": "".join(
        f"{label} qid:{qid} {WORDS.index(word) + 1}:1\n"
        for qid, pairs in enumerate(PAIRS)
        for word, label in pairs
    ),
}


def accuracy(run, arguments):
    return json.loads(run(f"evaluate {arguments} --json").out)["accuracy"]


@pytest.mark.parametrize("task", TEXTS)
def test_a_path_or_an_estimator_gives_what_the_commands_give(run, task):
    Path("a").write_text(TEXTS[task](0))
    Path("b").write_text(TEXTS[task](1))
    run(f"train a -o model --task {task}")
    key = "las" if task == "parse" else "accuracy"
    printed = json.loads(run("evaluate model b --json").out)[key]
    refitted = type(load("model"))().fit(*files.read("a", task=task))
    for model in ("model", Path("model"), load("model"), refitted):
        assert "".join(files.annotate(model, "b")) == run("predict model b").out
        assert getattr(files.evaluate(model, Path("b")), key) == printed
    assert files.read("b", model="model") == files.read("b", task=task)


@pytest.mark.parametrize("task", TEXTS)
def test_tune_and_compare_take_every_task(run, task):
    Path("a").write_text(TEXTS[task](0))
    Path("b").write_text(TEXTS[task](1))
    options = f"--task {task} --cv 2 --json" + " --no-projective" * (task == "parse")
    run(f"tune a {options} --l2 1,0.1 -o model")
    assert load("model").get_params().get("projective", False) is False
    assert json.loads(run(f"compare a --test b {options} --families log").out)["best"] == "log"


@pytest.mark.parametrize("file_format", NUMBERED)
def test_integer_labels_of_sequences(run, file_format):
    Path("a").write_text(NUMBERED[file_format])
    Path("costs").write_text("1 2 3\n")
    run("train a -o model --loss softmax_margin --cost costs --class-weight 1=2")
    tagger, (tokens, labels) = load("model"), read_sequences("a")
    assert files.read("a") == files.read("a", model=tagger) == (tokens, labels)
    assert {type(label) for label in tagger.predict(tokens)[0]} == {type(labels[0][0])}
    assert tagger.score(tokens, labels) == tagger.score(tokens, NUMBERS) == accuracy(run, "model a")
    assert accuracy(run, "model a") > 0.9


@pytest.mark.parametrize("text", ["x,label\n" + "1,0\n5,1\n" * 9, "0 1:1\n+1 2:1\n" * 9])
def test_integer_labels_of_rows(run, text):
    Path("a").write_text(text)
    run("train a -o model --task classify --class-weight 1=2")
    rows, labels = files.read("a", task="classify")
    assert load("model").predict(rows).tolist() == labels == [0, 1] * 9
    assert load("model").score(rows, labels) == accuracy(run, "model a") == 1


@pytest.mark.parametrize(
    ("task", "text", "numbers"),
    [("tag", NUMBERED["jsonl"], NUMBERS), ("classify", "0 1:1\n1 2:1\n" * 9, [0, 1] * 9)],
    ids=["tag", "classify"],
)
def test_an_older_model_that_holds_integers_as_text_is_scored_on_integers(run, task, text, numbers):
    Path("a").write_text(text)
    run(f"train a -o model --task {task}")
    model, before = load_model("model"), run("predict model a").out
    model.labels = list(map(str, model.labels))
    save_model(model, "model")
    assert run("predict model a").out == before
    inputs, labels = files.read("a", model="model")
    assert load("model").score(inputs, numbers) == load("model").score(inputs, labels) > 0.9


def test_a_model_of_integer_labels_goes_to_crfsuite(run):
    Path("a").write_text(NUMBERED["svm-hmm"])
    run("train a -o model.crfsuite")
    assert accuracy(run, "model.crfsuite a") > 0.9


def test_a_model_with_templates_reads_its_own_columns(run):
    rows = [[f"{len(word)} {label} {word}" for word, label in pairs] for pairs in PAIRS]
    Path("a").write_text(columns(rows, [["x"] * len(words) for words in X]))
    Path("template").write_text("U0:%x[1,2]\nU1:%x[0,0]\nB\n")
    run("train a -o model --template template --label-column 1 --l2 10")
    tagger = load("model")
    assert tagger.score(*files.read("a", model=tagger)) == accuracy(run, "model a") < 1
    assert files.read("a", template="template", label_column=1) == files.read("a", model="model")


def test_a_word_tagger_with_a_kernel_reads_files(run):
    Path("a").write_text(columns(X, y))
    tagger = SequenceTagger(features=Kernel("poly")).fit(X, y)
    tagger.save("model")
    assert accuracy(run, "model a") == tagger.score(X, y)


def test_constraints_replace_those_that_the_tagger_has_now(run):
    Path("a").write_text(columns(X, NUMBERS))
    Path("pairs").write_text("(start) 2\n")
    tagger = SequenceTagger().fit(X, NUMBERS).set_params(constraints=[(None, 1)])
    tagger.save("model")
    with pytest.warns(UserWarning, match="no longer hold"):
        text = "".join(files.annotate(tagger, "a", constraints=[(None, 2)]))
    assert text == run("predict model a --constraints pairs").out
    found = [
        [int(row.split()[2]) for row in rows.split("\n")] for rows in text.strip().split("\n\n")
    ]
    assert found == tagger.set_params(constraints=[(None, 2)]).predict(X)
    assert {labels[0] for labels in found} & {1, 2} == {1}


def test_label_names_and_conversion(run):
    Path("a").write_text(NUMBERED["jsonl"])
    names = ["unused", *NAMES]
    assert files.read("a", label_names=names) == (X, y)
    assert "from jsonl to columns" in files.convert("a", Path("b.tsv"), label_names=names)
    assert read_sequences("b.tsv") == (X, y)


def test_tables(run):
    Path("a").write_text("town;Price\nOslo;1,5\nRome;2\n")
    table = files.read_table("a", numbers=["price"])
    assert (table["town"], table["price"].tolist()) == (["Oslo", "Rome"], [1.5, 2])
    with pytest.raises(InputError, match="line 2: column 'town'"):
        files.read_table("a", numbers=["town"])


def test_a_message_spells_an_option_as_its_caller_does(run):
    Path("a").write_text("word _\n")
    assert "another with --label-column." in run("train a -o model", code=2).err
    with pytest.raises(InputError, match="another with `label_column=`"):
        files.read("a")
    refusal = run("train a -o model --task parse --format jsonl", code=2).err
    assert "--format jsonl does not apply with --task parse" in refusal


def test_what_is_no_model_is_refused(run):
    with pytest.raises(InputError, match="a path or a fitted estimator"):
        files.evaluate(3, "a")
    with pytest.raises(ValueError, match="not fitted"):
        files.evaluate(GraphLabeler(), "a")


@pytest.mark.parametrize(("package", "heavy"), [("formats", "numba"), ("files", "sklearn")])
def test_what_is_not_imported(package, heavy):
    code = f"import sys, structlearn.{package}; sys.exit({heavy!r} in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
