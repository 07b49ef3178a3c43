"""Text from a record must not steer a terminal, or turn the figures beside it around."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str, stand_in: str = "�") -> str:
    return _CONTROL.sub(stand_in, text)


def shortened(text: str, longest: int) -> str:
    return text if len(text) <= longest else text[: longest - 1] + "…"


def note(message: str) -> None:
    """Print a message for the user on stderr."""
    print(printable(message), file=sys.stderr)
