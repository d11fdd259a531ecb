"""Reads feature lists and dicts straight from Python's objects, by CRFsuite's naming rules."""

import numpy as np

from structlearn._arrays import Bytes, Longs
from structlearn._kernels import cpython as py
from structlearn._kernels.compiling import inlined, kernel_with_gil
from structlearn._kernels.memory import copy_in
from structlearn._kernels.records import Record
from structlearn.features.names import Names, finish_name, has_room
from structlearn.limits import MAX_NESTING, MAX_VALUE

DONE, FULL, UNUSUAL = range(3)
_ALL = 2**62
_COLON = ord(":")
_NUMBERS = (float, bool, int, np.float64, np.float32, np.bool_, np.int64, np.int32, np.uint8)
_QUANTISED = (np.float16, np.int8)


class Walker(Record):
    """Reads the common types. At any other, valid or not, it stops and leaves it to Python.

    No other thread may hold the list of tokens, though it may change the tokens themselves.
    """

    tokens_address: int
    number_types: Longs
    array_types: Longs
    numeric_dtypes: Longs
    """Their classes, since an unpickled array has a dtype object of its own."""
    status: int
    keeps_zeros: int
    prefix: Bytes
    """The keys that lead to the value being read, each followed by a colon."""
    vectors_address: int
    n_vectors: Longs

    def __init__(self, tokens: list[object]) -> None:
        self.tokens = tokens
        self.vectors: list[object] = []
        """Key, vector, key, vector: the vectors among the values of the tokens' dicts."""
        super().__init__(
            tokens_address=id(tokens),
            number_types=np.array([id(kind) for kind in _NUMBERS], np.int64),
            array_types=np.array([id(np.ndarray), id(np.memmap)], np.int64),
            numeric_dtypes=np.array(
                [id(type(np.dtype(kind))) for kind in _NUMBERS + _QUANTISED], np.int64
            ),
            vectors_address=id(self.vectors),
            n_vectors=np.zeros(len(tokens), np.int64),
            prefix=np.empty(0, np.uint8),
        )

    @kernel_with_gil
    def read_tokens(self, first: int, names: Names, lengths: Longs) -> int:
        """Returns the first token not read, and sets `status` to the reason."""
        self.status = DONE
        for index in range(first, len(lengths)):
            token = py.list_item(self.tokens_address, index)
            flags, before = py.type_flags(py.type_of(token)), names.count
            n_objects = py.list_size(self.vectors_address)
            if flags & py.IS_DICT:
                self.status = self.read_dict(token, 0, 0, names)
            elif flags & (py.IS_LIST | py.IS_TUPLE):
                self.status = _read_list(self, token, flags, 0, names)
            else:
                self.status = UNUSUAL
            if self.status != DONE:
                names.count = before
                return index
            lengths[index] = names.count - before
            self.n_vectors[index] = (py.list_size(self.vectors_address) - n_objects) // 2
        return len(lengths)

    @kernel_with_gil
    def read_dict(self, mapping: int, prefix_length: int, depth: int, names: Names) -> int:
        mapping = py.steady_dict(mapping)
        if mapping == 0:
            py.clear_error()
            return UNUSUAL
        position, status = 0, DONE if depth < MAX_NESTING else UNUSUAL
        while status == DONE:
            position, key, value = py.dict_next(mapping, position)
            if key == 0:
                break
            kind = py.type_of(value)
            flags = py.type_flags(kind)
            if not flags & py.IS_STR and _is_among(kind, self.number_types):
                number = py.as_float(value)
                if (number == -1 and py.clear_error()) or not abs(number) <= MAX_VALUE:
                    status = UNUSUAL
                    break
                if number != 0 or self.keeps_zeros:
                    status = _add_name(self, prefix_length, key, number, names)
                continue
            text, length = py.utf8(key)
            if text == 0:
                py.clear_error()
                status = UNUSUAL
                break
            longer = prefix_length + length + 1
            if longer > len(self.prefix):
                status = FULL
                break
            copy_in(text, length, self.prefix, prefix_length)
            self.prefix[longer - 1] = _COLON
            if flags & py.IS_STR:
                status = _add_name(self, longer, value, 1.0, names)
            elif flags & py.IS_DICT:
                status = self.read_dict(value, longer, depth + 1, names)
            elif depth == 0 and (
                _is_numeric_array(self, value, kind) or _starts_with_number(self, value, flags)
            ):
                py.list_append(self.vectors_address, key)
                py.list_append(self.vectors_address, value)
            elif flags & (py.IS_LIST | py.IS_TUPLE):
                status = _read_list(self, value, flags, longer, names)
            else:
                status = UNUSUAL
        py.release(mapping)
        return status


@inlined
def _read_list(walker: Walker, items: int, flags: int, prefix_length: int, names: Names) -> int:
    """Not a method, since linking one would let another thread free the items."""
    is_list, status = flags & py.IS_LIST, DONE
    items = py.steady_list(items, _ALL) if is_list else items
    if items == 0:
        py.clear_error()
        return UNUSUAL
    for index in range(py.list_size(items) if is_list else py.tuple_size(items)):
        item = py.list_item(items, index) if is_list else py.tuple_item(items, index)
        status = _add_name(walker, prefix_length, item, 1.0, names)
        if status != DONE:
            break
    if is_list:
        py.release(items)
    return status


@inlined
def _add_name(walker: Walker, prefix_length: int, string: int, value: float, names: Names) -> int:
    text, length = py.utf8(string)
    if text == 0:
        py.clear_error()
        return UNUSUAL
    start = names.starts[names.count]
    if not has_room(names, start + prefix_length + length):
        return FULL
    if prefix_length:
        copy_in(walker.prefix.ctypes.data, prefix_length, names.text, start)
    copy_in(text, length, names.text, start + prefix_length)
    finish_name(names, start + prefix_length + length, value)
    return DONE


@inlined
def _is_among(address: int, addresses: Longs) -> bool:
    index = 0
    while index < len(addresses) and addresses[index] != address:
        index += 1
    return index < len(addresses)


@inlined
def _is_numeric_array(walker: Walker, value: int, kind: int) -> bool:
    return _is_among(kind, walker.array_types) and _is_among(
        py.type_of(py.dtype_of(value)), walker.numeric_dtypes
    )


@inlined
def _starts_with_number(walker: Walker, items: int, flags: int) -> bool:
    if flags & py.IS_LIST:
        items = py.steady_list(items, 1)
        if items == 0:
            py.clear_error()
            return False
        kind = py.type_of(py.list_item(items, 0)) if py.list_size(items) else 0
        py.release(items)
        return _is_among(kind, walker.number_types)
    if flags & py.IS_TUPLE and py.tuple_size(items):
        return _is_among(py.type_of(py.tuple_item(items, 0)), walker.number_types)
    return False
