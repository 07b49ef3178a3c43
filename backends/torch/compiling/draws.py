"""Run a graph on NumPy's random numbers, so that its result can be validated."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

from arraybench.adapter.base import Function

from .graphs import MARKS, marks_of


class _Draws:
    """Tells compiled functions whose numbers to draw."""

    uses_numpy = False
    matches_numpy = True

    @contextmanager
    def same_draws(self) -> Iterator[None]:
        """Have NumPy make the draws of a call."""
        self.uses_numpy = self.matches_numpy = True
        try:
            yield
        finally:
            self.uses_numpy = False


DRAWS = _Draws()


def is_draw(node: Any) -> bool:
    """Tell whether a node calls a function of `np.random`."""
    return getattr(getattr(node.target, "f", None), "__module__", "") == "torch._numpy.random"


def with_numpys_draws(
    module: Any, examples: list[Any], compiler: Function, upload: Function
) -> Function:
    """Compile a graph. Under `same_draws`, a second compilation takes its draws as inputs."""
    draws = [node for node in module.graph.nodes if is_draw(node)]
    if not draws:
        return compiler(module, examples)  # type: ignore[no-any-return]
    calls = [(node.target.f.__name__, node.args, node.kwargs) for node in draws]
    # NumPy cannot be given a parameter that only the graph knows.
    other = None if any(node.all_input_nodes for node in draws) else _with_inputs(module)
    own, compiled = compiler(module, examples), list[Function]()

    def run(*inputs: Any) -> Any:
        if DRAWS.uses_numpy and other is None:
            DRAWS.matches_numpy = False
        if not DRAWS.uses_numpy or other is None:
            return own(*inputs)
        numbers = [upload(np.asarray(getattr(np.random, f)(*a, **k))) for f, a, k in calls]
        if not compiled:
            compiled.append(compiler(other, [*numbers, *inputs]))
        return compiled[0](*numbers, *inputs)

    return run


def _with_inputs(module: Any) -> Any:
    """Copy a graph, with a leading input in the place of each draw."""
    graph = torch.fx.Graph()
    copies = {node: graph.placeholder(node.name) for node in module.graph.nodes if is_draw(node)}
    for node in module.graph.nodes:
        if node not in copies:
            copies[node] = graph.node_copy(node, copies.__getitem__)
            copies[node].meta = {MARKS: marks_of(node)}
    return torch.fx.GraphModule(module, graph)
