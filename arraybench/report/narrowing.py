"""The command that narrows a wide bracket."""

import shlex

from arraybench.analysis.steps import are_neighbours
from arraybench.analysis.verdicts import Findings, Verdict

_STEPS = 8
_ROUNDS = 9


def narrowing_command(verdict: Verdict, findings: Findings) -> str | None:
    """It holds both sides and both ends, since a verdict comes from one run."""
    low, high = verdict.crossover.low, verdict.crossover.high
    if low is None or high is None or are_neighbours(low, high):
        return None
    measured = list(verdict.contest.signs)
    # One measured size beyond each end, in case the ends come out undecided this time.
    around = measured[max(measured.index(low) - 1, 0) : measured.index(high) + 2]
    between = (_rounded(low * (high / low) ** (i / _STEPS)) for i in range(1, _STEPS))
    sizes = sorted({around[0], low, *between, high, around[-1]})
    keys = [side[size].key for side in (verdict.theirs, verdict.ours) for size in around]

    words = ["arraybench", "run"]
    for option in ("backend", "kernel", "dtype", "mode"):
        words += [f"--{option}", ",".join(dict.fromkeys(getattr(key, option) for key in keys))]
    words += ["--sizes", ",".join(map(str, sizes)), "--rounds", str(_ROUNDS)]
    if findings.threads_asked:
        words += ["--threads", str(findings.threads_asked)]
    return shlex.join(words)


def _rounded(size: float) -> int:
    """To four binary digits: an odd side would slow a matrix product for another reason."""
    unit = 1 << max(0, int(size).bit_length() - 4)
    return round(size / unit) * unit
