"""One thing that is wrong."""

from typing import NamedTuple


class Problem(NamedTuple):
    what: str
    # Commands, each with the case that it is for, or with nothing.
    remedies: list[tuple[str, str]]

    @classmethod
    def of(cls, what: str, *commands: str) -> "Problem":
        return cls(what, [(command, "") for command in commands])
