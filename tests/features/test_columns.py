import pytest
from hypothesis import given
from hypothesis import strategies as st

from structlearn.features.columns import Column

CELLS = st.text(max_size=3) | st.sampled_from(["", "\0", "exactly8", "é" * 200_000])


@given(st.lists(st.tuples(CELLS, CELLS), max_size=30), st.sampled_from([list, tuple]))
def test_the_kernel_numbers_cells_as_python_does(tokens, kind):
    for column in (0, 1):
        cells = [token[column] for token in tokens]
        expected = Column.of_cells(cells)
        for found in (
            Column.of_tokens(list(map(kind, tokens)), column, False),
            Column.of_tokens(cells, 0, True),
        ):
            assert found.distinct == expected.distinct
            assert found.numbers.tolist() == expected.numbers.tolist()


@pytest.mark.parametrize("token", [["a"], ("a",), "a", ["a", 1], ["a", "\ud800"], None, {1: "b"}])
def test_an_unusual_token_is_left_to_python(token):
    assert Column.of_tokens([["a", "b"], token, ["c", "d"]], 1, False) is None


def test_a_list_is_not_a_word():
    assert Column.of_tokens(["a", ["b"]], 0, True) is None
