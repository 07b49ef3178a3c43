"""Compile a function with `parallel=True`, and with `prange` where its plan allows.

The loops are changed after type inference, since the proof of their independence needs the types.
"""

import ast
from collections import defaultdict
from types import FunctionType
from typing import Any

import numba
from numba.core import ir, ir_utils
from numba.core.compiler import CompilerBase
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.cpu_options import ParallelOptions
from numba.core.typed_passes import NopythonTypeInference

from arraybench.adapter.base import Edit
from arraybench.adapter.source_edits import as_refusal

from .edits import add_edits
from .independence import Kinds
from .parallel_hazards import edits_for_draws, options_to_turn_off
from .thread_plan import ThreadPlan
from .translation.source import WRITTEN, Source


class ParallelCompiler(CompilerBase):  # type: ignore[misc]
    """A base to put before another compiler's class. Each kernel has a subclass with its `plan`."""

    plan: ThreadPlan
    state: Any

    def __init__(self, *settings: Any) -> None:
        super().__init__(*settings)
        self._settings = settings
        self._source: Source | None = None
        self._edits: list[Edit] = []
        self._typed: dict[str, Any] = {}
        self._adds_pranges, self._has_added = True, False

    def compile_extra(self, function: FunctionType) -> Any:
        """Return Numba's result for a function, with its edits."""
        written = vars(function).get(WRITTEN, function)
        if self.plan.is_parallel(written):
            self._source = self.plan.graph.source(written)
            self._turn_on_threads()
        try:
            compiled = super().compile_extra(function)
        except Exception:
            if not self._has_added:
                raise
            # Numba fails on some loops that are independent, and the rest may still use threads.
            again = type(self)(*self._settings)
            again._adds_pranges = False
            compiled = again.compile_extra(function)
            self.state = again.state
            return compiled
        if self._edits and not self.plan.edits:
            raise as_refusal(self._edits[0])
        # Numba's parallel passes change the calls and drop their types, and the edits need both.
        self.state.update(self._typed)
        add_edits(compiled, self.state, self._edits)
        return compiled

    def define_pipelines(self) -> list[Any]:
        """Return the other compiler's pipeline, with the pass that edits loops added."""
        (pipeline,) = super().define_pipelines()
        pipeline.add_pass_after(_EditLoops, NopythonTypeInference)
        pipeline.finalize()
        self.state.edit_loops = self._edit_loops
        return [pipeline]

    def _turn_on_threads(self) -> None:
        source, plan = self._source, self.plan
        unsafe = options_to_turn_off(source, plan.graph, plan.aliases(source)) if source else {}
        self._edits += unsafe.values()
        self.state.flags = self.state.flags.copy()
        self.state.flags.auto_parallel = ParallelOptions(dict.fromkeys(unsafe, False))

    def _edit_loops(self) -> None:
        self._typed = _typed_calls(self.state)
        if (source := self._source) is None:
            return
        self._edits += edits_for_draws(source, self.state)
        kinds: Kinds = defaultdict(set)
        for name, kind in self.state.typemap.items():
            kinds[name.partition(".")[0]].add(kind)
        for loop, from_zero, edit in self.plan.pranges(source, kinds) if self._adds_pranges else ():
            if _use_prange(self.state, loop, from_zero):
                self._edits.append(edit)
                self._has_added = True


@register_pass(mutates_CFG=False, analysis_only=False)
class _EditLoops(FunctionPass):  # type: ignore[misc]
    """A compiler pass that hands the typed function to its `ParallelCompiler`."""

    _name = "arraybench_edit_loops"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        """Edit the function's loops."""
        state.edit_loops()
        state.func_ir._definitions = ir_utils.build_definitions(state.func_ir.blocks)
        return True


def _typed_calls(state: Any) -> dict[str, Any]:
    """Copy the types of a function's variables, and its calls with their signatures."""
    calls = {
        ir.Expr.call(call.func, list(call.args), list(call.kws), call.loc): signature
        for call, signature in state.calltypes.items()
        if getattr(call, "op", None) == "call"
    }
    return {"typemap": dict(state.typemap), "calltypes": calls}


def _use_prange(state: Any, loop: ast.For, from_zero: bool) -> bool:
    """Replace a loop's `range` in the typed function, and tell whether it was found."""
    assignments = [(b, a) for b in state.func_ir.blocks.values() for a in b.find_insts(ir.Assign)]
    named = [
        each
        for _, each in assignments
        if isinstance(each.value, ir.Global | ir.FreeVar)
        and each.value.value is range
        and each.loc.line == loop.iter.lineno
    ]
    if len(named) != 1:
        return False
    function, loc = named[0].target, named[0].loc
    named[0].value = ir.Global("prange", numba.prange, loc)
    del state.typemap[function.name]
    state.typemap[function.name] = state.typingctx.resolve_value_type(numba.prange)
    for block, each in assignments:
        call = each.value
        if from_zero and getattr(call, "op", None) == "call" and call.func.name == function.name:
            zero, signature = block.scope.make_temp(loc), state.calltypes.pop(call)
            block.body.insert(block.body.index(each), ir.Assign(ir.Const(0, loc), zero, loc))
            call.args = [zero, *call.args]
            state.typemap[zero.name] = signature.args[0]
            state.calltypes[call] = signature.replace(args=signature.args * 2)
    return True


def has_parallel_loop(compiled: Any) -> bool:
    """Tell whether one of a dispatcher's `overloads`, or anything that it calls, starts threads.

    This reads the linked code, which is all that the disk cache keeps.
    """
    module = compiled.library._get_module_for_linking()
    return any(each.name.startswith("do_scheduling") for each in module.functions)
