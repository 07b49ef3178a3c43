"""Read a size as people type it."""

import re
from decimal import Decimal
from numbers import Real
from typing import Any

from arraybench.errors import InputError

LARGEST_SIZE = 2**40


def parse_size(given: object) -> int:
    """Read one size from a number or from text."""
    value: Any = _from_text(given) if isinstance(given, str) else given
    is_number = isinstance(value, Real | Decimal) and not isinstance(value, bool)
    if not is_number or not 1 <= value <= LARGEST_SIZE or value != int(value):
        raise InputError(
            f"--sizes has {given!r}; give whole numbers from 1 to 2^40, such as 1000,1e6,2^20"
        )
    return int(value)


def _from_text(word: str) -> Decimal | None:
    text = word.replace("_", "").replace(" ", "").lower()
    if re.fullmatch(r"0\d\d", text):
        raise InputError(
            f"--sizes has {word!r}: commas separate sizes, so write 1000000, 1_000_000 or 1e6"
        )
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        return None  # a thousands separator in much of the world
    if power := re.fullmatch(r"(\d{1,13})(?:\^|\*\*)(\d{1,2})", text):
        return Decimal(int(power[1]) ** int(power[2]))
    return Decimal(text) if re.fullmatch(r"\d{1,20}(\.\d{0,20})?(e\+?\d{1,2})?", text) else None
