"""Make the values that `--args` or a declared `inputs` give, before any function is considered."""

import inspect
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from math import prod
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.adapter.strides import copy_with_strides
from arraybench.dtypes import DEFAULT_DTYPES, FLOAT, INDEX, USER_DTYPES, precision_of
from arraybench.kernels.model import Arguments, Array, Path
from arraybench.user.arguments import Argument, Shape, parse_arguments, variables_in
from arraybench.user.data_files import DataFile, DataFiles
from arraybench.user.declare import Declaration
from arraybench.user.formulas import Values
from arraybench.user.inputs import Inputs, from_users
from arraybench.user.random_arrays import random_array


@dataclass(frozen=True)
class Asked:
    """What a run asks of one kernel's inputs."""

    # These replace the declared inputs.
    args: Sequence[str] = ()
    parameters: Values = field(default_factory=dict)
    dtypes: Sequence[str] = ()
    files: DataFiles = field(default_factory=DataFiles)


@dataclass(frozen=True)
class Given:
    """The values that a function and all its variants get."""

    # For each dtype to run in, the function that makes them, which is told only the precision.
    inputs: dict[str, Inputs]
    # The parameter that each is for, if it was named. None as a whole for a declared `inputs`.
    names: list[str | None] | None
    # The names in `--param` that they depend on.
    variables: Collection[str]
    # The number of values in the largest array, if nothing depends on the size.
    largest: int | None = None
    # For calls that were captured from a script, the numbers that differ between them.
    varying: list[Path] | None = None


def given_by(declared: Declaration, asked: Asked) -> Given:
    """Describe the values that a run's `--args` or else a function's declaration give."""
    if declared.inputs and not asked.args:
        make, dtypes = declared.inputs, declared.dtypes or DEFAULT_DTYPES
        keywords = _taken_by(make, asked.parameters)
        return Given({each: _declared(make, keywords, each) for each in dtypes}, None, keywords)

    arguments = parse_arguments(asked.args or declared.args, asked.parameters)
    data = {each: asked.files.load(each) for each in arguments if isinstance(each, DataFile)}
    shapes = [each for each in arguments if isinstance(each, Shape)]
    floats = (array for array in data.values() if array.ndim and array.dtype.kind in "fc")
    precisions = [precision_of(array.dtype.name) for array in floats]
    # A dtype such as uint8 is the type of the shapes, unless they say otherwise.
    has_no_types = shapes and not any(each.kind for each in shapes)
    wanted = declared.dtypes or tuple(each for each in asked.dtypes if each in USER_DTYPES)
    casts_to = tuple(dict.fromkeys(precision_of(d) for d in wanted if np.dtype(d).kind in "fc"))
    if precisions:
        dtypes = casts_to or (max(precisions),)
    elif declared.dtypes or (has_no_types and set(wanted) - set(DEFAULT_DTYPES)):
        dtypes = wanted
    else:
        dtypes = DEFAULT_DTYPES

    def inputs_in(dtype: str) -> Inputs:
        kind = dtype if has_no_types and dtype not in DEFAULT_DTYPES else FLOAT
        return lambda size, rng, precision: _made(
            arguments, data, kind, bool(casts_to), size, rng, precision
        )

    largest = None
    if "n" not in (variables := variables_in(arguments)):
        counts = [prod(each.formula.at(1)) for each in shapes] + [a.size for a in data.values()]
        largest = max(counts, default=1)
    names = [each.name for each in arguments]
    return Given({dtype: inputs_in(dtype) for dtype in dtypes}, names, variables, largest)


def _taken_by(inputs: Function, parameters: Values) -> Values:
    """Pick the values that a declared `inputs` takes, after n, rng and dtype."""
    own = list(inspect.signature(inputs).parameters.values())[3:] if parameters else []
    takes_any = any(each.kind is each.VAR_KEYWORD for each in own)
    return {n: v for n, v in parameters.items() if takes_any or n in [each.name for each in own]}


def _declared(make: Function, keywords: Values, dtype: str) -> Inputs:
    if not keywords and dtype in DEFAULT_DTYPES:
        return from_users(make)

    def with_the_rest(size: int, rng: np.random.Generator, precision: np.dtype[Any]) -> Any:
        return make(
            size, rng, precision if dtype in DEFAULT_DTYPES else np.dtype(dtype), **keywords
        )

    return from_users(with_the_rest)


def _made(
    arguments: list[Argument],
    data: dict[DataFile, Array],
    kind: str,
    casts: bool,
    size: int,
    rng: np.random.Generator,
    precision: str,
) -> Arguments:
    shapes = {each: each.formula.at(size) for each in arguments if isinstance(each, Shape)}
    lengths = [shape[0] for each, shape in shapes.items() if each.kind != INDEX]
    lengths += [len(array) for array in data.values() if array.ndim]

    def made(each: Argument) -> Any:
        if isinstance(each, DataFile):
            array = copy_with_strides(data[each], _cast(data[each], precision) if casts else None)
            # Every library takes a scalar where one is expected, and few take an array there.
            return array if array.ndim else array[()]
        if isinstance(each, Shape):
            length = min(lengths, default=shapes[each][0])
            return random_array(shapes[each], each.kind or kind, precision, rng, length)
        return each.formula.at(size)

    return tuple(map(made, arguments))


def _cast(array: Array, precision: str) -> Any:
    return {"f": precision, "c": np.result_type(precision, np.complex64)}.get(array.dtype.kind)
