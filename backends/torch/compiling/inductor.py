"""Compile a traced graph with Inductor, in bounded time, and so that other workers can load it."""

import hashlib
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import torch._numpy as layer
from torch._dynamo import utils
from torch._inductor import config
from torch._inductor.compile_fx import compile_fx
from torch._inductor.runtime.runtime_utils import cache_dir

from arraybench.adapter.base import Function

from .errors import too_slow
from .graphs import marks_of, placing

# The limit on Inductor's own CPU time. For a GPU that includes Triton's compiler.
CPU_LIMIT_S, GPU_LIMIT_S = 40.0, 120.0
# Once a graph has passed it, other shapes of that graph get enough only to load from the cache.
_AFTERWARDS = 1 / 8
# Dynamo's wrappers of NumPy's operations, by the names that graphs have for them.
_OPERATIONS: dict[str, Function] = {}


def compile_graph(module: Any, examples: list[Any], place: str) -> Function:
    """Do as the default backend of `torch.compile` does, or raise `Unsupported` if it is slow."""
    operations = _name_operations(module)
    marker = Path(cache_dir(), f"too-slow-{hashlib.sha256(operations.encode()).hexdigest()}")
    limit_s = CPU_LIMIT_S if place == "cpu" else GPU_LIMIT_S
    with _cpu_time_limit(limit_s * (_AFTERWARDS if marker.exists() else 1)) as passed:
        try:
            compiled: Function = compile_fx(module, examples)
        except Exception:
            if not passed:
                raise
            marker.touch()
            raise too_slow(limit_s) from None
    return compiled


def numpy_operation(place: str, name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Run one of NumPy's operations, while a graph is being compiled."""
    with placing(place):
        return _OPERATIONS[name](*arguments, **keywords)


def _name_operations(module: Any) -> str:
    """Call NumPy's operations by name in a graph, and return the names.

    PyTorch's cache passes over a graph with Dynamo's wrappers, which each worker then traces again.
    """
    names = []
    for node in module.graph.nodes:
        if name := _name_of(node.target):
            names.append(name)
            _OPERATIONS[name] = node.target
            node.target, node.args = numpy_operation, (marks_of(node).place, name, *node.args)
    module.recompile()
    config.unsafe_marked_cacheable_functions[f"{__name__}.{numpy_operation.__name__}"] = "1"
    return " ".join(names)


def _name_of(target: Any) -> str | None:
    if isinstance(target, utils.numpy_method_wrapper):
        return f"ndarray.{target.method}"
    if isinstance(target, utils.numpy_operator_wrapper):
        return f"{target.op.__module__}.{target.op.__name__}"
    if isinstance(target, utils.numpy_to_tensor_wrapper):
        return _function_names().get(id(target.f))
    return "getattr" if target is utils.numpy_attr_wrapper else None


@cache
def _function_names() -> dict[int, str]:
    modules = layer, layer.fft, layer.linalg, layer.random
    return {id(each): f"{m.__name__}.{name}" for m in modules for name, each in vars(m).items()}


@contextmanager
def _cpu_time_limit(seconds: float) -> Iterator[list[bool]]:
    """Raise `TimeoutError` in the block after this time. The list is then no longer empty."""
    passed = []

    def stop(*_: object) -> None:
        passed.append(True)
        raise TimeoutError

    earlier = signal.signal(signal.SIGVTALRM, stop)
    # It repeats, in case the compiler catches the error.
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 1)
    try:
        yield passed
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
