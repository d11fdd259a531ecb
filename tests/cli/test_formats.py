import gzip
import json
from pathlib import Path

import pytest

import structlearn
from structlearn.formats.sequences import read_sequences

NAMES = "O,B-PER,I-PER"
SENTENCES = [
    (["Ann", "Lee", "ran"], [1, 2, 0]),
    (["see", "Bo", ":"], [0, 1, 0]),
    (["Bo", "Ann", "Lee"], [1, 1, 2]),
]
TAGS = [[NAMES.split(",")[tag] for tag in tags] for _, tags in SENTENCES]
TEMPLATE = "U0:%x[0,0]\nU1:%x[-1,0]/%x[0,1]\nB\n"


@pytest.fixture
def files(run):
    records = [{"id": 7, "tokens": words, "ner_tags": tags} for words, tags in SENTENCES] * 3
    Path("hf.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    blocks = (
        "".join(f"{word} {word.istitle()} {tag}\n" for word, tag in zip(words, tags, strict=True))
        for (words, _), tags in zip(SENTENCES, TAGS, strict=True)
    )
    Path("ner.txt").write_text("".join(block + "\n" for block in blocks) * 3)
    Path("t").write_text(TEMPLATE)


def objective(model):
    return structlearn.load(model).objective_


@pytest.mark.parametrize("features", ["", "--template t"])
@pytest.mark.parametrize("to", ["crfsuite", "svm-hmm --numbering n"])
def test_converted_features_train_the_same_model(run, files, features, to):
    options = "--l2 0.1 --tol 1e-9 --solver lbfgs --jobs 1"
    run(f"train ner.txt -o words {features} {options}")
    run(f"convert ner.txt data --to {to} {features}")
    run(f"train data -o ready {options}")
    assert objective("ready") == pytest.approx(objective("words"), rel=1e-6)
    assert json.loads(run("evaluate ready data --json").out)["accuracy"] == 1
    assert run("predict ready data").out == Path("data").read_text()
    assert "ready-made features, but" in run("predict words data", code=2).err
    assert "takes ready-made features" in run("predict ready ner.txt", code=2).err


def test_a_model_from_python_reads_crfsuite_data(run):
    X, y = [[{"w": "a"}, {"w": "b", "n": 2}]], [["X", "Y"]]
    structlearn.SequenceTagger(l2=0.01, n_jobs=1).fit(X, y).save("m")
    done = run("predict m -", stdin="@weight:2\n?\tw\\:b\tn:2\n\n\tw\\:a\n")
    assert (done.out, done.err) == ("@weight:2\nY\tw\\:b\tn:2\n\nX\tw\\:a\n\n", "")
    assert "knows none of the features" in run("evaluate m -", stdin="X\tw[0]=a\n").err


@pytest.mark.parametrize("command", ["train", "tune --dev dev"])
def test_a_weight_of_two_is_a_repeated_sequence(run, command):
    one, other = "A\tw[0]=a\nB\tw[0]=b\n\n", "B\tw[0]=a\n\n"
    Path("dev").write_text(one)
    options = "--l2 1 --tol 1e-9 --solver lbfgs --jobs 1"
    run(f"{command} - -o weighted {options}", stdin=f"@weight:2\n{one}{other}")
    run(f"{command} - -o repeated {options}", stdin=one * 2 + other)
    assert objective("weighted") == pytest.approx(objective("repeated"), rel=1e-6)


def test_compare_trains_with_weights(run):
    Path("dev").write_text("A\tw[0]=a\n\nB\tw[0]=b\n")
    Path("test").write_text("A\tw[0]=a\n")
    text = "@weight:9\nA\tw[0]=a\n\n" + "B\tw[0]=a\n\n" * 3
    options = "--dev dev --test test --families log --json --jobs 1 --report page.html"
    found = json.loads(run(f"compare - {options}", stdin=text).out)
    assert found["families"]["log"]["test_score"] == 1


