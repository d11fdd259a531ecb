import pytest

from structlearn.errors import InputError
from structlearn.formats.svmlight import SvmlightFile, looks_like_svmlight

LINES = [
    "# a comment",
    "+1 qid:7 cost:0.5 0:1 015:.25 # 3:4",
    "",
    "1.0\tsid:2\t99999999999999999999:-1e2",
    "-1",
    "0.50 2:1",
]


def test_reading():
    file = SvmlightFile("f", LINES)
    assert file.labels() == ["1", "1", "-1", "0.5"]
    assert file.features() == [{"0": 1, "15": 0.25}, {"9" * 20: -100}, {}, {"2": 1}]


def test_predictions_replace_the_targets():
    file = SvmlightFile("f", ["# c", "+1  2:1 # 1", "", "0#c", "3:1"])
    assert "".join(file.render(["-1", "2", "3"])) == "# c\n-1  2:1 # 1\n\n2#c\n3 3:1\n"
    with pytest.raises(InputError, match="'a b' cannot be written"):
        list(file.render(["a b"] * 3))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1 2:1 2:1", "feature 2 follows 2"),
        ("1 10:1 9:1", "feature 9 follows 10"),
        ("1 2:nan", "the value in '2:nan' must be a finite number"),
        ("1 2:1e999", "the value in '2:1e999'"),
        ("1 2:0,5", "the value in '2:0,5'"),
        ("1 -2:1", "expected a feature number and a value"),
        ("1 2", "expected a feature number and a value"),
    ],
)
def test_bad_pairs(line, message):
    with pytest.raises(InputError, match=f"f, line 2: {message}"):
        SvmlightFile("f", ["1 1:1", line]).features()


@pytest.mark.parametrize("line", ["spam 1:1", "1,2 1:1", "1:1", "1e999 1:1"])
def test_bad_targets(line):
    with pytest.raises(InputError, match="line 1: a line must start with one number"):
        SvmlightFile("f", [line]).labels()


def test_the_format_is_told_by_content():
    assert looks_like_svmlight(LINES)
    assert not looks_like_svmlight(["kind\ttime", "1\t12:30", "2\t13:00"])
    assert not looks_like_svmlight(["Export 12:30", "x,kind", "1,a"])
    assert not looks_like_svmlight([])
