"""Link asv's result files to the records behind them, so that `asv rm` reaches our page too."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from arraybench.analysis.ceilings import without_impossible
from arraybench.asv.suite import Benchmark, is_ours, keys_of
from arraybench.errors import InputError
from arraybench.results.model import Run, Series
from arraybench.results.reader import read_run

RECORDS = "runs"
# asv keeps durations whose names are in angle brackets, and no other data of a plugin's.
_MARK = "<run {}>"
# How many of a file's runs came before it held a benchmark, which `asv rm` may have taken from it.
_RUNS_BEFORE = "<runs before {}>"


@dataclass(frozen=True)
class RecordLink:
    """A record, and the benchmarks of it that one of asv's files still holds."""

    record: Path
    held: list[Benchmark]

    def read(self) -> Run:
        """Read the record, without the points that `asv rm` took from asv's file."""
        keys = {key for benchmark in self.held for key in keys_of(benchmark)}
        run = without_impossible(read_run(self.record))
        series = set(map(Series.of, keys))
        points = {
            key: point
            for key, point in run.points.items()
            if key in keys or (point.added and Series.of(key) in series)
        }
        return replace(run, points=points)


def link_record(results: Any, names: Iterable[str], run: Run) -> None:
    """Note in asv's file that it is about to get these benchmarks' figures from `run`."""
    if earlier := len(linked_records(results)):
        for name in set(names) - results.get_all_result_keys():
            results.duration[_RUNS_BEFORE.format(name)] = earlier
    results.duration[_MARK.format(run.header.id)] = run.seconds


def linked_records(results: Any) -> dict[str, float | None]:
    """Return the file name and the seconds of each record behind asv's file, oldest first."""
    prefix, suffix = _MARK.split("{}")
    return {
        f"{Path(mark.removeprefix(prefix).removesuffix(suffix)).name}.jsonl": seconds
        for mark, seconds in results.duration.items()
        if mark.startswith(prefix)
    }


def record_links(folder: Path, results: Any, benchmarks: Any) -> Iterator[RecordLink]:
    """Yield a link for each record behind one of asv's files."""
    ours = [name for name in results.get_result_keys(benchmarks) if is_ours(benchmarks[name])]
    first = {name: results.duration.get(_RUNS_BEFORE.format(name)) or 0 for name in ours}
    for number, record in enumerate(linked_records(results)):
        held = [benchmarks[name] for name in ours if number >= first[name]]
        yield RecordLink(folder / results.params["machine"] / RECORDS / record, held)


def read_linked(found: Iterable[RecordLink], warn: Callable[[str], None]) -> list[Run]:
    """Read the linked records, and warn of those that cannot be read."""
    runs = []
    for link in found:
        try:
            runs.append(link.read())
        except InputError as error:
            warn(f"left off the crossover page: {error}")
    return [run for run in runs if run.points]
