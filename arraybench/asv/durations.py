"""Account for a sweep's seconds in asv's `--durations`, which expects a process for each point."""

import math
from collections.abc import Callable, Iterable
from typing import Any

from arraybench.asv.record_links import linked_records
from arraybench.asv.suite import Benchmark, keys_of
from arraybench.results.model import EMPTY_CACHES, Run

# Starting workers and compilers, making inputs, validation and ceilings belong to no one benchmark.
_REST = "<rest of the sweep>"


def note_durations(results: Any, benchmarks: Iterable[Benchmark], run: Run) -> None:
    """Give each benchmark the seconds of its timed calls, and the sweep those that are left."""
    left = run.seconds or 0.0
    set_up_s = {turn.backend: turn.set_up_s for turn in run.passes if turn.set_up_s}
    for benchmark in benchmarks:
        points = list(filter(None, map(run.points.get, keys_of(benchmark))))
        seconds = sum(point.first_call_s or 0.0 for point in points)
        cold = (point for point in points if point.first_call_caches == EMPTY_CACHES)
        seconds -= sum(set_up_s.get(point.key.backend, 0.0) for point in cold)
        seconds += sum(each.number * sum(each.seconds) for p in points for each in p.rounds)
        results.duration[benchmark["name"]] = max(seconds, 0.0)
        left -= seconds
    results.duration[_REST] = max(left, 0.0)


def _with_the_rest(stock: Any, files: Any, benchmarks: Any, commits: bool = False) -> Any:
    files = list(files)
    tables = stock(files, benchmarks, commits)
    for machine, results in files:
        # Older files have only the seconds of their whole sweeps.
        rest = results.duration.get(_REST, sum(filter(None, linked_records(results).values())))
        if rest and commits:
            date, total = tables[machine, results.env_name][results.commit_hash]
            total = rest if math.isnan(total) else total + rest
            tables[machine, results.env_name][results.commit_hash] = date, total
        elif rest:
            tables[machine, results.env_name][_REST] = rest
    return tables


PATCHES: dict[str, Callable[..., Any]] = {"commands.show.Show._get_durations": _with_the_rest}
