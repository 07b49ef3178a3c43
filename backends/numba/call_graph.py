"""Follow the calls between a kernel's functions: what they pass, and what they write to."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, partial
from itertools import permutations
from types import FunctionType
from typing import Any

from arraybench.adapter.syntax import called_name

from .memory import ANYWHERE, Memory, Root, overlap, passed_to
from .translation.effects import effects_in
from .translation.source import UNKNOWN, Source

_STATEMENTS = ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Pass, ast.Return
_CONTROL = ast.If, ast.For, ast.While, ast.Break, ast.Continue
_NOT_FOLLOWED = ast.Lambda, ast.Yield, ast.YieldFrom, ast.NamedExpr
_PURE = enumerate, zip, divmod, pow, sum
# The number of arguments after which these take an array to write to, or leave to write in place.
_INPUTS = {"dot": 2, "outer": 2, "round": 2, "around": 2, "clip": 3, "nan_to_num": 1}


class HasEffect(Exception):
    """Some code may do more than compute and write to arrays: raise, print, draw or append."""


class CallGraph:
    """The functions that a kernel can reach by name."""

    def __init__(self, entry: FunctionType) -> None:
        self.source = cache(Source.of)
        self.entry = entry
        self._alone: dict[FunctionType, Memory | None] = {}
        self._shared: defaultdict[FunctionType, dict[str, set[Root]]] = defaultdict(dict)

    def callee(self, source: Source, node: ast.AST) -> Source | None:
        """Return the source of the compiled function or ufunc that a node names, if it does."""
        value = source.value_of(node)
        function = getattr(getattr(value, "_dispatcher", value), "py_func", None)
        return self.source(function) if function else None

    def reached_from(self, source: Source, nodes: Sequence[ast.AST]) -> list[Source]:
        """List the functions that some code names, those that they name, and so on."""
        found: list[Source] = []
        pending = [(source, node) for each in nodes for node in ast.walk(each)]
        for owner, node in pending:
            if (callee := self.callee(owner, node)) and callee not in found:
                found.append(callee)
                pending += [(callee, each) for each in ast.walk(callee.tree)]
        return found

    def sources(self) -> list[Source]:
        """List the kernel's functions whose source is known."""
        source = self.source(self.entry)
        return [source, *self.reached_from(source, [source.tree])] if source else []

    def memory(self, source: Source, numbers: frozenset[str] = frozenset()) -> Memory:
        """Analyse a function, given what `follow` has found that its callers pass."""
        unknown = {name: {ANYWHERE} for name in source.parameters}
        shared = self._shared.get(source.function, unknown)
        return Memory(source, partial(self._of_callee, source), shared, numbers)

    def follow(self, source: Source, shared: dict[str, set[Root]]) -> None:
        """Note which parameters of a function overlap, and so which do of all that it calls."""
        is_new, known = source.function not in self._shared, self._shared[source.function]
        if not is_new and all(roots <= known.get(n, set()) for n, roots in shared.items()):
            return
        known |= {name: roots | known.get(name, set()) for name, roots in shared.items()}
        memory, nodes = self.memory(source), list(ast.walk(source.tree))
        calls: dict[Any, ast.Call] = {
            each.func: each for each in nodes if isinstance(each, ast.Call)
        }
        for node in nodes:
            if callee := self.callee(source, node):
                self.follow(callee, _overlaps(callee, calls.get(node), memory))

    def written_by(
        self, source: Source, body: Sequence[ast.AST], callers: tuple[Source, ...] = ()
    ) -> Iterator[ast.expr]:
        """Yield the expressions whose memory some code may write to, or raise `HasEffect`."""
        for node in (node for each in body for node in ast.walk(each)):
            is_other = isinstance(node, ast.stmt) and not isinstance(node, _STATEMENTS + _CONTROL)
            if is_other or isinstance(node, _NOT_FOLLOWED):
                raise HasEffect
            if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.ctx, ast.Store):
                yield node.value
            elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
                yield node.target
            elif isinstance(node, ast.Call) and not _is_pure(node, source):
                yield from self._written_by_call(source, node, callers)

    def _written_by_call(
        self, source: Source, call: ast.Call, callers: tuple[Source, ...]
    ) -> list[ast.expr]:
        memory = self._of_callee(source, call)
        if not memory or memory.source in callers or starts_threads(source.value_of(call.func)):
            raise HasEffect
        callee = memory.source
        written = list(self.written_by(callee, callee.tree.body, (*callers, callee)))
        # A ufunc takes its output after its function's parameters.
        outputs = call.args[len(callee.parameters) :]
        return [*passed_to(callee, call, memory.parameters_behind(written)), *outputs]

    def _of_callee(self, source: Source, call: ast.Call) -> Memory | None:
        """Analyse the function that is called, as if none of its parameters overlapped."""
        callee = self.callee(source, call.func)
        if callee and callee.function not in self._alone:
            self._alone[callee.function] = None  # in case it calls itself
            self._alone[callee.function] = Memory(callee, partial(self._of_callee, callee))
        return self._alone[callee.function] if callee else None


def starts_threads(value: Any) -> bool:
    """Tell whether a value is a function that the user has compiled with `parallel=True`."""
    return bool(getattr(value, "targetoptions", {}).get("parallel"))


def _overlaps(callee: Source, call: ast.Call | None, memory: Memory) -> dict[str, set[Root]]:
    """Give a common root to the parameters that overlap. With no call, anything may be passed."""
    roots = {
        name: memory.of(ast.Tuple(passed_to(callee, call, {name}))) if call else {ANYWHERE}
        for name in callee.parameters
    }
    shared = {name: each & {ANYWHERE} for name, each in roots.items()}
    for a, b in permutations(roots, 2):
        if overlap(roots[a], roots[b]):
            shared[a].add((frozenset((a, b)),))
    return shared


def _is_pure(call: ast.Call, source: Source) -> bool:
    function = source.value_of(call.func)
    if getattr(function, "__module__", None) in ("math", "cmath") or any(
        function is each for each in _PURE
    ):
        return True
    if function is UNKNOWN and ast.unparse(call.func).endswith(".dtype.type"):
        return True
    inputs = len(call.args) + (function is UNKNOWN)  # a method's owner is one
    name = source.numpy_name(call.func) or called_name(call)
    writes = inputs > _INPUTS.get(name, inputs) or any(each.arg == "copy" for each in call.keywords)
    is_known = (
        function is UNKNOWN or source.numpy_name(call.func) or isinstance(call.func, ast.Name)
    )
    return bool(is_known) and not writes and ast.unparse(call) not in effects_in(call, source)
