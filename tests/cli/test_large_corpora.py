from pathlib import Path

import pytest

from structlearn import load
from structlearn.errors import InputError
from structlearn.files import annotate, using
from structlearn.files.base import Reading
from structlearn.files.rows import RowFiles
from structlearn.formats import batches, csv_rows
from structlearn.schemes import spans_to_tags
from structlearn.storage.container import MAGIC
from tests.toy import tagged_words
from tests.toy_spans import segmented_words
from tests.toy_trees import as_conllu, clauses


def columns(X, y):
    return "\n".join("".join(map("{} {}\n".format, *pair)) for pair in zip(X, y, strict=True))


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
    for name, text in (("a", TEXTS["tag"](0)), ("empty", "")):
        Path(name).write_text(text)
    Path("model").write_bytes(MAGIC + b"kept")
    assert message in run(f"train {arguments} -o model", code=2).err
    assert Path("model").read_bytes() == MAGIC + b"kept"


def test_predictions_come_before_the_end_of_the_file_is_read(run, monkeypatch):
    Path("a").write_text(TEXTS["tag"](0))
    run("train a -o model")
    Path("long").write_text(f"{TEXTS['tag'](0)}\n" * 100 + "too many columns\n")
    monkeypatch.setattr(using, "_SENTENCES_AT_ONCE", 10)
    pieces = annotate("model", "long")
    assert next(pieces)
    with pytest.raises(InputError, match="too many columns"):
        list(pieces)


def _rows(form):
    return "".join(form.format(n, "ab"[n % 2], n % 2, n % 2 + 1) for n in range(60))


FLAT = {
    "svm-light": ("", "# title\n" + _rows("{2} {3}:1.5 9:{0} # it's \"\n\n"), "1 2:x"),
    "table": ("", "title\n" + ("n;kind;label\n" + _rows('{2},25;"{1}\n;{0}";{1}\n')) * 2, "x;a;a"),
    "quoted texts": (
        "--word-column text",
        "text,label\n" + _rows('"{1}x,\n\n""{0}",{1}\n'),
        '"a"b',
    ),
    "texts": ("--word-column 1 --label-column 0", _rows('{1}\t"{1}x {0}\n'), "a\tb\tc"),
}


def short_stretches(monkeypatch):
    monkeypatch.setattr(csv_rows, "_LINES_TO_SAMPLE", 12)
    monkeypatch.setattr(csv_rows, "_CHARACTERS_AT_ONCE", 30)


@pytest.mark.parametrize("kind", FLAT)
def test_classes_are_predicted_a_stretch_at_a_time(run, monkeypatch, kind):
    options, text, mistake = FLAT[kind]
    Path("a").write_text(text)
    run(f"train a -o model --task classify {options}")
    whole = run("predict model a").out
    short_stretches(monkeypatch)
    assert run("predict model -", text).out == whole
    broken = run("predict model -", f"{text}{mistake}\n", code=2)
    assert f"line {len(text.splitlines()) + 1}:" in broken.err
    assert whole.startswith(broken.out)
    assert len(broken.out) > len(whole) / 2


def test_a_decimal_mark_holds_for_later_stretches(run, monkeypatch):
    Path("a").write_text("n;m;label\n" + "0.5;0;small\n1200.5;0;large\n" * 20)
    run("train a -o model --task classify")
    short_stretches(monkeypatch)
    text = "n;m\n0,5;0\n" + "1,200;0\n" * 40
    assert run("predict model -", text).out.count("small") == 41
    assert "line 43" in run("predict model -", f"{text}0.5;0\n", code=2).err


def test_svm_light_goes_to_disk_a_stretch_at_a_time(run, monkeypatch):
    Path("a").write_text(FLAT["svm-light"][1] + "# the end\n" * 20)
    train = "train a --task classify --solver lbfgs --tol 1e-9"
    run(f"{train} -o whole")
    short_stretches(monkeypatch)
    assert len(list(RowFiles(Reading()).stream("a"))) > 5
    run(f"{train} -o parts --on-disk")
    assert load("parts").objective_ == pytest.approx(load("whole").objective_)
    assert run("predict parts a").out == run("predict whole a").out
