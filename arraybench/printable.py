"""Make text safe to print: it must not steer a terminal, or reverse the figures beside it."""

import re
import sys

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str, stand_in: str = "�") -> str:
    """Replace control characters and changes of writing direction."""
    return _CONTROL.sub(stand_in, text)


def shortened(text: str, longest: int) -> str:
    """Cut text to a length, and end it with an ellipsis if that removes anything."""
    return text if len(text) <= longest else text[: longest - 1] + "…"


def note(message: str) -> None:
    """Print a message for the user on stderr."""
    print(printable(message), file=sys.stderr)
