"""A file of JSON values and arrays, with a version and a checksum. Reading it runs no code."""

import hashlib
import json
import math
import struct
import zlib
from typing import Any

import numpy as np

from structlearn.errors import InputError
from structlearn.limits import MAX_MODEL_BYTES, require_memory

MAGIC = b"STRUCTLEARN\n"
VERSION = 1
_SIZES = struct.Struct("<IQQ")
"""The version, the length of the JSON, and the length of the JSON and the arrays together."""
_DIGEST_SIZE = hashlib.sha256().digest_size
_DTYPES = ("<f8", "<f4", "<i4", "<i8", "|u1")


def pack(content: dict[str, Any], level: int = 1) -> bytes:
    blobs = bytearray()

    def set_aside(array: Any) -> dict[str, Any]:
        if not isinstance(array, np.ndarray) or array.dtype.str not in _DTYPES:
            raise TypeError(f"a model file cannot hold {array!r}")
        reference = {"$array": [array.dtype.str, array.shape, len(blobs)]}
        blobs.extend(array.tobytes())
        return reference

    header = json.dumps(content, default=set_aside).encode()
    sizes = _SIZES.pack(VERSION, len(header), len(header) + len(blobs))
    body = MAGIC + sizes + zlib.compress(header + blobs, level)
    return body + hashlib.sha256(body).digest()


def unpack(data: bytes, name: str) -> dict[str, Any]:
    """Check the file as a whole. If its content is then still wrong, raises ValueError or kin."""
    check_start(data, name)
    body, digest = memoryview(data)[:-_DIGEST_SIZE], data[-_DIGEST_SIZE:]
    if len(body) < len(MAGIC) + _SIZES.size or hashlib.sha256(body).digest() != digest:
        raise InputError(f"{name} is damaged: it was cut short or altered after it was saved")
    version, header_size, size = _SIZES.unpack_from(body, len(MAGIC))
    if version > VERSION:
        raise InputError(
            f"{name} has format version {version}, and this structlearn reads up to {VERSION}: "
            "upgrade structlearn"
        )
    if size > MAX_MODEL_BYTES:
        raise InputError(f"{name} unpacks to {size:,} bytes, and the limit is {MAX_MODEL_BYTES:,}")
    require_memory(2 * size, f"Unpacking {name}", "Open it on a larger machine.")
    payload = zlib.decompressobj().decompress(body[len(MAGIC) + _SIZES.size :], size + 1)
    if len(payload) != size:
        raise ValueError("its content does not have the stated size")

    def fetch(value: dict[str, Any]) -> Any:
        if "$array" not in value:
            return value
        dtype, shape, offset = value["$array"]
        if dtype not in _DTYPES or min(offset, *shape) < 0:
            raise ValueError("an array is described wrongly")
        array = np.frombuffer(payload, dtype, math.prod(shape), header_size + offset)
        return array.reshape(shape).copy()

    return json.loads(payload[:header_size], object_hook=fetch)


def check_start(start: bytes, name: str) -> None:
    if not start.startswith(MAGIC):
        raise InputError(f"{name} is {'not a structlearn model' if start else 'empty'}")
