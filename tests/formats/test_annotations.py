import json
import re
import tarfile
import warnings
import zipfile
from pathlib import Path

import pytest

from structlearn.errors import InputError
from structlearn.formats import read_annotations, text

TEXT, SPANS = "Ask Ann Lee in Oslo.", [(4, 11, "PER"), (15, 19, "LOC")]
OBJECTS = [{"start": a, "end": b, "label": x} for a, b, x in SPANS]
OFFSETS = [{"start_offset": a, "end_offset": b, "label": x} for a, b, x in SPANS]
VALUES = [{"start": a, "end": b, "text": TEXT[a:b], "labels": [x]} for a, b, x in SPANS]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(path, **options):
    """The texts, their spans, and all warnings in one string."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        texts, spans = read_annotations(path, **options)
    return texts, spans, "\n".join(str(warning.message) for warning in caught)


def read_json(*records, **options):
    Path("in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return read("in.jsonl", **options)


def read_brat(content, standoff):
    Path("a.txt").write_bytes(content.encode())
    Path("a.ann").write_bytes(standoff.encode())
    return read("a.ann")


def annotation(values, **keys):
    control = {"from_name": "ner", "to_name": "body", "type": "labels"}
    return {"result": [control | {"value": value} for value in values], **keys}


@pytest.mark.parametrize("as_array", [False, True])
@pytest.mark.parametrize(
    "record",
    [
        {"id": 1, "text": TEXT, "label": SPANS, "Comments": []},
        {"text": TEXT, "labels": SPANS},
        {"data": TEXT, "label": SPANS},
        {"text": TEXT, "entities": OFFSETS, "relations": []},
        {
            "text": TEXT,
            "annotations": [x | {"label": 7, "label_name": x["label"]} for x in OFFSETS],
        },
        {"text": TEXT, "spans": OBJECTS, "answer": "accept", "tokens": [{"start": 0}]},
        {"text": TEXT, "ents": OBJECTS, "tokens": [], "spans": {}},
        {"text": TEXT, "spans": {"sc": OBJECTS}},
        {"text": TEXT, "entities": OBJECTS[::-1]},
        [TEXT, {"entities": SPANS}],
        {"classes": ["PER", "LOC"], "annotations": [[TEXT, {"entities": SPANS}]]},
        {"data": {"text": TEXT}, "completions": [annotation(VALUES)]},
        {"data": {"text": "A title", "story": TEXT}, "annotations": [annotation(VALUES)]},
        {"story": TEXT, "url": "x", "ner": VALUES, "annotator": "me", "created_at": "2024"},
    ],
)
def test_each_json_layout(record, as_array, monkeypatch):
    monkeypatch.setattr(text, "_CHUNK_LENGTH", 7)
    content = json.dumps([record] * 2, indent=1) if as_array else f"{json.dumps(record)}\n" * 2
    Path("in").write_bytes(("\ufeff" + content).replace("\n", "\r\n").encode())
    assert read("in") == ([TEXT] * 2, [SPANS] * 2, "")


@pytest.mark.parametrize(
    ("start", "unit"),
    [(7, ""), (9, "UTF-16"), (6, "characters, with one for CRLF"), (8, "UTF-16, with one")],
)
def test_the_unit_follows_from_quotes_or_else_from_words(start, unit):
    content = "😀😀 a\r\n Ann went home"
    value = {"start": start, "end": start + 3, "text": "Ann", "labels": ["PER"]}
    for texts, spans, said in (
        read_json({"data": {"text": content}, "annotations": [annotation([value])]}),
        read_json({"text": content, "label": [[start, start + 3, "PER"]]}),
        read_brat(content, f"T1\tPER {start} {start + 3}\tAnn\r\n"),
    ):
        assert (texts, spans) == ([content], [[(7, 10, "PER")]])
        assert unit in said if unit else not said


def test_where_words_cannot_tell_each_tool_has_its_own_unit():
    content, spans = "😀東京都に行く", [[2, 4, "LOC"]]
    assert read_json({"text": content, "label": spans})[1] == [[(1, 3, "LOC")]]
    assert read_json([content, {"entities": spans}])[1] == [[(2, 4, "LOC")]]


def test_prodigys_answers_and_repeats():
    def example(spans, answer="accept", content=TEXT):
        return {"text": content, "_input_hash": len(content), "spans": spans, "answer": answer}

    texts, spans, said = read_json(
        example([OBJECTS[1], OBJECTS[0] | {"end": 7}]),
        example([OBJECTS[0] | {"label": "ORG"}], "reject"),
        example([], "ignore", "Skipped"),
        {"text": "None", "_input_hash": 1, "answer": "accept"},
        example([OBJECTS[0], {"start": 0, "end": 3, "label": "PER", "answer": "reject"}]),
    )
    assert (texts, spans) == ([TEXT, "None"], [SPANS, []])
    for part in ("'reject' (1, at line 2", "'ignore' (1", "not accepted (1", "overlaps (1"):
        assert part in said


def test_label_studios_annotations():
    def task(*annotations, **keys):
        return {"data": {"body": TEXT}, "annotations": annotations, **keys}

    related = annotation(VALUES)
    related["result"].append({"type": "relation", "from_id": "a", "to_id": "b"})
    _, spans, said = read_json(
        task(predictions=[annotation(VALUES)]),
        task(annotation([], was_cancelled=True)),
        task(annotation(VALUES, updated_at="2024-02"), annotation([], updated_at="2024-01")),
        task(annotation(VALUES, ground_truth=True), annotation([])),
        task(annotation([])),
        task(related),
        task(annotation([VALUES[0] | {"text": "Bob"}])),
    )
    assert spans == [SPANS, SPANS, [], SPANS]
    for part in ("no annotation (2", "cancelled annotations (1", "several (2", "'relation' (1"):
        assert part in said
    assert "line 7, where 4 to 11 is 'Ann Lee', not 'Bob'" in said


def test_json_min_has_a_record_for_each_annotation():
    one = {"text": TEXT, "id": 1}
    _, spans, said = read_json(
        one | {"annotation_id": 1, "label": VALUES[:1]},
        one | {"annotation_id": 2, "label": VALUES},
        one | {"id": 2, "annotation_id": 3},
        one | {"id": 3, "annotation_id": None},
    )
    assert spans == [SPANS, []]
    assert "several (1" in said
    assert "no annotation (1" in said


def test_brats_other_lines_and_fragments():
    standoff = (
        "T1\tPER 0 3;5 8\tAnn Lee\nT2\tORG 12 15;24 28\tBig Corp\nR1\tAt Arg1:T1 Arg2:T2\n"
        "A1\tSure T1\n#1\tAnnotatorNotes T1\thm\n"
    )
    _, spans, said = read_brat("Ann\r\nLee of Big and Top Corp", standoff)
    assert spans == [[(0, 8, "PER"), (12, 15, "ORG"), (24, 28, "ORG")]]
    for part in ("relations (1", "attributes (1", "notes (1", "discontinuous spans (1"):
        assert part in said


def test_brats_folders_and_archives():
    content = {
        "b/2.txt": "None",
        "b/2.ann": "",
        "b/1.txt": TEXT,
        "b/3.txt": "New",
        "b/._1.ann": "?",
    }
    content["b/1.ann"] = "T1\tLOC 15 19\tOslo\nT2\tPER 4 11\tAnn Lee"
    Path("b").mkdir()
    with tarfile.open("b.tar.gz", "w:gz") as tar, zipfile.ZipFile("b.zip", "w") as archive:
        for name, own in content.items():
            Path(name).write_text(own)
            tar.add(name)
            archive.write(name)
    for path in ("b", "b.tar.gz", "b.zip"):
        texts, spans, said = read(path)
        assert (texts, spans) == ([TEXT, "None"], [SPANS, []])
        assert "no .ann file (1" in said
    assert read("b/1.txt") == ([TEXT], [SPANS], "")
    Path("b/1.txt").unlink()
    with pytest.raises(InputError, match=r"no \.txt file beside"):
        read("b")


def test_parserators_words_become_spans():
    Path("in.xml").write_text(
        "<All>\n <A><No>1</No> <St>Elm</St> <St>&amp;</St> <St>Oak</St></A>\n"
        " <A>\n  <No>2</No>\n  <St>Ash</St>\n </A>\n <A>at <St>A</St> <St>B</St></A></All>"
    )
    texts, spans, said = read("in.xml")
    assert texts == ["1 Elm & Oak", "2 Ash", "at A B"]
    assert spans[0] == [(0, 1, "No"), (2, 11, "St")]
    assert spans[2] == [(3, 4, "St"), (5, 6, "St")]
    assert "(2, first at line 2)" in said


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", '<!DOCTYPE a [<!ENTITY b "c">]><a><t>&b;</t></a>', "DOCTYPE"),
        ("a.xml", "<a>\n<t>x</a>", "line 2: this is not XML"),
        ("a.xml", "<a>Ask <P>Ann</P></a>", "directly in the root"),
        ("a.json", '[{"text": "a", "label": []},\n{"text": "b", "label": []}', "cut short"),
        ("a.json", '{"text": "a", "label": []}\n{"text": b}\n', "line 2: this is not JSON"),
        ("a.json", '{"text": "a", "label": [[0, 5, "X"]]}', "does not lie within"),
        ("a.json", '{"text": "abc", "label": [[2, 1, "X"]]}', "reversed"),
        ("a.json", '{"text": "abc", "spans": [{"start": 0, "end": 1}]}', "is no span"),
        ("a.json", '{"a": "x", "b": "y", "label": []}', "`word_column=`"),
        ("a.json", '{"id": "x", "text": null, "label": []}', "must hold a text"),
        ("a.json", '{"text": "a"}', "no annotated text"),
        ("a.json", '{"text": "a", "tokens": ["a"], "labels": ["O"]}', "not an export"),
        ("a.zip", "no", "is no archive"),
    ],
)
def test_bad_files(name, content, message):
    Path(name).write_text(content)
    with pytest.raises(InputError, match=re.escape(message)):
        read(name)
