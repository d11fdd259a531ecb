"""What commands write: never over another kind of file, with LF, and as text to a terminal."""

import io
import sys
from pathlib import Path

import pytest

from structlearn.cli import main

CORPUS = "a\tX\nb\t\x1b[2J\n\n" * 6


@pytest.fixture
def trained(run):
    Path("corpus").write_text(CORPUS)
    run("train corpus -o model")


@pytest.mark.parametrize(
    "command",
    [
        "train corpus -o other.csv",
        "tune corpus -o other.csv",
        "compare corpus --test corpus --report other.csv",
        "convert model other.csv",
    ],
)
def test_another_kind_of_file_is_kept(run, trained, command):
    Path("other.csv").write_text("a,b\n")
    assert "not replaced" in run(command, code=2).err
    assert Path("other.csv").read_text() == "a,b\n"


def test_a_model_or_an_empty_file_is_replaced_only_by_a_model(run, trained):
    Path("empty").touch()
    run("train corpus -o empty")
    run("train corpus -o model")
    assert "not replaced" in run("convert corpus model --to jsonl", code=2).err


@pytest.mark.parametrize("command", ["predict model corpus", "convert corpus --to columns"])
@pytest.mark.parametrize("is_terminal", [False, True])
def test_lines_end_in_lf_and_a_terminal_gets_text(trained, monkeypatch, command, is_terminal):
    written = io.BytesIO()
    as_on_windows = io.TextIOWrapper(written, newline="\r\n")
    monkeypatch.setattr(as_on_windows, "isatty", lambda: is_terminal, raising=False)
    monkeypatch.setattr(sys, "argv", ["structlearn", *command.split()])
    monkeypatch.setattr(sys, "stdout", as_on_windows)
    with pytest.raises(SystemExit):
        main()
    assert written.getvalue().endswith(b"\t\\x1b[2J\n\n" if is_terminal else b"\t\x1b[2J\n\n")


@pytest.mark.parametrize("command", ["inspect", "explain {} corpus", "evaluate {} corpus"])
def test_reports_spell_out_control_characters(run, trained, command):
    out = run(command.format("model") if "{" in command else f"{command} model").out
    assert "\x1b" not in out
    assert "\\x1b[2J" in out
