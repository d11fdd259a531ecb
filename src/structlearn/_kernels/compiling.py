"""Decorators that compile a function, on first use, to the signature its annotations give.

Kernels run without Numba's runtime, so they cannot allocate: callers pass workspaces in.
In exchange threads share no reference counts, and compilation is much quicker.
"""

import functools
import threading
import typing
from collections.abc import Callable
from types import MethodType
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba import types
from numba.extending import typeof_impl

from structlearn._kernels.cache import KernelCache
from structlearn._kernels.interrupts import deferred_interrupt
from structlearn._kernels.pipeline import KernelCompiler, SweepCompiler
from structlearn.errors import InputError

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "pipeline_class": KernelCompiler,
    "_nrt": False,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
    # Not "nnan" or "ninf": a barred part scores minus infinity.
    "fastmath": {"contract", "reassoc", "nsz", "arcp"},
}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean, type(None): types.none}

callback_failure = threading.local()
"""Its `error` carries an exception across compiled code that had called back into Python."""


class CallbackError(Exception):
    """Unwinds compiled code, and is then replaced by `callback_failure.error`."""


def kernel(function: Function) -> Function:
    """Compile a function or a record's method. It is cached on disk and releases the GIL."""
    return cast(Function, LazyKernel(function, nogil=True))


def sweep(function: Function) -> Function:
    """Like `kernel`, for long plain loops that LLVM should vectorise by itself."""
    return cast(Function, LazyKernel(function, nogil=True, pipeline_class=SweepCompiler))


def kernel_with_gil(function: Function) -> Function:
    """Like `kernel`, for code that reads Python objects."""
    return cast(Function, LazyKernel(function))


def inlined(function: Function) -> Function:
    """Compile a function into the kernels that call it. Python cannot call it."""
    return cast(Function, LazyKernel(function, forceinline=True, no_cpython_wrapper=True))


def numba_type(annotation: Any) -> Any:
    """The compiled type for an annotation, or None if only Python can hold such a value."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return getattr(types, arguments[1])[::1]
    if origin is tuple and all(map(numba_type, arguments)):
        return types.Tuple([numba_type(argument) for argument in arguments])
    if origin is list and hasattr(arguments[0], "compiled_type"):
        return types.Array(arguments[0].compiled_type, 1, "C")
    return _SCALARS.get(annotation) or getattr(annotation, "compiled_type", None)


def check_array(value: Any, expected: Any) -> None:
    """Kernels take an array's address on trust, so a wrong one must stop here."""
    dtype = _dtype(expected)
    if not (
        isinstance(value, np.ndarray)
        and value.dtype == dtype
        and value.ndim == 1
        and value.flags.c_contiguous
    ):
        raise TypeError(f"expected a contiguous vector of {dtype}, not {value!r}")


def wrong_record(value: Any, cls: type) -> TypeError:
    return TypeError(f"expected a record of the class {cls.__name__}, not {type(value).__name__}")


@functools.cache
def _dtype(array_type: Any) -> np.dtype[Any]:
    return np.dtype(array_type.dtype.name)


class LazyKernel:
    def __init__(self, function: Callable[..., Any], **options: Any) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.options = _OPTIONS | options
        self._owner: type | None = None
        if not options.get("forceinline"):
            CACHED_KERNELS.append(self)

    def __set_name__(self, owner: type, name: str) -> None:
        self._owner = owner

    def __get__(self, instance: object, owner: type) -> Any:
        return self if instance is None else MethodType(self, instance)

    @functools.cached_property
    def signature(self) -> Any:
        hints = typing.get_type_hints(self.function, include_extras=True)
        result = numba_type(hints.pop("return"))
        receiver = [numba_type(self._owner)] if self._owner else []
        return result(*receiver, *map(numba_type, hints.values()))

    @functools.cached_property
    def dispatcher(self) -> Any:
        if numba.config.DISABLE_JIT:
            raise InputError("structlearn cannot run without compiling: unset NUMBA_DISABLE_JIT")
        dispatcher = numba.njit(**self.options)(self.function)
        if not self.options.get("forceinline"):
            dispatcher._cache = KernelCache(self)
        with deferred_interrupt():
            dispatcher.compile(self.signature)
        dispatcher.disable_compile()
        # Its machine code must outlive any address handed out, even if two threads got here.
        _keep_alive.append(dispatcher)
        return dispatcher

    @functools.cached_property
    def _compiled(self) -> Any:
        return self.dispatcher.overloads[self.signature.args]

    @property
    def address(self) -> int:
        """Where the machine code starts. It follows Numba's own calling convention."""
        name = self._compiled.fndesc.llvm_func_name
        return self._compiled.library.get_pointer_to_function(name)

    @functools.cached_property
    def _array_arguments(self) -> list[tuple[int, Any, Any, tuple[int]]]:
        """Each one's position and type, and the dtype and strides that nearly all values have."""
        arrays = [x for x in enumerate(self.signature.args) if isinstance(x[1], types.Array)]
        return [(at, kind, _dtype(kind), (_dtype(kind).itemsize,)) for at, kind in arrays]

    @functools.cached_property
    def _record_arguments(self) -> list[tuple[int, type]]:
        arguments = enumerate(self.signature.args)
        return [(position, kind.cls) for position, kind in arguments if hasattr(kind, "cls")]

    def __call__(self, *arguments: Any) -> Any:
        for position, cls in self._record_arguments:
            if not isinstance(arguments[position], cls):
                raise wrong_record(arguments[position], cls)
        for position, expected, dtype, strides in self._array_arguments:
            value = arguments[position]
            if (
                type(value) is not np.ndarray
                or value.dtype is not dtype
                or value.strides != strides
            ):
                check_array(value, expected)
        try:
            return self._compiled.entry_point(*arguments)
        except CallbackError:
            error = callback_failure.__dict__.pop("error")
        raise error  # Outside the handler, so that it keeps its own cause and context.


_keep_alive: list[Any] = []
CACHED_KERNELS: list[LazyKernel] = []
"""Those of the modules that have been imported."""


@typeof_impl.register(LazyKernel)
def _type_of_kernel(value: LazyKernel, context: Any) -> Any:
    return types.Dispatcher(value.dispatcher)
