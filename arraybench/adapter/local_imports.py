"""Turn the imports inside a function into globals, which can be swapped and Numba can compile."""

import ast
import dis
import linecache
from types import CodeType, FunctionType
from typing import Any


def hoist_imports(function: FunctionType, namespace: dict[str, Any]) -> CodeType:
    """Run a function's unconditional imports in `namespace`, and return its code without them."""
    code = function.__code__
    if not any(each.opname == "IMPORT_NAME" for each in dis.get_instructions(code)):
        return code
    node = _definition(code)
    if node is None:
        return code
    imports = [each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom)]
    node.body = [each for each in node.body if each not in imports] or [ast.Pass()]
    exec(compile(ast.Module(list(imports), []), code.co_filename, "exec"), namespace)

    # Compiled inside a function, so that its free variables stay free.
    outer = ast.parse(f"def outer({', '.join(code.co_freevars)}): pass")
    outer.body[0].body = [node]  # type: ignore[attr-defined]
    module = compile(ast.fix_missing_locations(outer), code.co_filename, "exec")
    hoisted = _inner(_inner(module, "outer"), code.co_name)
    # A recursive inner function can gain a free variable, and then its cells no longer fit.
    # A method's private names, such as `self.__size`, are spelled otherwise outside its class.
    if hoisted.co_freevars != code.co_freevars or _has_private_names(node):
        return code
    return hoisted.replace(
        co_argcount=code.co_argcount,
        co_kwonlyargcount=code.co_kwonlyargcount,
        co_qualname=code.co_qualname,
    )


def _definition(code: CodeType) -> ast.FunctionDef | None:
    try:
        tree = ast.parse("".join(linecache.getlines(code.co_filename)))
    except SyntaxError:  # a cell with IPython's own syntax
        return None
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
            first = min([node.lineno, *(each.lineno for each in node.decorator_list)])
            if first == code.co_firstlineno:
                return node
    return None


def _inner(code: CodeType, name: str) -> CodeType:
    return next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)


def _has_private_names(node: ast.FunctionDef) -> bool:
    names = (each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute))
    return any(name.startswith("__") and not name.endswith("__") for name in names)