def test_numbered_labels_come_back_as_numbers(run, files):
    run("train hf.jsonl -o m --jobs 1")
    record = json.loads(run("predict m -", stdin='{"tokens": ["Ann", "Lee"], "id": "é"}').out)
    assert record == {"tokens": ["Ann", "Lee"], "id": "é", "predicted": [1, 2]}
    scores = json.loads(run(f"evaluate m hf.jsonl --json --label-names {NAMES}").out)
    assert (scores["unit"], scores["f1"]) == ("span", 1)


@pytest.mark.parametrize("task", ["tag", "segment"])
def test_label_names_are_remembered(run, files, task):
    run(f"train hf.jsonl -o m --task {task} --label-names {NAMES} --jobs 1")
    lines = run("predict m hf.jsonl").out.splitlines()
    assert [json.loads(line)["predicted"] for line in lines] == TAGS * 3
    for name in ("hf.jsonl", "ner.txt"):
        assert json.loads(run(f"evaluate m {name} --json").out)["f1"] == 1


def test_svm_hmm_with_label_names_predicts_numbers(run, files):
    run("convert ner.txt data --numbering n")
    names = ",".join(json.loads(Path("n").read_text())["labels"])
    run(f"train data -o m --task segment --label-names {names} --l2 0.1 --jobs 1")
    assert run("predict m data").out == Path("data").read_text()


def test_templates_read_several_keys(run, files):
    run("convert ner.txt ner.jsonl")
    run("train ner.txt -o a --template t --jobs 1")
    run("train ner.jsonl -o b --template t --word-column tokens,column1 --jobs 1")
    assert objective("a") == pytest.approx(objective("b"))
    assert json.loads(run("evaluate b ner.jsonl --json").out)["tokens"] == 27


def test_numbers_are_not_scored_against_names(run, files):
    run("train ner.txt -o m --jobs 1")
    assert "--label-names" in run("evaluate m hf.jsonl", code=2).err
    assert json.loads(run(f"evaluate m hf.jsonl --json --label-names {NAMES}").out)["f1"] == 1


def test_label_names_apply_to_numbers_written_as_text(run):
    assert run(f"convert - --label-names {NAMES}", stdin="a 1\nb 0\n").out == "a B-PER\nb O\n\n"


def test_features_keep_the_order_of_the_templates(run, files):
    lines = run("convert - --template t", stdin="a x O\nb x O\na x O\n").out.splitlines()
    assert lines[2] == "O\tU0\\:a\tU1\\:b/x"
    assert run("convert - --to crfsuite", stdin='{"x": [["b", "a", "b"]]}').out == "_\tb:2.0\ta\n\n"


def test_round_trips(run, files):
    clean = Path("ner.txt").read_text().replace(" ", "\t")
    assert "warning" not in run("convert ner.txt a.jsonl.gz").err
    assert gzip.decompress(Path("a.jsonl.gz").read_bytes()).startswith(b'{"tokens": ["Ann"')
    done = run("convert a.jsonl.gz --to columns --word-column tokens,column1 -q")
    assert (done.out, done.err) == (clean, "")
    run(f"convert hf.jsonl a.conllu --label-names {NAMES}")
    assert read_sequences("a.conllu") == read_sequences("ner.txt")
    text = "@weight:0.5\nA\\:B\tw[0]=\\:\tn:-2.5\nC\t\n\n"
    as_json = run("convert - --to jsonl", stdin=text).out
    assert run("convert - --to crfsuite", stdin=as_json).out == text


def test_dicts_and_vectors_are_spelt_out(run):
    record = '{"tokens": [{"w": "a", "up": true, "no": false, "v": [0.5, 0]}], "labels": ["X"]}'
    assert run("convert - --to crfsuite", stdin=record).out == "X\tw\\:a\tup\tv[0]:0.5\n\n"


