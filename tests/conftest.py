import io
import os
import sys
import types
import warnings
from pathlib import Path

import pytest
from hypothesis import settings

from structlearn.cli import main

# No deadline: the first example of a test pays for compilation.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_dir():
    if "STRUCTLEARN_DATA" not in os.environ:
        pytest.skip("STRUCTLEARN_DATA does not name the folder of corpora")
    return Path(os.environ["STRUCTLEARN_DATA"])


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
