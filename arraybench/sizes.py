"""Parse a size as people type it.

The page has its own parser in `site/text.js`; `tests/data/page_cases.toml` tests both.
"""

import re
from decimal import Decimal
from numbers import Real
from typing import Any

from arraybench.errors import InputError

LARGEST_SIZE = 2**40
# The power of ten that each suffix stands for, largest first. Either case is accepted.
SUFFIXES = {"G": 9, "M": 6, "k": 3}
# "1.000" is a thousand in much of the world and one in the rest, so it is refused.
AMBIGUOUS_PATTERN = r"[1-9]\d{0,2}\.\d{3}"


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
    if re.fullmatch(rf"0\d\d[{''.join(SUFFIXES)}]?", text, re.I):
        raise InputError(
            f"--sizes has {word!r}: commas separate sizes, so write 1000000, 1_000_000 or 1e6"
        )
    if re.fullmatch(AMBIGUOUS_PATTERN, text):
        return None
    if power := re.fullmatch(r"(\d{1,13})(?:\^|\*\*)(\d{1,2})", text):
        return Decimal(int(power[1]) ** int(power[2]))
    for suffix, exponent in SUFFIXES.items():
        text = re.sub(f"{suffix.lower()}$", f"e{exponent}", text)
    return Decimal(text) if re.fullmatch(r"\d{1,20}(\.\d{0,20})?(e\+?\d{1,2})?", text) else None
