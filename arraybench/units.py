"""Format numbers with their units.

The page repeats some of these in `site/text.js`; `tests/data/page_cases.toml` tests both.
"""

from decimal import Decimal

# The units of each quantity, largest first. The page receives this table.
SCALES = {
    "seconds": {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9},
    "bandwidth": {"GB/s": 1e9},
    "flop_rate": {"TFLOP/s": 1e12, "GFLOP/s": 1e9},
    "memory": {"GB": 1e9, "MB": 1e6, "kB": 1e3, "B": 1.0},
}


def _rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def _with_unit(value: float, scales: dict[str, float]) -> str:
    """Format a value in the largest unit that it reaches once rounded, or else the smallest."""
    unit = next((unit for unit in scales if _rounded(value) >= scales[unit]), list(scales)[-1])
    return f"{significant(value / scales[unit])} {unit}"


def significant(value: float, digits: int = 3) -> str:
    """Round to `digits` figures, with thousands separators and no exponent."""
    rounded = _rounded(value, digits)
    return f"{rounded:,.0f}" if rounded >= 10 ** (digits - 1) else f"{Decimal(f'{rounded:g}'):f}"


def factor(ratio: float) -> str:
    """Format a ratio to two figures, as in "2.5×"."""
    return f"{significant(ratio, 2)}×"


def count(value: float) -> str:
    """Format a count in full, or from a million as in "4.2 M"."""
    return f"{significant(value / 1e6, 2)} M" if value >= 1e6 else f"{value:,.0f}"


def about(value: float) -> str:
    """Format a count that is only an estimate, to two figures."""
    return count(_rounded(value, 2))


def seconds(value: float) -> str:
    """Format a time in s, ms, µs or ns."""
    return _with_unit(_rounded(value), SCALES["seconds"])


def joules(value: float) -> str:
    """Format an energy in J, mJ, µJ or nJ."""
    return seconds(value).removesuffix("s") + "J"


def duration(value: float) -> str:
    """Format a time in whole minutes and seconds."""
    minutes, rest = divmod(round(value), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def bandwidth(bytes_per_s: float) -> str:
    """Format a data rate in GB/s."""
    return _with_unit(bytes_per_s, SCALES["bandwidth"])


def flop_rate(per_s: float) -> str:
    """Format a rate of floating-point operations in TFLOP/s or GFLOP/s."""
    return _with_unit(per_s, SCALES["flop_rate"])


def percent(share: float) -> str:
    """Format a fraction as a percentage, with one decimal place below 10 %."""
    return "<0.1 %" if share < 0.001 else f"{100 * share:,.{int(share < 0.1)}f} %"


def mebibytes(count: int) -> str:
    """Format a number of bytes in MiB."""
    return f"{count / 2**20:g} MiB"


def memory(count: float) -> str:
    """Format a number of bytes in GB, MB, kB or B."""
    return _with_unit(_rounded(count), SCALES["memory"])


def gigabytes(count: float) -> str:
    """Format a number of bytes in GB."""
    return f"{significant(count / 1e9)} GB"
