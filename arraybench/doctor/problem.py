"""The type that every check of `doctor` reports."""

from typing import NamedTuple


class Problem(NamedTuple):
    """One thing that is wrong, with the commands that fix it."""

    what: str
    # Pairs of a command and a note on when to use it, which may be empty.
    remedies: list[tuple[str, str]]

    @classmethod
    def of(cls, what: str, *commands: str) -> "Problem":
        """Build a problem whose commands need no notes."""
        return cls(what, [(command, "") for command in commands])
