"""Files as people have them are read as a clean file is, or refused with advice that works."""

import json
import re
import sys
from pathlib import Path

import pytest

from structlearn import files
from structlearn.errors import InputError
from structlearn.formats import read_sequences, read_treebank
from structlearn.formats.text import _CHUNK_LENGTH, read_lines

X = [["Eva", "Berg", "left"], ["see", "Rome"]]
y = [["B-PER", "I-PER", "O"], ["O", "B-LOC"]]


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="file"):
    Path(name).write_bytes(text.encode())
    return name


def laid_out(row, before="", after="\n", header=""):
    text = header
    for s, (words, tags) in enumerate(zip(X, y, strict=True)):
        text += before.format(s=s)
        for i, (w, t) in enumerate(zip(words, tags, strict=True)):
            once = "" if i else f"Sentence: {s}"
            text += row.format(w=w, t=t, s=s, i=i, n=i + 1, once=once) + "\n"
        text += after
    return text


CLEAN = laid_out("{w}\t{t}")
READ = {
    "comment with a tab": laid_out("{w} _ _ {t}", "# id {s}\tdomain=en\n"),
    "comment as wide as a row": laid_out("{w}\t{t}", "# id {s}\tdomain=en\n"),
    "comment with spaces": laid_out("{w} _ {t}", "# id {s}\n"),
    "source": laid_out("{w}\t{t}", "#\thttp://example.org/{s}\t[2001]\t\n"),
    "id once": laid_out("{once},{w},N,{t}", after="", header="Sentence #,Word,POS,Tag\n"),
    "id once, no header": laid_out("{once},{w},N,{t}", after=""),
    "id last": laid_out("{t};{w};{s}", after="", header="labels;words;sentence_id\n"),
    "id after a row number": laid_out("{i},{s},{w},{t}", after="", header=",sent_id,token,ner\n"),
    "id once, then NA": laid_out(
        "{once},{w},{t}", after="", header="Sentence #,Word,Tag\n"
    ).replace("\n,", "\nNA,"),
    "tags before another column": laid_out(
        "{s},{w},{t},N", after="", header="sent_id,word,ne,pos\n"
    ),
    "tokens' numbers before words": laid_out(
        "{s},{n},{w},{t}", after="", header="sent_id,n,mot,tag\n"
    ),
    "id between tabs": laid_out("{s}\t{w}\t{t}", after=""),
    "a separator at the end": laid_out("{s}\t{w}\t{t}\t", after=""),
    "an empty row within an id": laid_out("{s},{w},{t}", after="").replace("0,Berg", ",,\n0,Berg"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "joined files": laid_out("{w}\t{t}", "\ufeff"),
    "plus": laid_out(
        "{n}\t{w}\tX\t{t}",
        "1-2\tboth\t_\t_\n",
        header="# global.columns = ID FORM UPOS MY:NE\n",
    ),
}


@pytest.mark.parametrize("layout", READ)
def test_read_as_the_clean_file(layout):
    assert files.read(saved(READ[layout])) == read_sequences("file") == (X, y)


@pytest.mark.parametrize("layout", READ)
def test_a_model_predicts_and_evaluates_on_it(run, layout):
    saved(READ[layout])
    run("train file -o model --l2 0.01")
    assert json.loads(run("evaluate model file --json").out)["f1"] == 1
    out = run("predict model file").out
    assert out.count("B-LOC") == (1 if layout == "plus" else 2)
    assert out.split()[0].startswith(READ[layout].strip("\ufeff").split()[0])


def test_blank_lines_part_the_sentences_of_a_numbered_document():
    text = laid_out("7\t{w}\t{t}") + laid_out("8\t{w}\t{t}")
    assert files.read(saved(text)) == (X * 2, y * 2)


def test_a_hash_after_the_comment_is_a_token():
    text = "# id 1\tdomain=en\n# _ O\n1 _ O\n\n# id 2\tdomain=en\nno _ O\n"
    assert files.read(saved(text))[0] == [["#", "1"], ["no"]]


@pytest.mark.parametrize(
    "text",
    [
        laid_out("{i}\t{w}\t{t}"),
        laid_out("{i}0\t{i}5\t{w}\t{t}"),
        laid_out("{t} {w}"),
        laid_out("{n}\t{w}\t{t}\tO", "#\thttp://example.org/{s}\t[2001]\t\n"),
    ],
)
def test_the_advice_for_misplaced_columns_works(text):
    for read in (files.read, read_sequences):
        with pytest.raises(InputError) as refusal:
            read(saved(text))
        advice = dict(re.findall(r"`(\w+)=(\d)`", str(refusal.value)))
        assert read("file", **advice) == (X, y)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Eva left\tB-PER O\nsee Rome\tO B-LOC\n", "a sentence a line"),
        ("Eva/N left/V\nsee/V Rome/N\n", "a sentence a line"),
        ("Eva went to see Rome.\n", "a sentence a line"),
        (laid_out("{s}\t{w}\t{t}", after="").replace("0", "NaN", 1), "numbers the sentences"),
        ("T1\tPER 0 3\tEva\nT2\tLOC 9 13\tRome\n", "stand apart"),
        ("".join(f"{'NV'[n % 2]} w{n}\n" for n in range(60)), "look like words"),
        ("it O\nis O\n. O\n" * 800, "one sentence of 2,400"),
        (CLEAN.replace("\n", "\n\n") * 5, "a sentence for each token"),
    ],
    ids=lambda value: value[:12],
)
def test_what_would_train_on_the_wrong_thing_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        files.read(saved(text))
    assert files.read("file", word_column=0, label_column=-1)


