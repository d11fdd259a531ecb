import json
from pathlib import Path

import pytest

from structlearn import load
from tests.toy_trees import as_conllu, clauses

SENTENCE = """\
# text = n1v1 n2
1-2\tn1v1\t_\t_\t_\t_\t_\t_\t_\t_
1\tn1\t_\tNOUN\t_\tCase=Nom\t{}\t{}\t2:nsubj\t_
2\tv1\t_\tVERB\t_\t_\t{}\t{}\t0:root\t_
2.1\tv2\t_\tVERB\t_\t_\t_\t_\t2:conj\t_
3\tn2\t_\tNOUN\t_\tCase=Acc\t{}\t{}\t2:obj\tSpaceAfter=No

"""


@pytest.fixture
def trained(run):
    Path("train").write_text(as_conllu(*clauses(30, scrambled=True)))
    assert "30 sentences" in run("train train -o model --task parse --dev train").err
    return run


def test_predict_changes_heads_and_relations_only(trained):
    found = trained("predict model -", "# alone\n\n" + SENTENCE.format(*"______")).out
    assert found == "# alone\n\n" + SENTENCE.format(2, "nsubj", 0, "root", 2, "obj")
    assert trained("predict model -", "").out == ""


def test_projectivity_can_be_chosen(trained):
    trained("train train -o forced --task parse --projective")
    assert (load("model").projective_, load("forced").projective_) == (False, True)
    assert "only with --task parse" in trained("train train -o x --no-projective", code=2).err


def test_evaluate(trained):
    gold = SENTENCE.format(2, "nsubj:pass", 0, "root", 2, "[red]")
    scores = json.loads(trained("evaluate model - --json", gold).out)
    assert (scores["uas"], scores["las"], scores["words"]) == (1, 2 / 3, 3)
    table = trained("evaluate model -", gold).out
    assert all(text in table for text in ("UAS  100.00", "LAS   66.67", "[red]"))


@pytest.mark.parametrize(
    ("heads", "message"),
    [
        ((0, 3, 2), "line 11: word 2 is in a cycle"),
        ((0, 1, 0), "line 13: this is the sentence's second root"),
        ((9, 0, 2), "line 10: the head 9 is out of range"),
        ((2, 0, "_"), "line 13: the head is '_'"),
    ],
)
def test_a_bad_tree_is_named_by_file_and_line(run, heads, message):
    bad = SENTENCE.format(*(cell for head in heads for cell in (head, "dep")))
    Path("bad.conllu").write_text(SENTENCE.format(2, "a", 0, "b", 2, "c") + bad)
    error = run("train bad.conllu -o model --task parse", code=2).err
    assert "bad.conllu" in error
    assert message in error


def test_other_mistakes(trained):
    endless = "".join(f"{i}\tx\t_\t_\t_\t_\t_\t_\t_\t_\n" for i in range(1, 1002))
    assert "line 1: the sentence has 1,001" in trained("predict model -", endless, 2).err
    assert "10 tab-separated" in trained("predict model -", "Dogs bark\n", 2).err
    assert "holds no words" in trained("evaluate model -", "# only\n", 2).err
    for option, message in {
        "--loss joint": "no joint loss",
        "--label-column 3": "do not apply",
        "--min-count 2": "does not apply with --task parse",
        "--template train": "applies only with",
    }.items():
        assert message in trained(f"train train -o other --task parse {option}", code=2).err


def test_a_file_that_lacks_a_field_is_named(trained):
    bare = Path("train").read_text().replace("Case=Nom", "_").replace("Case=Acc", "_")
    Path("bare.conllu").write_text(bare)
    for command in ("predict", "predict --confidence", "evaluate"):
        error = " ".join(trained(f"{command} model bare.conllu", code=2).err.split())
        assert "trained with feats, which the words of bare.conllu lack" in error


def test_only_the_root_is_called_root(trained):
    [line] = trained("predict model - --nbest 200", SENTENCE.format(*"______")).out.splitlines()
    trees = [entry["predicted"] for entry in json.loads(line)["nbest"]]
    assert len(trees) == 9 * 3**2
    assert all((head == 0) == (name == "root") for tree in trees for head, name in tree)
