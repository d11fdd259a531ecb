import json
import subprocess
import sys
from pathlib import Path

import pytest

import structlearn

CORPUS = "Ann B-PER\nLee I-PER\nruns O\n\nto O\nOslo B-LOC\n\n" * 3


@pytest.mark.parametrize("options", ["", "--task segment", "--loss joint"])
def test_the_commands_agree_with_the_methods(run, options):
    Path("train.txt").write_text(CORPUS)
    run(f"train train.txt -o m -q {options}")
    model = structlearn.load("m")
    assert run("inspect m --top 2 --label O").out == f"{model.inspect(2, label='O')}\n"
    assert json.loads(run("inspect m --json").out) == json.loads(
        json.dumps(model.inspect().to_dict())
    )
    expected = model.explain(["to", "Oslo"])
    assert run("explain m train.txt --example 2").out == f"example 2\n{expected}\n\n"
    lines = run("explain m - --json", stdin="\n\nAnn\n\n\nto\nOslo\n").out.splitlines()
    assert len(lines) == 2
    assert json.loads(lines[1]) == json.loads(json.dumps({"example": 2} | expected.to_dict()))


def test_rows_of_a_table(run):
    Path("t.csv").write_text("sky,heat,play\nsun,2.5,yes\nrain,1.5,no\nsun,3.5,yes\nrain,0.5,no\n")
    run("train t.csv -o m -q --task classify")
    found = json.loads(run("explain m - --json --example 2", stdin="sky,heat\nsun,3\nrain,1\n").out)
    assert found["output"] == "no"
    assert {share["feature"] for share in found["shares"]} == {"sky:rain", "heat", "(intercept)"}
    assert "t.csv has 4 examples" in run("explain m t.csv --example 5", code=2).err
    assert "Its labels are: no, yes" in run("inspect m --label maybe", code=2).err


def test_they_do_not_load_scikit_learn(run):
    Path("train.txt").write_text(CORPUS)
    run("train train.txt -o m -q")
    script = (
        "import sys; from structlearn.cli import app\n"
        "for command in ('inspect m', 'explain m train.txt'):\n"
        "    app(command.split(), standalone_mode=False)\n"
        "assert 'sklearn' not in sys.modules"
    )
    source = str(Path(structlearn.__file__).parent.parent)
    prelude = f"import sys; sys.path.insert(0, {source!r})\n"
    done = subprocess.run([sys.executable, "-c", prelude + script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "at 1 Oslo" in done.stdout