@pytest.mark.parametrize(
    "text",
    ["the DET\ndog NOUN\nbarks VERB\n", "1 F\n3 F\n6 L\n6 L\n" * 900, "2 CD QTY\neggs NN NAME\n"],
    ids=["all labels differ", "throws of a die", "a number first"],
)
def test_small_and_unusual_files_pass(text):
    assert files.read(saved(text))[0] == [[line.split()[0] for line in text.splitlines()]]


@pytest.mark.parametrize(
    ("text", "column"),
    [
        (laid_out("{w},{t},doc{s}", after="", header="word,tag,doc\n"), "doc"),
        (laid_out("{w}\t{t}\tdoc{s}", after="", header="word\ttag\tdoc\n"), "2"),
        (laid_out("{w},{s},{t}", after=""), "1"),
        (laid_out("{s},{w},{t}", after="", header="Satz,Wort,Klasse\n"), "0"),
    ],
)
def test_sentence_column_settles_doubt_and_is_remembered(run, text, column):
    saved(text)
    assert "--sentence-column" in run("train file -o model", code=2).err
    assert files.read("file", sentence_column=column) == (X, y)
    run(f"train file -o model --sentence-column {column}")
    assert files.read("file", model="model") == (X, y)


def test_two_likely_columns_of_labels_are_a_doubt_only_in_training(run):
    saved(laid_out("{s},{w},N,N,{t}", after="", header="sent_id,word,pos_tag,fine_tag,ne\n"))
    assert "--label-column: 'pos_tag', 'fine_tag', 'ne'" in run("train file -o model", code=2).err
    run("train file -o model --label-column ne --l2 0.01")
    out = run("predict model -", "sent_id,word,pos_tag,fine_tag\n1,see,V,V\n1,Rome,N,N\n").out
    assert out.endswith("1,Rome,N,N,B-LOC\n")


def test_naming_later_columns_does_not_hide_an_endless_sentence():
    with pytest.warns(UserWarning, match="one sentence of 2,400.*sentence_column"):
        files.read(saved("a it O\na is O\na . O\n" * 800), word_column=1)


def test_other_columns_under_the_suffix_of_conllu():
    with pytest.raises(InputError, match="file_format='columns'"):
        files.read(saved(CLEAN, "file.conllu"))
    assert files.read("file.conllu", file_format="columns") == (X, y)


@pytest.mark.parametrize("name", ["text", "mot"])
def test_plus_without_a_form(name):
    text = laid_out("{n}\t{w}\t{t}", header=f"# global.columns = id {name} ner\n")
    assert files.read(saved(text)) == (X, y)


def test_a_table_gains_a_column_and_converts(run):
    saved(READ["id once"])
    run("train file -o model --l2 0.01")
    assert run("predict model -", "Sentence #,Word\n7,see\n,Rome\n").out == (
        "Sentence #,Word,predicted\n7,see,O\n,Rome,B-LOC\n"
    )
    assert run("convert file --to columns").out == laid_out("{w}\tN\t{t}")
    assert "only read" in run("convert file --scheme BIOES", code=2).err


@pytest.mark.parametrize("separator", ["\t", " "])
def test_a_space_is_a_token(separator):
    text = "去_O\n _O\n京_B-LOC\n".replace("_", separator)
    assert files.read(saved(text)) == ([["去", " ", "京"]], [["O", "O", "B-LOC"]])


@pytest.mark.parametrize("shift", range(5))
@pytest.mark.parametrize("ending", ["\r\r\n", "\r\n", "\r", "\n\ufeff"])
def test_an_ending_across_two_chunks(ending, shift):
    first = "a" * (_CHUNK_LENGTH - shift)
    assert list(read_lines(saved(f"{first}{ending}b{ending}c"))) == [first, "b", "c"]


def test_a_label_in_misc(run):
    text = laid_out("{n}\t{w}\t_\tX\t_\t_\t0\troot\t_\tSpaceAfter=No|Tag={t}").replace("|Tag=O", "")
    assert files.read(saved(text), label_column="misc.Tag") == (X, y)
    run("train file -o model --label-column misc.Tag --l2 0.01")
    assert run("predict model -", re.sub(r"\|Tag=.*", "", text)).out == text
    assert "has tag= in" in run("train file -o model --label-column misc.tag", code=2).err


