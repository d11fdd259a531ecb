"""Define an operation for kernels directly in LLVM, where Numba has no way to say it."""

import inspect
import typing
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import ConcreteTemplate, infer_global

from structlearn._kernels.compiling import numba_type

Declaration = TypeVar("Declaration", bound=Callable[..., Any])


class Emitter:
    """Numba's context and LLVM's builder, with the steps that instructions share."""

    def __init__(self, context: Any, builder: Any) -> None:
        self.context = context
        self.builder = builder

    def pointer(self, array: Any, index: Any, span: int, pointee: Any) -> Any:
        """The address of `array[index : index + span]`, checked if bounds checks are on."""
        if self.context.enable_boundscheck:
            for offset in (0, span - 1):
                at = self.builder.add(index, index.type(offset))
                cgutils.do_boundscheck(self.context, self.builder, at, array.nitems)
        return self.builder.bitcast(self.builder.gep(array.data, [index]), pointee.as_pointer())

    def copy_bytes(self, source: Any, target: Any, length: Any) -> None:
        cgutils.raw_memcpy(self.builder, target, source, length, 1)

    def call(self, name: str, result: Any, *arguments: Any) -> Any:
        """Call an LLVM intrinsic or a C function of this process by name."""
        kind = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, kind, name)
        return self.builder.call(function, arguments)


def instruction(emit: Callable[..., Any]) -> Callable[[Declaration], Declaration]:
    """Give a declared function the body that `emit(emitter, *arguments)` builds."""

    def define(declaration: Declaration) -> Declaration:
        hints = typing.get_type_hints(declaration, include_extras=True)
        kinds = [numba_type(hints[name]) for name in inspect.signature(declaration).parameters]
        define_operation(declaration, numba_type(hints["return"])(*kinds), emit)
        return declaration

    return define


def define_operation(function: Any, signature: Any, emit: Callable[..., Any]) -> None:
    template = type("Typing", (ConcreteTemplate,), {"key": function, "cases": [signature]})
    infer_global(function, types.Function(template))

    @lower_builtin(function, *signature.args)
    def lower(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
        values = [
            context.make_array(kind)(context, builder, value) if hasattr(kind, "ndim") else value
            for kind, value in zip(call.args, arguments, strict=True)
        ]
        result = emit(Emitter(context, builder), *values)
        return context.get_dummy_value() if call.return_type == types.none else result
