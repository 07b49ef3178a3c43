"""Add the crossover page to asv's site."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from asv.benchmarks import Benchmarks
from asv.console import log

from arraybench.analysis.history import Snapshot, libraries, version_order
from arraybench.analysis.verdicts import analyse_outlines
from arraybench.asv import patches
from arraybench.asv.environment import kernel_file
from arraybench.asv.listing import drop_unmeasured, list_plugins_of
from arraybench.asv.publishing.commits import ALL, SiteCommits, date_of
from arraybench.asv.publishing.long_history import loaded_once
from arraybench.asv.publishing.meanings import ChangesOfMeaning
from arraybench.asv.publishing.stock_pages import PAGE, adapt_pages, name_efforts
from arraybench.asv.record_links import record_links
from arraybench.errors import InputError
from arraybench.report.html.page import to_html
from arraybench.stored.pool import rare_collections, reading_pool
from arraybench.stored.runs import Keep, StoredRun, start_reading

# Waits for a record that is being read.
_Pending = Callable[[], StoredRun]
# One of asv's files: its commit, and its records.
_File = tuple[str, list[_Pending]]


@rare_collections()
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
    with reading_pool() as pool:

        def start_on(results: Any) -> None:
            list_plugins_of(results, benchmarks)
            measured.update(results.get_result_keys(benchmarks))
            dates[results.commit_hash] = date_of(results)
            found = record_links(Path(conf.results_dir), results, benchmarks)
            pending = [start_reading(pool, link.read, Keep(snapshot=True)) for link in found]
            files.append((results.commit_hash, pending))

        with (
            loaded_once(conf, repo, arguments["range_spec"], start_on),
            patches.apply(replacements),
        ):
            if asked and not dates:
                raise InputError(f"no commit of {asked} has results; give another range, or none")
            repo.place(dates, are_chosen=bool(asked))
            drop_unmeasured(benchmarks, measured)
            if kernel_file(conf):  # otherwise asv need not wait for the records
                records = (each for _, pending in files for each in pending)
                name_efforts(benchmarks, _snapshots(_finished(records, _ignore)))
            ChangesOfMeaning.runs = lambda: [
                (commit, run) for commit, pending in files for run in _finished(pending, _ignore)
            ]
            stock(**arguments)
        runs = _in_order(files, repo.get_revisions(repo.shown))

    site = Path(conf.html_dir)
    page = to_html(analyse_outlines(runs), "index.html", _snapshots(runs))
    (site / PAGE).write_text(page, encoding="utf-8")
    adapt_pages(site)
    repo.explain()
    log.info(
        f"Open {os.path.relpath(site / PAGE)} in a browser. "
        "`asv preview` serves it together with asv's own graphs."
    )


def _ignore(warning: str) -> None:
    """Leave a warning to the last reading of the records, which gives it once."""


def _snapshots(runs: list[StoredRun]) -> list[Snapshot]:
    return [each.snapshot for each in runs if each.snapshot]


def _in_order(files: list[_File], revisions: dict[str, int]) -> list[StoredRun]:
    """Sort runs by commit and then by library version, whenever each was measured."""
    ordered = []
    for commit, pending in files:
        if commit in revisions and (runs := _finished(pending, log.warning)):
            runs.sort(key=lambda each: each.header.started)
            versions = {k: v for each in runs for k, v in libraries(each.run).items()}
            ordered.append(((revisions[commit], version_order(versions)), runs))
    ordered.sort(key=lambda pair: (pair[0], pair[1][-1].header.started))
    return [each for _, runs in ordered for each in runs]


def _finished(pending: Iterable[_Pending], warn: Callable[[str], None]) -> list[StoredRun]:
    runs = []
    for wait in pending:
        try:
            runs.append(wait())
        except InputError as error:
            warn(f"left off the crossover page: {error}")
    return [each for each in runs if each.curves]
