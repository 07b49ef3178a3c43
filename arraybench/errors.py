"""The error that the entrances show as a message, without a traceback."""


class InputError(ValueError):
    """An option or a file cannot be used. The message names the cause and the remedy."""
