"""How long `arraybench --help` takes, beside a Python that does nothing."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from time import perf_counter

from arraybench.units import seconds

from .common import ARRAYBENCH, Row, interleaved


def measure() -> Iterator[Row]:
    """Yield the median time of `arraybench --help`."""
    commands = {"help": [*ARRAYBENCH, "--help"], "bare": [sys.executable, "-c", ""]}
    found = interleaved({name: partial(_seconds, each) for name, each in commands.items()})
    bare = f"bare Python {seconds(found['bare'])}"
    yield Row("`--help`", seconds(found["help"]), bare, found["help"], most=0.3, unit=" s")


def _seconds(command: list[str]) -> float:
    began = perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return perf_counter() - began
