"""Name the things that every part of the advice mentions."""

from collections.abc import Iterable

from arraybench import units
from arraybench.analysis.advice import Advice
from arraybench.report import labels

# A smaller share of the script's time is left to the full report.
_LEAST_SHARE = 0.03
_MOST_NAMED = 3


def counted(count: int, noun: str) -> str:
    """Count something, as in "1 call" or "2,000 calls"."""
    return f"{units.count(count)} {noun}{'s' * (count != 1)}"


def listed(parts: Iterable[str], most: int = _MOST_NAMED) -> str:
    """Join parts as in "a, b and c", and count those beyond the first few."""
    names = list(parts)
    names = [*names[:most], f"{len(names) - most} more"] if len(names) > most else names
    return " and ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def share_of(seconds: float, advice: Advice) -> str:
    """Format a time as a percentage of the script's."""
    return units.percent(min(1.0, seconds / advice.script.seconds))


def is_material(seconds: float, advice: Advice) -> bool:
    """Tell whether a time is enough of the script's for the short answer."""
    return seconds >= _LEAST_SHARE * advice.script.seconds


def backend_name(backend: str, advice: Advice) -> str:
    """Name a backend as its library with any switch."""
    return labels.backend_name(backend, advice.run.backends)


def time_cell(seconds: float) -> str:
    """Format a time for a table, where no time is shown as 0."""
    return units.seconds(seconds) if seconds >= 1e-9 else "0"


def place(file: str, line: int) -> str:
    """Name a line of a file, with as much of that as is known."""
    return ", ".join(filter(None, (file, f"line {line}" * bool(line))))
