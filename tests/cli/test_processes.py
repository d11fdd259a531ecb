"""What only a process of its own can show."""

import itertools
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from structlearn import SequenceTagger, load
from structlearn.storage.container import MAGIC
from tests.toy import tagged_words

COMMAND = [sys.executable, "-m", "structlearn"]


@pytest.fixture
def folder(tmp_path):
    X, y = tagged_words(3000, n_labels=20)
    blocks = ("\n".join(map(" ".join, zip(*pair, strict=True))) for pair in zip(X, y, strict=True))
    (tmp_path / "train").write_text("\n\n".join(blocks))
    return tmp_path


def run(folder, arguments, **environment):
    command = [*COMMAND, *arguments.split()]
    return subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )


def test_a_second_process_compiles_nothing_and_predicts_without_scikit_learn(folder):
    for arguments in ("train train -o model --tol 0.1", "predict model train"):
        run(folder, arguments)
        second = run(folder, arguments, PYTHONPROFILEIMPORTTIME="1")
        assert "structlearn: compiling" not in second.stderr
    assert "sklearn" not in second.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("command", ["train", "tune --cv 2"])
@pytest.mark.parametrize("fault", ["full", "closed", "unread"])
def test_the_model_is_saved_when_messages_cannot_be_written(tmp_path, command, fault):
    (tmp_path / "train").write_text("a A\nb B\n\n" * 10)
    reader, writer = os.pipe()
    os.close(reader)
    with Path("/dev/full").open("wb") as full, os.fdopen(writer, "wb") as unread:
        done = subprocess.run(
            [*COMMAND, *command.split(), "train", "-o", "model"],
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            stderr=full if fault == "full" else unread,
            preexec_fn=lambda: os.close(2) if fault == "closed" else None,
            check=True,
        )
    assert b"Saved" not in done.stdout
    assert load(tmp_path / "model").predict([["a", "b"]]) == [["A", "B"]]


def test_help_imports_nothing_heavy(folder):
    assert "numpy" not in run(folder, "--help", PYTHONPROFILEIMPORTTIME="1").stderr


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_keeps_the_weights_so_far_and_the_previous_model(folder, number):
    (folder / "model").write_bytes(MAGIC + b"previous")
    arguments = "train train -o model --l2 0.0001 --tol 0 --max-iter 1000000"
    with subprocess.Popen(
        [*COMMAND, *arguments.split()],
        cwd=folder,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("iteration"))
        process.send_signal(number)
        assert "model.interrupted" in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert (folder / "model").read_bytes() == MAGIC + b"previous"
    assert load(folder / "model.interrupted").score(*tagged_words(50, 20, seed=1)) > 0.3


@pytest.mark.skipif(os.name != "posix", reason="sends a POSIX signal")
def test_a_killed_run_resumes_to_the_same_weights(folder):
    arguments = "train train -o model --solver lbfgs --tol 0 --max-iter 30 --checkpoint c --resume"
    command = [*COMMAND, *arguments.split()]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as process:
        lines = itertools.takewhile(lambda line: "iteration 1," not in line, process.stderr)
        assert "training starts afresh" in "".join(lines)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    assert not (folder / "model").exists()
    log = run(folder, arguments).stderr
    assert "Resuming from c." in log
    assert "iteration 1," not in log
    with pytest.warns(UserWarning, match="max_iter"):
        unbroken = SequenceTagger(solver="lbfgs", tol=0, max_iter=30).fit(
            *tagged_words(3000, n_labels=20)
        )
    assert load(folder / "model").objective_ == unbroken.objective_
