"""Set up log-log axes whose ticks are plain numbers with units."""

import math
from collections.abc import Callable
from typing import Any

from matplotlib.ticker import EngFormatter, FixedLocator, FuncFormatter, MaxNLocator, NullLocator

from arraybench import units

Words = Callable[[float], str]
# A chart has room for more labels up its side than along its foot.
_MOST_TICKS = {"x": 5, "y": 8}


def factor_words(value: float) -> str:
    """Format a ratio, as in "0.1×"."""
    return f"{units.significant(value)}×"


def log_axes(axes: Any, words: Words) -> None:
    """Make both axes logarithmic once their data is drawn. `words` formats a y value."""
    axes.set(xscale="log", yscale="log")
    log_ticks(axes.xaxis, EngFormatter())
    log_ticks(axes.yaxis, words)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def log_ticks(axis: Any, words: Words) -> None:
    """Label a logarithmic axis at its decades, and between them if it spans few."""
    low, high = axis.get_view_interval()
    axis.set_major_locator(FixedLocator(_ticks(low, high, _MOST_TICKS[axis.axis_name])))
    axis.set_major_formatter(FuncFormatter(lambda value, _: words(value)))
    axis.set_minor_locator(NullLocator())


def _ticks(low: float, high: float, most: int) -> list[float]:
    """Return the finest set of round numbers in a range that has at most `most` of them."""
    if high < 5 * low:
        return [each for each in MaxNLocator(most - 1).tick_values(low, high) if each > 0]
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    # Each is the leading digits to show, and the step between decades.
    for digits, step in (((1, 2, 5), 1), ((1, 3), 1), ((1,), 1), ((1,), 2), ((1,), 3)):
        ticks = [digit * 10.0**power for power in powers if power % step == 0 for digit in digits]
        if len(ticks := [each for each in ticks if low <= each <= high]) <= most:
            break
    return ticks
