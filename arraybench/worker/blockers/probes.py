"""Make one statement into a function of its own, which a backend can compile like any other."""

import ast
import linecache
import secrets
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from arraybench.adapter.base import Function
from arraybench.kernels.model import Arguments
from arraybench.user.flattening import flatten
from arraybench.worker.blockers.tracing import Step, is_code

_PLAIN = (bool, int, float, complex, str, slice, range, type(None), type(...))


@dataclass(frozen=True)
class Probe:
    """A function that runs one statement and returns nothing, with its flat arguments."""

    function: Function
    inputs: Arguments

    @property
    def file(self) -> str:
        """Return the made-up name under which `linecache` has its source."""
        return self.function.__code__.co_filename


def make_probe(
    step: Step, fixed: Collection[str] = (), copied: Collection[str] = (), only_reads: bool = False
) -> Probe:
    """Build the function of a step. Plain values and those in `fixed` become its constants.

    It works on its own copy of each array in `copied`. With `only_reads`, it reads the same
    variables and leaves the statement out.
    """
    namespace, arguments, lines = dict(step.namespace), {}, []
    names = (each for each in ast.walk(step.node) if isinstance(each, ast.Name))
    assigned = {each.id for each in names if isinstance(each.ctx, ast.Store)}
    for name, value in step.values.items():
        if name in fixed or is_constant(value):
            namespace[name] = value
            if name in assigned:
                namespace[f"{name}_before"] = value
                lines.append(f"{name} = {name}_before")
        elif isinstance(value, np.generic):
            # It came out of an array, so a compiler does not know its value.
            arguments[f"{name}_array"] = np.array([value])
            lines.append(f"{name} = {name}_array[0]")
        elif name in copied:
            arguments[f"{name}_given"] = value
            lines.append(f"{name} = {name}_given.copy()")
        else:
            arguments[name] = value
    if only_reads:
        lines += [f"{name}_read = {name}" for name in step.values]
    else:
        lines += ast.unparse(ast.fix_missing_locations(step.node)).split("\n")
    head = f"def one_statement({', '.join(arguments)}):"
    text = "\n    ".join([head, *lines, "return None\n"])
    # Translators read the source, and compile caches know a function by its file.
    file = f"<statement {secrets.token_hex(6)}>"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    exec(compile(text, file, "exec", dont_inherit=True), namespace)
    return Probe(namespace["one_statement"], flatten(list(arguments.values())))


def is_constant(value: Any) -> bool:
    """Tell whether a value holds no array's data, so that every compiler may know it."""
    if type(value) is tuple:
        return all(map(is_constant, value))
    return type(value) in _PLAIN or is_code(value)
