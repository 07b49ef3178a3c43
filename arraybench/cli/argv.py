"""Mend a command line that the shell has split where its author meant one value."""

import os
import re

_LISTS = ("--backend", "--kernel", "--dtype", "--mode", "--sizes", "--device", "--partition", "-p")
_SOURCE = re.compile(r"\.py(:|$)")


def with_lists_joined(words: list[str]) -> list[str]:
    """Join `--sizes 1e3, 1e4` into one list. A file after a last comma is no part of it."""
    joined: list[str] = []
    for word in words:
        is_split = _ends_in_a_list(joined) and (joined[-1].endswith(",") or word.startswith(","))
        if is_split and not word.startswith("-") and not _is_a_file(word):
            joined[-1] += word
        else:
            joined.append(word)
    return joined


def with_shapes_apart(words: list[str]) -> list[str]:
    """Repeat `--args` before each word up to the next option, since Click takes only one."""
    apart, taking = [], False
    for previous, word in zip(["", *words], words, strict=False):
        if word.startswith(("--", "-h")) or _SOURCE.search(word):
            taking = word.partition("=")[0] == "--args"
        elif taking and previous != "--args":
            apart.append("--args")
        apart.append(word)
    return apart


def _ends_in_a_list(words: list[str]) -> bool:
    before, last = ["", "", *words][-2:]
    return before in _LISTS or ("=" in last and last.partition("=")[0] in _LISTS)


def _is_a_file(word: str) -> bool:
    return word.endswith(".jsonl") or bool(_SOURCE.search(word)) or os.path.lexists(word)
