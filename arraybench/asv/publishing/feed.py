"""Make the links in the feed of asv's regressions open, and name the machine in our entries."""

import re
from collections.abc import Callable
from typing import Any

from arraybench.asv.publishing.redirects import ASV_PAGE, ROOT
from arraybench.asv.suite import is_ours

# Without `show_commit_url`, asv links each commit to an address that shows nothing.
_EMPTY_COMMIT_LINK = re.compile(r'<a href="#\w*">(.*?)</a>')


def _save_feed(stock: Any, conf: Any, benchmarks: Any, data: list[Any], *others: Any) -> None:
    rows = []
    for name, path, params, *figures in data:
        is_named = "machine" in params and is_ours(benchmarks.get(name.partition("(")[0], {}))
        title = f"{name} on {params['machine']}" if is_named else name
        # asv would write "None", where its pages read "[none]".
        in_address = {key: "[none]" if value is None else value for key, value in params.items()}
        rows.append([title, path, in_address, *figures])
    stock(conf, benchmarks, rows, *others)


def _write_atom(stock: Any, path: str, entries: list[Any], **fields: Any) -> None:
    for entry in entries:
        link = ASV_PAGE + entry.link.removeprefix(ROOT)
        entry.content = _EMPTY_COMMIT_LINK.sub(r"\1", entry.content.replace(entry.link, link))
        entry.link = link
    stock(path, entries, **fields)


def _name_machine(stock: Any, rows: Any, hashes: Any, repo: Any, params: Any, *others: Any) -> None:
    """Keep in a row the machine, and the parameters that its graph lacks and others have.

    asv keeps only the parameters that have several values, and counts no absence as one.
    """
    kept = (key for key, value in others[-1].params.items() if key == "machine" or not value)
    stock(rows, hashes, repo, params | {key: {*params[key], None} for key in kept}, *others)


PATCHES: dict[str, Callable[..., Any]] = {
    "plugins.regressions.Regressions._process_regression": _name_machine,
    "plugins.regressions.Regressions._save_feed": _save_feed,
    "feed.write_atom": _write_atom,
}
