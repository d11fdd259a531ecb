import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

import structlearn

FRUIT = "size,Label,hue\n" + "0.5,B,red\n1.25,B,?\n8.5,I,green\n9,I,green\n" * 3
NEWS = 'sport\t"late goal wins\nmoney\tbank rates rise"\nsport\tgoal, goal\nmoney\tbank shares\n'
SPARSE = "# two classes\n+1 qid:1 1:1 # first\n-1 4000000000:1\n1.0 1:2\n-1 4000000000:2\n"


@pytest.fixture
def train(run):
    def train(text, options="", code=0):
        Path("train").write_text(text)
        return run(f"train train -o model --task classify {options}", code=code)

    return train


def test_a_table(run, train):
    summary = "12 examples, 2 labels in column 'Label', 1 numeric and 1 categorical columns"
    assert summary in train(FRUIT, "--dev train").err
    assert run("predict model -", stdin="size,hue\n9,green").out == (
        "size,hue,predicted\n9,green,I\n"
    )
    assert run("predict model -", stdin="Fruit\nHUE;id;Size\nred;7;0,5\n\nblue;8;12").out == (
        "Fruit\nHUE;id;Size;predicted\nred;7;0,5;B\n\nblue;8;12;I\n"
    )
    assert run("predict model -", stdin="size,hue").out == "size,hue,predicted\n"
    assert run("predict model -", stdin="").out == ""


def test_scores_count_examples_and_never_spans(run, train):
    train(FRUIT)
    test = "hue,size,label\nred,1,B\ngreen,9,I\ngreen,9,I\ngreen,9,O\n"
    Path("test.gz").write_bytes(gzip.compress(test.encode()))
    scores = json.loads(run("evaluate model test.gz --json").out)
    assert [scores[key] for key in ("accuracy", "examples", "unit")] == [0.75, 4, "example"]
    assert scores["macro_f1"] == pytest.approx(0.6)
    assert list(scores["types"]) == ["B", "I", "O"]
    assert "accuracy   75.00  of 4 examples" in run("evaluate model test.gz").out


def test_the_model_remembers_types_and_the_decimal_mark(run, train):
    train(";code;size;kind\n" + "0;1;0,5;a\n1;x;9,5;b\n" * 3)
    assert run("predict model -", stdin="code;size\n1;1,234").out.endswith("1;1,234;a\n")


def test_whole_numbers_are_one_label_however_spelt(run, train):
    assert "2 labels" in train("x,y\n-5,-1\n5,1\n6,1.0\n-6,-1").err
    assert json.loads(run("evaluate model - --json", stdin="x,y\n5,+1").out)["accuracy"] == 1


@pytest.mark.parametrize(
    ("command", "text", "message"),
    [
        ("predict model -", "size\n1", "needs a column headed 'hue'"),
        ("predict model -", "size,hue\nbig,red", "line 2: column 'size' holds 'big'"),
        ("predict model -", "1 1:1", "is an SVM-light file"),
        ("predict model - --word-column 0", "x", "not trained on texts"),
        ("evaluate model -", "size,hue,id\n1,red,7", "no column 'Label' for the labels"),
        ("evaluate model - --label-column hue", FRUIT, "is a feature"),
    ],
)
def test_files_that_do_not_fit_the_model(run, train, command, text, message):
    train(FRUIT)
    assert message in run(command, stdin=text, code=2).err


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (FRUIT, "--template train", "--template applies only with"),
        ("x,label\n", "", "holds no examples"),
        ("x,label\n1,a\n2,\n", "", "line 3: column 'label' is empty"),
        ("x y\n1 a\n", "", "no column besides its labels"),
        ("x,y\n" + "".join(f"a,{n}.5\n" for n in range(50)), "", "--label-column"),
        (NEWS + "sport\tgoal, goal\n", "", "looks like data, not a header"),
        (SPARSE, "--label-column 1", "does not apply to SVM-light"),
    ],
)
def test_files_that_cannot_train(train, text, options, message):
    assert message in train(text, options, code=2).err


def test_texts_without_a_header(run, train):
    assert "4 examples, 2 labels" in train(NEWS, "--label-column 0 --word-column 1").err
    assert json.loads(run("evaluate model train --json").out)["examples"] == 4
    assert run("predict model train").out.startswith('sport\t"late goal wins\tsport\nmoney\t')
    assert run("predict model -", stdin="bank, then\n" * 9).out == "bank, then\tmoney\n" * 9
    assert run("predict model -", stdin="bank, rates\na goal").out == (
        "bank, rates\tmoney\na goal\tsport\n"
    )


