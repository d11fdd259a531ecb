"""Changes to how Numba compiles, which make kernels smaller, faster and sooner ready.

An index is never negative, so it is not tested for wrapping around. And loops are left as they
are written: most are short and already use `Lanes`, and LLVM would unroll them many times over.
Steps that kernels do not need are left out.
"""

from typing import Any

from numba import types
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.lowering import Lower
from numba.core.registry import cpu_target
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

    def run_pass(self, state: Any) -> Any:
        state.library = state.targetctx.codegen().create_library(state.func_id.func_qualname)
        state.library.enable_object_caching()
        state.library._optimize_functions = _only_lay_out  # The module's passes do it all again.
        return super().run_pass(state)


def _only_lay_out(module: Any) -> None:
    module.data_layout = cpu_target.target_context.codegen()._data_layout


_UNNEEDED = {
    "InlineClosureLikes",
    "InlineInlinables",
    "InlineOverloads",
    "LiteralPropagationSubPipelinePass",
    "LiteralUnroll",
    "MakeFunctionToJitFunction",
    "WithLifting",
}


class KernelCompiler(Compiler):
    keep_loops = True

    def define_pipelines(self) -> Any:
        self.state.metadata["keep_loops"] = self.keep_loops
        (manager,) = super().define_pipelines()
        manager.passes = [
            (_Lowering if step is NativeLowering else step, name)
            for step, name in manager.passes
            if step.__name__ not in _UNNEEDED
        ]
        manager.finalize()
        return [manager]


class SweepCompiler(KernelCompiler):
    keep_loops = False
