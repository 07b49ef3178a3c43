"""Print the advice on a script, on one screen or with every table."""

import shutil
from typing import IO

from arraybench.analysis.advice import Advice
from arraybench.report.script.answer import answer_of
from arraybench.report.script.tables import all_tables, listings, run_facts
from arraybench.report.terminal.answer import print_short, print_whole
from arraybench.report.terminal.screen import Screen


def print_advice(advice: Advice, file: IO[str], full: bool = False) -> None:
    """Print the short answer. With `full`, nothing is left out, and every table follows."""
    screen, answer = Screen(file, shutil.get_terminal_size().columns), answer_of(advice)
    if not full:
        print_short(answer, screen)
        return
    print_whole(answer, screen)
    screen.line()
    screen.tables(all_tables(advice))
    screen.code(listings(advice))
    screen.listing("Machine and libraries", run_facts(advice))
