"""Teaches Numba to read a record's fields and call its methods.

All use of Numba's calling convention and typing templates is kept in this file.
"""

import functools
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin, lower_cast, lower_getattr_generic
from numba.core.imputils import lower_setattr_generic as lower_setattr
from numba.core.typeconv import Conversion
from numba.core.typing.templates import AttributeTemplate, ConcreteTemplate, infer_getattr
from numba.extending import NativeValue, models, register_model, unbox

from structlearn._kernels.compiling import CallbackError

FIRST_METHOD = 2
"""A table of methods starts with the address of the linker, and the class to pass to it."""

_WORD = ir.IntType(64)
_WORDS = _WORD.as_pointer()


class RecordType(types.Type):
    def __init__(self, cls: Any) -> None:
        self.cls = cls
        super().__init__(f"{cls.__module__}.{cls.__qualname__}")

    def can_convert_to(self, typing_context: Any, other: Any) -> Any:
        if isinstance(other, RecordType) and issubclass(self.cls, other.cls):
            return Conversion.safe
        return None


@register_model(RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, record_type: RecordType) -> None:
        super().__init__(manager, record_type, _WORDS)


@unbox(RecordType)
def _unbox(record_type: RecordType, record: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(record, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORDS)
    c.pyapi.decref(address)
    return NativeValue(pointer, is_error=c.pyapi.c_api_error())


@lower_cast(RecordType, RecordType)
def _upcast(context: Any, builder: Any, source: Any, target: Any, record: Any) -> Any:
    return record


@infer_getattr
class _Attributes(AttributeTemplate):
    key = RecordType

    def generic_resolve(self, record_type: RecordType, name: str) -> Any:
        cls = record_type.cls
        if name in cls._fields:
            return cls._fields[name][1]
        if name in cls._methods:
            declared = getattr(cls, name).signature
            call = declared.return_type(*declared.args[1:]).replace(recvr=record_type)
            template = type(name, (ConcreteTemplate,), {"key": (RecordType, name), "cases": [call]})
            return types.BoundFunction(template, record_type)
        return None


def _slot(builder: Any, words: Any, index: int, kind: Any = _WORD) -> Any:
    return builder.bitcast(builder.gep(words, [_WORD(index)]), kind.as_pointer())


@lower_getattr_generic(RecordType)
def _get_field(context: Any, builder: Any, record_type: RecordType, record: Any, name: str) -> Any:
    word, kind = record_type.cls._fields[name]
    if not isinstance(kind, types.Array):
        return builder.load(_slot(builder, record, word, context.get_value_type(kind)))
    item = context.get_data_type(kind.dtype)
    item_size = _WORD(context.get_abi_sizeof(item))
    array = context.make_array(kind)(context, builder)
    context.populate_array(
        array,
        data=builder.load(_slot(builder, record, word, item.as_pointer())),
        shape=[builder.load(_slot(builder, record, word + 1))],
        strides=[item_size],
        itemsize=item_size,
        meminfo=None,
    )
    return array._getvalue()


@lower_setattr(RecordType)
def _set_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    record, value = arguments
    word, kind = signature.args[0].cls._fields[name]
    if not isinstance(kind, types.Number):
        raise TypeError(f"a kernel can assign only to a number, and {name} is not one")
    value = context.cast(builder, value, signature.args[1], kind)
    builder.store(value, _slot(builder, record, word, value.type))


@functools.cache
def register_method(name: str) -> None:
    @lower_builtin((RecordType, name), RecordType, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        slot = FIRST_METHOD + signature.args[0].cls._methods.index(name)
        address = _method_address(context, builder, arguments[0], slot)
        convention = context.call_conv
        function_type = convention.get_function_type(signature.return_type, signature.args)
        function = builder.inttoptr(address, function_type.as_pointer())
        status, result = convention.call_function(
            builder, function, signature.return_type, signature.args, arguments
        )
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result


def _method_address(context: Any, builder: Any, record: Any, slot: int) -> Any:
    table = builder.load(_slot(builder, record, 0, _WORDS))
    entry = _slot(builder, table, slot)
    with cgutils.if_unlikely(builder, cgutils.is_null(builder, builder.load(entry))):
        link_type = ir.FunctionType(_WORD, [_WORD, _WORD]).as_pointer()
        link = builder.load(_slot(builder, table, 0, link_type))
        linked = builder.call(link, [builder.load(_slot(builder, table, 1)), _WORD(slot)])
        with builder.if_then(cgutils.is_null(builder, linked)):
            context.call_conv.return_user_exc(builder, CallbackError)
    return builder.load(entry)
