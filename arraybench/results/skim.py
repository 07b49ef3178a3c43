"""Read only the round medians of a record, several times as quickly as reading it whole."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from arraybench.results.model import Run
from arraybench.results.reader import DAMAGE, parse, read_text

# As the writer leaves them. They are four fifths of a record.
_SAMPLES = re.compile(
    r'\n\{"type":"samples","point":(\d++),"round":\d++,"number":\d++,"seconds":\[([^\]]++)\][^}]*+\}'
)


def skim_run(path: Path) -> Run:
    """Its points have `round_medians`, but may have no `rounds`."""
    text = read_text(path)
    parts = _SAMPLES.split(text)
    with suppress(*DAMAGE):
        run, numbered = parse(path, "".join(parts[::3]))
        if not any(point.rounds for point in numbered.values()):
            medians: dict[int, list[float]] = {number: [] for number in numbered}
            for number, median in zip(map(int, parts[1::3]), _medians(parts[2::3]), strict=True):
                medians[number].append(median)
            for number, point in numbered.items():
                point.round_medians = medians[number] if point.status.is_timed else []
            return run
    return parse(path, text)[0]


def _medians(lists: list[str]) -> list[float]:
    """Of lists of numbers written with commas, all at once."""
    values = np.array(",".join(lists).split(","), dtype=float)
    if not np.all((values > 0) & np.isfinite(values)):
        raise ValueError("times must be positive")
    lengths = np.array([each.count(",") + 1 for each in lists])
    starts, medians = np.cumsum(lengths) - lengths, np.empty(len(lists))
    for length in np.unique(lengths):
        alike = lengths == length
        medians[alike] = np.median(values[starts[alike, None] + np.arange(length)], axis=1)
    return list(medians.tolist())
