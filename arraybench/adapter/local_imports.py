"""Turn the imports inside a function into globals, which can be swapped and Numba can compile."""

import ast
import dis
from types import CodeType, FunctionType
from typing import Any

from arraybench.adapter.syntax import definition, recompiled


def hoist_imports(function: FunctionType, namespace: dict[str, Any]) -> CodeType:
    """Run a function's unconditional imports in `namespace`, and return its code without them."""
    code = function.__code__
    if not any(each.opname == "IMPORT_NAME" for each in dis.get_instructions(code)):
        return code
    node = definition(code)
    if node is None:
        return code
    imports = [each for each in node.body if isinstance(each, ast.Import | ast.ImportFrom)]
    node.body = [each for each in node.body if each not in imports] or [ast.Pass()]
    exec(compile(ast.Module(list(imports), []), code.co_filename, "exec"), namespace)
    return recompiled(code, node) or code
