"""Send a command's results to the terminal or to a file."""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import IO, TypeVar

from arraybench.analysis.queueing import with_queued_totals
from arraybench.analysis.verdicts import Findings
from arraybench.cli.streams import discard_output
from arraybench.printable import note
from arraybench.report.export.formats import to_csv, to_json, to_markdown
from arraybench.report.extras import Extras
from arraybench.report.html.page import to_html
from arraybench.report.saving import save
from arraybench.report.terminal.screen import as_text, print_report

_T = TypeVar("_T")
_RENDERERS: dict[str, Callable[..., str]] = {
    "json": to_json,
    "csv": to_csv,
    "markdown": to_markdown,
    "html": to_html,
}


def emit_report(
    machines: Sequence[Findings],
    form: str,
    extras: Extras,
    output: Path | None,
    queued: bool = False,
    **more: object,
) -> None:
    """Print or save a report in one format. `more` goes to that format's renderer."""
    if queued:
        machines = list(map(with_queued_totals, machines))
    export = partial(_RENDERERS[form], extras=extras, **more) if form in _RENDERERS else None
    emit(machines, partial(print_report, extras=extras), export, output)


def emit(
    subject: _T,
    show: Callable[[_T, IO[str]], None],
    export: Callable[[_T], str] | None,
    output: Path | None,
) -> None:
    """Print or save `subject`, as an export if there is one and otherwise as text."""
    if output is not None:
        note(f"Wrote {save(export(subject) if export else as_text(show, subject), output)}")
        return
    try:
        if export is None:
            show(subject, sys.stdout)
        else:
            # An export is UTF-8 whatever the console is, since it is usually redirected to a file.
            sys.stdout.buffer.write(export(subject).encode("utf-8", "replace"))
        sys.stdout.flush()
    except OSError:
        # Python would try again on its way out, and change the exit code.
        discard_output(sys.stdout)
        raise


def exit_code(machines: Sequence[Findings]) -> int:
    """Return 1 if any point is wrong or failed, and otherwise 0."""
    points = (point for findings in machines for point in findings.points.values())
    return int(any(point.status.is_fault for point in points))
