"""The time and memory of a page from many records, side by side with the released commit."""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from arraybench.units import duration, gigabytes

from .common import ARRAYBENCH, Row
from .generated import MACHINES, SOURCES, generate
from .released import RELEASED, WORKING_TREE, environment_of, released_tree
from .usage import usage_of

_PAGE = [*ARRAYBENCH, "report", "results", "--format", "html", "--output", "page.html"]


def add_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of this part."""
    group = parser.add_argument_group("page")
    group.add_argument("--records", type=int, default=900, help="default: %(default)s")
    group.add_argument(
        "--machines", type=int, default=MACHINES, help="that share them (default: %(default)s)"
    )


def measure(options: argparse.Namespace) -> Iterator[Row]:
    """Yield the time and the peak memory of `arraybench report --format html`."""
    if not 0 < options.machines <= options.records:
        raise SystemExit("--machines must be from 1 to the number of --records")
    commits = options.records // options.machines
    with released_tree() as released, tempfile.TemporaryDirectory() as scratch:
        generate(Path(), Path(scratch), commits, SOURCES, options.machines)
        (seconds, peak), (old_seconds, old_peak) = (
            usage_of(_PAGE, Path(scratch), environment_of(tree))
            for tree in (WORKING_TREE, released)
        )
    what = f"page from {commits * options.machines:,} records"
    before = f"{duration(old_seconds)} at {RELEASED}"
    yield Row(what, duration(seconds), before, seconds / old_seconds, most=0.333)
    before = f"{gigabytes(old_peak)} at {RELEASED}"
    yield Row(f"{what}, memory", gigabytes(peak), before, peak / 1e9, most=2, unit=" GB")
