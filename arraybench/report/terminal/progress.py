"""Show a sweep's progress on stderr: a bar on a terminal, plain lines elsewhere."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich import progress as rich_progress
from rich.console import Console

from arraybench import units
from arraybench.report.provisional import provisional_lines
from arraybench.runner.progress import Progress

_LINE_EVERY_S = 15.0


@contextmanager
def show_progress(bar: bool) -> Iterator[Callable[[Progress], None]]:
    """Yield a callback that shows progress on stderr, as a bar or as plain lines."""
    if not bar:
        yield _Lines()
        return
    columns = (
        rich_progress.BarColumn(bar_width=24),
        rich_progress.TextColumn("{task.description}", markup=False),
    )
    # No refresh thread: it would take a core from the worker that is timing.
    with rich_progress.Progress(
        *columns, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as display:
        task = display.add_task("starting", total=1.0)

        def update(progress: Progress) -> None:
            for line in _answer(progress):
                display.console.print(line, markup=False, highlight=False, emoji=False)
            display.update(
                task, completed=_share(progress), description=_words(progress), refresh=True
            )

        yield update


@contextmanager
def show_in_place() -> Iterator[Callable[[Progress], None]]:
    """Yield a callback that shows progress by rewriting one line, which works in a notebook too."""

    def write(text: str, end: str = "\r") -> None:
        file = sys.stdout if _in_notebook() else sys.stderr
        print(f"\r{text:<80}", end=end, file=file, flush=True)

    def update(progress: Progress) -> None:
        for line in _answer(progress):
            write(line, "\n")
        write(_line(progress))

    try:
        yield update
    finally:
        write("")


def _in_notebook() -> bool:
    """Tell whether this is a notebook, which would show anything on stderr as an error."""
    return "ipykernel" in sys.modules


class _Lines:
    """A callback that prints a line for each backend and round, and more during a long one."""

    def __init__(self) -> None:
        self._last: Progress | None = None

    def __call__(self, progress: Progress) -> None:
        """Print a line, unless one was printed recently for the same backend and round."""
        last = self._last
        if progress.provisional:
            for line in _answer(progress):
                print(line, file=sys.stderr, flush=True)
            return
        same_pass = last and (last.round, last.backend) == (progress.round, progress.backend)
        if last and same_pass and progress.elapsed_s - last.elapsed_s < _LINE_EVERY_S:
            return
        self._last = progress
        print(_line(progress), file=sys.stderr, flush=True)


def _answer(progress: Progress) -> list[str]:
    return provisional_lines(progress.provisional) if progress.provisional else []


def _line(progress: Progress) -> str:
    return f"[{_share(progress):4.0%}] {_words(progress)}"


def _share(progress: Progress) -> float:
    if not progress.remaining_s:
        return 0.0 if progress.remaining_s is None else 1.0
    return progress.elapsed_s / (progress.elapsed_s + progress.remaining_s)


def _words(progress: Progress) -> str:
    stage = f"round {progress.round}/{progress.rounds}" if progress.round else "checking"
    text = f"{stage} {progress.backend}, {units.duration(progress.elapsed_s)} so far"
    if progress.remaining_s is None:
        return text
    return f"{text}, about {units.duration(progress.remaining_s)} left"
