"""Watch a script's second run, in which the recommended functions run on their backends."""

import ast
from collections.abc import Callable
from functools import partial, update_wrapper
from pathlib import Path
from time import perf_counter
from types import CodeType, FunctionType, MethodType
from typing import Any

from arraybench.results.script import Check, CheckedFunction, Ending
from arraybench.script_protocol import Checked, RunScript, Swap
from arraybench.worker.script.clock import ScriptClock
from arraybench.worker.script.import_hook import compile_users_files_with, reference_to
from arraybench.worker.script.sampler import Sampler


class Checker:
    """Observes a script with some of its functions swapped."""

    def __init__(self, request: RunScript, folder: Path) -> None:
        self._request = request
        self.clock = ScriptClock()
        self.sampler = Sampler(self.clock)
        self._found = {
            each.name: CheckedFunction(each.name, each.backend) for each in request.swaps
        }
        self._ports: Any = None
        self._is_in_a_call = False
        compile_users_files_with(self._compile, request)

    def report(self, ending: Ending, cause: str | None) -> Checked:
        """Return what has been found so far."""
        spared_s = self._ports.spared_seconds() if self._ports and cause is None else 0.0
        seconds, wall_s = max(self.clock.now() - spared_s, 1e-6), perf_counter() - self.clock.began
        functions = list(self._found.values())
        return Checked(
            Check(self._request.library, seconds, wall_s, ending, cause, functions, spared_s)
        )

    def _compile(self, path: str, text: str, tree: ast.Module) -> CodeType:
        swaps = {swap.line: swap for swap in self._request.swaps if swap.path == path}
        for node in ast.walk(tree):
            if isinstance(node, ast.FunctionDef) and node.lineno in swaps:
                decorator = partial(Swapped, partial(self._call, swaps[node.lineno]))
                node.decorator_list.append(reference_to(decorator, node))
        return compile(tree, path, "exec", dont_inherit=True)

    def _call(self, swap: Swap, function: FunctionType, /, *arguments: Any, **keywords: Any) -> Any:
        found = self._found[swap.name]
        if self._is_in_a_call or found.problem or not self.clock.is_watching:
            return function(*arguments, **keywords)
        self._is_in_a_call = True
        self.clock.pause()
        try:
            if self._ports is None:
                # Here, since it imports NumPy, which the script may have wanted to set up first.
                from arraybench.worker.script.ports import Ports

                self._ports = Ports(self.clock, self._request.translates)
            return self._ports.call(swap, found, function, arguments, keywords)
        finally:
            self.clock.resume()
            self._is_in_a_call = False


class Swapped:
    """Stands for a function or a method of the script's. `without_compiler` sees through it."""

    __slots__ = ("__dict__", "__weakref__", "_call")
    __wrapped__: FunctionType
    __qualname__: str

    def __init__(self, call: Callable[..., Any], function: FunctionType) -> None:
        update_wrapper(self, function)
        self._call = call

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        # Numba, `inspect` and the script itself take it for the function that it was.
        return FunctionType

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        """Call the function on its backend."""
        return self._call(self.__wrapped__, *arguments, **keywords)

    def __get__(self, owner: Any, kind: type | None = None) -> Any:
        return self if owner is None else MethodType(self, owner)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__wrapped__, name)

    def __reduce__(self) -> str:
        return self.__qualname__
