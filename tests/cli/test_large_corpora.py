from pathlib import Path

import pytest

from structlearn import load
from structlearn.cli.tasks import Reading, saved_task, tag
from structlearn.errors import InputError
from structlearn.formats import batches
from structlearn.schemes import spans_to_tags
from tests.toy import tagged_words
from tests.toy_spans import segmented_words
from tests.toy_trees import as_conllu, clauses


def columns(X, y):
    return "\n".join("".join(map("{} {}\n".format, *own)) for own in zip(X, y, strict=True))


def spans(seed):
    X, y = segmented_words(20, seed)
    return columns(X, map(spans_to_tags, y, map(len, X)))


def table(seed):
    X, y = tagged_words(20, seed=seed)
    rows = (f"{x[0]},{len(x)},{labels[0]}\n" for x, labels in zip(X, y, strict=True))
    return "word,length,label\n" + "".join(rows)


TEXTS = {
    "tag": lambda seed: columns(*tagged_words(20, seed=seed)),
    "segment": spans,
    "parse": lambda seed: as_conllu(*clauses(20, seed=seed)),
    "classify": table,
}


@pytest.mark.parametrize("task", TEXTS)
def test_several_files_are_one_corpus_in_memory_and_on_disk(run, monkeypatch, task):
    Path("a").write_text(TEXTS[task](0))
    Path("b").write_text(TEXTS[task](1))
    Path("both").write_text(f"{TEXTS[task](0)}\n{TEXTS[task](1)}")
    train = f"train --task {task} --solver lbfgs --l2 2 --tol 1e-9"
    run(f"{train} both -o whole")
    scores = run("evaluate whole both --json").out
    monkeypatch.setattr(batches, "EXAMPLES_AT_ONCE", 8)
    for where in ("", "--on-disk"):
        run(f"{train} a b -o parts {where}")
        assert load("parts").objective_ == pytest.approx(load("whole").objective_)
        assert run("evaluate parts both --json").out == scores


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("- --on-disk", "reads the corpus twice"),
        ("a missing --on-disk", "missing: No such file"),
        ("a empty --on-disk", "empty holds no tokens"),
        ("a --on-disk --solver sdca", "'sdca' is dual"),
        ("a --on-disk --loss joint", "--on-disk does not apply"),
        ("a --on-disk --scheduler nowhere", "give one"),
        ("a --scheduler nowhere --loss perceptron", "is online"),
        ("a model --on-disk", "would destroy the input"),
    ],
)
def test_refusals(run, arguments, message):
    for name, text in (("a", TEXTS["tag"](0)), ("empty", ""), ("model", "kept")):
        Path(name).write_text(text)
    assert message in run(f"train {arguments} -o model", code=2).err
    assert Path("model").read_text() == "kept"


def test_predictions_come_before_the_end_of_the_file_is_read(run, monkeypatch):
    Path("a").write_text(TEXTS["tag"](0))
    run("train a -o model")
    Path("long").write_text(f"{TEXTS['tag'](0)}\n" * 100 + "too many columns\n")
    monkeypatch.setattr(tag, "_SENTENCES_AT_ONCE", 10)
    task, model = saved_task(Path("model"), Reading())
    pieces = task.annotate(model, "long", 1)
    assert next(pieces)
    with pytest.raises(InputError, match="too many columns"):
        list(pieces)
