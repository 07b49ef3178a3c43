"""Numbers as people read them."""

from decimal import Decimal


def significant(value: float, digits: int = 3) -> str:
    """Round to `digits` figures, with thousands separators and no exponent."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if rounded >= 10 ** (digits - 1) else f"{Decimal(f'{rounded:g}'):f}"


def seconds(value: float) -> str:
    rounded = float(f"{value:.3g}")
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if rounded >= scale:
            return f"{significant(rounded / scale)} {unit}"
    return f"{significant(rounded / 1e-9)} ns"


def joules(value: float) -> str:
    return seconds(value).removesuffix("s") + "J"


def duration(value: float) -> str:
    minutes, rest = divmod(round(value), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def bandwidth(bytes_per_s: float) -> str:
    return f"{significant(bytes_per_s / 1e9)} GB/s"


def flop_rate(per_s: float) -> str:
    prefix, scale = ("T", 1e12) if float(f"{per_s:.3g}") >= 1e12 else ("G", 1e9)
    return f"{significant(per_s / scale)} {prefix}FLOP/s"


def percent(share: float) -> str:
    return "<0.1 %" if share < 0.001 else f"{100 * share:,.{int(share < 0.1)}f} %"


def mebibytes(count: int) -> str:
    return f"{count / 2**20:g} MiB"


def memory(count: float) -> str:
    rounded = float(f"{count:.3g}")
    scales = (("GB", 1e9), ("MB", 1e6), ("kB", 1e3))
    unit, scale = next((each for each in scales if rounded >= each[1]), ("B", 1))
    return f"{significant(rounded / scale)} {unit}"


def gigabytes(count: float) -> str:
    return f"{significant(count / 1e9)} GB"
