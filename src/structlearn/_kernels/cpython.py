"""Read Python objects from a kernel that holds the GIL, through CPython's stable C interface.

An object is its address, as `id` gives it. References are borrowed, so a container must not change
while it is read. Under the GIL it cannot, as long as the kernel calls no record's method for the
first time, which runs Python code. Without the GIL, read a `steady` copy of any that users hold.
"""

# mypy: disable-error-code="empty-body"
import functools
import sysconfig
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from structlearn._kernels.instructions import Emitter, instruction

# Bits of `type.__flags__`, set for the built-in type and its subclasses.
IS_LIST, IS_TUPLE, IS_STR, IS_DICT = 1 << 25, 1 << 26, 1 << 28, 1 << 29

_FREE_THREADED = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
_WORD, _INT, _OBJECT = ir.IntType(64), ir.IntType(32), ir.IntType(8).as_pointer()
# The type is the last field of an object's header, in every build of CPython.
_TYPE_OFFSET = object.__basicsize__ - 8
# In NumPy's public struct it follows data, nd, dimensions, strides and base.
_DTYPE_OFFSET = object.__basicsize__ + 5 * 8


def _object(e: Emitter, address: Any) -> Any:
    return e.builder.inttoptr(address, _OBJECT)


def _field(offset: int, e: Emitter, address: Any) -> Any:
    field = e.builder.add(address, _WORD(offset))
    return e.builder.load(e.builder.inttoptr(field, _WORD.as_pointer()))


@instruction(functools.partial(_field, _TYPE_OFFSET))
def type_of(address: int) -> int: ...


@instruction(functools.partial(_field, _DTYPE_OFFSET))
def dtype_of(array: int) -> int: ...


def _type_flags(e: Emitter, kind: Any) -> Any:
    return e.builder.zext(e.call("PyType_GetFlags", _INT, _object(e, kind)), _WORD)


@instruction(_type_flags)
def type_flags(kind: int) -> int: ...


def _size(function: str, e: Emitter, address: Any) -> Any:
    return e.call(function, _WORD, _object(e, address))


def _item(function: str, e: Emitter, address: Any, index: Any) -> Any:
    return e.builder.ptrtoint(e.call(function, _OBJECT, _object(e, address), index), _WORD)


@instruction(functools.partial(_size, "PyList_Size"))
def list_size(address: int) -> int: ...


@instruction(functools.partial(_size, "PyTuple_Size"))
def tuple_size(address: int) -> int: ...


@instruction(functools.partial(_size, "PyUnicode_GetLength"))
def str_size(address: int) -> int: ...


def _copy_characters(e: Emitter, string: Any, target: Any, length: Any) -> None:
    e.call("PyUnicode_AsUCS4", _OBJECT, _object(e, string), _object(e, target), length, _INT(0))


@instruction(_copy_characters)
def copy_characters(string: int, target: int, length: int) -> None:
    """Write all of a string's `length` code points to an address, as 32-bit numbers."""


@instruction(functools.partial(_item, "PyList_GetItem"))
def list_item(address: int, index: int) -> int: ...


@instruction(functools.partial(_item, "PyTuple_GetItem"))
def tuple_item(address: int, index: int) -> int: ...


@instruction(lambda e, to, item: e.call("PyList_Append", _INT, _object(e, to), _object(e, item)))
def list_append(address: int, item: int) -> None: ...


def _steady(function: str, e: Emitter, address: Any, *bounds: Any) -> Any:
    if not _FREE_THREADED:
        return address
    return e.builder.ptrtoint(e.call(function, _OBJECT, _object(e, address), *bounds), _WORD)


@instruction(functools.partial(_steady, "PyDict_Copy"))
def steady_dict(address: int) -> int:
    """One that no other thread changes, until `release`. On 0, call `clear_error`."""


@instruction(lambda e, address, stop: _steady("PyList_GetSlice", e, address, _WORD(0), stop))
def steady_list(address: int, stop: int) -> int:
    """The same for a list, of which the items before `stop` are needed."""


def _release(e: Emitter, address: Any) -> None:
    if _FREE_THREADED:
        e.call("Py_DecRef", ir.VoidType(), _object(e, address))


@instruction(_release)
def release(address: int) -> None: ...


def _dict_next(e: Emitter, address: Any, position: Any) -> Any:
    outputs = [
        cgutils.alloca_once_value(e.builder, first) for first in (position, _WORD(0), _WORD(0))
    ]
    found = e.call("PyDict_Next", _INT, _object(e, address), *outputs)
    position, key, value = map(e.builder.load, outputs)
    key = e.builder.select(cgutils.is_null(e.builder, found), _WORD(0), key)
    return cgutils.pack_array(e.builder, [position, key, value])


@instruction(_dict_next)
def dict_next(address: int, position: int) -> tuple[int, int, int]:
    """The next position, a key and its value, starting from position 0. The last key is 0."""


def _utf8(e: Emitter, address: Any) -> Any:
    length = cgutils.alloca_once_value(e.builder, _WORD(0))
    text = e.call("PyUnicode_AsUTF8AndSize", _OBJECT, _object(e, address), length)
    return cgutils.pack_array(e.builder, [e.builder.ptrtoint(text, _WORD), e.builder.load(length)])


@instruction(_utf8)
def utf8(address: int) -> tuple[int, int]:
    """The address and length of a string's bytes. On address 0, call `clear_error`."""


@instruction(lambda e, number: e.call("PyFloat_AsDouble", ir.DoubleType(), _object(e, number)))
def as_float(address: int) -> float: ...


def _clear_error(e: Emitter) -> Any:
    error = e.call("PyErr_Occurred", _OBJECT)
    e.call("PyErr_Clear", ir.VoidType())
    return cgutils.is_not_null(e.builder, error)


@instruction(_clear_error)
def clear_error() -> bool:
    """Forget the exception that the last call raised, and say whether there was one."""