def test_plus_goes_by_the_names_of_its_fields(run):
    saved(READ["plus"])
    run("train file -o model")
    saved(laid_out("{t}\tX\t{w}\t{n}", header="# global.columns = MY:NE UPOS FORM ID\n"), "other")
    assert files.read("other", model="model") == (X, y)
    with pytest.raises(InputError, match="must start id form"):
        read_treebank("other")


def test_minus_100_is_an_unknown_label(run):
    saved('{"tokens": ["[CLS]", "Ev", "##a", "left"], "labels": [-100, 1, -100, 0]}\n')
    assert files.read("file")[1] == read_sequences("file")[1] == [[None, 1, None, 0]]
    assert files.read("file", label_names="O,B-PER")[1] == [[None, "B-PER", None, "O"]]
    assert "2 labels; 2 tokens with no label" in run("train file -o model").err
    assert json.loads(run("evaluate model file --json").out)["tokens"] == 2
    run("convert file named.jsonl --label-names O,B-PER")
    assert files.read("named.jsonl")[1] == [[None, "B-PER", None, "O"]]
    for command in ("convert file --to columns", "predict model file --given"):
        assert "line 1: this sentence has a token whose label" in run(command, code=2).err


NAMES = ["O", "B-PER", "I-PER", "B-LOC"]
CLASSES = {"names": NAMES, "_type": "ClassLabel"}


def parquet(columns, features):
    pyarrow, module = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    module.write_table(pyarrow.table(columns, metadata=metadata), "data.parquet")
    return "data.parquet"


@pytest.mark.parametrize("feature", [{"feature": CLASSES, "_type": "List"}, [CLASSES]])
def test_parquet_with_its_names(run, feature):
    numbers = [list(map(NAMES.index, tags)) for tags in y]
    path = parquet({"tokens": X, "ner_tags": numbers}, {"ner_tags": feature})
    assert files.read(path) == (X, y)
    run(f"train {path} -o model --l2 0.01")
    lines = run(f"predict model {path}").out.splitlines()
    assert [json.loads(line)["predicted"] for line in lines] == y
    parquet({"tokens": X[1:], "ner_tags": [[-100, 3]]}, {"ner_tags": feature})
    assert files.read(path)[1] == [[None, "B-LOC"]]


def test_parquet_with_a_token_a_row(run):
    columns = {"word": [*X[0], *X[1]], "tag": [*y[0], *y[1]]}
    assert files.read(parquet(columns | {"sentence_id": [7, 7, 7, 8, 8]}, {})) == (X, y)
    path = parquet(columns | {"doc": list("aaabb")}, {})
    assert "--sentence-column" in run(f"train {path} -o model", code=2).err
    run(f"train {path} -o model --sentence-column doc")
    assert files.read(path, model="model") == (X, y)


def test_parquet_as_a_table():
    texts = ['a "b",\nc', "d"]
    path = parquet({"text": texts, "label": [1, 3]}, {"label": CLASSES})
    assert files.read(path, task="classify", word_column="text") == (texts, ["B-PER", "B-LOC"])


def test_parquet_that_cannot_be_read(monkeypatch):
    pytest.importorskip("pyarrow")
    with pytest.raises(InputError, match="not Parquet"):
        files.read(saved(CLEAN, "data.parquet"))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r"structlearn\[parquet\]"):
        files.read("data.parquet")


def test_a_colon_without_a_number_is_part_of_the_name():
    saved("A\turl=http://a\nB\turl=http://b:0.5\tw:x\n")
    assert files.read("file", file_format="crfsuite")[0] == [
        [["url=http://a"], {"url=http://b": 0.5, "w:x": 1}]
    ]


def test_a_cost_is_a_weight():
    saved("1 cost:100 1:1\n-1 2:1 # cost:3\n")
    assert files.read("file", task="classify", return_weights=True)[2] == [100, 1]
    with pytest.raises(InputError, match="line 1: cost"):
        files.read(saved("1 cost:-1 1:1\n"), task="classify")


@pytest.mark.parametrize("task", ["tag", "segment"])
@pytest.mark.parametrize("stray", ["B-PER,", "0", "Paris", "O."])
def test_a_stray_label_is_named_by_its_line(task, stray):
    with pytest.raises(InputError, match=f"line 8: .*'{stray}' at token 2"):
        files.read(saved(f"{CLEAN}in\tO\nit\t{stray}\n"), task=task)


def test_a_common_label_among_tags_gets_a_warning():
    with pytest.warns(UserWarning, match="line 8: .*'X'"):
        assert files.read(saved(CLEAN + "##s\tX\n" * 5))[1][2] == ["X"] * 5
