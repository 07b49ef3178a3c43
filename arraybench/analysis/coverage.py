"""Find the runs that a later run has not repeated in full."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from arraybench.results.model import Key, Point, Series

# Seconds by size. None for a point that was tried and is not ranked.
Times = dict[Series, dict[int, float | None]]


def times_of(points: Mapping[Key, Point]) -> Times:
    """Return the median time of each point, by series and size."""
    times: dict[tuple[str, str, str, str], dict[int, float | None]] = defaultdict(dict)
    for (backend, kernel, dtype, size, mode), point in points.items():
        times[backend, kernel, dtype, mode][size] = point.median_s if point.is_ranked else None
    return {Series(*series): by_size for series, by_size in times.items()}


def runs_not_repeated(runs: Sequence[Times]) -> list[int]:
    """Return the positions of the runs that no single later run repeats in full."""
    kept: list[int] = []
    for position in reversed(range(len(runs))):
        if not any(_repeats(runs[later], runs[position]) for later in kept):
            kept.append(position)
    return kept[::-1]


def _repeats(later: Times, earlier: Times) -> bool:
    return all(
        series in later
        and times.keys() <= later[series].keys()
        and any(times.values()) <= any(later[series].values())
        for series, times in earlier.items()
    )
