"""Put a timer inside each of the user's functions, and take it out where it would do harm.

Before Python 3.12, `sys.setprofile` slows every instruction and sees every call inside NumPy. A
timer in the body costs only the user's own calls, and leaves each function the object that it was.
"""

import ast
import gc
import sys
import warnings
from collections.abc import Callable, Iterator
from inspect import CO_GENERATOR
from types import CodeType, FrameType, FunctionType

from arraybench.adapter.user_code import UserCode, codes_in
from arraybench.worker.script.import_hook import at_start_of, reference_to

_SCOPES = (
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda, ast.ClassDef),
    *(ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp),
)
# These read a function's code only for its parameters.
_ONLY_INSPECT = {*sys.stdlib_module_names, "numpy", "scipy", "arraybench"}


class Instrumentation:
    """Compiles files with timers, and knows the original of all such code."""

    def __init__(self, timer_for: Callable[[str, int], object]) -> None:
        """`timer_for` makes the context manager for the function at a path and a line."""
        self._timer_for = timer_for
        self.texts: dict[str, str] = {}
        # By the id of the timed code, which is kept so that its id is not reused.
        self._originals: dict[int, tuple[CodeType, CodeType]] = {}

    def compile(self, path: str, text: str, tree: ast.Module) -> CodeType:
        """Compile a file with a timer in each function, apart from generators and coroutines."""
        plain = compile(tree, path, "exec", dont_inherit=True)
        self.texts[path] = text
        codes = {(code.co_name, code.co_firstlineno): code for code in codes_in(plain)}
        for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
            first = min([function.lineno, *(each.lineno for each in function.decorator_list)])
            code = codes.get((function.name, first))
            if code and not code.co_flags & CO_GENERATOR:
                _add_timer(function, code, self._timer_for(path, function.lineno))
        with warnings.catch_warnings(action="ignore"):  # they have been shown once
            timed = compile(tree, path, "exec", dont_inherit=True)
        for new, old in zip(codes_in(timed), codes_in(plain), strict=True):
            self._originals[id(new)] = new, old
        return timed

    def original(self, code: CodeType) -> CodeType:
        """Return the code as the user wrote it."""
        return self._originals.get(id(code), (code, code))[1]

    def remove_timer(self, code: CodeType) -> None:
        """Give every function with this code its original."""
        for holder in gc.get_referrers(code):
            if isinstance(holder, FunctionType):
                holder.__code__ = self.original(code)

    def on_code_read(self, function: FunctionType, reader: FrameType) -> None:
        """Give a library the original code, since it may compile it or send it to a process."""
        package = reader.f_globals.get("__name__", "").partition(".")[0]
        if package not in _ONLY_INSPECT and not UserCode().runs_in(reader):
            code = function.__code__
            if (original := self.original(code)) is not code:
                function.__code__ = original


def _in_own_scope(nodes: list[ast.stmt] | Iterator[ast.AST]) -> Iterator[ast.AST]:
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES):
            yield from _in_own_scope(ast.iter_child_nodes(node))


def _add_timer(function: ast.FunctionDef, code: CodeType, timer: object) -> None:
    """Wrap a body in `with timer:`, and each returned value in `timer.returns(...)`."""
    nodes = list(_in_own_scope(function.body))
    start = int(ast.get_docstring(function) is not None)
    if not (body := function.body[start:]):
        return
    for node in nodes:
        if isinstance(node, ast.Return) and node.value:
            method = at_start_of(
                node, ast.Attribute(reference_to(timer, node), "returns", ast.Load())
            )
            node.value = at_start_of(node, ast.Call(method, [node.value], []))
    # Freeing its temporaries is a part of a function's time, which a port would save too.
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    if names := [name for name in code.co_varnames if name in stored - {*code.co_cellvars}]:
        release = ast.parse(f"{' = '.join(names)} = None").body
        for node in ast.walk(release[0]):
            at_start_of(function, node)
        body = [at_start_of(function, ast.Try(body, [], [], release))]
    block = ast.With([ast.withitem(reference_to(timer, function))], body)
    function.body[start:] = [at_start_of(function, block)]
