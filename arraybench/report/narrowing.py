"""Build the command that narrows a wide crossover interval."""

import shlex

from arraybench.analysis.baselines import Verdict
from arraybench.analysis.stats.size_comparison import are_neighbours
from arraybench.analysis.verdicts import Findings
from arraybench.results.model import FROM_PYTHON, Key, Origin

_STEPS = 8
_ROUNDS = 9


def narrowing_command(verdict: Verdict, findings: Findings) -> str | None:
    """Return a command that measures across a verdict's interval, or None if it is not wide.

    The command includes both sides and both ends, so that they are timed under equal conditions.
    """
    low, high = verdict.crossover.low, verdict.crossover.high
    if low is None or high is None or are_neighbours(low, high):
        return None
    measured = list(verdict.comparison.signs)
    # One measured size beyond each end, in case the ends come out undecided this time.
    nearby = measured[max(measured.index(low) - 1, 0) : measured.index(high) + 2]
    between = (_rounded(low * (high / low) ** (i / _STEPS)) for i in range(1, _STEPS))
    sizes = sorted({nearby[0], low, *between, high, nearby[-1]})
    keys = [side[size].key for side in (verdict.theirs, verdict.ours) for size in nearby]

    words, options = ["arraybench", "run"], ["backend", "kernel", "dtype", "mode"]
    if origin := findings.run(next(iter(verdict.ours.values())).key).header.origin:
        options.remove("kernel")
        if origin.file == FROM_PYTHON:
            return _call(verdict.series.kernel, origin, _chosen(keys, options), sizes)
        words = ["arraybench", "compare", f"{origin.file}:{verdict.series.kernel}"]
        words += ["--args", *origin.args] if origin.args else []
    for option, values in _chosen(keys, options).items():
        words += [f"--{option}", values]
    words += ["--sizes", ",".join(map(str, sizes)), "--rounds", str(_ROUNDS)]
    if findings.threads_asked:
        words += ["--threads", str(findings.threads_asked)]
    return shlex.join(words)


def _chosen(keys: list[Key], options: list[str]) -> dict[str, str]:
    return {o: ",".join(dict.fromkeys(getattr(key, o) for key in keys)) for o in options}


def _call(kernel: str, origin: Origin, chosen: dict[str, str], sizes: list[int]) -> str:
    named = {"args": origin.args, **chosen, "sizes": sizes, "rounds": _ROUNDS}
    keywords = ", ".join(f"{name}={value!r}" for name, value in named.items() if value)
    return f"arraybench.compare({kernel}, {keywords})"


def _rounded(size: float) -> int:
    """Round a size to four binary digits, since an odd side would slow a matrix product."""
    unit = 1 << max(0, int(size).bit_length() - 4)
    return round(size / unit) * unit
