"""Choose the sizes to add inside a crossover interval, so that further rounds narrow it."""

from arraybench.analysis.crossover import Outcome, SeriesComparison

# An interval whose ends are at most this far apart needs no more sizes.
NARROW = 1.5


def sizes_to_add(comparison: SeriesComparison, width: float = NARROW) -> list[int]:
    """List the sizes to measure next, or none if no size can narrow the interval to `width`."""
    found, measured = comparison.crossover, [each.size for each in comparison.by_size]
    if found.outcome is not Outcome.CROSSES or found.size is None:
        return []
    low = found.low or max(size for size in measured if size <= found.size)
    high = found.high or min(size for size in measured if size >= found.size)
    free = [size for size in _grid(low, high) if size not in measured]
    if high <= width * low:
        return []
    below = [size for size in free if size < found.size / 1.1][-1:]
    return below + [size for size in free if size > found.size * 1.1][:1]


def _grid(low: int, high: int) -> list[int]:
    """List the sizes between two that have three binary digits, since odd sides slow a product."""
    sizes = {digits << shift >> 2 for digits in range(4, 8) for shift in range(high.bit_length())}
    return sorted(size for size in sizes if low < size < high)
