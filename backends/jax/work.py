"""Estimate the work of a jaxpr's equations, and find those that need not run in each call."""

import math
from collections.abc import Iterable
from typing import Any

from jax.extend.core import ClosedJaxpr, Jaxpr, Var

from .translation.tracing import INDEXING

# Rough costs on NumPy, where one value of a plain operation counts as 1.
_CALL, COSTLY_VALUE, _PRODUCTS_PER_VALUE = 500, 10, 16
VIEWS = {"broadcast_in_dim", "reshape", "transpose", "squeeze", "slice", "dynamic_slice", "rev"}
VIEWS |= {"convert_element_type", "copy", "device_put"}
_COSTLY = {"exp", "log", "log1p", "sin", "cos", "tan", "tanh", "pow", "erf", "fft", "sort"}
_CUBIC = {"cholesky", "eig", "eigh", "lu", "qr", "svd", "triangular_solve"}
# The iterations that a loop is taken to run if their number is traced.
_SOME_ITERATIONS = 100


class Work:
    """The equations of a jaxpr that reach its outputs, or those of them that are `needed`."""

    def __init__(self, jaxpr: Any, needed: Iterable[Any] | None = None) -> None:
        self.used: list[Any] = []
        # Equations with their costs in all iterations, from inside loops too: those that reach
        # no output, and those that compute the same in each iteration.
        self.unused: list[tuple[Any, int]] = []
        self.repeated: list[tuple[Any, int]] = []
        self.needed = _variables(jaxpr.outvars if needed is None else needed)
        for equation in reversed(jaxpr.eqns):
            if equation.effects or self.needed.intersection(equation.outvars):
                self._add_body_of(equation)
                self.needed |= _variables(equation.invars)
                self.used.append(equation)
            elif INDEXING not in str(equation.source_info.name_stack):
                self.unused.append((equation, cost(equation)))
        self.used.reverse()

    def _add_body_of(self, loop: Any) -> None:
        if (body := _body_of(loop)) is None:
            return
        carry = body.invars[-len(body.outvars) :]
        kept = {n for n, each in enumerate(loop.outvars) if each in self.needed}
        if test := loop.params.get("cond_jaxpr"):
            tested = Work(_open(test)).needed
            kept |= {
                n for n, each in enumerate(_open(test).invars[-len(carry) :]) if each in tested
            }
        while True:
            work = Work(body, [body.outvars[n] for n in kept])
            if (read := {n for n, each in enumerate(carry) if each in work.needed}) <= kept:
                break
            kept |= read
        same = [(each, array_work([each])) for each in split_by_inputs(work.used, carry)[1]]
        # An inner loop's repeated work may be among these too, so only the greater counts.
        repeated = max(same, work.repeated, key=lambda costs: sum(each for _, each in costs))
        count = _iterations(loop)
        self.unused += [(each, own * count) for each, own in work.unused]
        self.repeated += [(each, own * count) for each, own in repeated]


def split_by_inputs(equations: list[Any], inputs: Iterable[Any]) -> tuple[list[Any], list[Any]]:
    """Return the equations that depend on the inputs, and the others."""
    from_inputs, varying, constant = set(inputs), [], []
    for equation in equations:
        if from_inputs.intersection(_variables(equation.invars)):
            from_inputs.update(equation.outvars)
            varying.append(equation)
        else:
            constant.append(equation)
    return varying, constant


def innermost(equation: Any) -> list[Any]:
    """List the equations inside a loop or a branch, or else the equation itself."""
    if equation.primitive.name not in ("while", "scan", "cond"):
        return [equation]
    return [e for jaxpr in _jaxprs_in(equation) for each in jaxpr.eqns for e in innermost(each)]


def total(equations: Iterable[Any]) -> int:
    """Add up the costs of equations."""
    return sum(map(cost, equations))


def cost(equation: Any) -> int:
    """Estimate what an equation would cost on NumPy."""
    if equation.primitive.name in VIEWS:
        return 0
    if body := _body_of(equation):
        return total(body.eqns) * _iterations(equation)
    # One call of NumPy's can be many equations, but pays its overhead once.
    return _CALL + array_work([equation])


def array_work(equations: Iterable[Any]) -> int:
    """Add up the costs of equations without the overhead of their calls."""
    return sum(map(_array_work, equations))


def values_of(equation: Any) -> int:
    """Return the size of an equation's largest array, or of the part of one that it touches."""
    operands = {"gather": equation.outvars, "dynamic_update_slice": equation.invars[1:]}.get(
        equation.primitive.name, (*equation.invars, *equation.outvars)
    )
    return max((getattr(each.aval, "size", 0) for each in operands), default=0)


def _array_work(equation: Any) -> int:
    name, values = equation.primitive.name, values_of(equation)
    if name in VIEWS or name == "iota":
        return 0
    if inner := _jaxprs_in(equation):
        return sum(array_work(each.eqns) for each in inner) * _iterations(equation)
    if name == "dot_general":
        shape = equation.invars[0].aval.shape
        summed = math.prod(shape[axis] for axis in equation.params["dimension_numbers"][0][0])
        values += equation.outvars[0].aval.size * summed // _PRODUCTS_PER_VALUE
    elif name in _CUBIC:
        values *= max(1, equation.invars[0].aval.shape[-1] // _PRODUCTS_PER_VALUE)
    return values * (COSTLY_VALUE if name in _COSTLY else 1)


def _iterations(equation: Any) -> int:
    default = _SOME_ITERATIONS if equation.primitive.name == "while" else 1
    return int(equation.params.get("length", default))


def _body_of(equation: Any) -> Any:
    """Return the body of a loop that takes and returns only its carry, and else None."""
    key = {"while": "body_jaxpr", "scan": "jaxpr"}.get(equation.primitive.name)
    if key is None:
        return None
    body = _open(equation.params[key])
    pairs = zip(
        [*body.invars, *body.outvars][::-1],
        [*equation.invars, *equation.outvars][::-1],
        strict=False,
    )
    return body if body.outvars and all(a.aval.shape == b.aval.shape for a, b in pairs) else None


def _jaxprs_in(equation: Any) -> list[Any]:
    given = (*equation.params.values(), *equation.params.get("branches", ()))
    return [each for each in given if isinstance(each, ClosedJaxpr | Jaxpr)]


def _open(jaxpr: Any) -> Any:
    return getattr(jaxpr, "jaxpr", jaxpr)


def _variables(atoms: Iterable[Any]) -> set[Any]:
    return {atom for atom in atoms if isinstance(atom, Var)}
