"""Compile float32 code with float32 constants.

Numba types a Python float as float64, which widens all that it touches. Its users write each
constant as `np.float32(0.5)`. This pass does the same, so that a kernel needs no copy for Numba.
"""

from typing import Any

import numpy as np
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.untyped_passes import IRProcessing


@register_pass(mutates_CFG=False, analysis_only=False)
class _NarrowConstants(FunctionPass):  # type: ignore[misc]
    """A compiler pass that turns Python float constants and globals into float32."""

    _name = "arraybench_narrow_constants"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        """Replace each Python float in the function's IR with a float32."""
        for block in state.func_ir.blocks.values():
            for assignment in block.find_insts(ir.Assign):
                source = assignment.value
                if isinstance(source, (ir.Const, ir.Global)) and type(source.value) is float:
                    assignment.value = ir.Global("constant", np.float32(source.value), source.loc)
        return True


class Float32Compiler(CompilerBase):  # type: ignore[misc]
    """A Numba compiler that types Python float constants as float32."""

    def define_pipelines(self) -> list[Any]:
        """Return Numba's nopython pipeline, with the pass that narrows constants added."""
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_NarrowConstants, IRProcessing)
        pipeline.finalize()
        return [pipeline]
