"""Run a script as Python would, and report on it however it ends."""

import atexit
import os
import signal
import sys
from pathlib import Path
from time import monotonic
from typing import NoReturn, Protocol

from arraybench.adapter.user_code import UserCode
from arraybench.results.script import Ending
from arraybench.script_protocol import (
    NO_SUCH_MODULE,
    REPLY_FILE,
    Checked,
    Observed,
    RunScript,
    write,
)
from arraybench.worker.script.clock import ScriptClock
from arraybench.worker.script.main_module import is_missing_module, run_as_main, without_our_frames
from arraybench.worker.script.sampler import Sampler

# The first report comes soon, in case the process is killed.
_FIRST_REPORT_S, _REPORT_EVERY_S = 0.2, 2.0
# Our small allocations go into the gaps between these blocks. Otherwise one may land above the
# script's temporaries and keep glibc from returning them, which can halve the script's time.
_SPACERS: list[bytearray] = []
_BLOCKS, _BLOCK_BYTES = 200, 60_000


class Observer(Protocol):
    """What watches a script while it runs."""

    clock: ScriptClock
    sampler: Sampler

    def report(self, ending: Ending, cause: str | None) -> Observed | Checked:
        """Return what has been learnt so far."""


def run_script(request: RunScript, folder: Path, observer: Observer) -> None:
    """Run the script, and keep its report up to date. The process exits as the script would."""
    outcome: tuple[Ending, str | None] = Ending.FINISHED, None
    clock, process, exit_at_once = observer.clock, os.getpid(), os._exit
    due_s = _FIRST_REPORT_S

    def report_so_far() -> None:
        nonlocal due_s
        if clock.now() >= due_s:
            due_s += min(due_s, _REPORT_EVERY_S)
            write(folder / REPLY_FILE, observer.report(Ending.FAILED, None))

    def finish() -> None:
        if os.getpid() == process:
            observer.sampler.stop()
            clock.pause()
            report = observer.report(*outcome)
            report.ended_at = monotonic()
            write(folder / REPLY_FILE, report)

    def finish_and_exit(status: int) -> NoReturn:
        nonlocal outcome
        outcome = _outcome_of(SystemExit(status))
        finish()
        exit_at_once(status)

    # It is the first handler and so runs last, after the script's own and its threads.
    atexit.register(finish)
    os._exit = finish_and_exit
    _SPACERS.extend([bytearray(_BLOCK_BYTES) for _ in range(_BLOCKS)][1::2])
    clock.began = clock.offset = clock.offset + clock.now()
    observer.sampler.start(report_so_far)
    try:
        run_as_main(request)
    except BaseException as error:
        outcome = _outcome_of(error)
        if isinstance(error, SystemExit):
            raise
        error.__traceback__ = without_our_frames(error)
        sys.excepthook(type(error), error, error.__traceback__)
        sys.exit(128 + signal.SIGINT if isinstance(error, KeyboardInterrupt) else 1)


def _outcome_of(error: BaseException) -> tuple[Ending, str | None]:
    """Say what ended a script. An error's own message may hold data, and so is left out."""
    if isinstance(error, SystemExit) and not error.code:
        return Ending.FINISHED, None
    if is_missing_module(error):
        return Ending.FAILED, NO_SUCH_MODULE
    place = UserCode().last_place(error)
    if isinstance(error, SyntaxError) and error.filename and error.lineno:
        place = place or (error.filename, error.lineno)  # type: ignore[assignment]
    where = f" in {Path(place[0]).name}, line {place[1]}" if place else ""
    if isinstance(error, KeyboardInterrupt):
        return Ending.INTERRUPTED, f"was interrupted{where}"
    if isinstance(error, SystemExit):
        code = error.code if isinstance(error.code, int) else 1
        return Ending.FAILED, f"exited with code {code}{where}"
    if isinstance(error, EOFError) and "reading a line" in str(error):
        return Ending.FAILED, f"asked for input{where}, and got none; type it, or redirect a file"
    return Ending.FAILED, f"raised {type(error).__name__}{where}"
