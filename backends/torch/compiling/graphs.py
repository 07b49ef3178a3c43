"""Read the graph that Dynamo has traced. Each node carries tensors that have no data."""

from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from arraybench.adapter.base import Unsupported
from arraybench.adapter.source_edits import Span
from arraybench.adapter.user_code import Place

# These only turn a tensor into an array, and back.
_CONVERSIONS = ("view_as", torch.as_tensor)


def tensors_of(node: Any) -> list[Any]:
    """List the tensors that a node gives."""
    return [each for each in tree_leaves(node.meta.get("example_value")) if torch.is_tensor(each)]


def memory_of(tensor: Any) -> int:
    """Return a number that a tensor shares with its views alone."""
    return int(tensor.untyped_storage()._cdata)


def line_of(node: Any) -> Place | None:
    """Return the user's line that a node came from."""
    span = node.meta.get("span")
    return Place(*span[:2]) if span else None


def is_operation(node: Any) -> bool:
    """Tell whether a node stands for something that the function does."""
    has_effect = tensors_of(node) or node.meta.get("written")
    return bool(has_effect) and node.op.startswith("call_") and node.target not in _CONVERSIONS


def new_arrays(graph: Any) -> list[Span]:
    """List the expressions that make an array from no other, as `np.zeros` does."""
    from_inputs, spans = set(), []
    for node in graph.nodes:
        if node.op == "placeholder" or from_inputs.intersection(node.all_input_nodes):
            from_inputs.add(node)
        elif any(each.ndim for each in tensors_of(node)):
            from_inputs.add(node)
            spans.append(node.meta.get("span"))
    return list(filter(None, spans))


def refuse_host_arrays(graph: Any) -> None:
    """Raise `Unsupported` if a graph for the GPU has more than single numbers on the host."""
    for node in graph.nodes:
        if any(each.is_cpu and each.ndim for each in tensors_of(node)):
            cause = "torch.compile would do this step on the host"
            raise Unsupported(cause, "keep its arrays on the GPU", line_of(node))
