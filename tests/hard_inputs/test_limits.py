"""Past each limit in docs/limits.md, the refusal names it."""

import hashlib
import json
import struct
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from structlearn import HMM, MultilabelClassifier, SequenceTagger, limits, load
from structlearn.formats import text
from structlearn.formats.sequences import read_sequences
from structlearn.storage import container
from tests.hard_inputs.problems import FLAT, FORMS, LABELS, TOKENS, every_estimator, fitted


def test_the_manual_lists_every_limit():
    page = (Path(__file__).parent.parent.parent / "docs" / "limits.md").read_text("utf-8")
    stated = {name: value for name, value in vars(limits).items() if name.startswith("MAX_")}
    assert len(stated) > 10
    for name, value in stated.items():
        assert f"| {value:,} |" in page, name


@every_estimator("MultilabelClassifier", "StructuredPredictor")
@pytest.mark.filterwarnings("ignore:The number of unique classes")
def test_too_many_labels(form):
    with pytest.raises(ValueError, match=r"10,00\d distinct labels, and the limit is 10,000"):
        form.fit([TOKENS[2]] * 10_001, [[f"L{number}"] for number in range(10_001)])


def test_too_many_columns_of_labels():
    with pytest.raises(ValueError, match="10,001 labels, and the limit is 10,000"):
        MultilabelClassifier().fit([[1.0]], np.ones((1, 10_001)))


@every_estimator(*FLAT)
def test_too_long_a_sequence(form, monkeypatch):
    estimator = fitted(form)
    monkeypatch.setattr("structlearn.data.inputs.MAX_SEQUENCE_LENGTH", 2)
    with pytest.raises(ValueError, match="example 1 of X has length 3, and the limit is 2"):
        estimator.predict(form.X(TOKENS))
    with pytest.raises(ValueError, match="the limit is 2"):
        form.fit(TOKENS, LABELS)


def test_too_many_scores_in_one_example():
    tagger = SequenceTagger(solver="perceptron", loss="perceptron", max_iter=1)
    tagger.fit([sparse.eye(1000)], [range(1000)])
    with pytest.raises(ValueError, match=r"example 0, with 1,000 labels.*limit of 2,147,483,647"):
        tagger.predict([sparse.csr_array((2_200_000, 1000))])


@every_estimator("DependencyParser", "StructuredPredictor")
def test_dicts_nested_too_deeply(form):
    token = 1.0
    for _ in range(limits.MAX_NESTING):
        token = {"a": token}
    form.fit([[token]], [["A"]])
    with pytest.raises(ValueError, match="nest more than 16 deep"):
        form.fit([[{"a": token}]], [["A"]])


@every_estimator()
def test_a_sample_weight_that_would_overflow(form):
    X, y = form.X(TOKENS), form.y(LABELS)
    with pytest.raises(ValueError, match=r"weight\[0\] is 1e\+307, and the limit is 1e\+20"):
        form.new().fit(X, y, [1e307] * len(X))


def test_pairs_of_labels_past_memory(monkeypatch):
    monkeypatch.setattr(limits, "usable_memory", lambda: 8e9)
    with pytest.raises(ValueError, match="pairs='all' with 10,000 labels would take about"):
        MultilabelClassifier(pairs="all").fit([[1.0]], np.ones((1, 10_000)))


@pytest.mark.parametrize("estimator", [SequenceTagger, HMM])
def test_too_many_scores_are_refused_before_the_weights_are_made(estimator):
    X, y = [[["a"]] * 300_000], [[number % 9_000 for number in range(300_000)]]
    estimator().fit([X[0][:2]], [[0, 1]])
    tracemalloc.start()
    with pytest.raises(ValueError, match="example 0, with 9,000 labels, has more than the limit"):
        estimator().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"memory.max": "512"}, [512]),
        ("0::/a/b", {"a/b/memory.max": "max", "a/memory.max": "700", "c/memory.max": "1"}, [700]),
        ("5:cpu:/x\n4:memory:/docker/1\n0::/", {"memory/memory.limit_in_bytes": "900"}, [900]),
        ("0::/", {}, []),
    ],
)
def test_the_limits_of_a_container(tmp_path, groups, files, expected):
    files = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, content in (files | {"proc/self/cgroup": groups}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{content}\n")
    assert list(limits.cgroup_limits(tmp_path)) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
def test_a_containers_limit_counts(monkeypatch):
    monkeypatch.setattr(limits, "cgroup_limits", lambda root: [2**63, 10**8])
    monkeypatch.setattr(limits, "usable_memory", limits.usable_memory.__wrapped__)
    with pytest.raises(ValueError, match=r"this process may use 0\.1 GB"):
        SequenceTagger().fit([[["a"]] * 20_000], [[number % 500 for number in range(20_000)]])


def test_long_runs_of_spaces_or_digits_do_not_stall_the_readers(run):
    Path("a").write_text(" " * 10**6 + "word A\nother B\n")
    assert read_sequences("a") == ([["word", "other"]], [["A", "B"]])
    Path("a.csv").write_text(f"size,label\n1.{'1' * 10**6}x,A\nsmall,B\n")
    run("train a.csv -o model --task classify")


def test_a_line_of_json_may_have_millions_of_characters(tmp_path):
    tokens = [{"vector": [0.123456789] * 768}] * 300
    (tmp_path / "a.jsonl").write_text(json.dumps({"tokens": tokens, "labels": ["A"] * 300}))
    assert read_sequences(tmp_path / "a.jsonl") == ([tokens], [["A"] * 300])


def test_too_long_a_line(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_LINE_LENGTH", 200_000)
    (tmp_path / "a").write_text("\n".join("x" * n for n in (200_000, 200_000, 200_001)))
    with pytest.raises(ValueError, match="line 3: longer than the limit of 200,000"):
        list(text.read_lines(tmp_path / "a"))


@pytest.mark.parametrize(
    ("size", "message"), [(2**34 + 1, "the limit is 17,179,869,184"), (2**34, "GB of memory")]
)
def test_a_model_that_unpacks_to_too_much(tmp_path, monkeypatch, size, message):
    monkeypatch.setattr(limits, "usable_memory", lambda: 8e9)
    fitted(FORMS[0]).save(tmp_path / "model")
    body = bytearray((tmp_path / "model").read_bytes()[:-32])
    struct.pack_into("<Q", body, len(container.MAGIC) + 12, size)
    (tmp_path / "model").write_bytes(body + hashlib.sha256(body).digest())
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "model")
