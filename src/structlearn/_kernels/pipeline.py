"""Two changes to how Numba compiles, each of which makes kernels both smaller and faster.

An index is never negative, so it is not tested for wrapping around. And loops are left as they
are written: most are short and already use `Lanes`, and LLVM would unroll them many times over.
"""

from typing import Any

from numba import types
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering


def _unsigned_index(signature: Any) -> Any:
    container, index, *rest = signature.args
    if isinstance(container, types.Array) and isinstance(index, types.Integer):
        return signature.replace(args=(container, types.uintp, *rest))
    return signature


class _Lower(Lower):
    def setup_function(self, description: Any) -> None:
        super().setup_function(description)
        if self.metadata["keep_loops"]:
            self.function.attributes.add("optsize")

    def lower_getitem(
        self, result: Any, expression: Any, array: Any, index: Any, signature: Any
    ) -> Any:
        return super().lower_getitem(result, expression, array, index, _unsigned_index(signature))

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        return super().lower_setitem(array, index, value, _unsigned_index(signature))


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "structlearn_lowering"
    lowering_class = _Lower


class KernelCompiler(Compiler):
    keep_loops = True

    def define_pipelines(self) -> Any:
        self.state.metadata["keep_loops"] = self.keep_loops
        (manager,) = super().define_pipelines()
        manager.passes = [
            (_Lowering if step is NativeLowering else step, name) for step, name in manager.passes
        ]
        manager.finalize()
        return [manager]


class SweepCompiler(KernelCompiler):
    keep_loops = False
