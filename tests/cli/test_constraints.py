"""Constraints, partly labelled files and alternative outputs, against the same in Python."""

import json
from pathlib import Path

import numpy as np
import pytest

from structlearn import SequenceTagger, load
from structlearn.metrics import tagging_scores
from structlearn.schemes import spans_to_tags
from tests.toy_spans import segmented_words
from tests.toy_trees import as_conllu, clauses

X, SPANS = segmented_words(40)
y = [spans_to_tags(spans, len(x)) for x, spans in zip(X, SPANS, strict=True)]
HALF = [[None if (i + at) % 2 else tag for at, tag in enumerate(tags)] for i, tags in enumerate(y)]


def columns(X, y):
    return "\n".join(
        "".join(f"{word} {tag or '?'}\n" for word, tag in zip(*pair, strict=True))
        for pair in zip(X, y, strict=True)
    )


def last_column(text):
    blocks = text.strip().split("\n\n")
    return [[line.split()[-1] for line in block.splitlines()] for block in blocks]


def records(result):
    return list(map(json.loads, result.out.splitlines()))


@pytest.fixture
def trained(run):
    Path("train").write_text(columns(X, y))
    Path("half").write_text(columns(X, HALF))
    run("train train -o model --constraints bio")
    return run


def test_the_wrong_scheme_for_a_model_gives_a_warning(trained):
    assert "never predicted" in trained("predict model train --constraints BIOES").err
    assert not trained("predict model train --constraints IOB2").err


def test_replacing_a_records_own_key_gives_a_warning(trained):
    Path("own.jsonl").write_text(json.dumps({"tokens": X[0], "entities": "gold"}))
    kept = trained("predict model own.jsonl --nbest 1")
    assert (records(kept)[0]["entities"], kept.err) == ("gold", "")
    assert "has the keys ['entities'] too" in trained("predict model own.jsonl --confidence").err


def test_convert_takes_a_scheme_by_any_of_its_names(trained):
    outputs = [trained(f"convert train --scheme {name}").out for name in ("biluo", "BILOU")]
    assert outputs[0] == outputs[1] != Path("train").read_text()


def test_a_scheme_and_a_file_of_pairs_are_the_argument(trained):
    Path("pairs").write_text("(start) I-A\nI-A (end)\n")
    Path("pairs2").write_text("(start) I-A\n")
    trained("train train -o both --constraints IOB2 --constraints pairs2")
    assert load("both").constraints == ["IOB2", (None, "I-A")]
    assert load("model").objective_ == SequenceTagger(constraints="IOB2").fit(X, y).objective_
    free = last_column(trained("predict model train").out)
    barred = last_column(trained("predict model train --constraints pairs").out)
    assert "I-A" in {tags[-1] for tags in free} - {tags[-1] for tags in barred}
    assert barred == load("model").set_params(constraints=[(None, "I-A"), ("I-A", None)]).predict(X)


def test_tune_and_compare_take_constraints_and_partial_labels(trained):
    trained("tune half --unknown ? --dev train --constraints IOB2 --l2 1,0.1 -o tuned")
    assert load("tuned").constraints == ["IOB2"]
    assert "?" not in load("tuned").classes_
    found = trained("tune train --unknown ? --dev half --l2 1,0.1 --json").out
    assert json.loads(found)["metric"] == "accuracy"
    Path("test").write_text(columns(X[:9], y[:9]))
    command = "compare train --test test --cv 2 --constraints IOB2 --families generative,perceptron"
    assert "perceptron" in trained(command).out


def test_a_slip_in_training_is_repaired_and_another_scheme_is_refused(trained):
    Path("slip").write_text(columns([["o1", "a1"], *X], [["O", "I-A"], *y]))
    message = "slip, token 2 of the sentence at line 1: the constraints bar 'I-A' after 'O'"
    assert trained("train slip -o other --constraints IOB2").err.count(message) == 1
    assert "another scheme" in trained("train train -o other --constraints IOB1", code=2).err


def test_partly_labelled_files_train_as_none_and_sets_do(trained):
    partial = [*HALF, [{"B-A", "B-B"}, None]]
    words = [*X, ["a1", "o1"]]
    Path("half").write_text(columns(words, [*HALF, ["B-A|B-B", None]]))
    lines = (
        json.dumps({"tokens": x, "labels": tags}, default=sorted) + "\n"
        for x, tags in zip(words, partial, strict=True)
    )
    Path("half.jsonl").write_text("".join(lines))
    due = SequenceTagger().fit(words, partial)
    for name in ("half", "half.jsonl"):
        assert "1 with a set" in trained(f"train {name} -o partial --unknown ?").err
        assert load("partial").objective_ == pytest.approx(due.objective_)
        scores = json.loads(trained(f"evaluate partial {name} --unknown ? --json").out)
        assert scores["accuracy"] == pytest.approx(due.score(words, partial))
        assert scores["tokens"] == sum(tag is not None for tags in partial for tag in tags)


def test_predict_keeps_the_labels_that_are_given(trained):
    found = trained("predict model - --unknown ?", "o1 B-B\no2 ?\no3 B-A|I-A\n").out
    allowed = [["B-B", None, {"B-A", "I-A"}]]
    assert last_column(found) == load("model").predict([["o1", "o2", "o3"]], allowed=allowed)
    assert last_column(found)[0][::2] == ["B-B", "B-A"]


