"""Eight doubles as one value. LLVM maps it onto whatever vector registers the CPU has."""

# mypy: disable-error-code="empty-body"
import functools
import math
import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from structlearn._arrays import LANES, Floats, Singles
from structlearn._kernels.instructions import Emitter, define_operation, instruction

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_SINGLES = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)
_BITS = ir.IntType(LANES)
_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    pass


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: _LanesType) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


class Lanes:
    """Exists in kernels only. Takes `+`, `-`, `*` and `/`, with another of its kind."""

    compiled_type = _LanesType("lanes")

    def __add__(self, other: "Lanes") -> "Lanes": ...
    def __sub__(self, other: "Lanes") -> "Lanes": ...
    def __mul__(self, other: "Lanes") -> "Lanes": ...
    def __truediv__(self, other: "Lanes") -> "Lanes": ...


def _arithmetic(name: str, e: Emitter, left: Any, right: Any) -> Any:
    return getattr(e.builder, name)(left, right, flags=["contract"])


for _name in ("add", "sub", "mul", "truediv"):
    for _operator in (getattr(operator, _name), getattr(operator, f"i{_name}")):
        _binary = Lanes.compiled_type(Lanes.compiled_type, Lanes.compiled_type)
        define_operation(_operator, _binary, functools.partial(_arithmetic, f"f{_name[-3:]}"))


def _constant(value: float) -> Any:
    return _VECTOR([value] * LANES)


def _shuffle(e: Emitter, lanes: Any, order: list[int]) -> Any:
    return e.builder.shuffle_vector(lanes, lanes, ir.VectorType(_INDEX, LANES)(order))


def _splat(e: Emitter, value: Any) -> Any:
    return _shuffle(e, e.builder.insert_element(_constant(0), value, _INDEX(0)), [0] * LANES)


def _pick(comparison: str, e: Emitter, left: Any, right: Any) -> Any:
    return e.builder.select(e.builder.fcmp_ordered(comparison, left, right), left, right)


def _reduce(combine: Any, e: Emitter, lanes: Any) -> Any:
    for distance in (4, 2, 1):
        lanes = combine(e, lanes, _shuffle(e, lanes, [lane ^ distance for lane in range(LANES)]))
    return e.builder.extract_element(lanes, _INDEX(0))


_add = functools.partial(_arithmetic, "fadd")
_larger = functools.partial(_pick, ">")
_smaller = functools.partial(_pick, "<")


@instruction(lambda e, array, at: e.builder.load(e.pointer(array, at, LANES, _VECTOR), align=8))
def load(array: Floats, at: int) -> Lanes: ...


@instruction(
    lambda e, array, at, lanes: e.builder.store(lanes, e.pointer(array, at, LANES, _VECTOR), 8)
)
def store(array: Floats, at: int, lanes: Lanes) -> None: ...


def _load_singles(e: Emitter, array: Any, at: Any) -> Any:
    return e.builder.fpext(e.builder.load(e.pointer(array, at, LANES, _SINGLES), align=4), _VECTOR)


@instruction(_load_singles)
def load_singles(array: Singles, at: int) -> Lanes: ...


def _store_singles(e: Emitter, array: Any, at: Any, lanes: Any) -> None:
    e.builder.store(e.builder.fptrunc(lanes, _SINGLES), e.pointer(array, at, LANES, _SINGLES), 4)


@instruction(_store_singles)
def store_singles(array: Singles, at: int, lanes: Lanes) -> None: ...


@instruction(_splat)
def splat(value: float) -> Lanes: ...


@instruction(_larger)
def maximum(left: Lanes, right: Lanes) -> Lanes: ...


@instruction(_smaller)
def minimum(left: Lanes, right: Lanes) -> Lanes: ...


@instruction(functools.partial(_reduce, _add))
def total(lanes: Lanes) -> float: ...


@instruction(functools.partial(_reduce, _larger))
def highest(lanes: Lanes) -> float: ...


@instruction(functools.partial(_reduce, _smaller))
def lowest(lanes: Lanes) -> float: ...


@instruction(lambda e, a, b, yes, no: e.builder.select(e.builder.fcmp_ordered(">", a, b), yes, no))
def where_greater(left: Lanes, right: Lanes, then: Lanes, otherwise: Lanes) -> Lanes: ...


def _keep(e: Emitter, bits: Any, lanes: Any) -> Any:
    mask = e.builder.bitcast(e.builder.trunc(bits, _BITS), ir.VectorType(ir.IntType(1), LANES))
    return e.builder.select(mask, lanes, _constant(0))


@instruction(_keep)
def keep(bits: int, lanes: Lanes) -> Lanes:
    """Zero each lane whose bit is clear."""


def _any_nonzero(e: Emitter, lanes: Any) -> Any:
    nonzero = e.builder.fcmp_unordered("!=", lanes, _constant(0))
    return e.builder.icmp_unsigned("!=", e.builder.bitcast(nonzero, _BITS), _BITS(0))


@instruction(_any_nonzero)
def any_nonzero(lanes: Lanes) -> bool: ...


def _exp(e: Emitter, x: Any) -> Any:
    def multiply_add(left: Any, right: Any, addend: Any) -> Any:
        return e.call(f"llvm.fmuladd.v{LANES}f64", _VECTOR, left, right, addend)

    # Adding this rounds x / ln 2 to an integer n, and leaves 2^n's exponent in the low bits.
    rounder = _constant(1.5 * 2.0**52 + 1023)
    shifted = multiply_add(x, _constant(1 / math.log(2)), rounder)
    rest = multiply_add(_arithmetic("fsub", e, shifted, rounder), _constant(-math.log(2)), x)
    series = _constant(1 / math.factorial(12))
    for power in reversed(range(12)):
        series = multiply_add(series, rest, _constant(1 / math.factorial(power)))
    exponent = e.builder.shl(e.builder.bitcast(shifted, _INTEGERS), _INTEGERS([52] * LANES))
    return _arithmetic("fmul", e, series, e.builder.bitcast(exponent, _VECTOR))


@instruction(_exp)
def exp(x: Lanes) -> Lanes:
    """e^x for |x| <= 700, as 2^n times a Taylor series. Callers clamp x."""


def _has_wide_registers(e: Emitter) -> Any:
    _, processor, features = e.context.codegen().magic_tuple()
    return ir.IntType(1)("+avx512f" in features or processor == "x86-64-v4")


@instruction(_has_wide_registers)
def has_wide_registers() -> bool:
    """Whether the code is for a processor with 32 registers that each hold all the lanes."""
