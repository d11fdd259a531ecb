"""The commands on models that python-crfsuite wrote, and on those that it is to read."""

import json
from pathlib import Path

import pytest

from structlearn import SequenceTagger, load
from tests.formats.test_crfsuite_model import WORDS, X, Y, peer_labels, train_peer


def write(name, rows):
    Path(name).write_text(
        "".join("\n".join(map("\t".join, sentence)) + "\n\n" for sentence in rows)
    )


@pytest.fixture(autouse=True)
def files(run):
    pairs = zip(X, Y, strict=True)
    write("data", [[[y, *x] for x, y in zip(*pair, strict=True)] for pair in pairs])
    write("words", [zip(*pair, strict=True) for pair in zip(WORDS, Y, strict=True)])
    train_peer("peer", X, Y)


def test_the_commands_open_it(run):
    expected = [label for labels in peer_labels("peer", X) for label in labels]
    lines = run("predict peer data").out.splitlines()
    assert [line.split("\t")[0] for line in lines if line] == expected
    right = list(map(str.__eq__, expected, (label for labels in Y for label in labels)))
    scores = json.loads(run("evaluate peer data --json").out)
    assert scores["accuracy"] == pytest.approx(sum(right) / len(right))
    assert X[0][0][0] in run("inspect peer --top 50").out
    assert X[0][0][0] in run("explain peer data --example 1").out


def test_convert_goes_by_the_content_of_its_source(run):
    run("convert peer ours")
    run("convert ours back.crfsuite")
    run("convert ours back.bin --to crfsuite")
    assert load("ours").predict(X) == peer_labels("peer", X)
    ours, *others = (
        Path(name).read_bytes() for name in ("ours", "peer", "back.crfsuite", "back.bin")
    )
    assert len(set(others)) == 1
    assert ours not in others
    run("convert words text.crfsuite")
    assert Path("text.crfsuite").read_text().startswith(f"{Y[0][0]}\t")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ("peer", "Name a file"),
        ("peer peer", "would destroy"),
        ("peer out.jsonl", "named like a corpus"),
        ("peer out.crfsuite.txt", "named like a corpus"),
        ("peer out.gz --to crfsuite", "gzipped"),
        ("peer out --to jsonl", "structlearn or crfsuite"),
        ("peer out --word-column 0", "--word-column applies only to a corpus"),
        ("words out --to structlearn", "not a structlearn model"),
        ("absent out", "No such file"),
    ],
)
def test_convert_refuses(run, arguments, problem):
    assert problem in run(f"convert {arguments}", code=2).err
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("command", ["train", "tune --cv 2 --l1 0 --l2 1"])
def test_training_writes_the_format_that_the_name_asks_for(run, command):
    run(f"{command} data --format crfsuite -o new.crfsuite")
    expected = SequenceTagger(boundaries=False, l2=1.0).fit(X, Y).predict(X)
    assert peer_labels("new.crfsuite", X) == expected


def test_a_model_that_cannot_be_exported_is_not_lost(run):
    error = run("train words -o new.crfsuite", code=2).err
    assert "makes its own features" in error
    assert "new.crfsuite.structlearn" in error
    assert load("new.crfsuite.structlearn").score(WORDS, Y) > 0.9
    assert "makes its own" in run("convert new.crfsuite.structlearn new.crfsuite", code=2).err
    assert not Path("new.crfsuite").exists()
