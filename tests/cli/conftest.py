import io
import sys
import types
import warnings

import pytest

from structlearn.cli import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run a command line in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(command, stdin="", code=0):
        monkeypatch.setattr(sys, "argv", ["structlearn", *command.split()])
        monkeypatch.setattr(
            sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin.encode())))
        )
        with warnings.catch_warnings():
            warnings.simplefilter("always")
            with pytest.raises(SystemExit) as stop:
                main()
        out, err = capsys.readouterr()
        assert stop.value.code == code, err
        return types.SimpleNamespace(out=out, err=err)

    return run
