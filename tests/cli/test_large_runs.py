"""Checkpoints and hashing. test_processes.py kills a real run."""

import json
from pathlib import Path

import pytest

CORPUS = "Ann B-PER\nsings O\n\nask O\nBo B-PER\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--resume", "--resume needs --checkpoint"),
        ("--checkpoint ./model", "must be two files"),
        ("--checkpoint train", "train already exists"),
        ("--checkpoint train --resume", "not a structlearn checkpoint"),
        ("--checkpoint nowhere/c", "does not exist"),
        ("--checkpoint -", "give a file's name"),
        ("--checkpoint c --loss joint", "does not apply with --loss joint"),
        ("--hash-bits 8 --loss joint", "does not apply with --loss joint"),
        ("--hash-bits 262144", "from 1 to 28"),
    ],
)
def test_mistakes_are_refused_before_the_corpus_is_read(run, options, message):
    Path("train").write_text(CORPUS)
    err = run(f"train train -o model {options}", code=2).err
    assert message in err
    assert "Read" not in err
    assert Path("train").read_text() == CORPUS


@pytest.mark.parametrize(
    ("task", "text"),
    [("tag", CORPUS), ("segment", CORPUS), ("classify", "1 1:1 3:2\n-1 2:1 4:2\n")],
)
def test_a_hashed_model_predicts_and_is_not_inspected(run, task, text):
    Path("train").write_text(text)
    run(f"train train -o model --task {task} --hash-bits 12")
    assert json.loads(run("evaluate model train --json").out)["accuracy"] == 1
    for command in ("inspect model", "explain model train"):
        assert "its features are hashed" in run(command, code=2).err


def test_a_hashed_model_is_not_written_in_crfsuites_format(run):
    Path("train").write_text("A\tw=a\nB\tw=b\n")
    run("train train -o model --format crfsuite --hash-bits 12")
    assert run("predict model train").out.split()[::2] == ["A", "B"]
    assert "hash" in run("convert model other.crfsuite", code=2).err
