"""Read the graph that Dynamo has traced. Each node carries tensors that have no data."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from arraybench.adapter.user_code import Place

# The key of a node's `Marks`, in its `meta`.
MARKS = "arraybench"
# These only turn a tensor into an array, and back.
_CONVERSIONS = ("view_as", torch.as_tensor)


@dataclass
class Marks:
    """What was noted about a node while it was traced."""

    line: Place | None = None
    # The device on which it makes any new tensor.
    place: str = "cpu"
    # The memory of its operands that it writes to.
    written: set[int] = field(default_factory=set)


def marks_of(node: Any) -> Marks:
    """Return a node's marks, which are empty if Dynamo added it after the trace."""
    marks: Marks = node.meta.get(MARKS) or Marks()
    return marks


def placing(place: str) -> AbstractContextManager[Any]:
    """Return a context in which new tensors are made on `place`."""
    return nullcontext() if place == "cpu" else torch.device(place)


def tensors_in(nest: Any) -> list[Any]:
    """List the tensors in any nest of tuples, lists and dicts."""
    return [each for each in tree_leaves(nest) if isinstance(each, torch.Tensor)]


def tensors_of(node: Any) -> list[Any]:
    """List the tensors that a node gives."""
    return tensors_in(node.meta.get("example_value"))


def has_host_array(nest: Any) -> bool:
    """Tell whether a nest has a tensor on the host that is more than a single number."""
    return any(each.is_cpu and each.ndim for each in tensors_in(nest))


def memory_of(tensor: Any) -> int:
    """Return a number that a tensor shares with its views alone."""
    return int(tensor.untyped_storage()._cdata)


def is_operation(node: Any) -> bool:
    """Tell whether a node stands for something that the function does."""
    has_effect = tensors_of(node) or marks_of(node).written
    return bool(has_effect) and node.op.startswith("call_") and node.target not in _CONVERSIONS