def test_confidences_and_alternatives_are_those_of_python(trained):
    found, model = records(trained("predict model train --confidence --nbest 3")), load("model")
    assert [record["tokens"] for record in found] == X
    assert found[1]["line"] == len(X[0]) + 2
    due = (model.predict_entities(X), model.predict_proba(X), model.predict_nbest(X, 3))
    for record, entities, table, nbest in zip(found, *due, strict=True):
        assert [tuple(entity.values()) for entity in record["entities"]] == entities
        assert record["confidence"] == list(
            table[range(len(table)), model.classes_.searchsorted(record["predicted"])]
        )
        assert [tuple(entry.values()) for entry in record["nbest"]] == nbest
    assert [record["log_probability"] for record in found] == pytest.approx(
        model.log_probability(X, model.predict(X))
    )


def test_samples_are_seeded_and_have_their_probabilities(trained):
    first, again, other = (
        records(trained(f"predict model - --sample 2000 --seed {seed}", "x\n"))[0]["samples"]
        for seed in (1, 1, 2)
    )
    assert first == again != other
    for draw in first[:5]:
        assert first.count(draw) / 2000 == pytest.approx(np.exp(draw["log_probability"]), abs=0.04)


def test_the_probability_of_the_given_labels(trained):
    text = columns([*X, ["a1"], ["a1"]], [*y, ["I-A"], ["B-NEW"]])
    found = records(trained("predict model - --given", text))
    *possible, barred, unseen = (record["given_log_probability"] for record in found)
    assert possible == pytest.approx(load("model").log_probability(X, y))
    assert barred is unseen is None


def test_json_lines_keep_their_keys_and_empty_sequences(trained):
    text = '{"id": 7, "tokens": [], "labels": []}\n'
    for more in ("", '{"tokens": ["a1"], "labels": ["B-A"]}\n'):
        options = "--format jsonl --confidence --given --nbest 2 --sample 1"
        empty = records(trained(f"predict model - {options}", text + more))[0]
        assert (empty["id"], empty["entities"], empty["given_log_probability"]) == (7, [], 0)


def test_segments_have_alternatives(trained):
    trained("train train -o spans --task segment")
    found = records(trained("predict spans train --confidence --given --nbest 2 --sample 1"))
    model = load("spans")
    assert [record["given_log_probability"] for record in found] == pytest.approx(
        model.log_probability(X, SPANS)
    )
    assert [
        [tuple(e.values())[:3] for e in record["entities"]] for record in found
    ] == model.predict(X)
    assert all(record["nbest"][0]["predicted"] == record["predicted"] for record in found)


def test_trees_have_alternatives(run):
    words, trees = clauses(10)
    Path("train").write_text(as_conllu(words, trees))
    run("train train -o model --task parse")
    found = records(run("predict model train --confidence --given --nbest 2 --sample 1"))
    model = load("model")
    assert [record["given_log_probability"] for record in found] == pytest.approx(
        model.log_probability(words, trees)
    )
    assert found[0]["confidence"] == pytest.approx(model.predict_confidence(words)[0])
    assert all(record["nbest"][0]["predicted"] == record["predicted"] for record in found)


def test_strict_scores_do_not_repair(run):
    Path("train").write_text(columns([["a", "b"], ["c"]] * 3, [["O", "I-A"], ["B-A"]] * 3))
    gold = [["O", "B-A"], ["B-A"]]
    Path("test").write_text(columns([["a", "b"], ["c"]], gold))
    run("train train -o model")
    lenient, strict, constrained = (
        json.loads(run(f"evaluate model test --json {options}").out)
        for options in ("", "--strict --scheme bio", "--strict --constraints IOB2")
    )
    assert (lenient["recall"], strict["recall"], strict["scheme"]) == (1, 0.5, "IOB2")
    predicted = load("model").set_params(constraints="IOB2").predict([["a", "b"], ["c"]])
    assert constrained["f1"] == tagging_scores(gold, predicted).overall.f1


@pytest.mark.parametrize(
    ("command", "stdin", "message"),
    [
        ("train train -o x --constraints IOB3", "", "there is no file 'IOB3'"),
        ("train train -o x --constraints IOB2 --task segment", "", "only with --task tag"),
        ("train train -o x --constraints IOB2 --loss joint", "", "constraints"),
        ("train half -o x --unknown ? --task segment", "", "only with --task tag"),
        ("train half -o x --unknown ? --solver sdca", "", "needs a convex loss"),
        ("train - -o x --unknown ?", "a ?\n", "has no label"),
        ("train - -o x --unknown ?", "a O\n\nb O|\n", "line 3"),
        ("predict model - --unknown ?", "a ?\n\nb I-A\n", "line 3: the constraints"),
        ("predict model - --unknown ?", "a _\n", "neither one of the model's labels"),
        ("predict model half --unknown ? --given", "", "needs every label"),
        ("predict model - --given", "a1\n", "label"),
        ("predict model train --nbest 1000000", "", "at most 100,000"),
        ("evaluate model half --unknown ? --strict", "", "need every label"),
        ("evaluate model train --scheme IOB3", "", "must be one of"),
        ("compare train --test half --unknown ?", "", "must have every label"),
    ],
)
def test_mistakes(trained, command, stdin, message):
    assert message in trained(command, stdin, code=2).err


def test_a_loss_without_probabilities_has_only_its_best_outputs(trained):
    trained("train train -o model --loss perceptron")
    assert len(records(trained("predict model - --nbest 2", "a1\n"))[0]["nbest"]) == 2
    for option in ("--confidence", "--given", "--sample 1"):
        assert "need probabilities" in trained(f"predict model train {option}", code=2).err
