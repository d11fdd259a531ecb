import dataclasses
import json
from pathlib import Path

import pytest

from structlearn.schemes import spans_to_tags
from structlearn.storage.model_file import load_model, save_model
from tests.cli.test_segment import X, last_column, tagged, write, y
from tests.spellings import respelt

NAMES = ["B_PER", "per_b, 0"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("options", ["--constraints BMES", "--task segment"])
def test_tags_are_read_as_spans_and_written_as_spelt(run, name, options):
    tags = respelt(tagged("BMES"), name)
    write("train", tags)
    run(f"train train -o model {options}")
    assert last_column(run("predict model train").out) == tags
    scores = json.loads(run("evaluate model train --json").out)
    assert (scores["unit"], scores["f1"], scores["support"]) == ("span", 1, sum(map(len, y)))
    records = map(json.loads, run("predict model train --confidence").out.splitlines())
    assert [len(record["entities"]) for record in records] == list(map(len, y))


@pytest.mark.parametrize("name", NAMES)
def test_convert_keeps_the_spelling(run, name):
    write("source", respelt(tagged("IOB2"), name))
    done = run("convert source --scheme BMEOW -q")
    assert (last_column(done.out), done.err) == (respelt(tagged("BMEWO"), name), "")


def test_plain_labels_with_another_outside(run):
    words, labels = [["to", "New", "York"], ["so"]] * 5, [["0", "LOC", "LOC"], ["0"]] * 5
    write("train", labels, words)
    write("empty", [["0"]], [["so"]])
    for task, support in (("tag", 10), ("segment", 5)):
        run(f"train train -o model --task {task}")
        assert last_column(run("predict model train").out) == labels
        assert json.loads(run("evaluate model train --json").out)["support"] == support
        assert json.loads(run("evaluate model empty --json").out)["support"] == 0


def test_partly_known_tags_leave_the_outside_out(run):
    write("train", tagged("IOB2"))
    write("test", [["?"] * len(X[0]), *tagged("IOB2")[1:]])
    run("train train -o model")
    assert "O" not in json.loads(run("evaluate model test --unknown ? --json").out)["types"]


@pytest.mark.parametrize(
    "command",
    ["evaluate model mix", "convert mix --scheme BIOES", "train mix -o other --task segment"],
)
def test_a_mix_is_refused(run, command):
    write("train", tagged("IOB2"))
    write("mix", [*tagged("IOB2"), ["O"], ["B_X"]], [*X, ["a"], ["b"]])
    run("train train -o model")
    error = run(command, code=2).err
    assert "'B_X'" in error
    assert "line" in error


def test_a_mix_can_be_scored_by_token(run):
    write("train", [["B-X", "I-X", "O", "MISC"]] * 3, [list("abcd")] * 3)
    write("test", [["B-X", "MISC", "O", "MISC"]], [list("abcd")])
    assert "--scoring accuracy" in run("train train -o model --dev test", code=2).err
    run("train train -o model --dev test --scoring accuracy")
    assert "--tokens" in run("evaluate model test", code=2).err
    scores = json.loads(run("evaluate model test --tokens --json").out)
    assert (scores["unit"], scores["accuracy"]) == ("token", 3 / 4)
    assert scores["f1"] == pytest.approx(2 / 3)


@pytest.mark.parametrize("note", ["_", {"separator": 5}, {"marked": False}])
def test_a_damaged_note_of_the_spelling_is_refused(run, note):
    write("train", tagged("IOB2"))
    run("train train -o model --task segment")
    model = load_model("model")
    save_model(dataclasses.replace(model, notes=model.notes | {"spelling": note}), "model")
    assert "spelling" in run("predict model train", code=2).err


def test_crfsuites_data_is_recognised_by_tags_in_any_spelling(run):
    [tags] = respelt([spans_to_tags([(0, 2, "X")], 3)], "PER_B")
    Path("data").write_text("".join(f"{tag}\tw=a\tp=b\n" for tag in tags))
    assert "from crfsuite" in run("convert data --to jsonl").err
