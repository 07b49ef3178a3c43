"""Read a size as people type it."""

import re
from decimal import Decimal

from arraybench.errors import InputError

LARGEST_SIZE = 2**40


def parse_size(word: str) -> int:
    text = word.replace("_", "").replace(" ", "").lower()
    if re.fullmatch(r"0\d\d", text):
        raise InputError(
            f"--sizes has {word!r}: commas separate sizes, so write 1000000, 1_000_000 or 1e6"
        )
    value = Decimal(0)
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        pass  # a thousands separator in much of the world
    elif power := re.fullmatch(r"(\d{1,13})(?:\^|\*\*)(\d{1,2})", text):
        value = Decimal(int(power[1]) ** int(power[2]))
    elif re.fullmatch(r"\d{1,20}(\.\d{0,20})?(e\+?\d{1,2})?", text):
        value = Decimal(text)
    if not 1 <= value <= LARGEST_SIZE or value != int(value):
        raise InputError(
            f"--sizes has {word!r}; give whole numbers from 1 to 2^40, such as 1000,1e6,2^20"
        )
    return int(value)