def test_texts_with_a_header(run, train):
    train('id,kind,Story\n1,a,"red\nfox"\n2,b,blue sea\n', "--word-column story --label-column 1")
    assert json.loads(run("evaluate model train --json").out)["accuracy"] == 1
    assert run("predict model -", stdin='story\n"fox, red"').out == (
        'story,predicted\n"fox, red",a\n'
    )
    assert run("predict model -", stdin="blue sea").out == "blue sea\tb\n"
    assert "--word-column" in run("predict model -", stdin="id,tale\n1,fox", code=2).err


REVIEWS = "id,review,stars,zip,label,label_name\n" + "".join(
    f"{n},{word} {n % 3},{stars},0213{n % 2},{int(good)},{'yes' if good else 'no'}\n"
    for n, (word, stars) in enumerate([("fine", 1), ("fine", 5), ("poor", 1), ("poor", 5)] * 6)
    for good in [word == "fine" and stars == 5]
)


def test_a_column_of_texts_beside_others(run, train):
    summary = "1 numeric, 1 categorical and 1 text columns, without 'id', 'label_name'"
    assert summary in train(REVIEWS, "--word-column review --dev train").err
    rows = "stars,zip,{}\n5,02130,so fine\n1,02130,so fine\n5,02130,so poor\n"
    for heading, option in [("review", ""), ("note", "--word-column note")]:
        lines = run(f"predict model - {option}", stdin=rows.format(heading)).out.splitlines()
        assert [line[-1] for line in lines[1:]] == ["1", "0", "0"]
    assert "headed 'stars'" in run("predict model -", stdin="review,zip\nfine,1", code=2).err


def test_the_model_remembers_percentages(run, train):
    train("share,label\n" + "90%,a\n10%,b\n" * 9)
    assert run("predict model -", stdin="share\n12%").out.endswith("b\n")
    assert "one of percentages" in run("predict model -", stdin="share\n12", code=2).err


def test_free_text_needs_no_option(run, train):
    train("story,label\nthe red fox ran,a\nthe blue sea rose,b\n")
    assert run("predict model -", stdin="story\nA sea, too\nFox!").out == (
        "story\tpredicted\nA sea, too\tb\nFox!\ta\n"
    )


def test_columns_without_names_are_not_dropped_in_silence(train):
    rows = "a\tred fox\t1\nb\tblue sea\t2\n" * 2
    assert "Column 2 of train is not used" in train(rows, "--label-column 0 --word-column 1").err


def test_svmlight(run, train):
    assert "4 examples, 2 labels" in train(SPARSE).err
    assert run("predict model -", stdin="# c\n0 1:3 7:1 # d\n0 4000000000:3").out == (
        "# c\n1 1:3 7:1 # d\n-1 4000000000:3\n"
    )
    assert json.loads(run("evaluate model train --json").out)["accuracy"] == 1
    assert "needs an SVM-light file" in run("predict model -", stdin=FRUIT, code=2).err


def test_models_trained_in_python(run):
    def save(X):
        structlearn.LinearClassifier().fit(X, [0, 1]).save("model")

    save({"size": [-1.0, 1.0], "hue": ["red", "green"]})
    scores = run("evaluate model - --json", stdin="kind,hue,size\n1,green,1").out
    assert json.loads(scores)["accuracy"] == 1
    save(pd.DataFrame({"ripe": [False, True]}, dtype="category"))
    assert run("predict model -", stdin="ripe\nTrue\n0.0\n1.0").out == (
        "ripe,predicted\nTrue,1\n0.0,0\n1.0,1\n"
    )
    save(["red fox", "blue sea"])
    assert run("predict model - --word-column note", stdin="id,note\n7,blue sea").out == (
        "id,note,predicted\n7,blue sea,1\n"
    )
    save([[0.0, 1.0], [1.0, 0.0]])
    assert "2 unnamed columns" in run("predict model -", stdin=FRUIT, code=2).err
    save([{"hue": "red"}, {"hue": "green"}])
    assert "ready-made features" in run("predict model -", stdin=SPARSE, code=2).err
