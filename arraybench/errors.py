"""The error that the entrances show as a message, without a traceback."""

from arraybench.printable import printable


class InputError(ValueError):
    """An option or a file cannot be used. The message names the cause and the remedy."""

    def __str__(self) -> str:
        return printable(super().__str__())
