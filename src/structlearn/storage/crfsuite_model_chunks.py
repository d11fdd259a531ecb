"""The bytes of a CRFsuite model: a header, features, two string tables and two indexes."""

import struct
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from structlearn._arrays import Bytes, Longs, starts_of
from structlearn.errors import InputError
from structlearn.limits import MAX_LABELS
from structlearn.storage.crfsuite_model_strings import (
    as_bytes,
    read_strings,
    require,
    write_strings,
)

MAGIC = b"lCRF"
STATE, TRANSITION = 0, 1
FEATURE = np.dtype([("type", "<u4"), ("source", "<u4"), ("label", "<u4"), ("weight", "<f8")])
_VERSION = 100
_HEADER = struct.Struct("<4sI4s9I")
_CHUNK = struct.Struct("<4sII")
"""A tag, a size in bytes and, in all but string tables, a number of entries."""
_TAGS = (b"FEAT", b"CQDB", b"CQDB", b"LFRF", b"AFRF")
_SPARE_LABELS = 2
"""CRFsuite's index of labels has two more entries than there are labels."""


class Header(NamedTuple):
    """By the names that CRFsuite's dump gives them."""

    magic: bytes
    size: int
    type: bytes
    version: int
    num_features: int
    num_labels: int
    num_attrs: int
    off_features: int
    off_labels: int
    off_attrs: int
    off_labelrefs: int
    off_attrrefs: int


class Contents(NamedTuple):
    labels: Bytes
    attributes: Bytes
    """Both are UTF-8 strings, each followed by a NUL."""
    features: NDArray[np.void]
    """Sorted by type, source and label."""


def read_header(data: bytes) -> Header:
    return Header(*_HEADER.unpack_from(data))


def unpack(data: bytes, name: str) -> Contents:
    if not data.startswith(MAGIC):
        raise InputError(f"{name} is {'not a CRFsuite model' if data else 'empty'}")
    try:
        return _unpack(data)
    except ValueError as error:
        raise InputError(f"{name} is a damaged or unusable CRFsuite model: {error}") from None


def _unpack(data: bytes) -> Contents:
    require(len(data) >= _HEADER.size, "its header is cut short")
    header = read_header(data)
    require((header.type, header.version) == (b"FOMC", _VERSION), "its type or version is unknown")
    require(
        header.size == len(data), f"it has {len(data):,} bytes, and should have {header.size:,}"
    )
    n_labels, n_attributes = header.num_labels, header.num_attrs
    require(n_labels, "it has no labels, as happens after training on no data")
    require(n_labels <= MAX_LABELS, f"it has {n_labels:,} labels, and the limit is {MAX_LABELS:,}")
    chunks, end = [], _HEADER.size
    for tag, offset in zip(_TAGS, map(int, header[-len(_TAGS) :]), strict=True):
        require(end <= offset <= len(data) - _CHUNK.size, "a chunk lies outside its place")
        found, size, _ = _CHUNK.unpack_from(data, offset)
        end = offset + size
        require(found == tag and _CHUNK.size <= size and end <= len(data), "a chunk is misplaced")
        chunks.append(memoryview(data)[offset:end])

    labels, attributes = read_strings(chunks[1], n_labels), read_strings(chunks[2], n_attributes)
    features = _read_features(chunks[0], n_labels, n_attributes)
    require(header.num_features in (0, len(features)), "its number of features is wrong")
    _check_index(chunks[3], header.off_labelrefs, *_listed(features, TRANSITION, n_labels))
    _check_index(chunks[4], header.off_attrrefs, *_listed(features, STATE, n_attributes))
    return Contents(labels, attributes, features)


def _read_features(chunk: memoryview, n_labels: int, n_attributes: int) -> NDArray[np.void]:
    size = _CHUNK.size + _CHUNK.unpack_from(chunk)[2] * FEATURE.itemsize
    require(len(chunk) == size, "its features do not fill their chunk")
    features = np.frombuffer(chunk[_CHUNK.size :], FEATURE)
    kinds, sources, labels = (features[key].astype(np.int64) for key in ("type", "source", "label"))
    limits = np.where(kinds == STATE, n_attributes, n_labels)
    require(
        ((kinds <= TRANSITION) & (sources < limits) & (labels < n_labels)).all(),
        "a feature has an unknown type, attribute or label",
    )
    keys = (kinds * n_attributes + sources) * n_labels + labels
    require((np.diff(keys) > 0).all(), "a feature is listed twice or out of order")
    with np.errstate(invalid="ignore"):
        require((np.abs(features["weight"]) < 1e100).all(), "a weight is not finite")
    return features


def _listed(features: NDArray[np.void], kind: int, n_sources: int) -> tuple[Longs, Longs]:
    """For each source, a count and its features' ids, end to end; and where each list starts."""
    ids = np.flatnonzero(features["type"] == kind)
    counts = np.bincount(features["source"][ids], minlength=n_sources)
    return np.insert(ids, starts_of(counts)[:-1], counts), starts_of(counts + 1)[:-1]


def _check_index(chunk: memoryview, offset: int, lists: Longs, starts: Longs) -> None:
    count = _CHUNK.unpack_from(chunk)[2]
    require(
        len(starts) <= count <= len(starts) + _SPARE_LABELS
        and bytes(chunk[4:]) == _index(b"", offset, count, lists, starts)[4:],
        "an index does not match the features",
    )


def _index(tag: bytes, offset: int, count: int, lists: Longs, starts: Longs) -> bytes:
    first = _CHUNK.size + 4 * count
    offsets = np.pad(offset + first + 4 * starts, (0, count - len(starts)))
    return _CHUNK.pack(tag, first + 4 * len(lists), count) + as_bytes(offsets) + as_bytes(lists)


def pack(contents: Contents) -> bytes:
    labels, attributes, features = contents
    n_labels, n_attributes = int((labels == 0).sum()), int((attributes == 0).sum())
    # A string takes 28 bytes beside its text, and 8 in an index; a feature takes 4 in one.
    size = len(labels) + len(attributes) + 36 * (n_labels + n_attributes) + 24 * len(features)
    if size + 5000 >= 2**32:
        raise InputError("the model is too large for CRFsuite's format, which ends at 4 GB")
    data, offsets = bytearray(_HEADER.size), []
    for chunk in (
        _CHUNK.pack(_TAGS[0], _CHUNK.size + features.nbytes, len(features)) + features.tobytes(),
        write_strings(labels),
        write_strings(attributes),
    ):
        offsets.append(len(data))
        data += chunk
    data += bytes(-len(data) % 4)
    for tag, kind, count, spare in (
        (_TAGS[3], TRANSITION, n_labels, _SPARE_LABELS),
        (_TAGS[4], STATE, n_attributes, 0),
    ):
        offsets.append(len(data))
        data += _index(tag, len(data), count + spare, *_listed(features, kind, count))
    header = (MAGIC, len(data), b"FOMC", _VERSION, 0, n_labels, n_attributes, *offsets)
    _HEADER.pack_into(data, 0, *header)
    return bytes(data)
