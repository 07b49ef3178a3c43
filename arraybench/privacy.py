"""Keep the names of the host, the user and the home folder out of results, which get published."""

import getpass
import re
import socket
from contextlib import suppress
from pathlib import Path

from arraybench.printable import shortened

# Names that identify nobody, and are ordinary words in a library's messages.
_ORDINARY = frozenset(
    ("root", "user", "host", "localhost", "cpu", "gpu", "cuda", "nvidia", "python", "test", "app")
)

_LONGEST_REASON = 480


def one_line(text: str) -> str:
    """Turn a library's message into a reason that can be published: short and anonymous."""
    return shortened(" ".join(anonymous(text).split()), _LONGEST_REASON)


def anonymous(text: str) -> str:
    """Replace those names in text that comes from a library or from the environment."""
    with suppress(RuntimeError):  # no home folder is known
        if len((home := Path.home()).parts) > 1:
            text = re.sub(rf"{re.escape(str(home))}(?![\w-])", "~", text)
    for name, stand_in in _own_names():
        if len(name) > 1 and name.lower() not in _ORDINARY:
            text = re.sub(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", stand_in, text, flags=re.I)
    return text


def _own_names() -> list[tuple[str, str]]:
    """List the names with their replacements. The host comes first, as it may hold the user's."""
    host = socket.gethostname()
    names = [(host, "<host>"), (host.partition(".")[0], "<host>")]
    with suppress(KeyError, OSError):  # a container's user may have no name
        names.append((getpass.getuser(), "<user>"))
    return names
