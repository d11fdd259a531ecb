import gzip
import json
from pathlib import Path

import pytest

from structlearn import SequenceTagger, load

TRAIN = "Ann N B-PER\nLee N I-PER\nruns V O\n\n# # O\nOslo N B-LOC\n\n" * 3
TEST = "Ann N B-PER\nLee N I-PER\nruns V O\n\n# # O\nOslo N B-ORG\n\n"
CONLLU = (
    "# text = Don't go\n1-2\tDon't\t_\t_\t_\t_\t_\t_\t_\t_\n"
    "1\tDo\tdo\t{}\tVB\t_\t3\taux\t_\t_\n2\tn't\tnot\t{}\tRB\t_\t3\tadvmod\t_\t_\n\n"
)


@pytest.fixture
def trained(run):
    Path("train").write_text(TRAIN)
    Path("test").write_text(TEST)
    return run("train train -o model")


def test_train_reports_on_standard_error_only(trained):
    assert trained.out == ""
    assert "6 sentences, 15 tokens, 4 labels" in trained.err
    assert "Saved model" in trained.err
    assert load("model").predict([["Oslo"]]) == [["B-LOC"]]


def test_predict_adds_a_column(run, trained):
    expected = "Ann N B-PER B-PER\nLee N I-PER I-PER\nruns V O O\n\n# # O O\nOslo N B-ORG B-LOC\n\n"
    assert run("predict model test").out == expected
    assert run("predict model -", stdin="Ann N\nLee N").out == "Ann N B-PER\nLee N I-PER\n\n"
    assert run("predict model -", stdin="Oslo").out.split() == ["Oslo", "B-LOC"]
    assert run("predict model -", stdin="").out == ""


def test_evaluate(run, trained):
    scores = json.loads(run("evaluate model test --json").out)
    assert [scores[key] for key in ("accuracy", "sentence_accuracy", "f1")] == [0.8, 0.5, 0.5]
    assert scores["types"]["PER"] == {"precision": 1, "recall": 1, "f1": 1, "support": 1}
    rows = [line.split() for line in run("evaluate model test").out.splitlines()]
    assert ["ORG", "0.00", "0.00", "0.00", "1"] in rows
    assert ["token", "accuracy", "80.00", "of", "5"] in rows


def test_gzipped_conllu_keeps_its_comments_and_multiword_tokens(run):
    Path("a.conllu.gz").write_bytes(gzip.compress(CONLLU.format("AUX", "PART").encode()))
    run("train a.conllu.gz -o model --loss perceptron --dev a.conllu.gz")
    assert run("predict model -", stdin=CONLLU.format("_", "_")).out == CONLLU.format("AUX", "PART")
    run("train a.conllu.gz -o model --label-column XPOS")
    assert load("model").classes_.tolist() == ["RB", "VB"]
    assert json.loads(run("evaluate model a.conllu.gz --json").out)["accuracy"] == 1


def test_a_column_that_gives_the_label_away_is_never_read(run):
    Path("train").write_text("1\ta\tA\tA\n2\tb\tB\tB\n3\tc\tA\tA\n\n1\tb\tB\tB\n\n")
    assert "numbers the tokens" in run("train train -o model", code=2).err
    run("train train -o model --word-column 1 --label-column 2")
    assert run("predict model -", stdin="1\tb\tA\tA\n").out == "1\tb\tA\tA\tB\n\n"
    assert "--word-column" in run("predict model -", stdin="b\tB\n", code=2).err
    assert run("predict model - --word-column 0", stdin="b\tB\n").out == "b\tB\tB\n\n"


def test_templates_find_their_column_when_the_labels_before_it_are_gone(run):
    Path("train").write_text("x A p\nx B q\n\nx B q\nx A p\n")
    Path("template").write_text("U:%x[0,2]\n")
    run("train train -o model --template template --label-column 1")
    assert run("predict model -", stdin="x q\nx p\n").out == "x q B\nx p A\n\n"


def test_a_model_from_python_works_on_files(run):
    SequenceTagger().fit([["a", "b"]], [[1, 2]]).save("words")
    assert json.loads(run("evaluate words - --json", stdin="a 1\nb 2\n").out)["accuracy"] == 1
    SequenceTagger().fit([[{"a": 1}]], [["A"]]).save("dicts")
    assert "ready-made features" in run("predict dicts -", stdin="a\n", code=2).err


def test_labels_stay_text_in_the_table(run):
    Path("train").write_text("a [red]x[/]\nb \x1b[2J\nc :smile:\n")
    run("train train -o model")
    table = run("evaluate model train").out
    assert {"[red]x[/]", "\\x1b[2J", ":smile:"} <= set(table.split())
    assert "\x1b" not in table


def test_a_warning_is_one_line(run, trained):
    assert run("train train -o model -q --max-iter 1").err.startswith("warning: The ")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train missing -o new", "missing"),
        ("train missing -o no/such/new", "the folder no/such does not exist"),
        ("train train -o .", "is a folder"),
        ("train train -o train", "would destroy the input"),
        ("train missing -o new --loss crf", "loss must be one of"),
        ("train missing -o new --l2 -1", "l2 must be"),
        ("train train -o new --task paint", "--task must be one of"),
        ("train train -o new --label-column 7", "no column '7'"),
        ("train train -o new --label-column 0", "holds the labels"),
        ("train train -o new --template leak", "holds the labels"),
        ("train train -o new --template far", "read column 5"),
        ("train train -o new --dev two", "two has 2 columns, but the training file had 3"),
        ("train ragged -o new", "ragged, line 3"),
        ("train latin -o new", "--encoding"),
        ("train empty -o new", "no tokens"),
        ("train words -o new", "one column"),
        ("predict train train", "not a structlearn model"),
        ("predict missing train", "missing: No such file"),
        ("evaluate model two", "--label-column"),
    ],
)
def test_a_mistake_is_one_line_and_exit_2(run, trained, command, message):
    files = {"leak": "U:%x[0,2]", "far": "U:%x[0,5]", "two": "a A", "empty": "\n", "words": "a\nb"}
    for name, text in (files | {"ragged": "a A\nb B\nc\n", "latin": "å A\n"}).items():
        Path(name).write_text(text, "latin-1")
    result = run(command, code=2)
    assert result.out == ""
    assert result.err.count("\n") == 1
    assert message in result.err
    assert not Path("new").exists()
    assert Path("train").read_text() == TRAIN


def test_the_demo_scores_well_on_held_out_lines(run):
    out = run("demo").out
    totals = next(line.split() for line in out.splitlines() if line.startswith("all"))
    assert float(totals[3]) > 85
    assert "[lemon NAME]" in out


def test_the_demo_never_writes_over_a_users_corpus(run, tmp_path):
    for _ in range(2):
        run(f"demo --save-data {tmp_path}/data")
    (tmp_path / "data/test.txt").write_text("mine")
    assert "exists already" in run(f"demo --save-data {tmp_path}/data", code=2).err
    assert (tmp_path / "data/test.txt").read_text() == "mine"
