"""Find and read the syntax tree of a function, and compile a changed tree in its place."""

import ast
import linecache
from collections.abc import Iterable
from types import CodeType
from typing import Any


def tree_of(file: str) -> ast.Module:
    """Parse a source file into a new tree, which is empty if the file is not plain Python."""
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # a cell with IPython's own syntax
        return ast.Module([], [])


def definition(code: CodeType) -> ast.FunctionDef | None:
    """Return a new tree of the `def` statement that made a code object, if its source is known."""
    for node in ast.walk(tree_of(code.co_filename)):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            if first == code.co_firstlineno:
                return node
    return None


def recompiled(code: CodeType, node: ast.FunctionDef) -> CodeType | None:
    """Compile a changed definition of `code`, or return None if it could not take its place."""
    # Compiled inside a function, so that its free variables stay free.
    outer = ast.parse(f"def outer({', '.join(code.co_freevars)}): pass")
    outer.body[0].body = [node]  # type: ignore[attr-defined]
    module = compile(ast.fix_missing_locations(outer), code.co_filename, "exec")
    new = _inner(_inner(module, "outer"), code.co_name)
    # A recursive inner function can gain a free variable, and then its cells no longer fit.
    if new.co_freevars != code.co_freevars or has_private_names(node):
        return None
    return new.replace(
        co_argcount=code.co_argcount,
        co_kwonlyargcount=code.co_kwonlyargcount,
        co_qualname=code.co_qualname,
    )


def has_private_names(node: ast.FunctionDef) -> bool:
    """Tell whether a method has names such as `self.__size`, which only its class can spell."""
    names = (each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute))
    return any(name.startswith("__") and not name.endswith("__") for name in names)


def comma_separated(node: ast.expr) -> list[Any]:
    """List the items of a tuple, such as the parts of an index. Anything else is one item."""
    return list(node.elts) if isinstance(node, ast.Tuple) else [node]


def called_name(call: ast.Call) -> str:
    """Return the name of the function or the method that is called, without its module or owner."""
    return ast.unparse(call.func).rpartition(".")[2]


def arguments_by_name(call: ast.Call, parameters: Iterable[str]) -> dict[str, ast.expr]:
    """Return a call's arguments by the names of the parameters."""
    keywords = {each.arg: each.value for each in call.keywords if each.arg}
    return dict(zip(parameters, call.args, strict=False)) | keywords


def _inner(code: CodeType, name: str) -> CodeType:
    return next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