def test_numbering_is_shared_between_files(run):
    first = run("convert - --numbering n", stdin="X\tw[0]=a\tw[1]=b:2\n").out
    second = run("convert - --numbering n", stdin="Y\tw[0]=c\tw[1]=b\n\nX\tw[0]=a\n").out
    assert (first, second) == ("1 qid:1 1:1 2:2\n", "2 qid:1 2:1 3:1\n1 qid:2 1:1\n")


def test_a_new_scheme_changes_nothing_else(run):
    text = "-DOCSTART- -X- O\n\na B-X n\nb I-X n\nc B-X n\n\n"
    done = run("convert - --scheme bilou --label-column 1 -q", stdin=text)
    assert (done.out, done.err) == (text.replace("b I", "b L").replace("c B", "c U"), "")
    back = run("convert - --scheme IOB2 --label-column 1", stdin=done.out)
    assert back.out == text


@pytest.mark.parametrize(
    ("options", "text", "warning"),
    [
        (
            "--scheme BIOES",
            "a B-X\n\na B-X\n\nb O\nc I-X\n",
            "Repaired 1 sentence with tags that are ill-formed in IOB2, the first at line 5",
        ),
        ("--to conllu", "# id = 1\na N O\n", "comments (1), column1 (1)"),
        (
            "--to columns",
            '{"id": 1, "tokens": ["a"], "labels": ["O"], "@weight": 2}',
            "the key 'id' (1), weights (1)",
        ),
        ("--to columns", '{"tokens": ["a"]}\n{"tokens": []}', "empty sequences (1)"),
        ("--to crfsuite", "1 qid:1 1:1 # dog\n", "comments (1)"),
        ("--to jsonl", "-DOCSTART- O\n\na O\n", "-DOCSTART- lines (1)"),
    ],
)
def test_nothing_is_lost_in_silence(run, options, text, warning):
    assert warning in run(f"convert - -q {options}", stdin=text).err


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("convert ner.txt out", "", "say what to write"),
        ("convert ner.txt ner.txt --scheme IOB1", "", "would destroy the input"),
        ("convert ner.txt out --scheme XYZ", "", "--scheme must be one of"),
        ("convert hf.jsonl out --scheme IOB1", "", "line 1: '1' is not a span tag"),
        ("convert ner.txt out --to svm-hmm", "", "--numbering FILE"),
        ("convert ner.txt out --numbering hf.jsonl", "", "not a file that --numbering wrote"),
        ("convert ner.txt out --to conllu --template t", "", "cannot hold"),
        ("convert - out --to columns", "O\tw[0]=a\n", "words, not features"),
        (
            "convert - out --to columns",
            '{"tokens": ["a"]}\n{"tokens": ["\\n"]}',
            "line 2: cannot write",
        ),
        ("convert - out --to crfsuite", '{"tokens": [["a\\tb"]]}', "cannot hold the feature"),
        (
            "convert - out --to crfsuite",
            '\n{"tokens": [{"a": null}]}',
            "token 1 of the sentence at line 2, feature 'a'",
        ),
        ("convert - out --to jsonl", "", "holds no tokens"),
        ("train hf.jsonl -o out --task segment", "", "--label-names"),
        ("train hf.jsonl -o out --label-names O,B-PER", "", "line 1: the label 2 has no name"),
        ("train ner.txt -o out --label-names O,B-PER", "", "--label-names applies"),
        ("train hf.jsonl -o out --label-column tokens", "", "holds the labels"),
        ("train hf.jsonl -o out --task parse --format jsonl", "", "does not apply"),
        ("train - -o out --template t", "O\tw[0]=a\n", "templates read words"),
        ("train - -o out --label-column 1", "1 qid:1 1:1\n", "do not apply"),
    ],
)
def test_mistakes_leave_no_file(run, files, command, text, message):
    assert message in run(command, stdin=text, code=2).err
    assert sorted(path.name for path in Path().iterdir()) == ["hf.jsonl", "ner.txt", "t"]
