"""Find the work that tracing and XLA take out of a function, from its jaxpr."""

import math
from collections import Counter
from collections.abc import Iterable
from types import FrameType
from typing import Any

import jax
from jax.extend.core import ClosedJaxpr, Jaxpr, Var, jaxpr_as_fun

from arraybench.adapter.base import Function, RemovedWork
from arraybench.adapter.line_trace import on_each
from arraybench.adapter.user_code import Place, definition_of, has_a_loop

# Rough costs on NumPy, where one value of a plain operation counts as 1.
_CALL, _PYTHON_LINE, _COSTLY_VALUE, _PRODUCTS_PER_VALUE = 500, 50, 10, 16
_VIEWS = {"broadcast_in_dim", "reshape", "transpose", "squeeze", "slice", "dynamic_slice", "rev"}
_VIEWS |= {"convert_element_type", "copy", "device_put"}
_COSTLY = {"exp", "log", "log1p", "sin", "cos", "tan", "tanh", "pow", "erf", "fft", "sort"}
_CUBIC = {"cholesky", "eig", "eigh", "lu", "qr", "svd", "triangular_solve"}
# Constant work on fewer values or lines than this is too little to distort a time.
_FEWEST = 1000
# Tracing again is quick up to this many equations.
_FEW_EQUATIONS = 200


def removed_work(
    function: Any, arguments: tuple[Any, ...], written: Function
) -> RemovedWork | None:
    """Name a line of a jitted function if half of its work is unused, or done when it compiles."""
    traced = function.trace(*arguments)
    jaxpr = traced.jaxpr.jaxpr
    used, unused = _split_by_use(jaxpr)
    varying, constant = _split_by_inputs(jaxpr, used)
    if unused and _total(unused) >= max(_total(used), 1):
        return RemovedWork("unused", _line_of(max(unused, key=_cost), written))
    if _total(constant) > _total(varying) and _is_folded(traced, constant):
        return RemovedWork("constant", _line_of(max(constant, key=_cost), written))
    if len(jaxpr.eqns) <= _FEW_EQUATIONS and has_a_loop(written):
        enough = max(_FEWEST, _total(used) // _PYTHON_LINE)
        if line := _busiest_python_line(function, arguments, written, enough):
            return RemovedWork("constant", line)
    return None


def _split_by_use(jaxpr: Any) -> tuple[list[Any], list[Any]]:
    """Return the equations that reach an output, in their order, and the others."""
    needed, used, unused = _variables(jaxpr.outvars), [], []
    for equation in reversed(jaxpr.eqns):
        if equation.effects or needed.intersection(equation.outvars):
            needed |= _variables(equation.invars)
            used.append(equation)
        else:
            unused.append(equation)
    return used[::-1], unused


def _split_by_inputs(jaxpr: Any, equations: list[Any]) -> tuple[list[Any], list[Any]]:
    """Return the equations that depend on an argument, and the others."""
    from_inputs, varying, constant = set(jaxpr.invars), [], []
    for equation in equations:
        if from_inputs.intersection(_variables(equation.invars)):
            from_inputs.update(equation.outvars)
            varying.append(equation)
        else:
            constant.append(equation)
    return varying, constant


def _is_folded(traced: Any, constant: list[Any]) -> bool:
    """Ask XLA whether the compiled program lacks the constant work. It does not fold all of it."""
    computed = (each for each in constant if each.primitive.name not in _VIEWS)
    if (values := max(map(_values, computed), default=0)) < _FEWEST:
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
    return plain + _COSTLY_VALUE * costly


def _busiest_python_line(
    function: Any, arguments: tuple[Any, ...], written: Function, enough: int
) -> Place | None:
    """Trace a function again, and name its most frequent line if `enough` lines run."""
    lines = Counter[Place]()

    def count(frame: FrameType) -> bool:
        lines[Place(frame.f_code.co_filename, frame.f_lineno)] += 1
        return lines.total() < enough

    with on_each("line", written, count):
        jax.make_jaxpr(lambda: function.__wrapped__(*arguments))()
    return lines.most_common(1)[0][0] if lines.total() >= enough else None


def _total(equations: list[Any]) -> int:
    return sum(map(_cost, equations))


def _cost(equation: Any) -> int:
    name, values = equation.primitive.name, _values(equation)
    if name in _VIEWS:
        return 0
    if inner := [p for p in equation.params.values() if isinstance(p, ClosedJaxpr | Jaxpr)]:
        # One call of NumPy's can be many equations, but pays its overhead once.
        work = sum(max(_cost(each) - _CALL, 0) for body in inner for each in body.eqns)
        return _CALL + work * int(equation.params.get("length", 1))
    if name == "dot_general":
        shape = equation.invars[0].aval.shape
        summed = math.prod(shape[axis] for axis in equation.params["dimension_numbers"][0][0])
        values += equation.outvars[0].aval.size * summed // _PRODUCTS_PER_VALUE
    elif name in _CUBIC:
        values *= max(1, equation.invars[0].aval.shape[-1] // _PRODUCTS_PER_VALUE)
    return _CALL + values * (_COSTLY_VALUE if name in _COSTLY else 1)


def _values(equation: Any) -> int:
    """Return the size of an equation's largest array, or of its result if it picks from one."""
    operands = () if equation.primitive.name == "gather" else equation.invars
    return max((getattr(v.aval, "size", 0) for v in (*operands, *equation.outvars)), default=0)


def _variables(atoms: Iterable[Any]) -> set[Any]:
    return {atom for atom in atoms if isinstance(atom, Var)}


def _line_of(equation: Any, written: Function) -> Place | None:
    """Return the innermost line that led to an equation in the function's own file."""
    definition, traceback = definition_of(written), equation.source_info.traceback
    frames = traceback.frames if traceback and definition else ()
    places = (Place(frame.file_name, frame.line_num) for frame in frames)
    return next(
        (each for each in places if definition and each.file == definition.file), definition
    )
