import pickle

import numpy as np
import pandas as pd
import pytest

from structlearn.data.inputs import Sequences
from structlearn.features import named

TABLE = np.random.default_rng(0).integers(-100, 100, (700, 200)).astype(float)
"""Several blocks of rows, in numbers that every type holds exactly."""


def encode(tokens):
    return named.NamedEncoder().encode(Sequences([tokens]), learn=True).dense


@pytest.mark.parametrize(
    "convert",
    [
        lambda table: table.astype(np.float32),
        lambda table: table.astype(np.float16),
        lambda table: table.astype(np.int8),
        lambda table: table.astype(">f4"),
        lambda table: table.view(np.memmap),
        lambda table: pickle.loads(pickle.dumps(list(table))),
        lambda table: map(tuple, table.tolist()),
        np.asfortranarray,
        np.ndarray.tolist,
    ],
)
def test_common_vectors_are_read_without_python(convert, monkeypatch):
    monkeypatch.delattr(named, "_plain_token")
    assert np.array_equal(encode([{"word": "a", "v": row} for row in convert(TABLE)]), TABLE)


def test_other_arrays_are_not_read_element_by_element(monkeypatch):
    monkeypatch.delattr(named, "_plain_vector")
    tokens = [{"v": pd.Series(TABLE[0])}, {"lists": {"a"}, "v": TABLE[1]}]
    assert np.array_equal(encode(tokens), TABLE[:2])


def test_several_vectors_that_some_tokens_lack():
    tokens = [{"a": row} | ({"b": row[:3]} if i % 3 else {}) for i, row in enumerate(TABLE)]
    expected = np.hstack([TABLE, TABLE[:, :3] * (np.arange(700) % 3 > 0)[:, None]])
    assert np.array_equal(encode(tokens), expected)


def test_a_bad_value_in_a_later_block_is_located():
    table = TABLE.copy()
    table[650, 7] = np.nan
    with pytest.raises(ValueError, match=r"token 650, feature 'v'\[7\]"):
        encode([{"v": row} for row in table])


def test_half_precision_numbers_raise_no_warning():
    assert encode([{"length": np.float16(2), "v": [np.float16(3)]}]).tolist() == [[3]]
