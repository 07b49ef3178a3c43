"""Give a rule one operation to translate, and keep the table of rules."""

import ast
import hashlib
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numba
import numpy as np

from .aliases import Aliases
from .loops import Lines, indented
from .source import Source, numbered
from .values import Value

# Lets the compiler reorder a sum for SIMD. NaN and infinity keep their meaning.
REORDERS = 'fastmath={"reassoc"}'
# Stands for NumPy in a rule's code, until the user's name for it is put in.
NP = "numpy__"


class Rule(NamedTuple):
    """A function that returns the code to put in place of an operation, and the cause of that.

    The cause may contain `{name}`. Without one, it names the function and its optional arguments.
    """

    write: Callable[..., str]
    cause: str | None


# By NumPy's name for a function, by "ufunc" or "ufunc.at" and the like, or by the node's class.
RULES: defaultdict[Any, list[Rule]] = defaultdict(list)


def translates(*subjects: Any, cause: str | None = None) -> Callable[[Any], Any]:
    """Register a rule. One for a name takes the site, and then the call's arguments as `Value`s."""

    def register(write: Callable[..., str]) -> Callable[..., str]:
        for subject in subjects:
            RULES[subject].append(Rule(write, cause))
        return write

    return register


@dataclass
class Site:
    """One operation of a function, with all that a rule may need to know about it."""

    node: Any
    source: Source
    types: dict[ast.AST, Any]
    parents: dict[ast.AST, Any]
    aliases: Aliases
    # The text of each function that has been written for this kernel, by its name.
    written: dict[str, str]

    def value(self, node: ast.AST) -> Value:
        """Describe an operand."""
        return Value(node, self.source, self.types)

    @property
    def owner(self) -> Value | None:
        """Return the array or the number whose method is called, if this is such a call."""
        called = getattr(self.node, "func", None)
        owner = self.value(called.value) if isinstance(called, ast.Attribute) else None
        return owner if owner and (owner.is_array or owner.is_number) else None

    @property
    def name(self) -> str:
        """Return NumPy's name for the function or the method that is called, or else ""."""
        if not isinstance(self.node, ast.Call):
            return ""
        found: Any = self.node.func
        return found.attr if self.owner else self.source.numpy_name(found) or ""

    @property
    def function(self) -> Any:
        """Return NumPy's function of that name, or None."""
        found = np if self.name else None
        for part in self.name.split("."):
            found = getattr(found, part, None)
        return found

    @property
    def arguments(self) -> tuple[list[Value], dict[str, Value]]:
        """Return a call's arguments, with a method's array first."""
        positional = [*filter(None, [self.owner]), *map(self.value, self.node.args)]
        return positional, {each.arg: self.value(each.value) for each in self.node.keywords}

    def call(self, name: str, arguments: dict[str, Any], body: Lines, options: str = "") -> str:
        """Define a compiled function, and return a call of it. `arguments` are by parameter."""
        decorator = f"@numba.njit({options})" if options else "@numba.njit"
        for candidate in filter(self.source.is_free, numbered(name.replace(".", "_"))):
            plain = "\n".join([f"def {candidate}({', '.join(arguments)}):", *indented(body)])
            text = f"{decorator}\n{ast.unparse(ast.parse(plain))}"
            if self.written.setdefault(candidate, text) == text:
                break
        self.source.added[candidate] = _compiled(candidate, text)
        return f"{candidate}({', '.join(map(str, arguments.values()))})"

    def apart(self, value: Value, target: Value) -> str:
        """Return an operand's code, as a copy if writing to the target could change it."""
        shares = value.is_array and self.aliases.share(value.node, target.node)
        return f"{value}.copy()" if shares else str(value)


@cache
def _compiled(name: str, text: str) -> Any:
    namespace: dict[str, Any] = {"__name__": __name__, "np": np, "numba": numba}
    exec(compile(text, "<frozen translation>", "exec"), namespace)
    # Code from the disk cache is found by its symbol, which must differ for each text.
    namespace[name].py_func.__qualname__ += f".{hashlib.sha256(text.encode()).hexdigest()[:16]}"
    return namespace[name]
