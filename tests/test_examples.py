"""Every script in examples/ is run as a user would run it."""

import http.client
import json
import re
import runpy
import sys
import threading
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from PIL import Image

from tests.toy_texts import labelled_texts
from tests.toy_treebank import treebank

SCRIPTS = sorted((Path(__file__).parent.parent / "examples").glob("*.py"))
SCRIPTS = [path for path in SCRIPTS if path.name != "network_tagger.py"]  # See tests/pretrained.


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


def entity_service(run):
    texts, spans = labelled_texts(60)
    records = ({"text": text, "label": own} for text, own in zip(texts, spans, strict=True))
    Path("export.jsonl").write_text("\n".join(map(json.dumps, records)))
    answers = []

    def serve_one(server):
        (thread := threading.Thread(target=server.handle_request)).start()
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("POST", "/", texts[0].encode())
        answers.extend(json.load(connection.getresponse()))
        thread.join()

    with mock.patch("http.server.ThreadingHTTPServer.serve_forever", serve_one):
        assert "extractor: F1 100" in run("export.jsonl", "0")
    assert [tuple(entity[:3]) for entity in answers] == spans[0]


def raw_text_parser(run):
    for seed, name in enumerate(("train.conllu", "test.conllu")):
        Path(name).write_text(treebank(50, seed))
    printed = run("train.conllu", "test.conllu", "Dogs see cats.")
    assert "las: F1 100" in printed
    assert "root: see VERB\n  nsubj: Dogs NOUN\n" in printed


def changes(printed):
    assert Path("picture.png").read_bytes().startswith(b"\x89PNG")
    return [int(count) for count in re.findall(r"(\d+) changes", printed)]


def sensor_states(run):
    readings = np.random.default_rng(0).normal(np.repeat([20, 22, 20, 22], 100), 0.7)
    np.savetxt(
        "readings.csv", np.column_stack([readings] * 2), delimiter=",", header="T,U", comments=""
    )
    clusters, hmm = changes(run("readings.csv", "2", "T", "picture.png"))
    assert hmm == 3 < clusters / 10


def image_regions(run):
    image, strokes = np.random.default_rng(0).normal(100, 30, (2, 30, 30, 3))
    image[:, 15:] += 50
    strokes[:], strokes[:, 3:5, 0], strokes[:, 25:27, 2] = 0, 255, 255
    for name, array in (("image.png", image), ("strokes.png", strokes)):
        Image.fromarray(array.clip(0, 255).astype(np.uint8)).save(name)
    alone, graph = changes(run("image.png", "strokes.png", "picture.png"))
    assert 30 <= graph < alone / 2


CHECKS = {
    f"{check.__name__}.py": check
    for check in (entity_service, image_regions, laser_scans, raw_text_parser, sensor_states)
}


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
