"""Find the work that Dynamo and Inductor take out of a function, from its graph."""

from collections import Counter
from typing import Any

from torch.fx.node import map_arg

from arraybench.adapter.base import RemovedWork
from arraybench.adapter.user_code import Place

from .draws import is_draw
from .graphs import is_operation, marks_of, memory_of, tensors_of

# Rough costs on NumPy, where one value of a plain operation counts as 1.
_CALL, _INSTRUCTION, _PRODUCTS_PER_VALUE = 500, 10, 16
_PRODUCTS = ("wrapped_matmul", "wrapped_dot")
# Fewer instructions of Python than this are too little to distort a time.
_FEWEST = 5000
# Any compiler shares some work, so this counts only if it is nearly all.
_MOSTLY = 0.9


def removed_work(graph: Any, lines: Counter[Place]) -> RemovedWork | None:
    """Name a line if most of the work is unused, repeated, or done by Python during the trace.

    `lines` has the number of instructions that were traced on each of the user's lines.
    """
    costs = {node: _cost(node) for node in graph.nodes if is_operation(node)}
    total = sum(costs.values())

    def costliest(nodes: list[Any], share: float) -> Any:
        own = {node: costs[node] for node in nodes if node in costs}
        return max(own, key=own.__getitem__) if sum(own.values()) >= max(share * total, 1) else None

    if node := costliest(_unused(graph), 0.5):
        return RemovedWork("unused", marks_of(node).line)
    if node := costliest(_repeated(graph), _MOSTLY):
        return RemovedWork("repeated", marks_of(node).line)
    if lines.total() >= max(_FEWEST, (total + _CALL * len(costs)) / _INSTRUCTION):
        return RemovedWork("constant", lines.most_common(1)[0][0])
    return None


def _unused(graph: Any) -> list[Any]:
    """List the nodes that reach neither an output nor the memory of an input."""
    needed = set()
    memory = {place for node in graph.find_nodes(op="placeholder") for place in _memory(node)}
    for node in reversed(graph.nodes):
        if node.op == "output" or node in needed or memory & _written(node):
            needed |= {node, *node.all_input_nodes}
            memory |= {place for each in node.all_input_nodes for place in _memory(each)}
    return [node for node in graph.nodes if node not in needed]


def _repeated(graph: Any) -> list[Any]:
    """List the nodes that compute what an earlier one did."""
    first: dict[str, Any] = {}
    same: dict[Any, Any] = {}
    writes = Counter[int]()

    def value(node: Any) -> tuple[str, int]:
        return same[node].name, sum(writes[place] for place in _memory(node))

    for node in graph.nodes:
        key = repr((node.target, map_arg((node.args, node.kwargs), value)))
        is_unique = is_draw(node) or _written(node) or not node.all_input_nodes
        same[node] = node if is_unique else first.setdefault(key, node)
        writes.update(_written(node))
    return [node for node in graph.nodes if same[node] is not node]


def _memory(node: Any) -> set[int]:
    return set(map(memory_of, tensors_of(node)))


def _written(node: Any) -> set[int]:
    return marks_of(node).written


def _cost(node: Any) -> int:
    operands = [tensor for each in node.all_input_nodes for tensor in tensors_of(each)]
    results = tensors_of(node)
    if not _written(node) and _memory(node) & {p for n in node.all_input_nodes for p in _memory(n)}:
        return 0
    values = max((_size(each) for each in (*operands, *results)), default=0)
    if getattr(node.target, "__name__", "") in _PRODUCTS and operands and results:
        values += _size(results[0]) * _length(operands[0]) // _PRODUCTS_PER_VALUE
    return _CALL + values


def _size(tensor: Any) -> int:
    # The size of a selection is a symbol.
    return size if isinstance(size := tensor.numel(), int) else 0


def _length(tensor: Any) -> int:
    return tensor.shape[-1] if tensor.ndim and _size(tensor) else 0
