import csv

import pytest

from structlearn.errors import InputError
from structlearn.formats.csv_header import require_header, texts_have_header
from structlearn.formats.csv_table import parse_table


def table(text, **options):
    return parse_table("f", text.splitlines(), **options)


def rows(text):
    return [row.cells for row in table(text).rows]


@pytest.mark.parametrize(
    "text",
    [
        'size,hue,kind\n"1,5",red,a\n"2,5",blue,b',
        "size;hue;kind\n1,5;red;a\n2,5;blue;b",
        "size\thue\tkind\n1,5\tred\ta\n2,5\tblue\tb",
        "size|hue|kind\n1,5|red|a\n2,5|blue|b",
        "sep=;\nsize;hue;kind\n1,5;red;a\n2,5;blue;b",
        "Sizes, 2024\nMade by A, B\n\nsize;hue;kind\n1,5;red;a\n2,5;blue;b",
        "Sizes;;\n;;\nsize;hue;kind\n\n1,5;red;a\n;;\n2,5;blue;b\n\n",
        '"size"; "hue"; "kind" \n 1,5 ; red ; a\n2,5;blue;b;;',
    ],
)
def test_ways_to_save_one_table(text):
    assert table(text).headings == ["size", "hue", "kind"]
    assert rows(text) == [["1,5", "red", "a"], ["2,5", "blue", "b"]]


@pytest.mark.parametrize("mark", ",;\t")
def test_quoted_line_breaks_keep_line_numbers(mark):
    found = table('text,kind\n"one\n\n""two""",a\nthree,b'.replace(",", mark))
    assert [(row.line, row.cells[0]) for row in found.rows] == [(2, 'one\n\n"two"'), (5, "three")]


@pytest.mark.parametrize("texts", [('"open', 'shut"'), ('"Hi" she said', "x"), ('"open', "x")])
def test_stray_quotation_marks_between_tabs_are_text(texts):
    assert rows("a\tone\nb\t{}\nc\t{}".format(*texts)) == [["b", texts[0]], ["c", texts[1]]]


def test_a_long_cell_leaves_the_csv_limit_alone():
    limit = csv.field_size_limit()
    assert len(rows(f"text,kind\n{'x' * 200_000},a")[0][0]) == 200_000
    assert csv.field_size_limit() == limit


def test_one_column_may_hold_commas():
    found = table("Text\nyes, sir\nno, sir", sole_heading="text")
    assert found.cells(0) == ["yes, sir", "no, sir"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,2,x\n1,y\n3,4,x", "line 3: expected 3 cells but found 2"),
        ("a,b\n1,2,x\n3,4,y", "line 2: expected 2 cells but found 3"),
        ('a,b\n1,x\n"2,y\n3,x', "line 3: a quoted cell does not end"),
        ("\n,,\n", "holds no examples"),
    ],
)
def test_broken_tables(text, message):
    with pytest.raises(InputError, match=message):
        table(text)


def test_columns_by_number_or_heading():
    found = table("Leaf size,x,X,2019\n1,2,3,4")
    assert [found.column(spec) for spec in ("leaf_SIZE", "x", "X", "2019", "-1")] == [0, 1, 2, 3, 3]
    with pytest.raises(InputError, match="Choose a number from 0 to 3"):
        found.column("4")
    with pytest.raises(InputError, match="columns 0 and 1 are both headed 'a'"):
        table("a,a\n1,2").column("a")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1.5,2,a\n2.5,3,b", "line 1: .* looks like data"),
        ("red,a\nblue,b\nred,b", "line 1: .* looks like data"),
        ("Hues, 2024\nhue,label\nred,a", "line 2: 'label' looks like a heading"),
    ],
)
def test_a_first_row_that_is_no_header(text, message):
    with pytest.raises(InputError, match=message):
        require_header(table(text))


@pytest.mark.parametrize("text", ["0,1,label\n5,6,a", "2019,2020,kind\n5,6,a", "x,y\n1,y\n2,n"])
def test_unusual_headers(text):
    require_header(table(text))


def test_texts_with_and_without_a_header():
    body = "\na\tone two\nb\tthree\nb\tfour"
    assert texts_have_header(table("topic\ttext" + body), 1, 0, [])
    assert not texts_have_header(table("a\ttext" + body), 1, 0, [])
    with pytest.warns(UserWarning, match="line 1: read as an example"):
        assert not texts_have_header(table("c\tfive six" + body), 1, 0, [])
    with pytest.raises(InputError, match="no other row has the label 'Thema'"):
        texts_have_header(table("Thema\tInhalt" + body), 1, 0, [])
    with pytest.raises(InputError, match="If it is a title"):
        table("Our news\t" + body).without_header()
    assert table("b\t" + body).without_header().cells(1) == ["", "one two", "three", "four"]


def test_render_keeps_the_file_as_it_was():
    found = table('sep=;\nTitle\nx;Predicted\n"a\nb";1,5\n\nc;2;;')
    expected = 'sep=;\nTitle\nx;Predicted;predicted_2\n"a\nb";1,5;p\n\nc;2;q\n'
    assert "".join(found.render(["p", "q"])) == expected


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        ("=SUM(A1)", "'=SUM(A1)"),
        ("-1+A1", "'-1+A1"),
        ("@a,b", '"\'@a,b"'),
        ('5" nail', '"5"" nail"'),
        ("-1", "-1"),
        ("+0.5", "+0.5"),
    ],
)
def test_added_cells_stay_text(label, cell):
    assert list(table("x\n1").render([label])) == ["x,predicted\n", f"1,{cell}\n"]


def test_the_row_names_of_r_need_no_heading():
    table = parse_table("table", ['"a","b"\n', '"1",5,"x"\n', '"2",6,"y"\n'])
    assert table.header.cells == ["", "a", "b"]
    assert [row.cells for row in table.rows] == [["1", "5", "x"], ["2", "6", "y"]]
