"""Link asv's result files to the records behind them, so that `asv rm` reaches our page too."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arraybench.analysis.ceilings import without_impossible
from arraybench.asv.suite import Benchmark, is_ours, keys_of
from arraybench.errors import InputError
from arraybench.results.model import Key, Run, Status
from arraybench.results.reader import read_run

RECORDS = "runs"
# asv keeps durations whose names are in angle brackets, and no other data of a plugin's.
_MARK = "<run {}>"


@dataclass(frozen=True)
class RecordLink:
    """A record, and the points of it that one of asv's files still holds."""

    record: Path
    # Each benchmark in asv's file, and whether the file has a time for each of its points.
    held: list[tuple[Benchmark, list[bool]]]

    def read(self) -> Run:
        """Read the record, without the points that `asv rm` took from asv's file."""
        has_time: dict[Key, bool] = {}
        for benchmark, timed in self.held:
            has_time.update(zip(keys_of(benchmark), timed, strict=True))
        run = without_impossible(read_run(self.record))
        points = {
            key: point
            for key, point in run.points.items()
            if has_time.get(key) or (key in has_time and point.status is not Status.OK)
        }
        return replace(run, points=points)


def link_record(results: Any, run: Run) -> None:
    """Note in asv's file that it holds the figures of `run`."""
    results.duration[_MARK.format(run.header.id)] = run.seconds


def record_links(folder: Path, results: Any, benchmarks: Any) -> Iterator[RecordLink]:
    """Yield a link for each record behind one of asv's files."""
    held = []
    for name in results.get_result_keys(benchmarks):
        if is_ours(benchmark := benchmarks[name]):
            values = results.get_result_value(name, benchmark["params"])
            held.append((benchmark, [v is not None and not math.isnan(v) for v in values]))
    prefix, suffix = _MARK.split("{}")
    for mark in results.duration:
        if mark.startswith(prefix):
            name = Path(mark.removeprefix(prefix).removesuffix(suffix)).name
            yield RecordLink(folder / results.params["machine"] / RECORDS / f"{name}.jsonl", held)


def read_linked(found: Iterable[RecordLink], warn: Callable[[str], None]) -> list[Run]:
    """Read the linked records, and warn of those that cannot be read."""
    runs = []
    for link in found:
        try:
            runs.append(link.read())
        except InputError as error:
            warn(f"left off the crossover page: {error}")
    return [run for run in runs if run.points]
