"""The lines of a user's code that a record quotes: those that were edited, and those that block."""

from dataclasses import dataclass

from arraybench.results.numbers import Whole


@dataclass(frozen=True, order=True)
class QuotedLine:
    """A statement that a library cannot run as it is."""

    # The file's name without its folders. It is empty for a notebook's cell.
    file: str
    line: Whole
    # The whole statement, or the head of a loop or an `if`. It is empty if the source is unknown.
    code: str
    cause: str

    @property
    def place(self) -> tuple[str, int, str]:
        """Return what identifies the statement. Two files or cells can share the first two."""
        return self.file, self.line, self.code


@dataclass(frozen=True, order=True)
class EditedLine(QuotedLine):
    """A statement that was translated, with what the user would write in its place."""

    replacement: str


@dataclass(frozen=True, order=True)
class BlockingLine(QuotedLine):
    """A statement that keeps a function from running."""

    remedy: str
