"""Fit paragraphs, commands and tables into a width, without breaking a word or a number."""

import re
import textwrap
from collections.abc import Sequence

from rich.cells import cell_len

from arraybench.printable import printable

# The spaces that no line may end at: those between a number and its unit.
_KEPT = re.compile(r"(?<=\d) (?=(?:[mµn]?[sJ]|[kMG]i?B|GB/s|[GT]FLOP/s|M|min|W)\b|%)")
_NO_BREAK, _GAP = "\N{NO-BREAK SPACE}", "  "
# A word of a shell command, with any quotes in it.
_SHELL_WORD = re.compile(r"""(?:'[^']*'|"[^"]*"|\S)+""")


def unbroken(text: str) -> str:
    """Join each number to its unit with a space at which no line may end."""
    return _KEPT.sub(_NO_BREAK, text)


def wrapped(text: str, width: int, indent: str = "", hanging: str = "") -> list[str]:
    """Break a paragraph into lines. A word that is longer than a line stays whole."""
    lines = textwrap.wrap(
        unbroken(printable(text)),
        max(1, width),
        initial_indent=indent,
        subsequent_indent=indent + hanging,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(_NO_BREAK, " ") for line in lines]


def command_lines(command: str, width: int, indent: str = "  ") -> list[str]:
    """Break a command between its words, with backslashes so that it can still be pasted."""
    first, *others = _SHELL_WORD.findall(printable(command)) or [""]
    lines = [indent + first]
    for word in others:
        if len(f"{lines[-1]} {word} \\") <= width:
            lines[-1] += f" {word}"
        else:
            lines[-1:] = [f"{lines[-1]} \\", indent + word]
    return lines


def table_lines(heads: list[str], rows: list[list[str]], width: int, indent: str = "") -> list[str]:
    """Lay out a table in columns, or with a paragraph for each row if its words do not fit."""
    table = [[printable(cell) for cell in row] for row in (heads, *rows)]
    columns = list(zip(*table, strict=True))
    widths = column_widths(columns, width - len(indent) - len(_GAP) * (len(columns) - 1))
    if widths is None:
        named = ([f"{h}: {c}" for h, c in zip(heads, row, strict=True) if c] for row in table[1:])
        return [line for row in named for line in wrapped("; ".join(row), width, indent, _GAP)]
    lines = []
    for row in table:
        cells = [wrapped(cell, most) for cell, most in zip(row, widths, strict=True)]
        for depth in range(max(map(len, cells))):
            parts = (own[depth] if depth < len(own) else "" for own in cells)
            padded = (p + " " * (most - cell_len(p)) for p, most in zip(parts, widths, strict=True))
            lines.append((indent + _GAP.join(padded)).rstrip())
    return lines


def column_widths(columns: Sequence[Sequence[str]], room: int) -> list[int] | None:
    """Narrow the widest columns until all fit, or return None if that would break a word."""
    widths = [max(map(cell_len, column)) for column in columns]
    least = [max(map(_longest_word, column)) for column in columns]
    if sum(least) > room:
        return None
    while sum(widths) > room:
        widths[max(range(len(widths)), key=lambda i: (widths[i] > least[i], widths[i]))] -= 1
    return widths


def _longest_word(cell: str) -> int:
    return max(map(cell_len, wrapped(cell, 1)), default=0)
