"""Read `--args`: a shape or a file for each array, and a value for each scalar."""

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from arraybench.errors import InputError
from arraybench.user.data_files import DataFile, with_files_apart
from arraybench.user.formulas import (
    TRIAL_SIZE,
    Formula,
    UnknownName,
    Values,
    constant,
    parse_formula,
    variable_named,
)
from arraybench.user.random_arrays import type_named

_EXAMPLE = (
    "write a shape such as n,3 or n,n:uint8, a file such as field.npy, or a scalar such as steps=10"
)
_OTHER_FILES = re.compile(r"(?i)\.(csv|tsv|txt|dat|h5|hdf5|nc|mat|pkl|pickle|png|jpe?g|tiff?|pt)$")


class NoValue(InputError):
    """A word has a variable that `--param` could give a value."""


@dataclass(frozen=True)
class Scalar:
    """A plain value. Its `name` is its parameter's, or None if it is given by position."""

    name: str | None
    formula: Formula


@dataclass(frozen=True)
class Shape:
    """A random array, with the type that followed its shape if any did."""

    name: str | None
    formula: Formula
    kind: str | None


Argument = Scalar | Shape | DataFile


def words_of(args: Any) -> tuple[str, ...]:
    """Turn what a program gives into the words of `--args`, where ("n", 3) is the shape n,3."""
    is_several = isinstance(args, Iterable) and not isinstance(args, str | np.ndarray)
    given = list(args) if is_several else [] if args is None else [args]
    if any(isinstance(each, np.ndarray) for each in given):
        raise InputError(
            "args takes shapes and the names of files, and no arrays; "
            "bind an array with functools.partial(function, array), or save it with np.save"
        )
    return tuple(",".join(map(str, a)) if isinstance(a, tuple | list) else str(a) for a in given)


def parse_arguments(words: Iterable[str], parameters: Values) -> list[Argument]:
    """Parse the words of `--args`, given the values of `--param`, or raise `InputError`."""
    arguments: list[Argument] = []
    # The shell splits `mask = m.npy` into three words.
    words = re.sub("\0?=\0?", "=", "\0".join(words)).split("\0")
    for is_text, group in groupby(with_files_apart(words), lambda each: isinstance(each, str)):
        if is_text:
            arguments += (_argument(word, parameters) for word in _regrouped(map(str, group)))
        else:
            arguments += (each for each in group if isinstance(each, DataFile))
    names = [each.name for each in arguments if each.name]
    if len(set(names)) < len(names):
        raise InputError("--args names a parameter twice; give each once")
    return arguments


def variables_in(arguments: Iterable[Argument]) -> set[str]:
    """Return the variables that the arguments depend on, such as n."""
    formulas = (each.formula for each in arguments if not isinstance(each, DataFile))
    return {name for formula in formulas for name in formula.variables}


def _regrouped(words: Iterable[str]) -> Iterator[str]:
    """Split the text into arguments at spaces, except at those beside a comma or an operator."""
    text = re.sub(r"\s*([=*/+^:])\s*|\s+(-)\s+", r"\1\2", " ".join(words))
    text = re.sub(r"\s+(?=[,)\]])|(?<=[,(\[])\s+(?!\w+=)", "", text)
    # A type ends its shape, so a comma after it starts the next argument.
    text = re.sub(r"(:[\w.]+),", r"\1 ", text)
    yield from re.sub(r"(?<=[)\]]),(?=[(\[])|;", " ", text).split()


def _argument(word: str, parameters: Values) -> Argument:
    if _OTHER_FILES.search(word):
        raise InputError(
            f"--args has {word!r}, but reads only .npy and .npz files; "
            "save the array with np.save, or load it in @kernel(inputs=...)"
        )
    name, is_named, text = word.partition("=")
    try:
        if not (is_named and name.isidentifier() and text):
            return _unnamed_scalar(word) or _shape(None, word, word, parameters)
        if ":" in text and text[-1] not in "'\")]}":
            return _shape(name, text, word, parameters)
        return Scalar(name, _scalar(text, word, parameters))
    except InputError:
        raise
    except ValueError as error:
        *others, last = "n", *parameters
        known = (
            f"{', '.join(others)} and {last} are the only variables"
            if others
            else "n is the only variable"
        )
        if isinstance(error, UnknownName):
            raise NoValue(
                f"--args has {word!r}, and {known}; give {error} its values, as in "
                f"--param {error}=3,30, or {_EXAMPLE}"
            ) from None
        raise InputError(f"--args has {word!r}, and {known}; {_EXAMPLE}") from None


def _unnamed_scalar(word: str) -> Scalar | None:
    with suppress(ValueError, SyntaxError, TypeError):
        # It cannot be a shape, so it needs no name.
        if isinstance(value := ast.literal_eval(word), float | complex | bool) and (
            "." in word or not isinstance(value, float) or not value.is_integer()
        ):
            return Scalar(None, constant(value))
    return None


def _shape(name: str | None, text: str, word: str, parameters: Values) -> Shape:
    text, is_typed, kind = text.partition(":")
    bare = text[1:-1] if text[:1] + text[-1:] in ("()", "[]") else text
    sides = [
        formula
        for side in re.split("[,×]", bare.rstrip(","))
        for formula in _sides(side, parameters)
    ]
    if any(not 1 <= side.at(TRIAL_SIZE) <= 2**62 for side in sides):
        raise InputError(f"--args has {word!r}, with a side that is empty or vast; {_EXAMPLE}")
    formula = Formula(
        lambda size: tuple(int(side.at(size)) for side in sides),
        frozenset().union(*(side.variables for side in sides)),
    )
    return Shape(name, formula, type_named(kind, word) if is_typed else None)


def _sides(text: str, parameters: Values) -> list[Formula]:
    """Parse one side, or several with an x between them, unless the x is part of a name."""
    try:
        return [parse_formula(text, parameters)]
    except ValueError:
        parts = re.split("[xX]", text)
        names = re.findall(r"[^\W\d]\w+", " ".join(parts))
        if not all(parts) or not all(variable_named(n, parameters) or n[0] in "eE" for n in names):
            raise
        return [parse_formula(part, parameters) for part in parts]


def _scalar(text: str, word: str, parameters: Values) -> Formula:
    if "," in text and text[0] not in "(['\"":
        raise InputError(
            f"--args has {word!r}, but a name gives a scalar; write a shape with a type as in "
            "x=n,3:float, a number with a decimal point, or a tuple in brackets; "
            "--param takes several values"
        )
    with suppress(ValueError, SyntaxError, TypeError):
        value = ast.literal_eval({"true": "True", "false": "False"}.get(text, text))
        return constant(tuple(value) if isinstance(value, list) else value)
    if text.isidentifier() and not variable_named(text, parameters):
        return constant(float(text) if text in ("inf", "nan") else text)
    return parse_formula(text, parameters)
