"""Lets a kernel call a Python function, for work that only Python code can do.

The call goes through CPython's C interface. With ctypes, a Ctrl-C that arrived during compiled code
would be raised before the callback could enter a `try`, and so be printed and lost.
"""

# mypy: disable-error-code="empty-body"
import ctypes
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils

from structlearn._arrays import Floats, Ints
from structlearn._kernels.compiling import callback_failure
from structlearn._kernels.instructions import Emitter, instruction

_keep_alive: list[Any] = []


def callback_address(function: Callable[[Any, int, int, int], float]) -> int:
    """For `call_back`. The function must not return NaN, which stands for an exception."""
    _keep_alive.append((function, callback_failure))
    return id(_keep_alive[-1])


def floats_at(address: int, length: int) -> Floats:
    """A kernel's array, for use until the callback returns."""
    return np.frombuffer(memoryview((ctypes.c_double * length).from_address(address)))


def ints_at(address: int, length: int) -> Ints:
    return np.frombuffer(memoryview((ctypes.c_int32 * length).from_address(address)), np.int32)


def _call(e: Emitter, address: Any, owner: Any, *numbers: Any) -> Any:
    python = e.context.get_python_api(e.builder)
    value = cgutils.alloca_once_value(e.builder, ir.DoubleType()(math.nan))
    gil = python.gil_ensure()
    pair, owner = (e.builder.inttoptr(at, python.pyobj) for at in (address, owner))
    boxed = [python.long_from_longlong(number) for number in numbers]
    result = python.call_function_objargs(python.tuple_getitem(pair, 0), [owner, *boxed])
    with e.builder.if_else(cgutils.is_null(e.builder, result)) as (failed, succeeded):
        with failed:
            _hand_over_exception(e, python, python.tuple_getitem(pair, 1))
        with succeeded:
            e.builder.store(python.float_as_double(result), value)
    for reference in (result, *boxed):
        python.decref(reference)
    python.gil_release(gil)
    return e.builder.load(value)


def _hand_over_exception(e: Emitter, python: Any, failure: Any) -> None:
    """Move the pending exception, with its traceback, to `failure.error`."""
    slots = [cgutils.alloca_once(e.builder, python.pyobj) for _ in range(3)]
    e.call("PyErr_Fetch", ir.VoidType(), *slots)
    e.call("PyErr_NormalizeException", ir.VoidType(), *slots)
    kind, error, traceback = map(e.builder.load, slots)
    with e.builder.if_then(cgutils.is_not_null(e.builder, traceback)):
        e.call("PyException_SetTraceback", ir.IntType(32), error, traceback)
    python.object_setattr_string(failure, "error", error)
    for reference in (kind, error, traceback):
        python.decref(reference)


@instruction(_call)
def call_back(address: int, owner: int, first: int, second: int, third: int) -> float:
    """Call it with the object whose `id` is `owner`. On NaN, raise `CallbackError`."""
