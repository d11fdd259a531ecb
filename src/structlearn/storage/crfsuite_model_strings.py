"""The string tables of a CRFsuite model (CQDB): records, 256 hash tables and an array of ids."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Bytes, Longs, starts_of
from structlearn._kernels.compiling import inlined, kernel
from structlearn.features.names import PADDING, WORD

_HEADER = struct.Struct("<4sIIIII")
_BYTE_ORDER = 0x62445371
_N_TABLES = 256
_FIRST_RECORD = _HEADER.size + 8 * _N_TABLES
_RECORD_HEADER = 8
_MASK = 0xFFFF_FFFF


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise ValueError(problem)


def integers(data: memoryview, offset: int, count: int) -> Longs:
    require(offset + 4 * count <= len(data), "a list runs past the end of its chunk")
    return np.frombuffer(data, "<u4", count, offset).astype(np.int64)


def read_strings(chunk: memoryview, count: int) -> Bytes:
    """The strings in order of id, each followed by a NUL."""
    require(len(chunk) >= _FIRST_RECORD, "a string table is cut short")
    _, _, flags, order, stated, ids_at = _HEADER.unpack_from(chunk)
    require((flags, order, stated) == (0, _BYTE_ORDER, count), "a string table's header is wrong")
    offsets = integers(chunk, ids_at, count)
    require((offsets + _RECORD_HEADER < len(chunk)).all(), "a string lies outside its table")
    at_any_byte = np.ndarray((len(chunk) - 3,), "<u4", chunk, strides=(1,))
    lengths = at_any_byte[offsets + 4].astype(np.int64)
    starts = _FIRST_RECORD + starts_of(lengths + _RECORD_HEADER)
    require(
        (at_any_byte[offsets] == np.arange(count)).all()
        and (offsets == starts[:-1]).all()
        and starts[-1] <= len(chunk),
        "the strings are not where their table says",
    )
    records = np.frombuffer(chunk[_FIRST_RECORD : starts[-1]], np.uint8)
    text = records[_alternating(np.full(count, _RECORD_HEADER), lengths)]
    ends = np.flatnonzero(text == 0) + 1
    require(np.array_equal(ends, lengths.cumsum()), "a string does not have its stated length")
    _check_hash_tables(chunk, offsets, _hashes(text, starts_of(lengths)))
    return text


def _check_hash_tables(chunk: memoryview, offsets: Longs, hashes: Longs) -> None:
    """They are not needed for reading, but are the nearest thing to a checksum of the names."""
    tables = integers(chunk, _HEADER.size, 2 * _N_TABLES).reshape(-1, 2)
    require(tables[:, 1].sum() == 2 * len(offsets), "a hash table has the wrong size")
    require(tables[tables[:, 1] == 0, 0].sum() == 0, "an empty hash table has an offset")
    slots = np.concatenate([integers(chunk, at, 2 * n) for at, n in tables.tolist()]).reshape(-1, 2)
    slots = slots[slots.any(axis=1)]
    require(
        np.array_equal(slots[slots[:, 1].argsort()], np.column_stack((hashes, offsets))),
        "a string does not match its hash",
    )


def write_strings(text: Bytes) -> bytes:
    """The chunk for strings as `read_strings` gives them."""
    starts = np.append(0, np.flatnonzero(text == 0) + 1)
    lengths, hashes, count = np.diff(starts), _hashes(text, starts), len(starts) - 1
    offsets = _FIRST_RECORD + starts_of(lengths + _RECORD_HEADER)
    is_text = _alternating(np.full(count, _RECORD_HEADER), lengths)
    records = np.empty(len(is_text), np.uint8)
    records[is_text] = text
    records[~is_text] = np.frombuffer(as_bytes(np.column_stack((np.arange(count), lengths))), "u1")

    n_slots = 2 * np.bincount(hashes % _N_TABLES, minlength=_N_TABLES)
    first_slots, slots = starts_of(n_slots), np.zeros(4 * count, np.int64)
    _fill_slots(hashes, offsets, first_slots, slots)
    tables = np.column_stack(((offsets[-1] + 8 * first_slots[:-1]) * (n_slots > 0), n_slots))
    ids_at = int(offsets[-1]) + 4 * len(slots)
    header = _HEADER.pack(b"CQDB", ids_at + 4 * count, 0, _BYTE_ORDER, count, count and ids_at)
    return header + as_bytes(tables) + records.tobytes() + as_bytes(slots) + as_bytes(offsets[:-1])


def as_bytes(numbers: NDArray[Any]) -> bytes:
    return numbers.astype("<u4").tobytes()


def to_padded(text: Bytes) -> Bytes:
    """From strings that end in NUL to names as a `Vocabulary` packs them."""
    lengths = np.diff(np.flatnonzero(text == 0), prepend=-1) - 1
    is_padding = _alternating(lengths, WORD - lengths % WORD)
    names = np.full(len(is_padding), PADDING, np.uint8)
    names[~is_padding] = text[text != 0]
    return names


def from_padded(names: Bytes) -> Bytes:
    is_padding = names == PADDING
    kept = ~is_padding
    kept[WORD - 1 :: WORD] = True
    return (names * ~is_padding)[kept]


def _alternating(n_false: Longs, n_true: Longs) -> NDArray[np.bool_]:
    runs = np.column_stack((n_false, n_true)).ravel()
    return np.repeat(np.tile([False, True], len(n_true)), runs)


def _hashes(text: Bytes, starts: Longs) -> Longs:
    hashes = np.empty(len(starts) - 1, np.int64)
    _hash_each(text, starts, hashes)
    return hashes


@kernel
def _hash_each(text: Bytes, starts: Longs, hashes: Longs) -> None:
    """Jenkins's lookup3, with seed 0. Each step hands the three words on to their next roles."""
    for index in range(len(hashes)):
        start, end = starts[index], starts[index + 1]
        a = b = c = 0xDEAD_BEEF + end - start
        for at in range(start, end, 12):
            a = (a + _word(text, at, end)) & _MASK
            b = (b + _word(text, at + 4, end)) & _MASK
            c = (c + _word(text, at + 8, end)) & _MASK
            if at + 12 < end:
                for bits in (4, 6, 8, 16, 19, 4):
                    a, b, c = b, (c + b) & _MASK, ((a - c) & _MASK) ^ _rotate(c, bits)
        for bits in (14, 11, 25, 16, 4, 14, 24):
            a, b, c = b, ((c ^ b) - _rotate(b, bits)) & _MASK, a
        hashes[index] = b


@inlined
def _word(text: Bytes, start: int, end: int) -> int:
    word = 0
    for at in range(start, min(start + 4, end)):
        word += text[at] * (1 << 8 * (at - start))
    return word


@inlined
def _rotate(word: int, bits: int) -> int:
    return (word << bits | word >> (32 - bits)) & _MASK


@kernel
def _fill_slots(hashes: Longs, offsets: Longs, first_slots: Longs, slots: Longs) -> None:
    for index in range(len(hashes)):
        table = hashes[index] % _N_TABLES
        first, size = first_slots[table], first_slots[table + 1] - first_slots[table]
        slot = (hashes[index] >> 8) % size
        while slots[2 * (first + slot) + 1]:
            slot = (slot + 1) % size
        slots[2 * (first + slot)], slots[2 * (first + slot) + 1] = hashes[index], offsets[index]
