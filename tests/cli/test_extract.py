import json
from pathlib import Path

import pytest

from structlearn import EntityExtractor, files, load
from structlearn.formats import text as text_module

NAMES = ["Ann Lee", "Bo Chen", "Cy Diaz", "Di Fox"] * 3
TEXTS = [f"Ask {name} today." for name in NAMES]
SPANS = [[(4, 4 + len(name), "PER")] for name in NAMES]


@pytest.fixture(scope="module")
def extractor():
    return EntityExtractor().fit(TEXTS, SPANS)


@pytest.fixture(autouse=True)
def inputs(run, extractor):
    records = ({"text": x, "label": y} for x, y in zip(TEXTS, SPANS, strict=True))
    Path("train.jsonl").write_text("\n".join(map(json.dumps, records)))
    extractor.save("model")


def lines(result):
    return list(map(json.loads, result.out.splitlines()))


def test_an_export_chooses_the_task_and_its_loss(run):
    Path("names").write_text("Ann Lee\n")
    said = run(
        r"train train.jsonl -o new --pattern \w+ --no-nested --miss-weight 2 --lexicon names"
    )
    assert "12 texts, 12 spans, 1 label" in said.err
    assert "constant" not in said.err
    new = load("new")
    assert (new.loss, new.pattern, new.nested, new.miss_weight) == (
        "softmax_margin",
        r"\w+",
        False,
        2,
    )
    assert "Ann" in run("explain new train.jsonl --example 1").out


def test_scores_are_against_the_original_spans(run):
    spans = [[4, 11, "PER"], [4, 6, "PER"], [12, 17, "DAY"]]
    scores = json.loads(
        run("evaluate model - --json", stdin=json.dumps({"text": TEXTS[0], "label": spans})).out
    )
    assert (scores["precision"], scores["recall"], scores["exact_match"]) == (1, 1 / 3, 0)
    assert (scores["types"]["PER"]["recall"], scores["types"]["DAY"]["support"]) == (0.5, 1)
    assert "100.00  of 12 texts" in run("evaluate model train.jsonl").out


def test_columns_train_an_extractor_only_when_asked(run):
    run("convert train.jsonl train.conll")
    run("train train.conll -o tagger")
    assert load("tagger").loss == "log"
    run("train train.conll -o new --task extract")
    for name in ("train.conll", "train.jsonl"):
        assert files.evaluate("new", name).overall.f1 == 1
    assert lines(run("predict new train.conll"))[0]["text"] == TEXTS[0]


def test_tune_and_compare(run):
    assert json.loads(run("tune train.jsonl --cv 2 --l2 1,0.1 --json -o new").out)["score"] > 0.5
    result = run("compare train.jsonl --test train.jsonl --families log,perceptron --json")
    assert json.loads(result.out)["metric"] == "f1"


@pytest.mark.parametrize("chunk", [1, 7, 1000])
def test_offsets_index_the_users_own_text(run, monkeypatch, chunk):
    monkeypatch.setattr(text_module, "_CHUNK_LENGTH", chunk)
    content = "\ufeffAsk Ann Lee today.\r\n\r\n😀 Ask Bo Chen today.\r\n"
    found = lines(run("predict model -", stdin=content))
    assert [(x["line"], x["offset"], x["text"][-1]) for x in found] == [(1, 1, "."), (3, 23, ".")]
    places = [
        (x["offset"] + y["start"], x["offset"] + y["end"]) for x in found for y in x["entities"]
    ]
    assert [content[a:b] for a, b in places] == NAMES[:2]
    Path("texts").mkdir()
    Path("texts/a.txt").write_bytes(content.encode())
    for source in ("texts/a.txt --format text", "texts"):
        [whole] = lines(run(f"predict model {source}"))
        assert whole["text"] == content
        assert [(x["start"], x["end"]) for x in whole["entities"]] == places


def test_json_keeps_its_keys(run, extractor):
    record = {"id": 3, "body": TEXTS[0], "entities": "mine"}
    [found] = lines(run("predict model -", stdin=json.dumps(record)))
    confidence = round(extractor.predict_entities(TEXTS[:1])[0][0][3], 4)
    entity = {"start": 4, "end": 11, "label": "PER", "text": "Ann Lee", "confidence": confidence}
    assert found == record | {"entities": [entity], "given_entities": "mine"}


def test_predictions_for_the_tools(run):
    [found] = lines(run("predict model - --to doccano", stdin="😀 Ask Ann Lee today."))
    assert found["label"] == [[7, 14, "PER"]]
    value = {"start": 4, "end": 11, "text": "Ann Lee", "labels": ["PER"]}
    result = {"from_name": "ner", "to_name": "doc", "type": "labels", "value": value}
    task = {"id": 1, "data": {"story": TEXTS[0]}, "annotations": [{"result": [result]}]}
    [found] = json.loads(run("predict model - --to label-studio", stdin=json.dumps([task])).out)
    [prediction] = found.pop("predictions")
    assert found == task
    assert prediction["result"] == [result | {"id": "span0", "score": prediction["score"]}]
    assert json.loads(run("predict model - --to label-studio").out) == []


def test_predicting_does_not_wait_for_the_end_of_the_file(extractor):
    Path("long.jsonl").write_text('{"text": "Ask Bo Chen."}\n' * 20_000 + "broken")
    assert "Bo Chen" in next(files.annotate(extractor, "long.jsonl"))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train train.jsonl -o new --on-disk", "must be in memory"),
        ("train train.jsonl -o new --task tag --nested", "applies only with --task extract"),
        ("train train.jsonl -o new --cost hamming", "does not apply with --task extract"),
        ("train train.jsonl -o new --format lines", "has no spans"),
        ("predict model train.jsonl --to brat", "is a folder"),
        ("predict model train.jsonl --nbest 2", "do not apply"),
        ("explain model train.jsonl --example 13", "has 12 texts"),
        ("convert train.jsonl - --to svm-hmm", "--to must be one of"),
    ],
)
def test_mistakes(run, command, message):
    assert message in run(command, code=2).err
