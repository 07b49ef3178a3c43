"""Find the syntax tree of a function, and compile a changed tree in its place."""

import ast
import linecache
from types import CodeType


def tree_of(file: str) -> ast.Module | None:
    """Parse a source file into a new tree, or return None if it is not plain Python."""
    try:
        return ast.parse("".join(linecache.getlines(file)))
    except SyntaxError:  # a cell with IPython's own syntax
        return None


def definition(code: CodeType) -> ast.FunctionDef | None:
    """Return a new tree of the `def` statement that made a code object, if its source is known."""
    tree = tree_of(code.co_filename)
    for node in ast.walk(tree) if tree else ():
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


def _inner(code: CodeType, name: str) -> CodeType:
    return next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
