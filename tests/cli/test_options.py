import json
from pathlib import Path

import pytest

from structlearn import load


@pytest.fixture(autouse=True)
def files(run):
    Path("train").write_text("a A\nb B\n\nb B\na A\n\n" * 3)
    Path("table.csv").write_text("colour,label\n" + "red,A\nblue,B\n" * 3)
    Path("costs").write_text("A B 3\n")


@pytest.mark.parametrize(
    ("file", "kind"), [("train", "HMM"), ("table.csv --task classify", "NaiveBayes")]
)
def test_the_joint_loss_is_the_generative_model(run, file, kind):
    run(f"train {file} -o model --loss joint --alpha 0.5")
    assert (type(load("model")).__name__, load("model").alpha) == (kind, 0.5)
    assert json.loads(run(f"evaluate model {file.split()[0]} --json").out)["accuracy"] == 1
    assert "alpha" in json.loads(run(f"tune {file} --loss joint --cv 2 --json").out)["params"]


def test_options_become_arguments(run):
    run(
        "train train -o model --loss hinge --solver mira --l2 auto --cost costs --class-weight "
        "A=2.5 --solver-option average=false --solver-option max_step=2"
    )
    tagger = load("model")
    assert (tagger.cost, tagger.class_weight) == ({("A", "B"): 3}, {"A": 2.5})
    assert tagger.solver_options == {"average": False, "max_step": 2}
    run("train table.csv --task classify -o model --decode min_cost --class-weight balanced")
    assert (load("model").decode, load("model").all_pairs) == ("min_cost", True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--loss joint --l2 1", "--l2 does not apply with --loss joint"),
        ("--loss joint --dev train", "--dev"),
        ("--alpha 1", "--alpha does not apply with --loss log"),
        ("--l2 0,5", "not a number"),
        ("--cost hammming", "no file 'hammming'"),
        ("--cost train", "three columns"),
        ("--class-weight 2", "NAME=VALUE"),
        ("--loss hinge --solver sdca", "valid solvers are: frank_wolfe"),
        ("-o -", "give a file's name"),
        ("-o folder/", "give a file's name"),
    ],
)
def test_mistakes(run, options, message):
    assert message in run(f"train train -o model {options}", code=2).err


def test_plain_text_is_not_read_as_columns(run):
    run("train train -o model")
    assert "one token a line" in run("predict model -", stdin="a b a\nb b a\n", code=2).err


def test_a_constant_model_is_pointed_out(run):
    assert "every label is 's'" in run("train - -o model", stdin="a A s\nb B s\n").err


def test_a_stray_label_does_not_silently_change_the_unit(run):
    run("train - -o model", stdin="a B-X\nb I-X\nc O\n")
    error = run("evaluate model -", stdin="a B-X\nb O\nc 0\n", code=2).err
    assert "has '0' at token 3 of the sentence at line 1" in error
