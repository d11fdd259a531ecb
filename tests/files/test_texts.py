import itertools
import json
import warnings
from pathlib import Path

import pytest

from structlearn import files
from structlearn.errors import InputError

TARGETS = {
    **{"entities": "a.jsonl", "doccano": "a.jsonl", "prodigy": "a.jsonl.gz", "spacy": "a.json"},
    **{"label-studio": "a.json", "brat": "a", "xml": "a.xml"},
    **{"columns": "a.conll", "conllu": "a.conllu"},
}
AWKWARD = {
    "\ufeff 😀 Ann\r\nLee\t<b> & #1 |\\ \u00a0\n": [(4, 12, "PER"), (20, 21, "a-b")],
    "# antiOslo東京 -DOCSTART-": [(6, 10, "LOC"), (10, 11, "LOC"), (11, 12, "né/e")],
    "A B": [(0, 1, "X"), (2, 3, "X")],
    "a  b  c": [(2, 5, "X")],
    '"none"': [],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(examples):
    lines = (json.dumps({"text": text, "entities": spans}) for text, spans in examples.items())
    Path("in.jsonl").write_text("\n".join(lines))


def there_and_back(source, to):
    """The texts and spans, and the warnings."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        files.convert(source, TARGETS[to], to=to)
        files.convert(TARGETS[to], "back.jsonl", to="entities")
    return files.read("back.jsonl"), "\n".join(str(warning.message) for warning in caught)


@pytest.mark.parametrize("to", TARGETS)
def test_awkward_texts_come_back(to):
    write(AWKWARD)
    assert there_and_back("in.jsonl", to)[0] == (list(AWKWARD), list(AWKWARD.values()))


@pytest.mark.parametrize("to", TARGETS)
def test_what_a_format_cannot_hold_is_counted(to):
    spans = [(0, 3, "A"), (0, 1, "B"), (2, 5, "C")]
    write({"a b c": spans})
    (_, [found]), said = there_and_back("in.jsonl", to)
    n_kept = {"xml": 2, "columns": 1, "conllu": 1}.get(to, 3)
    assert found == spans[:n_kept]
    assert f"cross an earlier one ({3 - n_kept}," in said if n_kept < 3 else not said


@pytest.mark.parametrize("to", TARGETS)
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("fashion_brands/train.jsonl.gz", (1235, 527)),
        ("fashion_brands/test.jsonl.gz", (500, 238)),
        ("science_museum/label_studio.json.gz", (261, 663)),
        ("litbank/brat.tar.gz", (100, 13912)),
    ],
)
def test_real_exports_come_back(data_dir, name, sizes, to):
    texts, spans = files.read(data_dir / name)
    assert (len(texts), sum(map(len, spans))) == sizes
    if to in ("columns", "conllu"):
        spans = list(map(outermost, spans))
    assert there_and_back(data_dir / name, to)[0] == (texts, spans)


def outermost(spans):
    ends = itertools.accumulate((span[1] for span in spans), max, initial=0)
    return [span for span, end in zip(spans, ends, strict=False) if span[1] > end]


def test_columns_have_tokens_spacing_and_tags():
    write({"Ann's\ncat": [(0, 2, "PER")]})
    files.convert("in.jsonl", "out.tsv", scheme="BIOES")
    assert Path("out.tsv").read_text().replace("\t", " ").splitlines() == [
        *("An SpaceAfter=No S-PER", "n SpaceAfter=No O", "' SpaceAfter=No O"),
        *(r"s SpacesAfter=\n O", "cat _ O", ""),
    ]


def test_texts_from_columns():
    Path("a.txt").write_text("Ann B-PER\n! O\n\n# text = Hi,  Bo\nHi O\n, O\nBo B-PER\n")
    expected = ["Ann !", "Hi,  Bo"], [[(0, 3, "PER")], [(5, 7, "PER")]]
    assert files.read("a.txt", task="extract") == expected
    rows = [("1-2", "Bo's", "_"), ("1", "Bo", "NER=B-PER"), ("2", "'s", "_")]
    rows += [("3", "cat", "SpaceAfter=No"), ("4", ".", "_")]
    Path("a.conllu").write_text("".join("\t".join([a, b, *"_" * 7, c]) + "\n" for a, b, c in rows))
    found = files.read("a.conllu", task="extract", label_column="misc.NER")
    assert found == (["Bo's cat."], [[(0, 2, "PER")]])


def test_tokens_in_json_stay_tokens():
    record = {"text": "Ann!", "tokens": ["Ann", "!"], "labels": ["B-PER", "O"], "spans": []}
    Path("a.jsonl").write_text(json.dumps(record))
    assert files.read("a.jsonl") == ([["Ann", "!"]], [["B-PER", "O"]])
    assert files.read("a.jsonl", task="extract") == (["Ann!"], [[(0, 3, "PER")]])


def test_own_keys_go_along_and_a_full_folder_is_kept():
    Path("in.jsonl").write_text('{"id": 7, "text": "Ann", "label": [[0, 3, "PER"]]}')
    files.convert("in.jsonl", "out.json", to="label-studio")
    assert json.loads(Path("out.json").read_text())[0]["data"] == {"id": 7, "text": "Ann"}
    with pytest.raises(InputError, match="new or empty"):
        files.convert("in.jsonl", ".", to="brat")
