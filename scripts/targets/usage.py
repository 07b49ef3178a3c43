"""The time and the memory that a command takes, together with the processes that it starts."""

import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic

import psutil

_POLL_S = 0.1


def usage_of(
    command: list[str], folder: Path, variables: Mapping[str, str] | None = None
) -> tuple[float, int]:
    """Run a command, and return its seconds and the peak of its processes' resident bytes."""
    began, peak = monotonic(), 0
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=sys.stderr) as process:
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                top = psutil.Process(process.pid)
                processes = (top, *top.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in processes))
                process.wait(_POLL_S)
    if process.returncode:
        raise SystemExit(f"{subprocess.list2cmdline(command)} ended with {process.returncode}")
    return monotonic() - began, peak
