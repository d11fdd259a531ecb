"""Saving, interrupts, threads and other processes, for every estimator and command."""

import copy
import os
import pickle
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from structlearn import load
from tests.hard_inputs.problems import (
    FORMS,
    LABELS,
    TOKENS,
    every_estimator,
    fitted,
    predicts,
)

posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and signals")


@pytest.mark.parametrize("command", ["predict {} a", "evaluate {} a", "inspect {}", "explain {} a"])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "is empty"),
        (lambda data: data[:-9], "is damaged"),
        (lambda data: data[:40] + bytes([data[40] ^ 1]) + data[41:], "is damaged"),
        (lambda data: pickle.dumps({}), "not a structlearn model"),
    ],
    ids=["empty", "cut short", "altered", "foreign"],
)
def test_every_command_refuses_a_bad_model_file(run, command, spoil, message):
    fitted(FORMS[0]).save("model")
    Path("model").write_bytes(spoil(Path("model").read_bytes()))
    Path("a").write_text("word A\n")
    assert message in run(command.format("model"), code=2).err


WRITING = ["train a -o {}", "tune a -o {}", "compare a --test a --report {}", "convert a {}.jsonl"]


@pytest.mark.parametrize("command", WRITING)
def test_a_missing_output_folder_is_refused_before_the_data_is_read(run, command):
    Path("a").write_bytes(b"\0")
    assert "folder missing does not exist" in run(command.format("missing/out"), code=2).err


@pytest.mark.parametrize("command", WRITING)
def test_a_read_only_output_folder_is_refused_before_the_data_is_read(run, command, monkeypatch):
    def refuse(*_, **__):  # The superuser may write anywhere, whatever a folder's mode.
        raise PermissionError(13, "Permission denied")

    Path("a").write_bytes(b"\0")
    monkeypatch.setattr(Path, "touch", refuse)
    assert "Permission denied" in run(command.format("out"), code=2).err


def in_a_fork(work):
    """The child's exit code: 0 if `work` returns true, or minus the signal that ended it."""
    if (child := os.fork()) == 0:
        try:
            os._exit(not work())
        finally:
            os._exit(1)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


@posix
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_kill_while_saving_leaves_the_previous_model_whole(tmp_path):
    def killed():
        os.fsync = lambda _: os.kill(os.getpid(), 9)
        other.save(tmp_path / "model")

    fitted(FORMS[0]).save(tmp_path / "model")
    other = fitted(FORMS[1])
    assert in_a_fork(killed) == -9
    assert type(load(tmp_path / "model")) is type(fitted(FORMS[0]))


@every_estimator("NaiveBayes")
def test_ctrl_c_keeps_the_weights_so_far(form):
    def interrupt(entry):
        raise KeyboardInterrupt

    estimator = form.new(verbose=interrupt)
    with pytest.raises(KeyboardInterrupt):
        estimator.fit(form.X(TOKENS), form.y(LABELS))
    assert estimator._model.weights.any()
    assert len(estimator.predict(form.X(TOKENS))) == len(form.y(LABELS))


@every_estimator()
def test_threads_and_copies_agree_and_leave_no_temporary_files(form, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    shared = fitted(form)
    estimators = [*[shared] * 8, copy.deepcopy(shared), pickle.loads(pickle.dumps(shared))]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda own: predicts(own, form, TOKENS, LABELS), estimators))
    assert not list(tmp_path.iterdir())


@posix
@every_estimator()
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fork_after_use_predicts_and_trains(form, monkeypatch):
    def works():
        estimators = (fitted(form), form.fit(TOKENS, LABELS))
        return all(predicts(own, form, TOKENS, LABELS) for own in estimators)

    if form.name != "StructuredPredictor":
        monkeypatch.setattr("structlearn.objective.team._OPERATIONS_PER_THREAD", 1)
    assert works()
    assert in_a_fork(works) == 0


def test_a_pickle_in_another_process_agrees():
    script = (
        "import pickle, sys; from tests.hard_inputs.problems import *\n"
        "for form, estimator in zip(FORMS, pickle.load(sys.stdin.buffer), strict=True):\n"
        "    assert predicts(estimator, form, TOKENS, LABELS), form.name"
    )
    pickled = pickle.dumps(list(map(fitted, FORMS)))
    root = Path(__file__).parent.parent.parent
    subprocess.run([sys.executable, "-c", script], input=pickled, cwd=root, check=True)
