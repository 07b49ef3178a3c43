"""Define what the plugin asks of a commit's code.

The two can be years apart, so it is versioned.
"""

import json
from pathlib import Path

import msgspec

from arraybench.errors import InputError
from arraybench.results.model import Key

VERSION = 1
# An argument after the request's path, where older commits ignore it: add no sizes.
FIXED_SIZES = "--fixed-sizes"
# The sweep's exit code if the record that it was given exists and cannot be resumed.
NOT_RESUMED = 3


# Older commits know neither of the last two fields, so they are sent only where they are set.
class Request(msgspec.Struct, frozen=True, omit_defaults=True):
    """The points that a commit's sweep is to measure, and where it is to save them."""

    keys: list[Key]
    rounds: int
    timeout_s: float
    run_id: str
    machine: str
    commit: str | None
    output: str
    # In a user's repository: the file of their kernels, and the folder that it is relative to.
    kernel_file: str | None = None
    checkout: str | None = None

    def write(self, path: Path) -> None:
        """Save the request in the form that every commit reads."""
        path.write_text(json.dumps({"version": VERSION, **msgspec.to_builtins(self)}))

    @classmethod
    def read(cls, path: Path) -> "Request":
        """Load a request, and refuse one of another version."""
        fields = json.loads(path.read_bytes())
        if (version := fields.pop("version")) != VERSION:
            raise InputError(
                f"this commit reads requests of version {VERSION}, not {version}; "
                "check it out and run asv there"
            )
        return msgspec.convert(fields, cls)
