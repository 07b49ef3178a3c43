"""Numbers as people read them."""


def significant(value: float, digits: int = 3) -> str:
    """Round to `digits` figures, with thousands separators and no exponent."""
    rounded = float(f"{value:.{digits}g}")
    return f"{rounded:,.0f}" if rounded >= 10 ** (digits - 1) else f"{rounded:g}"


def seconds(value: float) -> str:
    rounded = float(f"{value:.3g}")
    for unit, scale in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if rounded >= scale:
            return f"{significant(rounded / scale)} {unit}"
    return f"{significant(rounded / 1e-9)} ns"


def duration(value: float) -> str:
    minutes, rest = divmod(round(value), 60)
    return f"{minutes} min {rest} s" if minutes else f"{rest} s"


def gigabytes(count: float) -> str:
    return f"{significant(count / 1e9)} GB"
