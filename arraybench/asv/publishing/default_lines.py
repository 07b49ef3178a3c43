"""Choose the lines that each of asv's graphs opens on. asv would take the smallest sizes."""

from collections import defaultdict
from itertools import product
from typing import Any

from asv.util import is_na

from arraybench.asv.suite import is_ours


def choose_first_lines(benchmarks: Any, graphs: Any) -> None:
    """Give each benchmark a choice for each machine, the one with the newest commit first."""
    for name, benchmark in benchmarks.items():
        if not is_ours(benchmark):
            continue
        timed = [graph for graph in graphs.get_graph_group(name) if graph.get_data()]
        timed.sort(key=lambda graph: (graph.get_data()[-1][0], len(graph.get_data())), reverse=True)
        by_machine = defaultdict(list)
        for graph in timed:
            by_machine[graph.params["machine"]].append(graph)
        benchmark["first_lines"] = [_lines(benchmark, each[0]) for each in by_machine.values()]


def _lines(benchmark: Any, graph: Any) -> dict[str, Any]:
    """Choose the dtype and the largest size at which the newest commit has the most backends."""
    timed = defaultdict(list)
    _, newest, _ = graph.get_data()[-1]
    for (dtype, size, backend), value in zip(product(*benchmark["params"]), newest, strict=True):
        if not is_na(value):
            timed[dtype, size].append(backend)
    dtype, size = max(timed, key=lambda case: (len(timed[case]), int(case[1])))
    return {"graph": graph.params, "dtype": dtype, "size": size, "backends": timed[dtype, size]}
