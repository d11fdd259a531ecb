import pytest

from structlearn.data.column_kinds import Kind
from structlearn.errors import InputError
from structlearn.formats.csv_columns import kind_in_file, read_numbers, warn_of_letter_case
from structlearn.formats.csv_table import parse_table


def column(*cells):
    return parse_table("f", ["x;kind", *(f"{cell};a" for cell in cells)])


def is_numeric(table, at):
    return kind_in_file(table, at) is Kind.NUMBERS


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "1.234", "1,234", "1.234,5"], [1.5, 1234, 1.234, 1234.5]),
        (["1.5", "1.234", "1,234", "1,234.5"], [1.5, 1.234, 1234, 1234.5]),
        (["0,123", "1 234", "1\u00a0234,5"], [0.123, 1234, 1234.5]),
        (["−2", "+3", "1e3", ".5", "1'000"], [-2, 3, 1000, 0.5, 1000]),
        (["12%", "7,5 %", "0,5"], [0.12, 0.075, 0.5]),
        (["$1,200.50", "-$5", "$-5", "3"], [1200.5, -5, -5, 3]),
    ],
)
def test_the_column_shows_its_decimal_mark(cells, values):
    assert read_numbers(column(*cells), [0])[0] == {0: values}


def test_other_evidence_of_the_decimal_mark():
    assert read_numbers(parse_table("f", ["x;y", "1.234;0,5"]), [0, 1])[0] == {0: [1234], 1: [0.5]}
    assert read_numbers(parse_table("f", ["x,y", "1.234,a"]), [0])[0] == {0: [1.234]}
    assert read_numbers(column("1,234"), [0], usual_mark=",")[0] == {0: [1.234]}


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["7", "1.234"], "line 3: column 'x' holds '1.234', which could mean 1.234 or 1234"),
        (["1.5", "2,5"], "line 3: column 'x' holds '2,5', but also '1.5'"),
        (["1", "1e999"], "line 3: .* beyond"),
        (["1", "1_0"], "line 3: .* needs a number"),
        (["$1", "2 €"], "line 3: .* one currency"),
    ],
)
def test_unreadable_numbers(cells, message):
    with pytest.raises(InputError, match=message):
        read_numbers(column(*cells), [0])


def test_column_types():
    assert is_numeric(column("1", "2,5"), 0)
    for cells in (["a", "?", ""], ["1", "?"], ["NA", "EU"], ["", ""]):
        assert not is_numeric(column(*cells), 0)


@pytest.mark.parametrize(
    "cells",
    [["", 1, 2], ["NA", 1], ["inf", 1], ["?", *range(20)], ["about 1.4", 2.5, 3]],
)
def test_a_gap_or_slip_among_numbers(cells):
    with pytest.raises(InputError, match=r"line 2: column 'x' .* other rows have numbers"):
        is_numeric(column(*cells), 0)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2", "3", "5more"], "line 4: .* numbers are read as categories"),
        ([f"id{n}" for n in range(20)], "`word_column=`"),
    ],
)
def test_doubtful_categories(cells, message):
    with pytest.warns(UserWarning, match=message):
        assert not is_numeric(column(*cells), 0)


def test_categories_that_differ_in_case():
    warn_of_letter_case(column("a", "A", "Red"), 0, {"red", "Red"})
    with pytest.warns(UserWarning, match="'Red', which counts as different from 'red'"):
        warn_of_letter_case(column("Red"), 0, {"red"})
