"""Read a function's syntax tree and names, and make a function from a changed tree."""

import ast
import builtins
from collections import Counter
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from arraybench.adapter.syntax import definition, recompiled, tree_of

UNKNOWN: Any = type("Unknown", (), {})()
# The attribute in which a function that was made from a changed tree keeps its original.
WRITTEN = "__translated_from__"


class Source:
    """A function with a tree of its own, which may be changed."""

    def __init__(self, function: FunctionType, tree: ast.FunctionDef) -> None:
        self.function, self.tree = function, tree
        self.file = function.__code__.co_filename
        # `rebind` has made globals of what these import.
        self.imports = [each for each in tree.body if isinstance(each, ast.Import | ast.ImportFrom)]
        tree.body = [each for each in tree.body if each not in self.imports] or tree.body
        self.parameters = [each.arg for each in (*tree.args.posonlyargs, *tree.args.args)]
        self.names = vars(builtins) | function.__globals__
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # a cell that is still empty
                self.names[name] = cell.cell_contents
        # The globals that a translation needs.
        self.added: dict[str, Any] = {}
        # How often each local name is bound.
        self.bindings = Counter(filter(None, (_bound_by(each, tree) for each in ast.walk(tree))))

    @classmethod
    def of(cls, function: FunctionType) -> "Source | None":
        """Return the source of a `def` or a lambda, or None if it is not known."""
        tree = definition(function.__code__) or _lambda_as_definition(function.__code__)
        return cls(function, tree) if tree else None

    def value_of(self, node: Any) -> Any:
        """Return the value of a literal, a global or a module's attribute, or else `UNKNOWN`."""
        if isinstance(node, ast.Name):
            is_local = node.id in self.bindings
            return (
                UNKNOWN if is_local else self.added.get(node.id, self.names.get(node.id, UNKNOWN))
            )
        if isinstance(node, ast.Attribute):
            owner = self.value_of(node.value)
            has_constants = isinstance(owner, ModuleType | np.ufunc)
            return getattr(owner, node.attr, UNKNOWN) if has_constants else UNKNOWN
        with suppress(ValueError, TypeError):
            return ast.literal_eval(node)
        return UNKNOWN

    def numpy_name(self, node: ast.AST) -> str | None:
        """Return NumPy's name for what a node refers to, such as "linalg.norm" or "add.at"."""
        if isinstance(node, ast.Attribute) and isinstance(self.value_of(node.value), np.ufunc):
            return (owner := self.numpy_name(node.value)) and f"{owner}.{node.attr}"
        value = self.value_of(node)
        grids = ("mgrid", "ogrid", "r_", "c_")
        for name in (str(getattr(value, "__name__", "")).rpartition(".")[2], *grids):
            for prefix, module in (("", np), ("linalg.", np.linalg)):
                if vars(module).get(name, np) is value is not np:
                    return prefix + name
        return None

    def is_free(self, name: str) -> bool:
        """Tell whether a new variable or function can have this name."""
        return name not in self.bindings and name not in self.names

    def new_variable(self, wanted: str) -> str:
        """Return a local name that nothing has yet."""
        name = next(each for each in numbered(wanted) if self.is_free(each))
        self.bindings[name] = 1
        return name

    def numpy(self) -> str:
        """Return the name under which this function can reach NumPy."""
        for name, value in self.names.items():
            is_numpy = isinstance(value, ModuleType) and value.__name__ == "numpy"
            if is_numpy and name not in self.bindings:
                return name
        name = next(each for each in numbered("np") if self.is_free(each))
        self.added[name] = np
        return name

    def build(self, file: str) -> FunctionType | None:
        """Make a function of the tree as it is now, or return None if it cannot take its place."""
        old = self.function
        code = recompiled(old.__code__.replace(co_filename=file, co_name=self.tree.name), self.tree)
        if code is None:
            return None
        namespace = old.__globals__ | self.added
        new = FunctionType(code, namespace, old.__name__, old.__defaults__, old.__closure__)
        new.__kwdefaults__ = old.__kwdefaults__
        vars(new)[WRITTEN] = old
        return new


def numbered(name: str) -> list[str]:
    """List a name, and then its variants with a number."""
    return [name, *(f"{name}_{number}" for number in range(2, 1000))]


def _bound_by(node: ast.AST, tree: ast.FunctionDef) -> str | None:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        return node.id
    if isinstance(node, ast.FunctionDef) and node is not tree:
        return node.name
    return node.arg if isinstance(node, ast.arg) else None


def _lambda_as_definition(code: CodeType) -> ast.FunctionDef | None:
    """Find a lambda by the position of its body, since one line can have several."""
    tree = tree_of(code.co_filename) if code.co_name == "<lambda>" else None
    positions = set(code.co_positions())
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Lambda) and node.lineno == code.co_firstlineno:
            body = node.body
            if (body.lineno, body.end_lineno, body.col_offset, body.end_col_offset) in positions:
                found: Any = ast.parse("def lambda_(): pass").body[0]
                found.args, found.body = node.args, [ast.copy_location(ast.Return(body), body)]
                return ast.copy_location(found, node)  # type: ignore[no-any-return]
    return None
