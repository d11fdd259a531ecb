"""Records: Python objects that kernels see as one pointer, with fields and virtual methods.

They do the job of Numba's jitclasses, which cannot be cached on disk. A kernel written against
a base class calls whichever subclass it is given, through a table of addresses, so the training
loop is compiled once for all structures and losses. A method is compiled, or fetched from the
cache, when it is first called.
"""

import ctypes
import typing
from typing import Any, ClassVar

import numpy as np
from numba import types

from structlearn._kernels.compiling import (
    LazyKernel,
    callback_failure,
    check_array,
    numba_type,
    wrong_record,
)
from structlearn._kernels.record_lowering import FIRST_METHOD, RecordType, register_method


class Record:
    """Annotate fields with `int`, `float`, an array type, a record class or a list of one.

    Other annotations and attributes stay on the Python side. Kernels may assign to numbers
    only. Subclasses inherit from one record class, and append to its fields and methods.
    """

    compiled_type: ClassVar[RecordType]
    # Word 0 of an instance points to the table of methods; fields follow.
    _fields: ClassVar[dict[str, tuple[int, Any]]] = {}
    _n_words: ClassVar[int] = 1
    _methods: ClassVar[list[str]] = []
    _method_table: ClassVar[Any]

    def __init_subclass__(cls) -> None:
        cls.compiled_type = RecordType(cls)
        cls._fields, cls._methods = dict(cls._fields), list(cls._methods)
        for name, annotation in typing.get_type_hints(cls, include_extras=True).items():
            kind = numba_type(annotation)
            if kind is not None and name not in cls._fields:
                cls._fields[name] = (cls._n_words, kind)
                if isinstance(kind, types.Number):
                    setattr(cls, name, _reader(cls._n_words, kind))
                cls._n_words += 2 if isinstance(kind, types.Array) else 1
        for name, value in vars(cls).items():
            if isinstance(value, LazyKernel) and name not in cls._methods:
                cls._methods.append(name)
                register_method(name)
        table = ctypes.c_int64 * (FIRST_METHOD + len(cls._methods))
        cls._method_table = table(_LINK_ADDRESS, id(cls))

    def __init__(self, **fields: Any) -> None:
        words = (ctypes.c_int64 * self._n_words)(ctypes.addressof(self._method_table))
        doubles = (ctypes.c_double * self._n_words).from_buffer(words)
        vars(self).update(
            _words=words, _doubles=doubles, _address=ctypes.addressof(words), _kept={}
        )
        for name, value in fields.items():
            setattr(self, name, value)

    def __reduce__(self) -> tuple[Any, ...]:
        numbers = {name: getattr(self, name) for name in self._fields if self._is_number(name)}
        internal = ("_words", "_doubles", "_address", "_kept")
        others = {name: value for name, value in vars(self).items() if name not in internal}
        return _rebuild, (type(self), numbers | others)

    @classmethod
    def _is_number(cls, name: str) -> bool:
        return name in cls._fields and isinstance(cls._fields[name][1], types.Number)

    if not typing.TYPE_CHECKING:  # Or mypy would accept any misspelt attribute.

        def __setattr__(self, name, value):
            word, kind = self._fields.get(name, (0, None))
            if kind is types.int64 or kind is types.float64:
                (self._words if kind is types.int64 else self._doubles)[word] = value
                return
            vars(self)[name] = value
            if isinstance(kind, RecordType):
                self._words[word] = _address(value, kind)
            elif isinstance(kind, types.Array):
                if isinstance(kind.dtype, RecordType):
                    addresses = [_address(item, kind.dtype) for item in value]
                    value = self._kept[name] = np.array(addresses, np.int64)
                else:
                    check_array(value, kind)
                self._words[word : word + 2] = value.ctypes.data, len(value)


def _reader(word: int, kind: Any) -> property:
    if kind is types.float64:
        return property(lambda record: record._doubles[word])
    return property(lambda record: record._words[word])


def _address(record: Any, kind: RecordType) -> int:
    if not isinstance(record, kind.cls):
        raise wrong_record(record, kind.cls)
    return record._address


def _rebuild(cls: type[Record], fields: dict[str, Any]) -> Record:
    record = cls.__new__(cls)
    Record.__init__(record, **fields)
    return record


@ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.py_object, ctypes.c_int64)
def _link(cls: type[Record], slot: int) -> int:
    """Called by compiled code that finds a method's slot empty. Returns 0 on failure."""
    try:
        cls._method_table[slot] = getattr(cls, cls._methods[slot - FIRST_METHOD]).address
    except BaseException as error:
        callback_failure.error = error
    return cls._method_table[slot]


_LINK_ADDRESS: Any = ctypes.cast(_link, ctypes.c_void_p).value
