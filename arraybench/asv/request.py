"""Define what the plugin asks of a commit's code.

The two can be years apart, so it is versioned.
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from arraybench.errors import InputError
from arraybench.results.model import Key

VERSION = 1


@dataclass(frozen=True)
class Request:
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
        fields = {"version": VERSION, **asdict(self)}
        if self.kernel_file is None:  # older commits know neither
            del fields["kernel_file"], fields["checkout"]
        path.write_text(json.dumps(fields), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> "Request":
        """Load a request, and refuse one of another version."""
        fields = json.loads(path.read_text(encoding="utf-8"))
        if (version := fields.pop("version")) != VERSION:
            raise InputError(
                f"this commit reads requests of version {VERSION}, not {version}; "
                "check it out and run asv there"
            )
        return cls(**{**fields, "keys": [Key(*key) for key in fields["keys"]]})
