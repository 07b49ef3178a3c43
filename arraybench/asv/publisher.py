"""Add the crossover page to asv's site."""

import os
import re
from pathlib import Path
from typing import Any

from asv import util
from asv.console import log
from asv.publishing import OutputPublisher
from asv.results import iter_results

from arraybench.analysis.verdicts import analyse
from arraybench.asv.history import backed_runs
from arraybench.report.page import to_html

_PAGE = "crossover.html"
_LAST_TAB = re.compile(r'<li id="nav-li-regressions">.*?</li>')


class CrossoverPage(OutputPublisher):  # type: ignore[misc]
    name = "crossover"
    button_label = "Crossovers"
    description = "Which library is fastest, and from what size"

    @classmethod
    def publish(
        cls, conf: Any, repo: Any, benchmarks: Any, graphs: Any, revisions: dict[str, int]
    ) -> None:
        on_branch = {commit for name in conf.branches for commit in repo.get_branch_commits(name)}
        published = on_branch & revisions.keys()
        runs = [
            (revisions[results.commit_hash], run)
            for results in iter_results(conf.results_dir)
            if results.commit_hash in published
            for run in backed_runs(Path(conf.results_dir), results, benchmarks, log.warning)
        ]
        # An old commit measured today must not displace a newer one.
        runs.sort(key=lambda pair: (pair[0], pair[1].header.started))
        site = Path(conf.html_dir)
        page = to_html(analyse(run for _, run in runs), home="index.html")
        (site / _PAGE).write_text(page, encoding="utf-8")
        _link(site / "index.html")
        log.info(
            f"Open {os.path.relpath(site / _PAGE)} in a browser. "
            "`asv preview` serves it together with asv's own graphs."
        )


def _link(index: Path) -> None:
    """asv's nav bar is fixed HTML, with no place for a plugin."""
    tab = f'<li id="nav-li-crossover"><a href="{_PAGE}">{CrossoverPage.button_label}</a></li>'
    html, found = _LAST_TAB.subn(rf"\g<0>\n\t{tab}", index.read_text(encoding="utf-8"))
    if found != 1:
        raise util.UserError(
            "arraybench does not know this asv's nav bar; run `pip install -e .` in the checkout"
        )
    index.write_text(html, encoding="utf-8")
