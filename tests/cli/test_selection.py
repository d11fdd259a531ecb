import json
import shutil

import pytest

from structlearn import SequenceTagger, load
from structlearn.storage.container import MAGIC
from tests.toy import tagged_words


@pytest.fixture(autouse=True)
def files(tmp_path):
    for seed, name in enumerate(("train", "dev", "test")):
        pairs = [
            list(zip(*pair, strict=True)) for pair in zip(*tagged_words(seed=seed), strict=True)
        ]
        blocks = ("\n".join(map(" ".join, sentence)) for sentence in pairs)
        (tmp_path / name).write_text("\n\n".join(blocks))
        rows = (f"{word},{word[-1]}x,{label}" for sentence in pairs for word, label in sentence)
        (tmp_path / f"{name}.csv").write_text("\n".join(["word,end,label", *rows]))


def test_tune_saves_a_model_that_scores_as_it_said(run):
    options = "--dev dev --l1 0 --l2 0.1,100 --all-pairs --min-count 2 --tol 1e-8 -o model --json"
    tuned = json.loads(run(f"tune train {options}").out)
    assert [step["l2"] for step in tuned["path"]] == [100, 0.1]
    assert json.loads(run("evaluate model dev --json").out)["accuracy"] == tuned["score"]
    model = load("model")
    assert (model.l2, model.all_pairs, model.min_count) == (tuned["params"]["l2"], True, 2)


def test_tune_prints_the_options_for_train(run):
    result = run("tune train --loss perceptron --cv 2 -q")
    assert "Best on 2 folds of the training set: --max-iter " in result.out
    assert not result.err


def test_tune_classifies(run):
    run("tune train.csv --task classify --cv 0.3 -o model")
    assert json.loads(run("evaluate model test.csv --json").out)["accuracy"] > 0.8


def test_scoring_and_groups_reach_every_command(run, tmp_path):
    (tmp_path / "groups").write_text(
        "".join(f"text {n % 3}\n" for n in range(len(tagged_words()[0])))
    )
    assert "Exact match on dev: " in run("train train -o model --dev dev --scoring exact_match").err
    out = run("tune train --loss joint --cv 3 --groups groups --scoring balanced_accuracy").out
    assert "(balanced accuracy " in out
    options = "--task classify --families log,tree --scoring f1_macro"
    out = run(f"compare train.csv --test test.csv {options}").out
    assert "Its test f1_macro score is 0." in " ".join(out.split())


def test_ctrl_c_keeps_the_best_model_so_far_and_the_previous_one(run, monkeypatch, tmp_path):
    fit = SequenceTagger.fit

    def interrupted(self, X, y):
        fit(self, X, y)
        if self.l2 < 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(SequenceTagger, "fit", interrupted)
    (tmp_path / "model").write_bytes(MAGIC + b"previous")
    assert "model.interrupted" in run("tune train --dev dev --l2 2,0.5 -o model", code=130).err
    assert (tmp_path / "model").read_bytes() == MAGIC + b"previous"
    assert load("model.interrupted").l2_ == 2


def test_compare_prints_a_table_and_writes_the_report(run, tmp_path):
    out = run("compare train --test test --families log,softmax-margin --report page.html").out
    assert [line.split()[0] for line in out.splitlines()[3:5]] == ["log", "softmax_margin"]
    assert max(map(len, out.splitlines())) <= 80
    assert "Best on 20% of the training set" in out
    assert "Learning curves" in (tmp_path / "page.html").read_text(encoding="utf-8")


def test_compare_gives_fractions_for_every_flat_family(run):
    out = run("compare train.csv --test test.csv --dev dev.csv --task classify --json").out
    content = json.loads(out)
    assert len(content["families"]) == 7
    assert content["families"][content["best"]]["p_value"] is None
    for family in content["families"].values():
        assert 0.7 < family["interval"][0] < family["test_score"] < family["interval"][1] < 1


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("tune train --l2 1;2", "--l2 must be"),
        ("tune train --scoring las", "scoring must be"),
        ("train train -o model --scoring f1", "needs --dev"),
        ("compare train --test test --groups dev", "groups must have"),
        ("tune train --cv 1", "cv must be"),
        ("tune train --cv nan", "cv must be"),
        ("tune train --cv 3 --dev dev", "give one"),
        ("tune train --loss perceptron --l2 1", "no penalty"),
        ("tune train --dev dev -o dev", "would destroy"),
        ("tune train -o missing/model", "does not exist"),
        ("compare train --test test --dev ./test", "dev set is the test set"),
        ("compare train --test test --dev copy", "dev set is the test set"),
        ("compare train --test test --report test", "would destroy"),
        ("compare train --test test --families crf", "must be one of"),
        ("compare - --test -", "standard input"),
        ("compare train --test missing", "missing"),
    ],
)
def test_a_mistake_is_one_line(run, command, message):
    shutil.copy("test", "copy")
    result = run(f"{command} -q", code=2)
    assert message in result.err
    assert (result.out, result.err.count("\n")) == ("", 1)


def test_tune_has_no_option_for_test_data(run):
    assert "No such option" in run("tune train --test test", code=2).err
