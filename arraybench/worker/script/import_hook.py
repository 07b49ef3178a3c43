"""Change the syntax tree of the user's modules as they are imported. No file is changed."""

import ast
import builtins
import sysconfig
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from importlib.util import decode_source
from types import CodeType
from typing import Any

from arraybench.adapter.user_code import is_installed
from arraybench.script_protocol import RunScript

# The changed code finds its hooks under this built-in name, so no module gains a variable.
_HOOKS = "__arraybench__"
# Compiles a file, given its path, its text and its tree.
Compile = Callable[[str, str, ast.Module], CodeType]


def compile_users_files_with(compile_file: Compile, request: RunScript) -> None:
    """Have the script and all of the user's modules compiled by a function, and never cached."""
    # Its first call imports a module, and must not be entered again from the hook.
    sysconfig.get_paths()
    from_cache = SourceFileLoader.get_code
    # The package of `-m` is the user's even if it is installed.
    own = request.argv[0].partition(".")[0] if request.is_module else None

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        package = name.partition(".")[0]
        is_users = package in (own, "__main__") or not is_installed(loader.path)
        if package == "arraybench" or not is_users:
            return from_cache(loader, name)
        data = loader.get_data(loader.path)
        # `ast.parse` would add its own frame to the traceback of a syntax error.
        tree: Any = compile(data, loader.path, "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        return compile_file(loader.path, decode_source(data), tree)

    SourceFileLoader.get_code = get_code  # type: ignore[method-assign, assignment]


def reference_to(hook: object, place: ast.AST) -> ast.expr:
    """Return an expression for an object, which is at the start of `place` in tracebacks."""
    hooks = vars(builtins).setdefault(_HOOKS, [])
    hooks.append(hook)
    expression = ast.parse(f"{_HOOKS}[{len(hooks) - 1}]", mode="eval").body
    for node in ast.walk(expression):
        at_start_of(place, node)
    return expression


def at_start_of(place: Any, node: Any) -> Any:
    """Give a new node the position at which an old one starts, and return it."""
    node.lineno = node.end_lineno = place.lineno
    node.col_offset = node.end_col_offset = place.col_offset
    return node
