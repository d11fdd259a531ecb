"""Lets a kernel call a Python function, for work that only a Python library can do."""

# mypy: disable-error-code="empty-body"
import ctypes
import math
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from structlearn._kernels.compiling import callback_failure
from structlearn._kernels.instructions import Emitter, instruction

_SIGNATURE = ctypes.CFUNCTYPE(ctypes.c_double, ctypes.py_object, *[ctypes.c_int64] * 3)
_keep_alive: list[Any] = []


def callback_address(function: Callable[[Any, int, int, int], float]) -> int:
    def guarded(*arguments: Any) -> float:
        try:
            return function(*arguments)
        except BaseException as error:
            callback_failure.error = error
            return math.nan

    _keep_alive.append(_SIGNATURE(guarded))
    return ctypes.cast(_keep_alive[-1], ctypes.c_void_p).value or 0


def _call(e: Emitter, address: Any, *arguments: Any) -> Any:
    kind = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments])
    return e.builder.call(e.builder.inttoptr(address, kind.as_pointer()), arguments)


@instruction(_call)
def call_back(address: int, owner: int, first: int, second: int, third: int) -> float:
    """Call it with the object whose `id` is `owner`. On NaN, raise `CallbackError`."""
