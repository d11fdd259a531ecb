"""A digest of all that decides a kernel's machine code, and of nothing else.

It is made from bytecode, so it needs no source files, and comments, docstrings and line numbers do
not count. A method is called through its record's table, so only its slot and signature count.
"""

import dis
import functools
import hashlib
import importlib
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba import types

_COMPILER = ("compiling", "instructions", "lanes", "pipeline", "record_lowering")
"""The modules that shape the code of every kernel."""
_SETTINGS = ("BOUNDSCHECK", "DEBUGINFO_DEFAULT", "LOOP_VECTORIZE", "OPT", "SLP_VECTORIZE")
_STORE_NAME, _LOAD_CONSTANT = {dis.opmap["STORE_NAME"]}, set(dis.hasconst)
_NOTES = ("__doc__", "__firstlineno__")
_CONSTANTS = (int, float, str, bytes, type(None), np.generic)


def digest(*values: Any) -> str:
    return hashlib.sha256(repr(values).encode()).hexdigest()[:32]


@functools.cache
def fingerprint(kernel: Any) -> str:
    function, signature = kernel.function, kernel.signature
    names = sorted(_names(function.__code__))
    used = [function.__globals__[name] for name in names if name in function.__globals__]
    for module in [value for value in used if isinstance(value, ModuleType) and _is_ours(value)]:
        used += [vars(module)[name] for name in names if name in vars(module)]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    results = [value.signature.return_type for value in used if isinstance(value, type(kernel))]
    return digest(
        _toolchain(),
        function.__module__,
        function.__qualname__,
        sorted((key, _value(value)) for key, value in kernel.options.items()),
        signature,
        _code(function.__code__),
        _value(function.__defaults__),
        [
            fingerprint(value) if isinstance(value, type(kernel)) else _value(value)
            for value in used
        ],
        list(_members([*signature.args, *results], names)),
    )


def _is_ours(module: ModuleType) -> bool:
    return module.__name__.startswith("structlearn.")


def _names(code: CodeType) -> set[str]:
    nested = (_names(value) for value in code.co_consts if isinstance(value, CodeType))
    return set(code.co_names).union(*nested)


def _code(code: CodeType) -> Any:
    """Constants count by value, since a docstring shifts their numbers."""
    steps, high = list[Any](), 0
    for operation, low in zip(code.co_code[::2], code.co_code[1::2], strict=True):
        argument, high = high | low, (high | low) << 8 if operation == dis.EXTENDED_ARG else 0
        if operation in _STORE_NAME and code.co_names[argument] in _NOTES:
            steps.pop()  # The docstring, or the first line, of a module or a class.
        elif operation in _LOAD_CONSTANT:
            steps.append((operation, _value(code.co_consts[argument])))
        else:
            steps.append(operation << 32 | argument)
    return steps, code.co_names, code.co_varnames, code.co_exceptiontable


def _value(value: Any) -> Any:
    match value:
        case CodeType():
            return _code(value)
        case tuple():
            return list(map(_value, value))
        case set() | frozenset():
            return sorted(map(repr, value))
        case np.ndarray():
            return value.dtype.str, value.shape, value.tobytes()
        case FunctionType() if _is_ours(sys.modules[value.__module__]):  # An instruction.
            return value.__name__, _module(value.__module__)
    return getattr(value, "__name__", None) or repr(value)


def _members(kinds: list[Any], names: list[str]) -> Iterator[Any]:
    """Where the fields and methods of those names are, in every record that they may be read of."""
    for kind in kinds:
        reached = list(kind.types) if isinstance(kind, types.BaseTuple) else []
        reached += [kind.dtype] if isinstance(kind, types.Array) else []
        for name in names if hasattr(kind, "cls") else ():
            if name in kind.cls._fields:
                yield kind, name, kind.cls._fields[name]
                reached.append(kind.cls._fields[name][1])
            elif name in kind.cls._methods:
                signature = getattr(kind.cls, name).signature
                yield kind, name, kind.cls._methods.index(name), signature
                reached.append(signature.return_type)
        kinds += [other for other in dict.fromkeys(reached) if other not in kinds]


@functools.cache
def _module(name: str) -> str:
    module = importlib.import_module(name)
    loader: Any = module.__loader__
    values = {key: value for key, value in vars(module).items() if not key.startswith("__")}
    constants = [(key, value) for key, value in values.items() if isinstance(value, _CONSTANTS)]
    return digest(_code(loader.get_code(name)), constants)


@functools.cache
def _toolchain() -> str:
    return digest(
        sys.implementation.cache_tag,
        getattr(sys, "abiflags", ""),
        (numba.__version__, llvmlite.__version__, np.__version__.split(".")[:2]),
        [str(getattr(numba.config, setting)) for setting in _SETTINGS],
        [_module(f"structlearn._kernels.{name}") for name in _COMPILER],
    )
