"""Find the work that tracing and XLA take out of a function, from its jaxpr."""

from collections import Counter
from types import FrameType
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, jaxpr_as_fun

from arraybench.adapter.base import Function, RemovedWork
from arraybench.adapter.line_trace import on_each
from arraybench.adapter.user_code import Place, definition_of, has_a_loop

from .work import (
    COSTLY_VALUE,
    VIEWS,
    Work,
    array_work,
    cost,
    innermost,
    split_by_inputs,
    total,
    values_of,
)

# Constant work on fewer values or lines than this is too little to distort a time.
_FEWEST = 1000
# Any compiler moves some work out of a loop, so this counts only if it is nearly all.
_MOSTLY = 0.9
# The cost of a line of Python, in the units of `cost`.
_PYTHON_LINE = 50
# Tracing again is quick up to this many equations.
_FEW_EQUATIONS = 200


def removed_work(
    function: Any, arguments: tuple[Any, ...], written: Function
) -> RemovedWork | None:
    """Name a line of a jitted function if half of its work is unused, or done when it compiles."""
    traced = function.trace(*arguments)
    jaxpr = traced.jaxpr.jaxpr
    work = Work(jaxpr)
    used, unused = work.used, work.unused
    varying, constant = split_by_inputs(used, jaxpr.invars)
    if unused and 2 * sum(each for _, each in unused) >= max(total(jaxpr.eqns), 1):
        return RemovedWork("unused", _line_of(unused, written))
    if sum(each for _, each in work.repeated) > _MOSTLY * array_work(used) > 0:
        return RemovedWork("repeated", _line_of(work.repeated, written))
    if total(constant) > total(varying) and _is_folded(traced, constant):
        return RemovedWork("constant", _line_of([(e, cost(e)) for e in constant], written))
    if len(jaxpr.eqns) <= _FEW_EQUATIONS and has_a_loop(written):
        enough = max(_FEWEST, total(used) // _PYTHON_LINE)
        if line := _busiest_python_line(function, arguments, written, enough):
            return RemovedWork("constant", line)
    return None


def _is_folded(traced: Any, constant: list[Any]) -> bool:
    """Ask XLA whether the compiled program lacks the constant work. It does not fold all of it."""
    computed = (each for each in constant if each.primitive.name not in VIEWS)
    if (values := max(map(values_of, computed), default=0)) < _FEWEST:
        return False
    compiled = traced.lower().compile().cost_analysis()
    if _operations(compiled) + compiled.get("bytes accessed", 0) < values / 2:
        return True
    closed = traced.jaxpr
    if not closed.consts:
        return False

    def with_constants_as_arguments(constants: list[Any], *arguments: Any) -> Any:
        return jaxpr_as_fun(ClosedJaxpr(closed.jaxpr, constants))(*arguments)

    unfolded = jax.jit(with_constants_as_arguments).lower(closed.consts, *closed.in_avals).compile()
    return _operations(unfolded.cost_analysis()) > 2 * _operations(compiled)


def _operations(costs: Any) -> float:
    # A routine of LAPACK or cuSOLVER reports -1.
    plain, costly = (max(float(costs.get(name, 0)), 0) for name in ("flops", "transcendentals"))
    return plain + COSTLY_VALUE * costly


def _busiest_python_line(
    function: Any, arguments: tuple[Any, ...], written: Function, enough: int
) -> Place | None:
    """Trace a function again, and name its most frequent line if `enough` lines run."""
    lines = Counter[Place]()

    def count(frame: FrameType) -> bool:
        # Python writes the methods of named tuples and dataclasses under this name.
        if frame.f_code.co_filename != "<string>":
            lines[Place(frame.f_code.co_filename, frame.f_lineno)] += 1
        return lines.total() < enough

    with on_each("line", written, count):
        jax.make_jaxpr(lambda: function.__wrapped__(*arguments))()
    return lines.most_common(1)[0][0] if lines.total() >= enough else None


def _line_of(costs: list[tuple[Any, int]], written: Function) -> Place | None:
    """Return the line of the costliest equation that came from the function's own file."""
    definition = definition_of(written)
    for outer, _ in sorted(costs, key=lambda each: -each[1]):
        for equation in sorted(innermost(outer), key=cost, reverse=True):
            traceback = equation.source_info.traceback
            for frame in traceback.frames if traceback else ():
                if definition and frame.file_name == definition.file:
                    return Place(frame.file_name, frame.line_num)
    return definition
