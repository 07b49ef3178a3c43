"""Add the crossover page to asv's site."""

import gc
import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from asv.benchmarks import Benchmarks
from asv.console import log

from arraybench.analysis.history import (
    Snapshot,
    libraries,
    runs_that_count,
    snapshot,
    version_order,
)
from arraybench.analysis.verdicts import analyse
from arraybench.asv import patches
from arraybench.asv.environment import kernel_file
from arraybench.asv.listing import drop_unmeasured, list_plugins_of
from arraybench.asv.publishing.commits import ALL, SiteCommits, date_of
from arraybench.asv.publishing.long_history import loaded_once
from arraybench.asv.publishing.stock_pages import PAGE, adapt_pages, name_efforts
from arraybench.asv.record_links import RecordLink, read_linked, record_links
from arraybench.errors import InputError
from arraybench.report.html.page import to_html
from arraybench.system.cpu import usable_cores

_MOST_WORKERS = 4
# One of asv's files: its commit, and its records with their snapshots to come.
_File = tuple[str, list[tuple[RecordLink, Future[Snapshot]]]]
_Entry = tuple[RecordLink, Snapshot]


def publish(stock: Callable[..., Any], arguments: dict[str, Any]) -> None:
    """Run `asv publish` and add the crossover page. Other processes read the records meanwhile."""
    conf, asked = arguments["conf"], arguments.get("range_spec")
    arguments["range_spec"] = None if asked == ALL else asked
    repo, benchmarks, files = SiteCommits(conf), Benchmarks.load(conf), []
    if arguments.get("pull", True):
        repo.pull()
    measured: set[str] = set()
    dates: dict[str, tuple[int, int]] = {}
    replacements: dict[str, Callable[..., Any]] = {
        "benchmarks.Benchmarks.load": lambda *_: benchmarks,
        "commands.publish.get_repo": lambda *_: repo,
    }
    with _workers() as pool:

        def start_on(results: Any) -> None:
            list_plugins_of(results, benchmarks)
            measured.update(results.get_result_keys(benchmarks))
            dates[results.commit_hash] = date_of(results)
            found = record_links(Path(conf.results_dir), results, benchmarks)
            files.append((results.commit_hash, [(b, pool.submit(_snapshot, b)) for b in found]))

        with (
            loaded_once(conf, repo, arguments["range_spec"], start_on),
            patches.apply(replacements),
        ):
            if asked and not dates:
                raise InputError(f"no commit of {asked} has results; give another range, or none")
            repo.place(dates, are_chosen=bool(asked))
            drop_unmeasured(benchmarks, measured)
            if kernel_file(conf):  # otherwise asv need not wait for the records
                futures = (future for _, pending in files for _, future in pending)
                name_efforts(
                    benchmarks, [each.result() for each in futures if not each.exception()]
                )
            stock(**arguments)
        entries = _in_order(files, repo.get_revisions(repo.shown))

    site, history = Path(conf.html_dir), [each for _, each in entries]
    page = to_html(analyse(read_linked(_current(entries), log.warning)), "index.html", history)
    (site / PAGE).write_text(page, encoding="utf-8")
    adapt_pages(site)
    repo.explain()
    log.info(
        f"Open {os.path.relpath(site / PAGE)} in a browser. "
        "`asv preview` serves it together with asv's own graphs."
    )


@contextmanager
def _workers() -> Iterator[ProcessPoolExecutor]:
    """Start processes without garbage collection, which is slow on millions of objects."""
    pool = ProcessPoolExecutor(min(usable_cores(), _MOST_WORKERS), initializer=gc.disable)
    gc.disable()
    try:
        yield pool
    finally:
        gc.enable()
        pool.shutdown(cancel_futures=True)


def _snapshot(link: RecordLink) -> Snapshot:
    return snapshot(link.read())


def _in_order(files: list[_File], revisions: dict[str, int]) -> list[_Entry]:
    """Sort runs by commit and then by library version, whenever each was measured."""
    ordered = []
    for commit, pending in files:
        if commit in revisions and (entries := _finished(pending)):
            entries.sort(key=lambda entry: entry[1].run.header.started)
            versions = {k: v for _, each in entries for k, v in libraries(each.run).items()}
            ordered.append(((revisions[commit], version_order(versions)), entries))
    ordered.sort(key=lambda pair: (pair[0], pair[1][-1][1].run.header.started))
    return [entry for _, entries in ordered for entry in entries]


def _finished(pending: list[tuple[RecordLink, Future[Snapshot]]]) -> list[_Entry]:
    entries = []
    for link, future in pending:
        try:
            entries.append((link, future.result()))
        except InputError as error:
            log.warning(f"left off the crossover page: {error}")
    return [(link, each) for link, each in entries if each.curves]


def _current(entries: list[_Entry]) -> Iterator[RecordLink]:
    """Pick the runs that still count, since only those are kept in memory whole."""
    needed = runs_that_count([each for _, each in entries])
    return (link for link, each in entries if each.run.header.id in needed)
