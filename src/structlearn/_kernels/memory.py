"""Operations on raw memory: building and hashing strings, and prefetching."""

# mypy: disable-error-code="empty-body"
from typing import Any

from llvmlite import ir
from numba import types

from structlearn._arrays import Bytes, Floats, Ints, Longs
from structlearn._kernels.compiling import numba_type
from structlearn._kernels.instructions import Emitter, define_operation, instruction

_BYTE, _INT, _WORD, _WIDE = ir.IntType(8), ir.IntType(32), ir.IntType(64), ir.IntType(128)


@instruction(lambda e, array, at: e.builder.load(e.pointer(array, at, 8, _WORD), align=1))
def load_word(array: Bytes, at: int) -> int:
    """Eight bytes, from any position."""


@instruction(lambda e, array, at, word: e.builder.store(word, e.pointer(array, at, 8, _WORD), 1))
def store_word(array: Bytes, at: int, word: int) -> None: ...


def _copy_in(e: Emitter, address: Any, length: Any, array: Any, at: Any) -> None:
    source = e.builder.inttoptr(address, _BYTE.as_pointer())
    e.copy_bytes(source, e.pointer(array, at, 1, _BYTE), length)


@instruction(_copy_in)
def copy_in(address: int, length: int, array: Bytes, at: int) -> None:
    """Copy memory that is not an array's. The caller has checked that there is room."""


def _scramble(e: Emitter, value: Any) -> Any:
    product = e.builder.mul(e.builder.zext(value, _WIDE), _WIDE(0x9E37_79B9_7F4A_7C15))
    high = e.builder.trunc(e.builder.lshr(product, _WIDE(64)), _WORD)
    return e.builder.xor(e.builder.trunc(product, _WORD), high)


@instruction(_scramble)
def scramble(value: int) -> int:
    """Multiply by the golden ratio's digits, and fold the two halves of the product together."""


def _prefetch(e: Emitter, array: Any, at: Any) -> None:
    for_reading, keep_close, data = _INT(0), _INT(3), _INT(1)
    pointer = e.builder.bitcast(e.builder.gep(array.data, [at]), _BYTE.as_pointer())
    e.call("llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, keep_close, data)


def prefetch(array: Floats | Ints | Longs | Bytes, at: int) -> None:
    """Start bringing `array[at]` into the cache. It is only a hint, so any index is safe."""


for _array in (Floats, Ints, Longs, Bytes):
    define_operation(prefetch, types.none(numba_type(_array), types.int64), _prefetch)
