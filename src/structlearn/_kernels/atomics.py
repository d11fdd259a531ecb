"""Counters that threads share. What a thread wrote before a store is seen after the load."""

# mypy: disable-error-code="empty-body"
from typing import Any

from llvmlite import ir

from structlearn._arrays import Longs
from structlearn._kernels.instructions import Emitter, instruction

_WORD = ir.IntType(64)


@instruction(
    lambda e, array, at: e.builder.load_atomic(e.pointer(array, at, 1, _WORD), "acquire", 8)
)
def observe(array: Longs, at: int) -> int: ...


def _publish(e: Emitter, array: Any, at: Any, value: Any) -> None:
    e.builder.store_atomic(value, e.pointer(array, at, 1, _WORD), "release", 8)


@instruction(_publish)
def publish(array: Longs, at: int, value: int) -> None: ...


def _advance(e: Emitter, array: Any, at: Any, value: Any) -> Any:
    pointer, following = e.pointer(array, at, 1, _WORD), e.builder.add(value, _WORD(1))
    return e.builder.extract_value(e.builder.cmpxchg(pointer, value, following, "seq_cst"), 1)


@instruction(_advance)
def advance(array: Longs, at: int, value: int) -> bool:
    """Add 1 if the counter still has that value, and say whether it had."""


def _relax(e: Emitter) -> None:
    if e.context.codegen().magic_tuple()[0].startswith("x86_64"):
        e.call("llvm.x86.sse2.pause", ir.VoidType())


@instruction(_relax)
def relax() -> None:
    """In a loop that waits, leave the core's units to its other thread."""
