"""Read `--args`: a shape for each array, and a value for each scalar."""

import ast
import inspect
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from arraybench.errors import InputError
from arraybench.kernels.inputs import aligned_empty

Formula = Callable[[int], Any]

_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Pow: operator.pow,
}
_EXAMPLE = "write a shape such as n, n,n or n,3, or a scalar such as steps=10"
_LARGEST_EXPONENT = 64


@dataclass(frozen=True)
class Argument:
    """One argument of `--args`: the shape of an array, or the value of a scalar."""

    # The parameter's name, or None for an argument that is given by position.
    name: str | None
    # A function from the size to the argument's shape or value.
    formula: Formula
    is_shape: bool

    def make(self, size: int, rng: np.random.Generator, dtype: str) -> Any:
        """Return the argument at a size: the scalar, or an array of random values in [0, 1)."""
        if not self.is_shape:
            return self.formula(size)
        shape = self.formula(size)
        values = aligned_empty(prod(shape), dtype)
        # Drawn in the dtype, since a cast to float32 can round up to 1.
        rng.random(dtype=values.dtype, out=values)
        return values.reshape(shape)


def parse_arguments(words: Iterable[str]) -> list[Argument]:
    """Parse the words of `--args`, or raise `InputError`."""
    return [_argument(word) for word in _regrouped(words)]


def in_order(function: Callable[..., Any], arguments: list[Argument]) -> list[Argument]:
    """Order the arguments as the function's parameters, filling any gaps with their defaults."""
    parameters = inspect.signature(function).parameters
    named = {each.name: each for each in arguments if each.name}
    unnamed = [each for each in arguments if not each.name]
    plain = [p for p in parameters.values() if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
    signature = f"{function.__name__}({', '.join(parameters)})"
    for name in named.keys() - {p.name for p in plain if p.kind is not p.KEYWORD_ONLY}:
        raise InputError(
            f"--args gives {name}, but {signature} takes no such value; check its name"
        )
    if len(named) + len(unnamed) < len(arguments):
        raise InputError("--args names a parameter twice; give each once")

    ordered = []
    for parameter in plain:
        if parameter.name in named:
            ordered.append(named.pop(parameter.name))
        elif unnamed and parameter.kind is not parameter.KEYWORD_ONLY:
            ordered.append(unnamed.pop(0))
        elif parameter.default is parameter.empty:
            raise InputError(
                f"--args gives nothing for {parameter.name} of {signature}; add its shape, "
                f"or a value as in {parameter.name}=10"
            )
        elif named:
            ordered.append(Argument(parameter.name, _constant(parameter.default), False))
    if unnamed and not any(p.kind is p.VAR_POSITIONAL for p in parameters.values()):
        raise InputError(
            f"--args gives {len(arguments)} arguments, but {signature} takes {len(plain)}; "
            "spaces separate arguments, and commas the sides of one shape"
        )
    return ordered + unnamed


def _regrouped(words: Iterable[str]) -> Iterator[str]:
    """Split the text into arguments at spaces, except at those beside a comma or an operator."""
    text = re.sub(r"\s*([=*/+^])\s*|\s+(-)\s+", r"\1\2", " ".join(words))
    text = re.sub(r"\s+(?=[,)\]])|(?<=[,(\[])\s+(?!\w+=)", "", text)
    yield from re.sub(r"(?<=[)\]]),(?=[(\[])|;", " ", text).split()


def _argument(word: str) -> Argument:
    name, is_named, text = word.partition("=")
    if is_named and name.isidentifier() and text:
        return Argument(name, _scalar(text, word), False)
    with suppress(ValueError, SyntaxError, TypeError):
        # It cannot be a shape, so it needs no name.
        if isinstance(value := ast.literal_eval(word), float | complex | bool) and (
            "." in word or not isinstance(value, float) or not value.is_integer()
        ):
            return Argument(None, _constant(value), False)
    bare = word[1:-1] if word[0] + word[-1] in ("()", "[]") else word
    sides = re.split("[,x×]", bare.lower().rstrip(","))
    formulas = [_formula(side, word) for side in sides]
    if any(not 1 <= formula(1024) <= 2**62 for formula in formulas):
        raise InputError(f"--args has {word!r}, with a side that is empty or vast; {_EXAMPLE}")
    return Argument(None, lambda n: tuple(int(formula(n)) for formula in formulas), True)


def _scalar(text: str, word: str) -> Formula:
    if "," in text and text[0] not in "(['\"":
        raise InputError(
            f"--args has {word!r}, but a name gives a scalar; write a shape without a name, "
            "a number with a decimal point, or a tuple in brackets"
        )
    with suppress(ValueError, SyntaxError, TypeError):
        value = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        return _constant(tuple(value) if isinstance(value, list) else value)
    if text.isidentifier() and text.lower() != "n":
        return _constant(float(text) if text in ("inf", "nan") else text)
    return _formula(text.lower(), word)


def _constant(value: Any) -> Formula:
    return lambda size: value


def _formula(text: str, word: str) -> Formula:
    """Parse arithmetic on numbers and n into a function of the size, refusing anything else."""

    def evaluate(node: ast.expr, size: int) -> Any:
        match node:
            case ast.Name("n"):
                return size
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

    try:
        tree = ast.parse(re.sub(r"(\d)n", r"\1*n", text).replace("^", "**"), mode="eval").body
        evaluate(tree, 1024)
    except (ValueError, SyntaxError, ArithmeticError):
        raise InputError(f"--args has {word!r}, and n is the only variable; {_EXAMPLE}") from None
    return lambda size: evaluate(tree, size)
