"""Prepare a function's source for the interpreter, which has Python run each simple statement."""

import ast
from copy import deepcopy
from functools import cache
from types import CodeType
from typing import Any

from arraybench.adapter.liveness import Liveness, falls_through, jumps
from arraybench.adapter.syntax import definition, has_private_names

# The interpreter keeps variables in a dict, and follows no jump out of these.
_NOT_INTERPRETED = (
    *(ast.Global, ast.Nonlocal, ast.Yield, ast.YieldFrom, ast.ClassDef, ast.AsyncFunctionDef),
)
_LEFT_TO_PYTHON = ast.Try, ast.TryStar, ast.Match
# The name of the object that has the functions which rewritten expressions call.
HOOKS = "<hooks>"
# The name of the value that `assignment` assigns.
ITEM = "<item>"


class Program:
    """A function's statements, with their live variables and their compiled code."""

    def __init__(self, code: CodeType, node: ast.FunctionDef) -> None:
        self.file, self.body, self._code = code.co_filename, node.body, code
        if falls_through(node.body):
            node.body.append(ast.copy_location(ast.Return(None), node.body[-1]))
        self.liveness = Liveness(node)
        self._compiled: dict[tuple[ast.AST, str], CodeType] = {}

    def statement(self, node: ast.stmt) -> CodeType:
        """Return the code of a statement."""
        return self._compile(node, "exec", lambda new: ast.Module([_Rewriter().visit(new)], []))

    def expression(self, node: ast.expr) -> CodeType:
        """Return the code of an expression."""
        return self._compile(node, "eval", lambda new: ast.Expression(_Rewriter().visit(new)))

    def test(self, node: ast.expr) -> CodeType:
        """Return the code of an expression's truth."""
        return self._compile(node, "eval", lambda new: ast.Expression(_Rewriter().test(new)))

    def assignment(self, target: ast.expr) -> CodeType:
        """Return code that assigns the variable `ITEM` to a target."""

        def assign(new: Any) -> ast.Module:
            statement = ast.Assign([_Rewriter().visit(new)], ast.Name(ITEM, ast.Load()))
            return ast.Module([ast.copy_location(statement, new)], [])

        return self._compile(target, "exec", assign)

    def _compile(self, node: ast.AST, mode: str, build: Any) -> CodeType:
        if (node, mode) not in self._compiled:
            tree = ast.fix_missing_locations(build(deepcopy(node)))
            code = compile(tree, self.file, mode, dont_inherit=True)
            names: dict[str, Any] = {
                "co_name": self._code.co_name,
                "co_qualname": self._code.co_qualname,
            }
            self._compiled[node, mode] = code.replace(**names)
        return self._compiled[node, mode]


@cache
def program_of(code: CodeType, file: str) -> Program | None:
    """Return the program of a function, or None if Python must run it whole.

    Equal code from two files is told apart by `file`.
    """
    node = definition(code)
    if node is None or has_private_names(node) or "__class__" in code.co_freevars:
        return None
    for each in ast.walk(node):
        is_left = isinstance(each, _LEFT_TO_PYTHON)
        if isinstance(each, _NOT_INTERPRETED) or (is_left and jumps([each], ast.stmt)):
            return None
    return Program(code, node)


class _Rewriter(ast.NodeTransformer):
    """Sends calls, and the operators that Python gives no class a say in, through the hooks."""

    def test(self, node: Any) -> Any:
        """Rewrite an expression of which only the truth matters."""
        if isinstance(node, ast.BoolOp) and not _binds(node):
            return _chained(node, [self.test(each) for each in node.values], node.op)
        return _hook(node, "truth", self.visit(node))

    def visit_Call(self, node: ast.Call) -> Any:
        self.generic_visit(node)
        node.func = _hook(node.func, "callee", node.func)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> Any:
        self.generic_visit(node)
        return node if _binds(node) else _chained(node, node.values, node.op)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return _hook(node, "negation", self.test(node.operand))
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> Any:
        if _binds(node):
            return self.generic_visit(node)
        sides = (_deferred(self.visit(each)) for each in (node.body, node.orelse))
        return _hook(node, "choose", self.test(node.test), *sides)

    def visit_Compare(self, node: ast.Compare) -> Any:
        # A middle operand is evaluated twice, which a call must not be.
        middle = (each for operand in node.comparators[:-1] for each in ast.walk(operand))
        if len(node.ops) == 1 or _binds(node) or any(isinstance(n, ast.Call) for n in middle):
            return self.generic_visit(node)
        self.generic_visit(node)
        pairs = zip([node.left, *node.comparators], node.ops, node.comparators, strict=False)
        tests = [ast.copy_location(ast.Compare(a, [sign], [b]), node) for a, sign, b in pairs]
        return _chained(node, tests, ast.And())

    def visit_AnnAssign(self, node: ast.AnnAssign) -> Any:
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return self.generic_visit(ast.copy_location(plain, node))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> Any:
        node.returns = None
        for argument in ast.walk(node.args):
            if isinstance(argument, ast.arg):
                argument.annotation = None
        hooks = ast.Attribute(ast.Name(HOOKS, ast.Load()), "interpreted", ast.Load())
        node.decorator_list.append(ast.copy_location(hooks, node))
        return node


def _chained(node: Any, values: list[Any], operator: ast.boolop) -> Any:
    first, *rest = values
    if not rest:
        return first
    name = "both" if isinstance(operator, ast.And) else "either"
    return _hook(node, name, first, _deferred(_chained(node, rest, operator)))


def _hook(place: Any, name: str, *arguments: Any) -> Any:
    function = ast.Attribute(ast.Name(HOOKS, ast.Load()), name, ast.Load())
    # Python places a method's call at its attribute, unless that ends on the call's first line.
    ast.copy_location(function, place).end_lineno = place.lineno
    function.end_col_offset = place.col_offset
    return ast.copy_location(ast.Call(function, list(arguments), []), place)


def _deferred(node: Any) -> ast.Lambda:
    return ast.copy_location(ast.Lambda(ast.arguments([], [], None, [], [], None, []), node), node)


def _binds(node: ast.AST) -> bool:
    return any(isinstance(each, ast.NamedExpr) for each in ast.walk(node))
