import json
from pathlib import Path

import pytest

from structlearn import load

LEVELS = [("A", 9.5), ("A", 10.5), ("B", 19.5), ("B", 20.5), ("A", 10.25), ("B", 20.25)]
FILES = {
    "levels.csv --task classify": "level,room,label\n"
    + "".join(f"{level},x,{label}\n" for label, level in LEVELS),
    "levels.jsonl": json.dumps(
        {"tokens": [{"level": level} for _, level in LEVELS], "tags": [tag for tag, _ in LEVELS]}
    ),
}


@pytest.mark.parametrize("file", FILES)
def test_numbers_in_a_file_are_measurements(run, file):
    name = file.split()[0]
    Path(name).write_text(FILES[file])
    run(f"train {file} -o model --loss joint")
    assert load("model").distribution_ == "gaussian"
    assert json.loads(run(f"evaluate model {name} --json").out)["accuracy"] == 1
    assert "z(level)^2" in run("inspect model").out
    assert "z(level)^2" in run(f"explain model {name}").out
