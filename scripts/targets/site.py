"""The time and memory of publishing a long history, and how soon its page can be used."""

import tempfile
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from time import monotonic

from arraybench.analysis.verdicts import analyse
from arraybench.report.html.page import to_html
from arraybench.results.reader import read_run
from arraybench.units import duration, gigabytes, seconds

from .common import ASV, Row
from .generated import MACHINES, SOURCES, generate
from .usage import usage_of

_COMMITS = (50, 100, 200)
_VISITS = 5


def measure() -> Iterator[Row]:
    """Yield the size of a run's page, the cost of publishing, and the time to open the page."""
    largest = max(Path().glob("results/*/runs/*.jsonl"), key=lambda path: path.stat().st_size)
    size = len(to_html(analyse([read_run(largest)])).encode())
    yield Row("page of the largest run", f"{size:,} bytes", "", size / 1e6, most=8, unit=" MB")

    costs = []
    for commits in _COMMITS:
        with tempfile.TemporaryDirectory() as scratch:
            generate(Path(), Path(scratch), commits, SOURCES, MACHINES)
            elapsed, peak = usage_of([*ASV, "publish"], Path(scratch))
            costs.append((elapsed / commits, peak / commits))
            what = f"publish, {commits} commits × {MACHINES} machines"
            yield Row(what, duration(elapsed), "", elapsed, most=60, unit=" s")
            yield Row(f"{what}, memory", gigabytes(peak), "", peak / 1e9, most=2, unit=" GB")
            if commits == _COMMITS[-1]:
                yield from _opening(Path(scratch) / ".asv/html/index.html")
    # Linear growth keeps the cost of a commit constant. The bound leaves room for noise.
    sides = f"among {_COMMITS[-1]}", f"among {_COMMITS[0]}"
    for name, few, many in zip(("time", "memory"), costs[0], costs[-1], strict=True):
        yield Row(f"{name} for each commit", *sides, many / few, most=1.2)


def _opening(page: Path) -> Iterator[Row]:
    # Imported late, so that the other targets run where Playwright is not installed.
    from scripts.chromium import READY, chromium

    with chromium() as browser:

        def visit(view: str) -> float:
            with browser.new_page() as tab:
                began = monotonic()
                tab.goto(f"{page.as_uri()}#view={view}")
                tab.wait_for_selector(READY)
                return monotonic() - began

        for view in ("answer", "verdicts", "explore", "history", "machines"):
            wait = median(visit(view) for _ in range(_VISITS))
            what = f"its page ({page.stat().st_size / 1e6:.0f} MB) opened at {view}"
            yield Row(what, seconds(wait), "", wait, most=2, unit=" s")
