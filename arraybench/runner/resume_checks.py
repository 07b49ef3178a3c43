"""Refuse to resume a record whose hardware, versions or code have changed."""

from dataclasses import astuple, replace
from pathlib import Path

from arraybench.analysis.environment import Difference, differences
from arraybench.errors import InputError
from arraybench.results.model import BackendInfo, Header, Run
from arraybench.runner.schedule import code_digest

_MOST_NAMED = 3


class CannotResume(InputError):
    """A record cannot be continued, and a new run is the remedy."""

    def __init__(self, path: Path, cause: str, remedy: str = "") -> None:
        super().__init__(f"{path} cannot be resumed: {cause}; {remedy}start a new run")
        self.cause = cause


def check_setup(path: Path, earlier: Run, header: Header) -> None:
    """Refuse a record of other hardware, settings or code than `header` describes."""
    if earlier.schedule is None or earlier.schedule.code != code_digest():
        raise CannotResume(path, "arraybench's own code has changed since", "restore it, or ")
    machine = replace(header.machine, name=earlier.header.machine.name)
    _refuse(path, differences(Run(earlier.header), Run(replace(header, machine=machine))))


def check_backends(path: Path, earlier: Run, described: list[BackendInfo]) -> None:
    """Refuse a record whose backends had other devices, versions, settings or adapters."""
    now = {info.name: info for info in described if info.name in earlier.backends}
    _refuse(path, differences(Run(earlier.header, earlier.backends), Run(earlier.header, now)))
    for name in (name for name, info in now.items() if info.code != earlier.backends[name].code):
        raise CannotResume(path, f"the code of {name}'s adapter has changed", "restore it, or ")


def _refuse(path: Path, changes: list[Difference]) -> None:
    words = [
        "your code or its data has changed"
        if what == "code"
        else f"{what} was {old or 'absent'} and is now {new or 'absent'}"
        for what, old, new in map(astuple, changes[:_MOST_NAMED])
    ]
    if words:
        raise CannotResume(path, ", and ".join(words), "restore that, or ")
