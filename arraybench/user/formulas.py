"""Read the arithmetic in `--args`, on numbers, the size n and the values of `--param`."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

Values = Mapping[str, int | float]

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}
_LARGEST_EXPONENT = 64
# A size at which a formula is tried as soon as it is read.
TRIAL_SIZE = 1024


class UnknownName(ValueError):
    """A formula has a variable that has no value. Its argument is the variable's name."""


@dataclass(frozen=True)
class Formula:
    """A function of the size, and the variables that it uses."""

    at: Callable[[int], Any]
    variables: frozenset[str] = frozenset()


def constant(value: Any) -> Formula:
    """Return a formula that has one value at every size."""
    return Formula(lambda size: value)


def variable_named(word: str, parameters: Values) -> str | None:
    """Return the variable that a word means, whatever its case, or None."""
    names = [*parameters, "n"]
    return word if word in names else {name.lower(): name for name in names}.get(word.lower())


def parse_formula(text: str, parameters: Values) -> Formula:
    """Parse arithmetic, and raise `ValueError` for anything else."""
    used: set[str] = set()

    def evaluate(node: ast.expr, size: int) -> Any:
        match node:
            case ast.Name(word):
                if (name := variable_named(word, parameters)) is None:
                    raise UnknownName(word)
                used.add(name)
                return parameters.get(name, size)
            case ast.Constant(int() | float() as number):
                return number
            case ast.UnaryOp(ast.USub(), operand):
                return -evaluate(operand, size)
            case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
                first, second = evaluate(left, size), evaluate(right, size)
                if isinstance(sign, ast.Pow) and abs(second) > _LARGEST_EXPONENT:
                    raise ValueError(text)
                return _OPERATORS[type(sign)](first, second)
        raise ValueError(text)

    # 2n is a product, and 1e3 is not.
    product = re.sub(r"\b([\d.]+)(?![eE][-+]?\d)(?=[^\W\d_])", r"\1*", text)
    try:
        tree = ast.parse(product.replace("^", "**"), mode="eval").body
        evaluate(tree, TRIAL_SIZE)
    except (SyntaxError, ArithmeticError):
        raise ValueError(text) from None
    return Formula(lambda size: evaluate(tree, size), frozenset(used))
