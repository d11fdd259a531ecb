"""Every script in examples/ is run as a user would run it."""

import re
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest

SCRIPTS = sorted((Path(__file__).parent.parent / "examples").glob("[!_]*.py"))


def write_scan(path, seed, n=200):
    """Flat ground, a roof above it, and scattered foliage that gives several echoes."""
    rng = np.random.default_rng(seed)
    label = rng.choice([1, 2, 6], n)
    foliage = label == 1
    height = np.where(foliage, rng.uniform(2, 6, n), 9.0 * (label == 6)) + rng.normal(0, 0.02, n)
    columns = [*rng.uniform(0, 39, (2, n)), height, 20 * label, np.ones(n), 1 + foliage, label]
    header = "x,y,z,intensity,return_number,number_of_returns,label"
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="")
    return path


def laser_scans(run):
    printed = run(write_scan("train.csv.gz", 0), write_scan("test.csv.gz", 1), "picture.png")
    accuracies = dict(re.findall(r"(.+): accuracy ([\d.]+)", printed))
    assert list(accuracies) == ["SVM", "voted SVM", "network"]
    assert min(map(float, accuracies.values())) > 80
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")


CHECKS = {"laser_scans.py": laser_scans}


# On so few points, the weakest penalty that a script tries is slow to converge.
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.name)
def test_the_script_runs(script, tmp_path, monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", [str(script), *arguments])
        runpy.run_path(str(script), run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    CHECKS[script.name](run)


def test_a_scan_is_read_as_a_spreadsheet_saves_it_and_loses_no_row(tmp_path):
    read_scan = runpy.run_path(str(SCRIPTS[0].with_name("laser_scans.py")))["read_scan"]
    clean, saved = write_scan(tmp_path / "clean.csv", 0, 30), tmp_path / "saved.csv"
    text = "Tile 7\n\n" + clean.read_text().upper().replace(",", ";").replace(".", ",")
    saved.write_text(text)
    np.testing.assert_array_equal(read_scan(saved)[1].nodes, read_scan(clean)[1].nodes)
    saved.write_text(text + "#DIV/0!;1;1;1;1;1;1\n")
    with pytest.raises(ValueError, match="line 34: column 'X' holds '#DIV/0!'"):
        read_scan(saved)
